#include "codec/jpeg2000/packets.h"

#include "codec/codec.h"

enum {
    FIRST_LENGTH_BITS = 3,
    MAX_LENGTH_BITS = 32,
    MAX_ZERO_PLANES = 64,
    // With more than this, the sums of the reversible wavelet could overflow.
    MAX_REVERSIBLE_PLANES = 22,
    PACKET_MARKER_BYTES = 6,
};

// These are the code-blocks that one subband has in a precinct.
typedef struct {
    size_t first_block;
    size_t inclusion_tree, zero_plane_tree; // The nodes of these tag trees start here.
    unsigned across, down;
    int planes;
} BlockGrid;

// A precinct has one packet in each layer.
typedef struct Precinct {
    uint64_t rank; // Within a layer, packets come in this order.
    unsigned resolution;
    BlockGrid grids[3];
} Precinct;

// This names a precinct by its column and row among those of its resolution.
typedef struct {
    unsigned component, resolution, column, row;
} PrecinctPlace;

typedef struct {
    PacketParser *parser;
    const Codestream *stream;
    Report *report;
    size_t next_part;
    Bytes rest; // This much is left of the tile-part in hand.
    bool is_doubtful;
} Walk;

static Size size_of_resolution(const Walk *walk, PrecinctPlace place) {
    const CodingParameters *coding = &walk->parser->coding;
    const ComponentCoding *component = &coding->components[place.component];
    unsigned halvings = coding->levels - place.resolution;
    return (Size){
        halved_side((unsigned)walk->stream->shape.width, halvings + component->across_log),
        halved_side((unsigned)walk->stream->shape.height, halvings + component->down_log)};
}

static uint64_t rank_of(const CodingParameters *coding, PrecinctPlace place, Partition cut) {
    const ComponentCoding *it = &coding->components[place.component];
    unsigned halvings = coding->levels - place.resolution;
    uint64_t x = (uint64_t)place.column << (cut.precinct_width_log + halvings + it->across_log),
             y = (uint64_t)place.row << (cut.precinct_height_log + halvings + it->down_log);
    uint64_t position = y << 16 | x, component = place.component, resolution = place.resolution;
    switch (coding->progression) {
    case ORDER_RPCL:
        return resolution << 40 | position << 8 | component;
    case ORDER_PCRL:
        return position << 16 | component << 8 | resolution;
    case ORDER_CPRL:
        return component << 40 | position << 8 | resolution;
    default:
        return resolution << 40 | component << 32 | position;
    }
}

// This is what a precinct covers of a subband in one direction. It is empty unless start < end.
typedef struct {
    unsigned start, end;
} Extent;

// It is measured in the whole resolution, whose high-pass half follows its low-pass half.
static Extent extent_of(size_t size, bool is_split, bool is_high, unsigned index, unsigned log) {
    unsigned low = halved_side((unsigned)size, is_split), offset = is_high ? low : 0;
    return (Extent){.start = offset + (index << log),
                    .end = (unsigned)min_size(offset + ((index + 1) << log), is_high ? size : low)};
}

static unsigned blocks_along(Extent extent, unsigned log) {
    return extent.start < extent.end ? halved_side(extent.end - extent.start, log) : 0;
}

static bool add_blocks(Walk *walk, PrecinctPlace place, Subband subband, BlockGrid *grid) {
    PacketParser *parser = walk->parser;
    const ComponentCoding *component = &parser->coding.components[place.component];
    Partition cut = partition_of(&component->style, place.resolution);
    Size size = size_of_resolution(walk, place);
    bool is_split = place.resolution > 0;
    Extent columns = extent_of(size.width, is_split, subband & SUBBAND_HL, place.column,
                               cut.band_precinct_width_log),
           rows = extent_of(size.height, is_split, subband & SUBBAND_LH, place.row,
                            cut.band_precinct_height_log);
    Quantiser quantiser = quantiser_of(component, is_split ? 3 * place.resolution - 3 + subband : 0,
                                       walk->stream->bits);
    unsigned across = blocks_along(columns, cut.block_width_log),
             down = blocks_along(rows, cut.block_height_log);
    size_t nodes = tag_tree_nodes(across, down);
    *grid = (BlockGrid){.first_block = parser->blocks.count,
                        .inclusion_tree = parser->nodes.count,
                        .zero_plane_tree = parser->nodes.count + nodes,
                        .across = across,
                        .down = down,
                        .planes = quantiser.planes};
    if (!nodes)
        return true;
    if (!ARRAY_RESERVE(parser->blocks, (size_t)across * down, walk->report) ||
        !ARRAY_RESERVE(parser->nodes, 2 * nodes, walk->report))
        return false;
    memset(parser->nodes.items + parser->nodes.count, 0, 2 * nodes * sizeof(TagNode));
    parser->nodes.count += 2 * nodes;
    unsigned width = 1u << cut.block_width_log, height = 1u << cut.block_height_log;
    for (unsigned y = rows.start; y < rows.end; y += height)
        for (unsigned x = columns.start; x < columns.end; x += width)
            parser->blocks.items[parser->blocks.count++] =
                (CodeBlock){.half_step = quantiser.half_step,
                            .left = (uint16_t)x,
                            .top = (uint16_t)y,
                            .width = (uint8_t)min_size(width, columns.end - x),
                            .height = (uint8_t)min_size(height, rows.end - y),
                            .component = (uint8_t)place.component,
                            .subband = (uint8_t)subband};
    return true;
}

static bool add_precincts(Walk *walk, PrecinctPlace place) {
    PacketParser *parser = walk->parser;
    Partition cut =
        partition_of(&parser->coding.components[place.component].style, place.resolution);
    Size size = size_of_resolution(walk, place);
    unsigned across = halved_side((unsigned)size.width, cut.precinct_width_log),
             down = halved_side((unsigned)size.height, cut.precinct_height_log);
    for (place.row = 0; place.row < down; place.row++)
        for (place.column = 0; place.column < across; place.column++) {
            Precinct precinct = {.rank = rank_of(&parser->coding, place, cut),
                                 .resolution = place.resolution};
            for (unsigned i = 0; i < (place.resolution ? 3u : 1u); i++)
                if (!add_blocks(walk, place, place.resolution ? SUBBAND_HL + i : SUBBAND_LL,
                                &precinct.grids[i]))
                    return false;
            if (!ARRAY_APPEND(parser->precincts, precinct, walk->report))
                return false;
        }
    return true;
}

static int compare_ranks(const void *a, const void *b) {
    const Precinct *left = a, *right = b;
    return (left->rank > right->rank) - (left->rank < right->rank);
}

static bool lay_out(Walk *walk) {
    PacketParser *parser = walk->parser;
    for (PrecinctPlace place = {0}; place.resolution <= parser->coding.levels; place.resolution++)
        for (place.component = 0; place.component < walk->stream->shape.channels; place.component++)
            if (!add_precincts(walk, place))
                return false;
    if (parser->coding.progression >= ORDER_RPCL)
        qsort(parser->precincts.items, parser->precincts.count, sizeof(Precinct), compare_ranks);
    return ARRAY_RESERVE(parser->length_bits, parser->blocks.count, walk->report);
}

// Reads what a header says of one code-block. The new contribution gets only its size here.
static PacketVerdict read_block(Walk *walk, PacketBits *bits, const BlockGrid *grid, unsigned x,
                                unsigned y, unsigned layer) {
    PacketParser *parser = walk->parser;
    size_t index = grid->first_block + (size_t)y * grid->across + x;
    CodeBlock *block = &parser->blocks.items[index];
    uint8_t *length_bits = &parser->length_bits.items[index];
    TagNode *nodes = parser->nodes.items;
    if (block->passes ? !take_bit(bits)
                      : take_tag(bits, nodes + grid->inclusion_tree, grid->across, grid->down, x, y,
                                 layer + 1) > layer)
        return PACKETS_SOUND;
    if (!block->passes) {
        int zero_planes = (int)take_tag(bits, nodes + grid->zero_plane_tree, grid->across,
                                        grid->down, x, y, MAX_ZERO_PLANES);
        if (zero_planes == MAX_ZERO_PLANES)
            return PACKETS_DAMAGED;
        block->planes = (uint8_t)(grid->planes > zero_planes ? grid->planes - zero_planes : 0);
        *length_bits = FIRST_LENGTH_BITS;
    }
    unsigned passes = take_pass_count(bits);
    block->passes = (uint8_t)min_size(block->passes + passes, UINT8_MAX);
    walk->is_doubtful |=
        coded_planes(block) > block->planes ||
        block->planes > (parser->coding.is_reversible ? MAX_REVERSIBLE_PLANES : J2K_MAX_PLANES);
    while (*length_bits <= MAX_LENGTH_BITS && take_bit(bits))
        ++*length_bits;
    unsigned count = *length_bits + 31 - (unsigned)__builtin_clz(passes);
    if (count > MAX_LENGTH_BITS)
        return PACKETS_DAMAGED;
    Contribution added = {.block = index, .codes.size = take_bits(bits, count)};
    return ARRAY_APPEND(parser->contributions, added, walk->report) ? PACKETS_SOUND
                                                                    : PACKETS_UNUSUAL;
}

static PacketVerdict read_header(Walk *walk, const Precinct *precinct, unsigned layer) {
    PacketBits bits = {.rest = walk->rest};
    PacketVerdict verdict = PACKETS_SOUND;
    size_t grids = take_bit(&bits) ? COUNT_OF(precinct->grids) : 0;
    for (const BlockGrid *grid = precinct->grids; grid < precinct->grids + grids; grid++)
        for (unsigned y = 0; y < grid->down; y++)
            for (unsigned x = 0; x < grid->across; x++)
                if ((verdict = read_block(walk, &bits, grid, x, y, layer)) != PACKETS_SOUND)
                    return verdict;
    walk->rest = end_of_header(&bits);
    return bits.has_run_out ? PACKETS_DAMAGED : PACKETS_SOUND;
}

// Returns false if all tile-parts are used up.
static bool has_more_bytes(Walk *walk) {
    while (!walk->rest.size && walk->next_part < walk->stream->part_count)
        walk->rest = walk->stream->parts[walk->next_part++].packets;
    return walk->rest.size > 0;
}

static PacketVerdict read_packet(Walk *walk, const Precinct *precinct, unsigned layer) {
    PacketParser *parser = walk->parser;
    // Some writers leave out the last packets, which then count as empty.
    if (!has_more_bytes(walk))
        return PACKETS_UNUSUAL;
    if (parser->coding.may_mark_packets && HAS_AT(walk->rest, 0, "\xff\x91"))
        walk->rest = bytes_from(walk->rest, PACKET_MARKER_BYTES);
    size_t first = parser->contributions.count;
    PacketVerdict verdict = read_header(walk, precinct, layer);
    if (verdict != PACKETS_SOUND)
        return verdict;
    if (parser->coding.marks_header_ends) {
        if (!HAS_AT(walk->rest, 0, "\xff\x92"))
            return PACKETS_DAMAGED;
        walk->rest = bytes_from(walk->rest, J2K_MARKER_BYTES);
    }
    for (size_t i = first; i < parser->contributions.count; i++) {
        Contribution *it = &parser->contributions.items[i];
        if (it->codes.size > walk->rest.size)
            return PACKETS_DAMAGED;
        it->codes.data = walk->rest.data;
        walk->rest = bytes_from(walk->rest, it->codes.size);
        parser->blocks.items[it->block].byte_count += (uint32_t)it->codes.size;
    }
    return PACKETS_SOUND;
}

// The precincts of a run have all their packets of one layer before any of the next.
static size_t end_of_run(const PacketParser *parser, size_t first) {
    if (parser->coding.progression == ORDER_LRCP)
        return parser->precincts.count;
    size_t end = first + 1;
    while (parser->coding.progression == ORDER_RLCP && end < parser->precincts.count &&
           parser->precincts.items[end].resolution == parser->precincts.items[first].resolution)
        end++;
    return end;
}

// Zeros after the last packet may be padding. Anything else shows that a header was misread.
static PacketVerdict judge_surplus(Walk *walk) {
    if (!has_more_bytes(walk))
        return walk->is_doubtful ? PACKETS_UNUSUAL : PACKETS_SOUND;
    for (; has_more_bytes(walk); walk->rest = bytes_from(walk->rest, 1))
        if (*walk->rest.data)
            return PACKETS_DAMAGED;
    return PACKETS_UNUSUAL;
}

PacketVerdict parse_packets(PacketParser *parser, const Codestream *stream, Report *report) {
    Walk walk = {.parser = parser, .stream = stream, .report = report};
    parser->blocks.count = parser->contributions.count = 0;
    parser->precincts.count = parser->nodes.count = 0;
    if (!read_coding_parameters(stream, &parser->coding) || !lay_out(&walk))
        return PACKETS_UNUSUAL;
    for (size_t first = 0, end; first < parser->precincts.count; first = end) {
        end = end_of_run(parser, first);
        for (unsigned layer = 0; layer < parser->coding.layers; layer++)
            for (size_t i = first; i < end; i++) {
                PacketVerdict verdict = read_packet(&walk, &parser->precincts.items[i], layer);
                if (verdict != PACKETS_SOUND)
                    return verdict;
            }
    }
    return judge_surplus(&walk);
}

// Each piece is filled from its end.
void join_layers(PacketParser *parser, uint8_t *codes, size_t first) {
    for (size_t i = 0; i < parser->blocks.count; i++)
        parser->blocks.items[i].first_byte =
            (uint32_t)(first += parser->blocks.items[i].byte_count);
    for (size_t i = parser->contributions.count; i-- > 0;) {
        Contribution it = parser->contributions.items[i];
        uint32_t *place = &parser->blocks.items[it.block].first_byte;
        *place -= (uint32_t)it.codes.size;
        memcpy(codes + *place, it.codes.data, it.codes.size);
    }
}

void packet_parser_release(PacketParser *parser) {
    free(parser->blocks.items);
    free(parser->contributions.items);
    free(parser->precincts.items);
    free(parser->nodes.items);
    free(parser->length_bits.items);
}
