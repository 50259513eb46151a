// The commands that send and receive messages, as clients of the home's container or of the broker at --url.
#pragma once

#include "cli/command.hpp"

#include <roost/client.hpp>

namespace roost::cli {

int sendMessages(const Invocation& invocation);
int receiveMessages(const Invocation& invocation);
int browseMessages(const Invocation& invocation);
int requestReply(const Invocation& invocation);

client::Connection connectToBroker(const Invocation& invocation, std::string clientId = {});
Destination destinationOf(const Invocation& invocation);

/// Appends the body, or with `asJson` the whole message, and a line end.
void appendLine(const Message& message, bool asJson, std::string& output);

}  // namespace roost::cli
