#include "sql/call_records.hpp"

#include "sql/text.hpp"

namespace roost::sql {
namespace {

/// One `deleteExpired` deletes what at most this much traffic left, so it stays short after a long silence.
constexpr long long deletedSpanMs = 5000;

long long nowMs() { return std::chrono::floor<Duration>(std::chrono::system_clock::now().time_since_epoch()).count(); }

// What exists is left without a CREATE, which would need rights and locks that a running system may not give.
bool exists(soci::session& session, const std::string& name) {
  const bool isSqlite = session.get_backend_name() == "sqlite3";
  int found = 0;
  session << (isSqlite ? "select count(*) from sqlite_master where name = '" + name + "'"
                       : "select count(to_regclass('" + name + "'))"),
      soci::into(found);
  return found != 0;
}

}  // namespace

void CallRecords::createAgeIndex(soci::session& session) {
  if (!exists(session, "roost_calls_recorded"))
    session << "create index roost_calls_recorded on roost_calls (recorded)";
}

void CallRecords::createTables(soci::session& session) {
  if (exists(session, "roost_calls")) return;
  session << "create table roost_calls (call text primary key, recorded bigint not null, effects text)";
  session << "create table if not exists roost_settled (expires bigint not null, calls text not null)";
  session << "create index if not exists roost_settled_expires on roost_settled (expires)";
}

CallRecords::CallRecords(Database& database)
    : database_(database),
      claim_((database.session().prepare
                  << "insert into roost_calls (call, recorded) values (:call, :recorded) on conflict do nothing",
              soci::use(key_), soci::use(recordedMs_))),
      store_((database.session().prepare << "update roost_calls set effects = :effects where call = :call",
              soci::use(effects_), soci::use(key_))) {}

std::string CallRecords::keyOf(const Message& message, std::string_view handler) {
  const Destination source = message.destination();
  std::string key;
  appendEscaped(message.id(), key);
  appendEscaped(source.toString(), key += ' ');
  // A queue's message is handled once, under whatever name; a topic's, once by each handler.
  if (source.isTopic()) appendEscaped(handler, key += ' ');
  return key;
}

bool CallRecords::claim(const std::string& key) {
  key_ = key;
  recordedMs_ = nowMs();
  claim_.execute(true);
  return claim_.get_affected_rows() == 1;
}

void CallRecords::store(std::string_view effects) {
  effects_.clear();
  appendHex(effects, effects_);
  store_.execute(true);
  std::string().swap(effects_);
}

std::optional<std::string> CallRecords::effects() {
  std::string hex;
  soci::indicator present = soci::i_null;
  database_.session() << "select effects from roost_calls where call = :call", soci::into(hex, present),
      soci::use(key_);
  if (!database_.session().got_data()) throw std::runtime_error("the call's record was deleted while it was read");
  return present == soci::i_ok ? std::optional(fromHex(hex)) : std::nullopt;
}

void CallRecords::settle(const std::vector<std::string>& keys, Duration retention) {
  if (keys.empty()) return;
  std::string batch;
  for (const std::string& key : keys) batch += (batch.empty() ? "[\"" : ",\"") + key + '"';
  batch += ']';
  const long long expires = nowMs() + retention.count();
  database_.session() << "insert into roost_settled values (:expires, :calls)", soci::use(expires), soci::use(batch);
}

void CallRecords::deleteExpired() {
  soci::session& session = database_.session();
  const long long now = nowMs();
  long long oldest = 0;
  soci::indicator present = soci::i_null;
  session << "select min(expires) from roost_settled", soci::into(oldest, present);
  if (present != soci::i_ok || oldest > now) return;
  const long long cutoff = std::min(now, oldest + deletedSpanMs);
  session << "delete from roost_calls where call " << database_.inExpiredBatches(), soci::use(cutoff);
  session << "delete from roost_settled where expires <= :cutoff", soci::use(cutoff);
}

void CallRecords::deleteOlderThan(Duration age) {
  const long long cutoff = nowMs() - age.count();
  database_.session() << "delete from roost_calls where call in (select call from roost_calls where recorded < :cutoff "
                         "order by recorded limit 1000)",
      soci::use(cutoff);
}

}  // namespace roost::sql
