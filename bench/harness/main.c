// Runs the registered benchmarks. A missed target is marked; only a failure sets the status.
#include <err.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cpu/runtime.h"
#include "gpu/runtime.h"
#include "timing.h"

DECLARE_REGISTRY(ncv_benchmarks, Benchmark);

static const char usage[] = "usage: benchmarks [--device cpu|gpu] [--jobs N] [--size WxH] "
                            "[--rows TEXT] [NAME-PART]...";

BenchSettings bench = {.wanted_rows = ""};

const char *bench_photo(const char *name) {
    static char path[PATH_MAX];
    const char *folder = getenv("NCVTOOL_BENCH_DATA");
    snprintf(path, sizeof path, "%s/%s", folder ? folder : "/usr/share/libjxl-testdata/jxl/flower",
             name);
    return path;
}

void bench_require(const Report *report) {
    if (failed(report))
        errx(1, "%s", report->cause);
}

static bool take_option(int option, const char *value) {
    switch (option) {
    case 'd':
        bench.skips_cpu = strcmp(value, "gpu") == 0;
        bench.skips_gpu = strcmp(value, "cpu") == 0;
        return bench.skips_cpu || bench.skips_gpu;
    case 'j':
        return sscanf(value, "%zu", &bench.threads) == 1 && bench.threads > 0;
    case 's':
        return sscanf(value, "%zux%zu", &bench.width, &bench.height) == 2 && bench.height > 0;
    case 'r':
        bench.wanted_rows = value;
        return true;
    default:
        return false;
    }
}

static void describe_machine(void) {
    GpuDescription gpu = {.name = "none"};
    if (bench_uses(ON_GPU))
        gpu_describe(0, &gpu, &(Report){0});
    printf("GPU: %s. CPU: %zu threads, %s. Rivals: NPP on the GPU, OpenCV on the CPU.\n", gpu.name,
           bench.threads, cpu_best_backend() == BACKEND_AVX2 ? "AVX2" : "plain C");
}

int main(int argc, char **argv) {
    static const struct option options[] = {{"device", required_argument, NULL, 'd'},
                                            {"jobs", required_argument, NULL, 'j'},
                                            {"size", required_argument, NULL, 's'},
                                            {"rows", required_argument, NULL, 'r'},
                                            {0}};
    bench.threads = cpu_usable_count();
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;)
        if (!take_option(option, optarg))
            errx(2, "%s", usage);
    setvbuf(stdout, NULL, _IOLBF, 0);
    describe_machine();
    for (size_t i = 0; i < REGISTRY_COUNT(ncv_benchmarks); i++) {
        const Benchmark *benchmark = REGISTRY_ITEMS(ncv_benchmarks)[i];
        bool is_named = optind == argc;
        for (int k = optind; k < argc; k++)
            is_named |= strstr(benchmark->name, argv[k]) != NULL;
        if (is_named)
            benchmark->run();
    }
    printf("\n%zu missed their targets, %zu failed\n", bench.misses, bench.failures);
    return bench.failures != 0;
}
