#!/usr/bin/env bats
# What samples mean stays true of the results: alpha, classes, no-data and bands, on each device.
load helpers

@test "meaning: the last band of NPY is data unless it is called alpha" {
    make_image flow.npy 2x2x2 f32 5 -2
    succeeds resize flow.npy --size 1x1 -o out.npy --verify
    has_samples out.npy 5 -2
    succeeds fill flow.npy --rect 0,0,1,1 --value 7 -o out.npy
    has_pixel out.npy 0 0 7 7
    make_image in.npy 2x2x4 u8 255 0 0 255 0 255 0 0 0 255 0 0 0 255 0 0
    succeeds pyramid in.npy --size 1x1 -o out.npy
    has_samples out.npy 64 191 0 64
    for option in --alpha-weighted '--last-band=alpha'; do
        succeeds pyramid in.npy --size 1x1 -o out.npy $option
        has_samples out.npy 255 0 0 64
    done
}

@test "meaning: --categorical picks, and refuses what would blend" {
    make_image in.npy 2x2x1 u8 9 200 200 4
    succeeds pyramid in.npy --categorical --no-base -o out.npy
    has_samples out_L1.npy 200
    succeeds convert in.npy --type u16 --then resize --size 1x1 --categorical -o out.npy
    has_samples out.npy 4
    fails 2 "blends" resize in.npy --categorical --size 1x1 --filter box -o other.npy
    fails 1 "new values" resize in.npy --categorical --size 1x1 -o other.jpg
}

@test "meaning: no-data is no measurement in a blend, a conversion or padding" {
    make_image in.npy 4x1x1 s16 -9999 100 300 300
    succeeds resize in.npy --nodata -9999 --size 2x1 --filter box -o out.npy --verify
    has_samples out.npy 100 300
    succeeds resize in.npy --nodata -9999 --letterbox 4x2 -o out.npy --verify
    has_samples out.npy -9999 100 300 300 -9999 -9999 -9999 -9999
    succeeds convert in.npy --nodata -9999 --type f32 --scale 0.5 -o out.npy --verify
    has_samples out.npy -9999 50 150 150
    succeeds convert in.npy --nodata -9999 --type u8 --normalize -o out.tif --verify
    exits_with 0 ncvtool info --json out.tif
    equals "$(json .nodata)" 255
    succeeds convert out.tif -o out.npy
    has_samples out.npy 255 0 254 254
}

@test "meaning: viewers' tiles show no-data as clear, and RGB without a further band" {
    make_image in.npy 2x1x3 u8 0 0 0 0 9 9
    succeeds pyramid in.npy --nodata 0 -o a.dzi --verify
    has_samples a_files/1/0_0.png 0 0 0 0 0 9 9 255
    make_image in.npy 1x1x4 u8 10 20 30 0
    succeeds pyramid in.npy -o b.dzi --format png --verify
    has_samples b_files/0/0_0.png 10 20 30
    make_image in.npy 1x1x6 u8 1
    fails 1 "--bands" pyramid in.npy -o c.dzi
}

@test "meaning: --bands picks from many, and every command takes them all" {
    make_image in.npy 40x30x9 u16 {1..251}
    succeeds convert in.npy --bands 8,0,8 -o out.png --verify
    has_pixel out.png 0 0 9 1 9
    fails 1 "no band '9'" convert in.npy --bands 9 -o other.png
    fails 2 "--bands takes" convert in.npy --bands 1,,2 -o other.png
    fails 1 "--bands" convert in.npy -o other.png
    make_image mask.npy 40x30x1 u8 0 1 1
    for step in 'transpose --mode rot90' 'resize --letterbox 17x17' 'pyramid --size 20x15' 'scan --pad' \
        'crop --rect 3,4,9,9' 'fill --value 7 --mask mask.npy' 'copy --mask mask.npy' 'convert --scale 3'; do
        # shellcheck disable=SC2086
        succeeds $step in.npy -o all.npy --verify
        for band in 0 5 8; do
            # shellcheck disable=SC2086
            ncvtool convert in.npy --bands $band --then $step -o expected.npy --device cpu --quiet
            ncvtool convert all.npy --bands $band -o got.npy --device cpu --quiet
            cmp got.npy expected.npy
        done
    done
}

@test "meaning: --clip leaves out both ends, whole or in strips" {
    for type in u8 s16 f32 f64; do
        make_image in.npy 1x10x1 $type 0 10 20 30 40 50 60 70 61 127
        for rows in '' 2; do
            NCVTOOL_STRIP_ROWS=$rows succeeds convert in.npy --type u8 --normalize --clip 10 \
                --then crop --rect 0,0,1,10 -o out.npy --verify
            equals "$(json .streamed)" "$([[ $rows ]] && echo true || echo false)"
            has_samples out.npy 0 0 42 85 128 170 212 255 217 255
        done
    done
    fails 2 "--clip goes with" convert in.npy --clip 2 -o other.npy
}

@test "meaning: pyramid --size keeps an odd edge" {
    make_image in.npy 3x2x1 u8 0 0 255
    succeeds pyramid in.npy --size 1x1 -o out.npy
    has_samples out.npy 85
}

@test "meaning: several pages need --page, and all are numbered" {
    needs_data
    cp "$DATA/cases/rasters/pages/stack.tif" .
    fails 1 "holds 5 pages" convert stack.tif -o out/
    succeeds convert stack.tif --page all -o out/
    equals "$(json '"\(.page) \(.outputs[0].path)"' | tail -n 1)" "4 out/stack_4.png"
    succeeds convert stack.tif --page all -o out/
    warns_of_nothing
    succeeds convert stack.tif --page 3 -o third.png
    cmp third.png out/stack_3.png
    succeeds pyramid stack.tif --page all --layout dzi -o tiles/
    equals "$(echo tiles/*.dzi | wc -w)" 5
}

@test "meaning: info --check finds damage in an overview" {
    make_image in.npy 64x64x3 u8 {1..251}
    ncvtool pyramid in.npy --tile 32 -o in.tif --device cpu --quiet
    exits_with 0 ncvtool info --check --json in.tif
    equals "$(json '[.pages, .levels[].width]')" "[1,64,32]"
    # The overview's one tile has the file's first zlib header.
    printf damage | dd of=in.tif bs=1 seek=$(($(LC_ALL=C grep -obUaP '\x78[\x01\x5e\x9c]' in.tif |
        head -n 1 | cut -d: -f1) + 40)) conv=notrunc status=none
    succeeds convert in.tif -o out.npy
    fails 1 "corrupt tif" info --check in.tif
}

@test "meaning: tiles take red, green and blue by their roles, wherever those lie" {
    needs_data
    succeeds crop "$DATA/cases/rasters/rgbn/in.tif" --rect 40,50,2,1 -o in.tif
    succeeds convert in.tif --bands 2,1,0 -o expected.npy
    succeeds pyramid in.tif -o a.dzi --verify
    same_pixels a_files/1/0_0.png expected.npy
}

# bats test_tags=once
@test "meaning: info gives what a file states" {
    needs_data
    cd "$DATA/cases" || return
    exits_with 0 ncvtool info --json rasters/dem/in.tif reported/{cog-palette,slide-scale,cog-mask}/in.tif
    equals "$(json '[.crs, .nodata, .mask, .mpp, .palette, .bands[0].unit]' | xargs)" \
        "[EPSG:32633,-9999,false,null,0,metre] [EPSG:32633,0,false,null,256,null] [null,null,false,0.25,0,null] [EPSG:32633,null,true,null,0,null]"
}

@test "meaning: alpha is never no-data, and no-data is never clamped or copied as 0" {
    make_image in.npy 2x1x2 u8 255 255 1 255
    succeeds convert in.npy --last-band alpha --nodata 255 --type u16 --rescale -o out.npy --verify
    has_samples out.npy 255 65535 257 65535
    make_image in.npy 2x1x1 s16 -9999 150
    succeeds convert in.npy --nodata -9999 --offset -100 --type u8 -o out.npy
    warns_of_nothing
    has_samples out.npy 255 50
    make_image mask.npy 2x1x1 u8 0
    succeeds copy in.npy --nodata -9999 --mask mask.npy -o out.npy
    has_samples out.npy -9999 -9999
    succeeds scan in.npy --nodata -9999 --op max -o out.tif
    exits_with 0 ncvtool info --json out.tif
    equals "$(json .nodata)" -32768
}

@test "meaning: boxes go into the first of many bands, and leave the rest" {
    make_image in.npy 1x1x6 u8 1 2 3 4 5 6
    echo 0,0,1,1 >boxes.txt
    succeeds drawrects in.npy boxes.txt --color white -o out.npy --verify
    succeeds convert out.npy --bands 0,1,2,5 -o some.npy
    has_samples some.npy 255 2 3 6
}

# bats test_tags=once
@test "meaning: the sidecar of a deleted result does not describe the next one" {
    needs_data
    needs_marks
    succeeds convert "$DATA/cases/reported/cog-world-file/in.tif" -o out.png
    rm out.png
    succeeds convert "$IMAGES/pictures/rgb.png" -o out.png
    equals "$(ls)" out.png
    rm out.png
    echo '<PAMDataset/>' >out.png.aux.xml
    succeeds convert "$IMAGES/pictures/rgb.png" -o out.png
    warns "was not made for the result"
}
