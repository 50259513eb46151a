#include "ipc/records.hpp"

#include "platform/checksum.hpp"

namespace roost::ipc {
namespace {

struct DeliveryHeader {
  DeliveryId id;
  std::uint32_t lane;
  std::uint32_t deliveryCount;
  std::uint32_t groupSize;
  std::uint32_t stateSize;
  std::uint32_t stateCopy;
  std::uint16_t destinationSize;
  std::uint8_t destinationKind;
  std::uint8_t flags;
};

struct ResultHeader {
  DeliveryId id;
  std::int64_t durationNs;
  std::int64_t delayMs;  // negative for none
  std::uint32_t receiptSize;
  std::uint16_t messageIdSize;
  std::uint8_t traceparentSize;
  std::uint8_t kindAndInterrupted;
  std::uint64_t checksum;
};
static_assert(std::has_unique_object_representations_v<DeliveryHeader> &&
              std::has_unique_object_representations_v<ResultHeader>);

constexpr std::uint8_t startsLaneFlag = 1;
constexpr std::uint8_t loadsStateFlag = 2;
constexpr std::uint8_t interruptedBit = 0x80;

using detail::take;

/// Covers every member of the header: the sizes through the parts that they delimit.
[[gnu::always_inline]] inline std::uint64_t checksum(const ResultHeader& header, const Result& result) {
  std::uint64_t sum = static_cast<std::uint64_t>(header.id);
  const auto add = [&sum](std::uint64_t number) { sum = std::rotl(sum, 11) ^ number; };
  add(header.durationNs);
  add(header.delayMs);
  add(header.kindAndInterrupted);
  const auto addBytes = [&add](std::string_view bytes) { add(bytes.empty() ? 0 : platform::checksum(bytes)); };
  addBytes(result.body);
  addBytes(result.receipt);
  addBytes(result.messageId);
  addBytes(result.traceparent);
  return sum;
}

}  // namespace

void write(RingWriter& ring, const Delivery& delivery) {
  const std::string_view destination = detail::view(delivery.destination.name);
  const std::string_view state = delivery.state.value_or(std::string_view());
  const int flags = (delivery.startsLane ? startsLaneFlag : 0) | (delivery.state ? loadsStateFlag : 0);
  const DeliveryHeader header{delivery.id,
                              delivery.lane,
                              delivery.deliveryCount,
                              static_cast<std::uint32_t>(delivery.group.size()),
                              static_cast<std::uint32_t>(state.size()),
                              delivery.stateCopy,
                              static_cast<std::uint16_t>(destination.size()),
                              static_cast<std::uint8_t>(delivery.destination.kind),
                              static_cast<std::uint8_t>(flags)};
  ring.write({bytesOf(header), destination, delivery.group, state, delivery.envelope});
}

Delivery readDelivery(std::string_view record) try {
  const auto header = take<DeliveryHeader>(record);
  return {header.id,
          header.lane,
          (header.flags & startsLaneFlag) != 0,
          header.deliveryCount,
          {header.destinationKind, detail::borrow(take(record, header.destinationSize))},
          take(record, header.groupSize),
          header.stateCopy,
          (header.flags & loadsStateFlag) != 0 ? std::optional(take(record, header.stateSize)) : std::nullopt,
          record};
} catch (const FormatError&) {
  throw Corruption("a delivery ends early");
}

void write(RingWriter& ring, const Result& result) {
  if (result.traceparent.size() > UINT8_MAX) {
    Result untraced = result;  // no valid one is that long
    untraced.traceparent = {};
    return write(ring, untraced);
  }
  ResultHeader header{result.id,
                      result.duration.count(),
                      result.delay ? result.delay->count() : -1,
                      static_cast<std::uint32_t>(result.receipt.size()),
                      static_cast<std::uint16_t>(result.messageId.size()),
                      static_cast<std::uint8_t>(result.traceparent.size()),
                      static_cast<std::uint8_t>(std::uint8_t(result.kind) | (result.interrupted ? interruptedBit : 0)),
                      0};
  header.checksum = checksum(header, result);
  ring.write({bytesOf(header), result.receipt, result.messageId, result.traceparent, result.body});
}

void readResult(std::string_view record, Result& result) try {
  const auto header = take<ResultHeader>(record);
  result.id = header.id;
  result.kind = static_cast<Result::Kind>(header.kindAndInterrupted & ~interruptedBit);
  result.interrupted = (header.kindAndInterrupted & interruptedBit) != 0;
  result.duration = std::chrono::nanoseconds(header.durationNs);
  result.delay.reset();
  if (header.delayMs >= 0) result.delay = Duration(header.delayMs);
  result.receipt = take(record, header.receiptSize);
  result.messageId = take(record, header.messageIdSize);
  result.traceparent = take(record, header.traceparentSize);
  result.body = record;
  if (header.checksum != checksum(header, result)) throw Corruption("a result fails its checksum");
  if (result.kind > Result::Kind::Returned || header.durationNs < 0) throw Corruption("a result makes no sense");
} catch (const FormatError&) {
  throw Corruption("a result ends early");
}

}  // namespace roost::ipc
