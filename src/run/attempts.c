#include "run/attempts.h"

#include "codec/encode.h"
#include "codec/source.h"

typedef enum {
    SETTLED,  // done, or failed as it would on any device
    DECLINED, // by one of the GPU's codecs, which the next attempt does without
    NO_ROOM,
    DEVICE_FAILED,
} Ending;

static Ending attempt(Item *item, Workspace *workspace, bool on_gpu) {
    Report *report = &item->outcome.report;
    Room room;
    if (!item_plan(item, on_gpu))
        return SETTLED;
    if (!workspace_make_room(workspace, &item->needs, &room, report))
        return NO_ROOM;
    item_start(item, room);
    if (item->piece.exec.allocator)
        exec_wait(&item->piece.exec);
    item_finish(item);
    return report->failure == FAILURE_DECLINED ? DECLINED
           : report->failure == FAILURE_DEVICE ? DEVICE_FAILED
                                               : SETTLED;
}

static Ending attempt_on_gpu(Item *item, Workspace *workspace) {
    Source *source = &item->piece.source;
    for (;;) {
        Ending ending = attempt(item, workspace, true);
        // The GPU's decoder takes more device memory than the pixels alone.
        if ((ending != NO_ROOM && ending != DECLINED) || !source_decodes_on_gpu(source))
            return ending;
        source->options.keep_on_host = true;
    }
}

static void note_what_the_gpu_would_save(Item *item) {
    const Piece *piece = &item->piece;
    const double *ms = item->outcome.clock.ms;
    bool gpu_encodes =
        piece->task.results.count && encodes_on_gpu(piece->format, &piece->flow->write,
                                                    piece->task.results.items[0].frame.whole);
    double movable_ms = ms[STAGE_KERNELS] +
                        (source_decodes_on_gpu(&piece->source) ? ms[STAGE_DECODE] : 0) +
                        (gpu_encodes ? ms[STAGE_ENCODE] : 0);
    note_cpu_time(&item->run->chooser, piece->source.shape, total_of_stages(&item->outcome.clock),
                  movable_ms, item->run->count - item->index - 1);
}

void work_alone(Item *item, Workspace *workspace) {
    Run *run = item->run;
    Report *report = &item->outcome.report;
    if (should_use_gpu(&run->chooser, item->piece.source.shape)) {
        Ending ending = attempt_on_gpu(item, workspace);
        if (ending == SETTLED || run->job->device == DEVICE_GPU)
            return;
        if (ending == NO_ROOM && report->failure == FAILURE_DEVICE && workspace->stream && gpu_free_memory(&(Report){0}))
            note_gpu_is_too_small(&run->chooser, report);
        else if (report->failure != FAILURE_DATA)
            give_up_on_gpu(&run->chooser, report);
    }
    attempt(item, workspace, false);
    if (!failed(report))
        note_what_the_gpu_would_save(item);
}
