/* Preloaded into a writer. Each call that changes or syncs a file under CRASH_ROOT waits for its
 * turn at the socket CRASH_SOCKET, is made, and then waits there again while the files are copied.
 * One caller is served at a time, so no thread or child process writes meanwhile. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* On 64-bit Linux every argument of these calls travels in a register of this size. */
typedef long (*Call)(long, long, long, long, long, long);

/* A name within an open folder or, with no name, an open file. */
typedef struct { int open; const char *name; } Place;
#define FILE_AT(open, name) ((Place){open, (const char *)(name)})
#define OPEN(open) FILE_AT(open, NULL)
#define NAMED(name) FILE_AT(AT_FDCWD, name)
#define NONE OPEN(-1)
#define IF_MADE(flags, place) ((flags) & (O_CREAT | O_TRUNC) ? place : NONE)

static int is_watched(Place place, char *path) {
    char link[32] = "/proc/self/cwd";
    const char *root = getenv("CRASH_ROOT");
    ssize_t length = 0;
    *path = 0;
    if (!place.name || *place.name != '/') {
        if (place.open == -1) return 0;
        if (place.open != AT_FDCWD) snprintf(link, sizeof link, "/proc/self/fd/%d", place.open);
        if ((length = readlink(link, path, PATH_MAX - 2)) < 0) return 0;
        if (place.name) path[length++] = '/';
    }
    snprintf(path + length, PATH_MAX - length, "%s", place.name ? place.name : "");
    return root && !strncmp(path, root, strlen(root));
}

static void wait_at(int line) {
    char byte;
    while (recv(line, &byte, 1, 0) < 0 && errno == EINTR) {}
}

static int take_turn(Place first, Place second, const char *call) {
    char one[PATH_MAX], other[PATH_MAX], said[3 * PATH_MAX];
    struct sockaddr_un address = {AF_UNIX};
    if (!(is_watched(first, one) | is_watched(second, other))) return -1;
    int line = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    strncpy(address.sun_path, getenv("CRASH_SOCKET"), sizeof address.sun_path - 1);
    while (connect(line, (struct sockaddr *)&address, sizeof address))
        if (errno != EINTR) _exit(99);
    send(line, said, snprintf(said, sizeof said, "%s\n%s\n%s", call, one, other), 0);
    wait_at(line);
    return line;
}

#define PAUSE(call, first, second)                                                  \
    long paused_##call(long a, long b, long c, long d, long e, long f) __asm__(#call); \
    long paused_##call(long a, long b, long c, long d, long e, long f) {            \
        static Call real;                                                           \
        int error = errno;                                                          \
        if (!real) real = (Call)dlsym(RTLD_NEXT, #call);                            \
        int line = take_turn(first, second, #call);                                 \
        errno = error;                                                              \
        long result = real(a, b, c, d, e, f);                                       \
        error = errno;                                                              \
        if (line >= 0) {                                                            \
            send(line, ".", 1, 0);                                                  \
            wait_at(line);                                                          \
            close(line);                                                            \
        }                                                                           \
        errno = error;                                                              \
        return result;                                                              \
    }
#define PAUSE_BOTH(call, first) PAUSE(call, first, NONE) PAUSE(call##64, first, NONE)

PAUSE_BOTH(open, IF_MADE(b, NAMED(a)))
PAUSE_BOTH(openat, IF_MADE(c, FILE_AT(a, b)))
PAUSE_BOTH(pwrite, OPEN(a))
PAUSE_BOTH(pwritev, OPEN(a))
PAUSE_BOTH(sendfile, OPEN(a))
PAUSE_BOTH(ftruncate, OPEN(a))
PAUSE_BOTH(truncate, NAMED(a))
PAUSE_BOTH(fallocate, OPEN(a))
PAUSE(write, OPEN(a), NONE)
PAUSE(writev, OPEN(a), NONE)
PAUSE(copy_file_range, OPEN(c), NONE)
PAUSE(fsync, OPEN(a), NONE)
PAUSE(fdatasync, OPEN(a), NONE)
PAUSE(rename, NAMED(b), NAMED(a))
PAUSE(renameat, FILE_AT(c, d), FILE_AT(a, b))
PAUSE(link, NAMED(b), NONE)
PAUSE(linkat, FILE_AT(c, d), NONE)
PAUSE(unlink, NAMED(a), NONE)
PAUSE(unlinkat, FILE_AT(a, b), NONE)
PAUSE(remove, NAMED(a), NONE)
PAUSE(mkdir, NAMED(a), NONE)
PAUSE(rmdir, NAMED(a), NONE)
PAUSE(chmod, NAMED(a), NONE)
PAUSE(utimensat, FILE_AT(a, b), NONE)
