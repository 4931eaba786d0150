#!/usr/bin/env bats

load helpers

@test "fill: every format under an RGBA mask" {
    gives_golden fill/formats fill "$IMAGES/formats" --value 100 --last-band alpha \
        --mask "$IMAGES/fill/speckles_rgba.png"
    warns_of_nothing
}

@test "fill: a rectangle, alone and with an inverted mask" {
    local options=("$IMAGES/pictures/rgb.png" --value '#ff8000' --rect '5,7,50,30')
    gives_golden fill/rect.png fill "${options[@]}"
    gives_golden fill/rect_outside_disc.png fill "${options[@]}" --mask "$IMAGES/fill/disc.png" \
        --invert-mask
}

@test "fill: a mask channel selects its image channel" {
    gives_golden fill/per_channel.png fill "$IMAGES/pictures/rgb.png" --value 255,128,0 \
        --mask "$IMAGES/fill/speckles_rgb.png" --mask-per-channel --verify
}

@test "fill: a new image has as many channels as its value" {
    succeeds fill --size 70x3 --type f32 --value 0.5,0.5,0.5,1 -o new.npy --verify
    make_image expected.npy 70x3x4 f32 0.5 0.5 0.5 1
    same_pixels new.npy expected.npy
}

@test "fill: a new image is 0 outside the rectangle, which may overhang" {
    succeeds fill --size 3x3 --value 7 --rect -1,1,3,9223372036854775807 -o new.png
    has_shape new.png 3x3x1 u8
    has_samples new.png 0 0 0 7 7 0 7 7 0
}

@test "fill: a rectangle that covers nothing changes nothing" {
    make_image in.npy 2x1x1 u8 1 2
    for rect in 1,0,0,1 -9223372036854775808,0,5,1 2,0,1,1; do
        succeeds fill in.npy --value 7 --rect "$rect" -o out.npy
        warns "covers no pixel of the 2x1 image"
        has_samples out.npy 1 2
    done
}

# gives_pixel TYPE CHANNELS VALUE SAMPLE...
gives_pixel() {
    succeeds fill --size 1x1 --type "$1" --channels "$2" --value "$3" -o pixel.npy
    has_samples pixel.npy "${@:4}"
}

# bats test_tags=once
@test "fill: numbers are in sample units, and alpha left out is opaque" {
    gives_pixel u8 3 7 7 7 7
    gives_pixel u16 4 255,0,0 255 0 0 65535
    gives_pixel f64 2 -0.25 -0.25 1
    gives_pixel u8 4 '9, 128' 9 9 9 128
    gives_pixel s8 4 0.5,1.5,2.5,-3.5 0 2 2 -4
    gives_pixel u64 1 18446744073709551614 18446744073709551614
    gives_pixel s64 1 -9007199254740993 -9007199254740993
    gives_pixel f32 3 nan,inf,-inf nan inf -inf
    warns_of_nothing
}

# bats test_tags=once
@test "fill: colours are scaled to the full range" {
    gives_pixel u8 3 '#ff8000' 255 128 0
    gives_pixel u16 4 '#ff800080' 65535 32896 0 32896
    gives_pixel s8 4 red 127 0 0 127
    gives_pixel f32 3 RED 1 0 0
    gives_pixel u64 1 white 18446744073709551615
    gives_pixel u8 1 red 76
    gives_pixel u8 4 transparent 0 0 0 0
    gives_pixel u8 3 transparent 0 0 0
    warns_of_nothing
}

# bats test_tags=once
@test "fill: what a value loses earns a warning" {
    gives_pixel u8 3 300,-1,nan 255 0 0
    warns "--value 300 does not fit u8 and became 255"
    warns "--value -1 does not fit u8 and became 0"
    gives_pixel u8 3 '#ff800080' 255 128 0
    warns "the image has no alpha"
    gives_pixel u8 3 '#ff800000' 255 128 0
    warns "the image has no alpha"
}

# bats test_tags=once
@test "fill: wrong usage" {
    local image=$IMAGES/pictures/rgb.png
    fails 2 "needs --value" fill "$image"
    for value in '' '1,' 1,2,3,4,5 '#12345' ff8000 reddish '1 2'; do
        fails 2 "is not a value" fill "$image" --value "$value"
    done
    for rect in 1,2,3 1,2,3,4,5 1.5,2,3,4 1,,3,4 0,0,1,99999999999999999999; do
        fails 2 "is not a rectangle" fill "$image" --value 0 --rect "$rect"
    done
    fails 2 "negative size" fill "$image" --value 0 --rect 5,5,-2,2
    fails 2 "has no mask to act on" fill "$image" --value 0 --invert-mask
    fails 2 "--type describes a new image" fill "$image" --value 0 --type u16
    fails 2 "takes no input" fill "$image" --value 0 --size 2x2 -o out.png
    fails 2 "-o" fill --value 0 --size 2x2
    fails 2 "has 3 numbers" fill --value 1,2,3 --channels 1 --size 2x2 -o out.png
    fails 2 "raise --max-pixels" fill --value 0 --size 4294967296x4294967296 -o out.npy
}

# bats test_tags=once
@test "fill: a value or mask that does not suit an image fails that image alone" {
    fails 1 "has 4 numbers (RGBA) but the image is RGB" fill "$IMAGES/pictures/rgb.png" \
        --value 1,2,3,4
    exits_with 1 ncvtool fill "$IMAGES/formats/u8_1.npy" "$IMAGES/pictures/rgb.png" --value 0 \
        --mask "$IMAGES/fill/disc.png" -o out/
    contains "$stderr" "the image is 13x9 but the mask $IMAGES/fill/disc.png is 67x45"
    equals "$(ls out)" rgb.png
}

# bats test_tags=once
@test "fill: a palette stays while it has the index" {
    local options=(fill "$IMAGES/fill/two_colours.png" --palette-index --rect '0,0,1,1')
    succeeds "${options[@]}" --value 1 -o red.png
    succeeds convert red.png -o red.npy
    has_samples red.npy 255 0 0 255 0 0 255 0 0
    succeeds "${options[@]}" --value 2 -o indices.png
    warns "written without its palette"
    succeeds convert indices.png -o indices.npy
    has_samples indices.npy 2 1 1
    fails 1 "give an index" "${options[@]}" --value red
}
