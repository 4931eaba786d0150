#include "jpeg2000_files.h"

#include <math.h>
#include <openjpeg-2.5/openjpeg.h>

#include "base/array.h"
#include "base/shared_library.h"
#include "codec/cursor.h"
#include "random.h"

#define FOR_EACH_FUNCTION(X, L)                                                                    \
    X(L, opj_create_compress)                                                                      \
    X(L, opj_destroy_codec)                                                                        \
    X(L, opj_encode)                                                                               \
    X(L, opj_end_compress)                                                                         \
    X(L, opj_image_create)                                                                         \
    X(L, opj_image_destroy)                                                                        \
    X(L, opj_set_default_encoder_parameters)                                                       \
    X(L, opj_setup_encoder)                                                                        \
    X(L, opj_start_compress)                                                                       \
    X(L, opj_stream_create)                                                                        \
    X(L, opj_stream_destroy)                                                                       \
    X(L, opj_stream_set_user_data)                                                                 \
    X(L, opj_stream_set_write_function)

DEFINE_SHARED_LIBRARY(opj, FOR_EACH_FUNCTION, .title = "OpenJPEG", .soname = "libopenjp2.so.7",
                      .package = "libopenjp2-7");

enum {
    MAX_ATTEMPTS = 20,
    STATES_PRECINCTS = 1,
    MARKS_PACKETS = 2,
    MARKS_HEADER_ENDS = 4,
};

typedef ARRAY_OF(uint8_t) Written;

static OPJ_SIZE_T write_bytes(void *bytes, OPJ_SIZE_T size, void *context) {
    Written *written = context;
    if (!ARRAY_RESERVE(*written, size, &(Report){0}))
        return (OPJ_SIZE_T)-1;
    memcpy(written->items + written->count, bytes, size);
    written->count += size;
    return size;
}

static int pick(uint64_t *random, int least, int most) {
    return least + (int)random_below(random, (size_t)most - (size_t)least + 1);
}

// The content is noise, hard edges, or waves with much, little or no noise.
static void paint(opj_image_comp_t *component, int kind, uint64_t *random) {
    int most = (1 << component->prec) - 1, offset = component->sgnd ? most / 2 + 1 : 0;
    double pace = 0.02 + random_fraction(random) / 3;
    for (unsigned y = 0; y < component->h; y++)
        for (unsigned x = 0; x < component->w; x++) {
            double wave = sin(x * pace) * cos(y * pace / 2), noise = random_fraction(random);
            double value = kind == 0   ? noise
                           : kind == 1 ? wave > 0.2
                                       : 0.45 + 0.45 * wave +
                                             noise * (kind == 2   ? 0.1
                                                      : kind == 3 ? 0.01
                                                                  : 0);
            component->data[y * component->w + x] = (int)(value * most) - offset;
        }
}

static opj_image_t *any_image(Shape shape, bool is_subsampled, uint64_t *random) {
    opj_image_cmptparm_t formats[MAX_CHANNELS] = {0};
    unsigned across = 1u << pick(random, 1, 2), down = 1u << pick(random, 0, 1);
    unsigned bits = 8 * (unsigned)sample_bytes(shape.type) -
                    (unsigned)(pick(random, 0, 3) ? 0 : pick(random, 1, 7));
    for (size_t i = 0; i < shape.channels; i++) {
        unsigned dx = i && is_subsampled ? across : 1, dy = i && is_subsampled ? down : 1;
        formats[i] = (opj_image_cmptparm_t){.dx = dx,
                                            .dy = dy,
                                            .w = (unsigned)divide_up(shape.width, dx),
                                            .h = (unsigned)divide_up(shape.height, dy),
                                            .prec = bits,
                                            .sgnd = sample_is_signed(shape.type)};
    }
    opj_image_t *image =
        opj.opj_image_create((unsigned)shape.channels, formats, OPJ_CLRSPC_UNSPECIFIED);
    if (!image)
        return NULL;
    image->x1 = (unsigned)shape.width;
    image->y1 = (unsigned)shape.height;
    int kind = pick(random, 0, 4);
    for (size_t i = 0; i < shape.channels; i++)
        paint(&image->comps[i], kind, random);
    return image;
}

static void choose_options(opj_cparameters_t *options, uint64_t *random) {
    opj.opj_set_default_encoder_parameters(options);
    // A tile larger than the image lets the encoder halve even the smallest images.
    options->tile_size_on = true;
    options->cp_tdx = options->cp_tdy = 1024;
    options->irreversible = pick(random, 0, 2) > 0;
    options->numresolution = pick(random, 1, 7);
    options->prog_order = (OPJ_PROG_ORDER)pick(random, OPJ_LRCP, OPJ_CPRL);
    bool has_small_blocks = pick(random, 0, 1);
    options->cblockw_init = has_small_blocks ? 1 << pick(random, 2, 6) : 64;
    options->cblockh_init = has_small_blocks ? 1 << pick(random, 2, 6) : 64;
    options->csty = pick(random, 0, 3) ? 0
                                       : pick(random, 0, 1) * MARKS_PACKETS |
                                             pick(random, 0, 1) * MARKS_HEADER_ENDS;
    if (!pick(random, 0, 2)) {
        options->csty |= STATES_PRECINCTS;
        options->res_spec = options->numresolution;
        for (int i = 0; i < options->res_spec; i++) {
            options->prcw_init[i] = 1 << pick(random, 3, 7);
            options->prch_init[i] = 1 << pick(random, 3, 7);
        }
    }
    // In the other orders, the encoder can make more tile-parts than the standard allows.
    options->tp_on = (char)(options->prog_order <= OPJ_RLCP && !pick(random, 0, 2));
    options->tp_flag = "RLC"[pick(random, 0, 2)];
    options->cp_disto_alloc = true;
    options->tcp_numlayers = pick(random, 0, 1) ? 1 : pick(random, 2, 5);
    // A last ratio of 0 keeps all the passes.
    float ratio = (float)pick(random, 2, 20);
    for (int i = 0; i < options->tcp_numlayers; i++)
        options->tcp_rates[i] = ratio * (float)(options->tcp_numlayers - i);
    if (!pick(random, 0, 2))
        options->tcp_rates[options->tcp_numlayers - 1] = 0;
}

static Bytes encode(Shape shape, uint64_t *random) {
    opj_cparameters_t options;
    choose_options(&options, random);
    bool is_subsampled = !pick(random, 0, 2);
    options.tcp_mct = (char)(shape.channels >= 3 && !is_subsampled && pick(random, 0, 3));
    Written written = {0};
    opj_image_t *image = any_image(shape, is_subsampled, random);
    opj_codec_t *codec = opj.opj_create_compress(OPJ_CODEC_J2K);
    opj_stream_t *stream = opj.opj_stream_create(4096, false);
    opj.opj_stream_set_user_data(stream, &written, NULL);
    opj.opj_stream_set_write_function(stream, write_bytes);
    bool is_done = image && codec && stream && opj.opj_setup_encoder(codec, &options, image) &&
                   opj.opj_start_compress(codec, image, stream) && opj.opj_encode(codec, stream) &&
                   opj.opj_end_compress(codec, stream);
    opj.opj_stream_destroy(stream);
    opj.opj_destroy_codec(codec);
    opj.opj_image_destroy(image);
    if (is_done)
        return (Bytes){written.items, written.count};
    free(written.items);
    return (Bytes){0};
}

// The encoder gives up on some options, such as many packets for few pixels.
Bytes cook_jpeg2000(Shape shape, uint64_t seed) {
    Bytes file = {0};
    if (shared_library_load(&opj_library, "this test", &(Report){0}))
        for (size_t i = 0; i < MAX_ATTEMPTS && !file.size; i++)
            file = encode(shape, &seed);
    return file;
}

size_t damage_jpeg2000(uint8_t *bytes, size_t size, uint64_t seed) {
    size_t packets = (size_t)((uint8_t *)memmem(bytes, size, "\xff\x93", 2) - bytes),
           steps = (size_t)((uint8_t *)memmem(bytes, size, "\xff\x5c", 2) - bytes);
    size_t kind = random_below(&seed, 8), at = packets + random_below(&seed, size - packets);
    size_t run = min_size(1 + random_below(&seed, 40), size - at);
    uint8_t bit = (uint8_t)(1 << random_below(&seed, 8));
    switch (kind) {
    case 0:
        return random_below(&seed, size);
    case 1:
        bytes[random_below(&seed, packets)] ^= bit;
        break;
    case 2:
        // This lies in the coding style or in the quantisation.
        bytes[steps - 10 + random_below(&seed, 24)] ^= bit;
        break;
    case 3:
        memset(bytes + at, 0, run);
        break;
    case 4:
        memset(bytes + at, 0xff, 1 + run / 16);
        break;
    case 5:
        for (size_t i = 0; i < run; i++)
            bytes[at + i] = (uint8_t)random_bits(&seed);
        break;
    default:
        bytes[at] ^= bit;
    }
    return size;
}
