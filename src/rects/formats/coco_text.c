#include "rects/formats/coco_text.h"

#include "rects/formats/json_cursor.h"

const char *const coco_section_names[] = {"images", "annotations", "categories"};

CocoSection coco_section_of(Span key) {
    CocoSection section = 0;
    while (section < COCO_SECTION_COUNT && !span_is(key, coco_section_names[section]))
        section++;
    return section;
}

bool has_quoted_id(Span record) {
    Span id = record.length ? json_member_of(record, "id") : record;
    return id.length && id.start[0] == '"';
}

static bool map(CocoText *text, const TextFile *file) {
    size_t size = (size_t)text->status.st_size;
    // Standard input may have been handed over in the middle of its file.
    if (size <= file->bytes_read || ftello(file->stream) != (off_t)file->bytes_read ||
        !(text->mapping = mapping_open(fileno(file->stream), size)))
        return false;
    size_t mark_bytes = file->bytes_read - file->text.length; // those of a byte order mark
    text->text =
        (Span){(const char *)mapping_bytes(text->mapping).data + mark_bytes, size - mark_bytes};
    return true;
}

CocoText *coco_text_open(TextFile *file, Report *report) {
    CocoText *text = array_of_zeros(1, sizeof *text, report);
    if (!text)
        return NULL;
    text->users = 1;
    if (fstat(fileno(file->stream), &text->status) != 0 || !S_ISREG(text->status.st_mode))
        text->status = (struct stat){0};
    if (map(text, file))
        return text;
    // The file's own buffer is far larger than a small file, of which a folder may have many.
    if (text_file_load_rest(file, report) &&
        (text->memory = array_of_zeros(file->text.length, 1, report))) {
        text->text =
            (Span){memcpy(text->memory, file->text.start, file->text.length), file->text.length};
        return text;
    }
    coco_text_release(text);
    return NULL;
}

CocoText *coco_text_share(CocoText *text) {
    text->users++;
    return text;
}

void coco_text_release(CocoText *text) {
    if (!text || --text->users)
        return;
    if (text->mapping)
        mapping_close(text->mapping);
    free(text->memory);
    free(text->members.items);
    free(text->annotations.items);
    free(text->boxless.items);
    free(text);
}

static int compare_boxless(const void *a, const void *b) {
    const BoxlessAnnotation *one = a, *other = b;
    if (one->entry != other->entry)
        return one->entry < other->entry ? -1 : 1;
    return (one->record.start > other->record.start) - (one->record.start < other->record.start);
}

void coco_text_sort_boxless(CocoText *text) {
    if (text->boxless.count)
        qsort(text->boxless.items, text->boxless.count, sizeof *text->boxless.items,
              compare_boxless);
}

size_t first_boxless_of(const CocoText *text, uint32_t entry) {
    size_t low = 0, high = text->boxless.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (text->boxless.items[middle].entry < entry)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool coco_text_is_cut_short(const CocoText *text) {
    return text->mapping && mapping_has_lost_pages(text->mapping);
}

bool coco_text_is_outdated(const CocoText *text, const char *path) {
    struct stat now;
    return stat(path, &now) != 0 || now.st_size != text->status.st_size ||
           now.st_mtim.tv_sec != text->status.st_mtim.tv_sec ||
           now.st_mtim.tv_nsec != text->status.st_mtim.tv_nsec;
}
