// A sample is the members of an archive that follow one another and share a key, as in a
// WebDataset. Usually that is one image with its caption or its class.
#pragma once

#include "archive/reader.h"
#include "base/array.h"

enum {
    MAX_MEMBER_BYTES = 256 << 20,
    MAX_SAMPLE_MEMBERS = 1024,
};

typedef enum {
    MEMBER_IMAGE,
    MEMBER_MASK,
    MEMBER_OTHER,
} MemberRole;

typedef struct {
    char *path;          // This is ARCHIVE/MEMBER.
    MemberHeader header; // Its name points into `path`.
    MemberRole role;
    // If the member is named after one image, as cat.1.txt is after cat.1.jpg, this is the length
    // of that image's name without its extension. It is 0 if the member goes with all images.
    size_t owner_length;
    uint8_t *bytes; // It is NULL unless the member has been read. A NUL follows its bytes.
    char *fault;    // It is NULL unless the member cannot be used.
    bool is_fault_of_system;
} Member;

typedef struct {
    _Atomic size_t users;
    const ArchiveReader *archive;
    ARRAY_OF(Member) members;
    size_t held_bytes;  // The members that have been read have this many bytes.
    size_t other_bytes; // This many of them are in members that are no images.
    bool has_image, has_several_images, may_have_sidecars;
    // The images only share a key because their names have dots, as cat.1.jpg and cat.2.jpg do.
    bool has_unrelated_images;
    bool continues_key; // The sample before it had the same key, and was full.
} Sample;

// Returns the dot and the field that a member which is no image has beside a result.
const char *ending_of(const Member *member);
// Whether the member, which is no image, belongs to this image of the sample.
bool goes_with(const Sample *sample, const Member *member, const Member *image);
// Returns false, and reports the fault, if the member cannot be used.
bool check_member(const Member *member, Report *report);
// Frees the sample once each of its users has called this. `sample` may be NULL.
void sample_release(Sample *sample);

// The caller sets the members up to `archive`, and the others start as zero.
typedef struct {
    const char *path;
    const char *mask_field, *dropped_fields; // Either may be NULL.
    bool only_lists;                         // No member's bytes are wanted.
    bool keeps_others;                       // The members that are no images are wanted too.
    size_t max_member_bytes;
    ArchiveReader *archive;

    MemberHeader next; // This header has been read, and belongs to the next sample.
    bool has_next, continues_key, is_at_end;
} SampleReader;

// Returns whether the run would miss this member, which is no image, if its image did not get it.
bool is_needed_by_image(const SampleReader *reader, const Member *member);

// Returns the next sample, with one user. Returns NULL at the end of the archive, and if that is
// damaged.
Sample *read_sample(SampleReader *reader, Report *report);
