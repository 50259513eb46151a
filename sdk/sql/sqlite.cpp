#include "sql/database.hpp"

#include <roost/handler.hpp>

#include <soci/sqlite3/soci-sqlite3.h>

#include <condition_variable>
#include <filesystem>
#include <map>
#include <mutex>

namespace roost::sql {
namespace {

/// Lets a pool's instances write in the order that they asked. SQLite's own waiting polls, so a busy instance would
/// starve the others.
class Turns {
 public:
  static Turns& of(const std::string& path) {
    static std::mutex mutex;
    static std::map<std::string, Turns> all;
    const std::scoped_lock lock(mutex);
    return all[std::filesystem::absolute(path).lexically_normal()];
  }

  void lock() {
    std::unique_lock lock(mutex_);
    const std::uint64_t mine = given_++;
    changed_.wait(lock, [&] { return serving_ == mine; });
  }

  void unlock() {
    const std::scoped_lock lock(mutex_);
    ++serving_;
    changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::uint64_t given_ = 0;
  std::uint64_t serving_ = 0;
};

class Sqlite : public Database {
 public:
  explicit Sqlite(const std::string& path) : turns_(Turns::of(path)) {
    const std::scoped_lock turn(turns_);
    session_.open(soci::sqlite3, "db=\"" + path + "\" timeout=10");
    session_ << "pragma journal_mode = wal";
    session_ << "pragma synchronous = full";  // Roost's commit must never outlive this one
    session_ << "pragma foreign_keys = on";
  }

  void begin(Purpose /*purpose*/) override {
    turns_.lock();
    session_ << "begin immediate";
  }

  void commit() override {
    finishStatements();
    session_.commit();
  }

  void end() noexcept override {
    finishStatements();
    if (canCommit()) sqlite_api::sqlite3_exec(connection(), "rollback", nullptr, nullptr, nullptr);
    turns_.unlock();
  }

  bool canCommit() override { return sqlite_api::sqlite3_get_autocommit(connection()) == 0; }

  bool isOutage(const std::exception& error) override {
    const auto* failure = dynamic_cast<const soci::sqlite3_soci_error*>(&error);
    switch (failure != nullptr ? failure->result() & 0xFF : SQLITE_OK) {
      case SQLITE_BUSY: return !canCommit();  // once the lock is held, it is the handler's own doing
      case SQLITE_CANTOPEN:
      case SQLITE_CORRUPT:
      case SQLITE_FULL:
      case SQLITE_IOERR:
      case SQLITE_READONLY: return true;
      default: return false;
    }
  }

  std::string_view inExpiredBatches() const override {
    return "in (select value from roost_settled, json_each(calls) where expires <= :cutoff)";
  }

 private:
  sqlite_api::sqlite3* connection() {
    return static_cast<soci::sqlite3_session_backend*>(session_.get_backend())->conn_;
  }

  // A prepared statement that was not read to its end would make the commit or the next `begin` fail. Those with no
  // text are SQLite's own.
  void finishStatements() {
    using namespace sqlite_api;
    for (sqlite3_stmt* each = nullptr; (each = sqlite3_next_stmt(connection(), each)) != nullptr;) {
      if (sqlite3_stmt_busy(each) != 0 && sqlite3_sql(each) != nullptr) sqlite3_reset(each);
    }
  }

  Turns& turns_;
};

}  // namespace

std::unique_ptr<Database> openSqlite(const std::string& path) {
  if (path.empty() || path.contains('"')) {
    throw SettingError("the setting \"database\" needs a file name, with no quotes in it, after sqlite3://");
  }
  try {
    return std::make_unique<Sqlite>(path);
  } catch (const soci::soci_error& error) {
    throw Unavailable("cannot open " + path + ": " + error.get_error_message());
  }
}

}  // namespace roost::sql
