#include <math.h>
#include <unistd.h>

#include "base/text.h"
#include "rects/formats/formula.h"
#include "rects/formats/number_text.h"
#include "rects/formats/write.h"

// The columns that may follow x, y, w and h.
typedef enum {
    COLUMN_MEMBERS,
    COLUMN_FILE,
    COLUMN_CLASS,
    COLUMN_SCORE,
    COLUMN_TRACK,
    COLUMN_CROWD,
    COLUMN_DIFFICULT,
    COLUMN_IMAGE_WIDTH,
    COLUMN_IMAGE_HEIGHT,
    COLUMN_COUNT,
} Column;

static const char *const headers[COLUMN_COUNT] = {"members",   "file",        "class",
                                                  "score",     "track",       "iscrowd",
                                                  "difficult", "image_width", "image_height"};

typedef struct {
    const BoxSet *set;
    FILE *out;
    bool has[COLUMN_COUNT];
    bool is_for_terminal;
} CsvWriter;

static void put_text_cell(const CsvWriter *csv, Span text) {
    FILE *out = csv->out;
    if (csv->is_for_terminal) {
        put_escaped(text.start, false, out);
        return;
    }
    // Semicolons and tabs are quoted too. A spreadsheet may split cells at them, and a formula
    // could then start after one.
    const char *quote = strpbrk(text.start, ",;\t\"\r\n") ? "\"" : "";
    fputs_unlocked(quote, out);
    if (needs_apostrophe(text))
        fputc_unlocked('\'', out);
    for (const char *at = text.start; *at; at++) {
        if (*at == '"')
            fputc_unlocked('"', out);
        fputc_unlocked(*at, out);
    }
    fputs_unlocked(quote, out);
}

static void put_number_cell(const CsvWriter *csv, double value) {
    fputs_unlocked(rounded_text(value, PIXEL_DECIMALS, (char[NUMBER_BYTES]){0}), csv->out);
}

static void put_box_cell(const CsvWriter *csv, Column column, const Box *box) {
    if (column == COLUMN_MEMBERS)
        put_number_cell(csv, box->entry);
    else if (column == COLUMN_CLASS)
        put_text_cell(csv, title_of(csv->set, box->class_number));
    else if (column == COLUMN_SCORE && !isnan(box->score))
        fputs_unlocked(exact_text(box->score, (char[NUMBER_BYTES]){0}), csv->out);
    else if (column == COLUMN_TRACK && box->track != NO_TRACK)
        put_number_cell(csv, box->track);
    else if (column == COLUMN_CROWD || column == COLUMN_DIFFICULT)
        put_number_cell(csv, column == COLUMN_CROWD ? box->is_crowd : box->is_difficult);
}

// Without a box, the row stands for an image that has none.
static void put_row(const CsvWriter *csv, const SetImage *image, const Box *box) {
    for (size_t i = 0; i < 4; i++) {
        if (i)
            fputc_unlocked(',', csv->out);
        if (box)
            put_number_cell(csv, (double[]){box->left, box->top, box->right - box->left,
                                            box->bottom - box->top}[i]);
    }
    for (Column column = 0; column < COLUMN_COUNT; column++) {
        if (!csv->has[column])
            continue;
        fputc_unlocked(',', csv->out);
        if (column == COLUMN_FILE)
            put_text_cell(csv, names_text(&csv->set->names, image->name));
        else if (column >= COLUMN_IMAGE_WIDTH && image->width)
            put_number_cell(csv,
                            (double)(column == COLUMN_IMAGE_WIDTH ? image->width : image->height));
        else if (box)
            put_box_cell(csv, column, box);
    }
    fputc_unlocked('\n', csv->out);
}

static void choose_columns(const BoxSet *set, bool has[COLUMN_COUNT]) {
    has[COLUMN_MEMBERS] = set->has_members;
    has[COLUMN_FILE] = !set->images.count && !set->has_members;
    has[COLUMN_SCORE] = set->has_scores;
    for (uint32_t i = 0; i < set->classes.count; i++)
        has[COLUMN_CLASS] |= title_of(set, i).length > 0;
    for (size_t i = 0; i < set->boxes.count; i++) {
        const Box *box = &set->boxes.items[i];
        has[COLUMN_SCORE] |= !isnan(box->score);
        has[COLUMN_TRACK] |= box->track != NO_TRACK && !set->has_members;
        has[COLUMN_CROWD] |= box->is_crowd;
        has[COLUMN_DIFFICULT] |= box->is_difficult;
    }
    for (size_t i = 0; i < set->images.count; i++) {
        has[COLUMN_FILE] |= names_text(&set->names, set->images.items[i].name).length > 0;
        has[COLUMN_IMAGE_WIDTH] |= set->is_conversion && set->images.items[i].width;
    }
    has[COLUMN_IMAGE_HEIGHT] = has[COLUMN_IMAGE_WIDTH];
}

void write_csv(const BoxSet *set, FILE *out) {
    CsvWriter csv = {.set = set, .out = out, .is_for_terminal = isatty(fileno(out))};
    choose_columns(set, csv.has);
    fputs("x,y,w,h", out);
    for (Column column = 0; column < COLUMN_COUNT; column++)
        if (csv.has[column])
            fprintf(out, ",%s", headers[column]);
    fputc('\n', out);
    for (size_t i = 0; i < set->images.count && !ferror(out); i++) {
        const SetImage *image = &set->images.items[i];
        for (size_t k = 0; k < image->box_count; k++)
            put_row(&csv, image, boxes_of(set, image) + k);
        if (set->is_conversion && !image->box_count && names_text(&set->names, image->name).length)
            put_row(&csv, image, NULL);
    }
}
