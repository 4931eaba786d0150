#include "flow/stream.h"

#include "codec/source.h"
#include "flow/strips.h"
#include "flow/survey.h"

enum {
    // A mapped file counts as the bytes of one strip, and as at least this many.
    MIN_HELD_FILE_BYTES = 32 << 20,
};

// The way from the source into the gathering step. --verify takes it twice, side by side.
typedef struct {
    Executor host, exec;
    Strips strips;
    Task task;
    Gatherer *gatherer;
} Intake;

// Returns 0 if the input is to arrive in strips.
static size_t block_side(const Stream *stream) {
    const Part *whole = stream->whole;
    const Step *step = whole->chain.steps;
    if (stream->gathering_step || !step->operation->choose_block_side ||
        !source_can_stream(whole->source))
        return 0;
    StripPlan plan = source_plan_strips(whole->source, 1);
    size_t side = step->operation->choose_block_side(step->settings, whole->input.whole,
                                                     whole->flow->strip_rows);
    return plan.cell_width && side % plan.cell_width == 0 && side % plan.rows == 0 ? side : 0;
}

static void open_intake(Intake *intake, const Stream *stream, size_t strip_rows) {
    const Part *whole = stream->whole;
    Chain before = chain_range(whole->chain, 0, stream->gathering_step);
    Task described = {.input = whole->input};
    chain_describe(before, &described, whole->report);
    size_t side = block_side(stream);
    intake->strips = (Strips){.exec = &intake->exec,
                              .source = whole->source,
                              .input = whole->input,
                              .chain = before,
                              .regions = &stream->regions,
                              .rows = side ? side : strip_rows,
                              .are_blocks = side > 0};
    strips_open(&intake->strips);
    if (!failed(whole->report)) {
        const Step *step = &whole->chain.steps[stream->gathering_step];
        intake->task = (Task){.exec = &intake->exec,
                              .input = described.results.items[0].frame,
                              .input_state = whole->chain.states[stream->gathering_step]};
        intake->task.input.pixels = (Image){0};
        intake->task.effect = step->operation->effect(step->settings, &intake->task.input.metadata);
        intake->gatherer =
            side ? step->operation->gather_blocks(step->settings, &intake->task, side)
                 : step->operation->gather(step->settings, &intake->task, intake->strips.rows);
    }
    task_release(&described);
}

static void close_intake(Intake *intake) {
    free(intake->gatherer);
    task_release(&intake->task);
    strips_close(&intake->strips);
}

// Returns where the wanted rows of the strip at `top` go once the gatherer has dropped its old
// rows.
static Image target_of_strip(const Intake *intake, size_t top) {
    const RowWindow *window = &intake->gatherer->input;
    size_t bottom = intake->strips.regions->wanted.count
                        ? (size_t)intake->strips.regions->bounds.bottom
                        : intake->task.input.whole.height;
    size_t end = max_size(min_size(top + intake->strips.rows, bottom), window->filled);
    return image_window(&window->buffer, 0, window->filled - intake->gatherer->keep_from,
                        window->buffer.shape.width, end - window->filled);
}

static void stage_strip(Intake *intake, size_t left, size_t top) {
    Gatherer *gatherer = intake->gatherer;
    if (intake->strips.are_blocks) {
        gatherer->left = left;
        gatherer->keep_from = gatherer->input.top = gatherer->input.filled = top;
    }
    Image target = target_of_strip(intake, top);
    target.shape.width = min_size(target.shape.width, intake->task.input.whole.width - left);
    strips_stage(&intake->strips, left, top, &target);
}

static void begin_strip(Intake *intake) {
    slide_window(&intake->exec, &intake->gatherer->input, intake->gatherer->keep_from);
    strips_begin(&intake->strips);
}

static void gather_rows(Intake *intake, size_t count) {
    intake->task.results.count = 0;
    intake->gatherer->input.filled += count;
    if (count && !failed(intake->exec.report))
        intake->gatherer->take(intake->gatherer, &intake->task);
    follow_placements(&intake->task, 0);
}

static void count_strips(Intake *intake) {
    if (!intake->gatherer)
        return;
    strips_count(&intake->strips);
    gather_rows(intake, min_size(intake->strips.rows, intake->gatherer->input.buffer.shape.height));
}

typedef struct {
    Parts *parts;
    const FileBuffer *file;
} Chores;

// One thread takes nearly as long to drop a strip's pages as all take to write its parts.
static void deliver_or_drop_pages(void *context, size_t index, size_t worker) {
    (void)worker;
    const Chores *chores = context;
    if (index == 0)
        parts_deliver(chores->parts);
    else
        file_drop_pages(chores->file);
}

// The host stages this strip while the GPU encodes the last one's parts, and writes those while the
// GPU decodes this one.
static void take_strip(const Stream *stream, Intake *intake, Intake *reference, Parts *parts,
                       size_t left, size_t top) {
    StageClock *clock = stream->whole->clock;
    stage_strip(intake, left, top);
    end_stage(clock, STAGE_READ);
    parts_wait(parts);
    end_stage(clock, STAGE_ENCODE);
    begin_strip(intake);
    end_stage(clock, STAGE_KERNELS);
    thread_pool_run(parts->usual.count ? stream->whole->threads : NULL, 2, deliver_or_drop_pages,
                    &(Chores){.parts = parts, .file = stream->file});
    end_stage(clock, STAGE_WRITE);
    strips_end(&intake->strips);
    end_stage(clock, STAGE_DECODE);
    gather_rows(intake, intake->strips.target.shape.height);
    end_stage(clock, STAGE_KERNELS);
    if (reference->gatherer) {
        stage_strip(reference, left, top);
        begin_strip(reference);
        strips_end(&reference->strips);
        gather_rows(reference, reference->strips.target.shape.height);
        end_stage(clock, STAGE_VERIFY);
    }
    parts_begin(parts, &intake->task.results, &reference->task.results);
    end_stage(clock, STAGE_ENCODE);
}

static void take_strips(const Stream *stream, Intake *intake, Intake *reference, Parts *parts) {
    const Flow *flow = stream->whole->flow;
    size_t first = (size_t)intake->strips.covered.top, end = (size_t)intake->strips.covered.bottom;
    size_t width = stream->whole->input.whole.width, left = 0;
    for (size_t top = first; top < end && intake->gatherer && exec_is_live(&intake->exec);) {
        take_strip(stream, intake, reference, parts, left, top);
        left += intake->strips.are_blocks ? intake->gatherer->input.buffer.shape.width : width;
        if (left >= width) {
            left = 0;
            top = min_size(top + intake->strips.rows, end);
        }
        if (flow->advance)
            flow->advance(flow->advance_context, (double)(top - first) / (double)(end - first));
        if (flow->is_cancelled && *flow->is_cancelled)
            fail_as(intake->exec.report, FAILURE_CANCELLED, "the job was cancelled");
    }
    file_drop_pages(stream->file);
    parts_wait(parts);
    parts_deliver(parts);
    exec_wait(&intake->exec);
}

// Returns what it takes outside the arenas.
static size_t work(void *context, Arenas arenas) {
    const Stream *stream = context;
    const Part *whole = stream->whole;
    bool is_counting = arenas.host->kind == ALLOCATOR_COUNTING;
    size_t survey_bytes = survey_strips(whole, stream->file, stream->gathering_step, is_counting);
    Intake intake = {0}, reference = {0};
    intake.exec = open_executors(&intake.host, arenas, whole->flow->cpu_backend, whole->threads,
                                 whole->report);
    open_intake(&intake, stream, whole->flow->strip_rows);
    Allocator plain;
    allocator_open(&plain, is_counting ? ALLOCATOR_COUNTING : ALLOCATOR_NATIVE, &pageable_memory, 0,
                   MAX_ALIGNMENT, whole->report);
    reference.exec = open_executors(&reference.host, (Arenas){.host = &plain}, BACKEND_PLAIN, NULL,
                                    whole->report);
    if (whole->flow->verifies && !failed(whole->report))
        open_intake(&reference, stream, intake.strips.rows);
    Parts parts = {.whole = whole,
                   .chain =
                       chain_range(whole->chain, stream->gathering_step + 1, whole->chain.count),
                   .exec = &intake.exec,
                   .sink = stream->sink,
                   .saves_memory = intake.strips.are_blocks};
    if (intake.gatherer)
        parts_open(&parts, stream->part_needs, intake.gatherer->max_results);
    if (is_counting) {
        count_strips(&intake);
        count_strips(&reference);
    } else {
        take_strips(stream, &intake, &reference, &parts);
    }
    parts_close(&parts);
    close_intake(&reference);
    close_intake(&intake);
    allocator_unwind(&plain, 0);
    size_t file_bytes = file_is_mapped(stream->file)
                            ? max_size(intake.strips.file_bytes, MIN_HELD_FILE_BYTES)
                            : SIZE_MAX;
    return min_size(file_bytes, stream->file->bytes.size) +
           max_size(survey_bytes, intake.strips.heap_bytes + reference.strips.heap_bytes +
                                      plain.peak + parts.heap_bytes);
}

Needs stream_count(Stream *stream, bool on_gpu) {
    stream->part_needs = parts_count(stream->whole, stream->gathering_step, on_gpu);
    Needs needs = count_needs(work, stream, on_gpu, stream->whole->report);
    needs.must_be_alone = true;
    return needs;
}

void stream_run(Stream *stream, Arenas arenas, Sink *sink) {
    stream->sink = sink;
    work(stream, arenas);
}
