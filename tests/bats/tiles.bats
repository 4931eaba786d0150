#!/usr/bin/env bats
# Tiled pyramids, rounding up and no-data. tests/crosscheck/tiles.py has the outside judges.
load helpers

RGB=$IMAGES/pictures/rgb.png

@test "tiles: --round up repeats an odd last column" {
    make_image in.npy 3x1x1 u8 0 10 255
    succeeds pyramid in.npy --round up -o out.npy
    has_samples out_L1.npy 5 255
    has_samples out_L2.npy 130
}

@test "tiles: no-data is left out of a block, and a block of nothing else keeps it" {
    make_image in.npy 4x2x1 s16 4 -9 -9 -9 -9 8 -9 -9
    succeeds pyramid in.npy --nodata -9 --verify -o out.npy
    has_samples out_L1.npy 6 -9
    succeeds pyramid in.npy --nodata -9 --filter min --verify -o out.npy
    has_samples out_L1.npy 4 -9
    make_image in.npy 2x2x1 f32 4 nan nan 8
    succeeds pyramid in.npy --nodata nan --verify -o out.npy
    has_samples out_L1.npy 6
}

@test "tiles: no-data is left out in every type and channel" {
    for type in u8 s8 u16 s16 u32 s32 u64 s64 f32 f64; do
        make_image "$type.npy" 2x2x3 "$type" 4 9 1 9 9 2 9 9 9 8 9 6
    done
    succeeds pyramid ./*.npy --nodata 9 --no-base --format npy -o out/
    equals "$(json '.outputs[].path' | wc -l)" 10
    for level in out/*; do
        has_samples "$level" 6 9 3
    done
}

@test "tiles: scan passes over no-data" {
    make_image in.npy 4x1x1 u8 4 255 255 8
    succeeds scan in.npy --nodata 255 --verify -o with.npy
    make_image in.npy 4x1x1 u8 4 0 0 8
    succeeds scan in.npy -o without.npy
    same_pixels with.npy without.npy
}

@test "tiles: a dzi has its overlap on the inner sides, and level 0 is one pixel" {
    make_image in.npy 5x1x1 u8 0 10 20 30 40
    succeeds pyramid in.npy -o a.dzi --tile 2 --format png
    equals "$(json '.outputs[] | [.path, .tiles, [.levels[].width]]')" '["a.dzi",7,[5,3,2,1]]'
    has_samples a_files/3/0_0.png 0 10 20
    has_samples a_files/3/1_0.png 10 20 30 40
    has_samples a_files/3/2_0.png 30 40
    has_samples a_files/2/1_0.png 25 40
    has_samples a_files/0/0_0.png 28
}

@test "tiles: every layout has the CPU's bytes, at any strip height" {
    for layout in dzi iiif xyz cog; do
        ncvtool pyramid "$RGB" --layout "$layout" --tile 32 -o "cpu/$layout/" --device cpu
        NCVTOOL_STRIP_ROWS=13 succeeds pyramid "$RGB" --layout "$layout" --tile 32 \
            -o "ours/$layout/" --verify
    done
    diff -r ours cpu
}

@test "tiles: the JPEG tiles of a TIFF give the pixels that libtiff gives" {
    ncvtool pyramid "$RGB" -o in.tif --tile 32 --tiff-compression jpeg --quality 70 --device cpu
    NCVTOOL_SIMD=off ncvtool convert in.tif -o expected.npy --device cpu
    NCVTOOL_STRIP_ROWS=32 succeeds pyramid in.tif -o out.tif
    ncvtool convert out.tif -o got.npy --device cpu
    same_pixels got.npy expected.npy
}

@test "tiles: Aperio's RGB tiles give the pixels that libtiff gives" {
    needs_data
    local crop=(crop "$DATA/tiff/CMU-1-Small-Region.svs" --rect "900,900,500,300")
    NCVTOOL_SIMD=off ncvtool "${crop[@]}" -o expected.npy --device cpu
    succeeds "${crop[@]}" -o got.npy
    same_pixels got.npy expected.npy
}

@test "tiles: an OME-TIFF has the same bytes on both devices, and gives its bands back" {
    make_image in.npy 70x40x5 u16 1 500 60000 7 9 11 13
    NCVTOOL_STRIP_ROWS=16 succeeds pyramid in.npy --tile 16 -o out.ome.tif --verify
    ncvtool pyramid in.npy --tile 16 -o cpu.ome.tif --device cpu
    cmp out.ome.tif cpu.ome.tif
    ncvtool convert out.ome.tif -o back.npy
    cmp in.npy back.npy
    make_image wide.npy 4x4x1 u64 1
    fails 1 "cannot hold integers of 64 bits" pyramid wide.npy -o wide.ome.tif
    fails 1 "alpha or no-data in JPEG tiles" pyramid "$IMAGES/pictures/rgba.png" --tiff-compression jpeg -o a.ome.tif
}

@test "tiles: the deflate tiles of a TIFF give its pixels" {
    for name in rgb grey_alpha rgb16; do
        ncvtool pyramid "$IMAGES/pictures/$name.png" -o in.tif --tile 16 --device cpu
        NCVTOOL_STRIP_ROWS=32 succeeds crop in.tif --center 999x999 -o out.png
        same_pixels out.png "$IMAGES/pictures/$name.png"
    done
}

# bats test_tags=once
@test "tiles: a PNG that is inflated ahead gives its pixels, or fails at its damage" {
    make_image in.npy 3000x3800x3 u8 {1..251}
    ncvtool convert in.npy -o in.png --device cpu
    ncvtool crop in.npy --rect 2900,0,99,3800 -o expected.npy --device cpu
    NCVTOOL_STRIP_ROWS=500 succeeds crop in.png --rect 2900,0,99,3800 -o got.npy --jobs 2
    cmp got.npy expected.npy
    cp in.png cut.png
    printf damage | dd of=cut.png bs=1 seek=$(($(stat -c %s in.png) / 2)) conv=notrunc status=none
    NCVTOOL_STRIP_ROWS=500 fails 1 png crop cut.png --rect 0,0,9,3800 -o cut.npy --jobs 2
}

# bats test_tags=once
@test "tiles: a wide PNG gives its pixels, in bands of a whole wave or of less" {
    for size in 20000x70 200000x70; do
        make_image in.npy "${size}x3" u8 {1..251}
        ncvtool convert in.npy -o in.png --device cpu
        for jobs in 1 2; do
            NCVTOOL_STRIP_ROWS=16 succeeds crop in.png --rect 0,0,200000,70 -o got.npy --jobs $jobs
            same_pixels got.npy in.npy
        done
    done
}

@test "tiles: alpha makes them PNG, unless it is flattened" {
    make_image in.npy 1x1x4 u8 255 0 0 51
    succeeds pyramid in.npy -o a.dzi --last-band alpha
    has_samples a_files/0/0_0.png 255 0 0 51
    succeeds pyramid in.npy -o a.dzi --format pnm --background 0,100,0 --last-band alpha
    has_samples a_files/0/0_0.pnm 51 80 0
}

# bats test_tags=once
@test "tiles: a folder of pictures is a batch, named by their stems" {
    mkdir in
    tee in/{a,b}.png <"$RGB" >/dev/null
    exits_with 0 ncvtool pyramid in --layout dzi -o out/
    equals "$output" $'out/a.dzi\nout/b.dzi'
    diff -r out/a_files out/b_files
    exits_with 0 ncvtool pyramid in/a.png --layout iiif
    equals "$output" a_pyramid/info.json
    rm -r out/b_files
    exits_with 0 ncvtool pyramid in --layout dzi -o out/ --skip-existing
    equals "$output" out/b.dzi
}

# bats test_tags=once
@test "tiles: a second run over the same folder takes no tile for an input" {
    cp "$RGB" a.png
    for layout in dzi xyz; do
        ncvtool pyramid -r . --layout "$layout" --tile 32
        exits_with 0 ncvtool pyramid -r . --layout "$layout" --tile 32
        equals "$(wc -l <<<"$output")" 1
        rm -r a_pyramid*
    done
}

# bats test_tags=once
@test "tiles: an earlier pyramid is replaced whole" {
    ncvtool pyramid "$RGB" -o out/a.dzi --tile 8
    ncvtool pyramid "$RGB" -o out/a.dzi --format png
    ncvtool pyramid "$RGB" -o fresh/a.dzi --format png
    diff -r out fresh
}

# bats test_tags=once
@test "tiles: a folder that holds anything else, or an input, is not removed" {
    ncvtool pyramid "$RGB" -o a.dzi --format png
    fails 1 a_files pyramid a_files/0/0_0.png -o a.dzi
    echo mine >a_files/notes.txt
    fails 1 "is not a pyramid" pyramid "$RGB" -o a.dzi --force
}

# bats test_tags=once
@test "tiles: a damaged input or a full disk leaves the earlier pyramid" {
    local before
    head -c -40 "$RGB" >cut.png
    ncvtool pyramid "$RGB" -o a.dzi
    ncvtool pyramid "$RGB" -o a.tif
    before=$(contents)
    for output_name in a.dzi a.tif; do
        NCVTOOL_STRIP_ROWS=2 fails 1 truncated pyramid cut.png -o "$output_name" --tile 16
    done
    exits_with 1 prlimit --fsize=1000 ncvtool pyramid "$RGB" -o a.dzi --format npy
    exits_with 1 prlimit --fsize=1000 ncvtool pyramid "$RGB" -o a.tif --tile 16
    equals "$(contents)" "$before"
}

# Starts a run of a million tiles, and waits for the first. Sets $pid.
start_long_run() {
    env --default-signal=INT ncvtool pyramid ../big.npy -o a.dzi --tile 1 --jobs 2 &
    pid=$!
    until [[ $(find . -path './.ncvtool-*' -name '*.jpg' -print -quit) ]]; do
        kill -0 "$pid"
        sleep 0.01
    done
}

# bats test_tags=once
@test "tiles: a signal leaves the earlier pyramid, and the next run clears what SIGKILL left" {
    local before
    make_image ../big.npy 1000x1000x1 u8 1 2 3
    ncvtool pyramid "$RGB" -o a.dzi
    before=$(contents)
    start_long_run
    kill -INT "$pid"
    wait "$pid" || true
    equals "$(contents)" "$before"
    start_long_run
    kill -KILL "$pid"
    wait "$pid" || true
    equals "$(contents | grep -v /.ncvtool-)" "$before"
    ncvtool pyramid "$RGB" -o a.dzi
    equals "$(contents)" "$before"
}

# bats test_tags=once
@test "tiles: options that do not fit the layout are wrong usage" {
    fails 2 "--tile does not go with --layout files" pyramid "$RGB" --tile 16
    fails 2 "--viewer does not go with --layout cog" pyramid "$RGB" -o a.tif --viewer
    fails 2 "multiple of 16" pyramid "$RGB" -o a.tif --tile 100
    fails 2 "--overlap" pyramid "$RGB" -o a.dzi --tile 4 --overlap 5
    fails 2 "cannot go to a stream" pyramid "$RGB" --layout dzi -o -
}

# bats test_tags=once
@test "tiles: samples that a folder of tiles cannot hold are sent to a cog" {
    make_image depth.npy 3x2x1 f32 0.5
    fails 1 "write a TIFF with --layout cog" pyramid depth.npy -o a.dzi
    succeeds pyramid depth.npy --layout cog -o out/
    make_image deep.npy 3x2x1 u16 9
    fails 1 "write PNG" pyramid deep.npy --format jpg -o a.dzi
}

# bats test_tags=once
@test "tiles: a .dzi always means tiles, unless --layout says otherwise" {
    fails 2 "--levels does not go with --layout dzi" pyramid "$RGB" --levels 2 --format png -o a.dzi
    exits_with 0 ncvtool pyramid "$RGB" --levels 2 --format png --layout files -o a.dzi
    equals "$output" $'a_L0.dzi\na_L1.dzi'
}

# bats test_tags=once
@test "tiles: a TIFF and a PNG of one name clash as any two formats do" {
    mkdir in
    cp "$RGB" in/a.png
    ncvtool convert "$RGB" -o in/a.tif
    fails 2 "would share an output" transpose in -o out/
}

@test "tiles: iiif takes a corner that is one pixel at several levels, and has full/max" {
    make_image in.npy 65x65x4 u8 {1..251}
    succeeds pyramid in.npy --layout iiif --tile 16 -o ours/
    warns "--iiif-base"
    has_shape ours/in/64,64,1,1/1,1/0/default.jpg 1x1x3 u8
    has_shape ours/in/full/max/0/default.jpg 17x17x3 u8
    equals "$(jq -c '[.maxWidth, .maxHeight]' ours/in/info.json)" "[17,17]"
    NCVTOOL_STRIP_ROWS=7 ncvtool pyramid in.npy --layout iiif --tile 16 -o cpu/ --device cpu
    diff -r ours cpu
    succeeds pyramid in.npy --layout iiif --tile 16 -o ours/ --iiif-base https://example.org/
    warns_of_nothing
}
