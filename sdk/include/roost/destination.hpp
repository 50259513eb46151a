// The names of queues and topics. Plain values, usable from any thread.
#pragma once

#include <roost/abi.h>

#include <array>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace roost {

namespace detail {
inline std::string_view view(roost_bytes bytes) { return {bytes.data, bytes.size}; }
inline roost_bytes borrow(std::string_view text) { return {text.data(), text.size()}; }
inline constexpr std::array<std::string_view, 5> destinationSchemes{"", "queue://", "topic://", "temp-queue://",
                                                                    "temp-topic://"};
}  // namespace detail

enum class DestinationKind : std::uint8_t {
  Queue = ROOST_QUEUE,
  Topic = ROOST_TOPIC,
  TemporaryQueue = ROOST_TEMPORARY_QUEUE,
  TemporaryTopic = ROOST_TEMPORARY_TOPIC
};

class Destination {
 public:
  Destination() = default;
  Destination(DestinationKind kind, std::string name) : kind_(kind), name_(std::move(name)) {}
  explicit Destination(const roost_destination& raw)
      : kind_(static_cast<DestinationKind>(raw.kind)), name_(detail::view(raw.name)) {}

  /// Reads `queue://orders` or `topic://prices`; a bare name is of the kind `bare`.
  static Destination parse(std::string_view text, DestinationKind bare = DestinationKind::Queue) {
    for (std::size_t kind = ROOST_QUEUE; kind < detail::destinationSchemes.size(); ++kind) {
      const std::string_view scheme = detail::destinationSchemes[kind];
      if (text.starts_with(scheme)) return {DestinationKind(kind), std::string(text.substr(scheme.size()))};
    }
    if (text.substr(0, text.find(',')).find("://") != std::string_view::npos) {
      throw std::invalid_argument("\"" + std::string(text) +
                                  "\" is not a destination: write queue://NAME or topic://NAME");
    }
    return {bare, std::string(text)};
  }

  DestinationKind kind() const { return kind_; }
  const std::string& name() const { return name_; }
  bool isTopic() const { return kind_ == DestinationKind::Topic || kind_ == DestinationKind::TemporaryTopic; }
  bool isQueue() const { return !isTopic(); }
  bool isTemporary() const { return kind_ >= DestinationKind::TemporaryQueue; }

  /// The form that `parse` reads.
  std::string toString() const { return std::string(detail::destinationSchemes[std::size_t(kind_)]) + name_; }

  /// Valid while this object is unchanged.
  roost_destination raw() const { return {static_cast<std::uint32_t>(kind_), detail::borrow(name_)}; }

  friend auto operator<=>(const Destination&, const Destination&) = default;

 private:
  DestinationKind kind_ = DestinationKind::Queue;
  std::string name_;
};

inline Destination queue(std::string_view name) { return {DestinationKind::Queue, std::string(name)}; }
inline Destination topic(std::string_view name) { return {DestinationKind::Topic, std::string(name)}; }

}  // namespace roost
