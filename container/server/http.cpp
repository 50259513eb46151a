#include "server/http.hpp"

#include <fmt/format.h>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

namespace roost::server {
namespace {

namespace http = boost::beast::http;
using protocols::Ending;

constexpr std::uint32_t maxHeaderBytes = 16 << 10;
constexpr std::uint64_t maxBodyBytes = 16 << 20;
constexpr auto idleTime = std::chrono::minutes(1);

constexpr std::string_view standingHeaders =
    "Cache-Control: no-store\r\n"
    "X-Content-Type-Options: nosniff\r\n"
    "Referrer-Policy: no-referrer\r\n"
    "Cross-Origin-Resource-Policy: same-origin\r\n"
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'\r\n";

/// A body is read only once its sender has been admitted, so a stranger can make us hold no more than the headers.
class HttpConversation final : public protocols::Conversation {
 public:
  HttpConversation(admin::Admin& admin, protocols::Link& link, admin::Peer peer, Duration patience)
      : admin_(admin), link_(link), peer_(std::move(peer)), deadline_(link.now() + patience) {}

  void receive(std::string_view bytes) override {
    if (ending_) return;
    if (stage_ == Stage::Body) deadline_ = link_.now() + idleTime;
    input_ += bytes;
    advance();
  }

  bool wantsInput() const override { return isReading(); }

  void endOfInput() override {
    inputEnded_ = true;
    advance();
  }

  void takeOutput(std::string& buffer) override {
    buffer = std::exchange(output_, {});
    if (!buffer.empty()) advance();
  }

  std::optional<protocols::Instant> deadline() const override {
    if (stage_ == Stage::Waiting) return std::nullopt;
    return deadline_;
  }

  void onDeadline() override {
    if (ending_ || stage_ == Stage::Waiting || link_.now() < deadline_) return;
    end({.reason = "its HTTP request took too long", .orderly = stage_ == Stage::Head && input_.empty()});
  }

  void close(std::string_view reason) override {
    keepAlive_ = false;
    if (stage_ == Stage::Waiting) respond(admin::failure(503, reason));
    end({.orderly = true});
  }

  const std::optional<Ending>& ending() const override { return ending_; }

 private:
  enum class Stage { Head, Body, Waiting };

  bool isReading() const { return !ending_ && stage_ != Stage::Waiting && output_.empty(); }

  void advance() {
    if (std::exchange(advancing_, true)) return;
    while (isReading() && parse()) {
      if (stage_ == Stage::Head) {
        admit();
      } else {
        handle();
      }
    }
    if (isReading() && inputEnded_) end({.orderly = true});
    advancing_ = false;
  }

  /// Returns true once the part that the stage waits for is complete.
  bool parse() {
    if (!parser_) {
      parser_.emplace();
      parser_->header_limit(maxHeaderBytes);
      parser_->body_limit(maxBodyBytes);
    }
    const auto complete = [&] { return stage_ == Stage::Head ? parser_->is_header_done() : parser_->is_done(); };
    boost::system::error_code error;
    std::size_t used = 0;
    while (!complete() && !error && used < input_.size()) {
      used += parser_->put(boost::asio::const_buffer(input_.data() + used, input_.size() - used), error);
    }
    input_.erase(0, used);
    // Beast puts no limit of its own on the lines between chunks.
    if (error == http::error::need_more && input_.size() > maxHeaderBytes) error = http::error::header_limit;
    if (error && error != http::error::need_more) refuse(error);
    return !error && complete();
  }

  void refuse(const boost::system::error_code& error) {
    const int status = error == http::error::header_limit ? 431 : error == http::error::body_limit ? 413 : 400;
    const std::string reason = "bad HTTP request: " + error.message();
    keepAlive_ = false;
    end({.reason = reason});
    respond(admin::failure(status, reason));
  }

  void admit() {
    const auto& head = parser_->get();
    const bool headOnly = head.method() == http::verb::head;
    request_ = {.method = headOnly ? "GET" : std::string(head.method_string()),
                .target = head.target(),
                .host = head[http::field::host],
                .origin = head[http::field::origin],
                .fetchSite = head["Sec-Fetch-Site"],
                .authorization = head[http::field::authorization],
                .contentType = head[http::field::content_type],
                .hasBody = !parser_->is_done(),
                .peer = peer_};
    stage_ = Stage::Waiting;
    keepAlive_ = head.keep_alive() && head.version() >= 11;
    admin_.admit(request_, whileOpen(&HttpConversation::onAdmitted), whileOpen(&HttpConversation::respond));
  }

  void onAdmitted(const admin::Caller& caller) {
    caller_ = caller;
    stage_ = Stage::Body;
    deadline_ = link_.now() + idleTime;
    if (request_.hasBody && boost::beast::iequals(parser_->get()[http::field::expect], "100-continue")) {
      output_ = "HTTP/1.1 100 Continue\r\n\r\n";
    }
    link_.wake();
    advance();
  }

  void handle() {
    stage_ = Stage::Waiting;
    const std::string body = std::move(parser_->get().body());
    admin_.handle(request_, body, caller_, whileOpen(&HttpConversation::respond));
  }

  void respond(const admin::Response& response) {
    const bool keepAlive = keepAlive_ && parser_->is_done();
    const std::string reason = http::obsolete_reason(static_cast<http::status>(response.status));
    output_ += fmt::format("HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\n{}{}{}\r\n", response.status,
                           reason, response.contentType, response.body.size(), standingHeaders, response.headers,
                           keepAlive ? "" : "Connection: close\r\n");
    if (parser_->get().method() != http::verb::head) output_ += response.body;
    parser_.reset();
    stage_ = Stage::Head;
    deadline_ = link_.now() + idleTime;
    if (!keepAlive) end({.orderly = true});
    link_.wake();
  }

  void end(Ending ending) {
    if (!ending_) ending_ = std::move(ending);
    open_.reset();
    link_.wake();
  }

  template <class Argument>
  std::function<void(const Argument&)> whileOpen(void (HttpConversation::*member)(const Argument&)) {
    return [this, member, open = std::weak_ptr(open_)](const Argument& argument) {
      if (!open.expired()) (this->*member)(argument);
    };
  }

  admin::Admin& admin_;
  protocols::Link& link_;
  admin::Peer peer_;
  std::shared_ptr<bool> open_ = std::make_shared<bool>();
  std::optional<http::request_parser<http::string_body>> parser_;
  admin::Request request_;
  admin::Caller caller_;
  std::string input_;
  std::string output_;
  protocols::Instant deadline_;
  std::optional<Ending> ending_;
  Stage stage_ = Stage::Head;
  bool keepAlive_ = true;
  bool inputEnded_ = false;
  bool advancing_ = false;
};

}  // namespace

std::unique_ptr<protocols::Conversation> converseInHttp(admin::Admin& admin, protocols::Link& link,
                                                        const admin::Peer& peer, Duration patience) {
  return std::make_unique<HttpConversation>(admin, link, peer, patience);
}

}  // namespace roost::server
