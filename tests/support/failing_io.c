// Makes one file operation of a process fail. Tests load it with LD_PRELOAD.
//
//   FAIL_AT     the number of the operation that fails, from 1
//   FAIL_WITH   "kill" ends the process there, and anything else gives an I/O error
//
// Reads, writes, renames and new folders count. A line on standard error says that one has failed.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static atomic_long operations;

static int must_fail(void) {
    if (++operations != atol(getenv("FAIL_AT"))) return 0;
    static const char note[] = "the operation failed on purpose\n";
    syscall(SYS_write, STDERR_FILENO, note, sizeof note - 1);
    if (strcmp(getenv("FAIL_WITH"), "kill") == 0) raise(SIGKILL);
    errno = EIO;
    return 1;
}

// Pipes and the files of /proc and /sys do not count.
static int is_on_disk(int fd) {
    struct stat file, folder;
    return fstat(fd, &file) == 0 && stat(".", &folder) == 0 && file.st_dev == folder.st_dev;
}

#define WRAP(type, name, parameters, arguments, counts)       \
    type name parameters {                                    \
        if ((counts) && must_fail()) return -1;               \
        type(*real) parameters = dlsym(RTLD_NEXT, #name);     \
        return real arguments;                                \
    }

WRAP(ssize_t, read, (int fd, void *to, size_t n), (fd, to, n), is_on_disk(fd))
WRAP(ssize_t, pread64, (int fd, void *to, size_t n, off64_t at), (fd, to, n, at), is_on_disk(fd))
WRAP(ssize_t, write, (int fd, const void *from, size_t n), (fd, from, n), is_on_disk(fd))
WRAP(ssize_t, writev, (int fd, const struct iovec *from, int n), (fd, from, n), is_on_disk(fd))
WRAP(int, rename, (const char *from, const char *to), (from, to), 1)
WRAP(int, mkdir, (const char *path, mode_t mode), (path, mode), 1)
