// roost debug: makes this process a library's worker, so that a debugger started on it sees the handlers run.
#include "cli/command.hpp"
#include "deployment/elf_check.hpp"
#include "platform/files.hpp"
#include "runtime/debug_door.hpp"
#include "worker/worker.hpp"

#include <dlfcn.h>

namespace roost::cli {
namespace {

platform::FileDescriptor connect(const std::filesystem::path& home, const runtime::DebugRequest& request) try {
  return runtime::knock(home, request);
} catch (const std::system_error& error) {
  if (error.code() == std::errc::permission_denied) {
    throw std::runtime_error("only the user who runs the container in " + home.string() + " may debug in it");
  }
  throw std::runtime_error("no container is running in " + home.string() + "; start one with: roost run");
}

bool isLoaded(const std::string& library) { return ::dlopen(library.c_str(), RTLD_LAZY | RTLD_NOLOAD) != nullptr; }

int debug(const Invocation& invocation) {
  const std::filesystem::path file = std::filesystem::absolute(invocation.text("FILE.so"));
  const std::string name = file.filename();
  const std::string preload = deployment::checkPlugin(file, name).preload;
  if (!preload.empty() && std::getenv("LD_PRELOAD") == nullptr && !isLoaded(preload)) {
    throw std::runtime_error(name + " is built with a sanitizer; run this command with LD_PRELOAD=" + preload);
  }
  const std::filesystem::path descriptor = std::filesystem::path(file).replace_extension(".toml");
  const runtime::DebugRequest request{file.stem(), file,
                                      exists(descriptor) ? platform::readFile(descriptor, 64 << 10) : ""};
  worker::runInForeground(connect(invocation.home(), request).release());
}

}  // namespace

Commands debugCommands() {
  return {{.name = "debug",
           .summary = "Run a library's handlers in this process, with no timeout, in place of the deployed ones",
           .options = {{.name = "FILE.so", .help = "The library to run", .required = true}},
           .examples = {"roost debug build/billing.so", "gdb --args roost debug build/billing.so"},
           .run = debug}};
}

}  // namespace roost::cli
