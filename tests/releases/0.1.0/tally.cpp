// A plugin as release 0.1.0 documents them. It must go on compiling and working unchanged.
#include <roost/roost.hpp>

class Tally : public roost::Handler {
 public:
  explicit Tally(roost::Context& context) : unit_(context.setting<std::string>("unit", "EUR")) {}

  void onMessage(const roost::Message& message, roost::Session& session) override {
    if (message.text() == "bad") return session.reject("not a number");
    const std::int64_t total =
        session.state().get<std::int64_t>("total").value_or(0) + message.property<int>("amount").value_or(0);
    session.state().set("total", total);
    session.schedule("reminder", std::chrono::hours(24 * 365 * 100), roost::textMessage("0"));
    session.send(roost::queue("totals"),
                 roost::textMessage(std::to_string(total) + " " + unit_).group(message.group()));
  }

 private:
  std::string unit_;
};

ROOST_HANDLER(Tally, .name = "tally", .topic = "payments", .pool = 2);
