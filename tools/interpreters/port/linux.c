// The C library's files and clock, as Linux system calls.

#include <dirent.h>
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "py/mphal.h"
#include "py/runtime.h"

#ifdef __xtensa__
#define NUMBER(xtensa, riscv) xtensa
#else
#define NUMBER(xtensa, riscv) riscv
#endif

enum {
    CHDIR = NUMBER(41, 49),
    CLOCK_GETTIME = 403,
    CLOSE = NUMBER(9, 57),
    EXIT = NUMBER(119, 94),
    SYNC_FILE = NUMBER(26, 82),
    GETCWD = NUMBER(43, 17),
    GETDENTS = NUMBER(60, 61),
    LLSEEK = NUMBER(17, 62),
    MKDIRAT = NUMBER(289, 34),
    MPROTECT = NUMBER(82, 226),
    OPENAT = NUMBER(288, 56),
    READ = NUMBER(12, 63),
    RENAMEAT = NUMBER(336, 276),
    STATX = NUMBER(351, 291),
    UNLINKAT = NUMBER(291, 35),
    WRITE = NUMBER(13, 64),
};
enum { HERE = -100, REMOVE_FOLDER = 0x200, MONOTONIC = 1, READ_WRITE_EXECUTE = 7 };

int errno;

long trap(int number, ...);  // with up to five arguments

static long checked(long result) {
    if (result >= 0) {
        return result;
    }
    errno = -result;
    return -1;
}

#define CALL(...) checked(trap(__VA_ARGS__))

int chdir(const char *path) { return CALL(CHDIR, path); }
int close(int file) { return CALL(CLOSE, file); }
int fsync(int file) { return CALL(SYNC_FILE, file); }
char *getcwd(char *path, size_t size) { return CALL(GETCWD, path, size) < 0 ? NULL : path; }
int mkdir(const char *path, mode_t mode) { return CALL(MKDIRAT, HERE, path, mode); }
ssize_t read(int file, void *data, size_t size) { return CALL(READ, file, data, size); }
int rename(const char *from, const char *to) { return CALL(RENAMEAT, HERE, from, HERE, to, 0); }
int rmdir(const char *path) { return CALL(UNLINKAT, HERE, path, REMOVE_FOLDER); }
int unlink(const char *path) { return CALL(UNLINKAT, HERE, path, 0); }
ssize_t write(int file, const void *data, size_t size) { return CALL(WRITE, file, data, size); }

void _exit(int status) {
    for (;;) {
        trap(EXIT, status);
    }
}

int open(const char *path, int flags, ...) {
    int linux_flags = (flags & O_ACCMODE) | (flags & O_CREAT ? 0100 : 0)
        | (flags & O_EXCL ? 0200 : 0) | (flags & O_TRUNC ? 01000 : 0)
        | (flags & O_APPEND ? 02000 : 0);
    return CALL(OPENAT, HERE, path, linux_flags, 0644);
}

off_t lseek(int file, off_t offset, int whence) {
    int64_t position;
    return CALL(LLSEEK, file, offset < 0 ? -1 : 0, (long)offset, &position, whence) ?: position;
}

int stat(const char *path, struct stat *status) {
    uint64_t statx[32];
    if (CALL(STATX, HERE, path, 0, 0x7ff, statx)) {
        return -1;
    }
    *status = (struct stat) {.st_mode = statx[3] >> 32 & 0xffff, .st_size = statx[5]};
    return 0;
}

struct DIR {
    struct dirent entry;
    int file;
};

DIR *opendir(const char *path) {
    int file = open(path, O_RDONLY);
    if (file < 0) {
        return NULL;
    }
    DIR *folder = m_new_obj(DIR);
    folder->file = file;
    return folder;
}

struct dirent *readdir(DIR *folder) {
    struct dirent *entry = &folder->entry;
    if (CALL(GETDENTS, folder->file, entry, sizeof(*entry)) <= 0) {
        return NULL;
    }
    int64_t position;  // more than one entry may have been read: go back to the second
    trap(LLSEEK, folder->file, (long)(entry->d_off >> 32), (long)entry->d_off, &position, SEEK_SET);
    return entry;
}

int closedir(DIR *folder) { return close(folder->file); }

void *commit_code(const void *code, size_t size) {
    static char pages[1 << 20] __attribute__((aligned(4096)));
    static size_t used;
    if (used + size > sizeof(pages) || CALL(MPROTECT, pages, sizeof(pages), READ_WRITE_EXECUTE)) {
        m_malloc_fail(size);
    }
    void *place = memcpy(pages + used, code, size);
    used += (size + 3) & ~3;
    return place;
}

static uint64_t microseconds(void) {
    int64_t time[2];
    trap(CLOCK_GETTIME, MONOTONIC, time);
    return time[0] * 1000000 + (uint32_t)time[1] / 1000;
}

mp_uint_t mp_hal_ticks_us(void) { return microseconds(); }
mp_uint_t mp_hal_ticks_ms(void) { return microseconds() / 1000; }
void mp_hal_delay_ms(mp_uint_t ms) { mp_hal_delay_us(1000 * ms); }

void mp_hal_delay_us(mp_uint_t us) {
    for (uint64_t end = microseconds() + us; microseconds() < end;) {
    }
}

void mp_hal_stdout_tx_strn_cooked(const char *text, size_t size) { write(1, text, size); }
