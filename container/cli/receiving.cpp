// `roost receive` and `roost browse`.
#include "cli/messaging.hpp"
#include "cli/terminal.hpp"
#include "json/message_json.hpp"
#include "platform/files.hpp"

#include <sys/stat.h>

#include <csignal>

namespace roost::cli {
namespace {

constexpr std::int64_t prefetch = 8192;
constexpr std::int64_t batchMessages = prefetch / 2;
constexpr std::size_t batchBytes = 1 << 20;

volatile std::sig_atomic_t interrupted = 0;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

// Dying between writing and acknowledging would repeat messages, so the first signal only asks for a stop.
void stopPolitely() {
  struct sigaction action{};
  action.sa_handler = [](int) { interrupted = 1; };
  action.sa_flags = SA_RESETHAND;
  for (const int number : {SIGINT, SIGTERM}) ::sigaction(number, &action, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
}

bool printsToTerminal() {
  static const bool terminal = ::isatty(STDOUT_FILENO) != 0;
  return terminal;
}

// Gathers lines for standard output.
class Printer {
 public:
  Printer(const Invocation& invocation, std::string label)
      : asJson_(invocation.has("--json")), wanted_(invocation.number("--count")), progress_(std::move(label)) {}

  bool wantsMore() const { return !wanted_ || count_ < *wanted_; }
  std::int64_t wanted() const { return wanted_.value_or(INT64_MAX); }
  bool isFull() const { return lines_.size() >= batchBytes || count_ - written_ >= batchMessages; }

  void add(const Message& message) {
    appendLine(message, asJson_, lines_);
    ++count_;
  }

  void write() {
    platform::writeAll(STDOUT_FILENO, lines_, "the output");
    lines_.clear();
    written_ = count_;
    if (!printsToTerminal()) progress_.update(std::uint64_t(count_), std::uint64_t(wanted_.value_or(0)));
  }

 private:
  bool asJson_;
  std::optional<std::int64_t> wanted_;
  Progress progress_;
  std::string lines_;
  std::int64_t count_ = 0;
  std::int64_t written_ = 0;
};

// Once acknowledged, the file is the only copy of what was on the broker's disk.
void syncOutput() {
  struct stat status{};
  if (::fstat(STDOUT_FILENO, &status) == 0 && S_ISREG(status.st_mode) && ::fdatasync(STDOUT_FILENO) != 0 &&
      errno != EINVAL) {
    platform::throwErrno("cannot sync the output");
  }
}

std::optional<client::ReceivedMessage> awaitMessage(client::Consumer& consumer, std::optional<Duration> timeout) {
  constexpr Duration slice(200);  // how soon a signal is noticed
  for (Duration left = timeout.value_or(Duration::max()); interrupted == 0; left -= slice) {
    std::optional<client::ReceivedMessage> message = consumer.receive(std::min(left, slice));
    if (message || left <= slice) return message;
  }
  return std::nullopt;
}

}  // namespace

void appendLine(const Message& message, bool asJson, std::string& output) {
  const std::size_t start = output.size();
  if (asJson) {
    json::appendMessage(message.raw(), output);
  } else if (message.kind() == MessageKind::Map || message.kind() == MessageKind::Stream) {
    json::appendCollection(message.raw(), output);
  } else {
    output.append(detail::view(message.raw().body));
  }
  // A sender must not be able to steer the reader's terminal.
  if (printsToTerminal()) output.replace(start, std::string::npos, printableLines(output.substr(start)));
  output.push_back('\n');
}

int receiveMessages(const Invocation& invocation) {
  const Destination destination = destinationOf(invocation);
  const std::optional<Duration> timeout = invocation.duration("--timeout");
  const std::string subscription = invocation.text("--durable");
  Printer printer(invocation, "received");
  // With no time to wait for what the broker sends ahead, it is asked for each message.
  const client::ConsumerOptions options{
      .selector = invocation.text("--selector"),
      .prefetch = timeout == Duration::zero() ? 0 : int(std::min(printer.wanted(), prefetch))};

  client::Connection connection = connectToBroker(invocation, invocation.text("--client-id", subscription));
  client::Session session = connection.createSession(client::SessionMode::ClientAcknowledge);
  client::Consumer consumer = invocation.has("--durable")
                                  ? session.createDurableSubscriber(destination, subscription, options)
                                  : session.createConsumer(destination, options);
  stopPolitely();
  while (printer.wantsMore()) {
    std::optional<client::ReceivedMessage> message = awaitMessage(consumer, timeout);
    if (!message) break;
    bool persistent = false;
    do {
      printer.add(*message);
      persistent = persistent || message->persistent();
    } while (printer.wantsMore() && !printer.isFull() && (message = consumer.receiveNoWait()));
    printer.write();
    if (persistent) syncOutput();
    session.acknowledge();
  }
  connection.close();
  return 0;
}

int browseMessages(const Invocation& invocation) {
  const Destination destination = destinationOf(invocation);
  Printer printer(invocation, "browsed");
  client::Connection connection = connectToBroker(invocation);
  client::Session session = connection.createSession();
  client::Browser browser = session.createBrowser(destination, invocation.text("--selector"));
  while (printer.wantsMore()) {
    const std::optional<client::ReceivedMessage> message = browser.next();
    if (!message) break;
    printer.add(*message);
    if (printer.isFull()) printer.write();
  }
  printer.write();
  return 0;
}

}  // namespace roost::cli
