#include "rects/folder_scan.h"

#include "exec/thread_pool.h"
#include "rects/formats/read.h"

enum {
    FILES_AT_ONCE = 128,
};

typedef struct {
    const BoxFolder *folder;
    BoxOptions options;
    size_t first;
    ScannedFile *files;
} Scan;

static void read_file(void *context, size_t index, size_t worker) {
    (void)worker;
    const Scan *scan = context;
    const BoxFolder *folder = scan->folder;
    ScannedFile *file = &scan->files[index];
    file->stem = (uint32_t)(scan->first + index);
    file->report = (Report){0};
    box_list_read(&file->list,
                  names_text(&folder->paths, folder->files.items[file->stem].file).start,
                  &scan->options, &file->report);
}

// Many scans end at their first files, so few are read at first.
void scan_box_folder(const BoxFolder *folder, const BoxOptions *options, FileVisitor visit,
                     void *context, Report *report) {
    size_t total = folder->files.count, threads = max_size(options->threads, 1);
    if (!total)
        return;
    Scan scan = {.folder = folder,
                 .options = *options,
                 .files =
                     array_of_zeros(min_size(total, FILES_AT_ONCE), sizeof *scan.files, report)};
    ThreadPool *pool = thread_pool_create(threads);
    bool goes_on = scan.files && !failed(report);
    while (scan.first < total && goes_on) {
        size_t count = min_size(min_size(scan.first + 1, FILES_AT_ONCE), total - scan.first);
        scan.options.threads = max_size(threads / count, 1);
        thread_pool_run(pool, count, read_file, &scan);
        for (size_t i = 0; i < count; i++) {
            goes_on = goes_on && visit(context, &scan.files[i], report) && !failed(report);
            box_list_release(&scan.files[i].list);
        }
        scan.first += count;
    }
    thread_pool_destroy(pool);
    free(scan.files);
}
