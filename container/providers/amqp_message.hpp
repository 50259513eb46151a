// Between a roost_message and the properties and body of an AMQP message; docs/providers.md gives the mapping. One
// thread at a time for each object.
#pragma once

#include "json/message_json.hpp"

#include <amqp.h>

#include <forward_list>
#include <vector>

namespace roost::providers {

inline amqp_bytes_t amqpBytes(std::string_view text) { return {text.size(), const_cast<char*>(text.data())}; }
inline std::string_view textOf(amqp_bytes_t bytes) { return {static_cast<const char*>(bytes.bytes), bytes.len}; }

/// A name or header, which AMQP limits to 255 bytes. Throws FormatError, naming it as `what`.
amqp_bytes_t shortString(std::string_view text, const char* what);

/// A message ready to publish. It borrows from the roost_message.
class AmqpMessage {
 public:
  /// Throws FormatError for what AMQP cannot carry.
  explicit AmqpMessage(const roost_message& message);
  AmqpMessage(const AmqpMessage&) = delete;
  AmqpMessage& operator=(const AmqpMessage&) = delete;

  amqp_basic_properties_t properties{};
  amqp_bytes_t body{};

 private:
  void set(amqp_flags_t flag, amqp_bytes_t& member, std::string_view text, const char* what);
  void addHeader(std::string_view name, const Value& value);
  void setBody(const roost_message& message);
  amqp_field_value_t convert(const Value& value);

  std::vector<amqp_table_entry_t> headers_;
  std::forward_list<std::vector<amqp_table_entry_t>> tables_;
  std::forward_list<std::vector<amqp_field_value_t>> arrays_;
  std::forward_list<std::string> texts_;
};

class AmqpReader {
 public:
  /// Reads any message. The result has no destination, and borrows from the argument and from this object.
  roost_message read(const amqp_message_t& message);

 private:
  bool takeHeader(const Field& header, roost_message& message);
  void readBody(const amqp_basic_properties_t& properties, roost_message& message);
  roost_bytes repaired(std::string_view text);

  std::string properties_;
  std::string_view kind_;
  std::forward_list<std::string> texts_;
  json::MessageParser parser_;
};

}  // namespace roost::providers
