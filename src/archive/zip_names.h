// A zip has each name twice: before its member, and in its index. No checksum covers either, and
// libarchive reads only the first. So damage to a name shows only when the two are compared.
#pragma once

#include "archive/stream.h"

// Returns a number for a name. The sum over all members is the same in a sound zip and its index.
uint64_t zip_name_hash(Bytes name);
// Fails if the names in the index have another sum. An index that is not understood passes, if
// members were found all the same.
bool check_zip_names(const ArchiveStream *zip, uint64_t sum, Report *report);
