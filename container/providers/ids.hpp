// Ids for connections and messages. For any thread.
#pragma once

#include <roost/message.hpp>

#include <string>

namespace roost::providers {

/// "ID:" and 128 random bits.
std::string randomId();

/// What the ids of a call's sends begin with, which is the same whenever `handler` is given this message.
std::string derivedIdPrefix(std::string_view handler, const roost_message& input);

}  // namespace roost::providers
