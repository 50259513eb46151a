// TLS as a filter of bytes in front of any conversation. Broker thread only.
#pragma once

#include "protocols/conversation.hpp"

#include <filesystem>

struct ssl_ctx_st;

namespace roost::server {

class TlsContext {
 public:
  /// Both files are PEM; the certificate may be followed by its chain. Throws, naming the file at fault.
  TlsContext(const std::filesystem::path& certificate, const std::filesystem::path& key);

  /// `inner` was made with the same link. The result does not depend on this context.
  std::unique_ptr<protocols::Conversation> secure(protocols::Link& link,
                                                  std::unique_ptr<protocols::Conversation> inner) const;

 private:
  std::shared_ptr<ssl_ctx_st> context_;
};

}  // namespace roost::server
