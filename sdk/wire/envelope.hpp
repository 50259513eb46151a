// The envelope: a message as one run of bytes, the same on a ring, in the broker and in the journal, so that it is
// encoded once. Pure functions, for any thread. docs/journal.md gives the layout.
#pragma once

#include <roost/message.hpp>

#include <string>
#include <string_view>

namespace roost::wire {

/// How deep maps and lists may nest.
inline constexpr int maxNesting = 16;

/// Prepares a message for sending at `now`: sets its timestamp and default priority, and turns its time to live into
/// an expiration counted from when it is due.
void stamp(roost_message& message, Timestamp now);

/// Throws FormatError when a header is longer than 65,535 bytes.
std::size_t envelopeSize(const roost_message& message);

/// Writes envelopeSize(message) bytes. The delivery count, redelivered flag and time to live are not part of them.
void writeEnvelope(const roost_message& message, char* output);

void appendEnvelope(const roost_message& message, std::string& output);
std::string makeEnvelope(const roost_message& message);

/// A view into `envelope`. Checks every length and enumeration and throws FormatError; does not look inside the
/// properties or the body.
roost_message readEnvelope(std::string_view envelope);

/// Throws FormatError unless the properties, and a map or stream body, are well formed.
void checkCollections(const roost_message& message);

}  // namespace roost::wire
