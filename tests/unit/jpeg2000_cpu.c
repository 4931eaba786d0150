// The AVX2 decoder of JPEG 2000 against OpenJPEG.
#include "codec/jpeg2000/decode_avx2.h"
#include "codec/jpeg2000/probe.h"
#include "cpu/runtime.h"
#include "harness/jpeg2000_files.h"
#include "harness/random.h"
#include "harness/test.h"

#ifdef HAVE_AVX2
enum {
    UNWRITTEN = 0x5b,
};

// Returns whether our decoder takes the cell. It must then write what OpenJPEG does.
static bool check_cell(const Jpeg2000Cell *cell, struct Jpeg2000Scratch **scratch) {
    size_t bytes = packed_bytes(cell->shape), pitch = row_bytes(cell->shape);
    uint8_t *ours = memset(malloc(2 * bytes), UNWRITTEN, 2 * bytes), *theirs = ours + bytes;
    bool is_taken = jpeg2000_decode_cell_avx2(cell, ours, pitch, scratch);
    bool agrees = (!is_taken || jpeg2000_decode_cell(cell, theirs, pitch, &(Report){0})) &&
                  !memcmp(ours, theirs, bytes);
    free(ours);
    CHECK_THAT(agrees, "a cell of %zu bytes differs", cell->stored.size);
    return is_taken;
}

// Each codestream is also tried with so many kinds of damage. Returns how many cells were taken.
static size_t check_seeded(size_t count, size_t max_side, size_t damaged_copies) {
    if (cpu_best_backend() != BACKEND_AVX2 || !openjpeg_computes_as_ours(&(Report){0}))
        test_skip("this needs AVX2, and a build of OpenJPEG with our arithmetic");
    struct Jpeg2000Scratch *scratch = NULL;
    uint64_t random = test_seed;
    size_t taken = 0;
    for (size_t i = 0; i < count; i++) {
        Shape shape = {1 + random_below(&random, i % 4 ? max_side : 6),
                       1 + random_below(&random, i % 5 ? max_side : 6), 3, SAMPLE_U8};
        Bytes file = cook_jpeg2000(shape, random_bits(&random));
        Jpeg2000Cell cell = {file, i % 3 == 0, resized(shape, max_side, max_side), shape.width,
                             shape.height};
        taken += !damaged_copies && check_cell(&cell, &scratch);
        for (size_t copy = 0; copy < damaged_copies; copy++) {
            uint8_t *bytes = memcpy(malloc(file.size), file.data, file.size);
            cell.stored = (Bytes){bytes, damage_jpeg2000(bytes, file.size, random_bits(&random))};
            taken += check_cell(&cell, &scratch);
            free(bytes);
        }
        free((void *)file.data);
    }
    jpeg2000_scratch_release(scratch);
    return taken;
}

// Reversible codestreams and those of fewer bits are left to OpenJPEG.
TEST(jpeg2000_avx2_gives_the_pixels_of_openjpeg) {
    size_t count = test_is_quick ? 100 : 1000, taken = check_seeded(count, 150, 0);
    CHECK_THAT(taken > count / 8, "%zu were decoded", taken);
}

TEST(jpeg2000_avx2_declines_what_openjpeg_refuses_or_reads_otherwise) {
    size_t count = test_is_quick ? 40 : 200, taken = check_seeded(count, 48, 25);
    CHECK_THAT(taken > count, "%zu were decoded", taken);
}
#endif
