#include "rects/formats/write.h"

#include <strings.h>

#include "base/paths.h"

BoxFormat box_format_of_output(const char *path) {
    const char *extension = path_extension(path);
    return is_folder(path) || (!*extension && !is_standard_stream(path)) ? BOXES_YOLO
           : strcasecmp(extension, "json") == 0                          ? BOXES_COCO
           : strcasecmp(extension, "csv") == 0                           ? BOXES_CSV
                                                                         : BOXES_DETECT;
}

bool write_boxes(const BoxSet *set, FILE *out, Report *report) {
    if (set->format == BOXES_CSV)
        write_csv(set, out);
    return set->format == BOXES_CSV || write_coco(set, NULL, NULL, out, report);
}
