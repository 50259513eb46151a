// POSTs each message to a URL, with its id as the idempotency key, and turns the answer into the call's outcome.
#include <roost/roost.hpp>

#include "../known_keys.hpp"
#include "http_poster.hpp"
#include "json/message_json.hpp"

#include <strings.h>

namespace {

constexpr std::chrono::seconds longestRetryAfter = 1h;

bool isVisible(char letter) { return letter > ' ' && letter < 127; }

/// Percent-encodes what could end or confuse a header.
std::string headerText(std::string_view text) {
  constexpr std::string_view digits = "0123456789ABCDEF";
  std::string encoded;
  for (const char letter : text) {
    if (isVisible(letter) && letter != '%') {
      encoded += letter;
    } else {
      encoded += {'%', digits[letter >> 4 & 15], digits[letter & 15]};
    }
  }
  return encoded;
}

class Webhook : public roost::Handler {
 public:
  explicit Webhook(roost::Context& context) : poster_(readOptions(context)) {
    for (const roost::Field& field : context.setting<roost::MapView>("headers", {})) {
      const std::string name(field.name);
      const auto value = field.value.as<std::string>();
      if (name.empty() || !std::ranges::all_of(name, isVisible) || name.contains(':') ||
          value.find_first_of(std::string_view("\r\n\0", 3)) != std::string::npos) {
        throw roost::SettingError("the header \"" + name + "\" has a character that HTTP does not allow");
      }
      hasContentType_ |= strcasecmp(name.c_str(), "Content-Type") == 0;
      headers_.push_back(name + ": " + value);
    }
  }

  void onMessage(const roost::Message& message, roost::Session& session) override {
    std::string json;
    std::string_view body = roost::detail::view(message.raw().body);
    std::string contentType = "application/octet-stream";
    if (message.kind() == roost::MessageKind::Text) contentType = "text/plain; charset=utf-8";
    if (message.kind() == roost::MessageKind::Map || message.kind() == roost::MessageKind::Stream) {
      roost::json::appendCollection(message.raw(), json);
      body = json;
      contentType = "application/json";
    }
    std::vector<std::string> headers = headers_;
    if (!hasContentType_) headers.push_back("Content-Type: " + contentType);
    headers.push_back("Idempotency-Key: " + headerText(message.id()));
    if (const auto trace = message.properties().find("traceparent"); trace && !trace->payload().empty()) {
      headers.push_back("traceparent: " + headerText(trace->payload()));
    }
    conclude(poster_.post(body, headers), session);
  }

 private:
  static HttpPoster::Options readOptions(const roost::Context& context) {
    requireKnownKeys(context.settings(), {"url", "headers", "timeout", "ca_file"});
    return {context.setting<std::string>("url"), context.setting<roost::Duration>("timeout", 30s),
            context.setting("ca_file", "")};
  }

  // What no message could get past suspends the handler; what this message may have caused costs it an attempt.
  static void conclude(const HttpPoster::Response& response, roost::Session& session) {
    const long status = response.status;
    if (status >= 200 && status < 300) return;
    if (status == 0) {
      if (!response.connected) throw roost::Unavailable("cannot reach the webhook: " + response.text);
      return session.rollback("no answer from the webhook: " + response.text);
    }
    std::string why = "the webhook answered " + std::to_string(status);
    if (!response.text.empty()) why += ": " + response.text;
    const std::chrono::seconds wait = std::min(response.retryAfter, longestRetryAfter);
    if (status == 429 || status == 503) throw wait > 0s ? roost::Unavailable(why, wait) : roost::Unavailable(why);
    if (status != 408 && status < 500) return session.reject(why);
    return wait > 0s ? session.retryAfter(wait, why) : session.rollback(why);
  }

  HttpPoster poster_;
  std::vector<std::string> headers_;
  bool hasContentType_ = false;
};

}  // namespace

ROOST_HANDLER(Webhook, .name = "webhook");
