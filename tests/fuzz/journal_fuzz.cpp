// Journal recovery and repair. The input says what to add to a real journal (well-formed changes with arbitrary
// fields, or raw bytes, under valid checksums) and then how to damage its files.
#include "simulation/faulty_disk.hpp"
#include "simulation/node.hpp"
#include "store/repair.hpp"

namespace {

using namespace roost;
using simulation::FaultyDisk;
using simulation::Node;

const Timestamp now{std::chrono::hours(500'000)};
const store::Limits limits{1 << 20, 512 << 10};

// The tables are arrays, and a slot number that passed its checksum is believed, so a large one costs that much memory.
constexpr broker::Slot largestSlot = 10'000;

struct Input {
  std::string_view take(std::size_t size) { return detail::take(rest, std::min(size, rest.size())); }
  std::size_t upTo(std::size_t most) {
    std::size_t number = 0;
    for (const char byte : take(most < 256 ? 1 : 2)) number = number << 8 | static_cast<std::uint8_t>(byte);
    return number % (most + 1);
  }
  std::string text() { return std::string(take(upTo(127))); }

  std::string_view rest;
};

struct History {
  History() {
    Node node(disk, limits, now);
    node.settle();
    const auto client = node.connect({.clientId = "c"});
    const auto handler = node.connect({.handler = "h"});
    simulation::Inbox inbox;
    client->consume({.destination = topic("t"), .selector = "a IS NULL", .subscription = "s"}, inbox);
    handler->consume({.destination = queue("q")}, inbox);
    const std::string timer = simulation::Letter{.timerDelay = Duration(5)}.envelope(queue("q"), now);
    const broker::GroupChange changes[] = {{broker::GroupChange::Kind::Set, "k", std::string_view("\1\1", 2)},
                                           {broker::GroupChange::Kind::Schedule, "k", timer}};
    handler->commit({.group = "g", .changes = changes});
    for (int number = 1; number <= 4; ++number) {
      const simulation::Letter letter{.number = number, .group = "g", .dedupId = std::to_string(number)};
      client->send(letter.envelope(number % 2 == 0 ? queue("q") : topic("t"), now));
      node.settle();
    }
  }
  FaultyDisk disk;
};

std::string makeChange(Input& input, const std::vector<std::string>& samples) {
  const auto slot = static_cast<broker::Slot>(input.upTo(255));
  std::string change;
  switch (input.upTo(4)) {
    case 0: {
      const std::string body = input.text();
      change.resize(store::bodyHeaderBytes + body.size());
      store::writeBody(change.data(), slot, body);
      return change;
    }
    case 1: {
      const std::string record = input.text();
      change.resize(store::recordHeaderBytes + record.size());
      store::writeRecord(change.data(), slot, record);
      return change;
    }
    case 2: return input.text();
    default:
      change = samples[input.upTo(samples.size() - 1)];
      if (input.upTo(1) == 1) change[1] = static_cast<char>(slot);
      for (std::size_t edits = input.upTo(3); edits > 0; --edits) {
        change[input.upTo(change.size() - 1)] = static_cast<char>(input.upTo(255));
      }
      return change;
  }
}

void addBatches(FaultyDisk& disk, Input& input) {
  journal::Journal journal(disk, {.chunkBytes = simulation::chunkBytes});
  std::vector<std::string> samples;
  journal.replay([&](const journal::Batch& batch) {
    store::forEachChange(batch.payload,
                         [&](const store::Change& change) { samples.emplace_back(change.stored, change.storedBytes); });
  });
  journal.open();
  journal.writer().provide({.segmentBytes = 8192, .keptEnd = UINT64_MAX, .limitBytes = UINT64_MAX});
  for (std::size_t batches = input.upTo(4); batches > 0; --batches) {
    std::string payload;
    for (std::size_t count = 1 + input.upTo(7); count > 0; --count) payload += makeChange(input, samples);
    bool affordable = !payload.empty();
    store::forEachChange(payload, [&](const store::Change& change) { affordable &= change.slot <= largestSlot; });
    if (!affordable) continue;
    payload.copy(journal.append(payload.size()), payload.size());
    journal.seal();
    while (journal.writer().work()) {
    }
  }
  if (input.upTo(1) == 1) journal.writer().close();
}

void damage(FaultyDisk& disk, Input& input) {
  const auto files = disk.list();
  const auto pickFile = [&] { return files[input.upTo(files.size() - 1)].name; };
  const std::string name = pickFile();
  std::string& bytes = disk.contents(name);
  const auto offset = input.upTo(bytes.size());
  switch (input.upTo(3)) {
    case 0: disk.remove(name); break;
    case 1: bytes.resize(offset); break;
    case 2: bytes = disk.contents(pickFile()); break;
    default: const std::string patch = input.text(); patch.copy(bytes.data() + offset, bytes.size() - offset);
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const History history;
  Input input{{reinterpret_cast<const char*>(data), size}};
  FaultyDisk disk;
  history.disk.copySyncedTo(disk);
  addBatches(disk, input);
  for (std::size_t count = input.upTo(3); count > 0; --count) damage(disk, input);

  // Either may refuse with a reason. Anything else that is thrown, and a repair that does not open, is a finding.
  FaultyDisk repaired;
  bool salvaged = true;
  try {
    store::repair(disk, repaired);
  } catch (const std::runtime_error&) {
    salvaged = false;
  }
  if (salvaged) Node(repaired, limits, now).engine.close();
  try {
    Node(disk, limits, now).broker.report();
  } catch (const std::runtime_error&) {
  }
  return 0;
}
