// A handler whose database writes and Roost effects happen exactly once. Link with Roost::sql. As with any handler,
// one thread constructs, calls and destroys an instance.
#pragma once

#include <roost/roost.hpp>

#include <soci/soci.h>

#include <memory>

namespace roost {

class SqlHandler : public Handler {
 public:
  /// Connects to the setting `database`: "sqlite3://FILE", "postgresql://user@host/name", or by default the file
  /// NAME.sqlite in the home. Then runs `schema` in one transaction, one instance at a time; write statements that can
  /// be repeated, such as "create table if not exists". Throws Unavailable while the database is down.
  explicit SqlHandler(Context& context, std::initializer_list<std::string_view> schema = {});
  ~SqlHandler() override;

  /// Runs inside a database transaction, which commits or rolls back with the call; do not end it yourself. It is not
  /// called again for a message whose transaction has committed.
  virtual void onMessage(const Message& message, Session& session, soci::session& sql) = 0;

  void onMessage(const Message& message, Session& session) final;

  /// Called by Roost once a message can no longer return.
  void onSettled(std::string_view receipt) noexcept;

 protected:
  /// The instance's connection, for preparing statements in the constructor. Losing it ends the instance.
  soci::session& database();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace roost
