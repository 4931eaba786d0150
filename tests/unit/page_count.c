#include "codec/png/frame.h"
#include "codec/source.h"
#include "harness/test.h"

typedef struct {
    uint8_t bytes[4096];
    size_t size;
} File;

static void put(File *file, const void *bytes, size_t size) {
    memcpy(file->bytes + file->size, bytes, size);
    file->size += size;
}

#define PUT(file, literal) put(file, literal, sizeof(literal) - 1)
// Little-endian numbers of four bytes each.
#define PUT_WORDS(file, ...) put(file, (uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}))

static size_t pages_in(const File *file) {
    Source source;
    Report report = {0};
    bool is_open =
        source_open(&source, (Bytes){file->bytes, file->size},
                    &(ReadOptions){.max_pixels = 1 << 20, .page_choice = PAGE_FIRST}, &report);
    CHECK_THAT(is_open, "%s", report.cause);
    size_t count = is_open ? source_count_pages(&source) : 0;
    source_close(&source);
    return count;
}

#define PAGES_IN(literal) pages_in(&(File){.bytes = {literal}, .size = sizeof(literal) - 1})

TEST(page_count_of_netpbm_is_not_misled_by_samples_that_look_like_a_header) {
    CHECK_EQUAL(PAGES_IN("P5 3 1 255\nP5 \n"), 1);
}

#define GIF_SCREEN "GIF89a\1\0\1\0\x80\0\0\0\0\0\xff\xff\xff"
#define GIF_FRAME "!\xf9\4\0\0\0\0\0,\0\0\0\0\1\0\1\0\0\2\2\x44\1\0"

TEST(page_count_of_gif_is_its_frames) {
    CHECK_EQUAL(PAGES_IN(GIF_SCREEN GIF_FRAME ";"), 1);
    CHECK_EQUAL(PAGES_IN(GIF_SCREEN GIF_FRAME GIF_FRAME GIF_FRAME ";"), 3);
}

#define WEBP_PIXEL "VP8L\x0e\0\0\0\x2f\0\0\0\x10\x07\x10\x11\x11\x88\x88\xfe\x07\0"
#define WEBP_FRAME "ANMF\x26\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0" WEBP_PIXEL

TEST(page_count_of_webp_is_its_frames) {
    CHECK_EQUAL(PAGES_IN("RIFF\x1a\0\0\0WEBP" WEBP_PIXEL), 1);
    CHECK_EQUAL(PAGES_IN("RIFF\x80\0\0\0WEBPVP8X\x0a\0\0\0\x12\0\0\0\0\0\0\0\0\0"
                         "ANIM\6\0\0\0\0\0\0\0\0\0" WEBP_FRAME WEBP_FRAME),
                2);
}

// Every chunk gets the header's payload, since only their order counts.
static size_t pages_in_png(const char *types) {
    static const uint8_t header[13] = {[3] = 1, [7] = 1, [8] = 8};
    File file = {0};
    for (PUT(&file, "\x89PNG\r\n\x1a\n"); *types; types += 4) {
        memcpy(file.bytes + file.size + PNG_CHUNK_LEAD, header, sizeof header);
        png_seal_chunk(file.bytes + file.size, types, sizeof header);
        file.size += PNG_CHUNK_FRAME + sizeof header;
    }
    return pages_in(&file);
}

TEST(page_count_of_png_is_its_frames_and_its_still_picture) {
    CHECK_EQUAL(pages_in_png("IHDRIDATIDATIEND"), 1);
    CHECK_EQUAL(pages_in_png("IHDRacTLfcTLIDATIEND"), 1);
    CHECK_EQUAL(pages_in_png("IHDRacTLfcTLIDATfcTLfdATfdATfcTLfdATIEND"), 3);
    CHECK_EQUAL(pages_in_png("IHDRacTLIDATfcTLfdATIEND"), 2);
}

#define JPEG_OF_SIDE(side) "\xff\xc0\0\x0b\x08\0" side "\0" side "\1\1\x11\0\xff\xda\0\3\1\xff\xd9"

static size_t pages_in_mpo(uint32_t kind, const char *second, size_t size) {
    File file = {0};
    PUT(&file, "\xff\xd8\xff\xe2\0\x40MPF\0II*\0\x08\0\0\0\1\0");
    PUT_WORDS(&file, 0x7b002, 32, 26, 0);
    PUT_WORDS(&file, 0x030000, 88, 0, 0, kind, (uint32_t)size, 78, 0);
    PUT(&file, JPEG_OF_SIDE("\x08"));
    put(&file, second, size);
    return pages_in(&file);
}

#define PAGES_IN_MPO(kind, second) pages_in_mpo(kind, second, sizeof(second) - 1)

TEST(page_count_of_mpo_is_its_views_without_previews_and_maps) {
    CHECK_EQUAL(PAGES_IN("\xff\xd8" JPEG_OF_SIDE("\x08")), 1);
    CHECK_EQUAL(PAGES_IN_MPO(0x020002, "\xff\xd8" JPEG_OF_SIDE("\x08")), 2);
    CHECK_EQUAL(PAGES_IN_MPO(0x020002, ""), 1);
    CHECK_EQUAL(PAGES_IN_MPO(0x010001, "\xff\xd8" JPEG_OF_SIDE("\x08")), 1);
    CHECK_EQUAL(PAGES_IN_MPO(0, "\xff\xd8" JPEG_OF_SIDE("\x08")), 2);
    CHECK_EQUAL(PAGES_IN_MPO(0, "\xff\xd8" JPEG_OF_SIDE("\x04")), 1);
    CHECK_EQUAL(PAGES_IN_MPO(0, "\xff\xd8\xff\xe1\0\x0ehdr-gain-map" JPEG_OF_SIDE("\x08")), 1);
}

// `next` and `child` are indices of other directories, and 0 is none.
typedef struct {
    uint32_t width, height, kind, next, child;
    char text[16];
} Directory;

static size_t pages_in_tiff(const Directory *directories, size_t count) {
    enum {
        FIRST = 1024,
        STRIDE = 256,
        ASCII = 2 << 16,
        LONG = 4 << 16
    };
    File file = {.bytes = "II*\0\0\4"};
    for (const Directory *it = directories; it < directories + count; it++) {
        uint32_t text = (uint32_t)(FIRST + STRIDE * (size_t)(it - directories) - sizeof it->text);
        file.size = text;
        put(&file, it->text, sizeof it->text);
        put(&file, &(uint16_t){it->child ? 9 : 8}, 2);
        PUT_WORDS(&file, LONG | 254, 1, it->kind, LONG | 256, 1, it->width);
        PUT_WORDS(&file, LONG | 257, 1, it->height, LONG | 258, 1, 8, LONG | 262, 1, 1);
        PUT_WORDS(&file, ASCII | 270, sizeof it->text, text);
        PUT_WORDS(&file, LONG | 273, 1, 8, LONG | 279, 1, it->width * it->height);
        if (it->child)
            PUT_WORDS(&file, LONG | 330, 1, FIRST + STRIDE * it->child);
        PUT_WORDS(&file, it->next ? FIRST + STRIDE * it->next : 0);
    }
    return pages_in(&file);
}

#define PAGES_IN_TIFF(...)                                                                         \
    pages_in_tiff((Directory[]){__VA_ARGS__}, COUNT_OF(((Directory[]){__VA_ARGS__})))

TEST(page_count_of_tiff_leaves_out_overviews) {
    CHECK_EQUAL(PAGES_IN_TIFF({41, 21, .next = 0}), 1);
    CHECK_EQUAL(
        PAGES_IN_TIFF({41, 21, .next = 1}, {21, 11, .kind = 1, .child = 2}, {10, 5, .kind = 1}), 1);
    CHECK_EQUAL(PAGES_IN_TIFF({41, 21, .next = 1, .text = "Aperio"}, {20, 10, .next = 0}), 1);
}

TEST(page_count_of_tiff_leaves_out_only_the_mask_that_is_read) {
    CHECK_EQUAL(
        PAGES_IN_TIFF({40, 20, .next = 1}, {40, 20, .kind = 4, .next = 2}, {20, 10, .kind = 5}), 1);
    CHECK_EQUAL(
        PAGES_IN_TIFF({40, 20, .next = 1}, {40, 20, .kind = 4, .next = 2}, {40, 20, .kind = 4}), 2);
    CHECK_EQUAL(PAGES_IN_TIFF({40, 20, .next = 1}, {10, 20, .kind = 4}), 2);
}

TEST(page_count_of_tiff_leaves_out_a_preview_that_comes_first) {
    CHECK_EQUAL(PAGES_IN_TIFF({20, 10, .kind = 1, .child = 1}, {40, 20, .next = 0}), 1);
    CHECK_EQUAL(PAGES_IN_TIFF({20, 10, .kind = 1, .next = 1}, {40, 20, .next = 0}), 1);
}

TEST(page_count_of_tiff_takes_in_pages_subifds_and_labels) {
    CHECK_EQUAL(PAGES_IN_TIFF({40, 20, .next = 1}, {40, 20, .next = 2}, {20, 10, .next = 0}), 3);
    CHECK_EQUAL(PAGES_IN_TIFF({40, 20, .child = 1}, {40, 20, .next = 2}, {40, 20, .next = 0}), 3);
    CHECK_EQUAL(PAGES_IN_TIFF({40, 20, .next = 1}, {10, 10, .kind = 1}), 2);
    CHECK_EQUAL(PAGES_IN_TIFF({40, 20, .next = 1}, {20, 10, .kind = 1, .text = "Macro"}), 2);
    CHECK_EQUAL(PAGES_IN_TIFF({40, 20, .next = 1, .text = "Aperio"}, {20, 10, .kind = 1}), 2);
}

TEST(page_count_of_tiff_ends_at_a_directory_that_cannot_be_read) {
    CHECK_EQUAL(PAGES_IN_TIFF({40, 20, .next = 9}), 2);
    CHECK_EQUAL(PAGES_IN_TIFF({40, 20, .child = 9}), 2);
    CHECK_EQUAL(PAGES_IN_TIFF({40, 20, .next = 1}, {20, 10, .kind = 1, .next = 1}), 2);
}
