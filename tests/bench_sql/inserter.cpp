// Inserts each message of the queue "sql.in", in a database transaction of its own.
#include <roost/sql.hpp>

#include "insertion.hpp"

class Inserter : public roost::SqlHandler {
 public:
  explicit Inserter(roost::Context& context) : SqlHandler(context, {Insertion::schema}) {}

  void onMessage(const roost::Message& message, roost::Session& /*session*/, soci::session& /*sql*/) override {
    insertion_.run(message.text());
  }

 private:
  Insertion insertion_{database()};
};

ROOST_HANDLER(Inserter, .name = "inserter", .queue = "sql.in", .pool = 1);
