#include "harness/deployed_handler.hpp"

#include "broker/retry_rules.hpp"
#include "host/effects.hpp"

namespace roost::harness {
namespace {

broker::ConsumerOptions resolve(const std::string& name, const host::Declaration& declared,
                                const testing::Options& options) {
  const bool rebound = !options.queue.empty() || !options.topic.empty();
  const std::string& queueName = rebound ? options.queue : declared.queue;
  const std::string& topicName = rebound ? options.topic : declared.topic;
  if (queueName.empty() == topicName.empty()) {
    throw std::invalid_argument("the handler \"" + name + "\" needs either a queue or a topic");
  }
  broker::ConsumerOptions resolved{.destination = topicName.empty() ? queue(queueName) : topic(topicName),
                                   .selector = options.selector.value_or(declared.selector),
                                   .ordered = options.ordered.value_or(declared.ordered.value_or(declared.pool == 1U)),
                                   .groupBy = options.groupBy.value_or(declared.groupBy)};
  broker::RetryPolicy& retry = resolved.retry;
  retry.attempts = declared.attempts.value_or(retry.attempts);
  if (options.attempts) retry.attempts = *options.attempts == unlimited ? 0 : std::uint32_t(*options.attempts);
  if (!broker::setDelays(retry, options.retryDelay, options.retryDelayMax)) {
    throw std::invalid_argument("the handler \"" + name + "\" has a retryDelayMax shorter than its retryDelay");
  }
  return resolved;
}

}  // namespace

DeployedHandler::DeployedHandler(broker::Broker& broker, host::Environment& environment, const std::string& name,
                                 host::Declaration declaration, const testing::Options& options)
    : broker_(broker),
      environment_(environment),
      declaration_(std::move(declaration)),
      binding_{name, options.settings.encoded()},
      consuming_(resolve(name, declaration_, options)),
      stateTtl_(options.stateTtl) {
  for (const auto& [logical, actual] : options.destinations) setField(binding_.destinations, logical, actual);
  try {
    instance_.emplace(declaration_, binding_, environment_);
  } catch (const host::ConstructionError& error) {
    if (!error.unavailable()) throw;
    suspend(error.what(), {});
  }
}

void DeployedHandler::start() {
  client_ = broker_.connect({.name = binding_.name, .handler = binding_.name, .stateTtl = stateTtl_}, *this);
  consumer_ = client_->consume(consuming_, inbox_);
  consumer_->setWindow(suspension_ ? 0 : 1);
}

bool DeployedHandler::step(std::vector<std::string>& sent) {
  if (suspension_ && suspension_->probeAt && *suspension_->probeAt <= broker_.now()) {
    suspension_->probeAt.reset();
    consumer_->setWindow(1);
    return true;
  }
  if (inbox_.items.empty()) return false;
  const Inbox::Item item = std::move(inbox_.items.front());
  inbox_.items.pop_front();
  try {
    if (!instance_) instance_.emplace(declaration_, binding_, environment_);
    call(item, sent);
  } catch (const host::ConstructionError& error) {
    suspend(error.what(), {});
    consumer_->release(item.tag, broker::Consumer::Seen::No);
  }
  return true;
}

void DeployedHandler::call(const Inbox::Item& item, std::vector<std::string>& sent) {
  std::string stored;
  broker_.readState(binding_.name, item.group, stored);
  host::GroupState state;
  state.load(stored);
  const host::Result result = instance_->call({.envelope = item.envelope,
                                               .destination = item.destination.raw(),
                                               .deliveryCount = item.deliveryCount,
                                               .group = item.group,
                                               .state = consuming_.ordered || !item.group.empty() ? &state : nullptr,
                                               .now = broker_.now()});
  switch (result.outcome) {
    case host::Outcome::Commit: commit(item, result, sent); break;
    case host::Outcome::Retry:
    case host::Outcome::Failed: consumer_->fail(item.tag, result.reason, result.delay); break;
    case host::Outcome::Reject: consumer_->reject(item.tag, result.reason); break;
    case host::Outcome::Unavailable:
      suspend(result.reason, result.delay);
      consumer_->release(item.tag, broker::Consumer::Seen::Yes);
      break;
  }
  if (result.outcome != host::Outcome::Unavailable) suspension_.reset();
  if (result.outcome == host::Outcome::Failed || result.outcome == host::Outcome::Unavailable) instance_.reset();
}

void DeployedHandler::commit(const Inbox::Item& item, const host::Result& result, std::vector<std::string>& sent) {
  std::vector<std::string_view> sends;
  std::vector<broker::GroupChange> changes;
  host::splitEffects(result.effects, sends, changes);
  const broker::Acknowledgement taken{consumer_.get(), item.tag};
  try {
    const broker::CommitResult committed =
        client_->commit({.sends = sends, .acknowledgements = {&taken, 1}, .group = item.group, .changes = changes});
    if (committed.status != broker::CommitResult::Status::Committed) throw std::runtime_error(committed.reason);
  } catch (const broker::Refusal& refusal) {
    consumer_->reject(item.tag, refusal.what());
    return;
  }
  sent.insert(sent.end(), sends.begin(), sends.end());
  if (!result.receipt.empty()) instance_->settle(result.receipt);
}

void DeployedHandler::suspend(std::string_view reason, std::optional<Duration> wait) {
  const Duration backOff =
      broker::probeDelay(consuming_.retry, suspension_ ? std::optional(suspension_->wait) : std::nullopt);
  suspension_ = {std::string(reason), backOff, broker_.now() + std::max(wait.value_or(backOff), Duration(1))};
  if (consumer_) consumer_->setWindow(0);
}

}  // namespace roost::harness
