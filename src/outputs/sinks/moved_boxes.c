#include "outputs/sinks/moved_boxes.h"

#include <math.h>
#include <sys/xattr.h>

#include "base/paths.h"

#define MARK_NAME "user.ncvtool.moved"

enum {
    // All attributes of a file share 4 kB on ext4. Of more images, a mark holds the last, which is
    // enough to recognise the same command.
    MAX_MARKED_IMAGES = 256,
};

typedef struct {
    uint64_t file; // the fingerprint of the box file itself
    uint64_t images[MAX_MARKED_IMAGES];
} MovedMark;

typedef struct WatchedFile {
    uint64_t fingerprint; // It is 0 if the file lies outside the output.
    ARRAY_OF(uint64_t) images;
} WatchedFile;

typedef struct WatchedInput {
    uint64_t fingerprint; // It is 0 if the input's boxes are not watched, or already noted.
    uint32_t file;
} WatchedInput;

// Returns a number that changes when the file is written or replaced, or 0 if there is no file.
static uint64_t fingerprint_of(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        return 0;
    const int64_t facts[] = {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
    return span_hash((Span){(const char *)facts, sizeof facts}) | 1;
}

static void watch_file(MovedBoxes *moved, const char *path, const char *output, Report *report) {
    if (!ARRAY_APPEND(moved->files, (WatchedFile){0}, report) || !lies_at_or_below(path, output))
        return;
    WatchedFile *file = &moved->files.items[moved->files.count - 1];
    MovedMark mark;
    ssize_t size = getxattr(path, MARK_NAME, &mark, sizeof mark);
    file->fingerprint = fingerprint_of(path);
    for (ssize_t i = 1; i < size / (ssize_t)sizeof(uint64_t) && mark.file == file->fingerprint; i++)
        (void)ARRAY_APPEND(file->images, mark.images[i - 1], report);
}

// Returns NULL if the input has no box file.
static const char *box_file_of(const Catalogue *source, const char *image) {
    if (!source->is_folder)
        return source->path;
    uint32_t stem = catalogue_entry_of(source, image);
    return stem == NO_NAME ? NULL : box_folder_file(&source->folder, stem, &(Report){0});
}

static void watch_input(MovedBoxes *moved, WatchedInput *input, const char *image, Report *report) {
    const WatchedFile *file = &moved->files.items[input->file];
    char whole_path[PATH_MAX];
    if (file->fingerprint)
        input->fingerprint = fingerprint_of(image) + path_hash(resolve_path(image, whole_path));
    for (size_t i = 0; i < file->images.count; i++)
        if (file->images.items[i] == input->fingerprint)
            fail_at(report, names_text(&moved->paths, input->file).start, 0,
                    "an earlier run has moved these boxes from %s to its result, so they would be "
                    "moved twice; take that run's results as the inputs, or restore the old boxes",
                    image);
}

// Only --force lets a run replace boxes that it reads.
bool moved_boxes_open(MovedBoxes *moved, const RunOutputs *run, const char *output,
                      Report *report) {
    const Catalogue *source = &run->job->carried_boxes->catalogue;
    if (run->job->request.force)
        moved->inputs = array_of_zeros(run->count, sizeof *moved->inputs, report);
    for (size_t i = 0; moved->inputs && i < run->count && !failed(report); i++) {
        const char *image = run->inputs.items[i].path,
                   *path = image ? box_file_of(source, image) : NULL;
        if (!path)
            continue;
        moved->inputs[i].file = names_add(&moved->paths, span_of(path), report);
        if (moved->inputs[i].file == moved->files.count)
            watch_file(moved, path, output, report);
        if (!failed(report))
            watch_input(moved, &moved->inputs[i], image, report);
    }
    return !failed(report);
}

// Fractions stay as they are where the whole picture is only scaled.
static bool moves_boxes(const ImageBoxes *boxes, const Placement *placement, Shape result) {
    const double from[] = {(double)boxes->shape.width, (double)boxes->shape.height},
                 to[] = {(double)result.width, (double)result.height};
    bool moves = placement->swaps;
    for (size_t axis = 0; axis < 2; axis++)
        moves |= placement->offset[axis] != 0 ||
                 fabs(from[axis] * placement->scale[axis] - to[axis]) > 1e-6 ||
                 (!boxes->list->in_fractions && from[axis] != to[axis]);
    return moves && boxes->boxes.count;
}

void moved_boxes_add(MovedBoxes *moved, size_t input, const ImageBoxes *boxes,
                     const Placement *placement, Shape result, Report *report) {
    WatchedInput *watched = moved->inputs ? &moved->inputs[input] : NULL;
    if (watched && watched->fingerprint && moves_boxes(boxes, placement, result) &&
        ARRAY_APPEND(moved->files.items[watched->file].images, watched->fingerprint, report))
        watched->fingerprint = 0;
}

void moved_boxes_mark(const MovedBoxes *moved) {
    for (uint32_t i = 0; i < moved->files.count; i++) {
        const WatchedFile *file = &moved->files.items[i];
        const char *path = names_text(&moved->paths, i).start;
        size_t count = min_size(file->images.count, MAX_MARKED_IMAGES);
        MovedMark mark = {.file = count ? fingerprint_of(path) : file->fingerprint};
        if (mark.file == file->fingerprint)
            continue;
        memcpy(mark.images, file->images.items + file->images.count - count,
               count * sizeof(uint64_t));
        setxattr(path, MARK_NAME, &mark, (1 + count) * sizeof(uint64_t), 0);
    }
}

void moved_boxes_release(MovedBoxes *moved) {
    for (size_t i = 0; i < moved->files.count; i++)
        free(moved->files.items[i].images.items);
    free(moved->files.items);
    free(moved->inputs);
    names_release(&moved->paths);
}
