// The tables that make a call happen once. roost_calls has a row for each handled message, with the call's effects.
// roost_settled lists, a batch to a row, those whose messages cannot return; only they are safe to delete. Every member
// runs inside the caller's transaction.
#pragma once

#include "sql/database.hpp"

#include <roost/message.hpp>

namespace roost::sql {

class CallRecords {
 public:
  static void createTables(soci::session& session);
  static void createAgeIndex(soci::session& session);

  explicit CallRecords(Database& database);

  /// Names a message's delivery to a handler, in characters that need no escaping in JSON.
  static std::string keyOf(const Message& message, std::string_view handler);

  /// False if the call has a record. Waits for a transaction that is still writing one, as that of a killed worker may.
  bool claim(const std::string& key);

  /// Completes the record just claimed.
  void store(std::string_view effects);

  /// Of the record that `claim` found. Empty if that was committed before it was complete.
  std::optional<std::string> effects();

  /// Lets these calls' records be deleted once `retention` has passed. It only inserts, so it waits for nobody.
  void settle(const std::vector<std::string>& keys, Duration retention);

  void deleteExpired();

  /// Deletes a bounded number of such records, settled or not. It needs the age index to be quick.
  void deleteOlderThan(Duration age);

 private:
  Database& database_;
  std::string key_;
  std::string effects_;
  long long recordedMs_ = 0;
  soci::statement claim_;
  soci::statement store_;
};

}  // namespace roost::sql
