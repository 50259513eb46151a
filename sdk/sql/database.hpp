// One connection, and what differs between the databases. One thread at a time.
#pragma once

#include <soci/soci.h>

#include <memory>
#include <string_view>

namespace roost::sql {

class Database {
 public:
  virtual ~Database() = default;

  soci::session& session() { return session_; }

  enum class Purpose {
    Call,
    Upkeep  // no two of these run at once, across all connections
  };
  virtual void begin(Purpose purpose) = 0;
  virtual void commit() { session_.commit(); }

  /// Follows every `begin`, even one that threw. Rolls back what was not committed.
  virtual void end() noexcept = 0;

  /// False once the transaction has been ended, or has failed so that a commit would roll back.
  virtual bool canCommit() = 0;

  /// Whether `error`, just thrown, means that no message could be handled now.
  virtual bool isOutage(const std::exception& error) = 0;

  /// SQL that follows `call` to test whether it is in a batch of roost_settled that expires by :cutoff.
  virtual std::string_view inExpiredBatches() const = 0;

 protected:
  soci::session session_;
};

/// These throw Unavailable, or SettingError for a malformed `address`, which no error quotes.
std::unique_ptr<Database> openSqlite(const std::string& path);
std::unique_ptr<Database> openPostgresql(const std::string& address);

}  // namespace roost::sql
