#include "picture.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jpeglib.h>
#include <png.h>

void picture_allocate(Picture *picture) {
    picture->samples = calloc(sample_count(picture), picture->sample_bytes);
    if (!picture->samples)
        err(2, "%zux%zu pixels", picture->width, picture->height);
}

static size_t bytes_per_row(const Picture *picture) {
    return picture->width * picture->channels * picture->sample_bytes;
}

static uint8_t *row_of(const Picture *picture, size_t y) {
    return picture->samples + y * bytes_per_row(picture);
}

static void reverse_sample_bytes(const Picture *picture) {
    size_t size = picture->sample_bytes;
    for (size_t i = 0; i < sample_count(picture); i++) {
        uint8_t *sample = picture->samples + i * size, original[8];
        memcpy(original, sample, size);
        for (size_t k = 0; k < size; k++)
            sample[k] = original[size - 1 - k];
    }
}

// The rest of the file must be exactly the samples.
static bool read_rows(FILE *file, Picture *picture, bool bottom_up) {
    picture_allocate(picture);
    for (size_t y = 0; y < picture->height; y++) {
        uint8_t *row = row_of(picture, bottom_up ? picture->height - 1 - y : y);
        if (fread(row, bytes_per_row(picture), 1, file) != 1)
            return false;
    }
    return fgetc(file) == EOF;
}

// With no handler set, libpng prints its error and aborts.
static bool read_png(FILE *file, Picture *picture) {
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, file);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_benign_errors(png, 0);
    png_read_png(png, info, PNG_TRANSFORM_EXPAND | PNG_TRANSFORM_SWAP_ENDIAN, NULL);
    *picture = (Picture){.width = png_get_image_width(png, info),
                         .height = png_get_image_height(png, info),
                         .channels = png_get_channels(png, info),
                         .kind = 'u',
                         .sample_bytes = png_get_bit_depth(png, info) / 8u};
    picture_allocate(picture);
    for (size_t y = 0; y < picture->height; y++)
        memcpy(row_of(picture, y), png_get_rows(png, info)[y], bytes_per_row(picture));
    png_destroy_read_struct(&png, &info, NULL);
    return true;
}

static bool read_jpeg(FILE *file, Picture *picture) {
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct jpeg = {.err = jpeg_std_error(&errors)};
    jpeg_create_decompress(&jpeg);
    jpeg_stdio_src(&jpeg, file);
    jpeg_read_header(&jpeg, TRUE);
    jpeg_start_decompress(&jpeg);
    *picture = (Picture){
        jpeg.output_width, jpeg.output_height, (size_t)jpeg.output_components, 'u', 1, NULL};
    picture_allocate(picture);
    for (size_t y = 0; y < picture->height; y++)
        jpeg_read_scanlines(&jpeg, &(JSAMPROW){row_of(picture, y)}, 1);
    jpeg_finish_decompress(&jpeg);
    jpeg_destroy_decompress(&jpeg);
    return errors.num_warnings == 0;
}

static bool read_npy(FILE *file, Picture *picture) {
    char header[1024];
    picture->channels = 1;
    return fseek(file, 10, SEEK_SET) == 0 && fgets(header, sizeof header, file) &&
           sscanf(header, "{'descr': '%*[<|]%c%zu', 'fortran_order': False, 'shape': (%zu,%zu,%zu",
                  &picture->kind, &picture->sample_bytes, &picture->height, &picture->width,
                  &picture->channels) >= 4 &&
           read_rows(file, picture, false);
}

// PFM's third number is negative for little-endian samples; PNM's is the greatest sample.
static bool read_netpbm(FILE *file, Picture *picture) {
    char code = 0;
    double third = 0;
    if (fscanf(file, "P%c %zu %zu %lf%*c", &code, &picture->width, &picture->height, &third) != 4 ||
        !strchr("fF56", code))
        return false;
    bool is_float = code == 'f' || code == 'F';
    picture->channels = code == 'F' || code == '6' ? 3 : 1;
    picture->kind = is_float ? 'f' : 'u';
    picture->sample_bytes = is_float ? 4 : third > 255 ? 2 : 1;
    if (!read_rows(file, picture, is_float))
        return false;
    if (third > 0)
        reverse_sample_bytes(picture);
    return true;
}

Picture picture_read(const char *path) {
    FILE *file = fopen(path, "rb");
    if (!file)
        err(2, "%s", path);
    int first = ungetc(fgetc(file), file);
    Picture picture = {0};
    if (!(first == 0x89   ? read_png(file, &picture)
          : first == 0xff ? read_jpeg(file, &picture)
          : first == 0x93 ? read_npy(file, &picture)
                          : read_netpbm(file, &picture)))
        errx(2, "%s: not a whole, plain PNG, JPEG, NPY, PFM or PNM file", path);
    fclose(file);
    return picture;
}

void picture_write_npy(const Picture *picture, const char *path) {
    enum {
        HEADER_BYTES = 118, // 128 with the ten before it
    };
    char header[HEADER_BYTES];
    snprintf(header, sizeof header,
             "{'descr': '<%c%zu', 'fortran_order': False, 'shape': (%zu, %zu, %zu), }",
             picture->kind, picture->sample_bytes, picture->height, picture->width,
             picture->channels);
    FILE *file = fopen(path, "wb");
    if (!file ||
        fprintf(file, "\x93NUMPY%c%c%c%c%-*s\n", 1, 0, HEADER_BYTES, 0, HEADER_BYTES - 1, header) <
            0 ||
        fwrite(picture->samples, bytes_per_row(picture) * picture->height, 1, file) != 1 ||
        fclose(file) != 0)
        err(2, "%s", path);
}
