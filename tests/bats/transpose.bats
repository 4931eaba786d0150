#!/usr/bin/env bats
load helpers

@test "transpose takes every type and channel count" {
    gives_golden transpose/formats transpose "$IMAGES/formats"
    warns_of_nothing
}

@test "transpose gives the golden picture in each mode" {
    for mode in transpose transverse rot90 rot180 rot270 flip-h flip-v; do
        gives_golden "transpose/$mode.png" transpose "$IMAGES/pictures/rgb.png" --mode "$mode"
    done
}

@test "transpose turns 16-bit PNG, and PFM with its rows bottom to top" {
    gives_golden transpose/grey16.png transpose "$IMAGES/pictures/grey16.png" --mode rot90
    gives_golden transpose/grey_float.pfm transpose "$IMAGES/pictures/grey_float.pfm" --mode rot90
}

# bats test_tags=once
@test "transpose gives the manual's table of modes" {
    make_image in.npy 3x2x1 u8 1 2 3 4 5 6
    while read -r mode size samples; do
        succeeds transpose in.npy --mode "$mode" -o out.npy
        has_shape out.npy "${size}x1" u8
        read -ra samples <<<"$samples"
        has_samples out.npy "${samples[@]}"
    done <<'END'
transpose  2x3 1 4 2 5 3 6
transverse 2x3 6 3 5 2 4 1
rot90      2x3 4 1 5 2 6 3
rot180     3x2 6 5 4 3 2 1
rot270     2x3 3 6 2 5 1 4
flip-h     3x2 3 2 1 6 5 4
flip-v     3x2 4 5 6 1 2 3
END
}

@test "transpose takes one pixel, one row and one column" {
    make_image pixel.npy 1x1x3 u8 7 8 9
    make_image row.npy 3x1x1 u8 1 2 3
    make_image column.npy 1x3x1 u8 1 2 3
    succeeds transpose pixel.npy row.npy column.npy --mode rot90
    has_samples pixel_transpose.png 7 8 9
    has_shape row_transpose.png 1x3x1 u8
    has_samples row_transpose.png 1 2 3
    has_shape column_transpose.png 3x1x1 u8
    has_samples column_transpose.png 3 2 1
}

@test "transpose takes an image taller than 65535 blocks, and its transpose" {
    make_image tall.npy 3x3000000x1 u8 1 2 3 4 5 6 7
    succeeds transpose tall.npy -o wide.npy
    has_shape wide.npy 3000000x3x1 u8
    has_pixel wide.npy 2999999 2 "$(((2999999 * 3 + 2) % 7 + 1))"
    succeeds transpose wide.npy -o back.npy
    same_pixels back.npy tall.npy
}

@test "transpose --type widens without changing values" {
    gives_golden transpose/grey16_as_f32.pfm transpose "$IMAGES/pictures/grey16.png" --type f32
    warns_of_nothing
}

@test "transpose --type rounds ties to even, clamps, and names --rescale" {
    make_image in.npy 3x2x1 f32 0.5 1.5 2.5 -3 300 nan
    succeeds transpose in.npy --type u8 -o out.npy
    has_shape out.npy 2x3x1 u8
    has_samples out.npy 0 0 2 255 2 0
    warns --rescale
}

# bats test_tags=once
@test "transpose applies the EXIF orientation before its mode" {
    needs_data
    # Orientation 6 asks for a quarter turn clockwise.
    succeeds transpose "$DATA/exif/Landscape_6.jpg" --mode rot90 -o upright.npy
    succeeds transpose "$DATA/exif/Landscape_6.jpg" --mode rot180 --no-auto-orient -o stored.npy
    same_pixels upright.npy stored.npy
}

# bats test_tags=once
@test "transpose keeps a palette unless the type changes" {
    needs_data
    succeeds transpose "$DATA/pngsuite/basn3p08.png" -o colours.png
    succeeds transpose "$DATA/pngsuite/basn3p08.png" --palette-index -o indexed.png
    grep -q PLTE indexed.png
    same_pixels indexed.png colours.png
    succeeds transpose "$DATA/pngsuite/basn3p08.png" --palette-index --type u16 -o indices.png
    has_shape indices.png 32x32x1 u16
}

# bats test_tags=once
@test "transpose refuses an unknown mode or type" {
    fails 2 rot90 transpose "$IMAGES/pictures/rgb.png" --mode rot99
    fails 2 u16 transpose "$IMAGES/pictures/rgb.png" --type u17
}
