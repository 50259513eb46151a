// Sends each message of queue "in" on. Its settings, all optional:
//   to        where to (default queue://out)
//   copies    how many sends each call makes; from 2 on, each has the property `copy`, counted from 0
//   prefix    put before the text
//   reply     answer to replyTo instead
//   count     keep a counter in the group's state, and send it as the property `count`
//   sleep     how long each call waits, as a duration
//   spin_us   how long each call computes, in microseconds
#include <roost/roost.hpp>

#include <ctime>
#include <thread>

namespace {

std::chrono::nanoseconds threadTime() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

class Relay : public roost::Handler {
 public:
  explicit Relay(roost::Context& context)
      : to_(context.setting("to", roost::queue("out"))),
        copies_(context.setting("copies", 1)),
        prefix_(context.setting("prefix", RELAY_PREFIX)),
        replies_(context.setting("reply", false)),
        counts_(context.setting("count", false)),
        sleep_(context.setting("sleep", 0ms)),
        spin_(context.setting("spin_us", 0)) {}

  void onMessage(const roost::Message& message, roost::Session& session) override {
    if (sleep_ > 0ms) std::this_thread::sleep_for(sleep_);
    if (spin_ > 0us) {
      for (const auto end = threadTime() + spin_; threadTime() < end;) continue;
    }
    roost::OutgoingMessage output =
        prefix_.empty() ? roost::copyOf(message) : roost::textMessage(prefix_ + std::string(message.text()));
    if (counts_) {
      const std::int64_t count = session.state().get<std::int64_t>("count").value_or(0) + 1;
      session.state().set("count", count);
      output.property("count", count);
    }
    for (int copy = 0; copy < copies_; ++copy) {
      if (copies_ > 1) output.property("copy", copy);
      replies_ ? session.reply(output) : session.send(to_, output);
    }
  }

 private:
  roost::Destination to_;
  int copies_;
  std::string prefix_;
  bool replies_;
  bool counts_;
  std::chrono::milliseconds sleep_;
  std::chrono::microseconds spin_;
};

}  // namespace

ROOST_HANDLER(Relay, .name = "relay", .queue = "in");
