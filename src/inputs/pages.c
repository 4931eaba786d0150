#include "inputs/pages.h"

#include <sys/stat.h>

#include "base/file.h"
#include "codec/source.h"
#include "outputs/names/selection.h"

static size_t count_pages(const Job *job, Input *input) {
    ReadOptions options = {.max_pixels = UINT64_MAX, .page_choice = PAGE_FIRST};
    Report report = {0};
    FileBuffer file = {0};
    Source source = {0};
    bool has_pages = input->path && is_in_shard(job, input) &&
                     file_map(&file, input->path, &report) &&
                     source_open(&source, file.bytes, &options, &report) && source.codec->has_pages;
    // The index only saves time, so the pages go without it if memory is short.
    if (has_pages && source.page_index.size && (input->page_index = malloc(source.page_index.size)))
        memcpy(input->page_index, source.page_index.data, source.page_index.size);
    source_close(&source);
    file_release(&file);
    return has_pages ? source.page_count : 1;
}

bool list_pages(const Job *job, InputList *inputs, Report *report) {
    if (!job->request.takes_all_pages)
        return true;
    InputList pages = {0};
    for (const Input *input = inputs->items;
         input < inputs->items + inputs->count && !failed(report); input++) {
        struct stat status;
        if (input->is_archive) {
            fail_as(report, FAILURE_USAGE,
                    "--page all cannot take the members of an archive; unpack %s", input->path);
            break;
        }
        if (input->path && (is_standard_stream(input->path) ||
                            (stat(input->path, &status) == 0 && S_ISFIFO(status.st_mode)))) {
            fail_as(
                report, FAILURE_USAGE,
                "--page all reads a file once for each page, so it cannot take a pipe; save that to a file");
            break;
        }
        Input first = *input;
        if (input->path && !(first.path = strdup(input->path))) {
            fail_out_of_memory(report);
            break;
        }
        size_t count = count_pages(job, &first);
        // The first page owns the index that all share.
        bool is_listed = input_list_append(&pages, first, report);
        for (Input page = first; is_listed && input->path && ++page.page < count;)
            is_listed = (page.path = strdup(input->path)) ? input_list_append(&pages, page, report)
                                                          : fail_out_of_memory(report);
    }
    input_list_release(inputs);
    *inputs = pages;
    return !failed(report);
}
