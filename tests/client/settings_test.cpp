#include "client/url.hpp"

#include <roost/client.hpp>

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

namespace roost::client {
namespace {

TEST(Url, ReadsEachScheme) {
  EXPECT_EQ(BrokerUrl::parse("unix:///srv/my home?").endpoints.at(0).host, "/srv/my home?");
  const Endpoint secure = BrokerUrl::parse("ssl://[::1]:61617").endpoints.at(0);
  EXPECT_EQ(secure.scheme, Endpoint::Scheme::Tls);
  EXPECT_EQ(secure.host, "::1");
  EXPECT_EQ(secure.port, "61617");
}

TEST(Url, ReadsAFailoverList) {
  EXPECT_EQ(BrokerUrl::parse("failover:tcp://a:1").retries, BrokerUrl::unlimited);
  const BrokerUrl url = BrokerUrl::parse("failover:(tcp://a:1, ssl://b:2)?maxReconnectAttempts=3&randomize=true");
  EXPECT_EQ(url.endpoints.at(1).host, "b");
  EXPECT_EQ(url.startupRetries, 3);
  EXPECT_TRUE(url.randomize);
}

TEST(Url, RefusesWhatItWouldNotObey) {
  for (const char* text :
       {"", "a:1", "http://a:1", "tcp://a", "tcp://a:70000", "tcp://a:1?x=1", "tcp://u:p@a:1", "failover:()",
        "failover:(tcp://a:1)?timeout=1", "failover:(tcp://a:1)?maxReconnectDelay=x"}) {
    EXPECT_THROW(BrokerUrl::parse(text), std::invalid_argument) << text;
  }
}

class Lookup : public testing::Test {
 protected:
  Lookup() { std::filesystem::create_directories(folder); }
  ~Lookup() override { std::filesystem::remove_all(folder); }

  Directory read(const std::string& text) {
    std::ofstream(folder / "names.toml") << text;
    return Directory(folder / "names.toml");
  }

  std::string faultOf(const std::string& text) {
    try {
      read(text);
      return "none";
    } catch (const std::runtime_error& error) {
      return std::string(error.what()).substr((folder / "").string().size());
    }
  }

  std::filesystem::path folder = testing::TempDir() + "roost-lookup-" + std::to_string(::getpid());
};

TEST_F(Lookup, FindsFactoriesAndDestinationsInAFileFromWindows) {
  std::ofstream(folder / "secret") << "\xEF\xBB\xBFsesame\r\n";
  const Directory directory = read(
      "\xEF\xBB\xBF[factory.default]\r\nurl = 'ssl://a:1'\r\nca_file = 'ca.pem'\r\npassword = { file = 'secret' }\r\n"
      "[factory.other]\r\nurl = 'tcp://b:2'\r\npassword = { env = 'ROOST_NOT_SET' }\r\n"
      "[destinations]\r\nprices = 'topic://eu.prices'");
  EXPECT_EQ(directory.connectionFactory().options().password, "sesame");
  EXPECT_EQ(directory.connectionFactory().options().tls.caFile, folder / "ca.pem");
  EXPECT_EQ(directory.destination("prices"), topic("eu.prices"));
  EXPECT_THROW(directory.connectionFactory("other"), std::runtime_error);
  EXPECT_THROW(directory.destination("orders"), std::out_of_range);
}

TEST_F(Lookup, NamesTheLineOfAMistake) {
  EXPECT_TRUE(faultOf("[factory.a]\nurl = 'tcp://a:1'\nusr = 'x'").starts_with("names.toml:3: unknown key \"usr\""));
  EXPECT_TRUE(faultOf("[factory.a]\nurl = 'a'").starts_with("names.toml:2: \"a\" is not a broker URL"));
  EXPECT_TRUE(faultOf("[destinations]\n\na = 1").starts_with("names.toml:3: \"a\" must be a string"));
}

}  // namespace
}  // namespace roost::client
