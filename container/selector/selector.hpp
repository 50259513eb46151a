// A JMS message selector: parsed once, then evaluated against messages. Immutable, so usable from any thread.
#pragma once

#include <roost/abi.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

namespace roost::selector {

/// Its text names the column: `selector, column 9: expected a value after "="`.
class SyntaxError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Program;

class Selector {
 public:
  /// Matches every message.
  Selector() = default;

  /// Blank text matches every message. With `stringsConvert`, as STOMP needs, a string converts to the type of the
  /// other operand. Throws SyntaxError.
  explicit Selector(std::string_view text, bool stringsConvert = false);

  bool matchesAll() const { return program_ == nullptr; }

  /// True only when the expression is TRUE; FALSE and UNKNOWN both exclude the message.
  bool matches(const roost_message& message) const;

 private:
  std::shared_ptr<const Program> program_;
};

}  // namespace roost::selector
