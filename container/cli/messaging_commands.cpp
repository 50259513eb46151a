#include "cli/messaging.hpp"
#include "config/secret.hpp"
#include "platform/file_descriptor.hpp"

#include <unistd.h>

#include <cstdlib>

namespace roost::cli {
namespace {

using Options = std::vector<Option>;

Options operator+(Options first, const Options& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string passwordOf(const Invocation& invocation) {
  if (invocation.has("--password-file")) {
    return config::Secret{config::Secret::Source::File, invocation.text("--password-file")}.read({});
  }
  const char* const variable = std::getenv("ROOST_PASSWORD");
  return invocation.text("--password", variable != nullptr && invocation.has("--user") ? variable : "");
}

}  // namespace

client::Connection connectToBroker(const Invocation& invocation, std::string clientId) {
  const client::ConnectionOptions options{
      .user = invocation.text("--user"),
      .password = passwordOf(invocation),
      .clientId = std::move(clientId),
      .tls = {invocation.text("--ca-file"), invocation.text("--cert-file"), invocation.text("--key-file")}};
  if (invocation.has("--url")) return client::Connection(invocation.text("--url"), options);
  try {
    return client::Connection("unix://" + invocation.home().string(), options);
  } catch (const client::Error& error) {
    if (error.cause() != client::Error::Cause::Disconnected) throw;
    const std::string socket = invocation.home() / "roost.sock";
    if (::access(socket.c_str(), W_OK) != 0 && errno == EACCES) platform::throwErrno("cannot reach " + socket);
    throw std::runtime_error(std::string("no container answers: ") + error.what() +
                             "; start one with \"roost run\", or give --home or --url");
  }
}

Destination destinationOf(const Invocation& invocation) {
  Destination destination = Destination::parse(invocation.text("DEST"));
  if (destination.name().empty()) throw std::invalid_argument("the destination has no name");
  return destination;
}

Commands messagingCommands() {
  const Option destination{"DEST", "", "orders or queue://orders for a queue, topic://prices for a topic", true};
  const Option count{"--count", "N", "Stop after N messages"};
  const Option selector{"--selector", "S", "Only the messages that match this JMS selector"};
  const Option printJson{"--json", "", "Print each message whole, as one line of JSON"};
  const Options message{
      {"--file", "FILE", "Send a whole file as one message: text if it is UTF-8, else bytes; - for standard input"},
      {"--bytes", "", "Send bytes messages, not text"},
      {"--property", "K=V", "A string property; K:TYPE=V for boolean, byte, short, int, long, float or double", false,
       true},
      {"--group", "G", "The message group, whose messages are handled in order"},
      {"--priority", "N", "From 0 to 9; 4 by default"},
      {"--ttl", "D", "The time to live, such as 30s"},
      {"--delay", "D", "Deliver after this long"},
      {"--dedup-id", "S", "Drop a repeat of this id; with many messages, the Nth has the id S-N"},
      {"--correlation-id", "S", "The correlation id"},
      {"--type", "S", "The message's type"},
      {"--non-persistent", "", "Do not keep it across a restart"}};
  const Options connection{
      {"--url", "URL", "Another Roost or an ActiveMQ: tcp://HOST:PORT, ssl://HOST:PORT or failover:(URL,URL)"},
      {"--user", "NAME", "Log in as this user, with the password in ROOST_PASSWORD or --password-file"},
      {"--password-file", "FILE", "Read the password from this file"},
      {"--password", "TEXT", "The password, which other users of this machine can then see"},
      {"--ca-file", "FILE", "For ssl://, trust these PEM certificates in place of the system's"},
      {"--cert-file", "FILE", "For ssl://, present this PEM certificate"},
      {"--key-file", "FILE", "The key of --cert-file, if it is not in that file"}};

  return {
      {"send",
       "Send messages, and wait until all are confirmed",
       Options{destination,
               {"TEXT", "", "The body of one message"},
               {"--lines", "FILE", "Send each line that is not blank; - for standard input"},
               {"--json", "", "The input is what receive --json prints; read from standard input by default"},
               {"--new-ids", "", "With --json, give the messages new ids and timestamps"},
               {"--reply-to", "DEST", "Where a reply should go"}} +
           message + connection,
       {"roost send orders 'one book'", "roost send orders --lines orders.txt --property region=EU",
        "roost send topic://prices 42 --property cents:int=4200 --ttl 1m", "roost send orders --json < exported.jsonl"},
       sendMessages},
      {"receive",
       "Print messages, one a line, and then acknowledge them",
       Options{destination,
               count,
               {"--timeout", "D", "Stop after this long with no message; by default, wait until interrupted"},
               selector,
               printJson,
               {"--durable", "NAME", "Receive from a topic through this durable subscription, making it if need be"},
               {"--client-id", "ID", "The subscription's client id; by default its name"}} +
           connection,
       {"roost receive invoices --count 1", "roost receive orders --timeout 1s --selector \"region = 'EU'\"",
        "roost receive orders --json --timeout 5s --url tcp://old-broker:61616 > exported.jsonl"},
       receiveMessages},
      {"browse",
       "Print a queue's messages without taking them",
       Options{{"DEST", "", "A queue", true}, count, selector, printJson} + connection,
       {"roost browse orders --count 10", "roost browse DLQ.orders --json | jq .properties.roostDeadReason"},
       browseMessages},
      {"request",
       "Send a message and print the reply",
       Options{destination,
               {"TEXT", "", "The body of the request"},
               {"--timeout", "D", "Fail after this long with no reply; 30s by default"},
               {"--json", "", "Print the reply whole, as one line of JSON"}} +
           message + connection,
       {"roost request quotes ACME", "roost request quotes ACME --timeout 2s --json"},
       requestReply},
  };
}

}  // namespace roost::cli
