#include "deployment/bundle.hpp"

#include "deployment/elf_check.hpp"
#include "platform/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

#include <algorithm>

namespace roost::deployment {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t maxEntries = 10'000;

bool isPresent(const fs::path& path) { return fs::exists(fs::symlink_status(path)); }

// As libz.so.1 is to libz.so.1.3: two copies would be two libraries to the loader.
bool isLinkToSibling(const fs::path& path) { return fs::is_symlink(path) && !fs::read_symlink(path).has_parent_path(); }

void copyFile(const fs::path& from, const fs::path& to) {
  const platform::FileDescriptor copy = platform::openFile(to, O_WRONLY | O_CREAT | O_EXCL, 0600);
  platform::readPieces(from, [&](std::string_view piece) { platform::writeAll(copy.get(), piece, to); });
  fs::permissions(to, (fs::status(from).permissions() & fs::perms{0755}) | fs::perms{0640});
}

}  // namespace

bool isLibraryName(std::string_view name) {
  return !name.empty() && !name.starts_with('.') && name.find_first_of({"/\0", 2}) == std::string_view::npos;
}

bool Bundle::exists() const { return isPresent(libraryFile()); }

std::vector<fs::path> Bundle::entries() const {
  std::vector<fs::path> found;
  if (fs::is_directory(dependencyFolder())) {
    found.push_back(dependencyFolder());
    for (const auto& entry : fs::recursive_directory_iterator(dependencyFolder())) {
      if (found.size() > maxEntries) {
        throw std::runtime_error(fmt::format("{} holds more than {} files", dependencyFolder().string(), maxEntries));
      }
      found.push_back(entry.path());
    }
    std::ranges::sort(found);
  }
  if (isPresent(descriptorFile())) found.insert(found.begin(), descriptorFile());
  found.insert(found.begin(), libraryFile());
  return found;
}

std::string Bundle::stamp() const {
  std::string stamp;
  for (const fs::path& entry : entries()) {
    struct stat status{};
    ::stat(entry.c_str(), &status);  // all zeros stand for a file that cannot be reached
    stamp += fmt::format("{} {} {} {}.{}\n", entry.native(), status.st_ino, status.st_size, status.st_ctim.tv_sec,
                         status.st_ctim.tv_nsec);
  }
  return stamp;
}

std::string Bundle::hash() const {
  XXH3_state_t state{};
  XXH3_64bits_reset(&state);
  std::uint64_t position = 0;
  const auto add = [&](std::string_view bytes) {
    XXH3_64bits_update(&state, bytes.data(), bytes.size());
    position += bytes.size();
  };
  for (const fs::path& entry : entries()) {
    if (entry == libraryFile() || !fs::is_directory(entry)) platform::readPieces(entry, add);
    add(fmt::format("/{}/{}/", entry.lexically_relative(folder).native(), position));
  }
  return fmt::format("{:012x}", XXH3_64bits_digest(&state) >> 16);
}

std::uint64_t Bundle::bytes() const {
  std::uint64_t total = 0;
  for (const fs::path& entry : entries())
    total += fs::is_regular_file(fs::symlink_status(entry)) ? fs::file_size(entry) : 0;
  return total;
}

void Bundle::copyTo(const fs::path& target) const {
  for (const fs::path& entry : entries()) {
    const fs::path relative = entry.lexically_relative(folder);
    if (relative.has_parent_path() && isLinkToSibling(entry)) {
      fs::copy_symlink(entry, target / relative);
    } else if (entry == dependencyFolder() ||
               (relative.has_parent_path() && fs::is_directory(fs::symlink_status(entry)))) {
      fs::create_directory(target / relative);
      fs::permissions(target / relative, fs::status(target).permissions());
    } else {
      copyFile(entry, target / relative);
    }
  }
}

Version Bundle::check() const {
  const auto shown = [&](const fs::path& file) { return ("deploy" / file.lexically_relative(folder)).string(); };
  Version version{.library = library, .id = hash(), .file = fs::absolute(libraryFile())};
  std::vector<std::string> faults;
  for (const fs::path& entry : entries()) {
    try {
      if (entry == libraryFile()) {
        version.preload = checkPlugin(entry, shown(entry)).preload;
      } else if (entry == descriptorFile()) {
        version.descriptor = config::parseDescriptor(platform::readFile(entry), shown(entry));
      } else if (fs::is_regular_file(entry)) {
        const LibraryFacts facts = checkDependency(entry, shown(entry));
        if (version.preload.empty()) version.preload = facts.preload;
      }
    } catch (const config::Error& error) {
      faults.insert(faults.end(), error.faults().begin(), error.faults().end());
    } catch (const std::runtime_error& error) {
      faults.emplace_back(error.what());
    }
  }
  if (!faults.empty()) throw config::Error(std::move(faults));
  return version;
}

}  // namespace roost::deployment
