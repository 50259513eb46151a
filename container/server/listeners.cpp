#include "server/listeners.hpp"

#include "platform/log.hpp"
#include "server/http.hpp"
#include "server/sockets.hpp"
#include "server/tls.hpp"

#include <climits>

namespace roost::server {
namespace {

using config::Protocol;

constexpr int acceptsPerTurn = 64;
constexpr auto acceptPause = std::chrono::seconds(1);

std::string hostName() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  ::gethostname(name.data(), HOST_NAME_MAX);
  return name.data();
}

}  // namespace

class Listeners::Listener final : public Service {
 public:
  /// `settings` is empty for the Unix socket.
  Listener(Listeners& owner, platform::FileDescriptor socket, std::optional<config::Listener> settings)
      : settings(std::move(settings)),
        owner_(owner),
        socket_(std::move(socket)),
        watch_(owner.loop_.watch(socket_.get(), [this] { acceptSome(); })) {}

  void open() { watch_->awaitReadable(); }

  void close() {
    pause_.reset();
    watch_.reset();
    socket_ = {};
  }

  std::unique_ptr<protocols::Conversation> converse(protocols::Link& link, const admin::Peer& peer,
                                                    std::string_view opening) override {
    if (settings) {
      auto conversation = speak(settings->protocol, link, peer);
      return tls ? tls->secure(link, std::move(conversation)) : std::move(conversation);
    }
    if (opening.empty()) return nullptr;
    // OpenWire opens with the high byte of a length; HTTP with a letter.
    return speak(opening.front() == '\0' ? Protocol::OpenWire : Protocol::Http, link, peer);
  }

  /// Stock clients often send a made-up name, so where anonymous ones are welcome an unknown name counts as none.
  void login(const admin::Peer& peer, protocols::Credentials credentials,
             protocols::Link::LoginCallback done) override {
    admin::Admin& admin = owner_.backend_->admin;
    if (peer.isLocal() || (owner_.anonymous_ && !admin.hasUser(credentials.user))) return done(protocols::Identity{});
    if (credentials.user.empty()) return done(std::nullopt);
    admin.login(peer, credentials.user, std::move(credentials.password),
                [done = std::move(done)](std::optional<admin::Caller> caller) {
                  if (!caller) return done(std::nullopt);
                  done(protocols::Identity{std::move(caller->user), std::move(caller->rights)});
                });
  }

  const std::optional<config::Listener> settings;
  std::optional<TlsContext> tls;

 private:
  std::unique_ptr<protocols::Conversation> speak(Protocol protocol, protocols::Link& link, const admin::Peer& peer) {
    const Backend& backend = *owner_.backend_;
    if (protocol == Protocol::OpenWire) return backend.protocols.openWire(link, peer.name);
    if (protocol == Protocol::Stomp) return backend.protocols.stomp(link, peer.name);
    return converseInHttp(backend.admin, link, peer, owner_.handshakeTimeout_);
  }

  void acceptSome() {
    for (int count = 0; count < acceptsPerTurn; ++count) {
      admin::Peer peer;
      if (platform::FileDescriptor client = acceptFrom(socket_.get(), peer)) {
        owner_.backend_->connections.add(*this, std::move(client), std::move(peer));
      } else if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM) {
        log::warning("cannot accept connections for now: {}", std::generic_category().message(errno));
        pause_ = owner_.loop_.after(acceptPause, [this] { open(); });
        return;
      } else {
        break;
      }
    }
    open();
  }

  Listeners& owner_;
  platform::FileDescriptor socket_;
  std::unique_ptr<Loop::Watch> watch_;
  Loop::Handle pause_;
};

Listeners::Listeners(Loop& loop, const std::filesystem::path& home, const config::Configuration& configuration)
    : loop_(loop), socketPath_(home / unixSocketName), anonymous_(configuration.anonymous) {
  for (config::Listener settings : configuration.listeners) {
    platform::FileDescriptor socket = listenOnTcp(settings.host, settings.port);
    listeners_.push_back(std::make_unique<Listener>(*this, std::move(socket), settings));
  }
  reconfigure(configuration);
  listeners_.push_back(std::make_unique<Listener>(*this, listenInHome(home, configuration.socketGroup), std::nullopt));
}

Listeners::~Listeners() { ::unlink(socketPath_.c_str()); }

void Listeners::open(Backend backend) {
  backend_.emplace(backend);
  for (const auto& listener : listeners_) listener->open();
}

void Listeners::close() {
  for (const auto& listener : listeners_) listener->close();
}

void Listeners::reconfigure(const config::Configuration& configuration) {
  std::vector<std::pair<Listener*, TlsContext>> renewed;
  for (const auto& listener : listeners_) {
    if (!listener->settings || !listener->settings->tls) continue;
    config::Tls files = *listener->settings->tls;
    for (const config::Listener& wanted : configuration.listeners) {
      if (wanted.tls && wanted.host == listener->settings->host && wanted.port == listener->settings->port) {
        files = *wanted.tls;
      }
    }
    renewed.emplace_back(listener.get(), TlsContext(files.certificate, files.key));
  }
  for (auto& [listener, context] : renewed) listener->tls = std::move(context);
  handshakeTimeout_ = configuration.limits.handshakeTimeout;
}

std::vector<admin::ListenerReport> Listeners::report() const {
  constexpr std::array<const char*, 3> names{"openwire", "stomp", "http"};
  std::vector<admin::ListenerReport> reports;
  for (const auto& listener : listeners_) {
    if (const auto& settings = listener->settings) {
      reports.push_back({names.at(static_cast<std::size_t>(settings->protocol)),
                         addressText(settings->host, std::to_string(settings->port)), settings->tls.has_value()});
    }
  }
  return reports;
}

std::string Listeners::consoleUrl() const {
  for (const auto& listener : listeners_) {
    const auto& settings = listener->settings;
    if (!settings || settings->protocol != Protocol::Http) continue;
    const bool everywhere = settings->host == "0.0.0.0" || settings->host == "::";
    return fmt::format("{}://{}/", settings->tls ? "https" : "http",
                       addressText(everywhere ? hostName() : settings->host, std::to_string(settings->port)));
  }
  return {};
}

}  // namespace roost::server
