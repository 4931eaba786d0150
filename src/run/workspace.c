#include "run/workspace.h"

static void release(Reservation *reservation) {
    if (reservation->memory)
        reservation->space->release(reservation->memory, reservation->bytes);
    *reservation = (Reservation){0};
}

void workspace_vacate(Workspace *workspace) {
    release(&workspace->host);
    release(&workspace->device);
    if (workspace->held.host || workspace->held.device)
        budget_return(workspace->budget, workspace->held);
    workspace->held = (Footprint){0};
}

void workspace_prepare_to_wait(Workspace *workspace) {
    workspace_vacate(workspace);
    if (workspace->before_waiting)
        workspace->before_waiting(workspace->context);
}

static bool fits_limit(const Request *request, size_t wanted, size_t limit, bool on_device,
                       Report *report) {
    if (wanted <= limit)
        return true;
    const char *where = on_device ? "GPU memory" : "memory";
    size_t wanted_mib = divide_up(wanted, 1 << 20);
    // The library's own queues take up to a third of max_memory.
    if (request->keeps_results)
        return fail(blame_system(report),
                    "it needs %zuM of %s, but only %zuM can be spared; raise max_memory to %zuM%s",
                    wanted_mib, where, limit >> 20, wanted_mib + wanted_mib / 2 + 1,
                    on_device ? ", or use the CPU" : "");
    if (request->max_memory && (!on_device || limit == request->max_memory))
        return fail(
            blame_system(report),
            "it needs %zu bytes of %s, more than --max-memory allows; raise it to %zuM", wanted,
            where,
            divide_up(request->packing && !on_device ? wanted / 7 * 8 + 8 : wanted, 1 << 20));
    return fail_as(blame_system(report), on_device ? FAILURE_DEVICE : FAILURE_DATA,
                   "it needs %zu bytes (%zuM) of %s, but only %zuM can be spared; %s", wanted,
                   wanted_mib, where, limit >> 20,
                   on_device ? "use --device cpu instead"
                             : "to try all the same, give --max-memory that much");
}

// Growing again and again for slightly larger images would be slow, so leave some room.
static size_t grown(size_t had, size_t wanted, size_t limit) {
    return min_size(wanted <= had ? had : wanted + (had ? wanted / 4 : 0), limit);
}

static bool reserve(Reservation *reservation, const MemorySpace *space, size_t bytes,
                    Report *report) {
    void *memory = space->reserve(bytes, report);
    if (memory)
        *reservation = (Reservation){.space = space, .memory = memory, .bytes = bytes};
    return memory != NULL;
}

static void take_share(Workspace *workspace, Footprint wanted) {
    workspace_vacate(workspace);
    if (!budget_try_to_take(workspace->budget, wanted)) {
        workspace_prepare_to_wait(workspace);
        budget_take(workspace->budget, wanted);
    }
    workspace->held = wanted;
}

static bool is_large_enough(const Workspace *workspace, const Needs *needs) {
    const Reservation *host = &workspace->host, *device = &workspace->device;
    return host->memory && host->bytes >= needs->host_arena &&
           workspace->held.host - host->bytes >= needs->host_heap &&
           (!needs->on_gpu || (device->memory && device->bytes >= needs->device_arena));
}

static bool regrow(Workspace *workspace, const Needs *needs, Footprint limit, Report *report) {
    size_t had_host = workspace->host.bytes, had_heap = workspace->held.host - had_host;
    size_t host = grown(had_host, needs->host_arena, limit.host - needs->host_heap);
    // The size of a file says little about the next one's, so this is generous from the start.
    size_t heap = min_size(max_size(had_heap, 2 * needs->host_heap), limit.host - host);
    size_t device =
        needs->on_gpu ? grown(workspace->device.bytes, needs->device_arena, limit.device) : 0;
    if (budget_host_bytes(workspace->budget, (Footprint){host + heap, device}) > limit.host) {
        host = needs->host_arena;
        heap = needs->host_heap;
        device = needs->device_arena;
    }
    take_share(workspace, (Footprint){host + heap, device});
    if (reserve(&workspace->host, host_space(needs), host, report) &&
        (!needs->on_gpu || reserve(&workspace->device, &device_memory, device, report)))
        return true;
    workspace_vacate(workspace);
    return false;
}

static bool open_stream(Workspace *workspace, Report *report) {
    if (!workspace->stream && gpu_select(workspace->request->gpu_index, report))
        workspace->stream = gpu_stream_open(workspace->has_other_lanes, report);
    return workspace->stream != NULL;
}

bool workspace_fit(Workspace *workspace, const Needs *needs, ArenaMemory *memory, Report *report) {
    const Request *request = workspace->request;
    Footprint limit = budget_limit(workspace->budget);
    Footprint wanted = {needs->host_arena + needs->host_heap, needs->device_arena};
    if (!fits_limit(request, budget_host_bytes(workspace->budget, wanted), limit.host, false,
                    report) ||
        (needs->on_gpu && !open_stream(workspace, report)) ||
        !fits_limit(request, wanted.device, limit.device, true, report))
        return false;

    if (request->allocator == ALLOCATOR_NATIVE) {
        take_share(workspace, wanted);
    } else if (!is_large_enough(workspace, needs) && !regrow(workspace, needs, limit, report)) {
        return false;
    }
    *memory = (ArenaMemory){.host = workspace->host.memory,
                            .device = workspace->device.memory,
                            .stream = workspace->stream};
    return true;
}

bool workspace_reserve(Workspace *workspace, size_t pinned_bytes, Report *report) {
    return open_stream(workspace, report) &&
           reserve(&workspace->host, &pinned_memory, pinned_bytes, report) &&
           reserve(&workspace->device, &device_memory, workspace->held.device, report);
}

void workspace_close(Workspace *workspace) {
    workspace_vacate(workspace);
    gpu_stream_close(workspace->stream);
}
