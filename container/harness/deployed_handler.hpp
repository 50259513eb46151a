// One handler under test: a single instance, fed one delivery at a time straight from the broker. One thread.
#pragma once

#include "broker/broker.hpp"
#include "harness/inbox.hpp"
#include "host/instance.hpp"

#include <roost/testing.hpp>

namespace roost::harness {

class DeployedHandler : broker::ClientEvents {
 public:
  /// Constructs the instance, and takes no message before `start`. Throws what fails a deployment.
  DeployedHandler(broker::Broker& broker, host::Environment& environment, const std::string& name,
                  host::Declaration declaration, const testing::Options& options);
  void start();

  /// Makes one call if one is due, adding the envelopes that it commits to `sent`. Returns whether it did anything.
  bool step(std::vector<std::string>& sent);

  struct Suspension {
    std::string reason;
    Duration wait;
    std::optional<Timestamp> probeAt;  // empty while a probe is welcome
  };
  const std::optional<Suspension>& suspension() const { return suspension_; }

 private:
  void call(const Inbox::Item& item, std::vector<std::string>& sent);
  void commit(const Inbox::Item& item, const host::Result& result, std::vector<std::string>& sent);
  void suspend(std::string_view reason, std::optional<Duration> wait);

  broker::Broker& broker_;
  host::Environment& environment_;
  host::Declaration declaration_;
  host::Binding binding_;
  broker::ConsumerOptions consuming_;
  std::optional<Duration> stateTtl_;
  std::optional<Suspension> suspension_;
  std::optional<host::Instance> instance_;
  Inbox inbox_;
  std::unique_ptr<broker::Client> client_;
  std::unique_ptr<broker::Consumer> consumer_;
};

}  // namespace roost::harness
