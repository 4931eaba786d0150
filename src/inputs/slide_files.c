#include "inputs/slide_files.h"

#include <stdio.h>

#include "archive/names.h"
#include "archive/reader.h"
#include "base/file.h"

enum {
    MAX_INDEX_BYTES = 1 << 20, // OpenSlide opens no VMS or VMU file that is nearly as large.
};

// Scanners write on Windows, so the letter case of a name may differ from that in an index. Returns
// an empty text if the path is too long for any file.
static Span key_of(Span start, Span rest, char key[PATH_MAX]) {
    size_t length = start.length + rest.length;
    if (length >= PATH_MAX)
        return span_of("");
    memcpy(mempcpy(key, start.start, start.length), rest.start, rest.length);
    return in_lower_case((Span){key, length}, key);
}

static Span folder_with_slash(const char *path) {
    return span_between(path, path_name(path));
}

bool is_slide_index(const char *path) {
    return index_among(span_of(path_extension(path)), "vms vmu") >= 0;
}

bool is_named_like_label(const char *path) {
    return stem_ends_in(path, "_macro");
}

// Hamamatsu's index has lines such as MacroImage=a_macro.jpg. Any value may be a file beside it.
static void add_values_of_index(const char *path, Bytes index, Names *owned, Report *report) {
    Span rest = {(const char *)index.data, min_size(index.size, MAX_INDEX_BYTES)};
    for (Span line; !failed(report) && take_line(&rest, &line);) {
        char key[PATH_MAX];
        take_until(&line, '=');
        if (trimmed(line).length)
            names_add(owned, key_of(folder_with_slash(path), trimmed(line), key), report);
    }
}

static void add_indexed_files(const char *path, Names *owned, Report *report) {
    FileBuffer file = {0};
    Report own = {0};
    if (file_map_if_larger(&file, path, MAX_INDEX_BYTES, &own))
        add_values_of_index(path, file.bytes, owned, report);
    file_release(&file);
    // Without its index, the picture of the label could not be told from other images.
    report_merge(report, &own, path);
}

// A MIRAX slide has all its other files in the folder that is named after it.
static void add_folder_of_mirax(const char *path, Names *owned, Report *report) {
    char key[PATH_MAX];
    names_add(owned, key_of(span_between(path, path_suffix(path)), span_of("/"), key), report);
}

bool is_file_of_slide(const char *path, const Names *owned) {
    char key[PATH_MAX];
    Span whole = key_of(span_of(path), span_of(""), key);
    return whole.length && index_among(span_of(path_extension(path)), "vms vmu mrxs") < 0 &&
           (names_find(owned, whole) != NO_NAME ||
            names_find(owned, (Span){key, folder_with_slash(path).length}) != NO_NAME);
}

bool leave_out_files_of_slides(InputList *inputs, size_t first, Report *report) {
    Names owned = {0}; // It holds the keys of files, and those of folders with their slash.
    for (size_t i = first; i < inputs->count && !failed(report); i++) {
        const Input *input = &inputs->items[i];
        if (input->folder_error)
            continue;
        if (is_slide_index(input->path))
            add_indexed_files(input->path, &owned, report);
        else if (index_among(span_of(path_extension(input->path)), "mrxs") >= 0)
            add_folder_of_mirax(input->path, &owned, report);
    }
    if (names_count(&owned) && !failed(report)) {
        size_t kept = first;
        for (size_t i = first; i < inputs->count; i++)
            if (is_file_of_slide(inputs->items[i].path, &owned))
                input_release(&inputs->items[i]);
            else
                inputs->items[kept++] = inputs->items[i];
        inputs->count = kept;
    }
    names_release(&owned);
    return !failed(report);
}

static void add_indexed_members(ArchiveReader *reader, const MemberHeader *index, Names *owned,
                                Report *report) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", relative_member_path(index->name));
    tidy_member_path(path);
    uint8_t *text = array_of_zeros(index->size + 1, 1, report);
    if (text && archive_read_now(reader, index, text, report))
        add_values_of_index(path, (Bytes){text, index->size}, owned, report);
    free(text);
}

bool list_members_of_slides(const char *archive, Names *owned, Report *report) {
    ArchiveReader *reader = archive_open(archive, (Bytes){0}, report);
    for (MemberHeader header; !failed(report) && archive_next(reader, &header, report);)
        if (header.is_file && header.size <= MAX_INDEX_BYTES && is_slide_index(header.name))
            add_indexed_members(reader, &header, owned, report);
    archive_close(reader);
    return !failed(report);
}
