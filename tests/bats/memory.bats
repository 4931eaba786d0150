#!/usr/bin/env bats
# What --max-memory and peak_bytes count.
load helpers

peak() {
    ncvtool "$@" --dry-run --json | jq .peak_bytes
}

@test "memory: the figure of a dry run is enough as --max-memory" {
    local format
    for format in png jpg bmp; do
        ncvtool convert "$IMAGES/pictures/rgb.png" -o in.$format
        ncvtool transpose in.$format -o out.$format \
            --max-memory "$(peak transpose in.$format -o out.$format)"
    done
}

@test "memory: labels count, before they are rendered" {
    ncvtool fill --size 2000x100 --channels 3 --value 0 -o in.png
    seq -f '1 1 9 9 a label that is long enough to cross a good part of the image %g' 500 >boxes.txt
    # Each label is over 1000 pixels wide and 40 high.
    (($(peak drawrects in.png boxes.txt --font-size 40) > 500 * 1000 * 40))
    fails 1 "more than --max-memory allows" drawrects in.png boxes.txt --font-size 40 --max-memory 15M
}

# bats test_tags=once
@test "memory: an image one pixel wide takes a small multiple of its pixels" {
    ncvtool fill --size 1x1000000 --value 7 -o thin.npy
    (($(peak transpose thin.npy -o out.npy) < 5000000))
}

# bats test_tags=once
@test "memory: an image too large for the GPU moves alone" {
    ncvtool info | grep -qi emulat || skip "the GPU's size is set through CUDA=emulated"
    ncvtool fill --size 3000x3000 --value 7 -o a.png
    cp "$IMAGES/pictures/rgb.png" b.png
    exits_with 0 env NCVTOOL_EMULATOR_MEMORY=8000000 NCVTOOL_GPU_START_MS=0 \
        ncvtool transpose a.png b.png -o out/ --device auto --jobs 1 --json
    equals "$(json .device | xargs)" "cpu gpu"
}
