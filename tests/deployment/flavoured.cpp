// Answers with what its private dependency and its descriptor say.
#include <roost/roost.hpp>

extern "C" const char* flavour();

class Flavoured : public roost::Handler {
 public:
  explicit Flavoured(roost::Context& context) : tag_(context.setting<std::string>("tag", "")) {}

  void onMessage(const roost::Message&, roost::Session& session) override {
    session.send(roost::queue("out"), roost::textMessage(flavour() + tag_));
  }

 private:
  std::string tag_;
};

ROOST_HANDLER(Flavoured, .name = "flavoured", .queue = "in");
