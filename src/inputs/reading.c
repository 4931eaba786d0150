#include "inputs/reading.h"

#include <string.h>

#include "codec/buried.h"
#include "codec/source.h"

static bool read_member(const Sample *sample, const Member *member, FileBuffer *file,
                        Report *report) {
    if (!check_member(member, report))
        return false;
    if (member->bytes) {
        file_borrow(file, (Bytes){member->bytes, member->header.size});
        return true;
    }
    uint8_t *target = file_make_room(file, member->header.size, report);
    return target && archive_read_late(sample->archive, &member->header, target, report);
}

static bool find_in_sample(const void *context, const char *path, Bytes *bytes, Report *report) {
    const Sample *sample = context;
    for (size_t i = 0; i < sample->members.count; i++) {
        const Member *member = &sample->members.items[i];
        if (member->role == MEMBER_OTHER && may_be_sidecar(member->path) &&
            strcasecmp(member->path, path) == 0) {
            *bytes = (Bytes){member->bytes, member->header.size};
            return check_member(member, report);
        }
    }
    return false;
}

bool open_input(const Input *input, InputOrigin origin, const ReadOptions *options,
                size_t max_read_bytes, FileBuffer *file, Sidecars **sidecars, Source *source,
                Report *report) {
    if (!input->path || input->is_only_stated)
        return true;
    if (input->folder_error)
        return fail(report, "cannot list this folder: %s", strerror(input->folder_error));
    ReadOptions own = *options;
    own.path = input->path;
    own.is_in_archive = origin.member || origin.bytes;
    if (origin.bytes)
        file_borrow(file, *origin.bytes);
    else if (origin.member)
        read_member(origin.sample, origin.member, file, report);
    else if (is_standard_stream(input->path))
        file_read_standard_input(file, origin.head, report);
    else if (file_map_if_larger(file, input->path, max_read_bytes, report) &&
             input->may_have_sidecars)
        *sidecars = sidecars_open(input->path, NULL, &own, report);
    if (origin.member && origin.sample->may_have_sidecars)
        *sidecars = sidecars_open(input->path,
                                  &(HeldFiles){.find = find_in_sample, .context = origin.sample},
                                  &own, report);
    bool is_open = !failed(report) && source_open(source, file->bytes, &own, report) &&
                   (!is_standard_stream(input->path) || check_for_buried_files(source, report));
    file_drop_pages(file); // The input may now wait for its turn, with no share of the budget.
    return file_check_unchanged(file, report) && is_open;
}

bool read_all_of_input(const Input *input, FileBuffer *file, Source *source, Report *report) {
    if (!source->codec || !file_is_mapped(file) || source_leaves_file_mapped(source))
        return true;
    Source peeked = *source;
    return file_read(file, input->path, report) &&
           source_reopen(source, file->bytes, peeked.options, report) &&
           ((same_shape(peeked.shape, source->shape) &&
             peeked.orientation == source->orientation) ||
            fail(report, "the file changed while it was read; run the command again"));
}
