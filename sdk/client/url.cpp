#include "client/url.hpp"

#include <boost/url/parse.hpp>

#include <ranges>

namespace roost::client {
namespace {

[[noreturn]] void refuse(std::string_view text, const std::string& why) {
  throw std::invalid_argument("\"" + std::string(text) + "\" is not a broker URL: " + why);
}

Endpoint parseEndpoint(std::string_view text) {
  // A path is taken as it stands, so that a program need not escape it.
  if (constexpr std::string_view scheme = "unix://"; text.starts_with(scheme) && text != scheme) {
    return {Endpoint::Scheme::Unix, std::string(text.substr(scheme.size())), "", std::string(text)};
  }
  if (text.contains('@')) {
    throw std::invalid_argument("a broker URL cannot hold a login: give the user and password separately");
  }
  const auto url = boost::urls::parse_uri(text);
  if (!url || (url->scheme() != "tcp" && url->scheme() != "ssl") || url->encoded_host().empty()) {
    refuse(text, "write tcp://HOST:PORT, ssl://HOST:PORT, unix://PATH or failover:(URL,URL)");
  }
  if (url->port_number() == 0) refuse(text, "it needs a port from 1 to 65535, usually 61616");
  if (url->has_query() || url->has_fragment() || url->encoded_path().size() > 1) {
    refuse(text, "nothing may follow the port");
  }
  return {url->scheme() == "ssl" ? Endpoint::Scheme::Tls : Endpoint::Scheme::Tcp, url->host_address(),
          std::string(url->port()), std::string(text)};
}

void readFailoverOptions(std::string_view text, std::string_view query, BrokerUrl& url) {
  const auto reference = boost::urls::parse_relative_ref(query);
  if (!reference || !reference->encoded_path().empty()) refuse(text, "write failover:(URL,URL)?OPTION=VALUE");
  std::optional<int> startupRetries;
  for (const auto& option : reference->params()) {
    const auto number = [&](int least) {
      try {
        if (const int value = Value(option.value).as<int>(); value >= least) return value;
      } catch (const FormatError&) {  // NOLINT(bugprone-empty-catch): refused below
      }
      refuse(text, option.key + " is a whole number from " + std::to_string(least));
    };
    if (option.key == "randomize") {
      url.randomize = Value(option.value).as<bool>();
    } else if (option.key == "initialReconnectDelay") {
      url.firstDelay = Duration(number(1));
    } else if (option.key == "maxReconnectDelay") {
      url.longestDelay = Duration(number(1));
    } else if (option.key == "maxReconnectAttempts") {
      url.retries = number(BrokerUrl::unlimited);
    } else if (option.key == "startupMaxReconnectAttempts") {
      startupRetries = number(BrokerUrl::unlimited);
    } else {
      refuse(text, "\"" + option.key +
                       "\" is none of randomize, initialReconnectDelay, maxReconnectDelay, maxReconnectAttempts and "
                       "startupMaxReconnectAttempts");
    }
  }
  url.startupRetries = startupRetries.value_or(url.retries);
}

}  // namespace

BrokerUrl BrokerUrl::parse(std::string_view text) {
  constexpr std::string_view prefix = "failover:";
  if (!text.starts_with(prefix)) return {.endpoints = {parseEndpoint(text)}};

  std::string_view list = text.substr(prefix.size());
  if (list.starts_with("//")) list.remove_prefix(2);
  std::string_view query;
  if (const std::size_t end = list.rfind(')'); list.starts_with('(') && end != std::string_view::npos) {
    query = list.substr(end + 1);
    list = list.substr(1, end - 1);
  }
  BrokerUrl url{.failover = true, .retries = unlimited};
  for (const auto part : std::views::split(list, ',')) {
    std::string_view member(part.begin(), part.end());
    while (member.starts_with(' ')) member.remove_prefix(1);
    url.endpoints.push_back(parseEndpoint(member));
  }
  if (url.endpoints.empty()) refuse(text, "it names no broker");
  readFailoverOptions(text, query, url);
  return url;
}

}  // namespace roost::client
