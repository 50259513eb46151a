// The WireFormatInfo that each side sends first, and what the two of them settle. Pure functions, for any thread.
#pragma once

#include "openwire/codec.hpp"

#include <chrono>

namespace roost::openwire {

struct Terms {
  int version = newestVersion;
  /// A side that reads nothing for this long drops the connection, so write at least every third of it. Zero for never.
  std::chrono::milliseconds maxInactivity = std::chrono::seconds(30);
  std::chrono::milliseconds inactivityInitialDelay = std::chrono::seconds(10);
  std::size_t maxFrameBytes = std::numeric_limits<std::int32_t>::max();
  /// In the result of `negotiate`, the peer's. For information only.
  std::string providerName = "Roost";
};

/// Appends the frame that offers `ours`.
void appendOffer(const Terms& ours, std::string& output);

/// Throws FormatError when the peer's version is too old or its options are malformed.
Terms negotiate(const Terms& ours, const WireFormatInfo& theirs);

}  // namespace roost::openwire
