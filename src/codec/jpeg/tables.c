// libjpeg-turbo reads the headers, so that all decoders understand them alike.
#include "codec/jpeg/tables.h"

#include <string.h>

#include "codec/jpeg/code.h"
#include "codec/jpeg/errors.h"

enum {
    MIN_SIDE = 32,
};

static bool has_usual_sampling(const JpegFile *jpeg) {
    const uint8_t *sampling = jpeg->sampling;
    return jpeg->components == 1 ||
           (jpeg->components == 3 && sampling[1] == 0x11 && sampling[2] == 0x11 &&
            (sampling[0] == 0x11 ||
             (!jpeg->is_rgb && (sampling[0] == 0x21 || sampling[0] == 0x22))));
}

bool jpeg_has_usual_frame(const JpegFile *jpeg) {
    return has_usual_sampling(jpeg) && min_size(jpeg->width, jpeg->height) >= MIN_SIDE;
}

bool jpeg_is_usual(const JpegFile *jpeg) {
    return jpeg->is_sequential_huffman && jpeg_has_usual_frame(jpeg);
}

JpegLayout jpeg_layout_of(const JpegFile *jpeg) {
    // A lone component's blocks are not interleaved, whatever its sampling says.
    unsigned sampling = jpeg->components == 1 ? 0x11 : jpeg->sampling[0];
    JpegLayout layout = {
        .luma_across = sampling >> 4, .luma_down = sampling & 15, .is_rgb = jpeg->is_rgb};
    layout.blocks_per_mcu = layout.luma_across * layout.luma_down + (unsigned)jpeg->components - 1;
    layout.mcus_across = (unsigned)divide_up(jpeg->width, (size_t)DCTSIZE * layout.luma_across);
    layout.mcus_down = (unsigned)divide_up(jpeg->height, (size_t)DCTSIZE * layout.luma_down);
    layout.mcus_per_interval =
        jpeg->restart_interval ? jpeg->restart_interval : jpeg_mcu_count(layout);
    return layout;
}

static bool take_code(JHUFF_TBL *const *tables, int number, JpegCodeKind kind, JpegCode *code) {
    const JHUFF_TBL *table = number < NUM_HUFF_TBLS ? tables[number] : NULL;
    return table && jpeg_build_code(table->bits + 1, table->huffval, kind, code);
}

bool jpeg_take_codes(j_decompress_ptr decoder, size_t index, JpegCode codes[2]) {
    const jpeg_component_info *component = decoder->cur_comp_info[index];
    return take_code(decoder->dc_huff_tbl_ptrs, component->dc_tbl_no, JPEG_CODE_DC, &codes[0]) &&
           take_code(decoder->ac_huff_tbl_ptrs, component->ac_tbl_no, JPEG_CODE_AC, &codes[1]);
}

static bool take_quantizer(j_decompress_ptr decoder, int number, uint16_t *quantizer) {
    const JQUANT_TBL *table = number < NUM_QUANT_TBLS ? decoder->quant_tbl_ptrs[number] : NULL;
    if (table)
        memcpy(quantizer, table->quantval, sizeof table->quantval);
    return table != NULL;
}

static bool take_frame(j_decompress_ptr decoder, const JpegFile *jpeg, JpegQuantizers *quantizers) {
    J_COLOR_SPACE colours = jpeg->components == 1 ? JCS_GRAYSCALE
                            : jpeg->is_rgb        ? JCS_RGB
                                                  : JCS_YCbCr;
    if (decoder->jpeg_color_space != colours || decoder->image_width != jpeg->width ||
        decoder->image_height != jpeg->height ||
        decoder->restart_interval != jpeg->restart_interval)
        return false;
    for (size_t i = 0; i < jpeg->components; i++)
        if (!take_quantizer(decoder, decoder->comp_info[i].quant_tbl_no, (*quantizers)[i]))
            return false;
    return true;
}

static bool take_only_scan(j_decompress_ptr decoder, JpegCode (*codes)[2]) {
    if (decoder->comps_in_scan != decoder->num_components)
        return false;
    for (size_t i = 0; i < (size_t)decoder->num_components; i++) {
        const jpeg_component_info *own = &decoder->comp_info[i];
        if (decoder->cur_comp_info[i] != own)
            return false;
        if (i && own->dc_tbl_no == own[-1].dc_tbl_no && own->ac_tbl_no == own[-1].ac_tbl_no)
            memcpy(codes[i], codes[i - 1], sizeof *codes);
        else if (!jpeg_take_codes(decoder, i, codes[i]))
            return false;
    }
    return true;
}

static void escape_on_warning(j_common_ptr codec, int level) {
    if (level < 0)
        jpeg_escape(codec);
}

static Bytes read_headers(j_decompress_ptr decoder, Bytes file, const JpegFile *jpeg,
                          JpegQuantizers *quantizers, JpegCode (*codes)[2]) {
    if (setjmp(((JpegErrors *)decoder->err)->escape))
        return (Bytes){0};
    jpeg_create_decompress(decoder);
    jpeg_mem_src(decoder, file.data, file.size);
    jpeg_read_header(decoder, TRUE);
    return take_frame(decoder, jpeg, quantizers) && (!codes || take_only_scan(decoder, codes))
               ? (Bytes){decoder->src->next_input_byte, decoder->src->bytes_in_buffer}
               : (Bytes){0};
}

// `codes` is NULL for a file of several scans.
static Bytes read_with_libjpeg(Bytes file, const JpegFile *jpeg, JpegQuantizers *quantizers,
                               JpegCode (*codes)[2]) {
    JpegErrors errors;
    struct jpeg_decompress_struct decoder = {.err = jpeg_errors_open(&errors)};
    errors.manager.emit_message = escape_on_warning;
    Bytes coded = read_headers(&decoder, file, jpeg, quantizers, codes);
    jpeg_destroy_decompress(&decoder);
    return coded;
}

Bytes jpeg_read_tables(Bytes file, const JpegFile *jpeg, JpegTables *tables) {
    *tables = (JpegTables){0};
    return read_with_libjpeg(file, jpeg, &tables->quantizers, tables->codes);
}

bool jpeg_read_quantizers(Bytes file, const JpegFile *jpeg, JpegQuantizers *quantizers) {
    return read_with_libjpeg(file, jpeg, quantizers, NULL).size > 0;
}
