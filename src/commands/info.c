// ncvtool info: what files hold, or what this machine offers.
#include <string.h>

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "codec/source.h"
#include "commands/command.h"
#include "cpu/runtime.h"
#include "gpu/runtime.h"
#include "image/json_shape.h"

typedef struct {
    bool json, no_auto_orient, palette_index, recursive, check, strict;
    int64_t max_pixels, page;
} InfoSettings;

typedef InfoSettings Settings;

static const Option options[] = {
    OPTION("json", FLAG, json, .help = "print one JSON object a line"),
    OPTION("no-auto-orient", FLAG, no_auto_orient,
           .help = "give the size as stored, not as EXIF turns it"),
    OPTION("palette-index", FLAG, palette_index,
           .help = "describe a palette PNG's indices, not its colours"),
    OPTION("recursive", FLAG, recursive, .letter = 'r',
           .help = "also look in the folders below a folder"),
    OPTION("check", FLAG, check, .help = "decode each file whole, and fail for a damaged one"),
    OPTION("strict", FLAG, strict, .help = "fail for damage that the headers show"),
    OPTION("max-pixels", INTEGER, max_pixels, .value_name = "N", .min = 1, .max = INT64_MAX,
           .help = "bound on an image that --check decodes (1073741824)"),
    OPTION("page", INTEGER, page, .value_name = "N", .max = UINT16_MAX,
           .help = "the page of a TIFF to describe, counting from 0"),
    {0},
};

static void print_file(const char *path, const Source *source, FILE *out) {
    Shape shape = source_upright_shape(source);
    put_escaped(path, false, out);
    fprintf(out, ": %s, %zux%zu, %zu channel%s, %s", source->codec->name, shape.width, shape.height,
            shape.channels, shape.channels == 1 ? "" : "s", sample_type_names[shape.type]);
    if (source->orientation != ORIENT_KEEP)
        fprintf(out, ", EXIF orientation %d", source->orientation + 1);
    fputc('\n', out);
}

static bool print_file_as_json(const char *path, const Source *source, const Report *report,
                               FILE *out) {
    yajl_gen json = json_begin_line(out);
    if (!json)
        return false;
    json_text(json, "input", path);
    json_flag(json, "ok", !failed(report));
    json_text(json, "error", failed(report) ? report->cause : NULL);
    if (!failed(report) && source->codec) {
        json_text(json, "format", source->codec->name);
        json_shape(json, source_upright_shape(source));
        json_count(json, "orientation", source->orientation + 1);
    }
    return json_end_line(json, out);
}

static void decode_whole(const Source *source, Report *report) {
    Allocator allocator;
    allocator_open(&allocator, ALLOCATOR_NATIVE, &pageable_memory, 0, MAX_ALIGNMENT, report);
    Executor exec = cpu_executor(cpu_best_backend(), &allocator, NULL, report);
    Image image = exec_alloc_image(&exec, source->shape);
    source_decode(&exec, source, &image);
    allocator_unwind(&allocator, 0);
    allocator_close(&allocator, report);
}

static bool describe_file(const InfoSettings *settings, const char *path, FILE *out) {
    ReadOptions read = {.max_pixels = settings->check ? (uint64_t)settings->max_pixels : UINT64_MAX,
                        .page = (size_t)settings->page,
                        .is_strict = settings->strict || settings->check,
                        .palette_index = settings->palette_index,
                        .ignore_orientation = settings->no_auto_orient};
    Report report = {0};
    FileBuffer file = {0};
    Source source = {0};
    if ((settings->check ? file_read : file_map)(&file, path, &report) &&
        source_open(&source, file.bytes, &read, &report) && settings->check)
        decode_whole(&source, &report);
    for (size_t i = 0; i < report.warning_count; i++)
        log_about(LOG_WARNING, path, "%s", report.warnings[i]);
    if (!file_check_unchanged(&file, &report) || failed(&report) || !source.codec)
        log_about(LOG_ERROR, path, "%s", report.cause);
    else if (!settings->json)
        print_file(path, &source, out);
    file_release(&file);
    return !settings->json || print_file_as_json(path, &source, &report, out);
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

static bool describe_machine(const InfoSettings *settings, FILE *out) {
    Machine machine = {.cpus = cpu_usable_count(),
                       .simd = cpu_best_backend() == BACKEND_AVX2 ? "avx2" : "none"};
    size_t found = min_size(gpu_count(&machine.gpu_report), MAX_GPUS);
    while (machine.gpu_count < found &&
           gpu_describe(machine.gpu_count, &machine.gpus[machine.gpu_count], &machine.gpu_report))
        machine.gpu_count++;
    if (settings->json)
        return print_machine_as_json(&machine, out);
    print_machine(&machine, out);
    return true;
}

static bool print(void *settings, const Invocation *invocation, FILE *out, Report *report) {
    bool printed = invocation->operand_count ? describe_file(settings, invocation->operands[0], out)
                                             : describe_machine(settings, out);
    return printed || fail_out_of_memory(report);
}

static bool prepare(void *settings, Invocation *invocation, Report *report) {
    (void)report;
    invocation->recursive = ((const InfoSettings *)settings)->recursive;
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
    .defaults = &(const InfoSettings){.max_pixels = DEFAULT_MAX_PIXELS},
    .settings_size = sizeof(InfoSettings),
    .prepare = prepare,
    .print = print,
    .prints_about_images = true,
};
REGISTER_COMMAND(info);
