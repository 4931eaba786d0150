#include "guarded.h"

#include <math.h>
#include <stdatomic.h>

#include "cpu/runtime.h"
#include "gpu/runtime.h"
#include "test.h"

enum {
    STAGING_BYTES = 64 << 20,
};

uint8_t *block_reserve(Block *block, const MemorySpace *space, size_t bytes) {
    bool must_be_exact = test_is_quick || BUFFER_GAP != 0;
    if (block->memory && (must_be_exact ? bytes == block->bytes : bytes <= block->bytes))
        return block->memory;
    if (block->memory)
        block->space->release(block->memory, block->bytes);
    Report report = {0};
    *block = (Block){space, space->reserve(bytes, &report), bytes};
    CHECK_THAT(block->memory, "%s", report.cause);
    return block->memory;
}

static size_t span(const Image *image) {
    size_t height = image->shape.height;
    return height ? (height - 1) * image->pitch + row_bytes(image->shape) : 0;
}

size_t guarded_bytes(const Guarded *guarded) {
    return guarded->lead + span(&guarded->image) + guarded->trail;
}

// Some rows with the guard bytes around them, in host memory. Device images pass through pinned
// memory in such pieces, which is many times faster than a pageable or a pitched copy.
typedef struct {
    const Guarded *guarded;
    size_t first_row;
    Image rows;
    uint8_t *home, *start; // the first byte where it lives, and where the host sees it
    size_t bytes;
    const Image *content;
    const Expectation *expected;
    atomic_size_t first_bad_row;
} GuardedPart;

static void open_piece(GuardedPart *piece, const Guarded *guarded, size_t first_row) {
    static Block staging;
    const Image *image = &guarded->image;
    size_t rows_left = image->shape.height - first_row;
    size_t rows = min_size(rows_left, divide_up(STAGING_BYTES, max_size(image->pitch, 1)));
    size_t lead = first_row == 0 ? guarded->lead : 0;
    piece->guarded = guarded;
    piece->first_row = first_row;
    piece->first_bad_row = SIZE_MAX;
    piece->rows = image_window(image, 0, first_row, image->shape.width, rows);
    piece->bytes =
        lead + (rows < rows_left ? rows * image->pitch : span(&piece->rows) + guarded->trail);
    piece->home = piece->start = piece->rows.data - lead;
    if (image->memory == MEMORY_DEVICE) {
        size_t wanted = max_size(staging.bytes, round_up(piece->bytes, 4 << 20));
        piece->start = block_reserve(&staging, &pinned_memory, wanted);
        piece->rows.data = piece->start + lead;
    }
}

static void for_rows(GuardedPart *piece, BandBody body) {
    static Allocator unused = {.kind = ALLOCATOR_NATIVE};
    static Report never_failed;
    Executor cpu = cpu_executor(BACKEND_PLAIN, &unused, test_threads(), &never_failed);
    exec_for_bands(&cpu, piece->rows.shape.height, piece->rows.pitch, body, piece);
}

// The bytes that go with a row: from its start to the next row's, or to the piece's edges.
static uint8_t *stretch_start(const GuardedPart *piece, size_t y) {
    if (y == piece->rows.shape.height)
        return piece->start + piece->bytes;
    return y == 0 ? piece->start : image_row(&piece->rows, y);
}

static void write_rows(void *context, size_t first, size_t end) {
    const GuardedPart *piece = context;
    uint8_t *start = stretch_start(piece, first);
    memset(start, piece->guarded->poison, (size_t)(stretch_start(piece, end) - start));
    for (size_t y = first; y < end && piece->content; y++)
        memcpy(image_row(&piece->rows, y), image_row(piece->content, piece->first_row + y),
               row_bytes(piece->rows.shape));
}

void guarded_write(Executor *exec, const Guarded *guarded, const Image *content) {
    if (!content && guarded->image.memory == MEMORY_DEVICE) {
        exec_set_bytes(exec, guarded->image.data - guarded->lead, guarded->poison,
                       guarded_bytes(guarded));
        return;
    }
    GuardedPart piece = {.content = content};
    for (size_t y = 0; y < guarded->image.shape.height; y += piece.rows.shape.height) {
        open_piece(&piece, guarded, y);
        for_rows(&piece, write_rows);
        if (piece.home != piece.start) {
            exec_copy(exec, piece.home, piece.start, piece.bytes);
            exec_wait(exec);
        }
    }
}

static bool is_all(const uint8_t *start, const uint8_t *end, uint8_t value) {
    uint8_t differences = 0;
    for (; start < end; start++)
        differences |= *start ^ value;
    return differences == 0;
}

static bool guards_hold(const GuardedPart *piece, size_t y) {
    const uint8_t *row = image_row(&piece->rows, y);
    uint8_t poison = piece->guarded->poison;
    return piece->guarded->is_bare ||
           (is_all(stretch_start(piece, y), row, poison) &&
            is_all(row + row_bytes(piece->rows.shape), stretch_start(piece, y + 1), poison));
}

// SIZE_MAX if the row is right.
static size_t first_wrong_sample(const GuardedPart *piece, size_t y) {
    const Expectation *expected = piece->expected;
    Shape shape = piece->rows.shape;
    const uint8_t *got = image_row(&piece->rows, y);
    const uint8_t *wanted = image_row(&expected->image, piece->first_row + y);
    if (memcmp(got, wanted, row_bytes(shape)) == 0)
        return SIZE_MAX;
    const double *tolerance = expected->tolerance.data
                                  ? (double *)image_row(&expected->tolerance, piece->first_row + y)
                                  : NULL;
    size_t size = sample_bytes(shape.type);
    for (size_t i = 0; i < row_samples(shape); i++, got += size, wanted += size) {
        double a = sample_as_double(shape.type, got), b = sample_as_double(shape.type, wanted);
        if (memcmp(got, wanted, size) != 0 && !(expected->nans_match && isnan(a) && isnan(b)) &&
            !(tolerance && (isinf(tolerance[i]) || fabs(a - b) <= tolerance[i])))
            return i;
    }
    return SIZE_MAX;
}

static void check_rows(void *context, size_t first, size_t end) {
    GuardedPart *piece = context;
    const Expectation *expected = piece->expected;
    for (size_t y = first; y < end; y++) {
        if (expected->is_to_record)
            memcpy(image_row(&expected->image, piece->first_row + y), image_row(&piece->rows, y),
                   row_bytes(piece->rows.shape));
        if (guards_hold(piece, y) &&
            (expected->is_to_record || first_wrong_sample(piece, y) == SIZE_MAX))
            continue;
        size_t known = piece->first_bad_row;
        while (y < known && !atomic_compare_exchange_weak(&piece->first_bad_row, &known, y)) {
        }
        return;
    }
}

static void explain(const GuardedPart *piece, Report *report) {
    size_t y = piece->first_bad_row, row = piece->first_row + y;
    size_t sample = first_wrong_sample(piece, y);
    if (sample == SIZE_MAX) {
        fail(report, "bytes beside row %zu were overwritten", row);
        return;
    }
    Shape shape = piece->rows.shape;
    size_t offset = sample * sample_bytes(shape.type);
    const uint8_t *got = image_row(&piece->rows, y) + offset;
    bool is_poison = is_all(got, got + sample_bytes(shape.type), piece->guarded->poison);
    char actual[SAMPLE_TEXT_BYTES], wanted[SAMPLE_TEXT_BYTES];
    fail(report, "x %zu, y %zu, channel %zu is %s%s, not %s", sample / shape.channels, row,
         sample % shape.channels, sample_as_text(shape.type, got, actual),
         is_poison ? " (the poison: never written?)" : "",
         sample_as_text(shape.type, image_row(&piece->expected->image, row) + offset, wanted));
}

void guarded_check(Executor *exec, const Guarded *guarded, const Expectation *expected) {
    GuardedPart piece = {.expected = expected};
    for (size_t y = 0; y < guarded->image.shape.height; y += piece.rows.shape.height) {
        open_piece(&piece, guarded, y);
        if (piece.home != piece.start)
            exec_copy(exec, piece.start, piece.home, piece.bytes);
        if (!exec_wait(exec))
            return;
        for_rows(&piece, check_rows);
        if (piece.first_bad_row != SIZE_MAX)
            explain(&piece, exec->report);
    }
}
