// Turns what the grammar recognises into a Program, and refuses operands of the wrong type. Private to this module.
#pragma once

#include "selector/program.hpp"

namespace roost::selector {

/// The grammar calls each member with the part of the text that it has just matched.
class Compiler {
 public:
  Compiler(std::string_view text, Program& program) : text_(text), program_(program) {}

  [[noreturn]] void fail(const char* where, const std::string& what) const;
  [[noreturn]] void expected(const char* where, std::string_view what) const;

  void token(std::string_view part) { lastToken_ = part; }
  void enter(std::string_view part);
  void leave(std::string_view /*part*/) { --nesting_; }

  void integer(std::string_view part);
  void real(std::string_view part);
  void boolean(std::string_view part);
  void null(std::string_view part);
  void string(std::string_view part);
  void identifier(std::string_view part);

  void beginSet(std::string_view /*part*/) { program_.sets.emplace_back(); }
  void setMember(std::string_view part) { program_.sets.back().push_back(unquote(part)); }
  void pattern(std::string_view part);
  void escape(std::string_view part);

  /// Any operation but those that push an operand.
  void apply(Operation operation);
  void finish();

 private:
  enum class Type { Any, Condition, Number, String };

  struct Expression {
    Type type;
    const char* start;
  };

  void push(Instruction instruction, Type type, std::string_view part);
  void pushConstant(Operation operation, Operand constant, Type type, std::string_view part);
  void require(const Expression& expression, Type type) const;
  void reduce(Instruction instruction, std::size_t operands, Type takes, Type gives);
  std::string_view unquote(std::string_view quoted);

  std::string_view text_;
  Program& program_;
  std::vector<Expression> stack_;   // mirrors the machine's
  std::vector<std::size_t> jumps_;  // those still without a target
  std::string_view lastToken_;
  std::string_view pattern_;
  std::string_view escape_;
  std::size_t nesting_ = 0;
};

}  // namespace roost::selector
