// The provider that feeds handlers from an external broker, over one connection for each. Broker thread only.
#pragma once

#include "broker/broker.hpp"
#include "providers/link.hpp"
#include "runtime/provider.hpp"

namespace roost::providers {

/// Throws, saying why, if that broker could never serve it. It does not parse the selector. For any thread.
void checkBinding(const Connector& connector, const runtime::Binding& binding);

class RemoteProvider final : public runtime::Provider {
 public:
  /// `embedded` gives the time and the limit on a message's size.
  RemoteProvider(Switchboard& switchboard, const broker::Broker& embedded, std::shared_ptr<const Connector> connector)
      : switchboard_(switchboard), embedded_(embedded), connector_(std::move(connector)) {}

  bool keepsState() const override { return false; }
  void check(const runtime::Binding& binding) const override;
  std::unique_ptr<runtime::Feed> subscribe(const runtime::Binding& binding, runtime::FeedEvents& events) override;

  const std::shared_ptr<const Connector>& connector() const { return connector_; }

 private:
  Switchboard& switchboard_;
  const broker::Broker& embedded_;
  std::shared_ptr<const Connector> connector_;
};

}  // namespace roost::providers
