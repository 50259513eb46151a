// The exceptions that OpenWire clients are told of. A client builds the class that is named, so names come only from
// this file and never from another client. Pure values; private to this module.
#pragma once

#include "broker/types.hpp"

namespace roost::protocols {

struct JavaError {
  std::string_view className;
  std::string text;
};

inline constexpr std::string_view ioException = "java.io.IOException";
inline constexpr std::string_view limitException = "javax.jms.ResourceAllocationException";
inline constexpr std::string_view jmsException = "javax.jms.JMSException";
inline constexpr std::string_view rolledBackException = "javax.jms.TransactionRolledBackException";
inline constexpr std::string_view securityException = "java.lang.SecurityException";

inline JavaError toJava(const broker::Refusal& refusal) {
  using Cause = broker::Refusal::Cause;
  switch (refusal.cause()) {
    case Cause::InvalidDestination: return {"javax.jms.InvalidDestinationException", refusal.what()};
    case Cause::InvalidSelector: return {"javax.jms.InvalidSelectorException", refusal.what()};
    case Cause::InvalidClientId: return {"javax.jms.InvalidClientIDException", refusal.what()};
    case Cause::InvalidMessage: return {"javax.jms.MessageFormatException", refusal.what()};
    case Cause::Forbidden: return {securityException, refusal.what()};
    case Cause::Limit: return {limitException, refusal.what()};
    default: return {jmsException, refusal.what()};
  }
}

inline JavaError noXa() {
  // The client reads the code from the end of the text; 100 is XA_RBROLLBACK.
  return {"javax.transaction.xa.XAException",
          "Roost has no XA transactions; use a transacted session instead. xaErrorCode:100"};
}

}  // namespace roost::protocols
