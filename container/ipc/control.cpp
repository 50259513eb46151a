#include "ipc/control.hpp"

#include "ipc/ring.hpp"

#include <sys/socket.h>
#include <roost/collections.hpp>

#include <array>
#include <cassert>
#include <tuple>

namespace roost::ipc {
namespace {

constexpr std::size_t maxFields = 8;
constexpr std::size_t maxDescriptors = 2;
using FieldSize = std::uint32_t;

struct Ancillary {
  alignas(cmsghdr) std::array<char, CMSG_SPACE(maxDescriptors * sizeof(int))> bytes{};
};

iovec part(std::string_view bytes) { return {const_cast<char*>(bytes.data()), bytes.size()}; }

std::vector<platform::FileDescriptor> descriptorsIn(msghdr& message) {
  std::vector<platform::FileDescriptor> descriptors;
  for (cmsghdr* header = CMSG_FIRSTHDR(&message); header != nullptr; header = CMSG_NXTHDR(&message, header)) {
    if (header->cmsg_level != SOL_SOCKET || header->cmsg_type != SCM_RIGHTS) continue;
    std::string_view numbers(reinterpret_cast<char*>(CMSG_DATA(header)), header->cmsg_len - CMSG_LEN(0));
    while (!numbers.empty()) descriptors.emplace_back(detail::take<int>(numbers));
  }
  return descriptors;
}

template <class Setup, class Visitor>
void eachMember(Setup& pool, Visitor visit) {
  std::apply([&](auto&... members) { (visit(members), ...); },
             std::tie(pool.name, pool.use, pool.settings, pool.destinations, pool.whyNoState, pool.instances,
                      pool.idleTimeoutMs, pool.mustConstruct, pool.channelOffset));
}

}  // namespace

bool sendNotice(int socket, Notice notice, std::initializer_list<std::string_view> fields,
                std::span<const int> descriptors) {
  assert(fields.size() <= maxFields && descriptors.size() <= maxDescriptors);
  std::array<FieldSize, maxFields> sizes{};
  std::array<iovec, 1 + 2 * maxFields> parts{part(bytesOf(notice))};
  std::size_t partCount = 1;
  std::size_t room = maxPacketBytes - sizeof notice - sizeof sizes;
  for (FieldSize* size = sizes.data(); std::string_view field : fields) {
    field = field.substr(0, room);
    room -= field.size();
    *size = static_cast<FieldSize>(field.size());
    parts[partCount++] = part(bytesOf(*size++));
    parts[partCount++] = part(field);
  }

  msghdr message{.msg_iov = parts.data(), .msg_iovlen = partCount};
  Ancillary ancillary;
  if (!descriptors.empty()) {
    message.msg_control = ancillary.bytes.data();
    message.msg_controllen = CMSG_SPACE(descriptors.size_bytes());
    cmsghdr* const header = CMSG_FIRSTHDR(&message);
    header->cmsg_len = CMSG_LEN(descriptors.size_bytes());
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(header), descriptors.data(), descriptors.size_bytes());
  }
  return TEMP_FAILURE_RETRY(::sendmsg(socket, &message, MSG_NOSIGNAL)) >= 0;
}

Packet decodePacket(std::string_view bytes) try {
  Packet packet{.notice = detail::take<Notice>(bytes)};
  if (packet.notice > Notice::Frame) throw Corruption("a packet is of an unknown kind");
  while (!bytes.empty()) {
    if (packet.fields.size() == maxFields) throw Corruption("a packet has too many fields");
    packet.fields.emplace_back(detail::take(bytes, detail::take<FieldSize>(bytes)));
  }
  return packet;
} catch (const FormatError&) {
  throw Corruption("a packet ends early");
}

std::optional<Packet> PacketReader::next() {
  std::array<char, maxPacketBytes> bytes;
  iovec whole{bytes.data(), bytes.size()};
  Ancillary ancillary;
  msghdr message{.msg_iov = &whole,
                 .msg_iovlen = 1,
                 .msg_control = ancillary.bytes.data(),
                 .msg_controllen = ancillary.bytes.size()};
  ssize_t size = 0;
  // A reset only says that the peer left a packet of ours unread; its own still follow.
  do size = ::recvmsg(socket_, &message, MSG_CMSG_CLOEXEC);
  while (size < 0 && (errno == EINTR || errno == ECONNRESET));
  if (size <= 0) {
    closed_ = size == 0 || errno != EAGAIN;
    return std::nullopt;
  }
  std::vector<platform::FileDescriptor> descriptors = descriptorsIn(message);
  Packet packet = decodePacket({bytes.data(), static_cast<std::size_t>(size)});
  packet.descriptors = std::move(descriptors);
  return packet;
}

std::string encodeSetup(std::span<const PoolSetup> pools) {
  std::string bytes;
  for (const PoolSetup& pool : pools) eachMember(pool, [&](const auto& member) { Value(member).appendTo(bytes); });
  return bytes;
}

std::vector<PoolSetup> decodeSetup(std::string_view bytes) {
  std::vector<PoolSetup> pools;
  while (!bytes.empty()) {
    eachMember(pools.emplace_back(), [&]<class Member>(Member& member) { member = Value::decode(bytes).as<Member>(); });
  }
  return pools;
}

}  // namespace roost::ipc
