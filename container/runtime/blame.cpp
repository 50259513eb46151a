#include "runtime/blame.hpp"

#include <algorithm>

namespace roost::runtime {
namespace {

struct Call {
  Handler* handler;
  ipc::DeliveryId id;
};

struct Scene {
  std::vector<Call> running;
  bool ranOtherCode = false;  // a constructor, say
  bool believable = true;
};

Scene examine(const Worker& worker, std::span<Handler* const> handlers, bool corrupt) {
  Scene scene;
  scene.believable = !corrupt && worker.death().cause != Death::Cause::Corruption &&
                     std::ranges::all_of(handlers, [](Handler* handler) { return handler->pool()->isIntact(); });
  for (Handler* handler : handlers) {
    RemotePool& pool = *handler->pool();
    if (!scene.believable) {
      for (const InFlight::Entry& entry : pool.inFlight().outstanding()) scene.running.push_back({handler, entry.id});
      continue;
    }
    pool.look(platform::steadyTime());
    for (const Task& task : pool.tasks()) {
      if (task.activity != ipc::Activity::Calling) {
        scene.ranOtherCode |= task.runsPluginCode();
      } else if (pool.inFlight().find(task.delivery()) != nullptr) {
        scene.running.push_back({handler, task.delivery()});
      }
    }
  }
  return scene;
}

bool clearsAllCalls(const Worker& worker) {
  const Death& death = worker.death();
  const bool diedOutsideCall = death.activity == ipc::Activity::Constructing ||
                               death.activity == ipc::Activity::Destroying || death.activity == ipc::Activity::Settling;
  return worker.stage() != Worker::Stage::Ended || worker.isDebugged() || death.cause == Death::Cause::Dismissal ||
         death.cause == Death::Cause::Stuck || diedOutsideCall;
}

/// Returns whether a call was charged or suspected.
bool assignBlame(Worker& worker, std::span<Handler* const> handlers, const Scene& scene, bool onTrial) {
  const Death& death = worker.death();
  if (death.cause == Death::Cause::Timeout) {
    for (std::size_t index = 0; index < handlers.size(); ++index) {
      const std::vector<ipc::DeliveryId>& overdue = worker.members()[index].overdue;
      for (const ipc::DeliveryId id : overdue) {
        // Only the last was asked for its stack, and so for its message's id.
        const std::string_view messageId = id == overdue.back() ? death.messageId : std::string_view();
        handlers[index]->charge(id, Handler::Fate::TimedOut, death.reason, messageId);
      }
    }
    return true;
  }
  if (clearsAllCalls(worker) || scene.running.empty()) return false;

  // Damaged or used-up memory, or a crash on a thread of the plugin's own, may be the work of calls that have finished.
  const bool needsTrial =
      !scene.believable || death.cause == Death::Cause::Memory || death.activity == ipc::Activity::Idle;
  if (scene.running.size() == 1 && !scene.ranOtherCode && (onTrial || !needsTrial)) {
    scene.running[0].handler->charge(scene.running[0].id, Handler::Fate::Crashed, death.reason, death.messageId);
    return true;
  }
  for (const Call& call : scene.running) call.handler->setSuspects(call.handler->suspects() + 1);
  return true;
}

}  // namespace

bool settleOutstanding(Worker& worker, std::span<Handler* const> handlers, Circumstances circumstances) {
  const Scene scene = examine(worker, handlers, circumstances.corrupt);
  const bool blamed = assignBlame(worker, handlers, scene, circumstances.onTrial);
  for (Handler* handler : handlers) {
    RemotePool& pool = *handler->pool();
    // Results that were never read may be of any delivery.
    const bool allSeen = !scene.believable || handler->waitsForRoom();
    handler->detach([&](ipc::DeliveryId id) {
      return allSeen || std::ranges::any_of(pool.tasks(), [&](const Task& task) { return task.delivery() == id; });
    });
  }
  return blamed;
}

}  // namespace roost::runtime
