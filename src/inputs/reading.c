#include "inputs/reading.h"

#include <string.h>

#include "codec/source.h"

bool peek_at_input(Run *run, const Input *input, FileBuffer *file, Source *source, Report *report) {
    const Job *job = run->job;
    if (!input->path)
        return true;
    if (input->folder_error)
        return fail(report, "cannot list this folder: %s", strerror(input->folder_error));
    size_t lane_share = budget_limit(&run->budget).host / job->threads / 8;
    bool may_need_header_only = job->dry_run || job->skip_existing;
    size_t max_read = may_need_header_only ? 0 : min_size(lane_share, MAX_UNBUDGETED_BYTES);
    bool opened = file_map_if_larger(file, input->path, max_read, report) &&
                  source_open(source, file->bytes, &job->invocation.read, report);
    file_drop_pages(file); // the input may now wait for its turn, with no share of the budget
    return file_check_unchanged(file, report) && opened;
}

bool read_all_of_input(const Input *input, FileBuffer *file, Source *source, Report *report) {
    if (!source->codec || !file_is_mapped(file))
        return true;
    Source peeked = *source;
    return file_read(file, input->path, report) &&
           source_open(source, file->bytes, &peeked.options, report) &&
           ((same_shape(peeked.shape, source->shape) &&
             peeked.orientation == source->orientation) ||
            fail(report, "the file changed while it was read; run the command again"));
}
