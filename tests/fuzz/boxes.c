// Box files: read, matched with images, grouped, judged, laid out and written.
#include <math.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "rects/formats/data_set.h"
#include "rects/formats/read.h"
#include "rects/formats/read_names.h"
#include "rects/formats/write.h"
#include "rects/formats/write_yolo.h"
#include "rects/group.h"
#include "rects/judge.h"
#include "rects/labels/layout.h"
#include "rects/match.h"
#include "rects/stencils.h"
#include "rects/suppress.h"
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

static void cut_stencils(const ImageBoxes *image, const Placement *placement, Report *report) {
    Cutouts cutouts = {.stroke_width = 2};
    for (size_t i = 0; i < 2 * image->boxes.count; i++) {
        const Box *box = &image->boxes.items[i / 2];
        add_cutout(
            &cutouts,
            (Cutout){.figure = follow_figure_of(image, box, placement, &cutouts.figures, report),
                     .is_stroked = i % 2,
                     .bones = class_bones_text(image->list, box->class_number)},
            shape, report);
    }
    for (size_t i = 0; i < cutouts.cutouts.count; i++) {
        Area area = cutouts.cutouts.items[i].area;
        size_t count = stencil_words(area),
               spare = stencil_pitch(area) * STENCIL_WORD_BITS - (size_t)(area.right - area.left);
        uint32_t *words = array_of_zeros(count, sizeof *words, report),
                 *scratch = array_of_zeros(count, sizeof *scratch, report);
        cut_stencil(&cutouts, &cutouts.cutouts.items[i], area, words, scratch);
        for (size_t k = 0; k < count; k++)
            require(!scratch[k] &&
                        ((k + 1) % stencil_pitch(area) || words[k] <= UINT32_MAX >> spare),
                    "no bit is left in the scratch, or set past the area");
        free(words);
        free(scratch);
    }
    cutouts_release(&cutouts);
}

static void use_shapes(ImageBoxes *image, Report *report) {
    static FILE *sink;
    sink = sink ? sink : fopen("/dev/null", "w");
    Placement placement = placement_of_input(shape);
    placement_crop(&placement, (Area){3, 2, 50, 40});
    placement_orient(&placement, (Shape){.width = 47, .height = 38}, ORIENT_FLIP_H);
    cut_stencils(image, &placement, report);
    Boxes followed = {0};
    follow_boxes(image, &placement, 0, &followed, report);
    free(followed.items);
    Judgement *judgements = array_of_zeros(2 * image->boxes.count, sizeof *judgements, report);
    judge_boxes(image, image, OVERLAP_OF_SHAPES, 0.5, judgements, report);
    free(judgements);
    BoxSet set = {0};
    const ClassNames no_names = {0};
    if (suppress_boxes(image, OVERLAP_OF_SHAPES, 0.5, report) &&
        box_set_add_image(&set, (SetImage){.width = 47, .height = 38}, span_of("a"), &image->boxes,
                          image, &placement, report) &&
        box_set_finish(&set, &no_names, report) && write_coco(&set, NULL, NULL, sink, report)) {
        YoloWriter writer = yolo_writer_for(&set);
        write_yolo(&writer, set.images.items, sink, report);
    }
    box_set_release(&set);
}

static void read_shapes(Bytes input, Report *report) {
    BoxList list;
    if (!box_list_read(
            &list, as_file(input),
            &(BoxOptions){.format = BOXES_DETECT, .reads_shapes = true, .keeps_coco_text = true},
            report)) {
        require(failed(report), "a refusal is reported");
        return;
    }
    for (uint32_t entry = 0; entry < list.entries.count; entry++) {
        Report own = {0};
        ImageBoxes image = {.list = &list};
        if (select_boxes((BoxSelection){&list, {entry, NO_NAME}}, (double)shape.width,
                         (double)shape.height, NAN, &image.boxes, &own) &&
            image_boxes_index(&image, shape, &own))
            use_shapes(&image, &own);
        image_boxes_close(&image);
    }
    box_list_release(&list);
}

FUZZ_TARGET(shapes, read_shapes);

static void read_data_set(Bytes input, Report *report) {
    DataSet set = {0};
    bool is_read = data_set_open(&set, as_file(input), report) &&
                   data_set_find_images(&set, EVERY_SPLIT, report);
    require(is_read != failed(report), "a refusal is reported");
    data_set_release(&set);
}

FUZZ_TARGET(data_sets, read_data_set);

static void read_names(Bytes input, Report *report) {
    ClassNames names = {0};
    require(class_names_read(&names, as_file(input), report) != failed(report),
            "a refusal is reported");
    class_names_release(&names);
}

FUZZ_TARGET(names, read_names);
