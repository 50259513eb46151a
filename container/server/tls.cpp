#include "server/tls.hpp"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include <array>
#include <cstring>

namespace roost::server {
namespace {

using protocols::Conversation;
using protocols::Ending;

std::string takeError() {
  const unsigned long code = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) return std::generic_category().message(ERR_GET_REASON(code));
  const char* reason = ERR_reason_error_string(code);
  return reason != nullptr ? reason : "unknown error";
}

/// The encrypted side, which OpenSSL reads and writes in place.
struct Wire {
  std::string_view input;
  std::string output;
};

int readWire(BIO* bio, char* bytes, std::size_t wanted, std::size_t* size) {
  std::string_view& input = static_cast<Wire*>(BIO_get_data(bio))->input;
  BIO_clear_retry_flags(bio);
  *size = input.copy(bytes, wanted);
  input.remove_prefix(*size);
  if (*size == 0) BIO_set_retry_read(bio);
  return *size > 0 ? 1 : 0;
}

int writeWire(BIO* bio, const char* bytes, std::size_t size, std::size_t* written) {
  static_cast<Wire*>(BIO_get_data(bio))->output.append(bytes, size);
  *written = size;
  return 1;
}

BIO* openWire(Wire& wire) {
  static const BIO_METHOD* const method = [] {
    BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "roost");
    BIO_meth_set_read_ex(made, readWire);
    BIO_meth_set_write_ex(made, writeWire);
    BIO_meth_set_ctrl(made, [](BIO*, int command, long, void*) -> long { return command == BIO_CTRL_FLUSH ? 1 : 0; });
    return made;
  }();
  BIO* bio = BIO_new(method);
  if (bio == nullptr) throw std::bad_alloc();
  BIO_set_data(bio, &wire);
  BIO_set_init(bio, 1);
  return bio;
}

/// The inner conversation's deadline for logging in bounds the handshake too.
class TlsConversation final : public Conversation {
 public:
  TlsConversation(SSL_CTX* context, protocols::Link& link, std::unique_ptr<Conversation> inner)
      : link_(link), inner_(std::move(inner)), session_(SSL_new(context), SSL_free) {
    if (!session_) throw std::bad_alloc();
    BIO* bio = openWire(wire_);
    SSL_set_bio(session_.get(), bio, bio);
    SSL_set_accept_state(session_.get());
  }

  void receive(std::string_view bytes) override {
    wire_.input = bytes;
    std::array<char, SSL3_RT_MAX_PLAIN_LENGTH> plain;
    std::size_t size = 0;
    while (!ending() && !inputEnded_) {
      if (SSL_read_ex(session_.get(), plain.data(), plain.size(), &size) == 1) {
        inner_->receive({plain.data(), size});
        continue;
      }
      const int error = SSL_get_error(session_.get(), 0);
      if (error == SSL_ERROR_WANT_READ) break;
      if (error == SSL_ERROR_ZERO_RETURN) {
        endOfInput();
      } else {
        fail();
      }
    }
    wire_.input = {};
    link_.wake();
  }

  /// OpenSSL answers some records by itself, so a client that does not read must not go on writing.
  bool wantsInput() const override { return inner_->wantsInput() && wire_.output.size() < maxUnreadBytes; }

  void endOfInput() override {
    if (!std::exchange(inputEnded_, true) && !ending()) inner_->endOfInput();
  }

  void takeOutput(std::string& buffer) override {
    if (!failure_ && !saidGoodbye_ && SSL_is_init_finished(session_.get()) == 1) encryptOutput(buffer);
    buffer.clear();
    buffer.swap(wire_.output);
  }

  std::optional<protocols::Instant> deadline() const override { return inner_->deadline(); }
  void onDeadline() override { inner_->onDeadline(); }
  void close(std::string_view reason) override { inner_->close(reason); }
  const std::optional<Ending>& ending() const override { return failure_ ? failure_ : inner_->ending(); }

 private:
  static constexpr std::size_t maxUnreadBytes = 64 << 10;

  void encryptOutput(std::string& scratch) {
    const bool last = inner_->ending().has_value();
    inner_->takeOutput(scratch);
    std::size_t size = 0;
    if (!scratch.empty() && SSL_write_ex(session_.get(), scratch.data(), scratch.size(), &size) != 1) return fail();
    if (last) {
      saidGoodbye_ = true;
      SSL_shutdown(session_.get());
      ERR_clear_error();
    }
  }

  void fail() {
    failure_ = Ending{"TLS failed: " + takeError()};
    if (!inner_->ending()) inner_->close(failure_->reason);
  }

  protocols::Link& link_;
  std::unique_ptr<Conversation> inner_;
  Wire wire_;
  std::unique_ptr<SSL, decltype(&SSL_free)> session_;
  std::optional<Ending> failure_;
  bool inputEnded_ = false;
  bool saidGoodbye_ = false;
};

}  // namespace

TlsContext::TlsContext(const std::filesystem::path& certificate, const std::filesystem::path& key)
    : context_(SSL_CTX_new(TLS_server_method()), SSL_CTX_free) {
  SSL_CTX* context = context_.get();
  if (context == nullptr) throw std::runtime_error("cannot set up TLS: " + takeError());
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_num_tickets(context, 0);  // stomp.py can lose its first frame while another thread reads a ticket
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return -1; });  // never ask at the terminal
  if (SSL_CTX_use_certificate_chain_file(context, certificate.c_str()) != 1) {
    throw std::runtime_error(fmt::format("cannot use {} as a PEM certificate: {}", certificate.string(), takeError()));
  }
  if (SSL_CTX_use_PrivateKey_file(context, key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context) != 1) {
    throw std::runtime_error(fmt::format("cannot use {} as the unencrypted PEM key of {}: {}", key.string(),
                                         certificate.string(), takeError()));
  }
}

std::unique_ptr<Conversation> TlsContext::secure(protocols::Link& link, std::unique_ptr<Conversation> inner) const {
  return std::make_unique<TlsConversation>(context_.get(), link, std::move(inner));
}

}  // namespace roost::server
