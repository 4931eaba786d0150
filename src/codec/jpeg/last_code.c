#include "codec/jpeg/last_code.h"

#include "codec/jpeg/errors.h"
#include "codec/jpeg/segments.h"
#include "codec/jpeg/tables.h"
#include "codec/jpeg/walk.h"

// This describes a scan of any sampling and colour space, which a JpegLayout cannot.
typedef struct {
    JpegCode codes[MAX_COMPS_IN_SCAN][2];
    size_t blocks[MAX_COMPS_IN_SCAN]; // each component's blocks per MCU
    size_t components, mcus;
    Bytes coded;
} AnyScan;

static bool describe_scan(j_decompress_ptr decoder, Bytes image, AnyScan *scan) {
    if (setjmp(((JpegErrors *)decoder->err)->escape))
        return false;
    jpeg_create_decompress(decoder);
    jpeg_mem_src(decoder, image.data, image.size);
    jpeg_read_header(decoder, TRUE);
    scan->coded = bytes_from(image, image.size - decoder->src->bytes_in_buffer);
    scan->components = (size_t)decoder->comps_in_scan;
    // A lone component's blocks are not interleaved, whatever its sampling says.
    bool is_lone = scan->components == 1;
    size_t across = is_lone ? 1 : (size_t)decoder->max_h_samp_factor;
    size_t down = is_lone ? 1 : (size_t)decoder->max_v_samp_factor;
    scan->mcus = divide_up(decoder->image_width, DCTSIZE * across) *
                 divide_up(decoder->image_height, DCTSIZE * down);
    for (size_t i = 0; i < scan->components; i++) {
        const jpeg_component_info *info = decoder->cur_comp_info[i];
        scan->blocks[i] = is_lone ? 1 : (size_t)info->h_samp_factor * (size_t)info->v_samp_factor;
        if (!jpeg_take_codes(decoder, i, scan->codes[i]))
            return false;
    }
    return true;
}

// Walks only the last restart interval. libjpeg checks the earlier ones when it decodes them.
static bool walk_last_interval(const AnyScan *scan, size_t interval_mcus, JpegWalk *walk) {
    size_t mcus = scan->mcus;
    *walk = (JpegWalk){.rest = scan->coded};
    for (Segment restart; interval_mcus && mcus > interval_mcus; mcus -= interval_mcus)
        if (!take_segment(&walk->rest, &restart))
            return false;
    for (; mcus; mcus--)
        for (size_t i = 0; i < scan->components; i++)
            for (size_t block = 0; block < scan->blocks[i]; block++)
                if (!jpeg_skip_block(walk, scan->codes[i], &walk->last_dc[0], true))
                    return false;
    return true;
}

// Stops only if the data end. Other flaws in the headers are judged when the file is decoded.
static void escape_at_end_of_data(j_common_ptr codec, int level) {
    if (level < 0 && codec->err->msg_code == JWRN_JPEG_EOF)
        jpeg_escape(codec);
}

CodesFound jpeg_find_last_code(Bytes *image, const JpegFile *jpeg, Report *report) {
    if (!jpeg->is_sequential_huffman || !jpeg->has_one_scan)
        return CODES_UNKNOWN;
    AnyScan scan = {0};
    JpegErrors errors;
    struct jpeg_decompress_struct decoder = {.err = jpeg_errors_open(&errors)};
    errors.manager.emit_message = escape_at_end_of_data;
    bool is_described = describe_scan(&decoder, *image, &scan);
    jpeg_destroy_decompress(&decoder);
    if (!is_described) {
        if (errors.manager.msg_code == JERR_OUT_OF_MEMORY)
            fail_out_of_memory(report);
        return CODES_UNKNOWN;
    }
    JpegWalk walk;
    if (!walk_last_interval(&scan, jpeg->restart_interval, &walk))
        return CODES_CUT;
    bool has_filler = jpeg_is_at_filler(walk);
    walk.bit_count -= walk.bit_count % 8;
    Bytes after = jpeg_unread_bytes(walk);
    size_t end = image->size - after.size;
    // An interrupted download may leave zeros, which decode as valid codes.
    bool ends_in_zeros = HAS_AT(*image, end - 2, "\0\0") && image->data[end - 3] != 0xff;
    // A last code that runs into such zeros may be whole too, but nothing tells the two apart.
    ends_in_zeros |= HAS_AT(*image, end - 1, "\0\0") && image->data[end - 2] != 0xff;
    bool is_half_a_marker = after.size == 1 && after.data[0] == 0xff;
    if (after.size && !is_half_a_marker && (!has_filler || ends_in_zeros))
        return CODES_CUT;
    image->size = end;
    return CODES_WHOLE;
}
