// Runs one function on plain C, on vector code with threads and on the GPU, and compares them.
//
// For each back end the function runs twice, as an operation does: against a counting allocator,
// then in a poisoned arena of exactly that size. Its images have seeded offsets and pitches, and
// their poison differs between back ends, so a sample left unwritten, a write beside a row and a
// result that depends on padding or on fresh scratch memory all show.
#pragma once

#include "content.h"
#include "random.h"
#include "test.h"

typedef struct {
    Executor *exec;
    Shape shape;
    size_t variant;
    const void *context;
    uint64_t random;   // for random_below and its kin; the same in every run of a case
    bool is_reference; // the run that the others are compared with
} Trial;

#define TYPE_BIT(type) (1u << (type))

typedef struct {
    void (*body)(Trial *trial);
    const void *context;
    size_t variants;      // modes, filters and the like, each tried with every pixel format
    size_t tile_sides[6]; // in pixels; sides around these, and around 16 and 32, are tried
    unsigned types;       // TYPE_BITs; 0 is all ten
    size_t least_side;
    size_t rounds; // seeded sizes for each variant and pixel format; 0 is two
    bool keeps_nan_payloads;
    bool skips_long_shapes; // 3x3000000 and its transpose
} Differential;

// Every variant and pixel format at seeded sizes, then 1x1, 1xN, Nx1, the sides around each tile,
// a size that needs several threads, and the long shapes. --quick takes a few small ones.
void differential(const Differential *test);
void differential_case(const Differential *test, Shape shape, size_t variant);

// A shape of just over 4 GiB, for differential_case in a HUGE_TEST. There the threaded vector code
// is the reference, since plain C would take minutes.
Shape huge_shape(SampleType type, size_t channels);

// Images on the executor's device, checked when the body returns. An input must not change.
Image trial_input(Trial *trial, Shape shape, Content content);
Image trial_input_from(Trial *trial, const Image *host_image);
Image trial_in_place(Trial *trial, Shape shape, Content content);
Image trial_output(Trial *trial, Shape shape);

// Compare, at once, what the body allocated itself, in any memory.
void trial_result(Trial *trial, const Image *image);
void trial_result_bytes(Trial *trial, const void *data, size_t bytes);

// In the reference run: how far each sample of the newest output or result may differ, as f64.
void trial_tolerate(Trial *trial, const Image *tolerance);
