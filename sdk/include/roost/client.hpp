// The client for programs outside the container: JMS in C++, for Roost or ActiveMQ. Link with Roost::client.
//
// A Connection may be used from any thread. A Session, with its producers, consumers and browsers, belongs to one
// thread at a time, except that any thread may call close(). Each handle closes when destroyed, and so does all that
// was made from it.
#pragma once

#include <roost/client/connection.hpp>
#include <roost/client/directory.hpp>
