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

# bats test_tags=once
@test "memory: a list of results that is too long for --max-memory is refused before it is made" {
    make_image in.npy 400x400x1 u8 1
    fails 1 "listing 40000 results takes 79M" crop in.npy --grid 2x2 --dry-run --max-memory 60M
    exits_with 0 ncvtool crop in.npy --grid 2x2 --dry-run
    exits_with 0 ncvtool crop in.npy --grid 2x2 --dry-run --max-memory "${output##* }"
}

@test "memory: inputs with long lists of results take turns" {
    mkdir in
    make_image in/0.npy 20x20x1 u8 1
    tee in/{1..7}.npy <in/0.npy >/dev/null
    exits_with 0 ncvtool crop in --grid 2x2 --max-memory 4M --jobs 4 -o out/
    equals "$(find out -type f | wc -l)" 800
}

@test "memory: a GPU that shares the host's memory has one budget with it" {
    [[ $NCVTOOL_DEVICE == gpu && $(ncvtool info) == *[Ee]mulat* ]] || skip "needs the emulated GPU"
    mkdir in
    make_image in/0.npy 300x300x3 u8 1 2 3 4
    tee in/{1..7}.npy <in/0.npy >/dev/null
    succeeds transpose in/0.npy -o a.npy
    local apart
    apart=$(json .peak_bytes)
    export NCVTOOL_EMULATOR_INTEGRATED=1
    fails 1 "more than --max-memory allows" transpose in/0.npy -o b.npy --max-memory "$apart"
    exits_with 0 ncvtool transpose in -o out/ --format npy --max-memory $((2 * apart)) --jobs 4
    cmp a.npy out/7.npy
}

# bats test_tags=once
@test "memory: the tables that zstd takes on each thread are counted" {
    local small=(--tiff-compression zstd --compression small)
    ncvtool fill --size 1024x1024 --channels 3 --value 7 -o in.ppm
    # At that level each thread clears 12 MiB of tables.
    (($(peak convert in.ppm -o out.tif "${small[@]}" --jobs 8) > 8 * 12 << 20))
    (($(peak pyramid in.ppm -o out.tif --tile 256 "${small[@]}" --jobs 8) > 8 * 12 << 20))
    # The results of one input are encoded in turn, so their tables count only once.
    (($(peak crop in.ppm --grid 128x128 -o out/ --format tif "${small[@]}") < 2 * 64 << 20))
}

# bats test_tags=once
@test "memory: an input that is too large for all threads is done on fewer, with the same result" {
    local command options=(--tiff-compression zstd --compression small --jobs 16)
    make_image in.npy 1024x1024x3 u8 {1..251}
    for command in convert pyramid; do
        ncvtool $command in.npy -o all_$command.tif "${options[@]}"
        succeeds $command in.npy -o fewer_$command.tif "${options[@]}" --max-memory 40M
        (($(json .peak_bytes) <= 40 << 20))
        cmp all_$command.tif fewer_$command.tif
    done
}

# bats test_tags=once
@test "memory: a refusal gives the figure for one thread, which is enough" {
    local needed options=(--tiff-compression zstd --compression small)
    ncvtool fill --size 1024x1024 --channels 3 --value 7 -o in.ppm
    needed=$(peak convert in.ppm -o out.tif "${options[@]}" --jobs 1)
    fails 1 "needs $needed bytes" convert in.ppm -o out.tif "${options[@]}" --jobs 16 --max-memory 10M
    succeeds convert in.ppm -o out.tif "${options[@]}" --jobs 16 --max-memory "$needed"
}

# bats test_tags=once
@test "memory: what libwebp takes for alpha and for a small lossless image is counted" {
    # For noise, libwebp was measured at 44 bytes a pixel with alpha, and at 10 MiB for this tile.
    ncvtool fill --size 1000x1000 --channels 4 --value 7 -o alpha.png
    (($(peak convert alpha.png -o out.webp) > 44 * 1000 * 1000))
    ncvtool fill --size 256x256 --channels 3 --value 7 -o tile.png
    (($(peak convert tile.png -o out.webp --lossless) > 10 << 20))
}
