// ncvtool info: what files hold, or what this machine offers.
#include "base/json.h"
#include "codec/source.h"
#include "commands/command.h"
#include "commands/description.h"
#include "cpu/runtime.h"
#include "gpu/runtime.h"
#include "ops/check.h"

typedef struct {
    bool json, check;
    bool shows_indices; // --palette-index was given.
} Settings;

static const Option options[] = {
    OPTION("json", FLAG, json, .help = "print one JSON object per line"),
    OPTION("check", FLAG, check, .help = "decode each file, and fail for a damaged one"),
    {0},
};

// A palette image is read as indices, and all is said of those but its channels and their type.
static bool describe(const void *opaque, const char *path, const Source *source,
                     const Report *report, FILE *out) {
    const Settings *settings = opaque;
    Shape shape = source_upright_shape(source);
    shape.channels = band_count(shape, source->metadata.roles);
    if (source->palette_size && !settings->shows_indices) {
        shape.channels = source->palette_has_alpha ? 4 : 3;
        shape.type = SAMPLE_U8;
    }
    if (settings->json)
        return describe_as_json(path, source, shape, report, out);
    if (!failed(report))
        describe_as_text(path, source, shape, out);
    return true;
}

enum {
    MAX_GPUS = 64,
};

typedef struct {
    size_t cpus;
    const char *simd;
    GpuDescription gpus[MAX_GPUS];
    size_t gpu_count;
    Report gpu_report;
} Machine;

static void print_machine(const Machine *machine, FILE *out) {
    fprintf(out, "cpu: %zu thread%s, vector code: %s\n", machine->cpus,
            machine->cpus == 1 ? "" : "s", machine->simd);
    for (size_t i = 0; i < machine->gpu_count; i++) {
        const GpuDescription *gpu = &machine->gpus[i];
        fprintf(out, "gpu:%zu: %s, compute capability %d.%d, %zu MiB\n", i, gpu->name,
                gpu->capability_major, gpu->capability_minor, gpu->memory_bytes >> 20);
    }
    if (failed(&machine->gpu_report))
        fprintf(out, "%s\n", machine->gpu_report.cause);
}

static bool print_machine_as_json(const Machine *machine, FILE *out) {
    yajl_gen json = json_begin_line(out);
    if (!json)
        return false;
    json_count(json, "threads", machine->cpus);
    json_text(json, "simd", machine->simd);
    json_key(json, "gpus");
    yajl_gen_array_open(json);
    for (size_t i = 0; i < machine->gpu_count; i++) {
        const GpuDescription *gpu = &machine->gpus[i];
        char capability[32];
        snprintf(capability, sizeof capability, "%d.%d", gpu->capability_major,
                 gpu->capability_minor);
        yajl_gen_map_open(json);
        json_count(json, "index", i);
        json_text(json, "name", gpu->name);
        json_text(json, "compute_capability", capability);
        json_count(json, "memory_bytes", gpu->memory_bytes);
        yajl_gen_map_close(json);
    }
    yajl_gen_array_close(json);
    json_text(json, "gpu_error", failed(&machine->gpu_report) ? machine->gpu_report.cause : NULL);
    return json_end_line(json, out);
}

static bool print(void *settings, FILE *out, Report *report) {
    Machine machine = {.cpus = cpu_usable_count(),
                       .simd = cpu_best_backend() == BACKEND_AVX2 ? "avx2" : "none"};
    size_t found = min_size(gpu_count(&machine.gpu_report), MAX_GPUS);
    while (machine.gpu_count < found &&
           gpu_describe(machine.gpu_count, &machine.gpus[machine.gpu_count], &machine.gpu_report))
        machine.gpu_count++;
    if (machine.gpu_count && gpu_select(0, &machine.gpu_report))
        gpu_can_run_kernels(&machine.gpu_report);
    if (((const Settings *)settings)->json)
        return print_machine_as_json(&machine, out) || fail_out_of_memory(report);
    print_machine(&machine, out);
    return true;
}

static bool prepare(void *opaque, Invocation *invocation, Report *report) {
    (void)report;
    Settings *settings = opaque;
    settings->shows_indices = invocation->request->read.palette_index;
    invocation->declared->inputs.wants_indices = true;
    invocation->declared->only_prints = !invocation->operand_count && !invocation->has_other_inputs;
    invocation->declared->inputs.needs_only_headers = !settings->check;
    invocation->declared->inputs.must_be_sound = settings->check;
    invocation->steps[0].operation = settings->check ? &check_operation : NULL;
    return true;
}

static const Command info = {
    .name = "info",
    .summary = "describe image files, or this machine's CPU and GPUs",
    .usage = "[OPTION]... [FILE|FOLDER]...",
    .examples = "ncvtool info photo.png\n"
                "ncvtool info -r --check photos/\n"
                "ncvtool info --json",
    .options = options,
    .settings_size = sizeof(Settings),
    .common_options =
        "recursive files-from no-auto-orient palette-index categorical last-band nodata page strict max-pixels device jobs max-memory",
    .prepare = prepare,
    .print = print,
    .describe = describe,
};
REGISTER_COMMAND(info);
