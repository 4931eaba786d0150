#include "rects/formats/text_file.h"

#include <iconv.h>

enum {
    MIN_PIECE_BYTES = 64 << 10,
    GREATEST_PIECE_BYTES = 64 << 20,
};

static bool fail_to(const char *verb, const char *name, Report *report) {
    return fail_at(blame_system(report), name, 0, "cannot %s: %m", verb);
}

static bool append_piece(TextFile *file, Report *report) {
    // Parsers scan an unfinished token again with each piece, so pieces of one size would make a
    // very long string take quadratic time.
    size_t wanted =
        max_size(MIN_PIECE_BYTES, min_size(file->bytes_read / 16, GREATEST_PIECE_BYTES));
    if (!ARRAY_RESERVE(file->buffer, wanted, report))
        return false;
    char *piece = file->buffer.items + file->buffer.count;
    size_t got = fread(piece, 1, wanted, file->stream);
    file->bytes_read += got;
    file->buffer.count += got;
    file->text = (Span){file->buffer.items, file->buffer.count};
    if (ferror(file->stream))
        return fail_to("read", file->name, report);
    if (memchr(piece, '\0', got))
        return fail_at(
            report, file->name, 0,
            "this file is not UTF-8 text; boxes and class names have to be in text files that are saved as UTF-8");
    return true;
}

const char *text_file_name(const char *path) {
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

bool text_file_open(TextFile *file, const char *path, Report *report) {
    return text_file_open_stream(file, strcmp(path, "-") == 0 ? stdin : fopen(path, "re"),
                                 text_file_name(path), report);
}

bool text_file_open_stream(TextFile *file, FILE *stream, const char *name, Report *report) {
    *file = (TextFile){.name = name, .stream = stream};
    if (!stream)
        return fail_to("open", name, report);
    if (!append_piece(file, report))
        return false;
    if (file->text.length >= 3 && memcmp(file->text.start, "\xef\xbb\xbf", 3) == 0) {
        file->text.length = file->buffer.count -= 3;
        memmove(file->buffer.items, file->buffer.items + 3, file->buffer.count);
    }
    return true;
}

bool text_file_advance(TextFile *file, Report *report) {
    file->buffer.count = 0;
    return append_piece(file, report);
}

bool text_file_load_rest(TextFile *file, Report *report) {
    while (!feof(file->stream))
        if (!append_piece(file, report))
            return false;
    return true;
}

bool text_file_read_rest(TextFile *file, Report *report) {
    if (!text_file_load_rest(file, report))
        return false;
    Span rest = file->text, line;
    for (size_t number = 1; take_line(&rest, &line); number++)
        while (line.length)
            if (take_character(&line) < 0)
                return fail_at(report, file->name, number,
                               "this file is not UTF-8; save the file as UTF-8");
    return true;
}

bool text_file_convert_rest(TextFile *file, const char *encoding, Report *report) {
    if (!text_file_load_rest(file, report))
        return false;
    size_t left = file->buffer.count, room = 4 * left;
    if (!ARRAY_RESERVE(file->buffer, room, report))
        return false;
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return fail_at(report, file->name, 0,
                       "the encoding '%s' is not known; save the file as UTF-8", encoding);
    char *from = file->buffer.items, *start = from + left, *to = start;
    bool converted = iconv(converter, &from, &left, &to, &room) != SIZE_MAX;
    iconv_close(converter);
    file->text = span_between(start, to);
    return converted ||
           fail_at(report, file->name, 0,
                   "this file claims to be %s text, but is not; save the file as UTF-8", encoding);
}

void text_file_close(TextFile *file) {
    if (file->stream && file->stream != stdin)
        fclose(file->stream);
    free(file->buffer.items);
    *file = (TextFile){0};
}
