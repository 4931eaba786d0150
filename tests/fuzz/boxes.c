// Box files: read, matched with images, grouped and laid out.
#include <math.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "rects/formats/read.h"
#include "rects/formats/read_names.h"
#include "rects/group.h"
#include "rects/labels/layout.h"
#include "rects/match.h"
#include "target.h"

static const Shape shape = {64, 48, 3, SAMPLE_U8};

static const char *as_file(Bytes input) {
    static char path[32];
    static int file;
    if (!path[0]) {
        file = memfd_create("boxes", MFD_CLOEXEC);
        (void)snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    }
    require(ftruncate(file, 0) == 0 &&
                pwrite(file, input.data, input.size, 0) == (ssize_t)input.size,
            "the input is stored");
    return path;
}

static void match(const BoxList *list, Report *report) {
    static const char *const paths[] = {"a.png", "train/a.jpg", "000042.png", "img_7.png"};
    Names names = {0};
    Match matches[COUNT_OF(paths)];
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        names_add(&names, (Span){paths[i], strlen(paths[i])}, report);
    match_images(list, &names, matches, report);
    names_release(&names);
}

static void lay_out_entry(const BoxList *list, uint32_t entry, uint32_t min_neighbors) {
    static Font *font;
    Report report = {0};
    font = font ? font : font_open(NULL, &report);
    RectList rects = {0};
    Layout layout = {.labels = {.font = font, shape}, .colours_by_class = true};
    Boxes boxes = {0};
    if (select_boxes((BoxSelection){list, {entry, NO_NAME}}, (double)shape.width,
                     (double)shape.height, NAN, &boxes, &report) &&
        round_boxes(&boxes, &rects, &report) &&
        group_rects(&rects, min_neighbors, DEFAULT_EPS, &report))
        lay_out(&layout, &rects, list, &report);
    layout_release(&layout);
    free(boxes.items);
    free(rects.items);
}

// A first byte below a tab is not the file's, and chooses its format.
static void read_boxes(Bytes input, Report *report) {
    BoxOptions options = {.format = BOXES_DETECT};
    if (input.size && input.data[0] <= BOXES_OPENCV) {
        options.format = input.data[0];
        input = (Bytes){input.data + 1, input.size - 1};
    }
    BoxList list;
    if (!box_list_read(&list, as_file(input), &options, report)) {
        require(failed(report), "a refusal is reported");
        return;
    }
    match(&list, report);
    for (uint32_t entry = 0; entry < list.entries.count; entry++)
        lay_out_entry(&list, entry, input.size % 2);
    box_list_release(&list);
}

FUZZ_TARGET(boxes, read_boxes);

static void read_names(Bytes input, Report *report) {
    ClassNames names = {0};
    require(class_names_read(&names, as_file(input), report) != failed(report),
            "a refusal is reported");
    class_names_release(&names);
}

FUZZ_TARGET(names, read_names);
