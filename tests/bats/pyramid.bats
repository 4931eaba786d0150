#!/usr/bin/env bats
load helpers

# halves_to "WxHxC TYPE SAMPLE..." "SAMPLE..." OPTION...: level 1 of a small image.
halves_to() {
    local image expected
    read -ra image <<<"$1"
    read -ra expected <<<"$2"
    make_image in.npy "${image[@]}"
    succeeds pyramid in.npy --levels 2 --no-base --format npy "${@:3}"
    has_samples in_L1.npy "${expected[@]}"
}

sizes_written() {
    json '[.outputs[] | "\(.width)x\(.height)"] | join(" ")'
}

@test "five levels of a picture are the input and four halvings" {
    gives_golden pyramid/five pyramid "$IMAGES/pictures/rgb.png" --levels 5
    warns_of_nothing
}

@test "floats go to PFM, and --no-base leaves out level 0" {
    gives_golden pyramid/float pyramid "$IMAGES/pictures/grey_float.pfm" --no-base
}

@test "box in every type and channel count" {
    gives_golden pyramid/box pyramid "$IMAGES/formats" --no-base --atlas
}

@test "--mipmap in every integer type and channel count" {
    gives_golden pyramid/mipmap pyramid "$IMAGES"/formats/[us]*.npy --mipmap --no-base --atlas
}

@test "each other filter" {
    for filter in area nearest min max mode; do
        gives_golden "pyramid/$filter.png" pyramid "$IMAGES/pictures/rgba.png" --filter "$filter" \
            --no-base --atlas --last-band data
    done
}

@test "--srgb and --alpha-weighted, each alone" {
    gives_golden pyramid/srgb.png pyramid "$IMAGES/pictures/rgba.png" --srgb --no-base --atlas \
        --last-band data
    gives_golden pyramid/alpha_weighted.png pyramid "$IMAGES/pictures/rgba.png" --alpha-weighted \
        --no-base --atlas
    gives_golden pyramid/alpha_weighted.png pyramid "$IMAGES/pictures/rgba.png" --no-base --atlas
}

@test "box rounds half up, also below zero" {
    halves_to "6x2x1 s8 0 1 -1 0 -2 -1 0 1 -1 0 0 0" "1 0 -1"
}

@test "box does not overflow" {
    halves_to "2x2x1 u32 4294967295" 4294967295
    halves_to "2x2x1 u64 18446744073709551615 18446744073709551612" 18446744073709551614
    halves_to "2x2x1 s64 -9223372036854775808" -9223372036854775808
}

@test "box adds floats in reading order and in their own type" {
    halves_to "2x2x1 f32 16777216 1 1 -16777216" 0
}

@test "area counts every pixel" {
    halves_to "3x1x1 u8 0 0 255" 85 --filter area
    halves_to "1x5x1 u16 0 0 500 0 50" "100 120" --filter area
}

@test "label filters on 1 1 1 9" {
    for expected in nearest=1 min=1 max=9 mode=1; do
        halves_to "2x2x1 u8 1 1 1 9" "${expected#*=}" --filter "${expected%=*}"
    done
}

@test "mode counts whole pixels, and a tie goes to the earliest" {
    halves_to "2x2x2 u8 1 5 1 6 2 7 2 7" "2 7" --filter mode
    halves_to "2x2x1 u8 4 3 3 4" 4 --filter mode
}

@test "label filters keep a palette, and averaging its indices warns" {
    succeeds pyramid "$IMAGES/pyramid/labels.png" --palette-index --filter mode
    warns_of_nothing
    succeeds pyramid labels_L1.png -o colours.npy
    has_samples colours_L0.npy 0 255 0
    succeeds pyramid "$IMAGES/pyramid/labels.png" --palette-index --filter box
    warns "blending palette indices"
    has_samples labels_L1.png 1
}

@test "min and max pass over NaN" {
    halves_to "2x2x1 f32 nan 3 2 nan" 2 --filter min
    halves_to "2x2x1 f32 nan 3 2 nan" 3 --filter max
}

@test "--srgb averages colour in linear light, but not alpha or other types" {
    halves_to "2x2x2 u8 0 0 255 255 255 255 0 0" "188 128" --srgb
    halves_to "2x2x1 u16 0 65535" 48192 --srgb
    halves_to "2x2x1 f32 0 1" 0.5 --srgb
}

@test "--alpha-weighted ignores clear pixels unless all are clear" {
    halves_to "2x2x4 u8 255 0 0 255 0 255 0 0 0 255 0 0 0 255 0 0" "255 0 0 64" --alpha-weighted
    halves_to "2x2x2 u8 10 0 20 0 30 0 40 0" "25 0" --alpha-weighted
    halves_to "2x2x2 f32 0.5 1 nan 0 9 0 9 0" "0.5 0.25" --alpha-weighted
}

@test "box ends before a side would be 0, and area at 1x1" {
    make_image in.npy 19x5x1 u8 7
    succeeds pyramid in.npy
    equals "$(sizes_written)" "19x5 9x2 4x1"
    succeeds pyramid in.npy --filter area
    equals "$(sizes_written)" "19x5 9x2 4x1 2x1 1x1"
    has_samples in_L4.png 7
}

@test "more levels than exist gives those that do, and a warning" {
    make_image in.npy 4x4x1 u8 7
    succeeds pyramid in.npy --levels 9 -o x.png
    warns "has 3 levels, not 9"
    equals "$(echo x*)" "x_L0.png x_L1.png x_L2.png"
}

@test "an image one pixel wide is its own whole pyramid" {
    make_image in.npy 1x9x1 u8 7
    succeeds pyramid in.npy --no-base
    warns "nothing to write"
    equals "$(ls)" in.npy
    succeeds pyramid in.npy --atlas
    same_pixels in_pyramid.png in.npy
}

@test "--atlas stacks the levels beside level 0 and gives their places" {
    gives_golden pyramid/atlas.png pyramid "$IMAGES/pictures/grey16.png" --atlas
    equals "$(json '[.. | objects | select(has("x")) | [.x, .y, .width, .height]]')" \
        "[[0,0,67,45],[67,0,33,22],[67,22,16,11],[67,33,8,5],[67,38,4,2],[67,40,2,1]]"
}

@test "an atlas is as tall as its stack where that is taller" {
    make_image in.npy 4x1x1 u8 9
    succeeds pyramid in.npy --filter area --atlas
    has_shape in_pyramid.png 6x2x1 u8
    has_samples in_pyramid.png 9 9 9 9 9 9 0 0 0 0 9 0
}

@test "--size by bilinear and trilinear sampling" {
    gives_golden pyramid/bilinear.png pyramid "$IMAGES/pictures/rgb.png" --size 24x14 --filter box
    gives_golden pyramid/trilinear.png pyramid "$IMAGES/pictures/rgb.png" --size 24x14 --filter box \
        --interp trilinear
}

@test "--size of a level gives that level" {
    gives_golden pyramid/five/rgb_L2.png pyramid "$IMAGES/pictures/rgb.png" --size 16x11 --filter box \
        --interp trilinear
}

@test "--size never enlarges a level when the aspect ratio changes" {
    make_image in.npy 4x4x1 u8 0 100 0 200
    succeeds pyramid in.npy --size 4x1
    has_samples in_pyramid.png 0 100 0 200
}

@test "--size one pixel wide samples the first column, and rounds ties to even" {
    make_image in.npy 1x4x1 u8 7 2 3 9
    succeeds pyramid in.npy --size 1x3
    has_samples in_pyramid.png 7 2 9
}

@test "--size from 7680 to 3842 ends on the last pixel" {
    make_image in.npy 7680x2x1 f32 1 2 3 4 5
    succeeds pyramid in.npy --size 3842x2 --verify
    has_pixel in_pyramid.pfm 3841 0 5
    has_pixel in_pyramid.pfm 3841 1 5
}

@test "--size makes no new labels under a label filter" {
    make_image in.npy 4x2x1 u8 1 9 5 7
    succeeds pyramid in.npy --filter mode --size 3x2 -o out.npy
    warns_of_nothing
    has_samples out.npy 1 5 7 1 5 7
}

@test "--size weighs by alpha and mixes light in its last step too" {
    make_image in.npy 4x1x2 u8 10 255 10 255 250 0 250 0
    succeeds pyramid in.npy --alpha-weighted --size 3x1 -o out.npy
    has_samples out.npy 10 255 10 128 250 0
    # Half of white's light is 1.055 * 0.5^(1/2.4) - 0.055 of the range.
    make_image in.npy 4x1x1 u8 0 0 255 255
    succeeds pyramid in.npy --srgb --size 3x1 -o out.npy
    has_samples out.npy 0 188 255
}

# bats test_tags=once
@test "--size larger than the image fails that image" {
    make_image in.npy 8x8x1 u8 1
    fails 1 "exceeds the image's 8x8" pyramid in.npy --size 9x2
}

# bats test_tags=once
@test "options that contradict each other are wrong usage" {
    make_image in.npy 8x8x1 u8 1
    fails 2 "--mipmap means --filter area" pyramid in.npy --mipmap --filter box
    fails 2 "does not average" pyramid in.npy --srgb --filter mode
    fails 2 "does not average" pyramid in.npy --alpha-weighted --filter max
    fails 2 "--atlas" pyramid in.npy --size 2x2 --atlas
    fails 2 "--levels" pyramid in.npy --size 2x2 --levels 2
    fails 2 "--no-base" pyramid in.npy --size 2x2 --no-base
    fails 2 "add --size" pyramid in.npy --interp trilinear
    fails 2 "2 or more" pyramid in.npy --levels 1 --no-base
    fails 2 "--levels" pyramid in.npy --levels -1
    fails 2 "--size" pyramid in.npy --size 0x2
}
