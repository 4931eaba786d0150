// A pack that is one NPY array of all results, with their inputs' names in a text file beside it,
// and perhaps a second array of their masks. Its parcels hold NPY files.
#include "base/memory_stream.h"
#include "base/text.h"
#include "outputs/packs/pack.h"

enum {
    HEADING_BYTES = 128, // The NPY encoder's heading always has this length, with room to spare.
};

// These are in the order in which the files are put in place, so an array is never without the
// rest.
typedef enum {
    FILE_OF_NAMES,
    FILE_OF_MASKS,
    FILE_OF_IMAGES,
    FILE_COUNT,
} StackFile;

typedef struct {
    Pack pack;
    char names_path[PATH_MAX];
    const char *paths[FILE_COUNT];
    Destination files[FILE_COUNT];
    char headings[FILE_COUNT][HEADING_BYTES + 1]; // These are the headings of the first results.
    size_t count;
} StackPack;

static bool check(Pack *pack) {
    StackPack *stack = (StackPack *)pack;
    snprintf(stack->names_path, PATH_MAX, "%.*s.txt", (int)(path_suffix(pack->path) - pack->path),
             pack->path);
    stack->paths[FILE_OF_NAMES] = stack->names_path;
    stack->paths[FILE_OF_MASKS] = pack->request->masks_out;
    stack->paths[FILE_OF_IMAGES] = pack->path;
    bool is_finished = true;
    for (StackFile file = 0; file < FILE_COUNT; file++)
        is_finished &= !stack->paths[file] || pack_check_file(pack, stack->paths[file]);
    return is_finished;
}

static bool append(void *destination, Bytes bytes) {
    return write_parts(((Destination *)destination)->temporary.descriptor,
                       &(EncodedFile){.parts = &bytes, .part_count = 1}, AT_POSITION);
}

static bool open_file(StackPack *stack, StackFile file) {
    Report *report = &stack->pack.report;
    Destination *destination = &stack->files[file];
    *destination = pack_destination(&stack->pack, stack->paths[file]);
    // The user has not named this file, so it may be another's.
    destination->is_named = file != FILE_OF_NAMES;
    return destination_check(destination, NULL, report) && destination_begin(destination, report);
}

static bool copy_heading(void *heading, Bytes bytes) {
    return memcpy(heading, bytes.data, bytes.size);
}

// Puts a heading into words, such as "64x48 with 3 channels of uint8".
static const char *described(const char *heading, char words[HEADING_BYTES]) {
    const char *type = strchr(memchr(heading, ':', HEADING_BYTES), '\'') + 2;
    char *next = strchr(type, '(');
    size_t height = strtoul(next + 1, &next, 10), width = strtoul(next + 1, &next, 10);
    size_t channels = *next == ',' ? strtoul(next + 1, NULL, 10) : 1;
    snprintf(words, HEADING_BYTES, "%zux%zu with %zu channel%s of %s%d", width, height, channels,
             channels == 1 ? "" : "s",
             *type == 'f'   ? "float"
             : *type == 'u' ? "uint"
                            : "int",
             8 * (type[1] - '0'));
    return words;
}

// The first result's heading is written too, to keep the place of the array's.
static void add_array(StackPack *stack, const Parcel *parcel, const ParcelEntry *entry) {
    Report *report = &stack->pack.report;
    StackFile file = entry->is_mask ? FILE_OF_MASKS : FILE_OF_IMAGES;
    char heading[HEADING_BYTES + 1] = "", *first = stack->headings[file];
    char words[2][HEADING_BYTES];
    size_t skipped = *first ? HEADING_BYTES : 0;
    if (!parcel_read(parcel, (Extent){entry->extent.start, HEADING_BYTES}, copy_heading, heading))
        fail_to_write(stack->paths[file], report);
    else if (!*first && open_file(stack, file))
        memcpy(first, heading, HEADING_BYTES);
    if (!failed(report) && memcmp(first, heading, HEADING_BYTES) != 0)
        fail_at(
            report, stack->paths[file], 0,
            "it is not written, since the first result is %s, but that of %s is %s; make all results alike with `convert --channels 3` and `resize --size`",
            described(first, words[0]), entry_name_in(parcel, entry), described(heading, words[1]));
    if (!failed(report) &&
        !parcel_read(parcel, (Extent){entry->extent.start + skipped, entry->extent.size - skipped},
                     append, &stack->files[file]))
        fail_to_write(stack->paths[file], report);
}

static void write_parcel(Pack *pack, const Parcel *parcel) {
    StackPack *stack = (StackPack *)pack;
    Report *report = &pack->report;
    if (!stack->count && !open_file(stack, FILE_OF_NAMES))
        return;
    MemoryStream lines;
    FILE *out = memory_stream_open(&lines);
    for (const ParcelEntry *entry = parcel->entries.items;
         out && entry < parcel->entries.items + parcel->entries.count && !failed(report); entry++) {
        add_array(stack, parcel, entry);
        if (entry->is_mask)
            continue;
        stack->count++;
        put_escaped(entry_name_in(parcel, entry), false, out);
        fputc('\n', out);
    }
    if (!memory_stream_close(out, &lines))
        fail_out_of_memory(report);
    else if (!failed(report) &&
             !append(&stack->files[FILE_OF_NAMES], (Bytes){(uint8_t *)lines.bytes, lines.size}))
        fail_to_write(stack->names_path, report);
    free(lines.bytes);
}

// The number of results goes in front of the shape, and takes the place of some of the padding.
static void write_heading(StackPack *stack, StackFile file) {
    char *heading = stack->headings[file], count[32];
    char *shape = (char *)memchr(heading, '(', HEADING_BYTES) + 1;
    size_t length = (size_t)snprintf(count, sizeof count, "%zu, ", stack->count);
    memmove(shape + length, shape, (size_t)(heading + HEADING_BYTES - 1 - shape) - length);
    memcpy(shape, count, length);
    if (!write_parts(
            stack->files[file].temporary.descriptor,
            &(EncodedFile){.parts = &(Bytes){(uint8_t *)heading, HEADING_BYTES}, .part_count = 1},
            0))
        fail_to_write(stack->paths[file], &stack->pack.report);
}

static void commit(Pack *pack) {
    StackPack *stack = (StackPack *)pack;
    Report *report = &pack->report;
    if (!stack->count)
        fail_at(report, pack->path, 0,
                "it is not written, since there are no results to give it a shape");
    for (StackFile file = 0; file < FILE_COUNT && !failed(report); file++) {
        if (stack->paths[file] && file != FILE_OF_NAMES)
            write_heading(stack, file);
        if (stack->paths[file] && !failed(report))
            pack_end_file(pack, &stack->files[file]);
    }
    if (!failed(report))
        destinations_commit(stack->files, FILE_COUNT, report);
    for (StackFile file = FILE_COUNT; file-- > 0 && !failed(report);)
        if (stack->paths[file])
            names_add(&pack->written, span_of(stack->paths[file]), report);
}

static void release(Pack *pack) {
    for (StackFile file = 0; file < FILE_COUNT; file++)
        destination_discard(&((StackPack *)pack)->files[file]);
}

const PackKind stack_pack = {.size = sizeof(StackPack),
                             .check = check,
                             .write = write_parcel,
                             .commit = commit,
                             .release = release};
