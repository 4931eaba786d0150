// Writes one COCO annotation. One that was read from COCO is copied, with new values for the fields
// that are no longer true. Any other is an empty one that gains all of its fields.
#include <math.h>

#include "rects/formats/coco_writer.h"
#include "rects/formats/write_coco_shapes.h"

// New fields are added in this order.
typedef enum {
    FIELD_ID,
    FIELD_IMAGE_ID,
    FIELD_CATEGORY_ID,
    FIELD_BBOX,
    FIELD_AREA,
    FIELD_CROWD,
    FIELD_SCORE,
    FIELD_TRACK,
    FIELD_DIFFICULT,
    FIELD_KEYPOINTS,
    FIELD_KEYPOINT_COUNT,
    FIELD_SEGMENTATION,
    FIELD_FILE_NAME,
    FIELD_ATTRIBUTES,
    // Ultralytics gives an oriented box as its corners, and as its centre, sides and angle.
    FIELD_CORNERS,
    FIELD_CENTRE_AND_ANGLE,
    FIELD_COUNT,
} Field;

#define KEY(text)                                                                                  \
    { text, sizeof(text) - 1 }
static const Span keys[FIELD_COUNT] = {
    KEY("id"),        KEY("image_id"),   KEY("category_id"),   KEY("bbox"),
    KEY("area"),      KEY("iscrowd"),    KEY("score"),         KEY("track_id"),
    KEY("difficult"), KEY("keypoints"),  KEY("num_keypoints"), KEY("segmentation"),
    KEY("file_name"), KEY("attributes"), KEY("poly"),          KEY("rbox"),
};

typedef struct {
    CocoWriter *writer;
    const Figures *figures;
    const SetImage *image;
    CocoId image_id;
    const Box *box;
    bool has_box;
    const SetRecord *record; // It is NULL for a new annotation.
    bool is_moved;
    const FigurePart *keypoints;
    // A moved box that CVAT had turned stays one, or else becomes a polygon.
    bool was_turned, stays_turned;
    bool
        is_set_upright; // A box that CVAT had turned becomes its bounds, since shapes are left out.
    TurnedBox turned;
    const FigurePart *corners; // This is set if the box has moved, and "poly" was its shape.
} Annotation;

static Field field_of(const Annotation *annotation, Span key) {
    Field field = 0;
    while (field < FIELD_COUNT && !same_span(key, keys[field]))
        field++;
    // A result without an id goes by any spelling of its file name.
    bool names_image = field == FIELD_COUNT && annotation->writer->is_results &&
                       is_other_file_name_key(key) &&
                       !json_member_of(annotation->record->text, "image_id").length;
    return names_image ? FIELD_FILE_NAME : field;
}

static bool has_class(const Annotation *annotation) {
    uint32_t number = annotation->box->class_number;
    return number != NO_NAME &&
           (!annotation->writer->is_results || title_of(annotation->writer->set, number).length);
}

static bool is_empty(Span value) {
    JsonCursor json = json_cursor(value);
    return json_peek(&json) != '[' || !json_enter(&json);
}

static bool is_shape(Field field) {
    return field == FIELD_SEGMENTATION || field == FIELD_KEYPOINTS ||
           field == FIELD_KEYPOINT_COUNT || field == FIELD_CORNERS ||
           field == FIELD_CENTRE_AND_ANGLE;
}

static bool is_stale(const Annotation *annotation, Field field, Span value) {
    CocoWriter *writer = annotation->writer;
    double number;
    switch (field) {
    case FIELD_ID:
        return !keeps_annotation_id(writer, annotation->image, annotation->record, value);
    case FIELD_IMAGE_ID:
        return writer->is_results ? !annotation->image_id.text.length
                                  : !is_id(writer, value, annotation->image_id);
    case FIELD_CATEGORY_ID:
        return has_class(annotation) &&
               !is_id(writer, value, category_id(writer->set, annotation->box->class_number));
    case FIELD_BBOX:
        return annotation->is_moved || annotation->is_set_upright ||
               (writer->set->omits_shapes && annotation->has_box && is_empty(value));
    case FIELD_AREA:
        return annotation->is_moved && json_number_of(value, &number) &&
               isfinite(number * annotation->record->area_factor);
    case FIELD_KEYPOINTS:
    case FIELD_KEYPOINT_COUNT:
        return annotation->is_moved && annotation->keypoints;
    case FIELD_SEGMENTATION:
        return annotation->was_turned
                   ? !annotation->stays_turned
                   : annotation->is_moved && (value.start[0] == '[' || value.start[0] == '{');
    case FIELD_FILE_NAME:
        return annotation->image->is_renamed && annotation->image->entry != NO_NAME &&
               json_is_text(value);
    case FIELD_ATTRIBUTES:
        return (annotation->was_turned || annotation->is_set_upright) && value.start[0] == '{';
    case FIELD_CORNERS:
    case FIELD_CENTRE_AND_ANGLE:
        return annotation->corners;
    default:
        return false;
    }
}

// Says whether a field that the annotation lacks is added. Results gain no geometry, since
// pycocotools tells their kind by which of it they have.
static bool is_wanted(const Annotation *annotation, Field field) {
    const CocoWriter *writer = annotation->writer;
    const Box *box = annotation->box;
    const SetImage *image = annotation->image;
    // A result that is merged into a set needs the id, area and flag that an annotation has.
    bool is_new = !annotation->record,
         was_result = !is_new && writer->set->files.items[annotation->record->file]->is_results,
         is_completed = annotation->has_box && !writer->is_results &&
                        (is_new || was_result || !writer->adds_nothing),
         has_name = names_text(&writer->set->names, image->name).length;
    switch (field) {
    case FIELD_ID:
    case FIELD_AREA:
    case FIELD_CROWD:
        return is_completed;
    case FIELD_IMAGE_ID:
        return !writer->is_results || (is_new && image->id != NO_NAME);
    case FIELD_CATEGORY_ID:
        return has_class(annotation);
    case FIELD_BBOX:
        return is_new || is_completed || (writer->set->omits_shapes && annotation->has_box);
    case FIELD_SCORE:
        return is_new && !isnan(box->score);
    case FIELD_TRACK:
        return is_new && box->track != NO_TRACK;
    case FIELD_DIFFICULT:
        return is_new && box->is_difficult;
    case FIELD_KEYPOINTS:
    case FIELD_KEYPOINT_COUNT:
        return annotation->keypoints && (is_new || is_completed);
    case FIELD_SEGMENTATION:
        return is_new ? find_part(annotation->figures, box->figure, PART_POLYGON) ||
                            find_part(annotation->figures, box->figure, PART_MASK)
                      : annotation->was_turned && !annotation->stays_turned;
    case FIELD_FILE_NAME: // No annotations file says which image a new id stands for.
        return writer->is_results && has_name && !annotation->image_id.text.length;
    default:
        return false;
    }
}

static void put_bbox(const Annotation *annotation, FILE *out) {
    const Box *box = annotation->box;
    const double upright[] = {box->left, box->top, box->right - box->left, box->bottom - box->top},
                 *bbox = annotation->stays_turned ? annotation->turned.bbox : upright;
    for (size_t i = 0; i < 4; i++) {
        fputc_unlocked(i ? ',' : '[', out);
        put_number(bbox[i], PIXEL_DECIMALS, out);
    }
    fputc_unlocked(']', out);
}

static double area_of(const Annotation *annotation, Span stated) {
    double area;
    if (json_number_of(stated, &area))
        return area * annotation->record->area_factor;
    area = figure_area(annotation->figures, annotation->box->figure);
    return area > 0 ? area : fmin(box_area(annotation->box), 1e300);
}

static void put_attributes(const Annotation *annotation, Span old, FILE *out) {
    RecordCopy copy = record_copy_begin(old, out);
    while (record_copy_next(&copy))
        if (span_is(copy.key, "rotation")) {
            record_copy_replace(&copy);
            put_number(annotation->stays_turned ? annotation->turned.degrees : 0, PIXEL_DECIMALS,
                       out);
        }
    record_copy_end(&copy);
}

// `old` is the value that is replaced, or empty.
static void put_value(const Annotation *annotation, Field field, Span old) {
    CocoWriter *writer = annotation->writer;
    const Box *box = annotation->box;
    FILE *out = writer->out;
    switch (field) {
    case FIELD_ID:
        put_id(writer, take_id(&writer->annotation_ids));
        break;
    case FIELD_IMAGE_ID:
        put_id(writer, annotation->image_id);
        break;
    case FIELD_CATEGORY_ID:
        put_id(writer, category_id(writer->set, box->class_number));
        break;
    case FIELD_BBOX:
        put_bbox(annotation, out);
        break;
    case FIELD_AREA:
        put_number(area_of(annotation, old), PIXEL_DECIMALS, out);
        break;
    case FIELD_CROWD:
    case FIELD_DIFFICULT:
        fputc_unlocked(field == FIELD_DIFFICULT || box->is_crowd ? '1' : '0', out);
        break;
    case FIELD_SCORE:
        fputs_unlocked(exact_text(box->score, (char[NUMBER_BYTES]){0}), out);
        break;
    case FIELD_TRACK:
        fprintf(out, "%u", box->track);
        break;
    case FIELD_KEYPOINTS:
        put_coco_keypoints(annotation->figures, annotation->keypoints, out);
        break;
    case FIELD_KEYPOINT_COUNT:
        fprintf(out, "%zu", count_labelled_keypoints(annotation->figures, annotation->keypoints));
        break;
    case FIELD_SEGMENTATION:
        put_segmentation(writer->set, box->figure, annotation->image, old, out, writer->report);
        break;
    case FIELD_FILE_NAME:
        put_text(writer, names_text(&writer->set->names, annotation->image->name).start);
        break;
    case FIELD_CORNERS:
        put_corners(annotation->figures, annotation->corners, out);
        break;
    case FIELD_CENTRE_AND_ANGLE:
        put_centre_and_angle(annotation->figures, annotation->corners, out);
        break;
    default:
        put_attributes(annotation, old, out);
    }
}

static double stated_rotation(const SetRecord *record) {
    double degrees = 0;
    json_number_of(json_member_of(json_member_of(record->text, "attributes"), "rotation"),
                   &degrees);
    return degrees;
}

static void find_shapes(Annotation *annotation) {
    annotation->is_set_upright = annotation->writer->set->omits_shapes && annotation->record &&
                                 annotation->has_box && stated_rotation(annotation->record) != 0;
    uint32_t figure = annotation->box->figure;
    const FigurePart *polygon = find_part(annotation->figures, figure, PART_POLYGON);
    annotation->keypoints = find_part(annotation->figures, figure, PART_KEYPOINTS);
    if (annotation->is_moved && polygon &&
        json_member_of(annotation->record->text, "poly").length &&
        !json_member_of(annotation->record->text, "bbox").length)
        annotation->corners = polygon;
    annotation->was_turned =
        annotation->is_moved && polygon && polygon->is_oriented_box && !annotation->corners;
    annotation->stays_turned =
        annotation->was_turned && !next_part(polygon) &&
        turned_box_of(annotation->figures, polygon, stated_rotation(annotation->record),
                      &annotation->turned);
}

static void put(CocoWriter *writer, const SetImage *image, const Box *box, bool has_box) {
    const BoxSet *set = writer->set;
    const SetRecord *record = box->record ? &set->records.items[box->record - 1] : NULL;
    Annotation annotation = {.writer = writer,
                             .figures = &set->figures,
                             .image = image,
                             .image_id = writer->image_ids[image - set->images.items],
                             .box = box,
                             .has_box = has_box,
                             .record = record,
                             .is_moved = record && record->is_moved};
    find_shapes(&annotation);
    bool is_there[FIELD_COUNT + 1] = {0};
    RecordCopy copy = record_copy_begin(record ? record->text : span_of(""), writer->out);
    while (record && record_copy_next(&copy)) {
        Field field = field_of(&annotation, copy.key);
        is_there[field] = true;
        if (set->omits_shapes && is_shape(field)) {
            record_copy_remove(&copy);
        } else if (is_stale(&annotation, field, copy.value)) {
            record_copy_replace(&copy);
            put_value(&annotation, field, copy.value);
        }
    }
    for (Field field = 0; field < FIELD_COUNT; field++)
        if (!is_there[field] && is_wanted(&annotation, field)) {
            record_copy_add(&copy, keys[field].start);
            put_value(&annotation, field, span_of(""));
        }
    record_copy_end(&copy);
}

void put_annotation(CocoWriter *writer, const SetImage *image, const Box *box) {
    put(writer, image, box, true);
}

void put_boxless(CocoWriter *writer, const SetBoxless *annotation) {
    put(writer, &writer->set->images.items[annotation->image],
        &(Box){.record = annotation->record, .class_number = annotation->class_number}, false);
}
