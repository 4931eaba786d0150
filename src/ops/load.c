#include "ops/load.h"

#include <stdlib.h>

#include "base/file.h"
#include "cpu/runtime.h"
#include "kernels/transpose.h"

static void decode_onto_device(Executor *exec, Bytes file, const ImageHeader *header,
                               const ReadOptions *options, const Image *image) {
    if (exec->backend != BACKEND_GPU) {
        decode_image(exec, file, header, options, image);
        return;
    }
    if (suits_gpu_decoder(file, header, options)) {
        decode_on_gpu(exec, file, image);
        return;
    }
    size_t mark = exec_mark(exec->host);
    Image staged = exec_alloc_image(exec->host, header->shape);
    decode_image(exec->host, file, header, options, &staged);
    exec_copy(exec, image->data, staged.data, staged.pitch * staged.shape.height);
    exec_wait(exec); // pinned memory is dear, so the encoder gets this back
    exec_release(exec->host, mark);
}

Image load_image(Executor *exec, Bytes file, const ImageHeader *header,
                 const ReadOptions *options) {
    Image upright = exec_alloc_image(exec, oriented(header->shape, header->orientation));
    if (header->orientation == ORIENT_KEEP) {
        decode_onto_device(exec, file, header, options, &upright);
        return upright;
    }
    size_t mark = exec_mark(exec);
    Image stored = exec_alloc_image(exec, header->shape);
    decode_onto_device(exec, file, header, options, &stored);
    KERNELS(exec, transpose)->orient(exec, &stored, &upright, header->orientation);
    exec_release(exec, mark);
    return upright;
}

bool side_image_load(SideImage *side, const char *path, Invocation *invocation, Report *report) {
    invocation->side_files[invocation->side_file_count++] = path;
    side->allocator = calloc(1, sizeof *side->allocator);
    if (!side->allocator)
        return fail_out_of_memory(report);

    Report own = {0};
    FileBuffer file = {0};
    ImageHeader header;
    if (allocator_open(side->allocator, ALLOCATOR_NATIVE, &pageable_memory, 0, MAX_ALIGNMENT,
                       &own) &&
        file_read(&file, path, &own) && read_header(file.bytes, &invocation->read, &header, &own)) {
        Executor exec = cpu_executor(cpu_best_backend(), side->allocator, NULL, &own);
        side->image = load_image(&exec, file.bytes, &header, &invocation->read);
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
