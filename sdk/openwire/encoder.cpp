#include "openwire/big_endian.hpp"
#include "openwire/codec.hpp"
#include "openwire/gatherer.hpp"
#include "openwire/layout.hpp"
#include "openwire/modified_utf8.hpp"
#include "wire/utf8.hpp"

namespace roost::openwire {
namespace {

using namespace layout;

bool isAbsent(const auto&) { return false; }
bool isAbsent(const ConnectionId& id) { return id.value.empty(); }
bool isAbsent(const ProducerId& id) { return id.connection.empty(); }

class Writer {
 public:
  Writer(int version, Gatherer gatherer, std::string& spare) : version_(version), gatherer_(gatherer), spare_(spare) {}

  int version() const { return version_; }

  [[gnu::always_inline]] void operator()(auto&&... field) { (write(field), ...); }

  template <Object Type>
  void writeUnsizedFrame(const Type& command) {
    write(std::int32_t(0));
    // The layout takes what a reader can fill; a writer changes none of it.
    writeFields(const_cast<Type&>(command));  // NOLINT(cppcoreguidelines-pro-type-const-cast)
    gatherer_.flush();
  }

 private:
  [[gnu::always_inline]] void write(std::integral auto number) { gatherer_.addBigEndian(number); }
  [[gnu::always_inline]] bool present(bool is) {
    write(is);
    return is;
  }

  void write(MessageAck::Type type) { write(static_cast<std::int8_t>(type)); }
  void write(TransactionInfo::Operation operation) { write(static_cast<std::int8_t>(operation)); }
  void write(Header& header) { (*this)(header.commandId, header.responseRequired); }
  void write(Magic) { gatherer_.addBytes(magic); }

  [[gnu::always_inline]] void write(std::string_view text) {
    if (present(!text.empty())) writeText(text);
  }
  void writeText(std::string_view text) {
    const std::string_view encoded = wire::plainPrefix(text) == text.size() ? text : toModifiedUtf8(text, spare_);
    write(countOf<std::uint16_t>(encoded.size()));
    gatherer_.addBytes(encoded);
  }
  void write(Raw raw) {
    if (!present(!raw.bytes.empty())) return;
    write(countOf<std::int32_t>(raw.bytes.size()));
    gatherer_.addBytes(raw.bytes);
  }
  void write(Content content) {
    if (!present(content.bytes.has_value())) return;
    if (content.needsCount) write(countOf<std::int32_t>(sizeof(std::int32_t) + content.bytes->size()));
    write(countOf<std::int32_t>(content.bytes->size()));
    gatherer_.addBytes(*content.bytes);
  }
  void write(Exception& exception) {
    // An explanation may quote anything, and is better cut short than not sent. Each byte may grow to three.
    constexpr std::size_t longestText = std::numeric_limits<std::uint16_t>::max() / 3;
    if (present(!exception.className.empty())) (*this)(exception.className, exception.text.substr(0, longestText));
  }
  void write(roost_destination& destination) {
    if (!present(destination.kind != ROOST_NO_DESTINATION)) return;
    (*this)(static_cast<std::uint8_t>(destination.kind + destinationTypeOffset),
            std::string_view(destination.name.data, destination.name.size));
  }

  template <Object Type>
  void writeFields(Type& object) {
    if constexpr (std::same_as<Type, Message>) {
      write(static_cast<std::uint8_t>(object.type));
    } else {
      write(Type::typeId);
    }
    fields(*this, object);
  }
  void write(Object auto& object) {
    if (present(!isAbsent(object))) writeFields(object);
  }
  template <Object Type>
  void write(std::optional<Type>& object) {
    if (present(object.has_value())) writeFields(*object);
  }
  template <class... Types>
  void write(std::variant<Types...>& object) {
    std::visit([this](auto& alternative) { this->write(alternative); }, object);
  }

  template <class Type>
  [[gnu::always_inline]] void write(Unused<Type> unused) {
    write(unused.blank);
  }
  void write(std::monostate) { write(false); }
  void write(UnusedText) { write(false); }
  void write(UnusedBytes) { write(false); }
  void write(UnusedObject) { write(false); }
  void write(UnusedArray array) {
    if (present(array.present)) write(std::int16_t(0));
  }

  int version_;
  Gatherer gatherer_;
  std::string& spare_;
};

template <Object Type>
[[gnu::always_inline]] inline void writeFrame(const Type& command, int version, std::string& output) {
  const std::size_t start = output.size();
  Gatherer::Space space;
  std::string spare;
  try {
    Writer(version, {space, output}, spare).writeUnsizedFrame(command);
    patchNumber(countOf<std::int32_t>(output.size() - start - sizeof(std::int32_t)), start, output);
  } catch (...) {
    output.resize(start);
    throw;
  }
}

}  // namespace

void encode(const Command& command, int version, std::string& output) {
  std::visit([&](const auto& alternative) { writeFrame(alternative, version, output); }, command);
}

[[gnu::flatten]] void encode(const Message& message, int version, std::string& output) {
  writeFrame(message, version, output);
}

[[gnu::flatten]] void encode(const MessageDispatch& dispatch, int version, std::string& output) {
  writeFrame(dispatch, version, output);
}

}  // namespace roost::openwire
