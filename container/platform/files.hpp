// Whole-file operations, for any thread. They block, and throw std::system_error naming the path.
#pragma once

#include "platform/file_descriptor.hpp"

#include <sys/types.h>

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace roost::platform {

/// open(2) with O_CLOEXEC.
FileDescriptor openFile(const std::filesystem::path& path, int flags, mode_t mode = 0666);

/// Passes the contents of a regular file to `take`, a piece at a time.
void readPieces(const std::filesystem::path& path, const std::function<void(std::string_view)>& take);

/// Refuses a file larger than `maxBytes`.
std::string readFile(const std::filesystem::path& path, std::size_t maxBytes = 16 << 20);

/// `name` is for the error.
void writeAll(int descriptor, std::string_view bytes, const std::filesystem::path& name);

/// After a power loss the file holds either its old contents or `bytes`; once this returns, `bytes`.
void replaceFile(const std::filesystem::path& path, std::string_view bytes, mode_t mode = 0666);

/// Syncs a file, or a folder's list of names.
void syncPath(const std::filesystem::path& path);

/// Syncs a folder and all that is in it.
void syncTree(const std::filesystem::path& folder);

}  // namespace roost::platform
