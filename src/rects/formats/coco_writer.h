// What the files that write COCO share.
#pragma once

#include <stdio.h>

#include "rects/box_set.h"
#include "rects/formats/number_text.h"
#include "rects/formats/record_copy.h"

// An id is a text that a file gave, or else a number.
typedef struct {
    Span text;
    size_t number;
    bool is_quoted; // Its image or category has it as a string, though it may be all digits.
} CocoId;

// Gives out ids that no file and no other shard has.
typedef struct {
    size_t next, step;
} IdCounter;

typedef struct {
    const BoxSet *set;
    // If the set replaces some entries of a file, this is the file and says which. Else it is NULL.
    const BoxList *old;
    const bool *is_replaced;
    FILE *out;
    Report *report;

    bool is_results;         // Only a list of annotations is written.
    bool adds_nothing;       // A record gains no field that it lacked.
    bool copies_annotations; // No annotation needs any change.
    bool keeps_ids;
    CocoId *image_ids;
    IdCounter annotation_ids;
    NamesMap file_of_annotation_id; // This is used only if ids come from several files.
    size_t clashes;                 // the ids that were changed since an earlier file had them
    JsonScratch scratch;
    MappedWalk walk;
} CocoWriter;

// coco_ids.c

// Chooses each image's id, and prepares for those of annotations.
bool choose_ids(CocoWriter *writer);
CocoId category_id(const BoxSet *set, uint32_t class_number);
// Returns whether an annotation of `image` keeps the id that `value` spells. Call it once for each.
bool keeps_annotation_id(CocoWriter *writer, const SetImage *image, const SetRecord *record,
                         Span value);
CocoId take_id(IdCounter *counter);
// Returns whether a value, as a file spells it, is this id.
bool is_id(CocoWriter *writer, Span value, CocoId id);
void put_id(CocoWriter *writer, CocoId id);
void put_text(CocoWriter *writer, const char *text);

// write_coco_annotation.c

void put_annotation(CocoWriter *writer, const SetImage *image, const Box *box);
void put_boxless(CocoWriter *writer, const SetBoxless *annotation);

static inline void put_number(double value, int decimals, FILE *out) {
    fputs_unlocked(rounded_text(value, decimals, (char[NUMBER_BYTES]){0}), out);
}
