// Preloaded into the command and every Git that it starts. It counts their calls that change the disk, and at
// the chosen call it kills them all, makes that call and all later ones fail, pauses them, or turns the clock back.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

enum { KILL = 0, PAUSE = -1, CLOCK_JUMP = -2, JUMP_SECONDS = 400 * 86400 };

// The file FAULT_COUNTER, which the test fills in. A fault is one of the above, or an errno.
static volatile struct { int calls, group, at, fault, fired, resumed; } *shared;

__attribute__((constructor)) static void attach(void) {
  if (!getenv("FAULT_COUNTER")) return;
  int counter = syscall(SYS_openat, AT_FDCWD, getenv("FAULT_COUNTER"), O_RDWR);
  if (counter < 0) return;
  shared = mmap(0, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, counter, 0);
  close(counter);
  if (!shared->group) shared->group = getpgrp();
}

// A full disk still lets files be removed; a read-only one does not.
static int fails(int needs_space) {
  if (!shared) return 0;
  int call = __atomic_add_fetch(&shared->calls, 1, __ATOMIC_SEQ_CST);
  if (call < shared->at) return 0;
  if (shared->fault == KILL) {
    shared->fired = 1;
    kill(-shared->group, SIGKILL);
    kill(0, SIGKILL);
  }
  while (shared->fault == PAUSE && !shared->resumed) {
    shared->fired = 1;
    usleep(1000);
  }
  if (shared->fault <= 0 || (shared->fault == ENOSPC && !needs_space)) return 0;
  shared->fired = 1;
  errno = shared->fault;
  return 1;
}

static int is_file(int descriptor) {
  struct stat status;
  return fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
}

#define WRAP(type, name, parameters, arguments, failure) \
  type name parameters { return (failure) ? -1 : ((type(*) parameters)dlsym(RTLD_NEXT, #name))arguments; }

WRAP(int, rename, (const char *from, const char *to), (from, to), fails(0))
WRAP(int, link, (const char *from, const char *to), (from, to), fails(1))
WRAP(int, symlink, (const char *from, const char *to), (from, to), fails(1))
WRAP(int, unlink, (const char *path), (path), access(path, F_OK) == 0 && fails(0))
WRAP(int, ftruncate64, (int descriptor, off64_t size), (descriptor, size), fails(0))
WRAP(int, rmdir, (const char *path), (path), access(path, F_OK) == 0 && fails(0))
WRAP(int, mkdir, (const char *path, mode_t mode), (path, mode), access(path, F_OK) != 0 && fails(1))
WRAP(ssize_t, write, (int descriptor, const void *data, size_t size), (descriptor, data, size), is_file(descriptor) && fails(1))
WRAP(ssize_t, pwrite64, (int descriptor, const void *data, size_t size, off64_t at), (descriptor, data, size, at), fails(1))
WRAP(ssize_t, writev, (int descriptor, const struct iovec *parts, int count), (descriptor, parts, count), is_file(descriptor) && fails(1))
WRAP(ssize_t, sendfile64, (int to, int from, off64_t *at, size_t size), (to, from, at, size), fails(1))

#define WRAP_OPEN(name) \
  int name(const char *path, int flags, ...) { \
    va_list rest; \
    va_start(rest, flags); \
    mode_t mode = va_arg(rest, mode_t); \
    va_end(rest); \
    if ((flags & O_CREAT) && access(path, F_OK) != 0 && fails(1)) return -1; \
    return syscall(SYS_openat, AT_FDCWD, path, flags, mode); \
  }

WRAP_OPEN(open)
WRAP_OPEN(open64)

// The times of files come from the kernel, and do not jump.
int clock_gettime(clockid_t clock, struct timespec *now) {
  static int (*real)(clockid_t, struct timespec *);
  if (!real) real = dlsym(RTLD_NEXT, "clock_gettime");
  int result = real(clock, now);
  if (clock == CLOCK_REALTIME && shared && shared->fault == CLOCK_JUMP && shared->calls >= shared->at) {
    shared->fired = 1;
    now->tv_sec -= JUMP_SECONDS;
  }
  return result;
}

int gettimeofday(struct timeval *now, void *zone) {
  struct timespec exact;
  clock_gettime(CLOCK_REALTIME, &exact);
  TIMESPEC_TO_TIMEVAL(now, &exact);
  return 0;
}

time_t time(time_t *copy) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  return copy ? (*copy = now.tv_sec) : now.tv_sec;
}
