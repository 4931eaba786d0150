#include "codec/jpeg2000/stage.h"

#include "codec/jpeg2000/packets.h"
#include "codec/jpeg2000/probe.h"

enum {
    MAX_CELL_SIDE = 1 << 14,
    GROUP_SAMPLES = 1 << 24, // This is also the most that one cell may have.
    // This is 2,048 RGB tiles of 256x256 pixels, whose code-blocks fill a large GPU.
    BATCH_SAMPLES = 3 << 27,
    MAX_BATCH_TILES = 4096,
    // Room is counted from these figures, which are a little above those of real slides.
    USUAL_COMPRESSION = 12,
    SAMPLES_PER_BLOCK = 2048,
    SAMPLES_PER_MASK_WORD = 8,
    SMALL_BLOCKS_PER_TILE = 32,
    SPARE_ROOM = 1 << 14,
    // Costs are sorted into this many classes for each doubling.
    COST_STEPS_LOG = 2,
    SORT_KEYS = (32 << COST_STEPS_LOG) * (J2K_MAX_PLANES + 1),
};

typedef struct StagingWorker {
    PacketParser parser;
    TileParts parts;
    Report report;
} StagingWorker;

static size_t samples_in(Shape cell) {
    return row_samples(cell) * cell.height;
}

bool jpeg2000_gpu_takes(Shape cell) {
    return cell.channels <= MAX_CHANNELS && sample_bytes(cell.type) <= 2 &&
           max_size(cell.width, cell.height) <= MAX_CELL_SIDE && samples_in(cell) <= GROUP_SAMPLES;
}

TileCounts jpeg2000_usual_room(Shape cell, size_t count) {
    size_t samples = samples_in(cell), bytes = packed_bytes(cell);
    size_t tiles = min_size(max_size(count, 1), min_size(BATCH_SAMPLES / samples, MAX_BATCH_TILES));
    return (TileCounts){.tiles = tiles,
                        .blocks = tiles * (samples / SAMPLES_PER_BLOCK + SMALL_BLOCKS_PER_TILE) +
                                  samples / 256 + SPARE_ROOM,
                        .code_bytes = tiles * (bytes / USUAL_COMPRESSION) + bytes + SPARE_ROOM,
                        .mask_words =
                            tiles * (samples / SAMPLES_PER_MASK_WORD) + samples + SPARE_ROOM};
}

static TileTables reserve_tables(Executor *exec, TileCounts room) {
    TileTables tables;
    tables.tiles = exec_alloc(exec, room.tiles * sizeof *tables.tiles);
    tables.blocks = exec_alloc(exec, room.blocks * sizeof *tables.blocks);
    tables.order = exec_alloc(exec, room.blocks * sizeof *tables.order);
    tables.codes = exec_alloc(exec, room.code_bytes);
    return tables;
}

void jpeg2000_stage_open(Jpeg2000Stage *stage, Executor *exec, Shape cell, TileCounts room) {
    size_t group = min_size(room.tiles, GROUP_SAMPLES / samples_in(cell));
    size_t group_row_bytes = group * row_samples(cell) * sizeof(float);
    size_t workers = thread_pool_size(exec->host->threads);
    *stage = (Jpeg2000Stage){
        .tiles = {.cell = cell, .group_size = group},
        .room = room,
        .heap_bytes = workers * (sizeof(StagingWorker) + SPARE_ROOM + samples_in(cell) / 4),
        .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};
    GpuTiles *tiles = &stage->tiles;
    tiles->staged = reserve_tables(exec->host, room);
    tiles->uploaded = reserve_tables(exec, room);
    tiles->masks = exec_alloc(exec, room.mask_words * sizeof *tiles->masks);
    tiles->subbands = exec_alloc(exec, group_row_bytes * cell.height);
    tiles->even_levels = exec_alloc(exec, group_row_bytes * cell.height);
    tiles->odd_levels = exec_alloc(exec, group_row_bytes * divide_up(cell.height, 2));
    if (!exec_is_live(exec) ||
        !(stage->workers = array_of_zeros(workers, sizeof *stage->workers, exec->report)))
        return;
    stage->worker_count = workers;
    stage->takes_irreversible = openjpeg_computes_as_ours(exec->report);
}

void jpeg2000_stage_close(Jpeg2000Stage *stage) {
    for (size_t i = 0; i < stage->worker_count; i++) {
        packet_parser_release(&stage->workers[i].parser);
        free(stage->workers[i].parts.items);
    }
    free(stage->workers);
}

void jpeg2000_stage_begin(Jpeg2000Stage *stage, size_t tile_count) {
    stage->tiles.used = (TileCounts){.tiles = tile_count};
    stage->tiles.max_levels = 0;
    memset(stage->tiles.staged.tiles, 0, tile_count * sizeof(StagedTile));
}

static size_t mask_words_of(const CodeBlock *block) {
    return (size_t)stripes_of(block) * words_per_stripe(block);
}

static TileCounts count_needs(const PacketParser *parser) {
    TileCounts needs = {0};
    for (size_t i = 0; i < parser->blocks.count; i++) {
        const CodeBlock *block = &parser->blocks.items[i];
        needs.blocks += block->passes > 0;
        needs.code_bytes += block->byte_count;
        needs.mask_words += block->passes ? mask_words_of(block) : 0;
    }
    return needs;
}

// Takes all of the room that is needed, or none. `start` is set to where it begins.
static bool take_room(Jpeg2000Stage *stage, TileCounts needs, unsigned levels, TileCounts *start) {
    TileCounts *used = &stage->tiles.used, room = stage->room;
    pthread_mutex_lock(&stage->lock);
    *start = *used;
    bool fits = needs.blocks <= room.blocks - used->blocks &&
                needs.code_bytes <= room.code_bytes - used->code_bytes &&
                needs.mask_words <= room.mask_words - used->mask_words;
    if (fits) {
        used->blocks += needs.blocks;
        used->code_bytes += needs.code_bytes;
        used->mask_words += needs.mask_words;
        stage->tiles.max_levels = (unsigned)max_size(stage->tiles.max_levels, levels);
    }
    pthread_mutex_unlock(&stage->lock);
    return fits;
}

static void copy_blocks(PacketParser *parser, TileTables tables, TileCounts next) {
    join_layers(parser, tables.codes, next.code_bytes);
    for (size_t i = 0; i < parser->blocks.count; i++) {
        CodeBlock *block = &parser->blocks.items[i];
        if (!block->passes)
            continue;
        block->first_word = (uint32_t)next.mask_words;
        tables.blocks[next.blocks++] = *block;
        next.mask_words += mask_words_of(block);
    }
}

CellStaging jpeg2000_stage_cell(Jpeg2000Stage *stage, size_t worker_index, size_t index,
                                const Jpeg2000Cell *cell, size_t left, size_t top) {
    StagingWorker *worker = &stage->workers[worker_index];
    const CodingParameters *coding = &worker->parser.coding;
    Codestream stream;
    YcbcrRule ycbcr;
    report_clear(&worker->report);
    if (!same_shape(cell->shape, stage->tiles.cell) ||
        !jpeg2000_open_cell(cell, &stream, &worker->parts, &ycbcr, &worker->report) ||
        parse_packets(&worker->parser, &stream, &worker->report) != PACKETS_SOUND ||
        !(coding->is_reversible || stage->takes_irreversible))
        return CELL_DECLINED;
    TileCounts needs = count_needs(&worker->parser), start;
    if (!take_room(stage, needs, coding->levels, &start))
        return CELL_HAS_NO_ROOM;
    copy_blocks(&worker->parser, stage->tiles.staged, start);
    StagedTile *tile = &stage->tiles.staged.tiles[index];
    *tile = (StagedTile){.left = (uint32_t)left,
                         .top = (uint32_t)top,
                         .first_block = (uint32_t)start.blocks,
                         .block_count = (uint32_t)needs.blocks,
                         .width = (uint16_t)stream.shape.width,
                         .height = (uint16_t)stream.shape.height,
                         .visible_width = (uint16_t)cell->visible_width,
                         .visible_height = (uint16_t)cell->visible_height,
                         .levels = (uint8_t)coding->levels,
                         .bits = (uint8_t)stream.bits,
                         .is_reversible = coding->is_reversible,
                         .has_colour_transform = coding->has_colour_transform,
                         .is_ycbcr = ycbcr != YCBCR_NONE};
    for (size_t i = 0; i < stream.shape.channels; i++) {
        tile->across_log[i] = (uint8_t)coding->components[i].across_log;
        tile->down_log[i] = (uint8_t)coding->components[i].down_log;
    }
    return CELL_STAGED;
}

// The threads of a warp keep in step best if their code-blocks have about as many decisions, and
// the same number of bit-planes. The most costly ones get the least key.
static size_t sort_key(const CodeBlock *block) {
    unsigned planes = coded_planes(block);
    unsigned cost = 10 * (unsigned)min_size(block->byte_count, 1 << 24) +
                    planes * block->width * block->height / 8 + (1 << COST_STEPS_LOG);
    unsigned doublings = 31 - COST_STEPS_LOG - (unsigned)__builtin_clz(cost);
    size_t class = (doublings << COST_STEPS_LOG) + (cost >> doublings);
    return SORT_KEYS - 1 - (class * (J2K_MAX_PLANES + 1) + planes);
}

void jpeg2000_stage_end(Jpeg2000Stage *stage) {
    TileTables tables = stage->tiles.staged;
    uint32_t starts[SORT_KEYS + 1] = {0}, count = (uint32_t)stage->tiles.used.blocks;
    for (uint32_t i = 0; i < count; i++)
        starts[sort_key(&tables.blocks[i]) + 1]++;
    for (size_t key = 1; key < SORT_KEYS; key++)
        starts[key] += starts[key - 1];
    for (uint32_t i = 0; i < count; i++)
        tables.order[starts[sort_key(&tables.blocks[i])]++] = i;
}
