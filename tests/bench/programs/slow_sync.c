// For LD_PRELOAD: makes each sync take 5 ms longer, as on a cloud disk.
#define _GNU_SOURCE
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static int slowly(long call, int descriptor) {
  struct timespec left = {.tv_nsec = 5000000};
  while (nanosleep(&left, &left) != 0) continue;
  return (int)syscall(call, descriptor);
}

int fsync(int descriptor) { return slowly(SYS_fsync, descriptor); }
int fdatasync(int descriptor) { return slowly(SYS_fdatasync, descriptor); }
