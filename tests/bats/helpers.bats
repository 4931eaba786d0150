#!/usr/bin/env bats
# The helpers must be able to fail.
# bats file_tags=once
load helpers

@test "pixels reads the same samples from NPY as it wrote" {
    make_image a.npy 2x1x2 s64 -9223372036854775808 9223372036854775807 -1 0
    has_shape a.npy 2x1x2 s64
    equals "$(pixels print a.npy)" "-9223372036854775808 9223372036854775807 -1 0"
    has_pixel a.npy 1 0 -1 0
}

@test "pixels reads PFM bottom up and 16-bit PNM big-endian" {
    printf 'Pf\n1 2\n-1.0\n\0\0\x80\x3f\0\0\0\x40' >a.pfm
    has_samples a.pfm 2 1
    printf 'P5\n1 1\n65535\n\1\2' >a.pgm
    has_samples a.pgm 258
}

@test "pixels sees one wrong bit, a wrong type and a wrong shape" {
    make_image a.npy 2x1x1 u64 18446744073709551615
    make_image b.npy 2x1x1 u64 18446744073709551615 18446744073709551614
    exits_with 1 same_pixels a.npy b.npy
    contains "$stderr" "x 1, y 0, channel 0 is 18446744073709551615"
    same_pixels a.npy b.npy 1
    exits_with 1 same_pixels "$IMAGES/formats/u8_1.npy" "$IMAGES/formats/s8_1.npy" 255
    exits_with 1 same_pixels "$IMAGES/pictures/rgb.png" "$IMAGES/pictures/rgba.png" 255
    exits_with 1 has_samples a.npy 18446744073709551615
    exits_with 1 has_pixel b.npy 1 0 18446744073709551615
}

@test "pixels tells -0 from 0, and NaN from numbers only" {
    make_image a.npy 3x1x1 f32 0 nan 0.1
    has_samples a.npy 0 -nan 0.1
    exits_with 1 has_samples a.npy -0 nan 0.1
    exits_with 1 has_samples a.npy 0 1 0.1
}

@test "pixels refuses a file with bytes missing or left over" {
    head -c -1 "$IMAGES/formats/u8_1.npy" >short.npy
    exits_with 2 pixels shape short.npy
    cat "$IMAGES/pictures/grey_float.pfm" short.npy >long.pfm
    exits_with 2 pixels shape long.pfm
}

@test "arenas_are_as_counted sees a real run that differs from the dry one" {
    whole() { printf '{"arena_bytes":%d,"streamed":false}\n' "$@"; }
    streamed() { printf '{"arena_bytes":%d,"streamed":true}\n' "$@"; }
    arenas_are_as_counted "$(whole 512 256)" "$(whole 512 256)"
    exits_with 1 arenas_are_as_counted "$(whole 512 256)" "$(whole 512 0)"
    exits_with 1 arenas_are_as_counted "$(whole 512 256)" "$(whole 512)"
    arenas_are_as_counted "$(streamed 512)" "$(streamed 256)"
    exits_with 1 arenas_are_as_counted "$(streamed 512)" "$(streamed 768)"
    exits_with 1 arenas_are_as_counted "$(streamed 512)" "$(streamed 0)"
    exits_with 1 arenas_are_as_counted '{}' '{}'
}
