// What a box file holds, whatever its format: boxes as written, indexed by image.
#pragma once

#include "rects/figures.h"
#include "rects/names.h"

// Why a box cannot be. It fails its own image only, so it is kept until that image asks.
typedef enum {
    BOX_SOUND,
    BOX_NOT_FINITE,
    BOX_NEGATIVE_SIZE,
    BOX_INCOMPLETE,
    BOX_SCORE_NOT_FINITE,
    BOX_UNSOUND_SHAPE,
} BoxFault;

#define NO_TRACK UINT32_MAX

typedef struct {
    double left, top, right, bottom; // from 0; the ends are exclusive
    double score;                    // NAN for none
    uint32_t entry;
    uint32_t class_number; // NO_NAME for none
    uint32_t track;        // of a faulty COCO box: its annotation's id, among `titles`
    uint32_t line : 28, fault : 3, is_crowd : 1;
    uint32_t figure;
} Box;

typedef ARRAY_OF(Box) Boxes;

// An image that the file speaks of. Boxes for whichever image is at hand have the key "".
typedef struct {
    uint32_t file_name;    // among `titles`, where the key is only an id; else NO_NAME
    bool is_numbered;      // the key is an id or a frame that a stem may end in
    double width, height;  // as stated; else 0
    uint32_t first, count; // of `order`
} Entry;

typedef struct {
    uint32_t title;  // among `titles`, where the key is only an id; else NO_NAME
    uint32_t colour; // for class_colour
    // Among `titles`, a word a line; else NO_NAME. A bone is two keypoints, counted from 1.
    uint32_t keypoint_names, bones;
} BoxClass;

// Zero is empty.
typedef struct {
    const char *path; // for messages; not owned
    bool in_fractions;
    bool has_scores;
    bool is_coco;
    bool has_coco_lists;   // images and annotations are plain lists, joined by ids
    char edges_option[96]; // where x y w h was a guess: what reads the four as edges instead
    bool is_mot;           // entries are frames, and classes are the ids of tracks
    Boxes boxes;
    Figures figures;
    ARRAY_OF(Entry) entries;
    ARRAY_OF(BoxClass) classes;
    Names entry_keys, class_keys, titles;
    uint32_t *order; // box numbers by entry, each entry's in the file's order
} BoxList;

// A box with no class, score or track.
Box box_from_edges(double left, double top, double right, double bottom);
Box box_from_size(double left, double top, double width, double height);
void box_set_score(Box *box, double score);

// Adds an id or a name to `keys`. The ids 3 and 3.0 are one.
uint32_t add_key(Names *keys, Span key, Report *report);
// These find or add, and give NO_NAME on failure. An empty key is no class.
uint32_t box_list_entry(BoxList *list, Span key, Report *report);
uint32_t box_list_class(BoxList *list, Span key, Report *report);

bool box_list_add(BoxList *list, Box box, uint32_t entry, size_t line, Report *report);
// Follows the last box_list_add.
bool box_list_index(BoxList *list, Report *report);
void box_list_release(BoxList *list);

// The entry with the key ""; else NO_NAME.
uint32_t unnamed_entry(const BoxList *list);
size_t named_entries(const BoxList *list);
Span entry_name(const BoxList *list, uint32_t entry);
Span class_name(const BoxList *list, uint32_t class_number);
// Among the titles, and as text. No class, or one without a skeleton, gives NO_NAME and NULL.
uint32_t class_bones(const BoxList *list, uint32_t class_number);
const char *class_bones_text(const BoxList *list, uint32_t class_number);

// Copies a title, which may be NO_NAME.
uint32_t copy_title(Names *to, const BoxList *from, uint32_t title, Report *report);

// Whether a coordinate may be a fraction of the image, allowing for detectors that overshoot.
bool is_about_unit(double value);
