// WebP is read and written through libwebp.
#include <errno.h>
#include <webp/decode.h>
#include <webp/demux.h>
#include <webp/encode.h>
#include <webp/mux.h>

#include "codec/encode.h"
#include "codec/exif.h"
#include "codec/flaws.h"
#include "codec/icc.h"
#include "codec/joined.h"
#include "codec/raster.h"

enum {
    // These are the most bytes that libwebp takes for each pixel, which is what it takes for noise.
    DECODING_BYTES = 9,
    LOSSY_BYTES = 26,
    FINE_LOSSY_BYTES = 34, // when the quality is above FINE_QUALITY
    // This also applies to a lossy image with alpha, since alpha is always lossless.
    LOSSLESS_BYTES = 48,
    // The finished file may keep this many of the encoder's bytes for each pixel.
    RESULT_BYTES = 5,
    FINE_QUALITY = 90,
    // The lossless encoder has a histogram for each block of pixels, up to a fixed number of them.
    HISTOGRAM_BYTES = 256,
    MAX_HISTOGRAMS_BYTES = 20 << 20,
    ENCODER_STATE_BYTES = 1 << 20,
    FORMAT_LOSSLESS = 2, // This is a value of WebPBitstreamFeatures.format.
};

typedef struct {
    bool is_animated, is_lossless;
} Webp;

static bool has_signature(Bytes file) {
    return HAS_AT(file, 0, "RIFF") && HAS_AT(file, 8, "WEBP");
}

static Bytes after_end(Bytes bytes) {
    return bytes_from(bytes, 8 + (size_t)little_endian_at(bytes, 4, 4));
}

// The demuxer and the animation decoder return no status, so only errno shows that memory was
// short.
static bool fail_with(VP8StatusCode status, Report *report) {
    if (status == VP8_STATUS_OUT_OF_MEMORY || errno == ENOMEM)
        return fail_out_of_memory(report);
    return status == VP8_STATUS_NOT_ENOUGH_DATA || status == VP8_STATUS_SUSPENDED
               ? fail_truncated(report, "webp")
               : fail_corrupt(report, "webp", "libwebp cannot decode it");
}

// libwebp's initialisers fail only when the library's version does not match its headers.
static bool is_same_version(bool is_initialised, Report *report) {
    return is_initialised ||
           fail(report,
                "this libwebp is not the version that ncvtool was built for; build it again");
}

// Returns the payload of the first chunk with this name. It points into the file.
static Bytes chunk_named(const WebPDemuxer *demuxer, const char *name) {
    WebPChunkIterator found;
    Bytes chunk = WebPDemuxGetChunk(demuxer, name, 1, &found)
                      ? (Bytes){found.chunk.bytes, found.chunk.size}
                      : (Bytes){0};
    WebPDemuxReleaseChunkIterator(&found);
    return chunk;
}

// Returns whether the first frame of an animation is lossless.
static bool starts_lossless(const WebPDemuxer *demuxer) {
    WebPIterator frame;
    WebPBitstreamFeatures features;
    bool is_lossless =
        WebPDemuxGetFrame(demuxer, 1, &frame) &&
        WebPGetFeatures(frame.fragment.bytes, frame.fragment.size, &features) == VP8_STATUS_OK &&
        features.format == FORMAT_LOSSLESS;
    WebPDemuxReleaseIterator(&frame);
    return is_lossless;
}

static bool open_webp(Source *source, Report *report) {
    Bytes file = source->file;
    if (file.size < 8 + (size_t)little_endian_at(file, 4, 4))
        return fail_truncated(report, "webp");
    if (!check_not_joined(after_end(file), report))
        return false;
    errno = 0;
    WebPBitstreamFeatures features;
    VP8StatusCode status = WebPGetFeatures(file.data, file.size, &features);
    WebPDemuxer *demuxer =
        status == VP8_STATUS_OK ? WebPDemux(&(WebPData){file.data, file.size}) : NULL;
    if (!demuxer)
        return fail_with(status, report);
    bool is_animated = features.has_animation;
    bool is_lossless = is_animated ? starts_lossless(demuxer) : features.format == FORMAT_LOSSLESS;
    *PARSED(source, Webp) = (Webp){.is_animated = is_animated, .is_lossless = is_lossless};
    source->page_count = max_size(WebPDemuxGetI(demuxer, WEBP_FF_FRAME_COUNT), 1);
    source->compression = is_lossless ? "lossless" : "lossy";
    // An animation always gets alpha, because its first frame need not cover the canvas.
    source->shape = (Shape){(size_t)features.width, (size_t)features.height,
                            features.has_alpha || is_animated ? 4 : 3, SAMPLE_U8};
    source->heap_bytes =
        source->shape.width * source->shape.height * (is_animated ? 2 : 1) * DECODING_BYTES;
    source->metadata.profile = profile_from_icc(chunk_named(demuxer, "ICCP"), source->shape);
    Bytes exif = chunk_named(demuxer, "EXIF");
    if (exif.size && !source->options.ignore_orientation)
        source->orientation =
            exif_orientation(HAS_AT(exif, 0, "Exif") ? bytes_from(exif, 6) : exif, report);
    WebPDemuxDelete(demuxer);
    return check_stated_size(source, 0, 0, report);
}

static void stay_lossless(const Source *source, bool is_in_place, WriteOptions *options) {
    (void)is_in_place;
    if (PARSED(source, const Webp)->is_lossless && !options->has_chosen_quality)
        options->lossless_webp = true;
}

static void decode_first_frame(Executor *host, Bytes file, const Image *image) {
    WebPAnimDecoder *decoder = WebPAnimDecoderNew(&(WebPData){file.data, file.size}, NULL);
    WebPAnimInfo info;
    uint8_t *pixels = NULL;
    if (decoder && WebPAnimDecoderGetInfo(decoder, &info) &&
        info.canvas_width == image->shape.width && info.canvas_height == image->shape.height &&
        WebPAnimDecoderGetNext(decoder, &pixels, &(int){0}))
        raster_read(host, (Raster){.samples = pixels}, image);
    else
        fail_with(VP8_STATUS_BITSTREAM_ERROR, host->report);
    WebPAnimDecoderDelete(decoder);
}

static void decode_webp(Executor *host, const Source *source, const Image *image) {
    WebPDecoderConfig config;
    if (!exec_is_live(host) || !is_same_version(WebPInitDecoderConfig(&config), host->report))
        return;
    errno = 0;
    if (PARSED(source, const Webp)->is_animated) {
        decode_first_frame(host, source->file, image);
        return;
    }
    config.output.colorspace = has_extra_channel(image->shape) ? MODE_RGBA : MODE_RGB;
    config.output.is_external_memory = true;
    config.output.u.RGBA = (WebPRGBABuffer){.rgba = image->data,
                                            .stride = (int)image->pitch,
                                            .size = image->pitch * (image->shape.height - 1) +
                                                    row_bytes(image->shape)};
    VP8StatusCode status = WebPDecode(source->file.data, source->file.size, &config);
    if (status != VP8_STATUS_OK)
        fail_with(status, host->report);
}

static void fill_picture(WebPPicture *picture, const Image *image) {
    size_t channels = image->shape.channels, step = channels > 2;
    for (size_t y = 0; y < image->shape.height; y++) {
        const uint8_t *pixel = image_row(image, y);
        for (size_t x = 0; x < image->shape.width; x++, pixel += channels) {
            uint32_t alpha = has_extra_channel(image->shape) ? pixel[channels - 1] : UINT8_MAX;
            picture->argb[y * (size_t)picture->argb_stride + x] =
                alpha << 24 | (uint32_t)(pixel[0] << 16 | pixel[step] << 8 | pixel[2 * step]);
        }
    }
}

static bool add_profile(WebPData file, Bytes icc, WebPData *whole) {
    WebPMux *mux = WebPMuxCreate(&file, false);
    bool is_added =
        mux &&
        WebPMuxSetChunk(mux, "ICCP", &(WebPData){icc.data, icc.size}, false) == WEBP_MUX_OK &&
        WebPMuxAssemble(mux, whole) == WEBP_MUX_OK;
    WebPMuxDelete(mux);
    return is_added;
}

static void count_encoding(const WriteOptions *options, Shape shape, EncodedFile *file) {
    size_t pixels = shape.width * shape.height,
           bytes = options->lossless_webp || has_extra_channel(shape) ? LOSSLESS_BYTES
                   : options->jpeg_quality > FINE_QUALITY             ? FINE_LOSSY_BYTES
                                                                      : LOSSY_BYTES;
    file->heap_bytes = pixels * RESULT_BYTES;
    file->scratch_bytes = pixels * (bytes - RESULT_BYTES) + ENCODER_STATE_BYTES;
    if (options->lossless_webp)
        file->scratch_bytes += min_size(pixels * HISTOGRAM_BYTES, MAX_HISTOGRAMS_BYTES);
}

static void encode_webp(Executor *host, const WriteOptions *options, const Metadata *metadata,
                        const Image *image, EncodedFile *file) {
    Shape shape = image->shape;
    Bytes *part = single_part(host, file);
    count_encoding(options, shape, file);
    WebPConfig config;
    WebPPicture picture;
    if (!exec_is_live(host) ||
        !is_same_version(WebPConfigInit(&config) && WebPPictureInit(&picture), host->report))
        return;
    // `exact` keeps the colour of transparent pixels.
    config.lossless = config.exact = options->lossless_webp;
    config.quality = options->lossless_webp ? config.quality : (float)options->jpeg_quality;
    WebPMemoryWriter written;
    WebPMemoryWriterInit(&written);
    picture.use_argb = true;
    picture.width = (int)shape.width;
    picture.height = (int)shape.height;
    picture.writer = WebPMemoryWrite;
    picture.custom_ptr = &written;
    // Grey is stored as colour, which a profile for grey does not describe.
    Bytes icc =
        shape.channels > 2 ? icc_unpacked(&metadata->profile, shape, host->report) : (Bytes){0};
    bool is_encoded = WebPPictureAlloc(&picture) &&
                      (fill_picture(&picture, image), WebPEncode(&config, &picture));
    WebPData bare = {written.mem, written.size}, profiled = {0};
    is_encoded = is_encoded && (!icc.size || add_profile(bare, icc, &profiled));
    WebPData whole = icc.size ? profiled : bare;
    if (picture.error_code == VP8_ENC_ERROR_PARTITION0_OVERFLOW ||
        picture.error_code == VP8_ENC_ERROR_PARTITION_OVERFLOW)
        fail(host->report,
             "lossy WebP cannot hold so much detail; lower --quality, or add --lossless");
    if (is_encoded && (file->heap = array_of_zeros(whole.size, 1, host->report)))
        *part = (Bytes){memcpy(file->heap, whole.bytes, whole.size), whole.size};
    else
        fail_out_of_memory(host->report);
    free((void *)icc.data);
    WebPDataClear(&profiled);
    WebPMemoryWriterClear(&written);
    WebPPictureFree(&picture);
}

static bool is_made_lossy(const WriteOptions *options) {
    return !options->lossless_webp;
}

static unsigned heeded_options(const WriteOptions *options) {
    return WRITE_LOSSLESS | (options->lossless_webp ? 0 : WRITE_QUALITY);
}

static const Codec webp_codec = {
    .name = "webp",
    .title = "WebP",
    .rank = 46,
    .has_signature = has_signature,
    .after_end = after_end,
    .open = open_webp,
    .decode = decode_webp,
    .match_quality = stay_lossless,
    .is_made_lossy = is_made_lossy,
    .encode_one = encode_webp,
    .heeded_options = heeded_options,
    .capacity = {.types = ONLY(SAMPLE_U8),
                 .channels = EVERY,
                 .max_side = WEBP_MAX_DIMENSION,
                 .max_bytes = SIZE_MAX},
    .stores_grey_as_rgb = true,
    .omits_opaque_alpha = true,
};
REGISTER_CODEC(webp_codec);
