// A piece is one input on its way through the engine, whole or in strips.
//
// It is opened, counted, started and finished. Between the last two a GPU may be working on it, and
// they may happen on different threads. It may be counted and started again after a failure.
#pragma once

#include "flow/stream.h"
#include "ops/slide.h"

typedef struct Piece {
    Source source; // The caller opens it. It has no codec if the first step makes its input.
    const struct Piece *leader; // For a label mask, the caller sets this to its image's piece.
    uint64_t epoch; // The caller may set this. Each number gives the input other random draws.
    Slide slide;    // Under --tissue, the caller fills its map. The piece frees that.
    void *states[MAX_STEPS];
    Part whole; // After counting, its task lists the results, also for a streamed input.
    bool is_streamed;
    Stream stream;
    ThreadPool *own_threads; // A piece that does not fit with all threads has fewer of its own.
} Piece;

// The piece is zero but for its source, leader, epoch and tissue, and `file` holds the source's
// bytes. Close the piece also after a failure.
bool piece_open(Piece *piece, const Flow *flow, InputName name, const FileBuffer *file,
                StageClock *clock, Report *report);
void piece_close(Piece *piece);

// Returns the shape in whose pixels boxes and masks are given, whichever level is read.
static inline Shape piece_full_shape(const Piece *piece) {
    return piece->slide.full;
}

// Returns what the steps have counted in the input's boxes, or NULL.
const Findings *piece_findings(const Piece *piece);
// Returns roughly how many bytes of pixels have to be decoded.
size_t piece_decoded_bytes(const Piece *piece);
// Returns how many decoded bytes of a usual format would take the CPU as long as this stream.
size_t piece_streaming_cost(const Piece *piece);

// Touches no pixels. Each thread takes memory of its own, so this gives the piece fewer threads
// until it needs no more of the host's memory than `max_bytes`, or has only one.
Needs piece_count(Piece *piece, bool on_gpu, size_t max_bytes);

// A streamed piece does all its work in the first call.
void piece_start(Piece *piece, Arenas arenas, Sink *sink);
void piece_finish(Piece *piece, Sink *sink);

// These give the CPU that part of the work for the next attempt, and return false if it had that
// already. The results of a streamed piece choose their encoder one by one.
bool piece_decode_on_host(Piece *piece);
bool piece_encode_on_host(Piece *piece);
