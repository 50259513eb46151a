/* A plugin in plain C, built against the first abi.h, a copy of which stands beside it. Every later Roost must run it,
 * so neither file ever changes. It counts each group's messages and sends each body on with the count. */
#include "roost/abi.h"

#include <stdlib.h>
#include <string.h>

static roost_bytes text(const char* characters) { return (roost_bytes){characters, strlen(characters)}; }

static void* create(const roost_host* host, roost_context* context) {
  roost_counter** seen = malloc(sizeof *seen);
  roost_error error = seen ? host->counter(context, text("seen"), seen) : "out of memory";
  if (!error) return seen;
  host->fail_create(context, ROOST_FAILED, text(error));
  free(seen);
  return NULL;
}

static void on_message(void* seen, const roost_host* host, roost_call* call, const roost_message* message) {
  host->counter_add(*(roost_counter**)seen, 1);
  if (message->body.size == 0) {
    host->set_outcome(call, ROOST_REJECT, text("empty"), -1);
    return;
  }

  roost_bytes stored = {0};
  int64_t count = 0;
  if (host->state_get(call, text("count"), &stored)) return;
  if (stored.size == 1 + sizeof count) memcpy(&count, stored.data + 1, sizeof count);
  ++count;

  /* A map of one field: the name's length, the name, then the value, which is also what the state keeps. */
  char field[2 + 5 + 1 + sizeof count] = {5, 0, 'c', 'o', 'u', 'n', 't', ROOST_INT64};
  memcpy(field + 8, &count, sizeof count);
  const roost_message output = {
      .size = sizeof output, .kind = ROOST_BODY_TEXT, .properties = {field, sizeof field}, .body = message->body};
  roost_error error = host->state_set(call, text("count"), (roost_bytes){field + 7, 1 + sizeof count});
  if (!error) error = host->send(call, (roost_destination){ROOST_QUEUE, text("c.out")}, &output);
  if (error) host->set_outcome(call, ROOST_RETRY, text(error), -1);
}

ROOST_EXPORT const roost_plugin* roost_plugin_entry(void) {
  static const roost_handler counter = {.size = sizeof counter,
                                        .name = "c-counter",
                                        .queue = "c.in",
                                        .ordered = ROOST_ORDERED,
                                        .create = create,
                                        .on_message = on_message,
                                        .destroy = free};
  static const roost_handler* const handlers[] = {&counter};
  static const roost_plugin plugin = {sizeof plugin, ROOST_ABI_VERSION, 1, handlers};
  return &plugin;
}
