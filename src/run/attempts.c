#include "run/attempts.h"

#include "base/log.h"
#include "codec/encode.h"
#include "codec/source.h"
#include "run/tiled_item.h"

// False if there was no room.
static bool attempt(Item *item, Workspace *workspace, bool on_gpu) {
    if (item->run->job->invocation.tiling.layout != LAYOUT_FILES)
        return item_cut_into_tiles(item, workspace, on_gpu);
    Room room;
    if (!item_plan(item, workspace, on_gpu))
        return true;
    if (!workspace_make_room(workspace, &item->needs, &room, &item->outcome.report))
        return false;
    item_start(item, room);
    if (item->piece.exec.allocator)
        exec_wait(&item->piece.exec);
    item_finish(item);
    return true;
}

bool should_try_again(Item *item) {
    const Report *report = &item->outcome.report;
    if (report->failure == FAILURE_DECLINED) {
        log_about(LOG_DETAIL, item->outcome.input ? item->outcome.input : "new image",
                  "%s, so the CPU does", report->cause);
        return piece_spare_gpu_codec(&item->piece);
    }
    if (report->failure != FAILURE_DEVICE || item->run->job->device == DEVICE_GPU)
        return false;
    give_up_on_gpu(&item->run->chooser, report);
    return true;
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

void work_on_cpu(Item *item, Workspace *workspace) {
    attempt(item, workspace, false);
    if (!failed(&item->outcome.report))
        note_what_the_gpu_would_save(item);
}

static bool gpu_still_answers(const Workspace *workspace) {
    Report report = {0};
    if (workspace->stream)
        gpu_free_memory(&report);
    return workspace->stream && !failed(&report);
}

void work_alone_on_gpu(Item *item, Workspace *workspace) {
    Run *run = item->run;
    const Report *report = &item->outcome.report;
    while (gpu_is_in_use(&run->chooser)) {
        if (attempt(item, workspace, true)) {
            if (!should_try_again(item))
                return;
            continue;
        }
        // The GPU's codecs take more device memory than the pixels alone, and not waiting takes
        // more on the host.
        ReadOptions *options = &item->piece.source.options;
        bool saved_memory = options->saves_memory;
        options->saves_memory = true;
        if (!saved_memory || piece_spare_gpu_codec(&item->piece))
            continue;
        if (run->job->device == DEVICE_GPU)
            return;
        if (report->failure == FAILURE_DEVICE && gpu_still_answers(workspace))
            note_gpu_is_too_small(&run->chooser, report);
        else if (report->failure != FAILURE_DATA)
            give_up_on_gpu(&run->chooser, report);
        break;
    }
    work_on_cpu(item, workspace);
}
