// Carries out transactions in two steps, so that one that is refused or must wait has changed nothing: `prepare`
// checks and routes, and `apply`, which cannot fail, stores.
#pragma once

#include "broker/party.hpp"

namespace roost::broker {

class Committer {
 public:
  explicit Committer(Core& core) : core_(core) {}

  /// Decodes an envelope. Throws Refusal if it is malformed or too large.
  roost_message check(std::string_view envelope) const;

  /// Throws Refusal. Returns why the transaction must wait, if it must.
  std::optional<Party::Hold> prepare(const Party& party, const Transaction& transaction);

  /// Applies the transaction that was just prepared. With `behindAll`, it counts as unsynced until all before it are
  /// synced.
  Ticket apply(const Party& party, const Transaction& transaction, bool behindAll);

 private:
  /// One body to store, for `targetCount` backlogs from `firstTarget` on.
  struct Copy {
    std::string_view envelope;
    Index::Summary summary;
    std::uint32_t firstTarget;
    std::uint32_t targetCount;
    bool continues;  // it shares the previous copy's fate as a duplicate
    roost_destination destination;
    std::optional<RecentIds::Key> dedupKey;
  };

  void route(const Party& party, std::string_view envelope);
  void routeMember(const Party& party, std::string_view envelope, const roost_message& message);
  void routeToTopic(const Party& party, const roost_message& message);
  void addCopy(std::string_view envelope, const roost_message& message, std::size_t firstTarget, bool continues);
  std::string_view readdress(roost_message& message, const Destination& destination);
  void grow(std::size_t& part, std::size_t bytes);

  std::optional<Party::Hold> checkRoom(const Party& party, const Transaction& transaction, std::size_t stateGrowth);
  std::optional<std::string> checkBacklogs(const Party& party, const Transaction& transaction);
  bool isDuplicate(const Copy& copy);
  void store(const Party& party, const Copy& copy, bool duplicate);
  static void countSend(HandlerData& handler, const roost_destination& destination);

  Core& core_;
  std::vector<Copy> copies_;
  std::vector<Backlog*> targets_;
  std::deque<std::string> readdressed_;
  std::size_t bytes_ = 0;          // to store
  std::size_t unwantedBytes_ = 0;  // of copies that were made for members with no subscription
  std::size_t dedupKeys_ = 0;
  bool persistent_ = false;
  bool capped_ = false;  // a target has a size limit
};

}  // namespace roost::broker
