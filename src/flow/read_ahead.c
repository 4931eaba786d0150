#include "flow/read_ahead.h"

#include "base/log.h"

enum {
    MARKED_CELLS = 1 << 14, // The regions are asked about this many cells at a time.
};

static size_t cells_across(const ReadAhead *ahead, Area area) {
    return divide_up((size_t)(area.right - area.left), ahead->plan.cell_width);
}

static size_t cells_in(const ReadAhead *ahead, Area area) {
    return cells_across(ahead, area) *
           divide_up((size_t)(area.bottom - area.top), ahead->plan.rows);
}

void read_ahead_open(ReadAhead *ahead, Executor *exec, StripPlan plan, const Regions *regions,
                     const Image *staged) {
    *ahead = (ReadAhead){.exec = exec,
                         .plan = plan,
                         .regions = regions,
                         .staged = *staged,
                         .area = regions->covered};
    Shape cell = resized(staged->shape, plan.cell_width, plan.rows);
    size_t strip_cells = cells_in(ahead, area_of_image(staged->shape)),
           across = cells_across(ahead, ahead->area), wanted = cells_in(ahead, ahead->area);
    if (regions->wanted.count)
        wanted = min_size(wanted, divide_up(regions->decoded_pixels, cell.width * cell.height));
    TileCounts room = jpeg2000_usual_room(cell, wanted);
    jpeg2000_stage_open(&ahead->stage, exec, cell, room);
    ahead->flag_rows = MARKED_CELLS / across + 1;
    ahead->heap_bytes = ahead->stage.heap_bytes + room.tiles * sizeof *ahead->queue +
                        ahead->flag_rows * across + strip_cells + room.code_bytes;
    if (!exec_is_live(exec))
        return;
    ahead->queue = array_of_zeros(room.tiles, sizeof *ahead->queue, exec->report);
    ahead->flags = array_of_zeros(ahead->flag_rows, across, exec->report);
    ahead->is_declined = array_of_zeros(strip_cells, 1, exec->report);
}

void read_ahead_close(ReadAhead *ahead) {
    if (ahead->decoded_count + ahead->declined_count)
        log_message(LOG_DETAIL, "JPEG 2000 tiles: %zu decoded on the GPU, %zu left to the CPU",
                    ahead->decoded_count, ahead->declined_count);
    jpeg2000_stage_close(&ahead->stage);
    free(ahead->queue);
    free(ahead->flags);
    free(ahead->is_declined);
}

static void list_wanted_cells(ReadAhead *ahead) {
    size_t across = cells_across(ahead, ahead->area), count = cells_in(ahead, ahead->area),
           room = ahead->stage.room.tiles;
    bool wants_all = !ahead->reader->is_wanted;
    for (ahead->queued = ahead->painted = 0; ahead->queued < room && ahead->next_cell < count;) {
        size_t row = ahead->next_cell / across, first = row * across,
               end = min_size(first + ahead->flag_rows * across, count),
               top = (size_t)ahead->area.top + row * ahead->plan.rows;
        if (!wants_all)
            regions_mark_cells(ahead->regions, ahead->plan, top,
                               top + (end - first) / across * ahead->plan.rows, ahead->flags);
        for (; ahead->queued < room && ahead->next_cell < end; ahead->next_cell++)
            if (wants_all || ahead->flags[ahead->next_cell - first])
                ahead->queue[ahead->queued++] =
                    (QueuedCell){.cell = ahead->next_cell, .staging = CELL_HAS_NO_ROOM};
    }
}

static void stage_cell(ReadAhead *ahead, size_t index, size_t worker) {
    QueuedCell *it = &ahead->queue[index];
    size_t across = cells_across(ahead, ahead->area),
           left = (size_t)ahead->area.left + it->cell % across * ahead->plan.cell_width,
           top = (size_t)ahead->area.top + it->cell / across * ahead->plan.rows;
    Jpeg2000Cell cell;
    it->staging = ahead->reader->find_jpeg2000(ahead->reader, worker, left, top, &cell)
                      ? jpeg2000_stage_cell(&ahead->stage, worker, index, &cell, left, top)
                      : CELL_DECLINED;
}

static void stage_later_cell(void *context, size_t index, size_t worker) {
    ReadAhead *ahead = context;
    if (ahead->is_full)
        return;
    stage_cell(ahead, index + 1, worker);
    if (ahead->queue[index + 1].staging == CELL_HAS_NO_ROOM)
        ahead->is_full = true;
}

// The first cell has the stage to itself, so each batch gets further. The batch ends before the
// first of the others that has found no room.
static void stage_batch(ReadAhead *ahead) {
    list_wanted_cells(ahead);
    jpeg2000_stage_begin(&ahead->stage, ahead->queued);
    ahead->is_uploaded = false;
    ahead->is_full = false;
    if (!ahead->queued)
        return;
    stage_cell(ahead, 0, 0);
    if (ahead->queue->staging == CELL_HAS_NO_ROOM)
        ahead->queue->staging = CELL_DECLINED;
    exec_for_each(ahead->exec->host, ahead->queued - 1, stage_later_cell, ahead);
    size_t count = 1;
    while (count < ahead->queued && ahead->queue[count].staging != CELL_HAS_NO_ROOM)
        count++;
    if (count < ahead->queued)
        ahead->next_cell = ahead->queue[count].cell;
    ahead->queued = count;
    jpeg2000_stage_end(&ahead->stage);
}

static bool needs_another_batch(const ReadAhead *ahead) {
    return ahead->painted == ahead->queued && ahead->next_cell < ahead->end_cell &&
           exec_is_live(ahead->exec);
}

void read_ahead_stage(ReadAhead *ahead, StripReader *reader, size_t top, const Image *strip) {
    Area covered = ahead->regions->covered,
         own = {(int64_t)reader->left, (int64_t)top, (int64_t)(reader->left + strip->shape.width),
                (int64_t)(top + strip->shape.height)};
    if (!exec_is_live(ahead->exec))
        return;
    if (own.left != covered.left || own.right != covered.right) {
        ahead->area = own;
        ahead->next_cell = 0;
    }
    ahead->reader = reader;
    ahead->strip = *strip;
    ahead->top = top;
    ahead->first_cell =
        (top - (size_t)ahead->area.top) / ahead->plan.rows * cells_across(ahead, own);
    ahead->end_cell = ahead->first_cell + cells_in(ahead, own);
    memset(ahead->is_declined, false, cells_in(ahead, own));
    if (needs_another_batch(ahead))
        stage_batch(ahead);
}

void read_ahead_begin(ReadAhead *ahead) {
    if (!exec_is_live(ahead->exec))
        return;
    if (!ahead->is_uploaded)
        gpu_jpeg2000_decode_blocks(ahead->exec, &ahead->stage.tiles);
    ahead->is_uploaded = true;
    size_t first = ahead->painted;
    for (; ahead->painted < ahead->queued && ahead->queue[ahead->painted].cell < ahead->end_cell;
         ahead->painted++) {
        QueuedCell it = ahead->queue[ahead->painted];
        ahead->decoded_count += it.staging == CELL_STAGED;
        if (it.staging == CELL_DECLINED && it.cell >= ahead->first_cell)
            ahead->is_declined[it.cell - ahead->first_cell] = true;
    }
    gpu_jpeg2000_paint(ahead->exec, &ahead->stage.tiles, first, ahead->painted - first,
                       ahead->reader->left, ahead->top, &ahead->strip);
}

static void decode_declined_cells(ReadAhead *ahead) {
    StripReader *reader = ahead->reader;
    Shape shape = ahead->strip.shape, cell = ahead->stage.tiles.cell;
    size_t count = ahead->end_cell - ahead->first_cell, across = divide_up(shape.width, cell.width);
    if (!memchr(ahead->is_declined, true, count))
        return;
    Image staged = image_window(&ahead->staged, 0, 0, shape.width, shape.height);
    const bool *is_wanted = reader->is_wanted;
    reader->is_wanted = ahead->is_declined;
    reader->read(reader, ahead->exec->host, ahead->top, &staged);
    reader->is_wanted = is_wanted;
    for (size_t i = 0; i < count; i++) {
        if (!ahead->is_declined[i])
            continue;
        size_t x = i % across * cell.width, y = i / across * cell.height,
               width = min_size(cell.width, shape.width - x),
               height = min_size(cell.height, shape.height - y);
        Image from = image_window(&staged, x, y, width, height),
              to = image_window(&ahead->strip, x, y, width, height);
        exec_copy_image(ahead->exec, &to, &from);
        ahead->declined_count++;
    }
}

void read_ahead_end(ReadAhead *ahead) {
    while (needs_another_batch(ahead) && exec_wait(ahead->exec)) {
        stage_batch(ahead);
        read_ahead_begin(ahead);
    }
    if (exec_is_live(ahead->exec))
        decode_declined_cells(ahead);
}
