#include "openwire/negotiation.hpp"

#include "openwire/primitives.hpp"

#include <algorithm>

namespace roost::openwire {
namespace {

constexpr std::string_view inactivityKey = "MaxInactivityDuration";
constexpr std::string_view initialDelayKey = "MaxInactivityDurationInitalDelay";  // as ActiveMQ spells it
constexpr std::string_view frameSizeKey = "MaxFrameSize";
constexpr std::string_view providerKey = "ProviderName";

}  // namespace

void appendOffer(const Terms& ours, std::string& output) {
  std::string options;
  for (const Field& field : std::initializer_list<Field>{
           {"TightEncodingEnabled", false},
           {"CacheEnabled", false},
           {"CacheSize", std::int32_t(0)},
           {"SizePrefixDisabled", false},
           {"StackTraceEnabled", false},
           {"TcpNoDelayEnabled", true},
           {inactivityKey, std::int64_t(ours.maxInactivity.count())},
           {initialDelayKey, std::int64_t(ours.inactivityInitialDelay.count())},
           {frameSizeKey, std::int64_t(ours.maxFrameBytes)},
           {providerKey, ours.providerName},
       }) {
    field.appendTo(options);
  }
  std::string encoded;
  writePrimitiveMap(MapView(options), encoded);
  encode(WireFormatInfo{ours.version, encoded}, ours.version, output);
}

Terms negotiate(const Terms& ours, const WireFormatInfo& theirs) {
  if (theirs.version < oldestVersion) {
    throw FormatError("the peer speaks OpenWire version " + std::to_string(theirs.version) + "; Roost needs " +
                      std::to_string(oldestVersion) + " or later");
  }
  std::string decoded;
  readPrimitiveMap(theirs.options, decoded);
  const MapView options(decoded);
  const auto number = [&](std::string_view key) {
    return std::max<std::int64_t>(options.get<std::int64_t>(key).value_or(0), 0);
  };

  Terms terms = ours;
  terms.version = std::min(ours.version, theirs.version);
  terms.maxInactivity = std::min(ours.maxInactivity, std::chrono::milliseconds(number(inactivityKey)));
  terms.inactivityInitialDelay =
      std::min(ours.inactivityInitialDelay, std::chrono::milliseconds(number(initialDelayKey)));
  if (const auto limit = std::size_t(number(frameSizeKey))) terms.maxFrameBytes = std::min(ours.maxFrameBytes, limit);
  terms.providerName = options.get<std::string>(providerKey).value_or("");
  return terms;
}

}  // namespace roost::openwire
