#include "outputs/files/in_place.h"

#include <stdlib.h>
#include <string.h>

#include "codec/source.h"

// Appends the file's bytes from `start` to `end` as parts.
static Bytes *add_span(Bytes *next, const EncodedFile *file, size_t start, size_t end) {
    for (size_t i = 0, offset = 0; i < file->part_count; offset += file->parts[i++].size) {
        size_t from = max_size(start, offset), to = min_size(end, offset + file->parts[i].size);
        if (from < to)
            *next++ = (Bytes){file->parts[i].data + (from - offset), to - from};
    }
    return next;
}

static EncodedFile edited(const EncodedFile *file, FileEdit edit, Report *report) {
    size_t max_parts = file->part_count + 2;
    Bytes *parts = malloc(max_parts * sizeof *parts + edit.added.size);
    if (!parts) {
        fail_out_of_memory(report);
        return (EncodedFile){0};
    }
    Bytes *next = add_span(parts, file, 0, edit.offset);
    if (edit.added.size)
        *next++ =
            (Bytes){memcpy(parts + max_parts, edit.added.data, edit.added.size), edit.added.size};
    next = add_span(next, file, edit.offset + edit.removed, SIZE_MAX);
    return (EncodedFile){.parts = parts, .part_count = (size_t)(next - parts), .heap = parts};
}

EncodedFile with_old_metadata(const EncodedFile *file, const Codec *format, Shape shape,
                              const Metadata *metadata, const WriteOptions *options,
                              const Source *old, Report *report) {
    FileEdit edit = {0};
    if (old->codec == format && format->carry_over)
        format->carry_over(old, shape, metadata, options, &edit, report);
    if (format->follow_edit)
        format->follow_edit(file, metadata->roles, &edit);
    EncodedFile result = edited(file, edit, report);
    free((void *)edit.added.data);
    return result;
}

bool check_edit_in_place(const Source *old, const Codec *format, Report *report) {
    size_t pages = source_count_pages(old);
    if (pages > 1)
        return fail(
            report,
            "this file holds %zu pages, frames or masks, and editing it in place would keep only one; write the result to another path with -o",
            pages);
    if (!(old->codec == format && format->carry_over) && !old->codec->holds_only_pixels)
        add_warning(
            report,
            "editing in place keeps only the pixels of this %s file and what they mean, such as their profile and place, and drops its other metadata",
            old->codec->title);
    return true;
}
