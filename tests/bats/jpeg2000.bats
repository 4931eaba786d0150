#!/usr/bin/env bats
# JPEG 2000. opj_compress coded these files, and the pictures beside the slides are OpenSlide's.
# Those are lossy, so another build of OpenJPEG may give samples that differ by one.
load helpers

J=$IMAGES/jpeg2000

# usage: patched SOURCE TARGET OFFSET BYTES
patched() {
    cp "$1" "$2"
    chmod u+w "$2"
    printf '%b' "$4" | dd of="$2" bs=1 seek="$3" conv=notrunc status=none
}

@test "jpeg2000: lossless files give their pictures back, whole and by regions" {
    succeeds convert "$J/rgba.jp2" -o rgba.png
    warns_of_nothing
    same_pixels rgba.png "$IMAGES/pictures/rgba.png"
    succeeds convert "$J/grey16.j2k" -o grey16.png
    same_pixels grey16.png "$IMAGES/pictures/grey16.png"
    succeeds crop "$J/grey16.j2k" --rect 33,17,9,8 -o part.png --verify
    ncvtool crop grey16.png --rect 33,17,9,8 -o expected.png
    same_pixels part.png expected.png
}

@test "jpeg2000: slides of RGB and of YCbCr have the pixels of OpenSlide" {
    for name in rgb ycbcr; do
        succeeds convert "$J/$name.svs" -o "$name.png"
        same_pixels "$name.png" "$J/$name.png" 1
        NCVTOOL_STRIP_ROWS=32 succeeds crop "$J/$name.svs" --rect 0,0,85,70 -o strips.png --force
        same_pixels strips.png "$name.png"
    done
}

@test "jpeg2000: strips, regions and pyramids of a slide are the same on both devices" {
    # Its tiles take several batches, and four of them are coded in a way that the GPU declines.
    ncvtool convert "$J/mixed.svs" --device cpu -o whole.png
    for rows in 32 96; do
        NCVTOOL_STRIP_ROWS=$rows exits_with 0 ncvtool crop "$J/mixed.svs" --rect 0,0,250,183 -v \
            -o "$rows.png"
        same_pixels "$rows.png" whole.png
        if [[ $NCVTOOL_DEVICE == gpu && $(uname -m) == x86_64 ]]; then
            contains "$stderr" "44 decoded on the GPU, 4 left to the CPU"
        fi
    done
    printf '%s\n' x,y,width,height 40,35,30,30 200,40,50,9 100,150,9,33 >boxes.csv
    NCVTOOL_STRIP_ROWS=32 succeeds crop "$J/mixed.svs" --each boxes.csv -o parts/ --verify
    succeeds pyramid "$J/ycbcr.svs" --tile 32 -o a.dzi --verify
    NCVTOOL_STRIP_ROWS=64 succeeds pyramid "$J/mixed.svs" --tile 32 -o a.tif --verify
    ncvtool convert a.tif -o level.png
    same_pixels level.png whole.png
}

@test "jpeg2000: a damaged tile fails its slide, and only if it is needed" {
    # This is the width of the sixth tile's code-blocks.
    patched "$J/rgb.svs" bad.svs 1759 '\x40'
    fails 1 "the tile at 64,32: corrupt JPEG 2000 data" pyramid bad.svs -o a.dzi
    succeeds crop bad.svs --rect 0,0,40,20 -o part.png
}

# bats test_tags=once
@test "jpeg2000: a file that is cut off or joined to another is refused" {
    head -c 900 "$J/grey16.j2k" >cut.j2k
    fails 1 "truncated JPEG 2000 data" info cut.j2k
    head -c 900 "$J/rgba.jp2" >cut.jp2
    fails 1 "truncated jp2 file" info cut.jp2
    cat "$J/grey16.j2k" "$J/rgba.jp2" "$J/grey16.j2k" >joined.j2k
    fails 1 "3 files joined end to end" info joined.j2k
}

# bats test_tags=once
@test "jpeg2000: absurd counts of tiles, layers and code-blocks are refused" {
    patched "$J/grey16.j2k" tiles.j2k 8 '\x00\x01\x00\x00\x00\x01\x00\x00'
    fails 1 "tiles are more than the limit of 65535" info tiles.j2k
    patched "$J/grey16.j2k" layers.j2k 51 '\xff\xff'
    fails 1 "65535 JPEG 2000 layers are more than the limit of 1024" info layers.j2k
    patched tiles.j2k large.j2k 24 '\x00\x01\x00\x00\x00\x01\x00\x00'
    patched large.j2k blocks.j2k 55 '\x00\x00'
    fails 1 "code-blocks and precincts in a tile are more than the limit of 4194304" info blocks.j2k
}

# bats test_tags=once
@test "jpeg2000: OpenJPEG is loaded only to decode, and is named if it is missing" {
    mkdir lib
    touch lib/libopenjp2.so.7
    export LD_LIBRARY_PATH=$PWD/lib:${LD_LIBRARY_PATH-}
    exits_with 0 ncvtool info "$J/rgba.jp2" "$J/rgb.svs"
    fails 1 "install the package libopenjp2-7" convert "$J/rgba.jp2" -o out.png
}
