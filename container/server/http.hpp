// HTTP/1.1 as a conversation: requests go to the admin API one at a time. Broker thread only.
#pragma once

#include "admin/admin.hpp"
#include "protocols/conversation.hpp"

namespace roost::server {

/// `patience` is how long a client may take over its first request's headers.
std::unique_ptr<protocols::Conversation> converseInHttp(admin::Admin& admin, protocols::Link& link,
                                                        const admin::Peer& peer, Duration patience);

}  // namespace roost::server
