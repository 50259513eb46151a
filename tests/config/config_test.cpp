#include "config/configuration.hpp"
#include "config/descriptor.hpp"
#include "config/units.hpp"

#include <gtest/gtest.h>
#include <roost/collections.hpp>

#include <fstream>

namespace roost::config {
namespace {

using namespace std::chrono_literals;
namespace fs = std::filesystem;

template <class Action>
std::string errorOf(Action action) {
  try {
    action();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "no error";
}

#define EXPECT_REFUSED(expression, part) \
  EXPECT_PRED_FORMAT2(testing::IsSubstring, part, errorOf([&] { (void)(expression); }))

class InHome : public testing::Test {
 protected:
  InHome() { fs::create_directories(home); }
  ~InHome() override { fs::remove_all(home); }

  Configuration load(const std::string& text) {
    std::ofstream(home / "roost.toml") << text;
    return loadConfiguration(home);
  }

  fs::path home = fs::temp_directory_path() / ("roost-config-" + std::to_string(::getpid()));
};

Descriptor parse(const std::string& text) { return parseDescriptor(text, "b.toml"); }

std::vector<Handler> resolve(const std::string& text, const std::vector<Declaration>& declared = {{"b", "orders"}}) {
  return resolveHandlers(declared, parse(text));
}

TEST(Units, ReadAsPeopleWriteThem) {
  EXPECT_EQ(parseDuration("1h30m"), 90min);
  EXPECT_EQ(parseDuration("1.5s"), 1500ms);
  EXPECT_EQ(parseSize("64MiB"), 64U << 20);
  EXPECT_EQ(parseSize("1.5 GB"), 1'500'000'000U);
  for (const char* bad : {"", "5", "-1s", "1.2.3s", "5 parsecs"}) EXPECT_REFUSED(parseDuration(bad), "not a duration");
  EXPECT_REFUSED(parseDuration("99999999d"), "100 years");
  EXPECT_REFUSED(parseSize("64M"), "not a size");
  EXPECT_EQ(formatDuration(90s), "1m30s");
  EXPECT_EQ(formatDuration(250ms), "250ms");
  EXPECT_EQ(formatSize(3U << 29), "1.5GiB");
  EXPECT_EQ(formatSize(0), "0B");
}

TEST_F(InHome, NoFileMeansNoListener) { EXPECT_TRUE(loadConfiguration(home).listeners.empty()); }

TEST_F(InHome, ReadsEverySection) {
  const Configuration read = load(R"(
    [listen]
    openwire = ["localhost:1", { address = "[::]:2", certificate = "c.pem", key = "/k.pem" }]
    [limits]
    message_size = "512MiB"
    [destination."z.>"]
    max_size = 5
    [destination."topic://a"]
    max_size = "1KiB"
    [provider.far]
    url = "amqp://host"
    password = { env = "P" }
    [bridge.up]
    from = "orders"
    to_provider = "far"
  )");
  ASSERT_EQ(read.listeners.size(), 2U);
  EXPECT_EQ(read.listeners[0].host, "127.0.0.1");
  EXPECT_EQ(read.listeners[1].tls, (Tls{home / "c.pem", "/k.pem"}));
  EXPECT_GT(read.limits.broker.transactionBytes, 512U << 20);
  ASSERT_EQ(read.limits.broker.perDestination.size(), 2U);
  EXPECT_EQ(read.limits.broker.perDestination[0].pattern, queue("z.>")) << "in the file's order";
  EXPECT_EQ(read.providers.at("far").kind, Provider::Kind::RabbitMq);
  EXPECT_EQ(read.bridges.at("up").to, queue("orders"));
}

TEST_F(InHome, NamesEveryFaultWithItsLineAndTheNearestKey) {
  const auto action = [&] { load("[limits]\nmemroy = 1\ndisk = true\n[listn]\n"); };
  EXPECT_REFUSED(action(), R"(roost.toml:2: unknown key "memroy" (did you mean "memory"?))");
  EXPECT_REFUSED(action(), "roost.toml:3: disk: expected a size");
  EXPECT_REFUSED(action(), R"(roost.toml:4: unknown key "listn" (did you mean "listen"?))");
  EXPECT_REFUSED(load("\n\n[limits\n"), "roost.toml:3: ");
}

TEST_F(InHome, ListenersBeyondLoopbackAreClosedByDefault) {
  EXPECT_REFUSED(load("listen.stomp = '0.0.0.0:1'"), "needs TLS");
  EXPECT_REFUSED(load("listen.stomp = { address = '[::]:1' }"), "needs TLS");
  const std::string plain = "[listen]\nstomp = { address = '10.0.0.1:1', plain = true }\n";
  EXPECT_EQ(load(plain).listeners.size(), 1U);
  EXPECT_REFUSED(load(plain + "anonymous = true"), "roost.toml:3: anonymous is refused");
  for (const std::string bad : {"127.example.org:1", "127.0.0.1", "127.0.0.1:70000", ":1", "::1:5", ""}) {
    EXPECT_REFUSED(load("listen.http = '" + bad + "'"), "not an IP address and port");
  }
}

TEST_F(InHome, ChangesShowNoPassword) {
  const Configuration before = load("[provider.p]\nurl = 'amqp://u:old@h'\npassword = 'old'");
  const Configuration after = load("limits.memory = '1GiB'\n[provider.p]\nurl = 'amqp://u:new@h'\npassword = 'new'");
  std::string text;
  for (const Change& change : changes(before, after)) text += change.text + "|";
  EXPECT_EQ(text, R"(limits.memory: default -> "1GiB"|provider.p.password changed|provider.p.url changed|)");
}

TEST_F(InHome, SettingsKeepTheirShapeAndReadSecrets) {
  std::ofstream(home / "secret") << "\xEF\xBB\xBFhunter2\r\n";
  const Settings settings = resolve(R"([handler.b.settings]
    password = { file = "secret" }
    since = 2027-01-02
    rules = [{ weight = 2 }, 0.5])")[0]
                                .settings;
  const std::string encoded = encodeSettings(settings, home);
  const MapView map(encoded);
  EXPECT_EQ(map.get<std::string>("password"), "hunter2");
  EXPECT_EQ(map.get<std::string>("since"), "2027-01-02");
  EXPECT_EQ(map.get<ListView>("rules")->get<MapView>(0)->get<int>("weight"), 2);
  EXPECT_REFUSED(encodeSettings(settings, home / "elsewhere"), "setting \"password\": cannot open");
}

TEST(Descriptor, OverridesOnlyWhatItNames) {
  const Declaration declared{.name = "b", .queue = "orders", .selector = "a = 1", .pool = 4, .attempts = 3};
  const Handler kept = resolve("[handler.b]\ntimeout = '1s'", {declared})[0];
  EXPECT_EQ(std::tuple(kept.source, kept.selector, kept.pool, kept.ordered, kept.retry.attempts, kept.timeout),
            std::tuple(queue("orders"), "a = 1", 4U, false, 3U, 1s));
  const Handler changed =
      resolve("[handler.b]\ntopic = 't'\nselector = ''\npool = 1\nattempts = 'unlimited'", {declared})[0];
  EXPECT_EQ(std::tuple(changed.source, changed.selector, changed.pool, changed.ordered, changed.retry.attempts),
            std::tuple(topic("t"), "", 1U, true, 0U));
}

TEST(Descriptor, BindsAClassAgainAndLeavesATemplateOut) {
  const std::string again = "[handler.us]\nuse = 'b'\nqueue = 'us'\n";
  EXPECT_EQ(resolve(again).size(), 2U);
  EXPECT_EQ(resolve(again, {{"b"}}).size(), 1U);
  EXPECT_EQ(resolve(again + "[handler.b]\nenabled = false").size(), 1U);
  EXPECT_REFUSED(resolve("", {{"b"}}), "has no queue or topic");
  EXPECT_REFUSED(resolve("\n[handler.bb]"), R"(b.toml:2: the library declares no handler "bb" (did you mean "b"?))");
  EXPECT_REFUSED(resolve(again + "renamed_from = 'b'"), "still in use");
}

TEST(Descriptor, ReadsRates) {
  EXPECT_EQ(resolve("handler.b.rate_limit = 5")[0].rateLimit->calls, 5U);
  EXPECT_EQ(resolve("handler.b.rate_limit = '5/m'")[0].rateLimit->period, 1min);
  EXPECT_EQ(resolve("handler.b.rate_limit = '5/10s'")[0].rateLimit->period, 10s);
  for (const std::string bad : {"0", "'0/s'", "'5'", "'5/'", "'5/0s'"}) {
    EXPECT_REFUSED(parse("handler.b.rate_limit = " + bad), "b.toml:1: rate_limit");
  }
}

TEST(Descriptor, ReadsFilesAsPeopleSaveThem) {
  EXPECT_EQ(resolve("\xEF\xBB\xBF\r\n[handler.b]\r\n\r\nqueue = \"订单\" # 中文")[0].source, queue("订单"));
  EXPECT_EQ(resolve("\xEF\xBB\xBF").size(), 1U);
  EXPECT_REFUSED(parse("[handler.b]\r\n\r\nqueue = \"caf\xE9\"\r\n"), "b.toml:3: this line is not UTF-8");
}

TEST(Descriptor, RefusesDeepNesting) {
  std::string key = "a";
  for (int part = 0; part < 400'000; ++part) key += ".a";
  EXPECT_REFUSED(parse(key + " = 1"), "b.toml:1: too many dots");
  EXPECT_REFUSED(parse(key.substr(0, 8001) + " = 1"), "nest more than 32 deep");
  EXPECT_REFUSED(parse("a = " + std::string(100'000, '[')), "b.toml:1: ");
}

}  // namespace
}  // namespace roost::config
