// RabbitMQ's C client with nothing around it. Usage: bench_amqp_peer PORT. It answers each line of input with a number:
//   fill QUEUE COUNT                            makes QUEUE and QUEUE.out, and sends numbered messages of 256 bytes
//   relay QUEUE COUNT CONNECTIONS PREFETCH      the seconds taken to move them, each acknowledged on its copy's confirm
//   verify QUEUE COUNT                          fails unless QUEUE is empty and QUEUE.out has each once; deletes both
#include <amqp.h>
#include <amqp_tcp_socket.h>

#include <atomic>
#include <chrono>
#include <iostream>
#include <latch>
#include <set>
#include <thread>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;

void require(bool condition, const char* what) {
  if (condition) return;
  std::cerr << "bench_amqp_peer: cannot " << what << '\n';
  std::_Exit(1);
}

amqp_bytes_t bytes(const std::string& text) { return amqp_cstring_bytes(text.c_str()); }

class Client {
 public:
  explicit Client(int port) {
    require(amqp_socket_open(amqp_tcp_socket_new(state), "127.0.0.1", port) == 0, "connect");
    amqp_login(state, "/", 0, AMQP_DEFAULT_FRAME_SIZE, 0, AMQP_SASL_METHOD_PLAIN, "guest", "guest");
    require(amqp_channel_open(state, 1) != nullptr, "log in");
  }
  Client(const Client&) = delete;
  ~Client() {
    amqp_connection_close(state, AMQP_REPLY_SUCCESS);
    amqp_destroy_connection(state);
  }

  /// Returns its depth.
  int declare(const std::string& queue) const {
    amqp_table_entry_t type{amqp_cstring_bytes("x-queue-type"),
                            {AMQP_FIELD_KIND_UTF8, {.bytes = amqp_cstring_bytes("quorum")}}};
    const auto* const answer = amqp_queue_declare(state, 1, bytes(queue), 0, 1, 0, 0, {1, &type});
    require(answer != nullptr, "declare a queue");
    return int(answer->message_count);
  }

  void publish(const std::string& queue, amqp_bytes_t body, const std::string& id = {}) const {
    amqp_basic_properties_t properties{._flags = AMQP_BASIC_DELIVERY_MODE_FLAG, .delivery_mode = 2};
    if (!id.empty()) properties._flags |= AMQP_BASIC_MESSAGE_ID_FLAG;
    properties.message_id = bytes(id);
    require(amqp_basic_publish(state, 1, amqp_empty_bytes, bytes(queue), 0, 0, &properties, body) == 0, "publish");
  }

  void consume(const std::string& queue, int prefetch) const {
    amqp_basic_qos(state, 1, 0, std::uint16_t(prefetch), 0);
    require(amqp_basic_consume(state, 1, bytes(queue), amqp_empty_bytes, 0, 0, 0, amqp_empty_table) != nullptr,
            "consume");
  }

  amqp_connection_state_t state = amqp_new_connection();
};

void fill(int port, const std::string& queue, int count) {
  const Client client(port);
  require(client.declare(queue) + client.declare(queue + ".out") == 0, "start with empty queues");
  amqp_tx_select(client.state, 1);
  for (int number = 0; number < count; ++number) {
    std::string body = std::to_string(number);
    body.resize(256, ' ');
    client.publish(queue, bytes(body), std::to_string(number));
    if ((count - number) % 1000 == 1) require(amqp_tx_commit(client.state, 1) != nullptr, "commit");
  }
}

/// Acts on one frame, and returns how many messages that finished. A copy's confirm has its original's number.
int relayStep(const Client& client, const std::string& target, std::set<std::uint64_t>& unconfirmed) {
  amqp_maybe_release_buffers(client.state);
  amqp_frame_t frame;
  const timeval patience{0, 50'000};
  const int status = amqp_simple_wait_frame_noblock(client.state, &frame, &patience);
  if (status == AMQP_STATUS_TIMEOUT) return 0;
  require(status == 0, "read");
  if (frame.payload.method.id == AMQP_BASIC_DELIVER_METHOD) {
    unconfirmed.insert(static_cast<amqp_basic_deliver_t*>(frame.payload.method.decoded)->delivery_tag);
    amqp_message_t message;
    require(amqp_read_message(client.state, 1, &message, 0).reply_type == AMQP_RESPONSE_NORMAL, "read a message");
    client.publish(target, message.body);
    amqp_destroy_message(&message);
    return 0;
  }
  require(frame.payload.method.id == AMQP_BASIC_ACK_METHOD, "get a confirm");
  const auto& confirm = *static_cast<amqp_basic_ack_t*>(frame.payload.method.decoded);
  amqp_basic_ack(client.state, 1, confirm.delivery_tag, confirm.multiple);
  const std::size_t before = unconfirmed.size();
  unconfirmed.erase(confirm.multiple != 0 ? unconfirmed.begin() : unconfirmed.find(confirm.delivery_tag),
                    unconfirmed.upper_bound(confirm.delivery_tag));
  return int(before - unconfirmed.size());
}

double relay(int port, const std::string& queue, int count, int connections, int prefetch) {
  std::atomic<int> left = count;
  std::latch ready(connections + 1);
  Clock::time_point end;
  std::vector<std::jthread> threads;
  for (int index = 0; index < connections; ++index) {
    threads.emplace_back([&, target = queue + ".out"] {
      const Client client(port);
      amqp_confirm_select(client.state, 1);
      ready.arrive_and_wait();
      client.consume(queue, prefetch);
      for (std::set<std::uint64_t> unconfirmed; left > 0;) {
        const int finished = relayStep(client, target, unconfirmed);
        if (finished > 0 && (left -= finished) == 0) end = Clock::now();
      }
    });
  }
  ready.arrive_and_wait();
  const Clock::time_point start = Clock::now();
  threads.clear();
  return std::chrono::duration<double>(end - start).count();
}

void verify(int port, const std::string& queue, int count) {
  const Client client(port);
  const int left = client.declare(queue), relayed = client.declare(queue + ".out");
  if (left != 0 || relayed != count) std::cerr << left << " are left and " << relayed << " were relayed\n";
  require(left == 0 && relayed == count, "find the right depths");
  client.consume(queue + ".out", 2000);
  for (std::set<int> seen; int(seen.size()) < count;) {
    amqp_maybe_release_buffers(client.state);
    amqp_envelope_t got;
    const timeval patience{60, 0};
    require(amqp_consume_message(client.state, &got, &patience, 0).reply_type == AMQP_RESPONSE_NORMAL, "receive");
    const std::string body(static_cast<const char*>(got.message.body.bytes), got.message.body.len);
    require(seen.insert(std::stoi(body)).second, "find each message once");
    if (seen.size() % 500 == 0) amqp_basic_ack(client.state, 1, got.delivery_tag, 1);
    amqp_destroy_envelope(&got);
  }
  for (const std::string& name : {queue, queue + ".out"}) amqp_queue_delete(client.state, 1, bytes(name), 0, 0);
}

}  // namespace

int main(int argc, char** argv) {
  require(argc == 2, "run without a port");
  const int port = std::stoi(argv[1]);
  int count = 0;
  for (std::string command, queue; std::cin >> command >> queue >> count;) {
    double seconds = 0;
    if (command == "fill") fill(port, queue, count);
    if (command == "verify") verify(port, queue, count);
    if (int connections = 0, prefetch = 0; command == "relay" && std::cin >> connections >> prefetch) {
      seconds = relay(port, queue, count, connections, prefetch);
    }
    std::cout << seconds << std::endl;
  }
}
