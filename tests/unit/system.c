#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/mapping.h"
#include "base/resources.h"
#include "harness/test.h"

static void put(const char *root, const char *name, const char *text) {
    char path[256];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

TEST(system_limits_of_both_cgroup_versions) {
    char root[] = "/tmp/ncvtool-test-XXXXXX";
    CHECK(mkdtemp(root));
    put(root, "proc/meminfo", "MemAvailable:    1000 kB\n");
    put(root, "proc/self/cgroup",
        "5:cpuset:/other\n4:cpu,cpuacct:/slurm/job\n3:memory:/slurm/job/step\n0::/user\n");
    CHECK_EQUAL(host_free_memory(root), 1024000);

    put(root, "sys/fs/cgroup/memory/slurm/job/step/memory.limit_in_bytes", "9223372036854771712\n");
    put(root, "sys/fs/cgroup/memory/slurm/job/memory.limit_in_bytes", "900000\n");
    put(root, "sys/fs/cgroup/memory/slurm/job/memory.stat",
        "rss 1\ntotal_cache 70000\ntotal_rss 1000\ntotal_shmem 20000\n");
    put(root, "sys/fs/cgroup/cpu/slurm/job/cpu.cfs_quota_us", "250000\n");
    put(root, "sys/fs/cgroup/cpu/slurm/job/cpu.cfs_period_us", "100000\n");
    CHECK_EQUAL(host_free_memory(root), 879000);
    CHECK_EQUAL(container_cpu_limit(root), 3);

    put(root, "sys/fs/cgroup/user/memory.max", "max\n");
    put(root, "sys/fs/cgroup/user/memory.high", "500000\n");
    put(root, "sys/fs/cgroup/user/memory.stat", "anon 3000\nfile 90000\nshmem 40000\n");
    CHECK_EQUAL(host_free_memory(root), 457000);
    nftw(root, remove_one, 8, FTW_DEPTH);
}

TEST(system_nvidia_gpu_is_found_by_its_slot_or_its_driver) {
    char root[] = "/tmp/ncvtool-test-XXXXXX";
    CHECK(mkdtemp(root));
    CHECK(!host_has_nvidia_gpu(root));

    // These are a display controller of Intel's and a bridge of NVIDIA's.
    put(root, "sys/bus/pci/devices/0000:00:02.0/vendor", "0x8086\n");
    put(root, "sys/bus/pci/devices/0000:00:02.0/class", "0x030000\n");
    put(root, "sys/bus/pci/devices/0000:01:00.0/vendor", "0x10de\n");
    put(root, "sys/bus/pci/devices/0000:01:00.0/class", "0x060400\n");
    CHECK(!host_has_nvidia_gpu(root));

    put(root, "sys/bus/pci/devices/0000:01:00.0/class", "0x030200\n");
    CHECK(host_has_nvidia_gpu(root));

    put(root, "sys/bus/pci/devices/0000:01:00.0/vendor", "0x1002\n");
    CHECK(!host_has_nvidia_gpu(root));
    put(root, "proc/driver/nvidia/version", "NVRM\n");
    CHECK(host_has_nvidia_gpu(root));
    nftw(root, remove_one, 8, FTW_DEPTH);
}

TEST(system_mapped_file_that_shrinks) {
    mapping_catch_bus_errors();
    char path[] = "/tmp/ncvtool-test-XXXXXX";
    int descriptor = mkstemp(path);
    CHECK(descriptor >= 0 && ftruncate(descriptor, 1 << 20) == 0);
    Report report = {0};
    FileBuffer file = {0};
    CHECK(file_map(&file, path, &report) && file_check_unchanged(&file, &report));
    CHECK(ftruncate(descriptor, 0) == 0 && close(descriptor) == 0 && unlink(path) == 0);
    CHECK_EQUAL(((const volatile uint8_t *)file.bytes.data)[1 << 19], 0);
    CHECK(!file_check_unchanged(&file, &report));
    CHECK_CONTAINS(report.cause, "changed while it was read");
    file_release(&file);
}
