// A compiled selector: instructions for a stack machine, in postfix order. Private to this module.
#pragma once

#include "selector/like.hpp"
#include "selector/selector.hpp"

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

namespace roost::selector {

inline constexpr std::size_t maxTextBytes = 65'535;  // what OpenWire can carry
inline constexpr std::size_t maxPatternBytes = 1'024;
inline constexpr std::size_t maxNesting = 100;

/// Each level of nesting leaves at most six operands waiting: `a OR b AND c BETWEEN d AND e + f * (`.
inline constexpr std::size_t maxStack = 6 * (maxNesting + 1) + 1;

/// Trivial, so that the machine's stack costs nothing to set up.
struct Operand {
  /// Null is also UNKNOWN. Opaque (bytes, a map, a list) is not null, and equals nothing.
  enum class Type : std::uint8_t { Null, Boolean, Integer, Real, String, Opaque };

  Type type;
  union {
    bool truth;
    std::int64_t integer;
    double real;
    roost_bytes string;
  };

  static Operand null() { return {.type = Type::Null, .integer = 0}; }
  static Operand of(bool value) { return {.type = Type::Boolean, .truth = value}; }
  static Operand of(std::int64_t value) { return {.type = Type::Integer, .integer = value}; }
  static Operand of(double value) { return {.type = Type::Real, .real = value}; }
  static Operand of(std::string_view value) { return {.type = Type::String, .string = {value.data(), value.size()}}; }

  bool isNumber() const { return type == Type::Integer || type == Type::Real; }
  bool is(bool value) const { return type == Type::Boolean && truth == value; }
  double number() const { return type == Type::Real ? real : static_cast<double>(integer); }
  std::string_view text() const { return {string.data, string.size}; }
};

/// The identifiers that name something other than a property.
enum class Header : std::uint8_t {
  DeliveryMode,
  Priority,
  MessageId,
  Timestamp,
  CorrelationId,
  Type,
  Destination,
  ReplyTo,
  Expiration,
  Redelivered,
  DeliveryCount,
  GroupId,
  GroupSequence,
  UserId
};

enum class Operation : std::uint8_t {
  // These push an operand.
  Constant,
  Property,  // the argument is the constant that names it
  Header,
  // These go to the argument if the top operand decides an AND or an OR.
  JumpIfFalse,
  JumpIfTrue,
  // These replace the top operand.
  Not,
  Plus,
  Minus,
  IsNull,
  In,
  Like,
  // These replace the top three.
  Between,
  NotBetween,
  // These replace the top two.
  And,
  Or,
  Add,
  Subtract,
  Multiply,
  Divide,
  Remainder,
  Equal,
  NotEqual,
  Less,
  LessOrEqual,
  Greater,
  GreaterOrEqual
};

struct Instruction {
  Operation operation;
  std::uint32_t argument = 0;
};

struct Program {
  std::vector<Instruction> instructions;
  std::vector<Operand> constants;
  std::vector<std::vector<std::string_view>> sets;  // each sorted
  std::vector<LikePattern> patterns;
  std::deque<std::string> strings;  // owns the text of constants and sets
  bool stringsConvert = false;
};

/// Fills an empty program; blank text leaves it so. Throws SyntaxError.
void parse(std::string_view text, Program& program);

}  // namespace roost::selector
