// Runs a Program against a message.
#include "selector/program.hpp"

#include <roost/message.hpp>

#include <strings.h>

#include <algorithm>
#include <cmath>
#include <compare>

namespace roost::selector {
namespace {

using Type = Operand::Type;

Operand fromValue(const Value& value) {
  if (value.isInteger()) return Operand::of(value.as<std::int64_t>());
  switch (value.type()) {
    case ValueType::Null: return Operand::null();
    case ValueType::Bool: return Operand::of(value.as<bool>());
    case ValueType::Float:
    case ValueType::Double: return Operand::of(value.as<double>());
    case ValueType::String: return Operand::of(value.payload());
    default: return {.type = Type::Opaque, .integer = 0};
  }
}

Operand property(const roost_message& message, std::string_view name) {
  const std::optional<Value> value = Message(message).properties().find(name);
  return value ? fromValue(*value) : Operand::null();
}

Operand fromHeader(roost_bytes text) { return text.size == 0 ? Operand::null() : Operand::of(detail::view(text)); }

Operand spell(const roost_destination& destination, std::string& buffer) {
  if (destination.kind == ROOST_NO_DESTINATION) return Operand::null();
  buffer.assign(detail::destinationSchemes.at(destination.kind)).append(detail::view(destination.name));
  return Operand::of(std::string_view(buffer));
}

Operand header(const roost_message& message, Header which) {
  using namespace std::string_view_literals;
  thread_local std::string destination;
  thread_local std::string replyTo;
  switch (which) {
    case Header::DeliveryMode: return Operand::of(Message(message).persistent() ? "PERSISTENT"sv : "NON_PERSISTENT"sv);
    case Header::Priority: return Operand::of(std::int64_t{message.priority});
    case Header::MessageId: return fromHeader(message.id);
    case Header::Timestamp: return Operand::of(message.timestamp_ms);
    case Header::CorrelationId: return fromHeader(message.correlation_id);
    case Header::Type: return fromHeader(message.type);
    case Header::Destination: return spell(message.destination, destination);
    case Header::ReplyTo: return spell(message.reply_to, replyTo);
    case Header::Expiration: return Operand::of(message.expiration_ms);
    case Header::Redelivered: return Operand::of(Message(message).redelivered());
    case Header::DeliveryCount: return Operand::of(std::max<std::int64_t>(message.delivery_count, 1));
    case Header::GroupId: return fromHeader(message.group);
    case Header::GroupSequence: return Operand::of(std::int64_t{message.group_sequence});
    case Header::UserId: return fromHeader(message.user);
  }
  return Operand::null();
}

template <class Number>
bool spells(std::string_view text, Number& number) {
  if (text.starts_with('+')) text.remove_prefix(1);
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end();
}

bool spells(std::string_view text, const char* word) {
  return text.size() == std::strlen(word) && ::strncasecmp(text.data(), word, text.size()) == 0;
}

/// Turns a string that spells a number or a boolean into that.
void convert(Operand& operand) {
  if (operand.type != Type::String) return;
  const std::string_view text = operand.text();
  if (std::int64_t integer = 0; spells(text, integer)) {
    operand = Operand::of(integer);
  } else if (double real = 0; spells(text, real)) {
    operand = Operand::of(real);
  } else if (spells(text, "true") || spells(text, "false")) {
    operand = Operand::of(text.size() == 4);
  }
}

/// AND is decided by a false operand and OR by a true one. Anything but a boolean counts as UNKNOWN.
Operand join(bool decisive, const Operand& left, const Operand& right) {
  if (left.is(decisive) || right.is(decisive)) return Operand::of(decisive);
  return left.is(!decisive) && right.is(!decisive) ? Operand::of(!decisive) : Operand::null();
}

/// Wraps on overflow, as Java does. Empty when the result is no integer.
std::optional<std::int64_t> calculate(Operation operation, std::int64_t left, std::int64_t right) {
  const auto bits = static_cast<std::uint64_t>(left);
  if (operation == Operation::Add) return bits + right;
  if (operation == Operation::Subtract) return bits - right;
  if (operation == Operation::Multiply) return bits * right;
  if (right == 0 || right == -1) return std::nullopt;  // either can trap
  if (operation == Operation::Remainder) return left % right;
  return left % right == 0 ? std::optional(left / right) : std::nullopt;
}

Operand calculate(Operation operation, const Operand& left, const Operand& right) {
  if (!left.isNumber() || !right.isNumber()) return Operand::null();
  if (left.type == Type::Integer && right.type == Type::Integer) {
    if (const auto exact = calculate(operation, left.integer, right.integer)) return Operand::of(*exact);
  }
  switch (operation) {
    case Operation::Add: return Operand::of(left.number() + right.number());
    case Operation::Subtract: return Operand::of(left.number() - right.number());
    case Operation::Multiply: return Operand::of(left.number() * right.number());
    case Operation::Divide: return Operand::of(left.number() / right.number());
    default: return Operand::of(std::fmod(left.number(), right.number()));
  }
}

bool holds(Operation comparison, std::partial_ordering order) {
  switch (comparison) {
    case Operation::Equal: return std::is_eq(order);
    case Operation::NotEqual: return std::is_neq(order);
    case Operation::Less: return std::is_lt(order);
    case Operation::LessOrEqual: return std::is_lteq(order);
    case Operation::Greater: return std::is_gt(order);
    default: return std::is_gteq(order);
  }
}

bool isEquality(Operation operation) { return operation == Operation::Equal || operation == Operation::NotEqual; }

/// Unlike types compare FALSE, and only numbers have an order.
Operand compare(Operation comparison, const Operand& left, const Operand& right) {
  if (left.type == Type::Null || right.type == Type::Null) return Operand::null();
  if (left.isNumber() && right.isNumber()) {
    const bool exact = left.type == Type::Integer && right.type == Type::Integer;
    return Operand::of(holds(comparison, exact ? left.integer <=> right.integer : left.number() <=> right.number()));
  }
  if (left.type != right.type || left.type == Type::Opaque || !isEquality(comparison)) return Operand::of(false);
  const bool same = left.type == Type::String ? left.text() == right.text() : left.truth == right.truth;
  return Operand::of(same == (comparison == Operation::Equal));
}

class Machine {
 public:
  Machine(const Program& program, const roost_message& message) : program_(program), message_(message) {}

  bool run() {
    for (std::size_t next = 0; next < program_.instructions.size();) {
      const auto [operation, argument] = program_.instructions[next++];
      switch (operation) {
        case Operation::Constant: *end_++ = program_.constants[argument]; break;
        case Operation::Property: *end_++ = property(message_, program_.constants[argument].text()); break;
        case Operation::Header: *end_++ = header(message_, static_cast<Header>(argument)); break;
        case Operation::JumpIfFalse:
        case Operation::JumpIfTrue:
          if (converted(end_[-1]).is(operation == Operation::JumpIfTrue)) next = argument;
          break;
        case Operation::Between:
        case Operation::NotBetween:
          end_ -= 2;
          end_[-1] = between(operation, converted(end_[-1]), converted(end_[0]), converted(end_[1]));
          break;
        default:
          if (operation < Operation::And) {
            end_[-1] = unary(operation, argument, end_[-1]);
          } else {
            --end_;
            end_[-1] = binary(operation, end_[-1], end_[0]);
          }
      }
    }
    return converted(end_[-1]).is(true);
  }

 private:
  Operand& converted(Operand& operand) const {
    if (program_.stringsConvert) convert(operand);
    return operand;
  }

  Operand unary(Operation operation, std::uint32_t argument, Operand& operand) const {
    const bool isString = operand.type == Type::String;
    switch (operation) {
      case Operation::IsNull: return Operand::of(operand.type == Type::Null);
      case Operation::Not:
        return converted(operand).type == Type::Boolean ? Operand::of(!operand.truth) : Operand::null();
      case Operation::In:
        if (!isString) return Operand::null();
        return Operand::of(std::ranges::binary_search(program_.sets[argument], operand.text()));
      case Operation::Like:
        if (operand.type == Type::Null) return operand;
        return Operand::of(isString && program_.patterns[argument].matches(operand.text()));
      default:
        return calculate(Operation::Multiply, converted(operand),
                         Operand::of(std::int64_t{operation == Operation::Minus ? -1 : 1}));
    }
  }

  Operand binary(Operation operation, Operand& left, Operand& right) const {
    if (program_.stringsConvert && !(isEquality(operation) && left.type == right.type)) {
      convert(left);
      convert(right);
    }
    if (operation >= Operation::Equal) return compare(operation, left, right);
    if (operation >= Operation::Add) return calculate(operation, left, right);
    return join(operation == Operation::Or, left, right);
  }

  static Operand between(Operation operation, const Operand& value, const Operand& low, const Operand& high) {
    if (operation == Operation::NotBetween) {
      return join(true, compare(Operation::Less, value, low), compare(Operation::Greater, value, high));
    }
    return join(false, compare(Operation::GreaterOrEqual, value, low), compare(Operation::LessOrEqual, value, high));
  }

  const Program& program_;
  const roost_message& message_;
  std::array<Operand, maxStack> stack_;
  Operand* end_ = stack_.data();
};

}  // namespace

Selector::Selector(std::string_view text, bool stringsConvert) {
  if (text.empty()) return;
  auto program = std::make_shared<Program>();
  program->stringsConvert = stringsConvert;
  parse(text, *program);
  if (!program->instructions.empty()) program_ = std::move(program);
}

bool Selector::matches(const roost_message& message) const { return matchesAll() || Machine(*program_, message).run(); }

}  // namespace roost::selector
