// SqlHandler on SQLite. tests/e2e/test_sql.py adds real crashes and PostgreSQL.
#include <roost/sql.hpp>

#include "scripted.hpp"

#include <unistd.h>

#include <filesystem>

namespace {

/// Inserts each text, and fails in the way that the text names.
class Notes : public roost::SqlHandler {
 public:
  explicit Notes(roost::Context& context)
      : SqlHandler(context, {"create table if not exists notes (note text)"}), runs_(context.counter("runs")) {}

  void onMessage(const roost::Message& message, roost::Session& session, soci::session& sql) override {
    runs_.add();
    note_ = message.text();
    if (note_ == "commit") sql.commit();
    insert_.execute(true);
    session.state().set("count", session.state().get<int>("count").value_or(0) + 1);
    session.send(roost::queue("out"), roost::copyOf(message));
    if (note_ == "reject") session.reject("no");
    if (note_ == "throw") sql << "nonsense";
  }

 private:
  roost::Counter runs_;
  std::string note_;
  long long row_ = 0;
  // Left unfinished by each call, as SOCI leaves any prepared statement that returns a row.
  soci::statement insert_ =
      (database().prepare << "insert into notes values (:note) returning rowid", soci::use(note_), soci::into(row_));
};

/// Loses Roost's commit of a message with the property "lose", after the database's.
class LossyNotes : public roost::Handler {
 public:
  explicit LossyNotes(roost::Context& context) : notes_(context), lossy_(context.setting("lossy", true)) {}

  void onMessage(const roost::Message& message, roost::Session& session) override {
    static_cast<Handler&>(notes_).onMessage(message, session);
    if (lossy_ && message.properties().contains("lose")) session.reject("lost");
  }
  void onSettled(std::string_view receipt) noexcept { notes_.onSettled(receipt); }

 private:
  Notes notes_;
  bool lossy_;
};

ROOST_HANDLER(LossyNotes, .name = "notes", .queue = "in", .pool = 1, .attempts = 2);

class Sql : public ::testing::Test {
 protected:
  Sql() {
    std::filesystem::create_directory(folder);
    deploy(true);
  }
  ~Sql() override { std::filesystem::remove_all(folder); }

  void deploy(bool lossy) {
    container.deploy("notes",
                     {.settings = {{"database", "sqlite3://" + file}, {"lossy", lossy}, {"record_retention", "0"}}});
  }

  int rowsOf(const std::string& table) const {
    int count = -1;
    soci::session("sqlite3://db=\"" + file + '"') << "select count(*) from " + table, soci::into(count);
    return count;
  }

  const std::string folder = ::testing::TempDir() + "roost sql " + std::to_string(getpid());
  const std::string file = folder + "/notes.sqlite";
  roost::testing::Container container;
};

TEST_F(Sql, WritesCommitAndRollBackWithTheCall) {
  for (const char* note : {"a", "reject", "throw", "b"}) container.send("in", note);
  container.advance(1min);
  EXPECT_EQ(container.sentTexts("out"), (Texts{"a", "b"}));
  EXPECT_EQ(rowsOf("notes"), 2);
  EXPECT_EQ(container.deadLetters().size(), 2U);
}

TEST_F(Sql, ARecordLastsWhileItsMessageCanReturnAndIsThenReplayed) {
  container.send("in", "settled");
  container.send("in", roost::textMessage("lost").property("lose", true));
  deploy(false);  // the instance that ends cleans up
  EXPECT_EQ(rowsOf("roost_calls"), 1);

  container.replayDeadLetters();
  EXPECT_EQ(container.sentTexts("out"), (Texts{"settled", "lost"}));
  EXPECT_EQ(container.state<int>("notes", "", "count"), 2);
  EXPECT_EQ(container.counter("notes", "runs"), 2U);
  EXPECT_EQ(rowsOf("notes"), 2);
  container.undeploy("notes");
  EXPECT_EQ(rowsOf("roost_calls") + rowsOf("roost_settled"), 0);
}

TEST_F(Sql, AHandlerThatCommitsByItselfIsFoundOutAndNotRunAgain) {
  container.send("in", "commit");
  container.advance(1min);
  EXPECT_HAS(container.deadLetters().at(0).reason(), "committed the database transaction itself");
  EXPECT_EQ(rowsOf("notes"), 1);
}

TEST_F(Sql, AMaximumAgeBelowTheRetentionFailsTheDeployment) {
  const roost::testing::Options options{.settings = {{"database", "sqlite3://" + file}, {"record_max_age", "1m"}}};
  EXPECT_HAS(thrownBy([&] { container.deploy("notes", options); }), "shorter than \"record_retention\"");
}

TEST_F(Sql, AMalformedAddressFailsTheDeploymentWithoutQuotingIt) {
  for (const char* address : {"mysql://u:hunter2@h", "postgresql://u:hunter2@[h"}) {
    const std::string error = thrownBy([&] { container.deploy("notes", {.settings = {{"database", address}}}); });
    EXPECT_HAS(error, "the setting \"database\" must");
    EXPECT_EQ(error.find("hunter2"), std::string::npos);
  }
}

}  // namespace
