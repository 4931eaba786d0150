// Makes, prints and compares images for the Bats tests. Status 1 is a difference; 2 is trouble.
#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "picture.h"

static const char usage[] = "usage:\n"
                            "  pixels make FILE.npy WxHxC TYPE SAMPLE...\n"
                            "  pixels same TOLERANCE FILE EXPECTED [FILE EXPECTED]...\n"
                            "  pixels holds FILE SAMPLE...\n"
                            "  pixels holds-at FILE X Y SAMPLE...\n"
                            "  pixels shape FILE\n"
                            "  pixels print FILE";

// A long double holds every sample exactly, 64-bit integers included.
typedef long double Value;

static Value sample_at(const Picture *picture, size_t index) {
    union {
        uint64_t bits;
        float f32;
        double f64;
    } sample = {0};
    size_t size = picture->sample_bytes, spare_bits = 64 - 8 * size;
    memcpy(&sample, picture->samples + index * size, size);
    if (picture->kind == 'f')
        return size == 4 ? sample.f32 : sample.f64;
    if (picture->kind == 'i')
        return (int64_t)(sample.bits << spare_bits) >> spare_bits;
    return sample.bits;
}

static Value parse_number(const char *text) {
    char *end = NULL;
    Value value = strtold(text, &end);
    if (end == text || *end)
        errx(2, "'%s' is not a number", text);
    return value;
}

static Value parse_sample(const Picture *picture, const char *text) {
    Value value = parse_number(text);
    if (picture->kind != 'f')
        return value;
    return picture->sample_bytes == 4 ? strtof(text, NULL) : strtod(text, NULL);
}

static void set_sample(const Picture *picture, size_t index, Value value) {
    uint8_t *sample = picture->samples + index * picture->sample_bytes;
    if (picture->kind != 'f')
        memcpy(sample, &(uint64_t){value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value},
               picture->sample_bytes);
    else if (picture->sample_bytes == 4)
        memcpy(sample, &(float){(float)value}, 4);
    else
        memcpy(sample, &(double){(double)value}, 8);
}

static int digits_of(const Picture *picture) {
    return picture->kind != 'f' ? 20 : picture->sample_bytes == 4 ? 9 : 17;
}

typedef struct {
    char text[96];
} ShapeText;

static ShapeText shape_of(const Picture *picture) {
    ShapeText shape;
    snprintf(shape.text, sizeof shape.text, "%zux%zux%zu %c%zu", picture->width, picture->height,
             picture->channels, picture->kind == 'i' ? 's' : picture->kind,
             8 * picture->sample_bytes);
    return shape;
}

// Any NaN equals any other. With no tolerance, 0 and -0 differ.
static void expect_sample(const char *path, const Picture *picture, size_t index, Value expected,
                          Value tolerance) {
    Value actual = sample_at(picture, index);
    if ((isnan(actual) && isnan(expected)) ||
        (actual == expected && !signbit(actual) == !signbit(expected)) ||
        (tolerance > 0 && fabsl(actual - expected) <= tolerance))
        return;
    size_t pixel = index / picture->channels;
    errx(1, "%s: x %zu, y %zu, channel %zu is %.*Lg, not %.*Lg", path, pixel % picture->width,
         pixel / picture->width, index % picture->channels, digits_of(picture), actual,
         digits_of(picture), expected);
}

static void compare(const char *path, const char *expected_path, Value tolerance) {
    Picture actual = picture_read(path), expected = picture_read(expected_path);
    ShapeText shape = shape_of(&actual), expected_shape = shape_of(&expected);
    if (strcmp(shape.text, expected_shape.text) != 0)
        errx(1, "%s is %s, not %s", path, shape.text, expected_shape.text);
    if (memcmp(actual.samples, expected.samples, sample_count(&actual) * actual.sample_bytes) != 0)
        for (size_t i = 0; i < sample_count(&actual); i++)
            expect_sample(path, &actual, i, sample_at(&expected, i), tolerance);
    free(actual.samples);
    free(expected.samples);
}

static void make(const char *path, const char *size, const char *type, char **texts, size_t count) {
    Picture picture = {.kind = (char)(type[0] == 's' ? 'i' : type[0]),
                       .sample_bytes = (size_t)parse_number(type + 1) / 8};
    if (sscanf(size, "%zux%zux%zu", &picture.width, &picture.height, &picture.channels) != 3 ||
        count > sample_count(&picture))
        errx(2, "'%s' is not WxHxC with room for %zu samples", size, count);
    picture_allocate(&picture);
    for (size_t i = 0; i < count; i++) {
        set_sample(&picture, i, parse_sample(&picture, texts[i]));
        expect_sample(path, &picture, i, parse_sample(&picture, texts[i]), 0);
    }
    size_t period = count * picture.sample_bytes;
    for (size_t i = period; i < sample_count(&picture) * picture.sample_bytes; i++)
        picture.samples[i] = picture.samples[i - period];
    picture_write_npy(&picture, path);
    free(picture.samples);
}

static void expect_samples(const char *path, const Picture *picture, size_t first, size_t count,
                           char **texts, size_t text_count) {
    if (count != text_count)
        errx(1, "%s is %s: %zu samples, not %zu", path, shape_of(picture).text, count, text_count);
    for (size_t i = 0; i < count; i++)
        expect_sample(path, picture, first + i, parse_sample(picture, texts[i]), 0);
}

static void examine(const char *verb, const char *path, char **rest, size_t count) {
    Picture picture = picture_read(path);
    if (strcmp(verb, "shape") == 0) {
        puts(shape_of(&picture).text);
    } else if (strcmp(verb, "print") == 0) {
        for (size_t i = 0; i < sample_count(&picture); i++)
            printf("%.*Lg%c", digits_of(&picture), sample_at(&picture, i),
                   (i + 1) % (picture.width * picture.channels) ? ' ' : '\n');
    } else if (strcmp(verb, "holds") == 0) {
        expect_samples(path, &picture, 0, sample_count(&picture), rest, count);
    } else if (strcmp(verb, "holds-at") == 0 && count > 2) {
        size_t x = (size_t)parse_number(rest[0]), y = (size_t)parse_number(rest[1]);
        if (x >= picture.width || y >= picture.height)
            errx(1, "%s is %s, with no pixel at %zu, %zu", path, shape_of(&picture).text, x, y);
        expect_samples(path, &picture, (y * picture.width + x) * picture.channels, picture.channels,
                       rest + 2, count - 2);
    } else {
        errx(2, "%s", usage);
    }
    free(picture.samples);
}

int main(int argc, char **argv) {
    if (argc < 3)
        errx(2, "%s", usage);
    if (strcmp(argv[1], "make") == 0 && argc > 5)
        make(argv[2], argv[3], argv[4], argv + 5, (size_t)argc - 5);
    else if (strcmp(argv[1], "same") == 0 && argc > 3 && argc % 2 == 1)
        for (int i = 3; i < argc; i += 2)
            compare(argv[i], argv[i + 1], parse_number(argv[2]));
    else
        examine(argv[1], argv[2], argv + 3, (size_t)argc - 3);
    return 0;
}
