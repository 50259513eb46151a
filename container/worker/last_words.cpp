#include "worker/last_words.hpp"

#include "ipc/control.hpp"

#include <backtrace.h>
#include <dlfcn.h>
#include <pthread.h>
#include <sys/prctl.h>

#include <charconv>

namespace roost::worker {
namespace {

constexpr std::size_t signalStackBytes = 512 << 10;  // reading debug information takes a lot; untouched until then
constexpr int maxFrames = 40;
constexpr std::string_view sdkEntry = "_ZN5roost6detail12Registration";  // the stack below it is always the same
constexpr unsigned traceSeconds = 10;

// Signal handlers can reach nothing but globals.
constinit std::atomic<int> containerSocket = -1;
constinit std::atomic<pid_t> dyingThread = 0;
constinit std::atomic<bool> forked = false;
constinit thread_local const Witness* threadWitness = nullptr;

[[noreturn]] void halt() {
  for (;;) ::pause();
}

/// libbacktrace takes its memory from mmap, so unlike Boost.Stacktrace it works after a crash inside malloc.
class Tracer {
 public:
  [[gnu::noinline]] static void sendStack(const void* trampoline) {
    Tracer tracer;
    tracer.trampoline_ = reinterpret_cast<std::uintptr_t>(trampoline);
    if (tracer.state_ != nullptr) backtrace_full(tracer.state_, 1, onFrame, onError, &tracer);
  }

 private:
  static void onError(void*, const char*, int) {}

  static void onSymbol(void* function, std::uintptr_t, const char* name, std::uintptr_t, std::uintptr_t) {
    *static_cast<const char**>(function) = name;
  }

  static int onFrame(void* self, std::uintptr_t address, const char* file, int line, const char* function) {
    Tracer& tracer = *static_cast<Tracer*>(self);
    if (address + 1 == tracer.trampoline_) return 0;  // a caller's address comes one short
    if (function == nullptr) backtrace_syminfo(tracer.state_, address, onSymbol, onError, &function);
    Dl_info module{};
    ::dladdr(reinterpret_cast<void*>(address), &module);
    if (module.dli_fbase == tracer.program_.dli_fbase) return 0;  // the worker's own frames say nothing
    if (function != nullptr && std::string_view(function).starts_with(sdkEntry)) return 1;
    std::array<char, 12> digits{};
    if (file != nullptr) std::to_chars(digits.begin(), digits.end() - 1, line);
    if (file == nullptr) file = module.dli_fname;
    if (file == nullptr && function == nullptr) return 0;
    ipc::sendNotice(containerSocket, ipc::Notice::Frame,
                    {function != nullptr ? function : "", file != nullptr ? file : "", digits.data()});
    return ++tracer.frames_ == maxFrames;
  }

  Tracer() { ::dladdr(reinterpret_cast<void*>(&halt), &program_); }

  backtrace_state* state_ = backtrace_create_state(nullptr, 0, onError, nullptr);
  Dl_info program_{};
  std::uintptr_t trampoline_ = 0;
  int frames_ = 0;
};

/// `trampoline` is where a signal handler returns to, which is no frame of the plugin's.
void speak(std::string_view how, const void* trampoline = nullptr) {
  if (forked || containerSocket < 0) return;
  pid_t first = 0;
  if (!dyingThread.compare_exchange_strong(first, ::gettid())) {
    if (first != ::gettid()) halt();
    return;  // tracing has crashed too
  }
  std::signal(SIGALRM, SIG_DFL);
  ::alarm(traceSeconds);
  if (threadWitness != nullptr) {
    threadWitness->testify(containerSocket, how);
  } else {
    ipc::sendNotice(containerSocket, ipc::Notice::Dying, {how});
  }
  Tracer::sendStack(trampoline);
}

void onFatalSignal(int signal) {
  const int interrupted = errno;
  speak({}, __builtin_return_address(0));
  std::signal(signal, SIG_DFL);
  std::raise(signal);
  errno = interrupted;
}

void onExit(int status, void*) {
  if (forked) return;
  speak({});
  std::fflush(stdout);
  ::_exit(status);
}

void onForked() {
  forked = true;
  ::close(containerSocket);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
}

}  // namespace

void reportDeathsTo(int socket) {
  containerSocket = socket;
  struct sigaction action{};
  action.sa_handler = onFatalSignal;
  action.sa_flags = SA_ONSTACK;
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS, SIGQUIT}) {
    ::sigaction(signal, &action, nullptr);
  }
  ::pthread_atfork(nullptr, nullptr, onForked);
  interceptExit();
}

void interceptExit() {
  if (containerSocket >= 0) ::on_exit(onExit, nullptr);
}

void haltIfDoomed() {
  if (forked.load(std::memory_order_relaxed)) ::_exit(0);
  if (dyingThread.load(std::memory_order_relaxed) != 0) halt();
}

void die(std::string_view how) {
  speak(how);
  ::_exit(EXIT_FAILURE);
}

Witness::Witness(std::string_view handler, const ipc::Slot* slot)
    : handler_(handler), slot_(slot), signalStack_(std::make_unique_for_overwrite<char[]>(signalStackBytes)) {
  const stack_t stack{.ss_sp = signalStack_.get(), .ss_size = signalStackBytes};
  ::sigaltstack(&stack, &earlierStack_);
  threadWitness = this;
}

Witness::~Witness() {
  threadWitness = nullptr;
  ::sigaltstack(&earlierStack_, nullptr);
}

void Witness::testify(int socket, std::string_view how) const {
  const ipc::Activity activity = slot_ != nullptr ? slot_->activity.load() : ipc::Activity::Idle;
  ipc::sendNotice(socket, ipc::Notice::Dying,
                  {how, ipc::bytesOf(static_cast<std::uint8_t>(activity)), handler_,
                   activity == ipc::Activity::Calling ? messageId_ : std::string_view()});
}

}  // namespace roost::worker
