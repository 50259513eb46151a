// The packet socket between the container and a worker, for all that is rare: starting, log lines and last words. The
// container ends a worker by closing it.
#pragma once

#include "platform/file_descriptor.hpp"

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace roost::ipc {

/// Each with its fields, which are strings.
enum class Notice : std::uint8_t {
  // To the worker:
  Load,   // the library's file, the folder to work in
  Start,  // the offset of the setup in the shared memory; passes that memory and an eventfd that wakes the container

  // To the container:
  Attach,       // from `roost debug`: the library's name, its file, a descriptor's text
  Declared,     // name, queue, topic, selector, group_by, pool, ordered, attempts; the last three in decimal or empty
  Loaded,       // follows the last Declared
  Ready,        // every handler has tried to construct its first instance
  Failed,       // why the worker cannot serve; to `roost debug`, why it may not
  Constructor,  // handler, why its constructor threw, or nothing once it has stopped throwing
  Log,          // level as one byte, handler, message id, traceparent, text
  Dying,        // how, or nothing for a signal; the thread's Activity as one byte; handler; message id
  Frame,        // of the dying thread's stack: function, source file or library, line
};

/// A packet is at most this long, and each field is cut to fit.
inline constexpr std::size_t maxPacketBytes = 96 << 10;

/// Returns false if the packet was not sent. Safe in a signal handler.
bool sendNotice(int socket, Notice notice, std::initializer_list<std::string_view> fields = {},
                std::span<const int> descriptors = {});

struct Packet {
  Notice notice{};
  std::vector<std::string> fields;
  std::vector<platform::FileDescriptor> descriptors;

  /// Empty if absent.
  std::string_view operator[](std::size_t index) const {
    return index < fields.size() ? fields[index] : std::string_view();
  }
};

/// Throws Corruption.
Packet decodePacket(std::string_view bytes);

class PacketReader {
 public:
  explicit PacketReader(int socket) : socket_(socket) {}

  /// Empty if the socket would block or is closed. Throws Corruption.
  std::optional<Packet> next();
  bool isClosed() const { return closed_; }

 private:
  int socket_;
  bool closed_ = false;
};

/// How to run one handler.
struct PoolSetup {
  std::string name;
  std::string use;       // the declaration whose code it runs
  std::string settings;  // this and the next are encoded maps
  std::string destinations;
  std::string whyNoState;  // empty if the provider keeps state
  std::uint32_t instances = 1;
  std::int64_t idleTimeoutMs = 0;
  bool mustConstruct = true;  // a first constructor that throws fails the worker
  std::uint64_t channelOffset = 0;
};

std::string encodeSetup(std::span<const PoolSetup> pools);
std::vector<PoolSetup> decodeSetup(std::string_view bytes);

}  // namespace roost::ipc
