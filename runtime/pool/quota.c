/* Finding CPU quotas in either version of control groups. See cgroups(7) and proc(5). */
#include "pool/quota.h"

#include "base/common.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { LINE_BYTES = 2 * PATH_MAX };

/* The hierarchy that has the CPU controller, and the process's place in it. */
struct group {
    int version;
    char path[PATH_MAX];
};

static FILE *open_in(const char *folder, const char *name)
{
    char path[LINE_BYTES + NAME_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return fopen(path, "re");
}

static bool lists_cpu(char *list)
{
    for (const char *item; (item = strsep(&list, ","));)
        if (strcmp(item, "cpu") == 0)
            return true;
    return false;
}

/* Lines are ID:CONTROLLERS:PATH. Version 2 lists no controllers, and has those that are not in a
 * hierarchy of version 1. */
static bool find_group(const char *process, struct group *group)
{
    FILE *file = open_in(process, "cgroup");
    char line[LINE_BYTES];
    group->version = 0;
    while (file && group->version != 1 && fgets(line, sizeof line, file)) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        int version = !rest ? 0 : !*controllers ? 2 : lists_cpu(controllers) ? 1 : 0;
        if (version) {
            group->version = version;
            snprintf(group->path, sizeof group->path, "%s", strsep(&rest, "\n"));
        }
    }
    if (file)
        fclose(file);
    return group->version != 0;
}

/* The kernel writes a space or a backslash in a path as three octal digits after a backslash. */
static char *unescape(char *path)
{
    char *to = path;
    for (const char *from = path; *from; from++) {
        bool escaped = *from == '\\' && strspn(from + 1, "01234567") >= 3;
        *to++ = (char)(escaped ? (from[1] & 7) << 6 | (from[2] & 7) << 3 | (from[3] & 7) : *from);
        from += escaped ? 3 : 0;
    }
    *to = '\0';
    return path;
}

/* If this line of mountinfo shows the group, give its folder and return the length of the mount
 * point in that. A container may see only a part of the hierarchy: that under the mount's root. */
static size_t locate_group(char *line, const struct group *group, char folder[LINE_BYTES])
{
    enum { ROOT = 3, MOUNT_POINT, FIELDS };
    char *field[FIELDS], *rest = line;
    for (int k = 0; k < FIELDS; k++)
        field[k] = strsep(&rest, " ");
    const char *type = group->version == 1 ? " - cgroup " : " - cgroup2 ";
    if (!rest || !(rest = strstr(rest, type)))
        return 0;
    char *options = strrchr(rest, ' ') + 1;
    if (group->version == 1 && !lists_cpu(strsep(&options, "\n")))
        return 0;
    size_t root = strcmp(field[ROOT], "/") == 0 ? 0 : strlen(unescape(field[ROOT]));
    if (strncmp(group->path, field[ROOT], root) != 0 ||
        (group->path[root] != '/' && group->path[root] != '\0'))
        return 0;
    const char *below = strcmp(group->path + root, "/") == 0 ? "" : group->path + root;
    int length = snprintf(folder, LINE_BYTES, "%s%s", unescape(field[MOUNT_POINT]), below);
    return length < LINE_BYTES ? strlen(field[MOUNT_POINT]) : 0;
}

static size_t find_folder(const char *process, const struct group *group, char folder[LINE_BYTES])
{
    FILE *file = open_in(process, "mountinfo");
    char line[LINE_BYTES];
    size_t mount_point = 0;
    while (file && !mount_point && fgets(line, sizeof line, file))
        mount_point = locate_group(line, group, folder);
    if (file)
        fclose(file);
    return mount_point;
}

/* A file's first or second number. No quota is written as "max" or -1, and comes out below 1. */
static long long read_number(const char *folder, const char *name, bool second)
{
    FILE *file = open_in(folder, name);
    char text[64], *end;
    bool found = file && fgets(text, sizeof text, file);
    if (file)
        fclose(file);
    long long first = found ? strtoll(text, &end, 10) : 0;
    return found && second ? strtoll(end, NULL, 10) : first;
}

static void add_quota(const char *folder, int version, tdw_quotas *quotas)
{
    long long allowed = read_number(folder, version == 1 ? "cpu.cfs_quota_us" : "cpu.max", false);
    if (allowed <= 0)
        return;
    long long period =
        read_number(folder, version == 1 ? "cpu.cfs_period_us" : "cpu.max", version == 2);
    struct stat status;
    if (period > 0 && quotas->count < TDW_MAX_QUOTAS && stat(folder, &status) == 0)
        quotas->quota[quotas->count++] =
            (tdw_quota){.group = tdw_mix(status.st_dev) + status.st_ino,
                        .cores = (int32_t)TDW_MIN(TDW_MAX(allowed / period, 1), INT32_MAX)};
}

void tdw_quotas_read(const char *process, tdw_quotas *quotas)
{
    struct group group;
    char folder[LINE_BYTES];
    *quotas = (tdw_quotas){0};
    size_t mount_point = find_group(process, &group) ? find_folder(process, &group, folder) : 0;
    for (char *slash; mount_point > 0; *slash = '\0') {
        add_quota(folder, group.version, quotas);
        if (!(slash = strrchr(folder + mount_point, '/')))
            break;
    }
}
