// A pass takes a stripe in spans of 16 columns. A span's masks have a bit for each of its 64
// samples, in the order in which they are coded. So one loop over set bits visits just the samples
// that the pass codes, and few branches depend on the data.
#include "codec/jpeg2000/passes_avx2.h"

#include <string.h>

#include "codec/jpeg2000/arithmetic_avx2.h"

enum {
    ROWS = J2K_STRIPE_ROWS,
    SPAN_COLUMNS = 64 / ROWS,
    // Spans have a border of empty ones too.
    SPAN_PITCH = J2K_MAX_BLOCK_SIDE / SPAN_COLUMNS + 2,
    BORDERED_SPANS = (J2K_MAX_BLOCK_SIDE / ROWS + 2) * SPAN_PITCH,
};

// A sample's `neighbours` say which of them are significant. Four bits higher, they say which of
// the straight ones are negative.
enum {
    UP_LEFT = 1,
    UP_RIGHT = 2,
    DOWN_LEFT = 4,
    DOWN_RIGHT = 8,
    UP = 16,
    LEFT = 32,
    RIGHT = 64,
    DOWN = 128,
    IS_NEGATIVE = 1 << 12, // This bit is about the sample itself.
};

#define TOP_ROW UINT64_C(0x1111111111111111)
#define BOTTOM_ROW (TOP_ROW << (ROWS - 1))

typedef struct {
    uint64_t significant, visited, refined; // See the masks in code_block.h.
} SpanMasks;

typedef struct {
    SpanMasks *masks;
    uint64_t samples; // These lie inside the code-block.
    uint16_t *neighbours;
    int32_t *magnitudes;
    int32_t plane_value;
    const uint8_t *significance_contexts, *sign_contexts;
} BlockSpan;

void block_decoder_open(BlockDecoder *decoder) {
    static const unsigned places[] = {0001, 0004, 0100, 0400, 0002, 0010, 0040, 0200};
    for (unsigned state = 0; state < 2 * ESTIMATE_COUNT; state++)
        decoder->states[state] = word_of_state(state);
    for (unsigned bits = 0; bits < 256; bits++) {
        unsigned around = 0, significant = 0, negative = 0;
        for (unsigned i = 0; i < 8; i++)
            around |= bits >> i & 1 ? places[i] : 0;
        for (unsigned i = 0; i < 4; i++) {
            significant |= bits >> i & 1 ? places[4 + i] : 0;
            negative |= bits >> (4 + i) & 1 ? places[4 + i] : 0;
        }
        for (unsigned subband = 0; subband < 4; subband++)
            decoder->significance_contexts[subband][bits] =
                (uint8_t)significance_context(subband, around);
        decoder->sign_contexts[bits] = (uint8_t)sign_context(sign_index(significant, negative));
    }
}

SHARED_INLINE size_t offset_of(size_t bit) {
    return bit + bit / ROWS * (J2K_COLUMN_PITCH - ROWS);
}

// Returns the samples that are significant, or have a significant one above or below them.
SHARED_INLINE uint64_t spread_down(const SpanMasks *masks) {
    uint64_t own = masks->significant;
    return own | (own << 1 & ~TOP_ROW) | (own >> 1 & ~BOTTOM_ROW) |
           (masks[-SPAN_PITCH].significant >> (ROWS - 1) & TOP_ROW) |
           (masks[SPAN_PITCH].significant << (ROWS - 1) & BOTTOM_ROW);
}

// Returns the samples that are significant, or have a significant neighbour.
SHARED_INLINE uint64_t busy_samples(const SpanMasks *masks) {
    uint64_t own = spread_down(masks);
    return own | own << ROWS | own >> ROWS | spread_down(masks - 1) >> (64 - ROWS) |
           spread_down(masks + 1) << (64 - ROWS);
}

// `column` is the first of three samples, one below the other.
SHARED_INLINE void add_to_three(uint16_t *column, unsigned first, unsigned second, unsigned third) {
    column[0] |= (uint16_t)first;
    column[1] |= (uint16_t)second;
    column[2] |= (uint16_t)third;
}

// Decodes the sign of a sample whose first set bit has been found, and tells its neighbours.
SHARED_INLINE void make_significant(ArithmeticDecoder *decoder, const BlockSpan *span,
                                    size_t offset) {
    uint16_t *own = span->neighbours + offset;
    unsigned entry = span->sign_contexts[*own >> 4 & 255];
    unsigned is_negative = decide(decoder, entry / 2) ^ entry % 2, with_sign = 1 + 16 * is_negative;
    add_to_three(own - J2K_COLUMN_PITCH - 1, DOWN_RIGHT, RIGHT * with_sign, UP_RIGHT);
    add_to_three(own - 1, DOWN * with_sign, IS_NEGATIVE * is_negative, UP * with_sign);
    add_to_three(own + J2K_COLUMN_PITCH - 1, DOWN_LEFT, LEFT * with_sign, UP_LEFT);
    span->magnitudes[offset] = 3 * span->plane_value;
}

SHARED_INLINE unsigned decide_significance(ArithmeticDecoder *decoder, const BlockSpan *span,
                                           size_t offset) {
    return decide(decoder, span->significance_contexts[(uint8_t)span->neighbours[offset]]);
}

// The first pass codes the samples that are not significant, but have a neighbour that is.
SHARED_INLINE void propagate(ArithmeticDecoder *decoder, const BlockSpan *span) {
    // For each row, these are the neighbours that come later, counted from the sample.
    static const uint8_t later_neighbours[ROWS] = {0x32, 0x3a, 0x3a, 0x18};
    uint64_t open = span->samples & ~span->masks->significant, visited = 0;
    for (uint64_t left = busy_samples(span->masks) & open; left;) {
        size_t bit = (size_t)__builtin_ctzll(left), offset = offset_of(bit);
        uint64_t own = left & -left;
        left ^= own;
        visited |= own;
        if (decide_significance(decoder, span, offset)) {
            make_significant(decoder, span, offset);
            span->masks->significant |= own;
            left |= own * later_neighbours[bit % ROWS] & open;
        }
    }
    span->masks->visited = visited;
}

// The second pass gives another bit of the samples that were significant before.
SHARED_INLINE void refine(ArithmeticDecoder *decoder, const BlockSpan *span) {
    uint64_t members = span->masks->significant & ~span->masks->visited,
             refined = span->masks->refined;
    span->masks->refined = refined | members;
    for (; members; members &= members - 1) {
        size_t bit = (size_t)__builtin_ctzll(members), offset = offset_of(bit);
        size_t is_later = refined >> bit & 1, is_crowded = (uint8_t)span->neighbours[offset] != 0;
        unsigned is_set =
            decide(decoder, FIRST_REFINEMENT_CONTEXTS + is_later + (is_later | is_crowded));
        span->magnitudes[offset] += (2 * (int32_t)is_set - 1) * span->plane_value;
    }
}

// The last pass codes the samples that are left. For a whole column with nothing around it, one
// decision says whether it stays so.
SHARED_INLINE void clean_up(ArithmeticDecoder *decoder, const BlockSpan *span) {
    uint64_t quiet = span->samples & ~busy_samples(span->masks);
    uint64_t runs = quiet & quiet >> 1 & quiet >> 2 & quiet >> 3 & TOP_ROW;
    for (uint64_t left = span->samples & ~(span->masks->significant | span->masks->visited);
         left;) {
        uint64_t own = left & -left;
        if (own & runs) {
            if (!decide_usual(decoder, RUN_CONTEXT)) {
                left ^= 15 * own;
                continue;
            }
            own <<= 2 * decide(decoder, UNIFORM_CONTEXT);
            own <<= decide(decoder, UNIFORM_CONTEXT);
            left &= -own << 1;
        } else {
            left ^= own;
            if (!decide_significance(decoder, span, offset_of((size_t)__builtin_ctzll(own))))
                continue;
        }
        make_significant(decoder, span, offset_of((size_t)__builtin_ctzll(own)));
        span->masks->significant |= own;
        runs &= ~(30 * own);
    }
}

// Points the span at these samples of the code-block.
SHARED_INLINE void move_span(BlockSpan *span, BlockDecoder *decoder, SpanMasks *masks,
                             const CodeBlock *block, size_t left, size_t top) {
    size_t columns = min_size(block->width - left, SPAN_COLUMNS),
           rows = min_size(block->height - top, ROWS);
    size_t first = (left + 1) * J2K_COLUMN_PITCH + top + 1;
    span->masks = masks + (top / ROWS + 1) * SPAN_PITCH + left / SPAN_COLUMNS + 1;
    span->samples = (TOP_ROW >> (64 - ROWS * columns)) * ((1u << rows) - 1);
    span->neighbours = decoder->neighbours + first;
    span->magnitudes = decoder->magnitudes + first;
}

static void dequantise(const BlockSpan *span, float half_step, float *target, size_t pitch) {
    for (uint64_t left = span->masks->significant; left; left &= left - 1) {
        size_t bit = (size_t)__builtin_ctzll(left), offset = offset_of(bit);
        int32_t sign = span->neighbours[offset] & IS_NEGATIVE ? -1 : 1;
        target[bit % ROWS * pitch + bit / ROWS] =
            (float)(sign * span->magnitudes[offset]) * half_step;
    }
}

void block_decoder_run(BlockDecoder *decoder, const CodeBlock *block, const uint8_t *codes,
                       float *target, size_t pitch) {
    SpanMasks masks[BORDERED_SPANS] = {0};
    uint32_t contexts[CONTEXT_COUNT];
    memset(decoder->neighbours, 0, (block->width + 2ul) * J2K_COLUMN_PITCH * sizeof(uint16_t));
    ArithmeticDecoder arithmetic =
        open_arithmetic(decoder->states, contexts, codes, block->byte_count);
    BlockSpan span = {.significance_contexts = decoder->significance_contexts[block->subband],
                      .sign_contexts = decoder->sign_contexts};
    // The highest bit-plane has only the last of the three passes.
    for (unsigned pass = 2; pass < block->passes + 2u; pass++) {
        span.plane_value = 1 << (block->planes - 1 - pass / 3);
        for (size_t top = 0; top < block->height; top += ROWS)
            for (size_t left = 0; left < block->width; left += SPAN_COLUMNS) {
                move_span(&span, decoder, masks, block, left, top);
                if (pass % 3 == 0)
                    propagate(&arithmetic, &span);
                else if (pass % 3 == 1)
                    refine(&arithmetic, &span);
                else
                    clean_up(&arithmetic, &span);
            }
    }
    for (size_t top = 0; top < block->height; top += ROWS)
        for (size_t left = 0; left < block->width; left += SPAN_COLUMNS) {
            move_span(&span, decoder, masks, block, left, top);
            dequantise(&span, block->half_step, target + top * pitch + left, pitch);
        }
}
