// Sends each message on with a tag from its settings, and counts those of each group.
#include <roost/roost.hpp>

class Tagger : public roost::Handler {
 public:
  explicit Tagger(roost::Context& context)
      : tag_(context.setting<std::string>("tag", "")), isStrict_(context.setting<bool>("strict", false)) {}

  void onMessage(const roost::Message& message, roost::Session& session) override {
    const std::string text(message.text());
    if (isStrict_) return session.reject(text.substr(0, text.find(':')));
    if (text == "outage") throw roost::Unavailable("the database is down");
    if (!message.group().empty()) session.state().set("count", session.state().get<int>("count").value_or(0) + 1);
    session.send(roost::queue("out"), roost::textMessage(text + tag_));
  }

 private:
  std::string tag_;
  bool isStrict_;
};

ROOST_HANDLER(Tagger, .name = "tagger", .queue = "in", .pool = 1);
