#include "openwire/primitives.hpp"

#include "openwire/big_endian.hpp"
#include "openwire/gatherer.hpp"
#include "openwire/modified_utf8.hpp"
#include "wire/envelope.hpp"
#include "wire/utf8.hpp"

namespace roost::openwire {
namespace {

enum class Tag : std::uint8_t {
  Null,
  Bool,
  Int8,
  Char16,
  Int16,
  Int32,
  Int64,
  Double,
  Float,
  String,
  Bytes,
  Map,
  List,
  LongString
};

void checkDepth(int depth) {
  if (depth >= wire::maxNesting) {
    throw FormatError("maps and lists are nested more than " + std::to_string(wire::maxNesting) + " deep");
  }
}

class CollectionReader {
 public:
  CollectionReader(std::string_view input, std::string& output) : input_(input), output_(space_, output) {}

  bool ended() const { return input_.empty(); }
  void finish() { output_.flush(); }

  // Each entry takes input, so a false count ends at the end of the input and allocates nothing.
  void fields(int depth) {
    checkDepth(depth);
    for (auto count = takeNumber<std::int32_t>(input_); count > 0; --count) {
      const std::string_view name = text<std::uint16_t>();
      output_.addNative(static_cast<std::uint16_t>(name.size()));
      output_.addBytes(name);
      value(depth);
    }
  }

  void value(int depth) {
    switch (detail::take<Tag>(input_)) {
      case Tag::Null: return add(nullptr);
      case Tag::Bool: return add(takeNumber<std::int8_t>(input_) != 0);
      case Tag::Int8: return add(takeNumber<std::int8_t>(input_));
      case Tag::Char16: return add(static_cast<char16_t>(takeNumber<std::uint16_t>(input_)));
      case Tag::Int16: return add(takeNumber<std::int16_t>(input_));
      case Tag::Int32: return add(takeNumber<std::int32_t>(input_));
      case Tag::Int64: return add(takeNumber<std::int64_t>(input_));
      case Tag::Double: return add(std::bit_cast<double>(takeNumber<std::int64_t>(input_)));
      case Tag::Float: return add(std::bit_cast<float>(takeNumber<std::int32_t>(input_)));
      case Tag::String: return addCounted(ValueType::String, text<std::uint16_t>());
      case Tag::LongString: return addCounted(ValueType::String, text<std::uint32_t>());
      case Tag::Bytes: return addCounted(ValueType::Bytes, takeCounted<std::uint32_t>(input_));
      case Tag::Map: return nested(ValueType::Map, depth + 1);
      case Tag::List: return nested(ValueType::List, depth + 1);
    }
    throw FormatError("a value has an unknown type");
  }

 private:
  void add(const Value& value) { value.appendTo(output_.flush()); }

  // As Value::appendTo writes it.
  void addCounted(ValueType type, std::string_view payload) {
    output_.addNative(static_cast<std::uint8_t>(type));
    output_.addNative(countOf<std::uint32_t>(payload.size()));
    output_.addBytes(payload);
  }

  template <class Count>
  std::string_view text() {
    return fromModifiedUtf8(takeCounted<Count>(input_), spare_);
  }

  void nested(ValueType type, int depth) {
    addCounted(type, {});
    const std::size_t start = output_.flush().size();
    if (type == ValueType::Map) {
      fields(depth);
    } else {
      checkDepth(depth);
      for (auto count = takeNumber<std::int32_t>(input_); count > 0; --count) value(depth);
    }
    std::string& whole = output_.flush();
    const auto size = countOf<std::uint32_t>(whole.size() - start);
    std::memcpy(whole.data() + start - sizeof size, &size, sizeof size);
  }

  std::string_view input_;
  Gatherer::Space space_;
  Gatherer output_;
  std::string spare_;
};

class CollectionWriter {
 public:
  explicit CollectionWriter(std::string& output) : output_(space_, output) {}

  void finish() { output_.flush(); }

  template <class Collection>
  void countedItems(Collection collection, int depth) {
    checkDepth(depth);
    const std::size_t start = output_.flush().size();
    std::int32_t count = 0;
    output_.addBigEndian(count);
    for (const auto& entry : collection) {
      item(entry, depth);
      ++count;
    }
    patchNumber(count, start, output_.flush());
  }

  void item(const Field& field, int depth) {
    counted<std::uint16_t>(toModifiedUtf8(field.name, spare_));
    // Java reads the strings of an outermost map as ordinary UTF-8, and all others as modified.
    if (depth == 0 && field.value.type() == ValueType::String && wire::isUtf8(field.value.payload())) {
      return text(field.value.payload());
    }
    item(field.value, depth);
  }

  void item(const Value& value, int depth) {
    switch (value.type()) {
      case ValueType::Null: return tag(Tag::Null);
      case ValueType::Bool: return number(Tag::Bool, static_cast<std::int8_t>(value.as<bool>()));
      case ValueType::Int8: return number(Tag::Int8, value.as<std::int8_t>());
      case ValueType::Char16: return number(Tag::Char16, static_cast<std::uint16_t>(value.as<char16_t>()));
      case ValueType::Int16: return number(Tag::Int16, value.as<std::int16_t>());
      case ValueType::Int32: return number(Tag::Int32, value.as<std::int32_t>());
      case ValueType::Int64: return number(Tag::Int64, value.as<std::int64_t>());
      case ValueType::Double: return number(Tag::Double, std::bit_cast<std::int64_t>(value.as<double>()));
      case ValueType::Float: return number(Tag::Float, std::bit_cast<std::int32_t>(value.as<float>()));
      case ValueType::String: return text(toModifiedUtf8(value.payload(), spare_));
      case ValueType::Bytes: tag(Tag::Bytes); return counted<std::int32_t>(value.payload());
      case ValueType::Map: tag(Tag::Map); return countedItems(value.as<MapView>(), depth + 1);
      case ValueType::List: tag(Tag::List); return countedItems(value.as<ListView>(), depth + 1);
    }
  }

 private:
  void tag(Tag type) { output_.addNative(static_cast<std::uint8_t>(type)); }

  void number(Tag type, std::integral auto value) {
    tag(type);
    output_.addBigEndian(value);
  }

  template <class Count>
  void counted(std::string_view bytes) {
    output_.addBigEndian(countOf<Count>(bytes.size()));
    output_.addBytes(bytes);
  }

  // Java reads a short string's count as signed.
  void text(std::string_view encoded) {
    const bool isShort = std::in_range<std::int16_t>(encoded.size());
    tag(isShort ? Tag::String : Tag::LongString);
    isShort ? counted<std::int16_t>(encoded) : counted<std::int32_t>(encoded);
  }

  Gatherer::Space space_;
  Gatherer output_;
  std::string spare_;
};

}  // namespace

void readPrimitiveMap(std::string_view input, std::string& map) {
  if (input.empty()) return;
  CollectionReader reader(input, map);
  reader.fields(0);
  reader.finish();
}

void readStream(std::string_view input, std::string& list) {
  CollectionReader reader(input, list);
  while (!reader.ended()) reader.value(0);
  reader.finish();
}

void writePrimitiveMap(MapView map, std::string& output) {
  CollectionWriter writer(output);
  writer.countedItems(map, 0);
  writer.finish();
}

void writeStream(ListView list, std::string& output) {
  CollectionWriter writer(output);
  for (const Value& value : list) writer.item(value, 0);
  writer.finish();
}

}  // namespace roost::openwire
