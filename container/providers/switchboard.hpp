// Gives the users of external brokers their turn in the server's loop, and keeps count of their threads. Broker thread
// only.
#pragma once

#include "platform/event_loop.hpp"

#include <vector>

namespace roost::providers {

class Switchboard {
 public:
  /// Is served for as long as it exists. It is neither made nor destroyed while another is being served.
  class Member {
   public:
    explicit Member(Switchboard& switchboard) : switchboard_(switchboard) { switchboard_.members_.push_back(this); }
    Member(const Member&) = delete;
    Member& operator=(const Member&) = delete;
    virtual ~Member() { std::erase(switchboard_.members_, this); }

    /// Comes before the embedded broker's dispatch. Returns true if more can be done at once.
    virtual bool poll() = 0;

    /// Comes after it. Returns the same.
    virtual bool flush() = 0;

   protected:
    Switchboard& switchboard() const { return switchboard_; }

   private:
    Switchboard& switchboard_;
  };

  /// Wakes the loop, from any thread. It does nothing once the switchboard is gone.
  using Bell = std::function<void()>;

  explicit Switchboard(platform::EventLoop& loop);
  Switchboard(const Switchboard&) = delete;
  Switchboard& operator=(const Switchboard&) = delete;

  /// Abandons threads that have not ended, as one may be stuck on a broker that does not read.
  ~Switchboard();

  platform::EventLoop& loop() const { return loop_; }
  bool poll();
  bool flush();

  /// Runs `body` on a new thread.
  void launch(std::function<void(const Bell&)> body);
  bool hasThreads() const;

 private:
  struct Shared;

  platform::EventLoop& loop_;
  std::shared_ptr<Shared> shared_;
  std::vector<Member*> members_;
};

}  // namespace roost::providers
