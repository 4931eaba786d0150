// The text of a JSON box file. A run that writes COCO keeps it, and copies from it every field that
// it does not change. A large file is only mapped.
#pragma once

#include <stdatomic.h>
#include <sys/stat.h>

#include "base/mapping.h"
#include "rects/formats/text_file.h"

typedef enum {
    COCO_IMAGES,
    COCO_ANNOTATIONS,
    COCO_CATEGORIES,
    COCO_SECTION_COUNT,
    COCO_NO_SECTION = COCO_SECTION_COUNT,
} CocoSection;

extern const char *const coco_section_names[COCO_SECTION_COUNT];

// Returns COCO_NO_SECTION for any other key.
CocoSection coco_section_of(Span key);
// Returns whether the "id" of an object is a string. The text may be empty.
bool has_quoted_id(Span record);

// Returns whether some exporters use this key instead of "file_name".
static inline bool is_other_file_name_key(Span key) {
    return span_is(key, "filename") || span_is(key, "file") || span_is(key, "image") ||
           span_is(key, "image_path");
}

typedef struct {
    Span key, value;
} CocoMember;

// An annotation that has neither a box nor a shape, such as a caption.
typedef struct {
    Span record;
    uint32_t entry, class_number;
} BoxlessAnnotation;

typedef struct CocoText {
    atomic_size_t users;
    Span text;
    char *memory;
    Mapping *mapping;
    struct stat status; // This is all zero unless the file is a regular one.

    bool is_results; // The file is one list, and so has no members.
    bool has_images;
    ARRAY_OF(CocoMember) members;
    ARRAY_OF(Span) annotations; // Each box of the file's BoxList has one.
    ARRAY_OF(BoxlessAnnotation) boxless;
    // These are the greatest ids that are whole numbers, or 0.
    size_t last_image_id, last_annotation_id;
} CocoText;

// Takes over a file of which only the first piece has been read. Returns NULL on failure.
CocoText *coco_text_open(TextFile *file, Report *report);
// Each call needs one more call of coco_text_release, which also takes NULL.
CocoText *coco_text_share(CocoText *text);
void coco_text_release(CocoText *text);

// Sorts the annotations without a box by their entries, as first_boxless_of needs them.
void coco_text_sort_boxless(CocoText *text);
// Returns the index of the first such annotation whose entry is not less than `entry`.
size_t first_boxless_of(const CocoText *text, uint32_t entry);

// Returns whether another process has cut the file short since it was opened.
bool coco_text_is_cut_short(const CocoText *text);
// Returns whether the file at `path` is no longer the one that was read.
bool coco_text_is_outdated(const CocoText *text, const char *path);
