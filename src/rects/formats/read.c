#include "rects/formats/read.h"

#include "rects/formats/coco_text.h"
#include "rects/formats/reader.h"

const char *const box_format_names[] = {"xywh",     "xyxy",    "yolo",   "csv",      "coco",
                                        "voc",      "mot",     "opencv", "yolo-seg", "yolo-pose",
                                        "yolo-obb", "geojson", NULL};

// Rows without a header may be in brackets too, as in [[10, 20, 30, 40]]. So brackets mean JSON
// only if an object starts in them, they nest deeply, or nothing follows them.
static bool looks_like_json(Span text) {
    size_t depth = 0;
    for (; text.length && strchr("[{", text.start[0]); depth++) {
        bool opens_object = text.start[0] == '{';
        text = trimmed((Span){text.start + 1, text.length - 1});
        if (opens_object && !(text.length && strchr("-.0123456789{", text.start[0])))
            return true;
    }
    return depth > 3 || (depth && !text.length);
}

static bool read_any(Reader *reader) {
    const BoxOptions *options = reader->options;
    BoxFormat format = options->format;
    Span start = trimmed(reader->file.text);
    if (format == BOXES_COCO || format == BOXES_GEOJSON ||
        (format == BOXES_DETECT && looks_like_json(start)))
        return read_coco(reader);
    if (format == BOXES_VOC || (format == BOXES_DETECT && start.length && start.start[0] == '<'))
        return read_xml(reader);

    if (!text_file_read_rest(&reader->file, reader->report))
        return false;
    if ((format == BOXES_DETECT || format == BOXES_CSV) && !options->columns.order.count) {
        if (read_csv(reader))
            return true;
        if (failed(reader->report))
            return false;
        if ((format == BOXES_CSV || options->columns.maps_headers) &&
            trimmed(reader->file.text).length)
            return FAIL_AT_LINE(reader, 1,
                                "no header names a box's columns, such as x,y,w,h or "
                                "xmin,ymin,xmax,ymax; map other headers with --columns x=NAME,...");
    }
    return !failed(reader->report) && read_bare_rows(reader);
}

bool box_list_name_classes(BoxList *list, const BoxOptions *options, Report *report) {
    if (!name_classes(list, &options->class_names, report))
        return false;
    // COCO's ids need no names, and the numbers of MOT are tracks.
    if (options->needs_listed_classes && !list->is_coco && !list->is_mot)
        refuse_unlisted_classes(list, &options->class_names, options->is_data_set);
    else
        warn_of_unlisted_class(list, &options->class_names, report);
    return true;
}

bool awaits_class_names(const BoxList *list, const BoxOptions *options) {
    return options->names_results_later && list->coco && !list->coco->has_images;
}

bool box_list_read(BoxList *list, const char *path, const BoxOptions *options, Report *report) {
    *list = (BoxList){.path = text_file_name(path)};
    Reader reader = {.options = options, .list = list, .report = report};
    bool ok = text_file_open(&reader.file, path, report) && read_any(&reader) &&
              box_list_index(list, report) &&
              (awaits_class_names(list, options) || box_list_name_classes(list, options, report));
    text_file_close(&reader.file);
    if (!ok)
        box_list_release(list);
    return ok;
}

bool box_options_read_coco_images(BoxOptions *options, const char *path, Report *report) {
    BoxOptions images_only = {.format = BOXES_COCO,
                              .threads = options->threads,
                              .skips_coco_annotations = true,
                              .reads_shapes = true};
    if (!box_list_read(&options->coco_images, path, &images_only, report))
        return false;
    return options->coco_images.entries.count ||
           fail_at(report, path, 0,
                   "this file lists no images; give --coco-images an annotations file");
}

void box_options_release(BoxOptions *options) {
    class_names_release(&options->class_names);
    box_list_release(&options->coco_images);
}
