// Lets a test give a handler's constructor and onMessage as lambdas.
#pragma once

#include <roost/testing.hpp>

#include <gtest/gtest.h>

#include <functional>

using Texts = std::vector<std::string>;

class Scripted : public ::testing::Test {
 public:
  using Body = std::function<void(const roost::Message&, roost::Session&)>;

  static inline Scripted* current = nullptr;
  std::function<void(roost::Context&)> onConstruct;
  Body onMessage;
  int constructions = 0;

 protected:
  Scripted() { current = this; }

  /// As the handler "scripted", on the queue "in".
  void deploy(Body body, const roost::testing::Options& options = {}) {
    onMessage = std::move(body);
    container.deploy("scripted", options);
  }

  std::string onlyReason() {
    const auto letters = container.deadLetters();
    return letters.size() == 1 ? letters[0].reason() : std::to_string(letters.size()) + " dead letters";
  }

  const roost::Destination out = roost::queue("out");
  roost::testing::Container container;
};

/// The text of the exception that `work` throws.
inline std::string thrownBy(const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "nothing was thrown";
}

#define EXPECT_HAS(text, part) EXPECT_PRED_FORMAT2(::testing::IsSubstring, part, text)
