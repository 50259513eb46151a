/* Preloaded, it kills the process just before its Nth rename, where N is $DIE_AT_RENAME. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((visibility("default"))) int rename(const char* from, const char* to) {
  static long count = 0;
  const char* fatal = getenv("DIE_AT_RENAME");
  if (fatal != NULL && ++count == strtol(fatal, NULL, 10)) raise(SIGKILL);
  return renameat(AT_FDCWD, from, AT_FDCWD, to);
}
