#!/usr/bin/env bats
# HEIC and AVIF. tests/crosscheck/heif.py compares their pixels with those of heif-convert.
load helpers

H=$IMAGES/heif

# A bundle does not carry libheif, and its host may not have it.
needs_libheif() {
    if ncvtool info --check "$H/turned.heic" "$H/rgba.avif" 2>&1 | grep -q "install the package libheif"; then
        skip "libheif or one of its decoders is not installed"
    fi
}

@test "heif: a photo is turned upright, and alpha is read" {
    needs_libheif
    succeeds convert "$H/turned.heic" -o turned.png
    warns_of_nothing
    ncvtool transpose "$IMAGES/pictures/rgb.png" --mode rot90 -o expected.png
    same_pixels turned.png expected.png 2
    succeeds convert "$H/rgba.avif" -o rgba.png
    same_pixels rgba.png "$IMAGES/pictures/rgba.png"
}

@test "heif: a folder's photos are resized to JPEG, or to PNG if JPEG cannot hold them" {
    needs_libheif
    mkdir in
    cp "$H/turned.heic" in/a.HEIC
    cp "$H/rgba.avif" in/b.avif
    exits_with 0 ncvtool resize in --fit 9 -o small/
    equals "$(echo small/*)" "small/a.jpg small/b.png"
    exits_with 0 ncvtool convert in -o exact/
    equals "$(echo exact/*)" "exact/a.png exact/b.png"
}

# bats test_tags=once
@test "heif: a result replaces neither the photo nor the JPEG beside it" {
    needs_libheif
    cp "$H/turned.heic" a.heic
    fails 2 "cannot write .heic" resize a.heic --fit 9 -o a.heic --force
    ncvtool convert "$IMAGES/pictures/rgb.png" -o a.jpg
    cp a.jpg kept
    run ncvtool resize a.heic a.jpg --fit 9 -o ./
    ((status != 0))
    cmp a.jpg kept
}

# bats test_tags=once
@test "heif: libheif is loaded only to decode, and is named if it is missing" {
    mkdir lib
    touch lib/libheif.so.1
    export LD_LIBRARY_PATH=$PWD/lib:${LD_LIBRARY_PATH-}
    exits_with 0 ncvtool info "$H/turned.heic" "$H/rgba.avif"
    contains "$output" "3 channels, u8, EXIF orientation 6, HEVC"
    contains "$output" "4 channels, u8, AV1"
    succeeds convert "$IMAGES/pictures/rgb.png" -o rgb.png
    fails 1 "install the package libheif1" convert "$H/turned.heic" -o out.png
}

# bats test_tags=once
@test "heif: with one job, the AV1 decoder starts no threads" {
    needs_libheif
    needs strace
    strace -f -o calls true || skip "strace may not trace here"
    export ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0
    strace -f -e trace=clone,clone3 -o plain ncvtool convert "$IMAGES/pictures/rgba.png" -j 1 -o a.npy
    strace -f -e trace=clone,clone3 -o calls ncvtool convert "$H/rgba.avif" -j 1 -o b.npy
    equals "$(grep -c CLONE_THREAD calls)" "$(grep -c CLONE_THREAD plain)"
}
