/* Output files that appear whole or not at all. */
#include "common/output.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct destination {
    char path[PATH_MAX], temporary[PATH_MAX + 32];
    bool in_place;
    mode_t mode;
};

/* Like the other static steps, this leaves the reason for a failure in errno. */
static bool find_destination(const char *path, struct destination *destination)
{
    struct stat status;
    if (stat(path, &status) == 0) {
        errno = EISDIR;
        CHECK(!S_ISDIR(status.st_mode) && access(path, W_OK) == 0);
        destination->in_place = !S_ISREG(status.st_mode);
        destination->mode = status.st_mode & ACCESSPERMS;
        return destination->in_place || realpath(path, destination->path);
    }
    CHECK(errno == ENOENT);
    mode_t mask = umask(0);
    umask(mask);
    destination->mode = DEFFILEMODE & ~mask;
    snprintf(destination->path, sizeof destination->path, "%s", path);
    return true;
}

static int create_temporary(struct destination *destination)
{
    const char *slash = strrchr(destination->path, '/');
    snprintf(destination->temporary, sizeof destination->temporary, "%.*s.tideway-XXXXXX",
             slash ? (int)(slash + 1 - destination->path) : 0, destination->path);
    return mkstemp(destination->temporary);
}

static bool can_create(struct destination *destination)
{
    int descriptor = create_temporary(destination);
    return descriptor >= 0 && close(descriptor) == 0 && unlink(destination->temporary) == 0;
}

static bool write_and_close(FILE *file, bool durable, output_writer *write, const void *context)
{
    CHECK(file);
    write(file, context);
    bool written = fflush(file) == 0 && !ferror(file) && (!durable || fsync(fileno(file)) == 0);
    return fclose(file) == 0 && written;
}

static bool replace(struct destination *destination, output_writer *write, const void *context)
{
    int descriptor = create_temporary(destination);
    CHECK(descriptor >= 0);
    /* A file system without permissions may refuse, and that is no reason to lose the result. */
    fchmod(descriptor, destination->mode);
    if (write_and_close(fdopen(descriptor, "w"), true, write, context) &&
        rename(destination->temporary, destination->path) == 0)
        return true;
    int reason = errno;
    unlink(destination->temporary);
    errno = reason;
    return false;
}

static bool cannot_write(const char *path)
{
    return failure("cannot write %s: %s", path, strerror(errno));
}

bool output_check(const char *path, const char *input)
{
    struct stat ours, theirs;
    if (input && stat(path, &ours) == 0 && stat(input, &theirs) == 0 && S_ISREG(ours.st_mode) &&
        ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino)
        return failure("--output %s would overwrite an input: choose another name", path);
    struct destination destination = {0};
    return (find_destination(path, &destination) &&
            (destination.in_place || can_create(&destination))) ||
           cannot_write(path);
}

bool output_write(const char *path, output_writer *write, const void *context)
{
    struct destination destination = {0};
    return (find_destination(path, &destination) &&
            (destination.in_place ? write_and_close(fopen(path, "w"), false, write, context)
                                  : replace(&destination, write, context))) ||
           cannot_write(path);
}
