#include "broker/names.hpp"

#include "broker/types.hpp"
#include "wire/utf8.hpp"

#include <algorithm>

namespace roost::broker {
namespace {

class Splitter {
 public:
  Splitter(std::string_view text, char separator) : rest_(text), separator_(separator) {}
  bool ended() const { return ended_; }
  std::string_view next() {
    const std::size_t at = rest_.find(separator_);
    const std::string_view part = rest_.substr(0, at);
    ended_ = at == std::string_view::npos;
    rest_.remove_prefix(ended_ ? rest_.size() : at + 1);
    return part;
  }

 private:
  std::string_view rest_;
  char separator_;
  bool ended_ = false;
};

std::string_view trimmed(std::string_view text) {
  const std::size_t first = text.find_first_not_of(' ');
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(' ') - first + 1);
}

[[noreturn]] void refuse(std::string_view what, std::string_view why) {
  throw Refusal(Refusal::Cause::InvalidDestination, std::string(what) + " " + std::string(why));
}

}  // namespace

bool hasWildcard(std::string_view name) {
  if (!name.contains('*') && !name.contains('>')) return false;
  for (Splitter segments(name, '.'); !segments.ended();) {
    const std::string_view segment = segments.next();
    if (segment == "*" || segment == ">") return true;
  }
  return false;
}

bool covers(std::string_view pattern, std::string_view name) {
  Splitter wanted(pattern, '.');
  Splitter given(name, '.');
  while (!wanted.ended()) {
    const std::string_view want = wanted.next();
    if (want == ">") return true;
    if (given.ended()) return false;
    const std::string_view segment = given.next();
    if (segment == ">" || (want != "*" && want != segment)) return false;
  }
  return given.ended();
}

bool covers(std::span<const Destination> patterns, DestinationKind kind, std::string_view name) {
  return std::ranges::any_of(
      patterns, [&](const Destination& pattern) { return pattern.kind() == kind && covers(pattern.name(), name); });
}

bool consumesQueue(std::string_view pattern, std::string_view queue) {
  return (!queue.starts_with(dead::queuePrefix) || pattern.starts_with(dead::queuePrefix)) && covers(pattern, queue);
}

void checkName(std::string_view text, std::string_view what) {
  if (text.empty()) refuse(what, "is empty");
  // A dead-letter queue's name is made of a topic's and a subscription's.
  const std::size_t limit = text.starts_with(dead::queuePrefix) ? 4 * maxNameBytes : maxNameBytes;
  if (text.size() > limit) refuse(what, "is longer than " + std::to_string(limit) + " bytes");
  if (!wire::isUtf8(text)) refuse(what, "is not UTF-8");
  if (std::ranges::any_of(text, [](unsigned char byte) { return byte < 0x20 || byte == 0x7F; })) {
    refuse(what, "holds a control character");
  }
}

std::vector<Destination> members(const Destination& destination) {
  std::vector<Destination> found;
  const bool composite = destination.name().contains(',');
  for (Splitter parts(destination.name(), ','); !parts.ended();) {
    const std::string_view part = composite ? trimmed(parts.next()) : parts.next();
    checkName(part, "a destination's name");
    Destination member(destination.kind(), std::string(part));
    try {
      if (composite) member = Destination::parse(part, destination.kind());
    } catch (const std::invalid_argument& error) {
      throw Refusal(Refusal::Cause::InvalidDestination, error.what());
    }
    checkName(member.name(), "a destination's name");
    if (member.name().starts_with(">.") || member.name().contains(".>.")) {
      refuse(member.toString(), "has a \">\" that is not its last segment");
    }
    if (!std::ranges::contains(found, member)) found.push_back(std::move(member));
    if (found.size() > maxCompositeMembers) {
      refuse("a composite destination", "has more than " + std::to_string(maxCompositeMembers) + " members");
    }
  }
  return found;
}

std::optional<std::string_view> virtualTopicOf(std::string_view queue) {
  constexpr std::string_view prefix = "Consumer.";
  if (!queue.starts_with(prefix)) return std::nullopt;
  const std::size_t dot = queue.find('.', prefix.size());
  if (dot == std::string_view::npos || !queue.substr(dot + 1).starts_with("VirtualTopic.")) return std::nullopt;
  return queue.substr(dot + 1);
}

std::string asNamePart(std::string_view text) {
  std::string part(text);
  std::ranges::replace_if(part, [](char letter) { return letter == ',' || letter == '*' || letter == '>'; }, '_');
  return part;
}

}  // namespace roost::broker
