#include "rects/formats/write.h"

#include <math.h>
#include <unistd.h>

#include "base/json.h"
#include "base/text.h"
#include "rects/formats/formula.h"
#include "rects/formats/number_text.h"
#include "rects/formats/write_figures.h"

void put_text_cell(Span text, bool is_terminal, FILE *out) {
    if (is_terminal) {
        fputc(',', out);
        put_escaped(text.start, false, out);
        return;
    }
    // Where a semicolon or a tab separates cells, a formula could start after one.
    const char *quote = strpbrk(text.start, ",;\t\"\r\n") ? "\"" : "";
    fprintf(out, ",%s%s", quote, needs_apostrophe(text) ? "'" : "");
    for (const char *at = text.start; *at; at++) {
        if (*at == '"')
            fputc('"', out);
        fputc(*at, out);
    }
    fputs(quote, out);
}

void put_score_cell(double score, FILE *out) {
    char text[NUMBER_BYTES];
    fprintf(out, ",%s", isnan(score) ? "" : exact_text(score, text));
}

static const Box *boxes_of(const BoxSet *set, const SetImage *image) {
    return set->boxes.items + image->first_box;
}

static Span title_of(const BoxSet *set, uint32_t class_number) {
    return names_text(&set->names, set->classes.items[class_number].title);
}

// COCO and YOLO have no box without a class.
static const char *title_or_object(const BoxSet *set, uint32_t class_number) {
    Span title = title_of(set, class_number);
    return title.length ? title.start : "object";
}

static void json_digits(yajl_gen json, const char *key, const char *digits) {
    json_key(json, key);
    yajl_gen_number(json, digits, strlen(digits));
}

static void add_image_id(yajl_gen json, const char *key, const BoxSet *set, const SetImage *image) {
    const char *id = image->id == NO_NAME ? NULL : names_text(&set->names, image->id).start;
    if (!id)
        json_count(json, key, (size_t)(image - set->images.items) + 1);
    else if (*id && !id[strspn(id, "0123456789")] && (*id != '0' || !id[1]))
        json_digits(json, key, id);
    else
        json_text(json, key, id);
}

static bool add_annotation(yajl_gen json, const BoxSet *set, const Box *box, size_t id,
                           const SetImage *image) {
    char text[NUMBER_BYTES];
    double bbox[] = {box->left, box->top, box->right - box->left, box->bottom - box->top};
    yajl_gen_map_open(json);
    json_count(json, "id", id);
    add_image_id(json, "image_id", set, image);
    json_count(json, "category_id", set->classes.items[box->class_number].coco_id);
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
    bool is_whole = add_coco_figure(json, set, box, image);
    yajl_gen_map_close(json);
    return is_whole;
}

static void add_images(yajl_gen json, const BoxSet *set) {
    json_key(json, "images");
    yajl_gen_array_open(json);
    for (size_t i = 0; i < set->images.count; i++) {
        const SetImage *image = &set->images.items[i];
        yajl_gen_map_open(json);
        add_image_id(json, "id", set, image);
        json_text(json, "file_name", names_text(&set->names, image->name).start);
        if (image->width) {
            json_count(json, "width", image->width);
            json_count(json, "height", image->height);
        }
        yajl_gen_map_close(json);
    }
    yajl_gen_array_close(json);
}

static void add_categories(yajl_gen json, const BoxSet *set) {
    json_key(json, "categories");
    yajl_gen_array_open(json);
    for (const uint32_t *number = set->class_order; number < set->class_order + set->classes.count;
         number++) {
        yajl_gen_map_open(json);
        json_count(json, "id", set->classes.items[*number].coco_id);
        json_text(json, "name", title_or_object(set, *number));
        add_coco_skeleton(json, set, &set->classes.items[*number]);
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
    json_key(json, "annotations");
    yajl_gen_array_open(json);
    bool is_whole = true;
    for (size_t i = 0, id = 1; i < set->images.count; i++)
        for (size_t k = 0; k < set->images.items[i].box_count; k++)
            is_whole &= add_annotation(json, set, boxes_of(set, &set->images.items[i]) + k, id++,
                                       &set->images.items[i]);
    yajl_gen_array_close(json);
    add_categories(json, set);
    return json_end_line(json, out) && is_whole;
}

void write_csv(const BoxSet *set, FILE *out) {
    bool has_classes = false, has_scores = false, has_tracks = false;
    for (size_t i = 0; i < set->boxes.count; i++) {
        has_classes |= title_of(set, set->boxes.items[i].class_number).length > 0;
        has_scores |= !isnan(set->boxes.items[i].score);
        has_tracks |= set->boxes.items[i].track != NO_TRACK;
    }
    bool has_files = !set->images.count, is_terminal = isatty(fileno(out));
    for (size_t i = 0; i < set->images.count; i++)
        has_files |= names_text(&set->names, set->images.items[i].name).length > 0;
    fprintf(out, "x,y,w,h%s%s%s%s%s\n", set->has_members ? ",members" : "",
            has_files ? ",file" : "", has_classes ? ",class" : "", has_scores ? ",score" : "",
            has_tracks ? ",track" : "");
    for (size_t i = 0; i < set->images.count; i++)
        for (size_t k = 0; k < set->images.items[i].box_count; k++) {
            const Box *box = boxes_of(set, &set->images.items[i]) + k;
            const double cells[] = {box->left, box->top, box->right - box->left,
                                    box->bottom - box->top};
            for (size_t cell = 0; cell < COUNT_OF(cells); cell++)
                fprintf(out, "%s%s", cell ? "," : "",
                        rounded_text(cells[cell], PIXEL_DECIMALS, (char[NUMBER_BYTES]){0}));
            if (set->has_members)
                fprintf(out, ",%u", box->entry);
            if (has_files)
                put_text_cell(names_text(&set->names, set->images.items[i].name), is_terminal, out);
            if (has_classes)
                put_text_cell(title_of(set, box->class_number), is_terminal, out);
            if (has_scores)
                put_score_cell(box->score, out);
            if (has_tracks)
                fputc(',', out);
            if (box->track != NO_TRACK)
                fprintf(out, "%u", box->track);
            fputc('\n', out);
        }
}

// An edge in the middle of a pixel is to round up also after the last decimals are cut.
static double centre_fraction(double start, double end, double side) {
    bool has_tie = start - floor(start) == 0.5 || end - floor(end) == 0.5;
    return (start + end) / 2 / side + (has_tie ? 2e-9 : 0);
}

void write_yolo(const BoxSet *set, const SetImage *image, FILE *out) {
    double width = (double)image->width, height = (double)image->height;
    char text[NUMBER_BYTES];
    for (size_t i = 0; i < image->box_count; i++) {
        const Box *box = boxes_of(set, image) + i;
        const double cells[] = {centre_fraction(box->left, box->right, width),
                                centre_fraction(box->top, box->bottom, height),
                                (box->right - box->left) / width,
                                (box->bottom - box->top) / height};
        fprintf(out, "%zu", set->classes.items[box->class_number].yolo_id);
        for (size_t cell = 0; cell < COUNT_OF(cells) && (set->keypoint_count || !set->has_polygons);
             cell++)
            fprintf(out, " %s", rounded_text(cells[cell], FRACTION_DECIMALS, text));
        put_yolo_figure(set, box, image, out);
        if (!isnan(box->score))
            fprintf(out, " %s", exact_text(box->score, text));
        if (box->track != NO_TRACK && !set->keypoint_count && !set->has_polygons)
            fprintf(out, " %u", box->track);
        fputc('\n', out);
    }
}

bool write_yolo_classes(const BoxSet *set, FILE *out) {
    size_t count = 0;
    bool has_names = false;
    for (uint32_t i = 0; i < set->classes.count; i++) {
        count = max_size(count, set->classes.items[i].yolo_id + 1);
        has_names |= set->classes.items[i].is_coco_id ||
                     (title_of(set, i).length && !is_number(title_of(set, i)));
    }
    const char **titles = has_names && count <= MAX_CLASS_ID ? calloc(count, sizeof *titles) : NULL;
    for (size_t i = 0; titles && i < set->classes.count; i++)
        titles[set->classes.items[set->class_order[i]].yolo_id] =
            title_or_object(set, set->class_order[i]);
    for (size_t id = 0; titles && id < count; id++) {
        for (const char *at = titles[id]; at && *at; at++)
            fputc(*at == '\n' || *at == '\r' ? ' ' : *at, out);
        if (!titles[id])
            fprintf(out, "%zu", id);
        fputc('\n', out);
    }
    bool is_whole = titles || !has_names || count > MAX_CLASS_ID;
    free(titles);
    return is_whole;
}
