#include "openwire/big_endian.hpp"
#include "openwire/codec.hpp"
#include "openwire/layout.hpp"
#include "openwire/modified_utf8.hpp"
#include "wire/utf8.hpp"

#include <roost/destination.hpp>

namespace roost::openwire {
namespace {

using namespace layout;

// Only objects that Roost skips can contain their own kind. An advisory about a message is two deep.
constexpr int maxSkippedDepth = 8;

using Identifier = std::variant<ConnectionId, SessionId, ConsumerId, ProducerId, BrokerId, MessageId,
                                LocalTransactionId, XaTransactionId>;

template <class Type>
bool hasTypeId(std::uint8_t typeId) {
  if constexpr (std::same_as<Type, Message>) {
    return typeId >= std::uint8_t(Message::Type::Empty) && typeId <= std::uint8_t(Message::Type::Blob);
  } else {
    return typeId == Type::typeId;
  }
}

bool isDestination(std::uint8_t typeId) {
  return typeId >= destinationTypeOffset + ROOST_QUEUE && typeId <= destinationTypeOffset + ROOST_TEMPORARY_TOPIC;
}

[[noreturn, gnu::noinline]] void refuseType(std::uint8_t typeId) {
  throw FormatError("OpenWire type " + std::to_string(typeId) + " is unknown or out of place");
}

// Fills objects that start out with their default values.
class Reader {
 public:
  Reader(std::string_view input, int version, Scratch& scratch) : input_(input), version_(version), scratch_(scratch) {}

  int version() const { return version_; }

  [[gnu::always_inline]] void operator()(auto&&... field) { (read(field), ...); }

  void readWhole(Command& command) {
    const std::uint8_t typeId = byte();
    if (hasTypeId<Message>(typeId)) {
      readQuickly(typeId, command.emplace<Message>(Defaults<Message>()));
    } else if (hasTypeId<MessageDispatch>(typeId)) {
      readQuickly(typeId, command.emplace<MessageDispatch>(Defaults<MessageDispatch>()));
    } else if (!readAlternative(typeId, command)) {
      refuseType(typeId);
    }
    if (!input_.empty()) throw FormatError("a frame of type " + std::to_string(typeId) + " has bytes left over");
  }

 private:
  [[gnu::always_inline]] std::uint8_t byte() { return takeNumber<std::uint8_t>(input_); }
  [[gnu::always_inline]] bool present() { return byte() != 0; }

  template <std::integral Number>
  [[gnu::always_inline]] void read(Number& number) {
    number = takeNumber<Number>(input_);
  }
  [[gnu::always_inline]] void read(bool& flag) { flag = present(); }
  void read(MessageAck::Type& type) { type = detail::take<MessageAck::Type>(input_); }
  void read(TransactionInfo::Operation& operation) { operation = detail::take<TransactionInfo::Operation>(input_); }
  void read(Header& header) { (*this)(header.commandId, header.responseRequired); }

  [[gnu::always_inline]] void read(std::string_view& text) {
    if (present()) text = takeText();
  }
  std::string_view takeText() {
    const std::string_view encoded = takeCounted<std::uint16_t>(input_);
    if (skippedDepth_ > 0 || wire::plainPrefix(encoded) == encoded.size()) return encoded;
    return convertText(encoded, scratch_);
  }
  [[gnu::noinline]] static std::string_view convertText(std::string_view encoded, Scratch& scratch) {
    return fromModifiedUtf8(encoded, scratch.next());
  }
  void read(Raw raw) {
    if (present()) raw.bytes = takeCounted<std::uint32_t>(input_);
  }
  void read(Content content) {
    if (present()) content.bytes = takeCounted<std::uint32_t>(input_);
  }
  void read(Exception& exception) {
    if (present()) (*this)(exception.className, exception.text);
  }
  void read(Magic) {
    if (detail::take(input_, magic.size()) != magic) throw FormatError("the peer does not speak OpenWire");
  }

  void read(roost_destination& destination) {
    if (!present()) return;
    const std::uint8_t typeId = byte();
    if (!isDestination(typeId)) refuseType(typeId);
    std::string_view name;
    read(name);
    destination = {static_cast<std::uint32_t>(typeId - destinationTypeOffset), detail::borrow(name)};
  }

  template <Object Type>
  void readFields(std::uint8_t typeId, Type& object) {
    if (!hasTypeId<Type>(typeId)) refuseType(typeId);
    if constexpr (std::same_as<Type, Message>) object.type = Message::Type(typeId);
    fields(*this, object);
  }
  // With all of it inlined, a copy that nothing else can reach keeps its position in a register.
  [[gnu::flatten]] void readQuickly(std::uint8_t typeId, Object auto& object) {
    Reader copy = *this;
    copy.readFields(typeId, object);
    input_ = copy.input_;
  }
  void read(Object auto& object) {
    if (present()) readFields(byte(), object);
  }
  template <Object Type>
  void read(std::optional<Type>& object) {
    if (present()) readFields(byte(), object.emplace(Defaults<Type>()));
  }
  void read(std::optional<DestinationInfo>& advisory) {
    if (!present()) return;
    const std::uint8_t typeId = byte();
    hasTypeId<DestinationInfo>(typeId) ? readFields(typeId, advisory.emplace()) : skipFields(typeId);
  }
  template <class... Types>
  void read(std::variant<Types...>& object) {
    if (!present()) return;
    const std::uint8_t typeId = byte();
    if (!readAlternative(typeId, object)) refuseType(typeId);
  }

  template <class... Types>
  bool readAlternative(std::uint8_t typeId, std::variant<Types...>& object) {
    const auto tryType = [&]<class Type>(std::type_identity<Type>) {
      if constexpr (Object<Type>) {
        if (!hasTypeId<Type>(typeId)) return false;
        readFields(typeId, object.template emplace<Type>(Defaults<Type>()));
        return true;
      }
      return false;
    };
    return (tryType(std::type_identity<Types>()) || ...);
  }

  template <class Type>
  [[gnu::always_inline]] void read(Unused<Type>) {
    detail::take(input_, sizeof(Type));
  }
  void read(UnusedText) {
    if (present()) takeCounted<std::uint16_t>(input_);
  }
  void read(UnusedBytes) {
    if (present()) takeCounted<std::uint32_t>(input_);
  }
  void read(UnusedObject) {
    if (present()) skipFields(byte());
  }
  void read(UnusedArray) {
    if (!present()) return;
    for (auto count = takeNumber<std::int16_t>(input_); count > 0; --count) read(UnusedObject{});
  }

  void skipFields(std::uint8_t typeId) { input_ = afterFields(*this, typeId); }
  [[gnu::noinline]] static std::string_view afterFields(Reader copy, std::uint8_t typeId) {
    copy.passOverFields(typeId);
    return copy.input_;
  }
  void passOverFields(std::uint8_t typeId) {
    if (isDestination(typeId)) return read(UnusedText{});
    if (++skippedDepth_ > maxSkippedDepth) {
      throw FormatError("OpenWire objects are nested more than " + std::to_string(maxSkippedDepth) + " deep");
    }
    Identifier identifier;
    Command command;
    if (!readAlternative(typeId, identifier) && !readAlternative(typeId, command)) refuseType(typeId);
  }

  std::string_view input_;
  int version_;
  int skippedDepth_ = 0;
  Scratch& scratch_;
};

}  // namespace

std::size_t frameSize(std::string_view input, std::size_t maxFrameBytes) {
  if (input.size() < sizeof(std::int32_t)) return 0;
  const auto length = takeNumber<std::int32_t>(input);
  if (length <= 0) throw FormatError("a frame's length is " + std::to_string(length));
  if (std::size_t(length) > maxFrameBytes) {
    throw FormatError("a frame of " + std::to_string(length) + " bytes is over the limit of " +
                      std::to_string(maxFrameBytes));
  }
  return sizeof length + std::size_t(length);
}

const Command& Decoder::decode(std::string_view frame, int version) {
  scratch_.reset();
  Reader(takeCounted<std::uint32_t>(frame), version, scratch_).readWhole(command_);
  return command_;
}

}  // namespace roost::openwire
