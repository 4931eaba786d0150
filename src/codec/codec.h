// A file format, described once. Each folder here registers its own, and nothing else lists them.
#pragma once

#include "base/registry.h"
#include "codec/metadata.h"
#include "codec/options.h"
#include "exec/executor.h"

typedef struct Codec Codec;

// An open input: its bytes, and what its headers say. The bytes outlive it.
typedef struct {
    Bytes file;
    ReadOptions options;
    const Codec *codec;
    Shape shape;             // as stored
    Orientation orientation; // what makes it upright
    Metadata metadata;
    size_t heap_bytes; // what decoding on the host takes outside the arenas
    // A decoder that shares its work takes so much more for each of up to so many further threads.
    size_t helper_bytes, max_helpers;
    // What `open` parsed, for the same codec's other hooks.
    _Alignas(max_align_t) unsigned char parsed[1024];
} Source;

static inline size_t decoder_heap_bytes(const Source *source, size_t threads) {
    return source->heap_bytes + min_size(threads - 1, source->max_helpers) * source->helper_bytes;
}

static inline void *parsed_headers(const Source *source) {
    return (void *)source->parsed;
}

// A source's parsed headers, as the codec's own type. One that does not fit fails to compile.
#define PARSED(source, Type)                                                                       \
    ((Type *)parsed_headers(source) +                                                              \
     0 * sizeof(char[sizeof((source)->parsed) >= sizeof(Type) ? 1 : -1]))

// The file is its parts in order. They lie in the host's arena, or in `heap`.
typedef struct {
    const Bytes *parts;
    size_t part_count;
    void *heap; // for the caller to free, also after a failure
    // Set while counting: the most that encoding takes outside the arenas. The second is free again
    // before the next file is encoded.
    size_t heap_bytes, passing_bytes;
} EncodedFile;

static inline size_t encoded_size(const EncodedFile *file) {
    size_t size = 0;
    for (size_t i = 0; i < file->part_count; i++)
        size += file->parts[i].size;
    return size;
}

// Puts `added`, which is from malloc, in place of some bytes of a file.
typedef struct {
    size_t offset, removed;
    Bytes added;
} FileEdit;

// How a file is best read from top to bottom.
typedef struct {
    size_t rows;       // each strip but the last has a multiple of these; 0 if it cannot be read so
    size_t heap_bytes; // what the reader takes
    // What `read_on_gpu` takes, if anything: tiles of this width that are `rows` high, or strips.
    size_t tile_width;
    bool gpu_reads_strips;
    bool has_lossless_tiles; // which may be as large as their pixels
} StripPlan;

// A codec's own type starts with this one.
typedef struct StripReader StripReader;
struct StripReader {
    // Fills `strip`, in host memory, with the rows from `top` on, which follow the last strip.
    void (*read)(StripReader *reader, Executor *host, size_t top, const Image *strip);
    void (*close)(StripReader *reader);
    // Optional: has a GPU fill the window that lies at this place. After false, or a failure that
    // comes later, `read` takes its strip.
    bool (*read_on_gpu)(StripReader *reader, Executor *exec, size_t worker, size_t left, size_t top,
                        const Image *window);
};

// The images that a format holds. Types and channel counts are sets, with a bit for each member.
typedef struct {
    unsigned types, channels;
    size_t max_side, max_bytes;
} Capacity;

#define ONLY(member) (1U << (member))
#define EVERY (~0U)

struct Codec {
    const char *name;                    // in lower case; also the extension that outputs get
    const char *title;                   // as its standard spells it
    const char *const *other_extensions; // ended by NULL; may be NULL
    int rank; // lower ranks are listed first, and are preferred as defaults

    bool (*has_signature)(Bytes file);
    bool has_weak_signature; // other files may start so too, so it is tried last
    // Parses the headers. It allocates nothing for the pixels, and ends with check_stated_size.
    bool (*open)(Source *source, Report *report);
    // Fills `image`, which has the stored shape, on a CPU executor.
    void (*decode)(Executor *host, const Source *source, const Image *image);
    // Optional. Decoding may still fail as FAILURE_DECLINED, which leaves this file to `decode`.
    bool (*decodes_on_gpu)(const Source *source);
    void (*decode_on_gpu)(Executor *exec, const Source *source, const Image *image);

    // Optional, both or neither. `open_strips` gives NULL on failure.
    StripPlan (*plan_strips)(const Source *source, size_t threads);
    StripReader *(*open_strips)(const Source *source, Executor *host);
    // Optional, both or neither: a reader that works on a GPU executor, in strips of up to `rows`,
    // also while counting. It may fail as FAILURE_DECLINED, which leaves the whole file to the
    // other.
    bool (*streams_on_gpu)(const Source *source);
    StripReader *(*open_strips_on_gpu)(const Source *source, Executor *exec, size_t rows);
    // Optional: see source_count_pages. Without it, a file holds one picture.
    size_t (*count_pages)(const Source *source);
    bool has_pages;
    bool is_new; // release 0.1.0 passed over its files in a folder

    // A format that is written has one of these two. `files` start zeroed. The images lie in host
    // memory, unless `encodes_on_gpu` accepted them.
    void (*encode_one)(Executor *exec, const WriteOptions *options, const Metadata *metadata,
                       const Image *image, EncodedFile *file);
    void (*encode_all)(Executor *exec, const WriteOptions *options, const Metadata *metadata,
                       const Image *images, size_t count, EncodedFile *files);
    bool (*encodes_on_gpu)(const WriteOptions *options, Shape shape); // optional
    Capacity capacity;
    unsigned default_types; // written in this format, if it holds them, when none is chosen
    bool takes_previews;    // a table of sums that it cannot hold is stretched to fit
    bool drops_alpha;       // it takes images with alpha, but cannot hold that
    bool omits_opaque_alpha, stores_grey_as_rgb, stores_f32;
    bool states_maxval; // its header can say that white is less than the type's greatest value
    // For editing in place: an edit that brings the metadata of `old` into a file that this codec
    // has just written, with warnings for what is lost. Without it, all is taken to be lost.
    void (*carry_over)(const Source *old, Shape shape, const WriteOptions *options, FileEdit *edit,
                       Report *report);
    bool holds_only_pixels;
    // Optional: warns if one of its extensions promises other pixels than these.
    void (*check_extension)(const char *extension, Shape shape, Report *report);
};

#define REGISTER_CODEC(codec) REGISTER_IN(ncv_codecs, Codec, codec)

// By rank, and ended by NULL.
extern const Codec *all_codecs[];
extern const char *writable_format_names[];

// In any letter case, without the dot. NULL if no format has it.
const Codec *codec_for_extension(const char *extension);

// Takes NULL too.
static inline bool codec_is_writable(const Codec *codec) {
    return codec && (codec->encode_one || codec->encode_all);
}

// For messages: "png, pfm or npy", and "PNG, JPEG and PSD".
const char *list_of_writable_formats(void);
const char *list_of_readable_formats(void);
