// The PNG encoder finds runs of one byte, but no other repeats. That loses nothing on measurements
// with noise in them, but smooth terrain or class maps of wide samples may come out several times
// as large. So a sample of each stream is also given to libdeflate, and if that is clearly smaller,
// libdeflate compresses it all again. Only compressed bytes are needed, so both devices give the
// same result.
#pragma once

#include "codec/png/encode.h"

enum {
    DEFLATE_LEVEL = 2, // Higher levels take several times as long, and save only a few percent.
};

// `parts` will hold the batch's one bare stream, which is that of `rows`. Once the executor's work
// is done, the first part may take the place of them all, and the others are then empty. Returns
// the memory that this takes while it runs.
size_t redeflate_if_smaller(Executor *exec, const PngBatch *batch, const Image *rows, Bytes *parts);
