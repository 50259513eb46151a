// The sample ledger, with a worker that dies between the database's commit and Roost's: on the first delivery of each
// transfer that ends in "!".
#include "../../../samples/ledger/ledger.cpp"  // NOLINT(bugprone-suspicious-include)

#include <csignal>

class CrashingLedger : public roost::Handler {
 public:
  explicit CrashingLedger(roost::Context& context) : ledger_(context) {}

  void onMessage(const roost::Message& transfer, roost::Session& session) override {
    static_cast<Handler&>(ledger_).onMessage(transfer, session);
    if (transfer.text().ends_with('!') && !transfer.redelivered()) std::raise(SIGKILL);
  }

  void onSettled(std::string_view receipt) noexcept { ledger_.onSettled(receipt); }

 private:
  Ledger ledger_;
};

ROOST_HANDLER(CrashingLedger, .name = "crashing-ledger", .queue = "transfers", .pool = 4);
