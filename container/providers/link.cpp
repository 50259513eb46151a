#include "providers/link.hpp"

#include "platform/log.hpp"
#include "wire/utf8.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>

namespace roost::providers {
namespace {

constexpr Duration firstDelay{100};
constexpr Duration longestDelay{5000};

template <class Item>
void moveAll(std::vector<Item>& from, std::vector<Item>& to) {
  if (to.empty()) return to.swap(from);
  std::ranges::move(from, std::back_inserter(to));
  from.clear();
}

}  // namespace

/// The thread's side, and what the two sides share.
class Link::Line {
 public:
  Line(std::shared_ptr<const Connector> connector, std::string owner, std::optional<Subscription> subscription)
      : connector_(std::move(connector)), owner_(std::move(owner)), subscription_(std::move(subscription)) {}

  void run(const Switchboard::Bell& bell) {
    const std::unique_ptr<Connection> connection = dial(bell);
    if (!connection) return;
    try {
      announce(bell, State::Connected, {});
      converse(*connection, bell);
    } catch (const std::exception& error) {
      announce(bell, State::Lost, fmt::format("lost the connection to {}: {}", address_, error.what()));
    }
  }

 private:
  friend class Link;

  std::unique_ptr<Connection> dial(const Switchboard::Bell& bell) {
    std::string logged;
    for (Duration delay = firstDelay; !closing_; delay = std::min(2 * delay, longestDelay)) {
      std::string failures;
      for (std::size_t node = 0; node < connector_->addresses().size(); ++node) {
        address_ = connector_->addresses()[node];
        try {
          std::unique_ptr<Connection> connection = connector_->connect(node, subscription_, waiter_);
          log::info("{} is connected to {}", owner_, address_);
          return connection;
        } catch (const std::exception& error) {
          failures += fmt::format("{} {}: {}", node == 0 ? "cannot use" : "; nor", address_, error.what());
        }
        if (closing_) return nullptr;
      }
      if (std::exchange(logged, failures) != failures) log::warning("{} {}; it keeps trying", owner_, failures);
      announce(bell, State::Connecting, failures);
      waiter_.wait(-1, 0, client::after(delay));
    }
    return nullptr;
  }

  void converse(Connection& connection, const Switchboard::Bell& bell) {
    std::vector<Unit> units;
    Traffic traffic;
    for (std::uint32_t prefetch = 0;;) {
      const bool closing = closing_;  // read first, so that the last units are seen
      std::unique_lock lock(mutex_);
      units.swap(units_);
      const std::uint32_t wanted = prefetch_;
      lock.unlock();

      if (std::exchange(prefetch, wanted) != wanted) connection.setPrefetch(wanted);
      for (Unit& unit : units) connection.submit(std::move(unit));
      units.clear();
      if (closing && !connection.hasUnfinished()) return connection.sayGoodbye(waiter_);

      connection.exchange(waiter_, traffic);
      if (traffic.fetched.empty() && traffic.outcomes.empty()) continue;
      lock.lock();
      moveAll(traffic.fetched, traffic_.fetched);
      moveAll(traffic.outcomes, traffic_.outcomes);
      lock.unlock();
      if (!hasNews_.exchange(true)) bell();
    }
  }

  void announce(const Switchboard::Bell& bell, State state, std::string_view trouble) {
    std::unique_lock lock(mutex_);
    state_ = state;
    trouble_ = wire::repairUtf8(trouble);
    lock.unlock();
    if (!hasNews_.exchange(true)) bell();
  }

  const std::shared_ptr<const Connector> connector_;
  const std::string owner_;
  const std::optional<Subscription> subscription_;
  std::string address_;

  client::Waiter waiter_;
  std::atomic<bool> hasNews_ = false;
  std::atomic<bool> closing_ = false;

  std::mutex mutex_;  // guards the rest
  State state_ = State::Connecting;
  std::string trouble_;
  Traffic traffic_;
  std::vector<Unit> units_;
  std::uint32_t prefetch_ = 0;
};

Link::Link(Switchboard& switchboard, std::shared_ptr<const Connector> connector, std::string owner,
           std::optional<Subscription> subscription)
    : line_(std::make_shared<Line>(std::move(connector), std::move(owner), std::move(subscription))) {
  switchboard.launch([line = line_](const Switchboard::Bell& bell) { line->run(bell); });
}

Link::~Link() {
  flush();
  line_->closing_ = true;
  line_->waiter_.interrupt();
}

Traffic Link::collect() {
  if (!line_->hasNews_ || !line_->hasNews_.exchange(false)) return {};
  const std::lock_guard lock(line_->mutex_);
  state_ = line_->state_;
  trouble_ = line_->trouble_;
  return std::exchange(line_->traffic_, {});
}

void Link::flush() {
  if (units_.empty() && prefetch_ == flushedPrefetch_) return;
  std::unique_lock lock(line_->mutex_);
  moveAll(units_, line_->units_);
  line_->prefetch_ = flushedPrefetch_ = prefetch_;
  const bool connected = line_->state_ == State::Connected;  // an interruption would end an attempt to connect
  lock.unlock();
  if (connected) line_->waiter_.interrupt();
}

}  // namespace roost::providers
