// A file format, described once. Each folder here registers its own, and nothing else lists them.
#pragma once

#include "base/registry.h"
#include "codec/metadata.h"
#include "codec/options.h"
#include "exec/executor.h"
#include "kernels/drawrects.h"

typedef struct Codec Codec;
typedef struct ColourConversion ColourConversion;
struct Jpeg2000Cell;

typedef struct {
    size_t width, height;
} Size;

// An open input: its bytes, and what its headers say. The bytes must outlive it.
typedef struct Source {
    Bytes file;
    ReadOptions options;
    const Codec *codec;
    Shape shape;             // This is the shape as stored.
    Orientation orientation; // Applying this makes the image upright.
    Metadata metadata;
    // This is NULL unless the colours are converted to sRGB as they are decoded.
    ColourConversion *colour;
    // This is NULL unless the mask comes from a file of its own, as mask_file.h describes.
    const struct Source *mask;
    // With `palette_index`, the file would give indices into this many colours. It is 0 otherwise.
    size_t palette_size;
    bool palette_has_alpha;
    bool has_masked_nodata;  // The colours of a palette have a mask in place of the no-data index.
    const char *compression; // This optional word names how the pixels are stored, for `info`.
    size_t page_count;       // It counts true pages or frames, and is at least 1.
    size_t other_part_count; // The file has so many more pages, overviews, previews and labels.
    // With PAGE_FIRST, a file of many pages gives this. It spares later sources the search for
    // their page.
    Bytes page_index;
    const Size *overviews; // These are the smaller levels of this page, the largest first.
    size_t overview_count;
    // Bit N is set if level N + 1 lacks tiles in places where the full picture has them.
    uint64_t overviews_with_holes;
    Size full_size; // This is the size of level 0 as stored. `shape` is that of the level read.
    ScanCorner scan_corner;
    // If the page is an overview of the file's first, this is the size of that. It is 0 otherwise.
    Size first_page_size;
    struct SourceBlock *blocks; // source_alloc has given these.
    size_t heap_bytes;          // Decoding on the host takes this much outside the arenas.
    // A decoder may share its work with up to `max_helpers` threads, each of which takes
    // `helper_bytes` more.
    size_t helper_bytes, max_helpers;
    // `open` leaves the parsed headers here, for the same codec's other hooks.
    _Alignas(max_align_t) unsigned char parsed[1024];
} Source;

// Returns zeroed memory that lives until the source is closed, or NULL if memory is short.
void *source_alloc(Source *source, size_t count, size_t size, Report *report);
// Returns a copy of the text in such memory, with a NUL after it.
const char *source_keep_text(Source *source, const char *text, size_t length, Report *report);
// Returns the source's bands for the codec to describe. The first call makes them, with a scale of
// 1 and nothing else, so the shape and the roles must be final by then.
Band *source_bands(Source *source, Report *report);

static inline size_t decoder_heap_bytes(const Source *source, size_t threads) {
    return source->heap_bytes + min_size(threads - 1, source->max_helpers) * source->helper_bytes;
}

static inline void *parsed_headers(const Source *source) {
    return (void *)source->parsed;
}

// Gives a source's parsed headers as the codec's own type. A type that is too large won't compile.
#define PARSED(source, Type)                                                                       \
    ((Type *)parsed_headers(source) +                                                              \
     0 * sizeof(char[sizeof((source)->parsed) >= sizeof(Type) ? 1 : -1]))

// An encoded file consists of these parts in order. They lie in the host's arena, or in `heap`.
typedef struct {
    const Bytes *parts;
    size_t part_count;
    void *heap; // The caller frees it, also after a failure.
    // Counting sets these to what encoding takes outside the arenas. The scratch is free again
    // before the next file is encoded.
    size_t heap_bytes, scratch_bytes;
} EncodedFile;

static inline size_t encoded_size(const EncodedFile *file) {
    size_t size = 0;
    for (size_t i = 0; i < file->part_count; i++)
        size += file->parts[i].size;
    return size;
}

// An edit replaces `removed` bytes at `offset` in a file with `added`, which is from malloc.
typedef struct {
    size_t offset, removed;
    Bytes added;
} FileEdit;

// How a file is best read from top to bottom.
typedef struct {
    // Each strip but the last has a multiple of this many rows. It is 0 if the file cannot be read
    // in strips.
    size_t rows;
    // If this is not 0, the image is stored in cells of this width that are `rows` high, and any
    // cell can be read without the others.
    size_t cell_width;
    // If this is not 0, a checksum follows every so many rows, and reading has to go on to the
    // next.
    size_t checked_rows;
    size_t heap_bytes;    // The reader takes this much.
    bool is_faster_whole; // Strips pay only if they spare decoding much of the image.
    bool gpu_reads_cells, gpu_reads_strips; // These say what `read_on_gpu` takes, if anything.
    bool has_lossless_cells;                // A stored cell may be as large as its pixels.
    bool has_jpeg2000_cells; // The GPU gets them from `find_jpeg2000`, and not `read_on_gpu`.
} StripPlan;

// A codec's own type starts with this one.
typedef struct StripReader StripReader;
struct StripReader {
    // Fills `strip`, in host memory, with the rows from `top` on. They follow the last strip, or
    // lie anywhere below it if the file has cells.
    void (*read)(StripReader *reader, Executor *host, size_t top, const Image *strip);
    void (*close)(StripReader *reader);
    // This optional hook has a GPU fill the window whose corner is given. If it returns false, or
    // the GPU fails later, `read` takes the whole strip.
    bool (*read_on_gpu)(StripReader *reader, Executor *exec, size_t worker, size_t left, size_t top,
                        const Image *window);
    // This optional hook describes the cell with this corner. If it returns false, `read` takes it.
    bool (*find_jpeg2000)(StripReader *reader, size_t worker, size_t left, size_t top,
                          struct Jpeg2000Cell *cell);

    // For a file with cells, the caller may set the column at which strips start, and a flag for
    // each cell of the next strip, in reading order. A cell that is not wanted may stay unwritten.
    size_t left;
    const bool *is_wanted;
};

// The images that a format holds. Types and channel counts are sets, with a bit for each member.
typedef struct {
    unsigned types, channels;
    size_t max_side, max_bytes;
} Capacity;

#define ONLY(member) (1U << (member))
#define EVERY (~0U)

struct Codec {
    const char *name;                    // It is in lower case, and is the extension of outputs.
    const char *title;                   // This is the name as its standard spells it.
    const char *const *other_extensions; // This optional list ends with NULL.
    int rank;                            // Lower ranks are listed first, and preferred as defaults.

    bool (*has_signature)(Bytes file);
    bool has_weak_signature; // Other files may start the same way, so this format is tried last.
    // This optional hook returns the bytes that follow the file at the start of `bytes`. Their
    // `data` is NULL if its end cannot be found.
    Bytes (*after_end)(Bytes bytes);
    // Parses the headers. It allocates nothing for the pixels, and ends with check_stated_size. A
    // codec with overviews gets ready to decode the options' level, but describes the full picture.
    bool (*open)(Source *source, Report *report);
    bool opens_file_itself; // It goes by the options' path, so the bytes need not be read for it.
    // Fills `image`, which has the stored shape, on a CPU executor.
    void (*decode)(Executor *host, const Source *source, const Image *image);
    // These are optional. Decoding may fail as FAILURE_DECLINED, which leaves the file to `decode`.
    bool (*decodes_on_gpu)(const Source *source);
    void (*decode_on_gpu)(Executor *exec, const Source *source, const Image *image);
    // A codec has both of these or neither. The first returns the area that has to be decoded for
    // the pixels of `wanted` to be right. The second fills a new image with that area, in place of
    // `decode` or `decode_on_gpu`, and finds the same damage as they do.
    Area (*cover_area)(const Source *source, Area wanted);
    void (*decode_area)(Executor *exec, const Source *source, Area covered, const Image *image);

    // A codec has both of these or neither. `open_strips` returns NULL on failure.
    StripPlan (*plan_strips)(const Source *source, size_t threads);
    StripReader *(*open_strips)(const Source *source, Executor *host);
    // The same holds for these. Their reader works on a GPU executor, also while counting, in
    // strips of up to `rows`. It may fail as FAILURE_DECLINED, which leaves the whole file to the
    // reader above.
    bool (*streams_on_gpu)(const Source *source);
    StripReader *(*open_strips_on_gpu)(const Source *source, Executor *exec, size_t rows);
    // This optional hook serves source_count_pages. Without it, `page_count` is the answer.
    size_t (*count_pages)(const Source *source);
    bool has_pages;
    // It holds up to MAX_BANDS, and `open` sets their roles. In any other format the channels are
    // grey or RGB, and then alpha.
    bool holds_bands;

    // A format that is written has one of these two. `files` start zeroed. The images lie in host
    // memory, unless the optional `encodes_on_gpu` accepted them.
    void (*encode_one)(Executor *exec, const WriteOptions *options, const Metadata *metadata,
                       const Image *image, EncodedFile *file);
    void (*encode_all)(Executor *exec, const WriteOptions *options, const Metadata *metadata,
                       const Image *images, size_t count, EncodedFile *files);
    bool (*encodes_on_gpu)(const WriteOptions *options, Shape shape, Roles roles);
    // This optional hook returns the set of each WriteOption that counts under these settings.
    unsigned (*heeded_options)(const WriteOptions *options);
    // Results that would keep a format that is not written get the one of this name, if any.
    const char *stand_in;
    Capacity capacity;
    unsigned default_types; // These sample types are written in this format when none is chosen.
    bool takes_previews;    // A table of sums that the format cannot hold is stretched to fit.
    bool drops_alpha;       // It takes images with alpha, but does not store the alpha.
    bool is_lossy;          // It has no way to keep samples exactly.
    // This optional hook says whether these options make another format lossy.
    bool (*is_made_lossy)(const WriteOptions *options);
    bool holds_mask;         // It stores a mask, which its readers apply.
    bool appends_mask;       // It stores a mask after the picture, where few readers look for it.
    bool holds_descriptions; // Its own tags hold a place, no-data and what bands are.
    size_t max_palette_size; // This is 0 if it cannot store indices with their palette.
    bool holds_palette_alpha;
    bool omits_opaque_alpha, stores_grey_as_rgb, stores_f32;
    bool states_maxval; // Its header can say that white is less than the type's greatest value.
    // Gives the edit that brings the metadata of `old` into a file that this codec has just written
    // in its place, and warns of what is lost. Without this hook, all is taken to be lost.
    void (*carry_over)(const Source *old, Shape shape, const Metadata *metadata,
                       const WriteOptions *options, FileEdit *edit, Report *report);
    // This optional hook mends the offsets in a file that is about to get such an edit.
    void (*follow_edit)(const EncodedFile *file, Roles roles, const FileEdit *edit);
    bool holds_only_pixels;
    // This optional hook raises the options that the user has not chosen, so that a result in this
    // format loses no more than `source`, which has the same format, had lost.
    void (*match_quality)(const Source *source, bool is_in_place, WriteOptions *options);
    // This optional hook warns if one of the format's extensions suggests other pixels than these.
    void (*check_extension)(const char *extension, Shape shape, Report *report);
};

#define REGISTER_CODEC(codec) REGISTER_IN(ncv_codecs, Codec, codec)

// These are sorted by rank, and end with NULL.
extern const Codec *all_codecs[];
extern const char *writable_format_names[];

// The extension has no dot, and any letter case. Returns NULL if no format has it.
const Codec *codec_for_extension(const char *extension);

// `codec` may be NULL.
static inline bool codec_is_writable(const Codec *codec) {
    return codec && (codec->encode_one || codec->encode_all);
}

// Returns the format of results that keep this one, or NULL if they cannot. `codec` may be NULL.
static inline const Codec *codec_to_keep(const Codec *codec) {
    if (codec && codec->stand_in)
        return codec_for_extension(codec->stand_in);
    return codec_is_writable(codec) ? codec : NULL;
}

// These return lists for messages, such as "png, pfm or npy", and "PNG, JPEG and PSD".
const char *list_of_writable_formats(void);
const char *list_of_readable_formats(void);
