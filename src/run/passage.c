#include "run/passage.h"

#include <stdlib.h>
#include <string.h>

#include "base/timer.h"
#include "cpu/runtime.h"
#include "flow/verify.h"
#include "ops/load.h"
#include "run/device.h"
#include "run/outputs.h"

enum {
    // A larger file is only peeked at until the budget has room for it.
    MOST_UNBUDGETED_BYTES = 32 << 20,
};

typedef struct {
    Run *run;
    const Job *job;
    Workspace *workspace;
    const Input *input;
    Outcome *outcome;
    Report *report;
    double stage_began;

    ImageHeader header;
    void *input_state;
    ReadOptions read;
    WriteOptions write;

    Task task;
    Format format;
    Occupant occupants[MAX_RESULTS];
    EncodedFile files[MAX_RESULTS];
} Passage;

static void end_stage(Passage *passage, Stage stage) {
    double now = monotonic_ms();
    passage->outcome->ms[stage] += now - passage->stage_began;
    passage->stage_began = now;
}

static void end_device_stage(Passage *passage, Executor *exec, Stage stage) {
    if (exec->allocator->kind == ALLOCATOR_COUNTING)
        return;
    if (passage->job->times_stages)
        exec_wait(exec);
    end_stage(passage, stage);
}

static bool read_input(Passage *passage, size_t most_read) {
    FileBuffer *file = &passage->workspace->file;
    if (passage->input->folder_error)
        return fail(passage->report, "cannot list this folder: %s",
                    strerror(passage->input->folder_error));
    return file_map_if_larger(file, passage->input->path, most_read, passage->report) &&
           read_header(file->bytes, &passage->read, &passage->header, passage->report);
}

static bool peek_at_input(Passage *passage) {
    const Job *job = passage->job;
    size_t lane_share = budget_limit(&passage->run->budget).host / job->threads / 8;
    bool may_need_header_only = job->dry_run || job->skip_existing;
    return !passage->input->path ||
           read_input(passage,
                      may_need_header_only ? 0 : min_size(lane_share, MOST_UNBUDGETED_BYTES));
}

// Decoding from the mapping would let a file that shrinks meanwhile kill the whole run.
static bool read_all_of_input(Passage *passage) {
    if (!file_is_mapped(&passage->workspace->file))
        return true;
    ImageHeader peeked = passage->header;
    return read_input(passage, SIZE_MAX) &&
           ((same_shape(peeked.shape, passage->header.shape) &&
             peeked.orientation == passage->header.orientation) ||
            fail(passage->report, "the file changed while it was read; run the command again"));
}

static Shape upright_shape(const Passage *passage) {
    return oriented(passage->header.shape, passage->header.orientation);
}

static void begin_task(Passage *passage, Executor *exec) {
    passage->task = (Task){.exec = exec,
                           .path = passage->input->path,
                           .relative_path = input_relative_path(passage->input),
                           .input.shape = upright_shape(passage),
                           .input_is_indices = passage->header.metadata.palette.colours.size > 0,
                           .palette_size = passage->header.metadata.palette.colours.size / 3,
                           .format = passage->run->naming.format,
                           .input_state = passage->input_state};
}

static Image load_input(const Passage *passage, Executor *exec) {
    if (!passage->input->path)
        return (Image){0};
    return load_image(exec, passage->workspace->file.bytes, &passage->header, &passage->read);
}

static void encode_results(Passage *passage, Executor *exec) {
    const Task *task = &passage->task;
    if (failed(passage->report) || task->result_count == 0)
        return;
    Image images[MAX_RESULTS];
    passage->format = task->format;
    if (passage->format == FORMAT_NONE)
        passage->format = default_format(task->results[0].image.shape);
    for (size_t i = 0; i < task->result_count; i++) {
        images[i] = task->results[i].image;
        if (!format_can_hold(passage->format, images[i].shape, passage->report))
            return;
    }
    Metadata metadata = {0};
    if (task->keeps_profile)
        metadata.profile = passage->header.metadata.profile;
    if (task->keeps_palette)
        metadata.palette = passage->header.metadata.palette;
    encode_images(exec, passage->format, &passage->write, &metadata, images, task->result_count,
                  passage->files);
    passage->write.fast_jpeg &= passage->report->failure != FAILURE_DECLINED;
}

static void release_files(Passage *passage) {
    for (size_t i = 0; i < passage->task.result_count; i++) {
        free(passage->files[i].heap);
        passage->files[i] = (EncodedFile){0};
    }
}

// Decode, kernels and encode: once with counting allocators, once with real ones.
static void run_stages(Passage *passage, Allocator *host, Allocator *device, Allocator *verifier) {
    const Job *job = passage->job;
    const Run *run = passage->run;
    Executor cpu = cpu_executor(run->cpu_backend, host, run->threads, passage->report);
    GpuStream *stream = host->kind == ALLOCATOR_COUNTING ? NULL : passage->workspace->stream;
    Executor exec = passage->outcome->on_gpu ? gpu_executor(device, stream, &cpu) : cpu;
    // Its warnings repeat those of the real run.
    Report verdict = {0};
    Executor reference = cpu_executor(BACKEND_PLAIN, verifier, NULL, &verdict);

    begin_task(passage, &exec);
    passage->task.input = load_input(passage, &exec);
    passage->read.keep_on_host |= passage->report->failure == FAILURE_DECLINED;
    end_device_stage(passage, &exec, STAGE_DECODE);

    Image reference_input = {0};
    if (job->verify && !failed(passage->report)) {
        reference_input = load_input(passage, &reference);
        end_device_stage(passage, &exec, STAGE_VERIFY);
    }
    if (!failed(passage->report))
        job->command->apply(job->settings, &passage->task);
    end_device_stage(passage, &exec, STAGE_KERNELS);

    if (job->verify && !failed(passage->report)) {
        if (!failed(&verdict))
            verify_task(job, &passage->task, &reference, reference_input);
        if (failed(&verdict))
            fail(passage->report, "%s", verdict.cause);
        end_device_stage(passage, &exec, STAGE_VERIFY);
    }
    allocator_unwind(verifier, 0);

    encode_results(passage, &exec);
    exec_wait(&exec);
    end_device_stage(passage, &exec, STAGE_ENCODE);
    passage->outcome->peak_bytes = exec.allocator->peak;
    passage->task.exec = NULL;
}

static void open_unbounded(Allocator *allocator, AllocatorKind kind, const MemorySpace *space,
                           Report *report) {
    allocator_open(allocator, kind, space, 0, MAX_ALIGNMENT, report);
}

static Needs count_needs(Passage *passage) {
    bool on_gpu = passage->outcome->on_gpu;
    Allocator host, device, verifier;
    open_unbounded(&host, ALLOCATOR_COUNTING, on_gpu ? &pinned_memory : &pageable_memory,
                   passage->report);
    open_unbounded(&device, ALLOCATOR_COUNTING, &device_memory, passage->report);
    open_unbounded(&verifier, ALLOCATOR_COUNTING, &pageable_memory, passage->report);
    run_stages(passage, &host, &device, &verifier);
    release_files(passage);
    return (Needs){on_gpu, host.peak, device.peak,
                   passage->workspace->file.bytes.size + verifier.peak};
}

static void work_and_store(Passage *passage) {
    Workspace *workspace = passage->workspace;
    Outcome *outcome = passage->outcome;
    bool is_read = read_all_of_input(passage);
    end_stage(passage, STAGE_READ);
    if (!is_read)
        return;
    Allocator verifier;
    open_unbounded(&verifier, ALLOCATOR_NATIVE, &pageable_memory, passage->report);
    run_stages(passage, &workspace->host, &workspace->device, &verifier);
    if (!failed(passage->report))
        store_files(outcome->outputs, passage->occupants, passage->files, outcome->output_count,
                    passage->report);
    release_files(passage);
    end_stage(passage, STAGE_WRITE);
}

// Taking more than was counted fails by itself. Taking less harms no user, so only tests mind it.
static void check_count(const Passage *passage, const Needs *needs) {
#ifdef __SANITIZE_ADDRESS__
    const Workspace *workspace = passage->workspace;
    if (workspace->host.peak != needs->host_arena || workspace->device.peak != needs->device_arena)
        fail(passage->report, "the counted peak is not the real one");
#else
    (void)passage, (void)needs;
#endif
}

typedef enum {
    SETTLED,  // done, or failed as it would on any device
    DECLINED, // by one of the GPU's codecs, which the next attempt does without
    NO_ROOM,
    DEVICE_FAILED,
} Ending;

static Ending attempt(Passage *passage, bool on_gpu) {
    Outcome *outcome = passage->outcome;
    Report *report = passage->report;
    report->failure = FAILURE_NONE;
    report->names_its_file = false;
    forget_outputs(outcome);
    outcome->on_gpu = on_gpu;

    Needs needs = count_needs(passage);
    bool has_work = !failed(report) &&
                    plan_outputs(passage->run, passage->input, &passage->task, passage->format,
                                 outcome, passage->occupants) &&
                    !outcome->skipped && !passage->job->dry_run;
    bool has_room = has_work && workspace_begin(passage->workspace, &needs, report);
    end_stage(passage, STAGE_RESERVE);
    if (!has_room)
        return has_work ? NO_ROOM : SETTLED;
    work_and_store(passage);
    check_count(passage, &needs);
    workspace_end(passage->workspace, report);
    return report->failure == FAILURE_DECLINED ? DECLINED
           : report->failure == FAILURE_DEVICE ? DEVICE_FAILED
                                               : SETTLED;
}

static bool gpu_would_decode(const Passage *passage) {
    return suits_gpu_decoder(passage->workspace->file.bytes, &passage->header, &passage->read);
}

static void note_what_the_gpu_would_save(const Passage *passage, size_t inputs_left) {
    const Job *job = passage->job;
    const double *ms = passage->outcome->ms;
    bool gpu_encodes = passage->format == FORMAT_PNG
                           ? !job->write.small_png
                           : passage->format == FORMAT_JPG && job->write.fast_jpeg;
    double movable_ms = ms[STAGE_KERNELS] + (gpu_would_decode(passage) ? ms[STAGE_DECODE] : 0) +
                        (gpu_encodes ? ms[STAGE_ENCODE] : 0);
    note_cpu_time(passage->header.shape, outcome_total_ms(passage->outcome), movable_ms,
                  inputs_left);
}

static Ending attempt_on_gpu(Passage *passage) {
    for (;;) {
        Ending ending = attempt(passage, true);
        // The GPU's decoder takes more device memory than the pixels alone.
        if (ending == NO_ROOM && gpu_would_decode(passage))
            passage->read.keep_on_host = true;
        else if (ending != DECLINED)
            return ending;
    }
}

static void run_on_best_device(Passage *passage) {
    if (should_use_gpu(passage->header.shape)) {
        if (attempt_on_gpu(passage) == SETTLED || passage->job->device == DEVICE_GPU)
            return;
        if (passage->report->failure != FAILURE_DATA)
            give_up_on_gpu(passage->report);
    }
    attempt(passage, false);
}

void process_input(Run *run, Workspace *workspace, const Input *input, size_t inputs_left,
                   Outcome *outcome) {
    const Job *job = run->job;
    const Command *command = job->command;
    Passage passage = {.run = run,
                       .job = job,
                       .workspace = workspace,
                       .input = input,
                       .outcome = outcome,
                       .report = &outcome->report,
                       .stage_began = monotonic_ms(),
                       .read = job->invocation.read,
                       .write = job->write};
    if (peek_at_input(&passage) && command->open_input) {
        begin_task(&passage, NULL);
        command->open_input(job->settings, &passage.task, &passage.input_state, passage.report);
    }
    end_stage(&passage, STAGE_READ);
    if (!failed(passage.report))
        run_on_best_device(&passage);
    if (passage.input_state && command->close_input)
        command->close_input(passage.input_state);
    if (failed(passage.report))
        forget_outputs(outcome);
    else if (!outcome->on_gpu)
        note_what_the_gpu_would_save(&passage, inputs_left);
}
