// The grammar of destination names: segments, wildcards, composites and virtual topics. Pure functions.
#pragma once

#include <roost/destination.hpp>

#include <optional>
#include <span>
#include <vector>

namespace roost::broker {

inline constexpr std::size_t maxNameBytes = 512;
inline constexpr std::size_t maxCompositeMembers = 256;

bool hasWildcard(std::string_view name);

/// Whether `pattern` matches every name that `name`, itself a name or a pattern, stands for.
bool covers(std::string_view pattern, std::string_view name);
bool covers(std::span<const Destination> patterns, DestinationKind kind, std::string_view name);

/// As `covers`, but a dead-letter queue is matched only by a pattern that begins with "DLQ.".
bool consumesQueue(std::string_view pattern, std::string_view queue);

/// Throws Refusal unless `text` is UTF-8 of a tolerable length with no control character. `what` names it.
void checkName(std::string_view text, std::string_view what);

/// The distinct, checked members of a destination that may be a composite. Throws Refusal.
std::vector<Destination> members(const Destination& destination);

/// "VirtualTopic.X" for the queue "Consumer.<name>.VirtualTopic.X".
std::optional<std::string_view> virtualTopicOf(std::string_view queue);

/// `text` made fit to be part of a destination's name.
std::string asNamePart(std::string_view text);

}  // namespace roost::broker
