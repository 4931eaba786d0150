#include "base/resources.h"

#include <dirent.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Finds the first line that starts with `key`, and copies the rest of it to `value`. If there is no
// such line, `value` is "".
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

// Returns the number at `position` after `key`, or SIZE_MAX for "max", "-1" or a missing file.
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

// Finds the path of this process's control group, in lines of the form ID:CONTROLLERS:PATH. Version
// 2 lists no controllers, so pass "" as `controller` for it.
static void find_own_group(const char *root, const char *controller, char *group, size_t size) {
    char line[PATH_MAX], wanted[32], listed[256];
    snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    snprintf(wanted, sizeof wanted, ",%s,", controller);
    FILE *stream = fopen(line, "re");
    if (!stream)
        return;
    while (fgets(line, sizeof line, stream)) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        if (!rest)
            continue;
        snprintf(listed, sizeof listed, ",%s,", controllers);
        if (strstr(listed, wanted))
            snprintf(group, size, "%.*s", (int)strcspn(rest, "\n"), rest);
    }
    fclose(stream);
}

// Returns the lowest limit on this process's control group and the groups above it. In a container
// the mount point may be the group itself, so the mount point is checked too.
static size_t tightest(const char *root, const char *controller,
                       size_t (*limit_in)(const char *folder)) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s", root, controller);
    size_t mount = strlen(folder), limit = SIZE_MAX;
    find_own_group(root, controller, folder + mount, sizeof folder - mount);
    for (char *end = strchr(folder, '\0'); end; end = strrchr(folder + mount, '/')) {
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

static size_t cpus_in_version_1(const char *folder) {
    size_t quota = read_number(folder, "cpu.cfs_quota_us", "", 0);
    return quota == SIZE_MAX ? quota
                             : whole_cpus(quota, read_number(folder, "cpu.cfs_period_us", "", 0));
}

size_t container_cpu_limit(const char *root) {
    return min_size(tightest(root, "cpu", cpus_in_version_1), tightest(root, "", cpus_in));
}

// Returns how much of `limit` is still free. The file cache counts as free, since the kernel drops
// it under pressure. The pages of tmpfs ("shmem") are part of that cache but cannot be dropped, so
// they count as used.
static size_t headroom(const char *folder, size_t limit, const char *own_key,
                       const char *shmem_key) {
    if (limit == SIZE_MAX)
        return limit;
    const char *keys[] = {own_key, shmem_key};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        size_t used = read_number(folder, "memory.stat", keys[i], 0);
        limit -= used == SIZE_MAX ? 0 : min_size(used, limit);
    }
    return limit;
}

// Past memory.high a group is not killed, but slowed to a crawl.
static size_t memory_in(const char *folder) {
    size_t limit = min_size(read_number(folder, "memory.max", "", 0),
                            read_number(folder, "memory.high", "", 0));
    return headroom(folder, limit, "anon ", "shmem ");
}

static size_t memory_in_version_1(const char *folder) {
    return headroom(folder, read_number(folder, "memory.limit_in_bytes", "", 0), "total_rss ",
                    "total_shmem ");
}

size_t host_free_memory(const char *root) {
    size_t system = saturating_product(read_number(root, "proc/meminfo", "MemAvailable:", 0), 1024);
    return min_size(system, min_size(tightest(root, "memory", memory_in_version_1),
                                     tightest(root, "", memory_in)));
}

static bool is_nvidia_display_controller(const char *devices, const char *name) {
    char folder[PATH_MAX + NAME_MAX + 1], vendor[16], class[16];
    snprintf(folder, sizeof folder, "%s/%s", devices, name);
    read_field(folder, "vendor", "0x", vendor, sizeof vendor);
    read_field(folder, "class", "0x", class, sizeof class);
    return strcmp(vendor, "10de") == 0 && strncmp(class, "03", 2) == 0;
}

bool host_has_nvidia_gpu(const char *root) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/proc/driver/nvidia", root);
    bool is_found = access(path, F_OK) == 0;
    snprintf(path, sizeof path, "%s/sys/bus/pci/devices", root);
    DIR *devices = opendir(path);
    if (!devices)
        return is_found;
    for (const struct dirent *entry; !is_found && (entry = readdir(devices));)
        is_found = is_nvidia_display_controller(path, entry->d_name);
    closedir(devices);
    return is_found;
}

size_t spare_descriptors(void) {
    // The lowest free descriptor is always handed out first, so inherited ones have low numbers.
    struct pollfd lowest[1024];
    size_t limit = (size_t)sysconf(_SC_OPEN_MAX), count = min_size(limit, COUNT_OF(lowest));
    for (size_t i = 0; i < count; i++)
        lowest[i] = (struct pollfd){.fd = (int)i};
    int closed = poll(lowest, count, 0);
    for (size_t i = 0; i < count && closed >= 0; i++)
        limit -= !(lowest[i].revents & POLLNVAL);
    return limit;
}
