#include <math.h>
#include <unistd.h>

#include "base/text.h"
#include "rects/formats/formula.h"
#include "rects/formats/number_text.h"
#include "rects/formats/write.h"

// This function and the next write the comma before the cell too.
static void put_text_cell(Span text, bool is_terminal, FILE *out) {
    if (is_terminal) {
        fputc(',', out);
        put_escaped(text.start, false, out);
        return;
    }
    // Semicolons and tabs are quoted too. A spreadsheet may split cells at them, and a formula
    // could then start after one.
    const char *quote = strpbrk(text.start, ",;\t\"\r\n") ? "\"" : "";
    fprintf(out, ",%s%s", quote, needs_apostrophe(text) ? "'" : "");
    for (const char *at = text.start; *at; at++) {
        if (*at == '"')
            fputc('"', out);
        fputc(*at, out);
    }
    fputs(quote, out);
}

static void put_score_cell(double score, FILE *out) {
    char text[NUMBER_BYTES];
    fprintf(out, ",%s", isnan(score) ? "" : exact_text(score, text));
}

void write_csv_header(CsvColumns columns, FILE *out) {
    fprintf(out, "x,y,w,h%s%s%s%s%s\n", columns.members ? ",members" : "",
            columns.file ? ",file" : "", columns.class_name ? ",class" : "",
            columns.score ? ",score" : "", columns.track ? ",track" : "");
}

// Grouped boxes are in whole pixels, and integers are printed several times as fast as fractions.
static void put_box_cells(const Box *box, bool has_members, FILE *out) {
    const double cells[] = {box->left, box->top, box->right - box->left, box->bottom - box->top};
    bool are_whole = has_members;
    for (size_t i = 0; i < COUNT_OF(cells); i++)
        are_whole &= fabs(cells[i]) <= 0x1p53 && cells[i] == floor(cells[i]);
    if (are_whole) {
        fprintf(out, "%lld,%lld,%lld,%lld,%u", (long long)cells[0], (long long)cells[1],
                (long long)cells[2], (long long)cells[3], box->entry);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(cells); i++)
        fprintf(out, "%s%s", i ? "," : "",
                rounded_text(cells[i], PIXEL_DECIMALS, (char[NUMBER_BYTES]){0}));
    if (has_members)
        fprintf(out, ",%u", box->entry);
}

void write_csv_row(CsvColumns columns, const Box *box, Span file, Span class_name, FILE *out) {
    put_box_cells(box, columns.members, out);
    if (columns.file)
        put_text_cell(file, columns.is_for_terminal, out);
    if (columns.class_name)
        put_text_cell(class_name, columns.is_for_terminal, out);
    if (columns.score)
        put_score_cell(box->score, out);
    if (columns.track)
        fputc(',', out);
    if (columns.track && box->track != NO_TRACK)
        fprintf(out, "%u", box->track);
    fputc('\n', out);
}

static void write_csv(const BoxSet *set, FILE *out) {
    CsvColumns columns = {.members = set->has_members,
                          .file = !set->images.count,
                          .is_for_terminal = isatty(fileno(out))};
    for (size_t i = 0; i < set->boxes.count; i++) {
        columns.class_name |= title_of(set, set->boxes.items[i].class_number).length > 0;
        columns.score |= !isnan(set->boxes.items[i].score);
        columns.track |= set->boxes.items[i].track != NO_TRACK;
    }
    for (size_t i = 0; i < set->images.count; i++)
        columns.file |= names_text(&set->names, set->images.items[i].name).length > 0;
    write_csv_header(columns, out);
    for (size_t i = 0; i < set->images.count; i++)
        for (size_t k = 0; k < set->images.items[i].box_count; k++) {
            const Box *box = boxes_of(set, &set->images.items[i]) + k;
            write_csv_row(columns, box, names_text(&set->names, set->images.items[i].name),
                          title_of(set, box->class_number), out);
        }
}

bool write_boxes(const BoxSet *set, BoxFormat format, FILE *out) {
    if (format == BOXES_CSV)
        write_csv(set, out);
    return format == BOXES_CSV || write_coco(set, out);
}
