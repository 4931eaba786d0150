#pragma once

#include "codec/jpeg_file.h"
#include "exec/executor.h"

// Whether a sequential Huffman file is one scan whose codes add up to exactly its blocks. nvJPEG's
// engines turn damaged codes into pixels without a word; following the codes, without working out
// any coefficient, finds that damage in a fraction of a decode's time.
bool jpeg_scan_is_sound(const Executor *host, Bytes file, const JpegFile *jpeg);
