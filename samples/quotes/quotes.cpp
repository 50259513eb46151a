// Answers each request for a quote with a price. quote_client.cpp asks.
#include <roost/roost.hpp>

class Quotes : public roost::Handler {
 public:
  void onMessage(const roost::Message& request, roost::Session& session) override {
    const auto cents = static_cast<int>(100 * request.text().size());
    session.reply(roost::mapMessage({{"symbol", request.text()}, {"cents", cents}}));
  }
};

ROOST_HANDLER(Quotes, .name = "quotes", .queue = "quotes");
