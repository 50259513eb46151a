// POSTs to one URL through libcurl, keeping the connection between requests. One thread at a time.
#pragma once

#include <curl/curl.h>

#include <chrono>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

class HttpPoster {
 public:
  struct Options {
    std::string url;
    std::chrono::milliseconds timeout;
    std::string caFile;  // empty for the system's authorities
  };

  /// Throws std::invalid_argument unless the URL is http or https. No text from this class quotes the URL's path or
  /// login, which may be secret.
  explicit HttpPoster(const Options& options);

  struct Response {
    long status = 0;         // 0 when there was no complete answer
    bool connected = false;  // whether the request may have reached the server
    std::string text;        // the start of the body, or what went wrong
    std::chrono::seconds retryAfter{};
  };

  /// Each header is a whole line, without its end.
  Response post(std::string_view body, const std::vector<std::string>& headers);

 private:
  template <class Value>
  void set(CURLoption option, Value value);

  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl_;
};
