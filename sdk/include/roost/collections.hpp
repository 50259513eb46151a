// Read-only views of encoded maps and lists (properties, map bodies, stream bodies), and how to write them.
// A view is valid as long as the message that it came from.
#pragma once

#include <roost/value.hpp>

#include <iterator>
#include <optional>

namespace roost {

/// One entry of a map.
struct Field {
  std::string_view name;
  Value value;

  static Field decode(std::string_view& input) {
    const std::string_view name = detail::take(input, detail::take<std::uint16_t>(input));
    return {name, Value::decode(input)};
  }

  /// Does not look for an earlier field of this name; `setField` does.
  void appendTo(std::string& output) const {
    if (!std::in_range<std::uint16_t>(name.size())) throw FormatError("a name is longer than 65,535 bytes");
    detail::append(output, static_cast<std::uint16_t>(name.size()));
    output.append(name);
    value.appendTo(output);
  }
};

namespace detail {
template <class Item>
class Sequence {
 public:
  class Iterator {
   public:
    using value_type = Item;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;
    explicit Iterator(std::string_view encoded) : rest_(encoded) { ++*this; }
    const Item& operator*() const { return item_; }
    const Item* operator->() const { return &item_; }
    Iterator& operator++() {
      ended_ = rest_.empty();
      if (!ended_) item_ = Item::decode(rest_);
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t) const { return ended_; }

   private:
    std::string_view rest_;
    Item item_;
    bool ended_ = true;
  };

  Sequence() = default;
  explicit Sequence(std::string_view encoded) : encoded_(encoded) {}
  Iterator begin() const { return Iterator(encoded_); }
  std::default_sentinel_t end() const { return {}; }
  bool empty() const { return encoded_.empty(); }
  std::string_view encoded() const { return encoded_; }

  /// Walks the whole sequence.
  std::size_t size() const {
    std::size_t count = 0;
    for (Iterator at = begin(); at != end(); ++at) ++count;
    return count;
  }

 private:
  std::string_view encoded_;
};
}  // namespace detail

class MapView : public detail::Sequence<Field> {
 public:
  static constexpr ValueType valueType = ValueType::Map;
  using Sequence::Sequence;

  std::optional<Value> find(std::string_view name) const {
    for (const Field& field : *this) {
      if (field.name == name) return field.value;
    }
    return std::nullopt;
  }

  bool contains(std::string_view name) const { return find(name).has_value(); }

  /// Empty when the name is absent or null. Throws FormatError when the value does not convert.
  template <class T>
  std::optional<T> get(std::string_view name) const {
    const std::optional<Value> value = find(name);
    if (!value || value->isNull()) return std::nullopt;
    try {
      return value->as<T>();
    } catch (const FormatError& error) {
      throw FormatError("\"" + std::string(name) + "\": " + error.what());
    }
  }
};

class ListView : public detail::Sequence<Value> {
 public:
  static constexpr ValueType valueType = ValueType::List;
  using Sequence::Sequence;

  /// The value at `index`, found by walking; iterate to read many. Empty past the end or when null.
  template <class T>
  std::optional<T> get(std::size_t index) const {
    for (const Value& value : *this) {
      if (index-- == 0) return value.isNull() ? std::nullopt : std::optional<T>(value.as<T>());
    }
    return std::nullopt;
  }
};

/// Removes a field from an encoded map, if it is there.
inline void eraseField(std::string& map, std::string_view name) {
  for (std::string_view rest = map; !rest.empty();) {
    const std::size_t start = map.size() - rest.size();
    if (Field::decode(rest).name != name) continue;
    map.erase(start, map.size() - rest.size() - start);
    return;
  }
}

/// Adds a field to an encoded map, or replaces it.
inline void setField(std::string& map, std::string_view name, const Value& value) {
  eraseField(map, name);
  Field{name, value}.appendTo(map);
}

}  // namespace roost
