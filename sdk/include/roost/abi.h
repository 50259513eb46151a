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

#ifdef __cplusplus
}
#endif

#endif
