// What the client throws when the broker refuses or cannot be reached. A mistake in a call is a std::logic_error.
#pragma once

#include <stdexcept>
#include <string>

namespace roost::client {

class Error : public std::runtime_error {
 public:
  enum class Cause {
    Disconnected,  ///< cannot connect, or the connection is lost for good
    Closed,        ///< the object, or what it was made from, is closed
    Security,      ///< the login, a right or a certificate
    InvalidDestination,
    InvalidSelector,
    InvalidClientId,
    InvalidMessage,
    Limit,
    RolledBack,  ///< commit() took no effect
    InDoubt,     ///< the answer to commit() was lost: it took effect wholly or not at all
    Timeout,
    Refused  ///< for another reason, which what() gives
  };

  Error(Cause cause, const std::string& text) : std::runtime_error(text), cause_(cause) {}
  Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

}  // namespace roost::client
