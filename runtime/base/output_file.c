/* Finding what an output path leads to, and writing there without loss. */
#include "base/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

enum { MOST_LINKS = 40, MOST_NAMES_TRIED = 100, NO_DESCRIPTOR = -1 };

struct destination {
    bool is_stream; /* It is added to, not replaced. */
    int descriptor; /* The process's own for it, whose position other output shares. */
};

static int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

/* Links such as /dev/fd/3 end in /proc, where they stand for an open file and not for its name. */
static bool is_in_proc(const char *path)
{
    char folder[PATH_MAX + 1];
    struct statfs system;
    snprintf(folder, sizeof folder, "%.*s.", folder_length(path), path);
    return statfs(folder, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

/* Unlike realpath(), this follows a link to a file that does not exist yet. */
static bool follow_links(const char *path, char target[PATH_MAX])
{
    char link[PATH_MAX];
    for (int links = 0, kept = 0; links <= MOST_LINKS; links++) {
        if (snprintf(target + kept, (size_t)(PATH_MAX - kept), "%s", path) >= PATH_MAX - kept) {
            errno = ENAMETOOLONG;
            return false;
        }
        ssize_t length = readlink(target, link, sizeof link - 1);
        if (length < 0 || is_in_proc(target))
            return true;
        link[length] = '\0';
        kept = *link == '/' ? 0 : folder_length(target);
        path = link;
    }
    errno = ELOOP;
    return false;
}

static bool writes_to(int descriptor, const struct stat *file)
{
    struct stat status;
    return fstat(descriptor, &status) == 0 && status.st_dev == file->st_dev &&
           status.st_ino == file->st_ino && (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY;
}

static bool find_destination(const char *path, char target[PATH_MAX], struct destination *found)
{
    struct stat status;
    *found = (struct destination){.descriptor = NO_DESCRIPTOR};
    if (!follow_links(path, target))
        return false;
    if (stat(target, &status) != 0)
        return errno == ENOENT && *target;
    if (S_ISDIR(status.st_mode)) {
        errno = EISDIR;
        return false;
    }
    bool is_open_file = is_in_proc(target);
    int named =
        is_open_file ? (int)strtol(target + folder_length(target), NULL, 10) : STDOUT_FILENO;
    const int candidates[] = {named, STDOUT_FILENO, STDERR_FILENO};
    for (size_t k = 0; k < sizeof candidates / sizeof *candidates; k++)
        if (found->descriptor == NO_DESCRIPTOR && writes_to(candidates[k], &status))
            found->descriptor = candidates[k];
    found->is_stream =
        is_open_file || found->descriptor != NO_DESCRIPTOR || !S_ISREG(status.st_mode);
    return found->descriptor != NO_DESCRIPTOR || access(target, W_OK) == 0;
}

static FILE *open_stream(const char *target, int descriptor)
{
    if (descriptor == NO_DESCRIPTOR)
        return fopen(target, "ae");
    /* What the program has printed so far goes first. */
    fflush(stdout);
    int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    FILE *stream = copy < 0 ? NULL : fdopen(copy, "w");
    if (copy >= 0 && !stream)
        close(copy);
    return stream;
}

/* Unlike mkstemp(), this gives the permissions that any new file gets. */
static FILE *create_beside_target(tdw_output_file *output)
{
    FILE *stream = NULL;
    errno = EEXIST;
    for (int k = 0; !stream && errno == EEXIST && k < MOST_NAMES_TRIED; k++) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        snprintf(output->temporary, sizeof output->temporary, "%.*s.tideway-%x-%x",
                 folder_length(output->target), output->target, (unsigned)getpid(),
                 (unsigned)now.tv_nsec);
        stream = fopen(output->temporary, "w+xe");
    }
    if (!stream)
        *output->temporary = '\0';
    return stream;
}

/* A file can be renamed over the old one only if that leaves its other names, its owner and its
 * permissions as they were. Otherwise the text waits in a file with no name, and is copied. */
static bool open_temporary(tdw_output_file *output)
{
    struct stat old;
    output->stream = create_beside_target(output);
    int reason = errno;
    if (stat(output->target, &old) != 0) {
        errno = reason;
        return output->stream;
    }
    if (!output->stream) {
        errno = reason;
        return (reason == EACCES || reason == EROFS) && (output->stream = tmpfile());
    }
    int descriptor = fileno(output->stream);
    if (old.st_nlink > 1 || fchown(descriptor, old.st_uid, old.st_gid) != 0 ||
        fchmod(descriptor, old.st_mode & ACCESSPERMS) != 0) {
        unlink(output->temporary);
        *output->temporary = '\0';
    }
    return true;
}

bool tdw_output_file_is_stream(const char *path)
{
    char target[PATH_MAX];
    struct destination destination;
    return find_destination(path, target, &destination) && destination.is_stream;
}

bool tdw_output_file_check(const char *path)
{
    tdw_output_file output = {0};
    struct destination destination;
    bool writable = find_destination(path, output.target, &destination) &&
                    (destination.is_stream || open_temporary(&output));
    tdw_output_file_discard(&output);
    return writable;
}

bool tdw_output_file_open(tdw_output_file *output, const char *path)
{
    struct destination destination;
    *output = (tdw_output_file){0};
    if (!find_destination(path, output->target, &destination))
        return false;
    if (!destination.is_stream)
        return open_temporary(output);
    output->stream = open_stream(output->target, destination.descriptor);
    *output->target = '\0';
    return output->stream;
}

/* The room is reserved first, so that a full disk leaves the old text. */
static bool copy_over_target(const tdw_output_file *output)
{
    off_t size = ftello(output->stream);
    int descriptor = open(output->target, O_WRONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool copied = size == 0 || fallocate(descriptor, FALLOC_FL_KEEP_SIZE, 0, size) == 0 ||
                  errno == EOPNOTSUPP;
    char block[BUFSIZ];
    for (off_t done = 0; copied && done < size;) {
        ssize_t got = pread(fileno(output->stream), block, sizeof block, done);
        ssize_t put = got > 0 ? write(descriptor, block, (size_t)got) : -1;
        copied = put > 0;
        done += put;
    }
    copied = copied && ftruncate(descriptor, size) == 0;
    return close(descriptor) == 0 && copied;
}

static bool replace_target(tdw_output_file *output)
{
    if (!*output->temporary)
        return copy_over_target(output);
    if (fsync(fileno(output->stream)) != 0 && errno != EINVAL)
        return false;
    /* A file that is mounted by itself, as containers do, cannot be renamed over. */
    if (rename(output->temporary, output->target) != 0)
        return errno == EBUSY && copy_over_target(output);
    *output->temporary = '\0';
    return true;
}

bool tdw_output_file_commit(tdw_output_file *output)
{
    bool written = fflush(output->stream) == 0 && !ferror(output->stream) &&
                   (!*output->target || replace_target(output));
    tdw_output_file_discard(output);
    return written;
}

void tdw_output_file_discard(tdw_output_file *output)
{
    int reason = errno;
    if (output->stream)
        fclose(output->stream);
    if (*output->temporary)
        unlink(output->temporary);
    output->stream = NULL;
    *output->temporary = '\0';
    errno = reason;
}
