// A payment saga. Each order is a message group, with its own state and timer: ask for the payment, ship when it
// comes, cancel if it has not come in time, and refund one that comes too late.
#include <roost/roost.hpp>

class PaymentSaga : public roost::Handler {
 public:
  explicit PaymentSaga(roost::Context& context) : patience_(context.setting<roost::Duration>("patience", 15min)) {}

  void onMessage(const roost::Message& message, roost::Session& session) override {
    const auto event = message.property<std::string>("event").value_or("");
    const auto step = session.state().get<std::string>("step").value_or("new");
    const auto moveOn = [&](std::string_view nextStep, std::string_view queue) {
      session.state().set("step", nextStep);
      session.send(roost::queue(queue), roost::textMessage(message.group()).property("order", message.group()));
    };

    if (event == "placed" && step == "new") {
      moveOn("awaiting payment", "payment.requests");
      session.schedule("deadline", patience_, roost::emptyMessage().property("event", "overdue"));
    } else if (event == "paid" && step == "awaiting payment") {
      moveOn("shipped", "shipments");
      session.cancel("deadline");
    } else if (event == "overdue" && step == "awaiting payment") {
      moveOn("cancelled", "cancellations");
    } else if (event == "paid" && step == "cancelled") {
      moveOn("refunded", "refunds");
    } else if (event != "overdue") {  // a timer may already be on its way when it is cancelled
      session.reject("the event \"" + event + "\" does not fit an order that is " + step);
    }
  }

 private:
  roost::Duration patience_;
};

ROOST_HANDLER(PaymentSaga, .name = "saga", .queue = "order.events", .groupBy = "order");
