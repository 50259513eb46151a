// Sends each message on to the destination of the first rule whose selector matches it.
#include <roost/roost.hpp>

#include "../known_keys.hpp"

namespace {

class Router : public roost::Handler {
 public:
  explicit Router(roost::Context& context) {
    requireKnownKeys(context.settings(), {"rules", "default"});
    for (const roost::Value& rule : context.setting<roost::ListView>("rules", {})) {
      try {
        rules_.push_back(readRule(context, rule.as<roost::MapView>()));
      } catch (const std::exception& error) {
        throw roost::SettingError("rule " + std::to_string(rules_.size() + 1) + ": " + error.what());
      }
    }
    if (context.settings().contains("default")) default_ = context.setting<roost::Destination>("default");
    if (rules_.empty() && !default_) throw roost::SettingError("a router needs the setting \"rules\" or \"default\"");
  }

  void onMessage(const roost::Message& message, roost::Session& session) override {
    const auto rule = std::ranges::find_if(rules_, [&](const Rule& each) { return each.selector.matches(message); });
    if (rule == rules_.end() && !default_) return session.reject("no rule matches, and there is no default");
    const roost::Destination& to = rule != rules_.end() ? rule->to : *default_;
    if (to == message.destination()) return session.reject("it would be routed back to " + to.toString());
    session.send(to, roost::copyOf(message).dedupId(message.dedupId()));
  }

 private:
  struct Rule {
    roost::Selector selector;
    roost::Destination to;
  };

  static Rule readRule(const roost::Context& context, const roost::MapView& rule) {
    requireKnownKeys(rule, {"selector", "to"});
    const auto selector = rule.get<std::string_view>("selector");
    const auto to = rule.get<std::string_view>("to");
    if (!selector || !to || to->empty()) throw roost::SettingError("it needs a \"selector\" and a \"to\"");
    return {context.selector(*selector), roost::Destination::parse(*to)};
  }

  std::vector<Rule> rules_;
  std::optional<roost::Destination> default_;
};

}  // namespace

ROOST_HANDLER(Router, .name = "router", .pool = 1);
