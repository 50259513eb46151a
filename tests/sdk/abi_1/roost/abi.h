/* The whole boundary between a plugin and Roost. Structs begin with their size and only grow at the end. */
#ifndef ROOST_ABI_H
#define ROOST_ABI_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Borrowed bytes, not NUL-terminated. Text is UTF-8. An empty header is an absent one. */
typedef struct roost_bytes {
  const char* data;
  size_t size;
} roost_bytes;

enum { ROOST_NO_DESTINATION, ROOST_QUEUE, ROOST_TOPIC, ROOST_TEMPORARY_QUEUE, ROOST_TEMPORARY_TOPIC };

typedef struct roost_destination {
  uint32_t kind;
  roost_bytes name;
} roost_destination;

/* A value is one of these tags in a byte, then its payload; numbers are little-endian. From ROOST_STRING on, the
 * payload is a uint32 length and that many bytes. A list is values, one after another. A map is the same, with a
 * uint16 length and a name before each value. */
enum {
  ROOST_NULL,
  ROOST_BOOL,
  ROOST_INT8,
  ROOST_INT16,
  ROOST_INT32,
  ROOST_INT64,
  ROOST_FLOAT,
  ROOST_DOUBLE,
  ROOST_CHAR16,
  ROOST_STRING,
  ROOST_BYTES,
  ROOST_MAP,
  ROOST_LIST
};

enum { ROOST_BODY_EMPTY, ROOST_BODY_TEXT, ROOST_BODY_BYTES, ROOST_BODY_MAP, ROOST_BODY_STREAM, ROOST_BODY_OBJECT };

enum {
  ROOST_NON_PERSISTENT = 1,
  ROOST_REDELIVERED = 2,
  ROOST_NULL_BODY = 4,   /* a JMS text or object message whose body is null */
  ROOST_HAS_PRIORITY = 8 /* without it, a sent message has the default priority */
};

typedef struct roost_message {
  uint32_t size;
  uint8_t kind;     /* ROOST_BODY_... */
  uint8_t priority; /* 0 to 9 */
  uint16_t flags;
  uint32_t delivery_count;
  int32_t group_sequence;
  int64_t timestamp_ms;    /* since 1970; Roost sets it on sending */
  int64_t expiration_ms;   /* since 1970; 0 for never */
  int64_t time_to_live_ms; /* when sending: if above 0, replaces expiration_ms */
  int64_t delay_ms;
  roost_destination destination;
  roost_destination reply_to;
  roost_destination original_destination; /* of a dead letter, or of a copy made for a composite or virtual topic */
  roost_bytes id;                         /* Roost sets it on sending */
  roost_bytes correlation_id;
  roost_bytes type;
  roost_bytes group;
  roost_bytes dedup_id;
  roost_bytes user;        /* who sent it, where they logged in */
  roost_bytes object_type; /* of an object body */
  roost_bytes properties;  /* a map */
  roost_bytes body;        /* a map for ROOST_BODY_MAP, a list for ROOST_BODY_STREAM */
} roost_message;

/* Roost's side of one instance, valid from `create` until `destroy` returns; usable from any thread. */
typedef struct roost_context roost_context;
/* One call, valid until `on_message` returns; usable from the calling thread. */
typedef struct roost_call roost_call;
/* These two last as long as the context that gave them, and are usable from any thread. */
typedef struct roost_counter roost_counter;
typedef struct roost_selector roost_selector;

/* NULL for success, or a sentence that is valid until the thread next calls the host. */
typedef const char* roost_error;

/* How a call ends. Every outcome but the first rolls back. */
enum {
  ROOST_COMMIT,
  ROOST_RETRY,      /* costs an attempt */
  ROOST_FAILED,     /* costs an attempt, and the instance is replaced */
  ROOST_REJECT,     /* a dead letter at once */
  ROOST_UNAVAILABLE /* costs nothing; the handler is suspended, and probed on a fresh instance */
};

enum { ROOST_LOG_DEBUG, ROOST_LOG_INFO, ROOST_LOG_WARNING, ROOST_LOG_ERROR };

/* What Roost does for a plugin. It copies whatever it is given. */
typedef struct roost_host {
  uint32_t size;

  roost_bytes (*name)(roost_context*);
  roost_bytes (*settings)(roost_context*);     /* a map */
  roost_bytes (*destinations)(roost_context*); /* a map from logical names to strings such as "queue://orders" */
  void (*log)(roost_context*, uint32_t level, roost_bytes text);
  roost_error (*counter)(roost_context*, roost_bytes name, roost_counter** counter);
  void (*counter_add)(roost_counter*, uint64_t amount);
  roost_error (*selector)(roost_context*, roost_bytes text, const roost_selector** selector);
  int (*selector_matches)(const roost_selector*, const roost_message*);
  /* Whether running calls are asked to end. Waits up to `wait_ms` for that. */
  int (*stop_requested)(roost_context*, int64_t wait_ms);
  /* From `create`: there is no instance, and `destroy` will not be called. ROOST_FAILED or ROOST_UNAVAILABLE. */
  void (*fail_create)(roost_context*, uint32_t outcome, roost_bytes reason);

  /* A call commits unless this says otherwise. `delay_ms` is the wait before a retry; below 0 leaves that to Roost. */
  void (*set_outcome)(roost_call*, uint32_t outcome, roost_bytes reason, int64_t delay_ms);
  roost_error (*send)(roost_call*, roost_destination destination, const roost_message*);
  /* Rejects the call's message if that has no reply_to. */
  roost_error (*reply)(roost_call*, const roost_message*);

  /* State and timers belong to the handler and the message's group. Where there is none, each of these rejects the
   * call's message and returns why; `state_open` does only that. A value is a tag and its payload; `state_get` gives
   * an empty one for an absent key, valid until the state next changes. */
  roost_error (*state_open)(roost_call*);
  roost_error (*state_get)(roost_call*, roost_bytes key, roost_bytes* value);
  roost_error (*state_set)(roost_call*, roost_bytes key, roost_bytes value);
  roost_error (*state_erase)(roost_call*, roost_bytes key);
  roost_error (*state_clear)(roost_call*);
  roost_error (*schedule)(roost_call*, roost_bytes key, int64_t delay_ms, const roost_message*);
  roost_error (*cancel)(roost_call*, roost_bytes key);

  /* For handlers that commit elsewhere first, and must not run twice. `record` returns the outcome so far and gives
   * the call's effects as opaque bytes, valid until its next effect; `replay` adds them to a later call, in this or
   * any later Roost. A receipt goes to `on_settled` once the call's commit is durable, unless a crash loses it. */
  uint32_t (*record)(roost_call*, roost_bytes* effects);
  roost_error (*replay)(roost_call*, roost_bytes effects);
  void (*set_receipt)(roost_call*, roost_bytes receipt);
} roost_host;

enum { ROOST_ORDERED_DEFAULT, ROOST_ORDERED, ROOST_UNORDERED };
#define ROOST_UNLIMITED UINT32_MAX

/* One handler. NULL or 0 leaves a member to the descriptor or the default; `name` and `on_message` are required.
 * All functions of one instance are called on one thread, and nothing may unwind out of them. */
typedef struct roost_handler {
  uint32_t size;
  const char* name;
  const char* queue;
  const char* topic;
  const char* selector;
  const char* group_by;
  uint32_t pool;
  uint32_t ordered;  /* ROOST_ORDERED... */
  uint32_t attempts; /* or ROOST_UNLIMITED */
  void* (*create)(const roost_host*, roost_context*);
  void (*on_message)(void* instance, const roost_host*, roost_call*, const roost_message*);
  void (*destroy)(void* instance);
  void (*on_settled)(void* instance, roost_bytes receipt); /* between calls, on any instance of the handler */
} roost_handler;

/* Goes up whenever this header gains something. Roost loads plugins of its own version and all earlier ones. */
#define ROOST_ABI_VERSION 1

typedef struct roost_plugin {
  uint32_t size;
  uint32_t abi_version; /* ROOST_ABI_VERSION */
  size_t handler_count;
  const roost_handler* const* handlers;
} roost_plugin;

/* The one symbol that a plugin exports, as `ROOST_EXPORT const roost_plugin* roost_plugin_entry(void)`. What it returns
 * lasts as long as the library. */
#define ROOST_ENTRY_NAME "roost_plugin_entry"
#define ROOST_EXPORT __attribute__((visibility("default"), used))
typedef const roost_plugin* roost_entry(void);

#ifdef __cplusplus
}
#endif

#endif
