// Does what each message's text says. Every call first sends the text to queue "out", with the properties `instance`
// and `delivery`, so a test sees which calls committed. The text is "COMMAND ARGUMENT", or else nothing more happens; a
// message with the property `until` obeys only while its delivery count is below that.
//
// The settings `constructor` and `destructor` hold a command for those to obey, while no file "cured" exists in the
// home. "once FILE COMMAND" obeys only if it can delete that file.
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <roost/roost.hpp>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <map>
#include <thread>

namespace {

std::atomic<int> instancesMade = 0;
std::atomic<int> arrived = 0;
// Keeps the compiler from seeing where the faults below lead. Atomic, since TSan holds a signal back from a loop that
// never calls it.
std::atomic<bool> always = true;

bool exists(const std::string& file) { return ::access(file.c_str(), F_OK) == 0; }

void pollUntil(auto condition) {
  while (!condition()) std::this_thread::sleep_for(2ms);
}

[[gnu::noinline, gnu::no_sanitize("null")]] void writeThroughNull(const std::string&) {
  *(always ? static_cast<volatile int*>(nullptr) : new int) = 1;
}

[[gnu::noinline]] int recurse(int depth) {
  volatile char frame[256] = {};
  return always ? recurse(depth + 1) + frame[depth % 256] : 0;
}

/// Not from the heap, so that a leak checker reports only what was not meant.
void leak(std::size_t mebibytes) {
  ::mmap(nullptr, mebibytes << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
}

[[gnu::noinline]] void useAfterFree(const std::string&) {
  int* volatile freed = new int;
  delete freed;
  *static_cast<volatile int*>(freed) = 1;
}

/// Fills the shared memory that has these permissions. It is a race on purpose, so it is hidden from TSan,
/// which would see it inside memset.
[[gnu::no_sanitize("thread")]] void scribble(std::string_view permissions, int byte) {
  std::FILE* const maps = std::fopen("/proc/self/maps", "r");
  for (char line[512]; std::fgets(line, sizeof line, maps) != nullptr;) {
    const std::string_view text = line;
    void *start = nullptr, *end = nullptr;
    if (text.find("roost-rings") == text.npos || text.find(permissions) == text.npos) continue;
    std::sscanf(line, "%p-%p", &start, &end);
    const std::uint64_t word = 0x0101'0101'0101'0101ULL * byte;
    for (auto* at = static_cast<volatile std::uint64_t*>(start); at != end; ++at) *at = word;
  }
  std::fclose(maps);
}

void forkAndReturnTwice(const std::string&) {
  if (const pid_t child = ::fork(); child > 0) ::waitpid(child, nullptr, 0);
}

void forkAndLinger(const std::string& pidFile) {
  const pid_t child = ::fork();
  while (child == 0) ::pause();
  std::FILE* const file = std::fopen(pidFile.c_str(), "w");
  std::fprintf(file, "%d", child);
  std::fclose(file);
}

using Argument = const std::string&;
const std::map<std::string, void (*)(Argument)> plainCommands{
    {"throw", [](Argument why) { throw std::runtime_error(why); }},
    {"throw-int", [](Argument) { throw 42; }},
    {"throw-if", [](Argument file) { exists(file) ? throw std::runtime_error("no answer") : void(); }},
    {"unavailable", [](Argument why) { throw roost::Unavailable(why); }},
    {"unavailable-if", [](Argument file) { exists(file) ? throw roost::Unavailable("the database is down") : void(); }},
    {"segfault", writeThroughNull},
    {"segfault-elsewhere", [](Argument) { std::thread(writeThroughNull, "").join(); }},
    {"segfault-when",
     [](Argument file) {
       std::thread([file] {
         pollUntil([&] { return exists(file); });
         writeThroughNull("");
       }).detach();
     }},
    {"overflow", [](Argument) { recurse(0); }},
    {"abort", [](Argument) { std::abort(); }},
    {"use-after-free", useAfterFree},
    {"exit", [](Argument status) { std::exit(std::stoi(status)); }},
    {"sigkill", [](Argument) { std::raise(SIGKILL); }},
    {"loop",
     [](Argument) {
       while (always) continue;
     }},
    {"block",
     [](Argument) {
       while (always) ::pause();
     }},
    {"leak", [](Argument mebibytes) { leak(std::stoul(mebibytes)); }},
    {"leak-on",
     [](Argument) {
       for (int round = 0; round < 256; ++round, std::this_thread::sleep_for(4ms)) leak(2);
       while (always) ::pause();
     }},
    {"scribble", [](Argument byte) { scribble("rw-s", std::stoi(byte)); }},
    {"scribble-deliveries", [](Argument) { scribble("r--s", 1); }},
    {"fork", forkAndReturnTwice},
    {"fork-linger", forkAndLinger},
    {"print", [](Argument text) { std::puts(text.c_str()); }},
    {"flood",
     [](Argument lines) {
       for (int line = std::stoi(lines); line > 0; --line) std::printf("flood line %d\n", line);
     }},
    {"nap", [](Argument) { std::this_thread::sleep_for(200us); }},
    {"await", [](Argument file) { pollUntil([&] { return exists(file); }); }},
    {"meet",
     [](Argument count) {
       ++arrived;
       pollUntil([&] { return arrived >= std::stoi(count); });
     }},
};

std::pair<std::string, std::string> split(std::string_view text) {
  const std::size_t space = std::min(text.find(' '), text.size());
  return {std::string(text.substr(0, space)), std::string(text.substr(std::min(space + 1, text.size())))};
}

void obey(std::string_view text) {
  const auto [command, argument] = split(text);
  if (command == "once") {
    const auto [file, rest] = split(argument);
    if (::unlink(file.c_str()) == 0) obey(rest);
  }
  if (const auto found = plainCommands.find(command); found != plainCommands.end()) found->second(argument);
}

class Scripted : public roost::Handler {
 public:
  explicit Scripted(roost::Context& context)
      : log_(context.log()),
        calls_(context.counter("calls")),
        counts_(context.setting("count", false)),
        destructor_(context.setting("destructor", "")) {
    if (!exists("cured")) obey(context.setting("constructor", ""));
  }

  ~Scripted() override {
    if (!exists("cured")) obey(destructor_);
    if (destructor_ == "log") log_.info("destroyed instance ", instance_);
  }

  void onMessage(const roost::Message& message, roost::Session& session) override {
    if (std::this_thread::get_id() != thread_) std::abort();
    calls_.increment();
    roost::OutgoingMessage output = roost::textMessage(message.text());
    output.property("instance", instance_).property("delivery", message.deliveryCount()).group(message.group());
    if (counts_) {
      const int count = session.state().get<int>("count").value_or(0) + 1;
      session.state().set("count", count);
      output.property("count", count);
    }
    session.send(roost::queue("out"), output);
    if (message.deliveryCount() < message.property<int>("until").value_or(INT32_MAX)) act(message.text(), session);
  }

 private:
  void act(std::string_view text, roost::Session& session) {
    const auto [command, argument] = split(text);
    const auto duration = [&argument] { return *roost::parseDuration(argument); };
    if (command == "rollback") return session.rollback();
    if (command == "retry-after") return session.retryAfter(duration());
    if (command == "reject") return session.reject(argument);
    if (command == "log") return log_.info(argument);
    if (command == "send") return session.send(roost::Destination::parse(argument), roost::textMessage("sent"));
    if (command == "schedule") return session.schedule("timer", duration(), roost::textMessage("rang"));
    if (command == "cancel") return session.cancel("timer");
    if (command == "ballast") return session.state().set("ballast", std::string(std::stoul(argument), 'x'));
    if (command == "heed-stop" && session.stopToken().waitFor(1h)) throw std::runtime_error("interrupted");
    obey(text);
  }

  roost::Log log_;
  roost::Counter calls_;
  bool counts_;
  std::string destructor_;
  int instance_ = ++instancesMade;
  std::thread::id thread_ = std::this_thread::get_id();
};

}  // namespace

ROOST_HANDLER(Scripted, .name = "scripted", .queue = "in");
