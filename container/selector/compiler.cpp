#include "selector/compiler.hpp"

#include <algorithm>
#include <array>
#include <cassert>
#include <charconv>
#include <utility>

namespace roost::selector {
namespace {

// In the order of Header.
constexpr std::array<std::string_view, 14> headerNames{
    "JMSDeliveryMode",   "JMSPriority",    "JMSMessageID", "JMSTimestamp",  "JMSCorrelationID",
    "JMSType",           "JMSDestination", "JMSReplyTo",   "JMSExpiration", "JMSRedelivered",
    "JMSXDeliveryCount", "JMSXGroupID",    "JMSXGroupSeq", "JMSXUserID"};

char lower(char letter) { return static_cast<char>(letter | ' '); }

std::uint32_t lastIndex(const auto& items) { return static_cast<std::uint32_t>(items.size() - 1); }

}  // namespace

void Compiler::fail(const char* where, const std::string& what) const {
  const std::size_t column = characterCount({text_.data(), where}) + 1;
  throw SyntaxError("selector, column " + std::to_string(column) + ": " + what);
}

void Compiler::expected(const char* where, std::string_view what) const {
  const bool quotable = !lastToken_.empty() && lastToken_.size() <= 40;
  fail(where, "expected " + std::string(what) + (quotable ? " after \"" + std::string(lastToken_) + '"' : ""));
}

void Compiler::enter(std::string_view part) {
  if (++nesting_ > maxNesting) fail(part.data(), "it nests more than " + std::to_string(maxNesting) + " deep");
}

void Compiler::integer(std::string_view part) {
  std::string_view digits = part.substr(0, part.find_first_of("lL"));
  const int base = digits.size() < 2 || digits[0] != '0' ? 10 : lower(digits[1]) == 'x' ? 16 : 8;
  if (base == 16) digits.remove_prefix(2);
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, base);
  if (end != digits.end()) fail(part.data(), "a number that starts with 0 is octal, and has no digit 8 or 9");
  const std::uint64_t largest = std::uint64_t{INT64_MAX} + (lastToken_ == "-" ? 1 : 0);
  if (error != std::errc() || (base == 10 && value > largest)) fail(part.data(), "the number is too large for a long");
  pushConstant(Operation::Constant, Operand::of(static_cast<std::int64_t>(value)), Type::Number, part);
}

void Compiler::real(std::string_view part) {
  double value = 0;
  if (std::from_chars(part.begin(), part.end(), value).ec != std::errc()) {
    fail(part.data(), "the number is out of range for a double");
  }
  if (lower(part.back()) == 'f') value = static_cast<float>(value);
  pushConstant(Operation::Constant, Operand::of(value), Type::Number, part);
}

void Compiler::boolean(std::string_view part) {
  pushConstant(Operation::Constant, Operand::of(lower(part.front()) == 't'), Type::Condition, part);
}

void Compiler::null(std::string_view part) { pushConstant(Operation::Constant, Operand::null(), Type::Any, part); }

void Compiler::string(std::string_view part) {
  pushConstant(Operation::Constant, Operand::of(unquote(part)), Type::String, part);
}

void Compiler::identifier(std::string_view part) {
  const std::string_view name = part.starts_with('"') ? unquote(part) : program_.strings.emplace_back(part);
  const auto* header = std::ranges::find(headerNames, name);
  if (header == headerNames.end()) return pushConstant(Operation::Property, Operand::of(name), Type::Any, part);
  push({Operation::Header, static_cast<std::uint32_t>(header - headerNames.begin())}, Type::Any, part);
}

void Compiler::pattern(std::string_view part) {
  pattern_ = unquote(part);
  if (pattern_.size() > maxPatternBytes) {
    fail(part.data(), "the pattern is longer than " + std::to_string(maxPatternBytes) + " bytes");
  }
}

void Compiler::escape(std::string_view part) {
  escape_ = unquote(part);
  if (characterCount(escape_) != 1) fail(part.data(), "ESCAPE takes a single character");
}

void Compiler::apply(Operation operation) {
  using enum Operation;
  switch (operation) {
    case JumpIfFalse:
    case JumpIfTrue:
      jumps_.push_back(program_.instructions.size());
      return program_.instructions.push_back({operation});
    case And:
    case Or:
      reduce({operation}, 2, Type::Condition, Type::Condition);
      program_.instructions[jumps_.back()].argument = lastIndex(program_.instructions) + 1;
      return jumps_.pop_back();
    case In:
      std::ranges::sort(program_.sets.back());
      return reduce({In, lastIndex(program_.sets)}, 1, Type::String, Type::Condition);
    case Like:
      program_.patterns.emplace_back(pattern_, std::exchange(escape_, {}));
      return reduce({Like, lastIndex(program_.patterns)}, 1, Type::String, Type::Condition);
    case Not: return reduce({operation}, 1, Type::Condition, Type::Condition);
    case Plus:
    case Minus: return reduce({operation}, 1, Type::Number, Type::Number);
    case IsNull: return reduce({operation}, 1, Type::Any, Type::Condition);
    case Between:
    case NotBetween: return reduce({operation}, 3, Type::Number, Type::Condition);
    case Equal:
    case NotEqual: return reduce({operation}, 2, Type::Any, Type::Condition);
    default: return reduce({operation}, 2, Type::Number, operation < Equal ? Type::Number : Type::Condition);
  }
}

void Compiler::finish() {
  if (!stack_.empty()) require(stack_.back(), Type::Condition);
}

void Compiler::push(Instruction instruction, Type type, std::string_view part) {
  assert(stack_.size() < maxStack);
  program_.instructions.push_back(instruction);
  stack_.push_back({type, part.data()});
}

void Compiler::pushConstant(Operation operation, Operand constant, Type type, std::string_view part) {
  program_.constants.push_back(constant);
  push({operation, lastIndex(program_.constants)}, type, part);
}

void Compiler::require(const Expression& expression, Type type) const {
  if (type == Type::Any || expression.type == Type::Any || expression.type == type) return;
  constexpr std::array names{"", "a condition", "a number", "a string"};
  fail(expression.start,
       std::string("expected ") + names[std::size_t(type)] + ", not " + names[std::size_t(expression.type)]);
}

void Compiler::reduce(Instruction instruction, std::size_t operands, Type takes, Type gives) {
  const std::size_t first = stack_.size() - operands;
  for (std::size_t index = first; index < stack_.size(); ++index) require(stack_[index], takes);
  stack_.resize(first + 1);
  stack_.back().type = gives;
  program_.instructions.push_back(instruction);
}

std::string_view Compiler::unquote(std::string_view quoted) {
  std::string& text = program_.strings.emplace_back();
  for (std::size_t at = 1; at + 1 < quoted.size(); ++at) {
    text += quoted[at];
    if (quoted[at] == quoted.front()) ++at;
  }
  return text;
}

}  // namespace roost::selector
