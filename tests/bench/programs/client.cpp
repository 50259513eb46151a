// The benchmark's use of the C++ client: bench_client URL COMMAND ARGUMENTS..., as `commands` lists them. Each prints
// its figures on one line, with times in seconds.
#include <roost/client.hpp>

#include "workload.hpp"

#include <iomanip>
#include <iostream>
#include <list>
#include <map>

namespace {

using namespace bench;
using namespace std::chrono_literals;
using roost::client::SessionMode;
using Arguments = std::vector<std::string>;

struct Link {
  explicit Link(const std::string& url, SessionMode mode = SessionMode::AutoAcknowledge)
      : connection(url), session(connection.createSession(mode)) {}

  roost::client::Connection connection;
  roost::client::Session session;
};

roost::client::ReceivedMessage next(roost::client::Consumer& consumer) {
  auto message = consumer.receive(60s);
  require(message.has_value(), "a message is missing");
  return std::move(*message);
}

double percentile(std::vector<double>& values, std::size_t percent) {
  const auto place = values.begin() + static_cast<std::ptrdiff_t>((values.size() - 1) * percent / 100);
  std::ranges::nth_element(values, place);
  return *place;
}

/// QUEUE COUNT persistent|memory GROUPS. In transactions, which is the quick way into ActiveMQ too.
void fill(const std::string& url, const Arguments& arguments) {
  const int count = std::stoi(arguments.at(1));
  const int groups = std::stoi(arguments.at(3));
  Link link(url, SessionMode::Transacted);
  auto producer =
      link.session.createProducer(roost::queue(arguments.at(0)), {.persistent = arguments.at(2) == "persistent"});
  Bodies bodies;
  for (int number = 0; number < count; ++number) {
    auto message = roost::bytesMessage(bodies.numbered(number));
    if (groups > 0) message.group("group-" + std::to_string(number % groups));
    producer.send(message);
    if (number % 2000 == 1999) link.session.commit();
  }
  link.session.commit();
}

/// QUEUE COUNT. Takes what `fill` sent, and fails unless each message is there once.
void drain(const std::string& url, const Arguments& arguments) {
  const int count = std::stoi(arguments.at(1));
  Link link(url);
  auto consumer = link.session.createConsumer(roost::queue(arguments.at(0)), {.prefetch = 10'000});
  Tally tally;
  tally.expect(count);
  while (tally.arrived() < count) tally.mark(next(consumer).text());
}

/// FROM [TO]. Says "waiting" until a broker starts, sends a message to TO, and prints the monotonic clock when FROM
/// yields one, which it leaves there.
void first(const std::string& url, const Arguments& arguments) {
  std::cout << "waiting" << std::endl;
  std::optional<Link> link;
  for (const auto start = Clock::now(); !link;) {
    try {
      link.emplace(url, SessionMode::ClientAcknowledge);
    } catch (const roost::client::Error& error) {
      require(secondsSince(start) < 60, error.what());
      std::this_thread::sleep_for(1ms);
    }
  }
  if (arguments.size() > 1) {
    link->session.createProducer(roost::queue(arguments[1])).send(roost::bytesMessage(Bodies().numbered(0)));
  }
  auto consumer = link->session.createConsumer(roost::queue(arguments.at(0)), {.prefetch = 1});
  next(consumer);
  std::cout << seconds(Clock::now().time_since_epoch()) << '\n';
}

/// COUNT persistent|memory. One message at a time to "in" and back from "out"; prints p50 and p99.
void roundTrip(const std::string& url, const Arguments& arguments) {
  const int count = std::stoi(arguments.at(0));
  Link link(url);
  auto producer = link.session.createProducer(roost::queue("in"), {.persistent = arguments.at(1) == "persistent"});
  auto consumer = link.session.createConsumer(roost::queue("out"));
  Bodies bodies;
  std::vector<double> times;
  for (int number = 0; number < count; ++number) {
    const auto start = Clock::now();
    producer.send(roost::bytesMessage(bodies.numbered(number)));
    require(numberOf(next(consumer).text()) == number, "the wrong reply came");
    times.push_back(secondsSince(start));
  }
  std::cout << percentile(times, 50) << ' ' << percentile(times, 99) << '\n';
}

/// COUNT PER_SECOND. Persistent messages to "in" on a fixed schedule, received from "out". Prints p50 and p99 from each
/// one's intended send time, the longest gap between arrivals, and how often the handler's prefix changed.
void steady(const std::string& url, const Arguments& arguments) {
  const int count = std::stoi(arguments.at(0));
  const Clock::duration interval = Clock::duration(1s) / std::stoi(arguments.at(1));
  Link sending(url);
  Link receiving(url);
  auto producer = sending.session.createProducer(roost::queue("in"));
  auto consumer = receiving.session.createConsumer(roost::queue("out"), {.prefetch = 10'000});
  Tally tally;
  tally.expect(count);
  std::vector<double> delays(count);

  const auto start = Clock::now() + 10ms;
  const std::jthread sender([&] {
    Bodies bodies;
    for (int number = 0; number < count; ++number) {
      std::this_thread::sleep_until(start + number * interval);
      producer.sendAsync(roost::bytesMessage(bodies.numbered(number)));
    }
    producer.flush();
  });
  Clock::duration longestGap{};
  std::size_t size = bodyBytes;
  int changes = 0;
  for (auto previous = start; tally.arrived() < count;) {
    const auto message = next(consumer);
    const auto now = Clock::now();
    const int number = tally.mark(message.text());
    delays[number] = seconds(now - (start + number * interval));
    longestGap = std::max(longestGap, now - std::exchange(previous, now));
    if (std::exchange(size, message.text().size()) != message.text().size()) ++changes;
  }
  std::cout << percentile(delays, 50) << ' ' << percentile(delays, 99) << ' ' << seconds(longestGap) << ' ' << changes
            << '\n';
}

/// COUNT RECEIVERS. Non-persistent, through a queue to one receiver or a topic to several; prints the rate.
void stream(const std::string& url, const Arguments& arguments) {
  const int count = std::stoi(arguments.at(0));
  std::vector<Tally> tallies(std::stoi(arguments.at(1)));
  const auto destination = tallies.size() == 1 ? roost::queue("stream") : roost::topic("stream");
  std::list<Link> links;
  std::vector<roost::client::Consumer> consumers;
  for (Tally& tally : tallies) {
    tally.expect(count);
    consumers.push_back(links.emplace_back(url).session.createConsumer(destination, {.prefetch = 20'000}));
    consumers.back().setListener([&tally](const roost::Message& message) { tally.mark(message.text()); });
  }
  auto producer = links.emplace_back(url).session.createProducer(destination, {.persistent = false});
  std::cout << streamRate(count, tallies, [&](std::string_view body) { producer.send(roost::bytesMessage(body)); })
            << '\n';
}

}  // namespace

int main(int argc, char** argv) try {
  const std::map<std::string, void (*)(const std::string&, const Arguments&)> commands{
      {"fill", fill},     {"drain", drain},   {"first", first}, {"round-trip", roundTrip},
      {"steady", steady}, {"stream", stream},
  };
  require(argc > 2 && commands.contains(argv[2]), "usage: bench_client URL COMMAND ARGUMENTS...");
  std::cout << std::setprecision(15);
  commands.at(argv[2])(argv[1], Arguments(argv + 3, argv + argc));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
