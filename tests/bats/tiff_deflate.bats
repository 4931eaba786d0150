#!/usr/bin/env bats
# Deflate for wide samples goes through the PNG encoder, and gives the same bytes on both devices.
load helpers

@test "tiff deflate: tiles of wide samples keep their values, and do not depend on the device" {
    ncvtool resize "$IMAGES/pictures/rgb.png" --size 150x70 -o small.npy --device cpu
    for type in u16 s32 f32 f64; do
        ncvtool convert small.npy --type "$type" --rescale -o in.npy --device cpu
        succeeds pyramid in.npy --tile 128 -o out.tif
        ncvtool pyramid in.npy --tile 128 -o cpu.tif --device cpu
        cmp out.tif cpu.tif
        ncvtool convert out.tif -o out.npy --device cpu
        cmp out.npy in.npy
    done
}
