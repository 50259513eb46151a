// NATS through its C client. Each command prints its rate.
//   bench_nats URL relay COUNT POOL        JetStream: a backlog from one work-queue stream to another
//   bench_nats URL stream COUNT RECEIVERS  core NATS: one publisher, and each subscriber gets everything
#include "workload.hpp"

#include <nats/nats.h>

#include <iostream>
#include <memory>
#include <mutex>

namespace {

using namespace bench;

void check(natsStatus status) { require(status == NATS_OK, natsStatus_GetText(status)); }

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

/// Calls a function of the library that returns its result through its first parameter.
template <class T, class Create, class... Arguments>
Owned<T> make(void (*destroy)(T*), Create create, Arguments... arguments) {
  T* made = nullptr;
  check(create(&made, arguments...));
  return {made, destroy};
}

std::string_view bodyOf(const natsMsg* message) {
  return {natsMsg_GetData(message), static_cast<std::size_t>(natsMsg_GetDataLength(message))};
}

class JetStream {
 public:
  explicit JetStream(const char* url)
      : connection_(make(natsConnection_Destroy, natsConnection_ConnectTo, url)),
        context_(make(jsCtx_Destroy, natsConnection_JetStream, connection_.get(), nullptr)) {}

  void create(const char* stream) {
    jsStreamConfig settings;
    jsStreamConfig_Init(&settings);
    settings.Name = stream;
    settings.Storage = js_FileStorage;
    settings.Retention = js_WorkQueuePolicy;
    check(js_AddStream(nullptr, context_.get(), &settings, nullptr, nullptr));
  }

  void remove(const char* stream) { check(js_DeleteStream(context_.get(), stream, nullptr, nullptr)); }

  void addConsumer() {
    jsConsumerConfig settings;
    jsConsumerConfig_Init(&settings);
    settings.Durable = "relay";
    settings.AckPolicy = js_AckExplicit;
    settings.MaxAckPending = 100'000;
    check(js_AddConsumer(nullptr, context_.get(), "in", &settings, nullptr, nullptr));
  }

  Owned<natsSubscription> subscribe() {
    jsSubOptions options;
    jsSubOptions_Init(&options);
    options.Stream = "in";
    options.Consumer = "relay";
    return make(natsSubscription_Destroy, js_PullSubscribe, context_.get(), "in", "relay", nullptr, &options, nullptr);
  }

  void publish(const char* stream, std::string_view body) {
    check(js_PublishAsync(context_.get(), stream, body.data(), static_cast<int>(body.size()), nullptr));
  }
  void awaitConfirmations() { check(js_PublishAsyncComplete(context_.get(), nullptr)); }
  void flush() { check(natsConnection_Flush(connection_.get())); }

  int depth(const char* stream) {
    const auto info = make(jsStreamInfo_Destroy, js_GetStreamInfo, context_.get(), stream, nullptr, nullptr);
    return static_cast<int>(info->State.Msgs);
  }

  bool allAcknowledged() {
    const auto info = make(jsConsumerInfo_Destroy, js_GetConsumerInfo, context_.get(), "in", "relay", nullptr, nullptr);
    return info->NumAckPending == 0 && info->NumPending == 0;
  }

 private:
  Owned<natsConnection> connection_;
  Owned<jsCtx> context_;
};

struct Backlog {
  std::atomic<int> unclaimed;
  std::mutex mutex;
  Tally tally;
};

/// Pipelined: fetches a batch, publishes it, waits for the confirmations, then acknowledges it.
void relayBatches(JetStream& link, natsSubscription* subscription, Backlog& backlog) {
  constexpr int batch = 256;
  for (int wanted = 0; wanted > 0 || (wanted = std::min(batch, backlog.unclaimed.fetch_sub(batch))) > 0;) {
    natsMsgList list{};
    check(natsSubscription_Fetch(&list, subscription, wanted, 30'000, nullptr));
    const std::vector<natsMsg*> messages(list.Msgs, list.Msgs + list.Count);
    for (const natsMsg* message : messages) link.publish("out", bodyOf(message));
    link.awaitConfirmations();
    for (natsMsg* message : messages) check(natsMsg_Ack(message, nullptr));
    const std::scoped_lock lock(backlog.mutex);
    for (const natsMsg* message : messages) backlog.tally.mark(bodyOf(message));
    wanted -= list.Count;
    natsMsgList_Destroy(&list);
  }
  link.flush();
}

double relay(const char* url, int count, int pool) {
  JetStream control(url);
  for (const char* stream : {"in", "out"}) control.create(stream);
  Bodies bodies;
  for (int number = 0; number < count; ++number) {
    control.publish("in", bodies.numbered(number));
    if (number % 4000 == 3999) control.awaitConfirmations();
  }
  control.awaitConfirmations();
  control.addConsumer();

  Backlog backlog{.unclaimed = count};
  backlog.tally.expect(count);
  std::vector<JetStream> links;
  std::vector<Owned<natsSubscription>> subscriptions;
  for (int index = 0; index < pool; ++index) subscriptions.push_back(links.emplace_back(url).subscribe());

  const auto start = Clock::now();
  std::vector<std::jthread> threads(pool);
  for (int index = 0; index < pool; ++index) {
    threads[index] = std::jthread([&, index] { relayBatches(links[index], subscriptions[index].get(), backlog); });
  }
  threads.clear();
  while (!control.allAcknowledged()) require(secondsSince(start) < 120, "acknowledgements were lost");
  const double rate = count / secondsSince(start);

  require(backlog.tally.arrived() == count && control.depth("out") == count, "the counts differ");
  subscriptions.clear();
  for (const char* stream : {"in", "out"}) control.remove(stream);
  return rate;
}

double stream(const char* url, int count, int receivers) {
  const natsMsgHandler onMessage = [](natsConnection*, natsSubscription*, natsMsg* message, void* tally) {
    static_cast<Tally*>(tally)->mark(bodyOf(message));
    natsMsg_Destroy(message);
  };
  std::vector<Tally> tallies(receivers);
  std::vector<Owned<natsConnection>> connections;
  std::vector<Owned<natsSubscription>> subscriptions;
  const auto connect = [&] {
    return connections.emplace_back(make(natsConnection_Destroy, natsConnection_ConnectTo, url)).get();
  };
  for (Tally& tally : tallies) {
    tally.expect(count);
    natsConnection* connection = connect();
    subscriptions.push_back(
        make(natsSubscription_Destroy, natsConnection_Subscribe, connection, "stream", onMessage, &tally));
    check(natsConnection_Flush(connection));
  }
  natsConnection* publisher = connect();
  return streamRate(count, tallies, [&](std::string_view body) {
    check(natsConnection_Publish(publisher, "stream", body.data(), static_cast<int>(body.size())));
  });
}

}  // namespace

int main(int argc, char** argv) {
  require(argc == 5, "usage: bench_nats URL relay|stream COUNT POOL|RECEIVERS");
  const auto command = std::string_view(argv[2]) == "relay" ? relay : stream;
  std::cout << command(argv[1], std::stoi(argv[3]), std::stoi(argv[4])) << '\n';
}
