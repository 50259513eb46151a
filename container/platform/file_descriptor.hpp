// What every system call needs: an owner for its descriptor, and an exception for its failure.
#pragma once

#include "posix/file_descriptor.hpp"

#include <cerrno>
#include <string>
#include <system_error>

namespace roost::platform {

/// Throws the current errno. `what` says what failed on which thing: "cannot open data/lock".
[[noreturn]] inline void throwErrno(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), what);
}

using posix::FileDescriptor;

}  // namespace roost::platform
