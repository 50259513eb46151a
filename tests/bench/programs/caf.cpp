// bench_caf THREADS RELAYS COUNT: CAF actors pass bodies from a source through relays to a sink, in one process and
// with no transactions. Prints the rate.
#include "workload.hpp"

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/scoped_actor.hpp>
#include <caf/send.hpp>

#include <iostream>

namespace {

using Self = caf::event_based_actor*;

// The sink asks for a batch as it finishes one, which keeps the mailboxes short and in cache.
constexpr int batch = 1000;

caf::behavior relay(Self self, const caf::actor& sink) {
  return {[self, sink](const std::string& body) { self->send(sink, body); }};
}

caf::behavior source(Self self, const std::vector<caf::actor>& relays, int count) {
  return {[=, bodies = bench::Bodies(), sent = 0](int wanted) mutable {
    for (const int end = std::min(count, sent + wanted); sent < end; ++sent) {
      self->send(relays[sent % relays.size()], std::string(bodies.numbered(sent)));
    }
  }};
}

}  // namespace

int main(int argc, char** argv) {
  bench::require(argc == 4, "usage: bench_caf THREADS RELAYS COUNT");
  const int count = std::stoi(argv[3]);
  caf::actor_system_config configuration;
  configuration.set("scheduler.max-threads", std::stoi(argv[1]));
  caf::actor_system system(configuration);
  const caf::scoped_actor waiter(system);

  bench::Tally tally;
  tally.expect(count);
  caf::actor feeder;
  const caf::actor sink = system.spawn([&](Self self) -> caf::behavior {
    return {[&, self](const std::string& body) {
      tally.mark(body);
      if (tally.arrived() == count) self->send(caf::actor_cast<caf::actor>(waiter), count);
      if (tally.arrived() % batch == 0) self->send(feeder, batch);
    }};
  });
  std::vector<caf::actor> relays(std::stoi(argv[2]));
  for (auto& actor : relays) actor = system.spawn(relay, sink);
  feeder = system.spawn(source, relays, count);

  const auto start = bench::Clock::now();
  caf::anon_send(feeder, 2 * batch);
  waiter->receive([&](int) { std::cout << count / bench::secondsSince(start) << std::endl; });
  std::_Exit(0);  // the actors would otherwise be waited for
}
