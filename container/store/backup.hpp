// Copies the synced part of a journal that is in use. Any thread.
#pragma once

#include "journal/segments.hpp"

#include <stop_token>

namespace roost::store {

/// Copies the batches that `head` covers, which must not be discarded meanwhile, and checks the copy. The copy's head
/// is written last, so that an unfinished one does not open.
void copyJournal(journal::Segments& source, const journal::Head& head, platform::Disk& target,
                 const std::stop_token& stop = {});

/// Throws unless the folder is missing or empty.
std::unique_ptr<platform::Disk> openEmptyDisk(const std::filesystem::path& folder);

}  // namespace roost::store
