// What travels on a handler's two rings: deliveries to the worker, and results back. Views borrow from the record.
#pragma once

#include "ipc/ring.hpp"

#include <roost/message.hpp>

namespace roost::ipc {

/// The container's name for one delivery. Never reused within a worker.
enum class DeliveryId : std::uint64_t { None = 0 };

struct Delivery {
  DeliveryId id{};  // None for a receipt, which is in `envelope` and gets no result
  std::uint32_t lane = 0;
  bool startsLane = false;  // the earlier ones are all settled, so how they ended no longer matters
  std::uint32_t deliveryCount = 1;
  roost_destination destination{};
  std::string_view group;
  std::uint32_t stateCopy = 0;            // which of the worker's copies holds the group's state; zero outside a lane
  std::optional<std::string_view> state;  // what to load into that copy first
  std::string_view envelope;
};

struct Result {
  /// The first five are the ABI's outcomes. The other two were never run.
  enum class Kind : std::uint8_t { Commit, Retry, Failed, Reject, Unavailable, Expired, Returned };

  DeliveryId id{};
  Kind kind = Kind::Commit;
  bool interrupted = false;  // the call had been asked to stop
  std::chrono::nanoseconds duration{};
  std::optional<Duration> delay;
  std::string_view body;  // the effects of a commit, or else the reason
  std::string_view receipt;
  std::string_view messageId;  // this and the next are for the log, and empty for a commit
  std::string_view traceparent;

  bool wasRun() const { return kind < Kind::Expired; }
};

/// Leaves room in a record for the rest of a result.
inline constexpr std::size_t maxResultBodyBytes = maxRecordBytes / 4;

void write(RingWriter& ring, const Delivery& delivery);
Delivery readDelivery(std::string_view record);

/// Results carry a checksum, since they wait in memory that a handler can overwrite. Reading throws Corruption.
void write(RingWriter& ring, const Result& result);
void readResult(std::string_view record, Result& result);

}  // namespace roost::ipc
