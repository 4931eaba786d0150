#include "codec/tiff/read_page.h"

#include "base/array.h"
#include "codec/colour.h"
#include "codec/tiff/decompress.h"
#include "codec/tiff/jpeg2000.h"
#include "codec/tiff/layout.h"
#include "codec/tiff/read.h"

enum {
    // When an image is decoded whole, the extra threads may together take this much memory, or a
    // sixteenth of the image if that is more.
    MAX_HELPER_BYTES = 32 << 20,
    // With more layers than this, each is opened again for every strip, so that memory does not
    // grow with their number.
    MAX_OPEN_LAYERS = 4,
};

typedef struct {
    StripReader reader;
    const TiffPage *page;
    size_t threads;
    StripReader *layers[]; // A layer that is not open has NULL.
} PageReader;

void tiff_count_decoding(Source *source) {
    const TiffPage *page = PARSED(source, const TiffPage);
    size_t spare = max_size(MAX_HELPER_BYTES, packed_bytes(source->shape) / 16), bytes = 0;
    for (size_t i = 0; i < page->layer_count; i++) {
        bytes = max_size(bytes, tiff_reading_bytes(tiff_layer(page, i), 1));
        source->helper_bytes =
            max_size(source->helper_bytes, tiff_worker_bytes(tiff_layer(page, i)));
    }
    source->heap_bytes += bytes + page->kept_bytes;
    source->max_helpers =
        tiff_reading_threads(&page->first, 1 + spare / max_size(source->helper_bytes, 1)) - 1;
}

void tiff_decode(Executor *host, const Source *source, const Image *image) {
    const TiffPage *page = PARSED(source, const TiffPage);
    size_t threads = min_size(thread_pool_size(host->threads), 1 + source->max_helpers);
    if (exec_is_live(host))
        colour_prepare(source, host->report);
    for (size_t i = 0; i < page->layer_count && exec_is_live(host); i++) {
        StripReader *reader = tiff_open_layer(tiff_layer(page, i), host, threads);
        if (!reader)
            return;
        reader->read(reader, host, 0, image);
        reader->close(reader);
    }
}

// A layer that is read by rows must keep its position.
static bool stays_open(const TiffPage *page, const TiffLayer *layer) {
    return page->layer_count <= MAX_OPEN_LAYERS || layer->goes_by_rows;
}

StripPlan tiff_plan_strips(const Source *source, size_t threads) {
    const TiffPage *page = PARSED(source, const TiffPage);
    const TiffLayer *first = &page->first;
    size_t tallest = 0, checked_rows = 0, lasting_bytes = page->kept_bytes, passing_bytes = 0;
    bool has_cells = true;
    for (size_t i = 0; i < page->layer_count; i++) {
        const TiffLayer *layer = tiff_layer(page, i);
        has_cells &= !layer->goes_by_rows && layer->chunk_width == first->chunk_width &&
                     layer->chunk_height == first->chunk_height;
        tallest = max_size(tallest, layer->chunk_height);
        if (decompressor_supports(layer->compression))
            checked_rows = max_size(checked_rows, layer->stored_height);
        if (stays_open(page, layer))
            lasting_bytes += tiff_reading_bytes(layer, threads);
        else
            passing_bytes = max_size(passing_bytes, tiff_reading_bytes(layer, threads));
    }
    bool is_plain = page->layer_count == 1 && tiff_rows_are_pixels(first),
         is_jpeg2000 = tiff_is_jpeg2000(first->compression);
    // Strips are as tall as the tallest chunks, so that none is decoded more than twice.
    return (StripPlan){.rows = round_up(tallest, first->chunk_height),
                       .heap_bytes = lasting_bytes + passing_bytes,
                       .cell_width = has_cells ? first->chunk_width : 0,
                       .checked_rows = checked_rows,
                       .gpu_reads_cells =
                           is_plain && first->is_tiled &&
                           (first->has_plain_jpegs || first->has_plain_deflate || is_jpeg2000),
                       .has_jpeg2000_cells = is_jpeg2000,
                       .has_lossless_cells = first->has_plain_deflate};
}

static void read_layers(StripReader *base, Executor *host, size_t top, const Image *strip) {
    PageReader *reader = (PageReader *)base;
    for (size_t i = 0; i < reader->page->layer_count && !failed(host->report); i++) {
        const TiffLayer *layer = tiff_layer(reader->page, i);
        StripReader *part = reader->layers[i];
        if (!part && !(part = tiff_open_layer(layer, host, reader->threads)))
            return;
        part->left = base->left;
        part->is_wanted = base->is_wanted;
        part->read(part, host, top, strip);
        if (stays_open(reader->page, layer))
            reader->layers[i] = part;
        else
            part->close(part);
    }
}

static void close_layers(StripReader *base) {
    PageReader *reader = (PageReader *)base;
    for (size_t i = 0; i < reader->page->layer_count; i++)
        if (reader->layers[i])
            reader->layers[i]->close(reader->layers[i]);
    free(reader);
}

StripReader *tiff_open_strips(const Source *source, Executor *host) {
    const TiffPage *page = PARSED(source, const TiffPage);
    size_t threads = thread_pool_size(host->threads);
    if (!colour_prepare(source, host->report))
        return NULL;
    if (page->layer_count == 1)
        return tiff_open_layer(&page->first, host, threads);
    PageReader *reader =
        array_of_zeros(1, sizeof *reader + page->layer_count * sizeof(StripReader *), host->report);
    if (reader)
        *reader = (PageReader){.reader = {.read = read_layers, .close = close_layers},
                               .page = page,
                               .threads = threads};
    return (StripReader *)reader;
}
