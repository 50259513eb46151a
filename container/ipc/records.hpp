// What travels on a handler's two rings: deliveries to the worker, and results back. Views borrow from the record.
#pragma once

#include "ipc/ring.hpp"

#include <roost/message.hpp>

namespace roost::ipc {

/// The container's name for one delivery. Never reused within a worker.
enum class DeliveryId : std::uint64_t { None = 0 };

/// How a delivery relates to the earlier ones of its lane.
enum class LaneStep : std::uint8_t {
  Continues,   // run it unless an earlier one failed or was returned
  Starts,      // the earlier ones are all settled; `state` is the group's
  StartsKept,  // the same, and the state that the lane ended with is still right
};

struct Delivery {
  DeliveryId id{};  // None for a receipt, which is in `envelope` and gets no result
  std::uint32_t lane = 0;
  LaneStep step = LaneStep::Continues;
  std::uint32_t deliveryCount = 1;
  roost_destination destination{};
  std::string_view group;
  std::string_view state;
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
Result readResult(std::string_view record);

}  // namespace roost::ipc
