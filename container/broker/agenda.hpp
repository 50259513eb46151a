// The feeds and browsers that have work to do, taken in turn.
#pragma once

#include <deque>
#include <utility>
#include <vector>

namespace roost::broker {

class Agenda {
 public:
  class Task {
   public:
    explicit Task(Agenda& agenda) : agenda_(agenda) {}
    Task(const Task&) = delete;
    Task& operator=(const Task&) = delete;
    virtual ~Task() {
      if (awake_) std::erase(agenda_.awake_, this);
      if (awaitsSync_) std::erase(agenda_.awaitingSync_, this);
    }

    void wake() {
      if (!std::exchange(awake_, true)) agenda_.awake_.push_back(this);
    }
    void wakeAfterSync() {
      if (!std::exchange(awaitsSync_, true)) agenda_.awaitingSync_.push_back(this);
    }

   private:
    friend class Agenda;

    /// Takes up to `budget` steps, lowering it. It is run again if it uses them all.
    virtual void run(std::size_t& budget) = 0;

    Agenda& agenda_;
    bool awake_ = false;
    bool awaitsSync_ = false;
  };

  bool empty() const { return awake_.empty(); }

  void synced() {
    for (Task* task : awaitingSync_) {
      task->awaitsSync_ = false;
      task->wake();
    }
    awaitingSync_.clear();
  }

  void run(std::size_t budget) {
    constexpr std::size_t turn = 256;
    while (!awake_.empty() && budget >= turn) {
      Task* task = awake_.front();
      awake_.pop_front();
      task->awake_ = false;
      std::size_t left = turn;
      task->run(left);
      if (left == 0) task->wake();
      budget -= turn - left;
    }
  }

 private:
  std::deque<Task*> awake_;
  std::vector<Task*> awaitingSync_;
};

}  // namespace roost::broker
