// `roost send` and `roost request`.
#include "cli/admin_client.hpp"
#include "cli/composer.hpp"
#include "cli/input.hpp"
#include "cli/messaging.hpp"
#include "cli/terminal.hpp"
#include "platform/files.hpp"
#include "wire/envelope.hpp"

#include <fmt/core.h>

#include <deque>

namespace roost::cli {
namespace {

// The first messages of a file, kept from its check so that their JSON is parsed once.
class Parsed {
 public:
  /// Takes nothing more once it is full.
  void add(const roost_message& message) {
    if (bytes_ >= mostBytes) return;
    kept_.push_back({wire::makeEnvelope(message), message.flags, message.time_to_live_ms});
    bytes_ += sizeof(Kept) + kept_.back().envelope.size();
  }

  /// `ordinal` counts from 1.
  std::optional<roost_message> find(std::uint64_t ordinal) const {
    if (ordinal > kept_.size()) return std::nullopt;
    const Kept& kept = kept_[ordinal - 1];
    roost_message message = wire::readEnvelope(kept.envelope);
    message.flags = kept.flags;
    message.time_to_live_ms = kept.timeToLiveMs;
    return message;
  }

 private:
  static constexpr std::size_t mostBytes = 256 << 20;

  struct Kept {
    std::string envelope;
    decltype(roost_message::flags) flags;  // an envelope holds only some of them
    std::int64_t timeToLiveMs;
  };
  std::deque<Kept> kept_;
  std::size_t bytes_ = 0;
};

// The bodies that the command line names: its TEXT, a whole file, or a file's lines.
class Source {
 public:
  Source(const Invocation& invocation, bool isJson) : text_(invocation.text("TEXT")), isJson_(isJson) {
    const int given = int(invocation.has("TEXT")) + int(invocation.has("--file")) + int(invocation.has("--lines"));
    if (given > 1) throw std::invalid_argument("give only one of TEXT, --file and --lines");
    if (given == 0 && !isJson) {
      throw std::invalid_argument("there is nothing to send: give TEXT or a file (see --help)");
    }
    byLines_ = given == 0 || invocation.has("--lines");
    if (!invocation.has("TEXT")) input_.emplace(invocation.text(byLines_ ? "--lines" : "--file", "-"));
  }

  /// Calls `take` with each message. Its FormatError gains the line.
  void forEach(Composer& composer, auto take) {
    if (!byLines_) return take(composer.compose(input_ ? input_->whole() : text_, 0));
    for (std::uint64_t ordinal = 1; const std::optional<std::string_view> line = input_->nextLine(); ++ordinal) {
      try {
        const std::optional<roost_message> known = parsed_.find(ordinal);
        take(known ? *known : composer.compose(*line, ordinal));
      } catch (const FormatError& error) {
        throw std::runtime_error(input_->place() + ": " + error.what());
      }
    }
  }

  /// Reads a file of lines through, so that a bad one stops the command before anything is sent. Returns how many
  /// messages there are, or 0 if that cannot be known.
  std::uint64_t check(Composer& composer) {
    if (!byLines_ || !input_->canRewind()) return 0;
    std::uint64_t count = 0;
    forEach(composer, [&](const roost_message& message) {
      ++count;
      if (isJson_) parsed_.add(message);
    });
    input_->rewind();
    return count;
  }

 private:
  std::string text_;
  bool isJson_;
  std::optional<Input> input_;
  Parsed parsed_;
  bool byLines_ = false;
};

// Waits for the answers that are still due, and says how far the sending got.
std::string outcome(client::Producer& producer) {
  for (std::uint64_t refused = 0;; refused = producer.progress().refused) {
    try {
      producer.flush();
    } catch (const client::Error&) {
      if (producer.progress().refused != refused) continue;
    }
    break;
  }
  const client::SendProgress progress = producer.progress();
  const std::uint64_t unknown = progress.sent - progress.confirmed - progress.refused;
  if (progress.confirmed + unknown == 0) return "nothing was sent";
  if (progress.refused + unknown == 0) return "sent the " + counted(progress.confirmed, "message") + " before it";
  std::string text =
      fmt::format("of the first {}, {} confirmed", counted(progress.sent, "message"), progress.confirmed);
  if (progress.refused != 0)
    text += fmt::format(", {} refused, the first being number {}", progress.refused, progress.firstRefused);
  if (unknown != 0) text += fmt::format(", {} unanswered and perhaps stored", unknown);
  return text + "; no more were sent";
}

bool isConsumed(const Invocation& invocation, const Destination& destination) {
  if (invocation.has("--url")) return true;
  try {
    const std::string target = "/api/consumed?destination=" + urlEncoded(destination.toString());
    return AdminClient(invocation.home()).get(target).at("consumed").as_bool();
  } catch (const std::exception&) {
    return true;  // only a hint depends on it, and the send itself reports what is wrong
  }
}

}  // namespace

int sendMessages(const Invocation& invocation) {
  const Destination destination = destinationOf(invocation);
  const bool fromJson = invocation.has("--json");
  Composer composer(invocation, fromJson ? Composer::Input::Json : Composer::Input::Body);
  Source source(invocation, fromJson);
  std::uint64_t total = 0;
  try {
    total = source.check(composer);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(std::string(error.what()) + "; nothing was sent");
  }

  client::Connection connection = connectToBroker(invocation);
  client::Session session = connection.createSession();
  client::Producer producer = session.createProducer(destination);
  // Asked first, since a consumer may take the messages and leave before the end.
  const bool wasConsumed = isConsumed(invocation, destination);
  Progress progress("sent");
  std::uint64_t sent = 0;
  try {
    source.forEach(composer, [&](const roost_message& message) {
      producer.forwardAsync(Message(message));
      progress.update(++sent, total);
    });
    producer.flush();
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(error.what() + ("; " + outcome(producer)));
  }
  progress.erase();

  if (::isatty(STDERR_FILENO) != 0 || sent == 0) fmt::print(stderr, "sent {}\n", counted(sent, "message"));
  if (sent != 0 && !wasConsumed && !isConsumed(invocation, destination)) {
    fmt::print(stderr, "roost: nothing consumes {}{}\n", printable(destination.toString()),
               destination.isTopic() ? ": a topic with no subscriber keeps no messages"
                                     : " yet; its messages wait until something does");
  }
  return 0;
}

int requestReply(const Invocation& invocation) {
  const Destination destination = destinationOf(invocation);
  const Duration timeout = invocation.duration("--timeout").value_or(std::chrono::seconds(30));
  Composer composer(invocation, Composer::Input::Body);
  Source source(invocation, false);
  client::Connection connection = connectToBroker(invocation);
  client::Session session = connection.createSession();
  source.forEach(composer, [&](const roost_message& raw) {
    OutgoingMessage request = copyOf(Message(raw));
    request.timeToLive(Duration(raw.time_to_live_ms)).delay(Duration(raw.delay_ms)).dedupId(Message(raw).dedupId());
    try {
      std::string line;
      appendLine(session.request(destination, request, timeout), invocation.has("--json"), line);
      platform::writeAll(STDOUT_FILENO, line, "the output");
    } catch (const client::Error& error) {
      if (error.cause() != client::Error::Cause::Timeout || isConsumed(invocation, destination)) throw;
      throw std::runtime_error(std::string(error.what()) + ": nothing consumes it");
    }
  });
  return 0;
}

}  // namespace roost::cli
