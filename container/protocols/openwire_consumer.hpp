// A JMS consumer or browser as OpenWire has it: dispatches, the kinds of acknowledgement, and pulls. Broker thread
// only; private to this module.
#pragma once

#include "openwire/codec.hpp"
#include "openwire/conversion.hpp"
#include "protocols/remote_transaction.hpp"

namespace roost::protocols {

/// What the consumers of one connection share.
struct OpenWireTerms {
  int version = 0;  // zero until negotiated
  std::string connectionId;
  openwire::MessageConverter converter;
};

class OpenWireConsumer final : public RemoteConsumer {
 public:
  OpenWireConsumer(Connection& connection, OpenWireTerms& terms, const openwire::ConsumerInfo& info);

  /// `transaction` is the one that the acknowledgement names, if any.
  void apply(const openwire::MessageAck& ack, RemoteTransaction* transaction);
  void pull(std::int64_t timeoutMs);

 private:
  std::size_t write(const roost_message& message, bool firstInGroup, Serial serial, std::string& output) override;
  void onDrained() override;
  void onClosed(std::string_view reason) override;
  void onDeadline(Instant now) override;

  openwire::ConsumerId id() const { return {terms_.connectionId, session_, number_}; }
  std::optional<Range> rangeOf(const openwire::MessageAck& ack) const;
  void endPullWhenDrained();

  OpenWireTerms& terms_;
  const std::int64_t session_;
  const std::int64_t number_;
  const Destination destination_;
  std::optional<Instant> pullDeadline_;
  bool pullIsEnding_ = false;
};

}  // namespace roost::protocols
