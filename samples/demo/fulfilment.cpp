// Two subscribers to one topic, in one library: each gets every invoice once.
#include <roost/roost.hpp>

#include <iomanip>
#include <sstream>

class Receipts : public roost::Handler {
 public:
  void onMessage(const roost::Message& invoice, roost::Session& session) override {
    const roost::MapView fields = invoice.map();
    std::ostringstream receipt;
    receipt << fields.get<std::string>("order").value() << " paid " << std::fixed << std::setprecision(2)
            << fields.get<double>("price").value() << ' ' << invoice.property<std::string>("currency").value();
    session.send(roost::queue("receipts"), roost::textMessage(receipt.str()));
  }
};

ROOST_HANDLER(Receipts, .name = "receipts", .topic = "invoices");

class Shipping : public roost::Handler {
 public:
  void onMessage(const roost::Message& invoice, roost::Session& session) override {
    const auto item = invoice.map().get<std::string>("item").value();
    const std::string shipment = invoice.map().get<std::string>("order").value() + " " + item + " shipped on attempt " +
                                 std::to_string(invoice.deliveryCount());
    session.send(roost::queue("shipments"), roost::textMessage(shipment));

    // Stands for a carrier that fails now and then. Throwing takes back the send above, so only one shipment appears.
    if (item == "piano" && !invoice.redelivered()) throw std::runtime_error("the carrier has no van free");
  }
};

ROOST_HANDLER(Shipping, .name = "shipping", .topic = "invoices");
