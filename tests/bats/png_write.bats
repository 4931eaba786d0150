#!/usr/bin/env bats
# Writing PNG. tests/unit/png_write.c holds the seeded cases.
load helpers

awkward_images() {
    mkdir in
    make_image in/one.npy 1x1x1 u8 9
    make_image in/thin.npy 1x20000x3 u8 1 2 3 5 8 13 21
    make_image in/wide.npy 20000x1x2 u16 1 258 65535 4096 7
    make_image in/black.npy 300x120x4 u8 0
    make_image in/flat.npy 300x120x3 u16 513 40000 7
    make_image in/stripes.npy 251x130x1 u8 0 0 0 0 0 0 0 255 255 255 255 255 3
    cp "$IMAGES"/formats/u{8,16}_?.npy "$IMAGES"/pictures/*.png in/
}

chunks_of() {
    pngcheck -v "$1" | sed -n 's/^  chunk \(....\) .*/\1/p' | uniq | xargs
}

@test "both PNG efforts pass pngcheck and read back equal" {
    needs pngcheck
    awkward_images
    for effort in fast small; do
        succeeds convert in/ --compression $effort -o $effort/
        pngcheck -q $effort/*.png
        for file in in/*; do
            name=${file##*/}
            same_pixels "$effort/${name%.*}.png" "$file"
        done
    done
}

@test "PNG bytes do not depend on the device, the threads or vector code" {
    awkward_images
    for effort in fast small; do
        succeeds pyramid in/ --compression $effort -o $effort/
        NCVTOOL_SIMD=off ncvtool pyramid in/ --compression $effort --device cpu -j 1 -o plain/ -q
        diff -r $effort plain
    done
}

@test "real pictures give the CPU's PNG bytes, and read back equal" {
    needs_data
    needs pngcheck
    pictures=("$DATA"/{photos/coffee,screenshot/dialog,rgba/gabe-idle-run,sixteen/hdr_room}.png)
    succeeds convert "${pictures[@]}" -o here/
    ncvtool convert "${pictures[@]}" --device cpu -o cpu/ -q
    diff -r here cpu
    for file in "${pictures[@]}"; do
        same_pixels "here/${file##*/}" "$file"
    done
    rm here/hdr_room.png # it keeps its cICP chunk, which is newer than pngcheck 3
    pngcheck -q here/*.png
}

# bats test_tags=once
@test "fast is the default, and small is never larger" {
    awkward_images
    succeeds convert in/ -o default/
    succeeds convert in/ --compression fast -o fast/
    succeeds convert in/ --compression small -o small/
    diff -r default fast
    for file in fast/*; do
        (($(wc -c <"small/${file##*/}") <= $(wc -c <"$file")))
    done
    (($(wc -c <small/stripes.png) * 4 < $(wc -c <fast/stripes.png)))
}

# bats test_tags=once
@test "a PNG of more pieces than one write takes is whole" {
    make_image big.npy 6000x5500x1 u8 0 0 0 0 0 0 0 0 0 0 0 1 9
    succeeds convert big.npy -o big.png
    same_pixels big.png big.npy
}

# bats test_tags=once
@test "both PNG efforts pass colour chunks and palettes on" {
    needs_data
    needs pngcheck
    for effort in fast small; do
        succeeds transpose "$DATA"/pngsuite/{ccwn2c08,tbbn3p08}.png --palette-index \
            --compression $effort -o ./
        equals "$(chunks_of ccwn2c08.png)" "IHDR gAMA cHRM IDAT IEND"
        equals "$(chunks_of tbbn3p08.png)" "IHDR gAMA PLTE tRNS IDAT IEND"
        succeeds transpose tbbn3p08.png -o back.png
        same_pixels back.png "$DATA/pngsuite/tbbn3p08.png"
    done
}
