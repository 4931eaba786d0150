#!/usr/bin/env bats
load helpers

RGB=$IMAGES/pictures/rgb.png

@test "resize gives Pillow's pixels with each filter" {
    for filter in lanczos bicubic bilinear box nearest; do
        gives_golden "resize/$filter.png" resize "$RGB" --size 29x70 --filter "$filter" --verify
    done
}

@test "resize weighs colour by alpha, and takes 16 bits" {
    for name in grey grey_alpha rgba rgb16; do
        gives_golden "resize/$name.png" resize "$IMAGES/pictures/$name.png" --size 33x9
    done
}

@test "resize takes every type and channel count" {
    succeeds resize "$IMAGES/formats" --scale 1.7,0.4 --srgb --verify -o out/
    warns_of_nothing
}

@test "resize --letterbox centres, with the odd pixel right or below" {
    make_image in.npy 1x1x1 u8 9
    succeeds resize in.npy --letterbox 4x1 --background 3 -o out.npy
    has_samples out.npy 3 9 3 3
    succeeds resize in.npy --letterbox 2x3 -o out.npy
    has_samples out.npy 9 9 9 9 0 0
}

@test "resize keeps samples under a PNM's maxval" {
    printf 'P5 4 1 100\n\0\0dd' >in.pgm
    succeeds resize in.pgm --size 8x1 -o out.npy
    has_pixel out.npy 5 0 100
}

# bats test_tags=once
@test "resize names a list by number, or by a size in the template" {
    make_image in.npy 40x20x1 u8 9
    exits_with 0 ncvtool resize in.npy --fit 10,30x5,80
    equals "$output" $'in_0.npy\nin_1.npy\nin_2.npy'
    has_shape in_1.npy 10x5x1 u8
    has_shape in_2.npy 40x20x1 u8
    exits_with 0 ncvtool resize in.npy --cover 4,6 -o 'a{width}x{height}.png'
    equals "$output" $'a8x4.png\na12x6.png'
    fails 1 "two of its results would be named b40.png" resize in.npy --fit 50,60 -o 'b{width}.png'
}

# bats test_tags=once
@test "resize keeps the input's format where that holds the result" {
    ncvtool convert "$RGB" -o a.jpg
    ncvtool convert "$RGB" -o b.bmp
    exits_with 0 ncvtool resize a.jpg b.bmp --fit 9
    equals "$output" $'a_resize.jpg\nb_resize.bmp'
    exits_with 0 ncvtool resize a.jpg --fit 9 --then convert --channels 4
    equals "$output" a_convert.png
    rm a_convert.png
    exits_with 0 ncvtool resize . --fit 9
    equals "$output" $'a_resize.jpg\nb_resize.bmp'
}

# bats test_tags=once
@test "resize refuses sizes that cannot be" {
    fails 2 "one of --size" resize "$RGB"
    fails 2 "only one of" resize "$RGB" --fit 3 --cover 3
    for size in 0 3x0 -3 3x "3," 3.5 99999999999; do
        fails 2 "--fit takes a size from 1 up" resize "$RGB" --fit "$size"
    done
    fails 2 "a width and a height" resize "$RGB" --size 3
    fails 2 "a factor above 0" resize "$RGB" --scale nan
    fails 2 "--enlarge is for --fit" resize "$RGB" --cover 3 --enlarge
    fails 2 "raise --max-pixels" resize "$RGB" --letterbox 99999x99999
    fails 1 "raise --max-pixels" resize "$RGB" --scale 1e9
}

@test "resize streams an input that --max-memory could not hold" {
    make_image in.npy 3000x3000x1 u16 7 300 41 9000 5
    ncvtool resize in.npy --fit 50 -o whole.npy --device cpu
    NCVTOOL_STRIP_ROWS=100 succeeds resize in.npy --fit 50 -o strips.npy --max-memory 24M
    cmp whole.npy strips.npy
}
