// A running balance per account. One account's movements are handled in order and different accounts side by side;
// the balance commits with the message, so it stays exact through retries and crashes.
//
//   roost send movements --property account=alice -- -250
#include <roost/roost.hpp>

class Balance : public roost::Handler {
 public:
  void onMessage(const roost::Message& movement, roost::Session& session) override {
    std::int32_t cents = 0;
    try {
      cents = roost::Value(movement.text()).as<std::int32_t>();
    } catch (const roost::FormatError&) {
      return session.reject("a movement is a whole number of cents");
    }

    const std::int64_t balance = session.state().get<std::int64_t>("cents").value_or(0) + cents;
    if (balance < 0) return session.reject("insufficient funds");
    session.state().set("cents", balance);
    session.send(roost::queue("balances"), roost::textMessage(std::to_string(balance)).group(movement.group()));
  }
};

ROOST_HANDLER(Balance, .name = "balance", .queue = "movements", .groupBy = "account");
