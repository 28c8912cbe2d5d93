/* A program's output files, and the messages about them. */
#include "common/output.h"

#include "base/output_file.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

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
    return tdw_output_file_check(path) || cannot_write(path);
}

bool output_write(const char *path, output_writer *write, const void *context)
{
    tdw_output_file output;
    CHECK(tdw_output_file_open(&output, path) || cannot_write(path));
    write(output.stream, context);
    return tdw_output_file_commit(&output) || cannot_write(path);
}
