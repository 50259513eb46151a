#include "sql/database.hpp"
#include "sql/text.hpp"

#include <roost/handler.hpp>

#include <soci/postgresql/soci-postgresql.h>

#include <map>

namespace roost::sql {
namespace {

/// The address as a URI with no spaces, which SOCI passes on untouched, and with limits on how long a dead server
/// goes unnoticed. libpq's own complaint about a malformed address would quote the password.
std::string completeAddress(const std::string& address) {
  const std::string afterScheme = address.substr(address.find("://") + 3);
  const bool isKeywords = afterScheme.find('=') < afterScheme.find_first_of(":/?@");  // SOCI's own form
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> parsed(
      PQconninfoParse((isKeywords ? afterScheme : address).c_str(), nullptr), PQconninfoFree);
  if (!parsed) throw SettingError("the setting \"database\" must be like postgresql://user:password@host:5432/name");

  std::map<std::string, std::string> options{{"client_encoding", "UTF8"},   {"connect_timeout", "10"},
                                             {"keepalives_idle", "10"},     {"keepalives_interval", "5"},
                                             {"tcp_user_timeout", "30000"}, {"fallback_application_name", "roost"}};
  for (const PQconninfoOption* option = parsed.get(); option->keyword != nullptr; ++option) {
    if (option->val != nullptr) options[option->keyword] = option->val;
  }
  std::string uri = "postgresql://?";
  for (const auto& [keyword, value] : options) {
    appendEscaped(value, uri += keyword + "=");
    uri += '&';
  }
  uri.pop_back();
  return uri;
}

class Postgresql : public Database {
 public:
  explicit Postgresql(const std::string& uri) {
    session_.open(soci::postgresql, uri);
    // The second keeps Roost's commit from outliving this one.
    session_ << "set client_min_messages = warning; select set_config('synchronous_commit', 'local', false) "
                "where current_setting('synchronous_commit') = 'off'";
  }

  void begin(Purpose purpose) override {
    session_.begin();
    if (purpose == Purpose::Upkeep) session_ << "select pg_advisory_xact_lock(hashtext('roost_calls'))";
  }

  void end() noexcept override {
    if (PQtransactionStatus(connection()) != PQTRANS_IDLE) PQclear(PQexec(connection(), "rollback"));
  }

  bool canCommit() override { return PQtransactionStatus(connection()) == PQTRANS_INTRANS; }

  bool isOutage(const std::exception& error) override {
    if (PQstatus(connection()) != CONNECTION_OK) return true;
    const auto* failure = dynamic_cast<const soci::postgresql_soci_error*>(&error);
    if (failure == nullptr) return false;
    const std::string state = failure->sqlstate();  // a shutdown, a full disk, or a primary that became a standby
    return state.starts_with("57P") || state == "53100" || state == "25006";
  }

  std::string_view inExpiredBatches() const override {
    return "= any (array(select json_array_elements_text(cast(calls as json)) from roost_settled "
           "where expires <= :cutoff))";
  }

 private:
  PGconn* connection() { return static_cast<soci::postgresql_session_backend*>(session_.get_backend())->conn_; }
};

}  // namespace

std::unique_ptr<Database> openPostgresql(const std::string& address) {
  try {
    return std::make_unique<Postgresql>(completeAddress(address));
  } catch (const soci::soci_error& error) {
    throw Unavailable(error.get_error_message());
  }
}

}  // namespace roost::sql
