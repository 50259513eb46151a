// A ledger in SQL. Each transfer, such as "alice bob 250", changes two balances and sends a confirmation, exactly once
// whatever crashes.
#include <roost/sql.hpp>

#include <sstream>

class Ledger : public roost::SqlHandler {
 public:
  explicit Ledger(roost::Context& context)
      : SqlHandler(context, {"create table if not exists accounts (name text primary key, cents bigint not null)"}) {}

  void onMessage(const roost::Message& transfer, roost::Session& session, soci::session& sql) override {
    std::istringstream fields{std::string(transfer.text())};
    std::string from;
    std::string to;
    int cents = 0;
    if (!(fields >> from >> to >> cents) || cents <= 0) return session.reject("a transfer is FROM TO CENTS");

    // Always in the order of the names, so that opposite transfers cannot deadlock.
    if (from < to) add(sql, from, -cents);
    add(sql, to, cents);
    if (from >= to) add(sql, from, -cents);
    session.send(roost::queue("transfers.done"), roost::copyOf(transfer));
  }

 private:
  static void add(soci::session& sql, const std::string& account, int cents) {
    sql << "insert into accounts values (:name, :cents) "
           "on conflict (name) do update set cents = accounts.cents + excluded.cents",
        soci::use(account), soci::use(cents);
  }
};

ROOST_HANDLER(Ledger, .name = "ledger", .queue = "transfers", .pool = 4);
