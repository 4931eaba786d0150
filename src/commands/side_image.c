#include "commands/side_image.h"

#include <stdlib.h>

#include "base/file.h"
#include "codec/source.h"
#include "cpu/runtime.h"

bool side_image_load(SideImage *side, const char *path, Invocation *invocation, Report *report) {
    invocation->side_files[invocation->side_file_count++] = path;
    side->allocator = calloc(1, sizeof *side->allocator);
    if (!side->allocator)
        return fail_out_of_memory(report);

    Report own = {0};
    FileBuffer file = {0};
    Source source;
    ReadOptions options = invocation->read;
    options.page = 0; // that is for the inputs
    if (allocator_open(side->allocator, ALLOCATOR_NATIVE, &pageable_memory, 0, MAX_ALIGNMENT,
                       &own) &&
        file_read(&file, path, &own) && source_open(&source, file.bytes, &options, &own)) {
        Executor exec = cpu_executor(cpu_best_backend(), side->allocator, NULL, &own);
        side->image = source_read(&exec, &source);
    }
    file_release(&file);
    report_merge(report, &own, path);
    return !failed(&own);
}

void side_image_release(SideImage *side) {
    if (side->allocator)
        allocator_unwind(side->allocator, 0);
    free(side->allocator);
    *side = (SideImage){0};
}
