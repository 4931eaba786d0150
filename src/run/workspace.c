#include "run/workspace.h"

static void release_block(Block *block) {
    if (block->memory)
        block->space->release(block->memory, block->bytes);
    *block = (Block){0};
}

static void release_blocks(Workspace *workspace) {
    release_block(&workspace->host_block);
    release_block(&workspace->device_block);
    budget_return(workspace->budget, workspace->held);
    workspace->held = (Footprint){0};
}

static bool fits_limit(const Job *job, size_t wanted, size_t limit, bool on_device,
                       Report *report) {
    if (wanted <= limit)
        return true;
    const char *where = on_device ? "GPU memory" : "memory";
    size_t wanted_mib = divide_up(wanted, 1 << 20);
    if (limit == job->max_memory)
        return fail(report,
                    "needs %zu bytes of %s, more than --max-memory allows; raise it to %zuM",
                    wanted, where, wanted_mib);
    return fail_as(report, on_device ? FAILURE_DEVICE : FAILURE_DATA,
                   "needs %zu bytes (%zuM) of %s, but only %zuM can be spared; %s", wanted,
                   wanted_mib, where, limit >> 20,
                   on_device ? "use --device cpu" : "--max-memory overrides that");
}

// Growing again and again for slightly larger images would be slow, so leave some room.
static size_t grown(size_t had, size_t wanted, size_t limit) {
    return min_size(wanted <= had ? had : wanted + (had ? wanted / 4 : 0), limit);
}

static bool reserve_block(Block *block, const MemorySpace *space, size_t bytes, Report *report) {
    void *memory = space->reserve(bytes, report);
    if (memory)
        *block = (Block){space, memory, bytes};
    return memory != NULL;
}

static bool is_large_enough(const Workspace *workspace, const Needs *needs) {
    const Block *host = &workspace->host_block, *device = &workspace->device_block;
    return host->memory && host->bytes >= needs->host_arena &&
           workspace->held.host - host->bytes >= needs->host_besides &&
           (!needs->on_gpu || (device->memory && device->bytes >= needs->device_arena));
}

static const MemorySpace *host_space(const Needs *needs) {
    return needs->on_gpu ? &pinned_memory : &pageable_memory;
}

static bool regrow(Workspace *workspace, const Needs *needs, Footprint limit, Report *report) {
    size_t had_host = workspace->host_block.bytes, had_besides = workspace->held.host - had_host;
    size_t host = grown(had_host, needs->host_arena, limit.host - needs->host_besides);
    // The size of a file says little about the next one's, so this is generous from the start.
    size_t besides = min_size(max_size(had_besides, 2 * needs->host_besides), limit.host - host);
    size_t device =
        needs->on_gpu ? grown(workspace->device_block.bytes, needs->device_arena, limit.device) : 0;
    release_blocks(workspace);
    workspace->held = (Footprint){host + besides, device};
    budget_take(workspace->budget, workspace->held);
    if (reserve_block(&workspace->host_block, host_space(needs), host, report) &&
        (!needs->on_gpu || reserve_block(&workspace->device_block, &device_memory, device, report)))
        return true;
    release_blocks(workspace);
    return false;
}

static bool open_stream(Workspace *workspace, Report *report) {
    if (!workspace->stream && gpu_select(workspace->job->gpu_index, report))
        workspace->stream = gpu_stream_open(workspace->has_neighbours, report);
    return workspace->stream != NULL;
}

bool workspace_begin(Workspace *workspace, const Needs *needs, Report *report) {
    const Job *job = workspace->job;
    Footprint limit = budget_limit(workspace->budget);
    Footprint wanted = {needs->host_arena + needs->host_besides, needs->device_arena};
    if (!fits_limit(job, wanted.host, limit.host, false, report) ||
        !fits_limit(job, wanted.device, limit.device, true, report) ||
        (needs->on_gpu && !open_stream(workspace, report)))
        return false;

    if (job->allocator == ALLOCATOR_NATIVE) {
        release_blocks(workspace);
        budget_take(workspace->budget, workspace->held = wanted);
        return allocator_open(&workspace->host, ALLOCATOR_NATIVE, host_space(needs), 0,
                              MAX_ALIGNMENT, report) &&
               allocator_open(&workspace->device, ALLOCATOR_NATIVE, &device_memory, 0,
                              MAX_ALIGNMENT, report);
    }
    // Each arena is exactly as large as counted, so an operation that takes more fails.
    return (is_large_enough(workspace, needs) || regrow(workspace, needs, limit, report)) &&
           allocator_open_over(&workspace->host, host_space(needs), workspace->host_block.memory,
                               needs->host_arena, MAX_ALIGNMENT, report) &&
           allocator_open_over(&workspace->device, &device_memory, workspace->device_block.memory,
                               needs->device_arena, MAX_ALIGNMENT, report);
}

void workspace_end(Workspace *workspace, Report *report) {
    allocator_unwind(&workspace->device, 0);
    allocator_close(&workspace->device, report);
    allocator_unwind(&workspace->host, 0);
    allocator_close(&workspace->host, report);
}

void workspace_vacate(Workspace *workspace) {
    file_release(&workspace->file);
    release_blocks(workspace);
}

void workspace_close(Workspace *workspace) {
    workspace_vacate(workspace);
    gpu_stream_close(workspace->stream);
}
