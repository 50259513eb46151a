// The provider that feeds handlers from the container's own broker. Broker thread only.
#pragma once

#include "broker/broker.hpp"
#include "runtime/provider.hpp"

namespace roost::providers {

class EmbeddedProvider final : public runtime::Provider {
 public:
  explicit EmbeddedProvider(broker::Broker& broker) : broker_(broker) {}

  bool keepsState() const override { return true; }
  void check(const runtime::Binding& binding) const override;
  std::unique_ptr<runtime::Feed> subscribe(const runtime::Binding& binding, runtime::FeedEvents& events) override;

 private:
  broker::Broker& broker_;
};

}  // namespace roost::providers
