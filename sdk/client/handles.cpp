// The public classes. Each call takes the link's lock and passes on to the state behind the handle.
#include "client/requestor.hpp"

#include <roost/client.hpp>

namespace roost::client {
namespace {

// A handle's state, with the lock held until the end of the full expression or scope.
template <class State>
struct Locked {
  explicit Locked(const std::shared_ptr<State>& given)
      : state(given ? *given : throw std::logic_error("this object was moved from")), lock(state.link().lock()) {}
  State* operator->() const { return &state; }

  State& state;
  Lock lock;
};

void closeQuietly(auto& handle) noexcept {
  try {
    handle.close();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): who wants to know calls close()
  }
}

void send(const std::shared_ptr<ProducerState>& state, const Destination* destination, const OutgoingMessage& message,
          ProducerState::Wait wait) {
  Locked producer(state);
  producer->send(producer.lock, producer->prepare(message, destination), wait);
}

TemporaryDestination createTemporary(const std::shared_ptr<SessionState>& state, DestinationKind kind) {
  Locked session(state);
  session->throwIfClosed();
  auto temporary = std::make_shared<TemporaryState>(session.lock, session->connection(), kind);
  session.lock.unlock();
  return TemporaryDestination(std::move(temporary));
}

Consumer subscribe(const std::shared_ptr<SessionState>& state, ConsumerSpec spec) {
  Locked session(state);
  return Consumer(session->addConsumer(session.lock, std::move(spec)));
}

}  // namespace

// ---- Producer

Producer::~Producer() { closeQuietly(*this); }

void Producer::send(const OutgoingMessage& message) {
  client::send(state_, nullptr, message, ProducerState::Wait::IfPersistent);
}

void Producer::send(const Destination& destination, const OutgoingMessage& message) {
  client::send(state_, &destination, message, ProducerState::Wait::IfPersistent);
}

void Producer::sendAsync(const OutgoingMessage& message) {
  client::send(state_, nullptr, message, ProducerState::Wait::Later);
}

void Producer::sendAsync(const Destination& destination, const OutgoingMessage& message) {
  client::send(state_, &destination, message, ProducerState::Wait::Later);
}

void Producer::forwardAsync(const Message& message) {
  Locked producer(state_);
  producer->send(producer.lock, producer->prepareForward(message), ProducerState::Wait::Later);
}

void Producer::flush() {
  Locked producer(state_);
  producer->flush(producer.lock, never);
}

SendProgress Producer::progress() const {
  const Locked producer(state_);
  const Tally& tally = producer->pipelined();
  return {tally.asked, tally.confirmed, tally.refused, tally.firstRefused};
}

std::string Producer::lastMessageId() const { return Locked(state_)->messageId(); }

void Producer::close() {
  if (!state_) return;
  Locked producer(state_);
  producer->session().closeProducer(producer.lock, state_);
}

// ---- Consumer

Consumer::~Consumer() { closeQuietly(*this); }

std::optional<ReceivedMessage> Consumer::receive() { return receive(Duration::max()); }
std::optional<ReceivedMessage> Consumer::receiveNoWait() { return receive(Duration::zero()); }

std::optional<ReceivedMessage> Consumer::receive(Duration timeout) {
  Locked consumer(state_);
  return consumer->receive(consumer.lock, timeout);
}

void Consumer::setListener(Listener listener) {
  // Declared first, so that the previous listener is destroyed without the lock.
  std::shared_ptr<Listener> swapped = listener ? std::make_shared<Listener>(std::move(listener)) : nullptr;
  Locked consumer(state_);
  consumer->setListener(swapped);
  consumer->listener() ? consumer->session().startListening() : consumer->session().awaitListener(consumer.lock);
}

void Consumer::acknowledge(const Message& message) { Locked(state_)->acknowledge(message); }

void Consumer::close() {
  if (!state_) return;
  std::shared_ptr<Listener> listener;
  Locked consumer(state_);
  consumer->setListener(listener);
  consumer->session().closeConsumer(consumer.lock, state_);
}

// ---- Session

TemporaryDestination::TemporaryDestination(std::shared_ptr<TemporaryState> state)
    : Destination(state->destination()), state_(std::move(state)) {}

Session::~Session() { closeQuietly(*this); }

Producer Session::createProducer(const Destination& destination, const ProducerOptions& options) & {
  Locked session(state_);
  return Producer(session->addProducer(session.lock, destination, options));
}

Producer Session::createProducer(const ProducerOptions& options) & {
  Locked session(state_);
  return Producer(session->addProducer(session.lock, std::nullopt, options));
}

Consumer Session::createConsumer(const Destination& destination, const ConsumerOptions& options) & {
  return subscribe(state_, {destination, options});
}

Consumer Session::createDurableSubscriber(const Destination& topic, std::string_view name,
                                          const ConsumerOptions& options) & {
  if (topic.kind() != DestinationKind::Topic) throw std::invalid_argument("a durable subscription is to a topic");
  if (name.empty()) throw std::invalid_argument("a durable subscription needs a name");
  if (Locked(state_)->link().options().clientId.empty()) {
    throw std::logic_error("a durable subscription needs a connection with a client id");
  }
  return subscribe(state_, {topic, options, std::string(name)});
}

void Session::unsubscribe(std::string_view name) {
  Locked session(state_);
  session->throwIfClosed();
  Link& link = session->link();
  link.call(session.lock,
            openwire::RemoveSubscriptionInfo{
                .connectionId = {link.connectionId()}, .subscriptionName = name, .clientId = link.dialer().clientId()},
            OnLoss::Resend);
}

Browser Session::createBrowser(const Destination& queue, std::string_view selector) & {
  if (queue.isTopic()) throw std::invalid_argument("only a queue can be browsed, and " + queue.name() + " is a topic");
  return Browser(subscribe(state_, {.destination = queue, .options = {std::string(selector)}, .browser = true}));
}

TemporaryDestination Session::createTemporaryQueue() {
  return createTemporary(state_, DestinationKind::TemporaryQueue);
}
TemporaryDestination Session::createTemporaryTopic() {
  return createTemporary(state_, DestinationKind::TemporaryTopic);
}

ReceivedMessage Session::request(const Destination& destination, const OutgoingMessage& message, Duration timeout) {
  Locked session(state_);
  session->throwIfClosed();
  if (!session->requestor()) session->requestor() = std::make_shared<Requestor>(session.state);
  const std::shared_ptr<Requestor> requestor = session->requestor();
  return requestor->request(session.lock, destination, message, timeout);
}

void Session::acknowledge() { Locked(state_)->acknowledge(); }
void Session::recover() { Locked(state_)->recover("the consumer recovered"); }

void Session::commit() {
  Locked session(state_);
  session->commit(session.lock);
}

void Session::rollback() {
  Locked session(state_);
  session->rollback(session.lock, "the consumer rolled back");
}

void Session::close() {
  if (!state_) return;
  Locked session(state_);
  session->close(session.lock);
}

// ---- Connection

Connection::Connection(std::string_view url, const ConnectionOptions& options)
    : state_(std::make_shared<ConnectionState>(url, options)) {}

Connection::~Connection() { closeQuietly(*this); }

Session Connection::createSession(SessionMode mode) & {
  Locked connection(state_);
  return Session(connection->addSession(connection.lock, mode));
}

void Connection::start() { Locked(state_)->start(); }

void Connection::stop() {
  Locked connection(state_);
  connection->stop(connection.lock);
}

std::string Connection::clientId() const { return Locked(state_)->link().dialer().clientId(); }

void Connection::setErrorListener(ErrorListener listener) {
  std::shared_ptr<ErrorListener> swapped = listener ? std::make_shared<ErrorListener>(std::move(listener)) : nullptr;
  Locked(state_)->link().setErrorListener(swapped);
}

void Connection::close() {
  if (state_) state_->close();
}

ConnectionFactory::ConnectionFactory(std::string url, ConnectionOptions options)
    : url_(std::move(url)), options_(std::move(options)) {
  BrokerUrl::parse(url_);
}

Connection ConnectionFactory::createConnection(std::string_view clientId) const {
  ConnectionOptions options = options_;
  options.clientId = clientId;
  return Connection(url_, options);
}

Connection ConnectionFactory::createConnection(std::string_view user, std::string_view password) const {
  ConnectionOptions options = options_;
  options.user = user;
  options.password = password;
  return Connection(url_, options);
}

}  // namespace roost::client
