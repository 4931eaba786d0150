// Restart markers serve as checkpoints. In a scan without them, each thread walks one chunk,
// starting from a guess a little before it. This works because a walk from a wrong start soon falls
// into step with the true one.
#include "codec/jpeg/checkpoints.h"

#include "codec/jpeg/segments.h"
#include "codec/jpeg/walk.h"

enum {
    CHUNK_BYTES = 16 << 10,
    LEAD_BYTES = 1 << 10,
    CHUNKS_AT_ONCE = 128,
};

static JpegWalk walk_from(JpegCheckpoint point) {
    JpegWalk walk = {.rest = point.rest};
    memcpy(walk.last_dc, point.last_dc, sizeof walk.last_dc);
    jpeg_refill(&walk);
    walk.window <<= point.bit;
    walk.bit_count -= (int)point.bit;
    return walk;
}

static JpegCheckpoint point_of(JpegWalk walk, size_t mcu) {
    JpegCheckpoint point = {
        .rest = jpeg_unread_bytes(walk), .bit = (unsigned)-walk.bit_count % 8, .mcu = mcu};
    memcpy(point.last_dc, walk.last_dc, sizeof point.last_dc);
    return point;
}

// Moves `point` on to the first MCU that starts at `border` or later.
static bool walk_to_border(const JpegCheckpoints *known, JpegCheckpoint *point,
                           const uint8_t *border) {
    JpegWalk walk = walk_from(*point);
    size_t mcu = point->mcu;
    for (; walk.rest.data < border || point_of(walk, mcu).rest.data < border; mcu++)
        if (!jpeg_skip_mcu(&walk, known->layout, known->tables))
            return false;
    *point = point_of(walk, mcu);
    return true;
}

// This is the result of walking one chunk. Its MCU numbers and DC values are relative to the
// guessed start.
typedef struct {
    JpegCheckpoint entry, exit;
    bool is_walked;
} ChunkWalk;

typedef struct {
    const JpegCheckpoints *known;
    JpegCheckpoint start;
    ChunkWalk chunks[CHUNKS_AT_ONCE];
} ChunkWalks;

static void walk_chunk(void *context, size_t index, size_t worker) {
    (void)worker;
    ChunkWalks *walks = context;
    const uint8_t *border = walks->start.rest.data + index * CHUNK_BYTES;
    ChunkWalk chunk = {.entry = walks->start};
    if (index)
        chunk.entry = (JpegCheckpoint){
            .rest = bytes_from(walks->start.rest, index * CHUNK_BYTES - LEAD_BYTES)};
    if (walk_to_border(walks->known, &chunk.entry, border)) {
        chunk.exit = chunk.entry;
        chunk.is_walked = walk_to_border(walks->known, &chunk.exit, border + CHUNK_BYTES);
    }
    walks->chunks[index] = chunk;
}

// Moves `point` past a chunk. If the chunk's own walk did not fall into step, the chunk is walked
// again.
static bool pass_chunk(const JpegCheckpoints *known, JpegCheckpoint *point, const ChunkWalk *chunk,
                       const uint8_t *border) {
    if (!chunk->is_walked || chunk->entry.rest.data != point->rest.data ||
        chunk->entry.bit != point->bit)
        return walk_to_border(known, point, border);
    point->rest = chunk->exit.rest;
    point->bit = chunk->exit.bit;
    point->mcu += chunk->exit.mcu - chunk->entry.mcu;
    for (size_t i = 0; i < JPEG_COMPONENTS; i++)
        point->last_dc[i] += (uint16_t)(chunk->exit.last_dc[i] - chunk->entry.last_dc[i]);
    return true;
}

static void add_by_walking(JpegCheckpoints *known, Executor *host) {
    JpegCheckpoint point = known->points[known->count - 1];
    ChunkWalks walks = {.known = known, .start = point};
    size_t count = min_size(point.rest.size / CHUNK_BYTES, CHUNKS_AT_ONCE);
    exec_for_each(host, count, walk_chunk, &walks);
    known->is_at_end = count == 0 || !exec_is_live(host);
    for (size_t i = 0; i < count && !known->is_at_end; i++) {
        known->is_at_end = !pass_chunk(known, &point, &walks.chunks[i],
                                       walks.start.rest.data + (i + 1) * CHUNK_BYTES) ||
                           point.mcu >= jpeg_mcu_count(known->layout);
        if (!known->is_at_end)
            known->points[known->count++] = point;
    }
}

static size_t next_restart(JpegLayout layout, size_t mcu) {
    return (mcu / layout.mcus_per_interval + 1) * layout.mcus_per_interval;
}

// Moves `point` past the next marker. The decoder checks later that it is the expected restart
// marker.
static bool pass_restart_marker(JpegLayout layout, JpegCheckpoint *point) {
    Segment marker;
    *point = (JpegCheckpoint){.rest = point->rest, .mcu = next_restart(layout, point->mcu)};
    return point->mcu < jpeg_mcu_count(layout) && take_segment(&point->rest, &marker);
}

static void add_by_restart_markers(JpegCheckpoints *known) {
    JpegCheckpoint last = known->points[known->count - 1], point = last;
    while (!known->is_at_end && last.rest.size - point.rest.size < CHUNK_BYTES)
        known->is_at_end = !pass_restart_marker(known->layout, &point);
    if (!known->is_at_end)
        known->points[known->count++] = point;
}

static void drop_points_before(JpegCheckpoints *known, size_t mcu) {
    size_t spent = 0;
    while (spent + 1 < known->count && known->points[spent + 1].mcu <= mcu)
        spent++;
    known->count -= spent;
    memmove(known->points, known->points + spent, known->count * sizeof *known->points);
}

void jpeg_find_checkpoints(JpegCheckpoints *known, Executor *host, size_t first_mcu,
                           size_t end_mcu) {
    drop_points_before(known, first_mcu);
    while (!known->is_at_end && known->points[known->count - 1].mcu < end_mcu &&
           known->count + CHUNKS_AT_ONCE <= JPEG_MAX_CHECKPOINTS) {
        if (known->layout.mcus_per_interval < jpeg_mcu_count(known->layout))
            add_by_restart_markers(known);
        else
            add_by_walking(known, host);
        drop_points_before(known, first_mcu);
    }
}

bool jpeg_advance_checkpoint(const JpegCheckpoints *known, JpegCheckpoint *point, size_t mcu) {
    while (next_restart(known->layout, point->mcu) <= mcu)
        if (!pass_restart_marker(known->layout, point))
            return false;
    JpegWalk walk = walk_from(*point);
    for (size_t at = point->mcu; at < mcu; at++)
        if (!jpeg_skip_mcu(&walk, known->layout, known->tables))
            return false;
    *point = point_of(walk, mcu);
    return true;
}

bool jpeg_checkpoint_at(const JpegCheckpoints *known, size_t mcu, JpegCheckpoint *point) {
    size_t last = known->count - 1;
    while (last && known->points[last].mcu > mcu)
        last--;
    *point = known->points[last];
    return point->mcu <= mcu && jpeg_advance_checkpoint(known, point, mcu);
}
