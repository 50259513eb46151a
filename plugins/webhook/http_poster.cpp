#include "http_poster.hpp"

#include <algorithm>
#include <stdexcept>

namespace {

constexpr std::size_t keptBodyBytes = 200;

CURL* makeHandle() {
  [[maybe_unused]] static const CURLcode once = curl_global_init(CURL_GLOBAL_DEFAULT);
  CURL* handle = curl_easy_init();
  if (handle == nullptr) throw std::runtime_error("libcurl cannot start");
  return handle;
}

bool isHttpUrl(const std::string& text) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url(curl_url(), curl_url_cleanup);
  return (text.starts_with("http://") || text.starts_with("https://")) &&
         curl_url_set(url.get(), CURLUPART_URL, text.c_str(), 0) == CURLUE_OK;
}

std::size_t keepStart(char* data, std::size_t /*one*/, std::size_t size, void* opaque) {
  auto& text = *static_cast<std::string*>(opaque);
  text.append(data, std::min(size, keptBodyBytes - text.size()));
  return size;
}

}  // namespace

template <class Value>
void HttpPoster::set(CURLoption option, Value value) {
  const CURLcode result = curl_easy_setopt(curl_.get(), option, value);
  if (result != CURLE_OK) throw std::invalid_argument(curl_easy_strerror(result));
}

HttpPoster::HttpPoster(const Options& options) : curl_(makeHandle(), curl_easy_cleanup) {
  if (!isHttpUrl(options.url)) throw std::invalid_argument("the setting \"url\" must be an http:// or https:// URL");
  set(CURLOPT_URL, options.url.c_str());
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_USERAGENT, "roost-webhook");
  set(CURLOPT_TIMEOUT_MS, static_cast<long>(options.timeout.count()));
  set(CURLOPT_WRITEFUNCTION, keepStart);
  if (!options.caFile.empty()) {
    set(CURLOPT_CAINFO, options.caFile.c_str());
    set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
  }
}

HttpPoster::Response HttpPoster::post(std::string_view body, const std::vector<std::string>& headers) {
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> list(curl_slist_append(nullptr, "Expect:"),
                                                                   curl_slist_free_all);
  for (const std::string& header : headers) {
    if (!list || curl_slist_append(list.get(), header.c_str()) == nullptr) throw std::bad_alloc();
  }
  Response response;
  set(CURLOPT_HTTPHEADER, list.get());
  set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
  set(CURLOPT_POSTFIELDS, body.empty() ? "" : body.data());  // given null, libcurl reads standard input
  set(CURLOPT_WRITEDATA, &response.text);
  const CURLcode result = curl_easy_perform(curl_.get());

  long requestBytes = 0;
  curl_easy_getinfo(curl_.get(), CURLINFO_REQUEST_SIZE, &requestBytes);
  response.connected = requestBytes > 0;
  if (result != CURLE_OK) {
    response.text = curl_easy_strerror(result);
    return response;
  }
  curl_off_t retryAfter = 0;
  curl_easy_getinfo(curl_.get(), CURLINFO_RETRY_AFTER, &retryAfter);
  curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &response.status);
  response.retryAfter = std::chrono::seconds(retryAfter);
  return response;
}
