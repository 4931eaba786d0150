#!/usr/bin/env bats

load helpers

@test "copy: every format onto 0" {
    gives_golden copy/formats copy "$IMAGES/formats" --mask "$IMAGES/fill/speckles_rgba.png"
}

@test "copy: onto another image" {
    local options=("$IMAGES/pictures/rgb.png" --onto "$IMAGES/copy/backdrop.png" --verify)
    gives_golden copy/onto.png copy "${options[@]}" --mask "$IMAGES/fill/disc.png"
    gives_golden copy/inverted_per_channel.png copy "${options[@]}" --invert-mask \
        --mask "$IMAGES/fill/speckles_rgb.png" --mask-per-channel
}

# selects WxHxC TYPE "SAMPLES" FLAG...
selects() {
    local samples
    read -ra samples <<<"$3"
    make_image mask.npy "$1" "$2" "${samples[@]}"
    make_image ones.npy "${1%x*}x1" u8 1
    succeeds copy ones.npy --mask mask.npy -o out.npy --last-band alpha
    has_samples out.npy "${@:4}"
}

# bats test_tags=once
@test "copy: a mask selects where a colour channel and alpha are not zero" {
    selects 3x1x1 u16 "0 1 256" 0 1 1
    selects 4x1x1 f32 "-0 nan 1e-40 -1" 0 1 1 1
    selects 3x1x2 u8 "0 255  9 0  9 1" 0 0 1
    selects 2x1x3 s8 "0 0 -128  0 0 0" 1 0
    selects 3x1x4 u8 "0 0 0 255  255 255 255 0  0 1 0 1" 0 0 1
}

# bats test_tags=once
@test "copy: a mask or backdrop that does not fit is named" {
    local image=$IMAGES/pictures/rgb.png mask=$IMAGES/fill/disc.png
    fails 2 "needs --mask" copy "$image"
    fails 1 "missing.png" copy "$image" --mask missing.png
    fails 1 "missing.png" copy "$image" --mask "$mask" --onto missing.png
    fails 1 "has 3 channels but the mask" copy "$image" --mask "$mask" --mask-per-channel
    fails 1 "is 13x9; give images of one size" copy "$image" --mask "$mask" \
        --onto "$IMAGES/formats/u8_3.npy"
    fails 1 "--channels 3 --type u8 --rescale" copy "$image" --mask "$mask" \
        --onto "$IMAGES/pictures/grey16.png"
}

# bats test_tags=once
@test "copy: the mask and the backdrop are replaced only by force" {
    cp "$IMAGES/fill/disc.png" "$IMAGES/copy/backdrop.png" .
    local options=(copy "$IMAGES/pictures/rgb.png" --mask disc.png --onto backdrop.png)
    fails 1 "--force" "${options[@]}" -o disc.png
    fails 1 "--force" "${options[@]}" -o backdrop.png
    succeeds "${options[@]}" -o backdrop.png --force
    same_pixels backdrop.png "$IMAGES/copy/onto.png"
}

# bats test_tags=once
@test "copy: a palette stays while it has the backdrop's indices" {
    make_image mask.npy 3x1x1 u8 1 1 0
    make_image labels.npy 3x1x1 u8 255
    local options=(copy "$IMAGES/fill/two_colours.png" --palette-index --mask mask.npy -o out.png)
    succeeds "${options[@]}"
    succeeds convert out.png -o out.npy
    has_samples out.npy 0 0 0 255 0 0 0 0 0
    succeeds "${options[@]}" --onto labels.npy
    warns "written without its palette"
    succeeds convert out.png -o out.npy
    has_samples out.npy 0 1 255
}
