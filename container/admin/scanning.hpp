// What the calls that go through a backlog share. Broker thread only; private to this module.
#pragma once

#include "admin/call.hpp"

namespace roost::admin {

/// A scan with the client that it belongs to.
class SlicedScan {
 public:
  using Scan = broker::Scan;

  SlicedScan(Services& services, const Call& call, const Destination& destination, Scan::Action action)
      : client_(services.connect(call)), scan_(client_->scan(destination, call.parameters.text("selector"), action)) {}

  /// Goes on for about a millisecond. Ends early once `mostMatched` messages have been chosen in all.
  const Scan::Progress& takeTurn(const Scan::Visitor& visitor, std::uint64_t mostMatched = UINT64_MAX);

  std::uint64_t matched() const { return matched_; }
  Scan& scan() { return *scan_; }

 private:
  std::shared_ptr<broker::Client> client_;
  std::unique_ptr<Scan> scan_;
  std::uint64_t matched_ = 0;
};

/// Anybody may send anything to a dead-letter queue, so a property of another type counts as absent.
template <class T>
T propertyOf(const roost_message& message, std::string_view name) {
  try {
    return Message(message).property<T>(name).value_or(T());
  } catch (const FormatError&) {
    return T();
  }
}

/// The first line of a dead letter's reason.
std::string headline(std::string reason);

/// Narrows a scan by id and by reason. An empty list of ids chooses nothing.
broker::Scan::Visitor chooser(const Parameters& parameters, std::string_view idsName);

/// Purges or replays what the call chooses, and answers it.
void sweep(Services& services, const CallPointer& call, const Destination& destination, broker::Scan::Action action);

}  // namespace roost::admin
