// libjpeg-turbo reads the headers, so that both decoders understand them alike.
#include "codec/jpeg_stage.h"

#include "codec/jpeg_code.h"
#include "codec/jpeg_errors.h"
#include "codec/jpeg_file.h"
#include "codec/jpeg_segments.h"

enum {
    LEAST_SIDE = 32,
    MAX_FILE_BYTES = 255 << 20, // keeps counts of bits below 2^31
    LEAST_INTERVAL_BYTES = 3,   // with its marker
};

static JpegLayout layout_of(const JpegFile *jpeg) {
    // A lone component's blocks are not grouped, whatever its sampling says.
    unsigned sampling = jpeg->components == 1 ? 0x11 : jpeg->sampling[0];
    JpegLayout layout = {.luma_across = sampling >> 4, .luma_down = sampling & 15};
    layout.group_blocks = layout.luma_across * layout.luma_down + (unsigned)jpeg->components - 1;
    layout.groups_across = (unsigned)divide_up(jpeg->width, (size_t)DCTSIZE * layout.luma_across);
    layout.groups_down = (unsigned)divide_up(jpeg->height, (size_t)DCTSIZE * layout.luma_down);
    layout.groups_per_interval =
        jpeg->restart_interval ? jpeg->restart_interval : jpeg_group_count(layout);
    return layout;
}

static size_t interval_count(JpegLayout layout) {
    return divide_up(jpeg_group_count(layout), layout.groups_per_interval);
}

static bool has_usual_sampling(const JpegFile *jpeg) {
    const uint8_t *sampling = jpeg->sampling;
    return jpeg->components == 1 ||
           (jpeg->components == 3 && sampling[1] == 0x11 && sampling[2] == 0x11 &&
            (sampling[0] == 0x11 || sampling[0] == 0x21 || sampling[0] == 0x22));
}

bool jpeg_can_stage(Bytes file) {
    JpegFile jpeg;
    if (file.size > MAX_FILE_BYTES || !jpeg_parse(file, &jpeg, &(Report){0}) ||
        !jpeg.is_sequential_huffman || !has_usual_sampling(&jpeg) ||
        min_size(jpeg.width, jpeg.height) < LEAST_SIDE)
        return false;
    JpegLayout layout = layout_of(&jpeg);
    return jpeg_block_count(layout) < 1 << JPEG_BLOCK_COUNT_BITS &&
           interval_count(layout) <= file.size / LEAST_INTERVAL_BYTES;
}

static bool take_code(JHUFF_TBL *const *tables, int number, bool is_ac, JpegCode *code) {
    const JHUFF_TBL *table = number < NUM_HUFF_TBLS ? tables[number] : NULL;
    return table && jpeg_build_code(table->bits + 1, table->huffval, is_ac, code);
}

static bool take_quantizer(j_decompress_ptr decoder, int number, uint16_t *quantizer) {
    const JQUANT_TBL *table = number < NUM_QUANT_TBLS ? decoder->quant_tbl_ptrs[number] : NULL;
    if (table)
        memcpy(quantizer, table->quantval, sizeof table->quantval);
    return table != NULL;
}

static bool take_tables(j_decompress_ptr decoder, const JpegFile *jpeg, JpegTables *tables) {
    if (decoder->jpeg_color_space != (jpeg->components == 1 ? JCS_GRAYSCALE : JCS_YCbCr) ||
        decoder->image_width != jpeg->width || decoder->image_height != jpeg->height ||
        (size_t)decoder->comps_in_scan != jpeg->components ||
        decoder->restart_interval != jpeg->restart_interval)
        return false;
    *tables = (JpegTables){0};
    for (size_t i = 0; i < jpeg->components; i++) {
        const jpeg_component_info *component = &decoder->comp_info[i];
        if (decoder->cur_comp_info[i] != component ||
            !take_quantizer(decoder, component->quant_tbl_no, tables->quantizers[i]) ||
            !take_code(decoder->dc_huff_tbl_ptrs, component->dc_tbl_no, false,
                       &tables->codes[i][0]) ||
            !take_code(decoder->ac_huff_tbl_ptrs, component->ac_tbl_no, true, &tables->codes[i][1]))
            return false;
    }
    return true;
}

static void escape_on_warning(j_common_ptr codec, int level) {
    if (level < 0)
        jpeg_escape(codec);
}

// Returns what follows the headers, or nothing.
static Bytes read_headers(j_decompress_ptr decoder, Bytes file, const JpegFile *jpeg,
                          JpegTables *tables) {
    if (setjmp(((JpegErrors *)decoder->err)->escape))
        return (Bytes){0};
    jpeg_create_decompress(decoder);
    jpeg_mem_src(decoder, file.data, file.size);
    jpeg_read_header(decoder, TRUE);
    return take_tables(decoder, jpeg, tables)
               ? (Bytes){decoder->src->next_input_byte, decoder->src->bytes_in_buffer}
               : (Bytes){0};
}

// Copies coded bytes up to the next marker, without the 0 that follows each 0xff.
static size_t unstuff(Bytes *rest, uint8_t *target) {
    uint8_t *end = target;
    for (const uint8_t *mark; (mark = memchr(rest->data, 0xff, rest->size));) {
        size_t size = (size_t)(mark - rest->data);
        bool is_stuffed = HAS_AT(*rest, size, "\xff\0");
        end = mempcpy(end, rest->data, size + is_stuffed);
        *rest = bytes_from(*rest, is_stuffed ? size + 2 : size);
        if (!is_stuffed)
            break;
    }
    return (size_t)(end - target);
}

static bool take_marker(Bytes *rest, size_t marker) {
    while (HAS_AT(*rest, 0, "\xff\xff"))
        *rest = bytes_from(*rest, 1);
    bool is_there = big_endian_at(*rest, 0, 2) == (0xff00 | marker);
    *rest = bytes_from(*rest, 2);
    return is_there;
}

// A flat group is two codes a block. A piece's bits are a power of two, so the odd part is left.
static unsigned flat_period_of(const JpegScan *scan) {
    unsigned bits = 0;
    for (unsigned block = 0; block < scan->layout.group_blocks; block++) {
        const JpegCode *codes = scan->tables->codes[jpeg_component_of(scan->layout, block)];
        bits += codes[0].flat_bits + codes[1].flat_bits;
    }
    return bits ? bits >> __builtin_ctz(bits) : 1;
}

// For the `size` bytes of one interval, which follow the pieces so far.
static void label_pieces(JpegScan *scan, size_t interval, size_t size) {
    const uint8_t *bytes = scan->bytes + scan->piece_count * JPEG_PIECE_BYTES;
    size_t period = scan->flat_period, back = period * JPEG_PIECE_BYTES, repeats = 0;
    for (size_t done = 0; done < size; done += JPEG_PIECE_BYTES) {
        bool is_repeat =
            done >= back && memcmp(bytes + done, bytes + done - back, JPEG_PIECE_BYTES) == 0;
        // The area's very first piece may start inside a code that is not flat.
        size_t twin_distance = is_repeat ? repeats / period * period : 0;
        repeats = is_repeat ? repeats + 1 : 0;
        scan->pieces[scan->piece_count++] =
            (JpegPiece){(uint32_t)interval, (uint32_t)(8 * (size - done)), (uint32_t)twin_distance};
    }
}

static bool cut_into_pieces(Bytes rest, JpegScan *scan) {
    size_t intervals = interval_count(scan->layout);
    scan->flat_period = flat_period_of(scan);
    for (size_t interval = 0; interval < intervals; interval++) {
        uint8_t *bytes = scan->bytes + scan->piece_count * JPEG_PIECE_BYTES;
        size_t size = unstuff(&rest, bytes);
        size_t marker = interval + 1 < intervals ? MARKER_FIRST_RESTART + interval % 8 : MARKER_END;
        if (size == 0 || !take_marker(&rest, marker))
            return false;
        memset(bytes + size, 0, round_up(size, JPEG_PIECE_BYTES) - size + sizeof(uint32_t));
        label_pieces(scan, interval, size);
    }
    return true;
}

static bool fill_scan(Bytes file, const JpegFile *jpeg, JpegScan *scan) {
    JpegErrors errors;
    struct jpeg_decompress_struct decoder = {.err = jpeg_errors_open(&errors)};
    errors.manager.emit_message = escape_on_warning;
    Bytes coded = read_headers(&decoder, file, jpeg, scan->tables);
    jpeg_destroy_decompress(&decoder);
    return coded.size && cut_into_pieces(coded, scan);
}

JpegScan jpeg_stage(Executor *host, Bytes file) {
    JpegFile jpeg;
    jpeg_parse(file, &jpeg, host->report);
    JpegLayout layout = layout_of(&jpeg);
    // Each interval's last piece may be partly empty, and a word follows the last of all.
    size_t capacity = file.size / JPEG_PIECE_BYTES + interval_count(layout) + 1;
    JpegScan scan = jpeg_reserve_scan(host, layout, capacity);
    if (exec_is_live(host) && !fill_scan(file, &jpeg, &scan))
        fail_as(host->report, FAILURE_DECLINED, "the GPU cannot decode this JPEG's layout");
    return scan;
}
