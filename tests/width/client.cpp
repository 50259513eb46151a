// The C++ client in the width benchmark. Each line of input is a job, as tests/bench/width_cases.py writes it, and is
// answered with "done". A message that is missing, repeated or of the wrong size ends the program.
#include <roost/client.hpp>

#include <algorithm>
#include <charconv>
#include <iostream>
#include <iterator>
#include <sstream>
#include <vector>

namespace {

using namespace std::chrono_literals;
using namespace roost::client;

constexpr std::size_t numberDigits = 10;
constexpr auto patience = 20s;

struct Job {
  explicit Job(std::istringstream line) {
    line >> url >> verb >> place >> feature >> selector >> count >> batch >> groups >> properties >> subscribers;
    sizes.assign(std::istream_iterator<std::size_t>(line), {});
    std::ranges::replace(selector, '~', ' ');
    if (feature != "selectors") selector.clear();
  }

  roost::Destination destination() const { return subscribers > 0 ? roost::topic(place) : roost::queue(place); }
  std::size_t sizeOf(int number) const { return sizes[std::size_t(number) % sizes.size()]; }

  std::string url, verb, place, feature, selector;
  int count = 0, batch = 0, groups = 0, properties = 0, subscribers = 0;
  std::vector<std::size_t> sizes;
};

void require(bool holds, const char* failure) {
  if (!holds) throw std::runtime_error(failure);
}

class Tally {
 public:
  explicit Tally(const Job& job) : job_(job), seen_(std::size_t(job.count)) {}

  void mark(const std::optional<ReceivedMessage>& message) {
    if (!message) throw std::runtime_error("only " + std::to_string(std::ranges::count(seen_, true)) + " arrived");
    const std::string_view text = message->text();
    int number = -1;
    std::from_chars(text.data(), text.data() + std::min(text.size(), numberDigits), number);
    require(!seen_.at(std::size_t(number)), "a message arrived twice");
    require(text.size() == job_.sizeOf(number), "a body has the wrong size");
    seen_[std::size_t(number)] = true;
  }

 private:
  const Job& job_;
  std::vector<bool> seen_;
};

void send(const Job& job, Session& session) {
  Producer producer = session.createProducer(job.destination());
  std::string body(std::ranges::max(job.sizes), 'x');
  for (int number = 0; number < job.count; ++number) {
    const std::string digits = std::to_string(number);
    std::ranges::copy(digits, std::fill_n(body.begin(), numberDigits - digits.size(), '0'));
    auto message = roost::textMessage(std::string_view(body).substr(0, job.sizeOf(number)));
    for (int index = 0; index < job.properties; ++index) message.property("p" + std::to_string(index), "value");
    if (job.groups > 0) message.group("g" + std::to_string(number % job.groups));
    if (job.feature == "selectors") message.property("region", "EU").property("amount", number);
    if (job.feature == "priorities") message.priority(number % 10);
    if (job.feature == "delays") message.delay(20ms);
    if (job.feature == "dedup") producer.send(message.dedupId(digits));
    producer.send(message);
    if ((number + 1) % job.batch == 0) session.commit();
  }
  session.commit();
}

void take(const Job& job, Session& session, Consumer consumer) {
  Tally tally(job);
  for (int left = job.count; left > 0; left -= job.batch) {
    const int batch = std::min(left, job.batch);
    if (job.feature == "retries") {
      for (int taken = 0; taken < batch; ++taken)
        require(consumer.receive(patience).has_value(), "a message is missing");
      session.rollback();
    }
    for (int taken = 0; taken < batch; ++taken) tally.mark(consumer.receive(patience));
    session.commit();
  }
}

void browse(const Job& job, Session& session) {
  Browser browser = session.createBrowser(job.destination());
  Tally tally(job);
  for (int seen = 0; seen < job.count; ++seen) tally.mark(browser.next());
  require(!browser.next(), "a message arrived that was not sent");
}

void run(const Job& job, const std::string& caFile) {
  Connection connection(job.url, {.clientId = job.place, .tls = {.caFile = caFile}, .retryDelay = 0ms});
  Session session =
      connection.createSession(job.verb == "browse" ? SessionMode::AutoAcknowledge : SessionMode::Transacted);
  if (job.verb == "send") return send(job, session);
  if (job.verb == "browse") return browse(job, session);
  if (job.subscribers == 0)
    return take(job, session, session.createConsumer(job.destination(), {.selector = job.selector}));
  for (int index = 0; index < job.subscribers; ++index) {
    Consumer consumer = session.createDurableSubscriber(job.destination(), "s" + std::to_string(index));
    if (job.verb == "take") take(job, session, std::move(consumer));
  }
}

}  // namespace

int main(int argc, char** argv) try {
  require(argc == 2, "usage: width_client CA_FILE");
  for (std::string line; std::getline(std::cin, line);) {
    run(Job(std::istringstream(line)), argv[1]);
    std::cout << "done" << std::endl;
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
