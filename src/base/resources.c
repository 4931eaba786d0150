#include "base/resources.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CGROUP_ROOT "/sys/fs/cgroup"

// The rest of the first line that starts with `key`, or "".
static void read_field(const char *folder, const char *file, const char *key, char *value,
                       size_t size) {
    char path[2 * PATH_MAX], line[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, file);
    value[0] = '\0';
    FILE *stream = fopen(path, "re");
    if (!stream)
        return;
    while (!value[0] && fgets(line, sizeof line, stream))
        if (strncmp(line, key, strlen(key)) == 0)
            snprintf(value, size, "%.*s", (int)strcspn(line + strlen(key), "\n"),
                     line + strlen(key));
    fclose(stream);
}

// The number at `position` after `key`; SIZE_MAX for "max", "-1" or a missing file.
static size_t read_number(const char *folder, const char *file, const char *key, int position) {
    char text[64], *start = text, *end = text;
    read_field(folder, file, key, text, sizeof text);
    size_t number = SIZE_MAX;
    for (int i = 0; i <= position; i++, start = end) {
        number = strtoull(start, &end, 10);
        if (end == start)
            return SIZE_MAX;
    }
    return number;
}

// A limit may sit on this process's control group or on any above it.
static size_t tightest(size_t (*limit_in)(const char *folder)) {
    char folder[PATH_MAX] = CGROUP_ROOT;
    size_t root = strlen(folder), limit = SIZE_MAX;
    read_field("/proc/self", "cgroup", "0::", folder + root, sizeof folder - root);
    for (char *end = strchr(folder, '\0'); end; end = strrchr(folder + root, '/')) {
        *end = '\0';
        limit = min_size(limit, limit_in(folder));
    }
    return limit;
}

static size_t whole_cpus(size_t quota, size_t period) {
    return quota == SIZE_MAX || period == 0 ? SIZE_MAX : max_size(divide_up(quota, period), 1);
}

static size_t cpus_in(const char *folder) {
    size_t quota = read_number(folder, "cpu.max", "", 0);
    return quota == SIZE_MAX ? quota : whole_cpus(quota, read_number(folder, "cpu.max", "", 1));
}

size_t container_cpu_limit(void) {
    size_t version_1 = whole_cpus(read_number(CGROUP_ROOT "/cpu", "cpu.cfs_quota_us", "", 0),
                                  read_number(CGROUP_ROOT "/cpu", "cpu.cfs_period_us", "", 0));
    return min_size(version_1, tightest(cpus_in));
}

// The file cache counts as free, since the kernel drops it under pressure.
static size_t headroom(const char *folder, const char *limit_file, const char *used_key) {
    size_t limit = read_number(folder, limit_file, "", 0);
    size_t used = limit == SIZE_MAX ? SIZE_MAX : read_number(folder, "memory.stat", used_key, 0);
    return used == SIZE_MAX ? limit : limit - min_size(used, limit);
}

static size_t memory_in(const char *folder) {
    return headroom(folder, "memory.max", "anon ");
}

size_t host_free_memory(void) {
    size_t system = saturating_product(read_number("/proc", "meminfo", "MemAvailable:", 0), 1024);
    size_t version_1 = headroom(CGROUP_ROOT "/memory", "memory.limit_in_bytes", "total_rss ");
    return min_size(system, min_size(version_1, tightest(memory_in)));
}
