// An archive of any kind, and the JSON and the geometry of a sample.
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "archive/geometry.h"
#include "outputs/packs/sample_json.h"
#include "target.h"

static void update_json(Bytes old, Report *report) {
    const Frame frame = {.whole = {.width = 12, .height = 345}, .name = {.x = 6, .y = 78}};
    ByteArray once = {0}, twice = {0};
    if (update_sample_json(&once, old, &frame, true, report))
        require(update_sample_json(&twice, bytes_in(&once), &frame, true, report) &&
                    once.count == twice.count && memcmp(once.items, twice.items, once.count) == 0,
                "a sample's JSON that is true stays as it is");
    free(once.items);
    free(twice.items);
}

static void look_for_geometry(Bytes input) {
    static const char *const names[] = {"a.txt", "a.json", "a.xml", "a.npy"};
    uint8_t *bytes = calloc(input.size + 1, 1);
    memcpy(bytes, input.data, input.size);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        geometry_in(&(Member){.header = {.name = names[i], .size = input.size}, .bytes = bytes}, 4,
                    2);
    free(bytes);
}

static void read_members(const Sample *sample) {
    for (const Member *member = sample->members.items;
         member < sample->members.items + sample->members.count; member++) {
        if (member->fault || member->bytes)
            continue;
        uint8_t *bytes = malloc(member->header.size + 1);
        archive_read_late(sample->archive, &member->header, bytes, &(Report){0});
        free(bytes);
    }
}

static void read_archive(Bytes input, Report *report) {
    update_json(input, report);
    look_for_geometry(input);
    int descriptor = memfd_create("archive", 0);
    require(write(descriptor, input.data, input.size) == (ssize_t)input.size,
            "the input is stored");
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    SampleReader reader = {.path = path,
                           .mask_field = "seg.png",
                           .keeps_others = true,
                           .max_member_bytes = 1 << 20,
                           .archive = archive_open(path, (Bytes){0}, report)};
    for (Sample *sample; reader.archive && (sample = read_sample(&reader, report));
         sample_release(sample))
        read_members(sample);
    archive_close(reader.archive);
    close(descriptor);
}

FUZZ_TARGET(archives, read_archive);
