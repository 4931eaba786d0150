#include "commands/side_image.h"

#include "codec/source.h"
#include "cpu/runtime.h"
#include "flow/piece.h"

typedef struct {
    Sink sink;
    Frame frame;
} FrameSink;

static void keep_frame(Sink *sink, size_t index, const Result *result, const EncodedFile *file,
                       Report *report) {
    (void)index, (void)file, (void)report;
    ((FrameSink *)sink)->frame = result->frame;
}

Frame load_side_image(const char *path, Allocator *memory, Invocation *invocation, Report *report) {
    declare_side_file(invocation, path);
    ReadOptions options = invocation->request->read;
    options.path = path;
    options.page = 0; // --page is for the inputs.
    options.page_choice = PAGE_ONLY;
    Flow flow = {.keeps_frames = true, .cpu_backend = cpu_best_backend()};
    Report own = {0};
    FileBuffer file = {0};
    Piece piece = {0};
    FrameSink frames = {.sink.put = keep_frame};
    if (allocator_open(memory, ALLOCATOR_NATIVE, &pageable_memory, 0, MAX_ALIGNMENT, &own) &&
        file_read(&file, path, &own) && source_open(&piece.source, file.bytes, &options, &own) &&
        piece_open(&piece, &flow, (InputName){0}, &file, NULL, &own)) {
        piece_start(&piece, (Arenas){.host = memory}, &frames.sink);
        piece_finish(&piece, &frames.sink);
    }
    piece_close(&piece);
    file_release(&file);
    report_merge(report, &own, path);
    return (Frame){.pixels = frames.frame.pixels, .metadata.roles = frames.frame.metadata.roles};
}

bool load_mask(MaskSettings *mask, Allocator *memory, Invocation *invocation, Report *report) {
    if (!mask->path)
        return !(mask->inverted || mask->per_channel) ||
               fail_as(report, FAILURE_USAGE, "%s has no mask to act on; add --mask IMAGE",
                       mask->inverted ? "--invert-mask" : "--mask-per-channel");
    Frame frame = load_side_image(mask->path, memory, invocation, report);
    mask->flags = frame.pixels;
    if (!failed(report))
        reduce_to_flags(&mask->flags, frame.metadata.roles, mask->per_channel);
    return !failed(report);
}
