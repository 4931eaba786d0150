// An archive as the images that it stands for.
#pragma once

#include "archive/sample.h"
#include "inputs/inputs.h"

// A run says each of these things once, however many archives it reads. They start as false.
typedef struct {
    _Atomic bool of_several_images, of_unwritten_members;
} Told;

// The caller sets the first four members, and `only_lists` and `max_member_bytes` of the reader.
// The rest starts as zero.
typedef struct {
    const Job *job;
    const Gathered *gathered;
    const Input *archive;
    Told *told; // If it is NULL, nothing is said.
    SampleReader reader;
    Sample *sample; // The last image is in this.
    size_t next_member;
    size_t image_count; // This many have been given out.
    // A stray is a member that belongs to no image. The examples are empty until there is one.
    size_t stray_count;
    char first_stray[256], first_unread_picture[256];
    // These are the first keys of images, and of the strays that an image would need.
    Names image_keys, stray_keys;
    Names stray_sidecar_keys; // These are in lower case.
    // The archive is searched for slides only once a member could belong to one.
    enum {
        SLIDES_UNSEARCHED,
        SLIDES_KNOWN,
        SLIDES_UNKNOWN
    } slides;
    Names members_of_slides;
} ArchiveInput;

// Close it also after a failure.
bool archive_input_open(ArchiveInput *images, Report *report);
// Its samples must have no other users any more.
void archive_input_close(ArchiveInput *images);

// Returns the next image that the run is to take. At the end it returns NULL, and reports what was
// damaged or passed over.
const Member *next_image(ArchiveInput *images, Report *report);
// Returns the member as an input, which lives as long as the sample.
Input member_as_input(const ArchiveInput *images, const Member *member);
// Returns the member that is the image's mask, or fails and returns NULL.
const Member *mask_in_sample(const Sample *sample, const Member *image, const char *field,
                             Report *report);

// Whether the archive comes from standard input or another pipe.
bool is_read_only_once(const Input *archive);

// Appends each input that is a file to `images`, and each image of those that are archives, whose
// `image_count` it sets. What is wrong with an archive is reported when it is read again.
bool list_images(const Job *job, const Gathered *gathered, InputList *inputs, InputList *images,
                 Report *report);
// Fails if a member that the user has named was in no archive.
bool check_members_found(const Gathered *gathered, Report *report);
