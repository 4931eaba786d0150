// What a box file holds, whatever its format: boxes as written, indexed by image.
#pragma once

#include "rects/figures.h"
#include "rects/names.h"

// Says why a box is invalid. An invalid box fails only its own image, so the fault is kept until
// that image's boxes are selected.
typedef enum {
    BOX_SOUND,
    BOX_NOT_FINITE,
    BOX_NEGATIVE_SIZE,
    BOX_INCOMPLETE,
    BOX_SCORE_NOT_FINITE,
    BOX_UNSOUND_SHAPE,
    BOX_MALFORMED,
    BOX_UNLISTED_CLASS,
} BoxFault;

#define NO_TRACK UINT32_MAX

typedef struct {
    // Coordinates count from 0, and `right` and `bottom` are exclusive.
    double left, top, right, bottom;
    double score; // NAN for none
    uint32_t entry;
    uint32_t class_number; // NO_NAME for none
    // For an invalid COCO box, this is instead the index in `titles` of a part of its message:
    // the cause if it is BOX_MALFORMED, and then a bracket that opens and names the annotation.
    uint32_t track;
    // `is_difficult` is the flag of Pascal VOC, whose benchmark neither rewards nor misses the
    // object.
    uint32_t line : 26, fault : 3, is_crowd : 1, is_difficult : 1;
    uint32_t has_empty_mask : 1; // Its mask has no pixel, so it has no figure to show for it.
    uint32_t figure;
    // If the box's COCO annotation is kept, this is its number, counted from 1. Otherwise it is 0.
    uint32_t record;
} Box;

typedef ARRAY_OF(Box) Boxes;

// An Entry is an image that the file mentions. Boxes that name no image, and so apply to any,
// belong to the entry with the key "".
typedef struct {
    // If the key is only an id, this is the file name's index in `titles`. Otherwise it is NO_NAME.
    uint32_t file_name;
    // The key is an id or a frame number, which may match a number in an image's stem.
    bool is_numbered;
    double width, height;  // as the file states them, or 0
    uint32_t first, count; // the entry's range in `order`
    Span record;           // the image's object in `coco`, or empty
} Entry;

typedef struct {
    // If the key is only an id, this is the class name's index in `titles`. Otherwise it is
    // NO_NAME.
    uint32_t title;
    uint32_t colour; // the argument for class_colour
    // These are indices in `titles` of texts with one word per line, or NO_NAME. A bone is a pair
    // of keypoint numbers, counted from 1.
    uint32_t keypoint_names, bones;
    Span record; // the category's object in `coco`, or empty
} BoxClass;

// A zeroed BoxList is empty.
typedef struct {
    const char *path; // for messages; not owned
    const char
        *names_path; // This is the file that names its classes, for messages. It is not owned.
    bool in_fractions;
    bool counts_from_scan_corner; // Its program leaves out the empty space around a slide's scan.
    bool is_of_one_image; // Its format holds the outlines of one image, and does not name it.
    bool has_scores;
    bool is_coco;
    bool is_yolo; // It has YOLO's rows, in whatever order of columns.
    // Numbered entries are the ids of images, not frames, so fewer file names count as theirs.
    bool has_image_ids;
    struct CocoText *coco; // This is the text of a COCO file, if the options ask to keep it.
    // If the columns were only guessed to be x y w h, this is the option that reads them as edges
    // instead.
    char edges_option[96];
    // In a MOT file the entries are frames, and the classes are the ids of tracks.
    bool is_mot;
    Boxes boxes;
    Figures figures;
    ARRAY_OF(Entry) entries;
    ARRAY_OF(BoxClass) classes;
    Names entry_keys, class_keys, titles;
    Names unread_fields; // the columns of a table, or members of VOC's objects, that are not read
    // This holds the indices of the boxes, grouped by entry. Each entry's boxes keep the file's
    // order.
    uint32_t *order;
} BoxList;

// These two return a box with no class, score or track.
Box box_from_edges(double left, double top, double right, double bottom);
Box box_from_size(double left, double top, double width, double height);
void box_set_score(Box *box, double score);

// Adds an id or a name to `keys`. The ids 3 and 3.0 are the same key.
uint32_t add_key(Names *keys, Span key, Report *report);
// These find or add a key and return its index, or NO_NAME on failure. An empty class key means no
// class, and also gives NO_NAME.
uint32_t box_list_entry(BoxList *list, Span key, Report *report);
uint32_t box_list_class(BoxList *list, Span key, Report *report);

bool box_list_add(BoxList *list, Box box, uint32_t entry, size_t line, Report *report);
// Groups the boxes by entry. Call it after the last box_list_add.
bool box_list_index(BoxList *list, Report *report);
void box_list_release(BoxList *list);

// Returns the entry with the key "", or NO_NAME if there is none.
uint32_t unnamed_entry(const BoxList *list);
size_t named_entries(const BoxList *list);
Span entry_name(const BoxList *list, uint32_t entry);
Span class_name(const BoxList *list, uint32_t class_number);
// Returns whether the boxes are fractions whose classes are numbers, as in a YOLO file.
bool has_yolo_classes(const BoxList *list);
// These return a class's bones, as an index in `titles` and as text. They return NO_NAME and NULL
// if there is no class, or it has no skeleton.
uint32_t class_bones(const BoxList *list, uint32_t class_number);
const char *class_bones_text(const BoxList *list, uint32_t class_number);

// Copies a title into `to`, and returns its index there. NO_NAME is returned unchanged.
uint32_t copy_title(Names *to, const BoxList *from, uint32_t title, Report *report);

// Returns whether a coordinate may be a fraction of the image, allowing for detectors that
// overshoot.
bool is_about_unit(double value);

// Returns whether a fraction lies within the image's own size of the image. Any other value in a
// YOLO row is taken to be in pixels.
static inline bool is_near_image(double fraction) {
    return fraction >= -1 && fraction <= 2;
}
