#include <math.h>

#include "rects/formats/number_text.h"
#include "rects/formats/write.h"
#include "rects/formats/write_figures.h"

static void json_digits(yajl_gen json, const char *key, const char *digits) {
    json_key(json, key);
    yajl_gen_number(json, digits, strlen(digits));
}

static void add_id(yajl_gen json, const char *key, CocoId id) {
    if (id.is_string)
        json_text(json, key, id.text);
    else
        json_digits(json, key, id.text);
}

CocoId coco_id_of_number(size_t number, char *text) {
    snprintf(text, NUMBER_BYTES, "%zu", number);
    return (CocoId){.text = text};
}

static CocoId id_of_image(const BoxSet *set, const SetImage *image, char text[NUMBER_BYTES]) {
    if (image->id == NO_NAME)
        return coco_id_of_number((size_t)(image - set->images.items) + 1, text);
    const char *id = names_text(&set->names, image->id).start;
    bool is_number = *id && !id[strspn(id, "0123456789")] && (*id != '0' || !id[1]);
    return (CocoId){.text = id, .is_string = !is_number};
}

bool add_coco_annotation(yajl_gen json, const BoxSet *set, const Box *box, const SetImage *image,
                         AnnotationIds ids) {
    char text[NUMBER_BYTES];
    double bbox[] = {box->left, box->top, box->right - box->left, box->bottom - box->top};
    add_id(json, "id", ids.own);
    add_id(json, "image_id", ids.image);
    add_id(json, "category_id", ids.category);
    json_key(json, "bbox");
    yajl_gen_array_open(json);
    for (size_t i = 0; i < COUNT_OF(bbox); i++)
        json_digits(json, NULL, rounded_text(bbox[i], PIXEL_DECIMALS, text));
    yajl_gen_array_close(json);
    double area = figure_area(&set->figures, box->figure);
    json_digits(
        json, "area",
        rounded_text(area > 0 ? area : fmin(bbox[2] * bbox[3], 1e300), PIXEL_DECIMALS, text));
    json_count(json, "iscrowd", box->is_crowd);
    if (!isnan(box->score))
        json_digits(json, "score", exact_text(box->score, text));
    if (box->track != NO_TRACK)
        json_count(json, "track_id", box->track);
    return add_coco_figure(json, set, box, image);
}

void add_coco_image(yajl_gen json, const BoxSet *set, const SetImage *image, CocoId id) {
    add_id(json, "id", id);
    json_text(json, "file_name", names_text(&set->names, image->name).start);
    if (image->width) {
        json_count(json, "width", image->width);
        json_count(json, "height", image->height);
    }
}

void add_coco_category(yajl_gen json, const BoxSet *set, uint32_t class_number) {
    json_count(json, "id", set->classes.items[class_number].coco_id);
    json_text(json, "name", title_or_object(set, class_number));
    add_coco_skeleton(json, set, &set->classes.items[class_number]);
}

static void add_images(yajl_gen json, const BoxSet *set) {
    char text[NUMBER_BYTES];
    json_key(json, "images");
    yajl_gen_array_open(json);
    for (size_t i = 0; i < set->images.count; i++) {
        const SetImage *image = &set->images.items[i];
        yajl_gen_map_open(json);
        add_coco_image(json, set, image, id_of_image(set, image, text));
        yajl_gen_map_close(json);
    }
    yajl_gen_array_close(json);
}

static bool add_annotations(yajl_gen json, const BoxSet *set) {
    char texts[3][NUMBER_BYTES];
    bool is_whole = true;
    json_key(json, "annotations");
    yajl_gen_array_open(json);
    for (size_t i = 0, id = 1; i < set->images.count; i++) {
        const SetImage *image = &set->images.items[i];
        AnnotationIds ids = {.image = id_of_image(set, image, texts[0])};
        for (size_t k = 0; k < image->box_count; k++) {
            const Box *box = boxes_of(set, image) + k;
            ids.own = coco_id_of_number(id++, texts[1]);
            ids.category =
                coco_id_of_number(set->classes.items[box->class_number].coco_id, texts[2]);
            yajl_gen_map_open(json);
            is_whole &= add_coco_annotation(json, set, box, image, ids);
            yajl_gen_map_close(json);
        }
    }
    yajl_gen_array_close(json);
    return is_whole;
}

static void add_categories(yajl_gen json, const BoxSet *set) {
    json_key(json, "categories");
    yajl_gen_array_open(json);
    for (const uint32_t *number = set->class_order; number < set->class_order + set->classes.count;
         number++) {
        yajl_gen_map_open(json);
        add_coco_category(json, set, *number);
        yajl_gen_map_close(json);
    }
    yajl_gen_array_close(json);
}

bool write_coco(const BoxSet *set, FILE *out) {
    yajl_gen json = json_begin_line(out);
    if (!json)
        return false;
    json_key(json, "info"); // pycocotools wants it when it loads results
    yajl_gen_map_open(json);
    yajl_gen_map_close(json);
    add_images(json, set);
    bool is_whole = add_annotations(json, set);
    add_categories(json, set);
    return json_end_line(json, out) && is_whole;
}
