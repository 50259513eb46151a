#include <roost/sql.hpp>

#include "sql/call_records.hpp"

namespace roost {
namespace {

using Purpose = sql::Database::Purpose;
using Clock = std::chrono::steady_clock;

// A receipt that a crash finds unwritten leaves its row behind, so a call's transaction takes them along once there are
// a few. Cleaning up costs a commit of its own, so it waits this long, or for the many receipts of an instance that
// makes no calls.
constexpr std::size_t receiptsTakenAlong = 16;
constexpr std::size_t mostReceiptsKept = 64;
constexpr auto cleaningInterval = 1s;
constexpr Duration never = Duration::max();

std::unique_ptr<sql::Database> open(const Context& context) {
  const auto address = context.setting<std::string>("database", "sqlite3://" + std::string(context.name()) + ".sqlite");
  const std::size_t schemeEnd = address.find("://");
  const std::string scheme = schemeEnd != std::string::npos ? address.substr(0, schemeEnd) : "";
  if (scheme == "sqlite3" || scheme == "sqlite") return sql::openSqlite(address.substr(schemeEnd + 3));
  if (scheme == "postgresql" || scheme == "postgres") return sql::openPostgresql(address);
  throw SettingError("the setting \"database\" must begin with sqlite3:// or postgresql://");
}

/// Turns the failure of `work` into Unavailable if the database is to blame.
template <class Work>
void watchingForOutage(sql::Database& database, Work work) {
  try {
    work();
  } catch (const std::exception& error) {
    if (!database.isOutage(error)) throw;
    const auto* failure = dynamic_cast<const soci::soci_error*>(&error);
    throw Unavailable("the database is unavailable: " + (failure ? failure->get_error_message() : error.what()));
  }
}

/// Commits if `work` returns true.
template <class Work>
void transact(sql::Database& database, Purpose purpose, Work work) {
  const auto end = [](sql::Database* ended) { ended->end(); };
  const std::unique_ptr<sql::Database, decltype(end)> ending(&database);
  watchingForOutage(database, [&] {
    database.begin(purpose);
    if (work()) database.commit();
  });
}

}  // namespace

struct SqlHandler::Parts {
  explicit Parts(const Context& given)
      : context(given),
        retention(given.setting<Duration>("record_retention", 10min)),
        maxAge(given.setting<Duration>("record_max_age", never)),
        database(open(given)) {
    if (maxAge < retention) throw SettingError("the setting \"record_max_age\" is shorter than \"record_retention\"");
  }

  void cleanUp() noexcept {
    try {
      transact(*database, Purpose::Upkeep, [&] {
        records->settle(receipts, retention);
        records->deleteExpired();
        if (maxAge != never) records->deleteOlderThan(maxAge);
        return true;
      });
    } catch (const std::exception& error) {
      context.log().warning(receipts.size(), " rows of roost_calls will not be cleaned up: ", error.what());
    }
    receipts.clear();
    cleaned = Clock::now();
  }

  Context context;
  Duration retention;
  Duration maxAge;
  std::unique_ptr<sql::Database> database;
  std::optional<sql::CallRecords> records;
  std::vector<std::string> receipts;
  Clock::time_point cleaned = Clock::now();
};

SqlHandler::SqlHandler(Context& context, std::initializer_list<std::string_view> schema)
    : parts_(std::make_unique<Parts>(context)) {
  transact(*parts_->database, Purpose::Upkeep, [&] {
    sql::CallRecords::createTables(database());
    if (parts_->maxAge != never) sql::CallRecords::createAgeIndex(database());
    for (const std::string_view statement : schema) database() << statement;
    parts_->records.emplace(*parts_->database);
    return true;
  });
}

SqlHandler::~SqlHandler() {
  if (!parts_->receipts.empty()) parts_->cleanUp();
}

soci::session& SqlHandler::database() { return parts_->database->session(); }

void SqlHandler::onMessage(const Message& message, Session& session) {
  if (message.id().empty()) return session.reject("a SqlHandler needs each message to have an id");
  const std::string key = sql::CallRecords::keyOf(message, parts_->context.name());
  const detail::CallHandle raw = session.raw();
  sql::CallRecords& records = *parts_->records;
  bool settles = false;

  const auto replay = [&] {
    if (const std::optional<std::string> effects = records.effects()) {
      detail::check(raw.host->replay(raw.call, detail::borrow(*effects)));
    } else {
      session.reject("an earlier call committed the database transaction itself, so what it sent is not known");
    }
    return false;
  };
  const auto run = [&] {
    onMessage(message, session, database());
    roost_bytes effects{};
    if (raw.host->record(raw.call, &effects) != ROOST_COMMIT) return false;
    if (!parts_->database->canCommit()) {
      throw std::logic_error("the handler ended its database transaction, or went on after an error had aborted it");
    }
    records.store(detail::view(effects));
    settles = parts_->receipts.size() >= receiptsTakenAlong;
    if (settles) records.settle(parts_->receipts, parts_->retention);
    return true;
  };
  transact(*parts_->database, Purpose::Call, [&] { return records.claim(key) ? run() : replay(); });
  if (settles) parts_->receipts.clear();
  raw.host->set_receipt(raw.call, detail::borrow(key));
}

void SqlHandler::onSettled(std::string_view receipt) noexcept {
  parts_->receipts.emplace_back(receipt);
  if (parts_->receipts.size() >= mostReceiptsKept || Clock::now() - parts_->cleaned >= cleaningInterval) {
    parts_->cleanUp();
  }
}

}  // namespace roost
