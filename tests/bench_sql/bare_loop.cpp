// Usage: sql_bare_loop ADDRESS COUNT. Does the inserter's inserts and commits with no Roost, at the same durability,
// and prints how many it did in a second. ADDRESS is sqlite3://FILE or postgresql://KEY=VALUE...
#include "insertion.hpp"

#include <chrono>
#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: sql_bare_loop ADDRESS COUNT");
  const int count = std::stoi(argv[2]);
  soci::session sql(argv[1]);
  if (sql.get_backend_name() == "sqlite3") {
    sql << "pragma journal_mode = wal";
    sql << "pragma synchronous = full";
  }
  sql << Insertion::schema;
  Insertion insertion(sql);
  const std::string body(256, 'x');

  const auto start = std::chrono::steady_clock::now();
  for (int done = 0; done < count; ++done) {
    sql.begin();
    insertion.run(body);
    sql.commit();
  }
  std::cout << count / std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
