// The handler of the width benchmark: relays each message to the setting `to`, using the setting `feature` on the way.
#include <roost/roost.hpp>

namespace {

class Featured : public roost::Handler {
 public:
  explicit Featured(roost::Context& context)
      : feature_(context.setting<std::string>("feature")), to_(context.setting<roost::Destination>("to")) {}

  void onMessage(const roost::Message& message, roost::Session& session) override {
    const std::string_view feature = feature_;
    if (feature == "reject") return session.reject("to be replayed");
    if (feature == "retries" && message.deliveryCount() == 1) return session.retryAfter(1ms);
    if (feature == "timers" && message.type() != "due") {
      return session.schedule(numberOf(message), 20ms, roost::copyOf(message).type("due"));
    }
    if (feature == "state") session.state().set("count", session.state().get<int>("count").value_or(0) + 1);

    roost::OutgoingMessage output = roost::copyOf(message);
    if (feature == "delays") output.delay(20ms);
    if (feature == "dedup") session.send(to_, output.dedupId(numberOf(message)));
    session.send(to_, output);
  }

 private:
  static std::string_view numberOf(const roost::Message& message) { return message.text().substr(0, 10); }

  std::string feature_;
  roost::Destination to_;
};

}  // namespace

ROOST_HANDLER(Featured, .name = "featured");
