#include "cli/parser.hpp"
#include "cli/terminal.hpp"
#include "platform/file_descriptor.hpp"
#include "worker/worker.hpp"

#include <cstdio>

int main(int count, char** arguments) {
  using namespace roost;
  if (count > 1 && arguments[1] == worker::command) worker::run();
  try {
    const int status = cli::dispatch(cli::allCommands(), count, arguments);
    if (std::fflush(stdout) != 0) platform::throwErrno("cannot write the output");
    return status;
  } catch (const std::exception& error) {
    std::fflush(stdout);
    std::fprintf(stderr, "roost: %s\n", cli::printableLines(error.what()).c_str());
    return 1;
  }
}
