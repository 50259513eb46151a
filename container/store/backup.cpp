#include "store/backup.hpp"

#include "journal/reader.hpp"

#include <system_error>

namespace roost::store {
namespace {
constexpr std::uint64_t pieceBytes = 1 << 20;
}

void copyJournal(journal::Segments& source, const journal::Head& head, platform::Disk& target,
                 const std::stop_token& stop) {
  const auto throwIfStopped = [&] {
    if (stop.stop_requested()) throw std::runtime_error("the container stopped before the backup was complete");
  };
  journal::Segments copy(target);
  const journal::Buffer buffer(std::clamp<std::uint64_t>(head.end - head.start, journal::blockBytes, pieceBytes));
  for (journal::Position position = head.start; position < head.end;) {
    const journal::Position end = std::min(source.find(position).value().end(), head.end);
    if (!copy.create({position, end - position})) {
      throw std::system_error(ENOSPC, std::generic_category(),
                              "cannot create " + target.pathOf(journal::segmentName(position)));
    }
    while (position < end) {
      throwIfStopped();
      const auto piece = buffer.bytes().first(std::min(pieceBytes, end - position));
      source.read(position, piece);
      copy.write(position, piece);
      position += piece.size();
    }
    copy.sync();
  }
  journal::replay(copy, head, std::launch::deferred, [&](const journal::Batch&) { throwIfStopped(); });
  target.syncFolder();
  journal::createHead(target, head);
}

std::unique_ptr<platform::Disk> openEmptyDisk(const std::filesystem::path& folder) {
  if (std::filesystem::exists(folder) && !std::filesystem::is_empty(folder)) {
    throw std::runtime_error(folder.string() + " is not empty; name a new folder");
  }
  return platform::openDisk(folder);
}

}  // namespace roost::store
