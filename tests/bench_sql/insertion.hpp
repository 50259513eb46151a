// The work that both sides of the SQL benchmark do for each message: one prepared insert.
#pragma once

#include <soci/soci.h>

#include <string_view>

class Insertion {
 public:
  static constexpr std::string_view schema = "create table if not exists bench_rows (body text not null)";

  explicit Insertion(soci::session& sql)
      : statement_((sql.prepare << "insert into bench_rows values (:body)", soci::use(body_))) {}

  void run(std::string_view body) {
    body_ = body;
    statement_.execute(true);
  }

 private:
  std::string body_;
  soci::statement statement_;
};
