// Reads the members of a tar or a zip, in their stored order.
#pragma once

#include "archive/stream.h"

typedef struct ArchiveReader ArchiveReader;

// What a member's header says. Folders are passed over.
typedef struct {
    const char *name; // It stays valid until the next header is read.
    size_t size;
    bool is_file;          // It is no link and no device.
    bool can_be_read_late; // Its bytes can be read at any time, and by any thread.
    uint64_t offset;
} MemberHeader;

// The path "-" means standard input, of which `head` has been read. Returns NULL on failure.
ArchiveReader *archive_open(const char *path, Bytes head, Report *report);
// `reader` may be NULL.
void archive_close(ArchiveReader *reader);
// Returns how much of the file has been read or passed over.
uint64_t archive_bytes_passed(const ArchiveReader *reader);

// Returns false at the end, and also fails if the archive is damaged or cut short.
bool archive_next(ArchiveReader *reader, MemberHeader *header, Report *report);
// Reads the member whose header came last. Damage that spoils the rest of the archive too is
// reported again by archive_next.
bool archive_read_now(ArchiveReader *reader, const MemberHeader *header, uint8_t *target,
                      Report *report);
// Any thread may call this, at any time, for a member that can be read late.
bool archive_read_late(const ArchiveReader *reader, const MemberHeader *header, uint8_t *target,
                       Report *report);
