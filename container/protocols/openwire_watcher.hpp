// A consumer of the advisories about temporary destinations. Each Java connection has one, and refuses to send to a
// temporary destination that it has not been told of. A plain value; private to this module.
#pragma once

#include "openwire/commands.hpp"

#include <roost/destination.hpp>

namespace roost::protocols {

class Watcher {
 public:
  /// Empty for a consumer of anything else.
  static std::optional<Watcher> of(const Destination& destination, const openwire::ConsumerId& id) {
    const bool both = destination == topic(std::string(queueTopic) + ',' + std::string(topicTopic));
    const Watcher watcher(id, both || destination == topic(queueTopic), both || destination == topic(topicTopic));
    return watcher.queues_ || watcher.topics_ ? std::optional(watcher) : std::nullopt;
  }

  bool watches(const Destination& temporary) const { return temporary.isQueue() ? queues_ : topics_; }

  /// The result borrows from the arguments.
  openwire::MessageDispatch advisory(std::string_view connectionId, const openwire::MessageId& id,
                                     const Destination& temporary, bool exists) const {
    const roost_destination from{ROOST_TOPIC, detail::borrow(temporary.isQueue() ? queueTopic : topicTopic)};
    const openwire::Message message{
        .producerId = id.producer,
        .destination = from,
        .messageId = id,
        .jmsType = "Advisory",
        .advisory = openwire::DestinationInfo{.destination = temporary.raw(), .remove = !exists}};
    return {.consumerId = {connectionId, session_, number_}, .destination = from, .message = message};
  }

 private:
  static constexpr std::string_view queueTopic = "ActiveMQ.Advisory.TempQueue";
  static constexpr std::string_view topicTopic = "ActiveMQ.Advisory.TempTopic";

  Watcher(const openwire::ConsumerId& id, bool queues, bool topics)
      : session_(id.session), number_(id.value), queues_(queues), topics_(topics) {}

  std::int64_t session_;
  std::int64_t number_;
  bool queues_;
  bool topics_;
};

}  // namespace roost::protocols
