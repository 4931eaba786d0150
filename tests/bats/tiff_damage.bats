#!/usr/bin/env bats
# A TIFF that is damaged or cut short never gives a wrong result in silence.
load helpers

GOOD=$IMAGES/reports/tiff_good.tif
# Its directory follows its pixels, and the last six bytes are its no-data value.
GEO=$IMAGES/reports/tiff_geo.tif
PAGES_CUT=$IMAGES/reports/tiff_pages_cut.tif

# flip_bit FILE OFFSET BIT
flip_bit() {
    local byte
    byte=$(od -An -tu1 -j "$2" -N1 "$1")
    printf %b "\\0$(printf %o $((byte ^ 1 << $3)))" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

@test "tiff damage: a strip that inflates to too many bytes is an error, whole or in strips" {
    cp "$GOOD" in.tif
    succeeds convert in.tif -o good.npy
    flip_bit in.tif 14039 3
    fails 1 "corrupt tif file" convert in.tif -o out.npy
    NCVTOOL_STRIP_ROWS=16 fails 1 "corrupt tif file" crop in.tif --rect 0,0,9,9999 -o out.npy
    fails 1 "corrupt tif file" info --check in.tif
}

@test "tiff damage: a flipped bit in a deflate tile gives the right pixels or an error" {
    local size i name
    ncvtool convert "$GOOD" -o pixels.npy --device cpu
    ncvtool pyramid pixels.npy -o good.tif --tile 32 --compression small --device cpu
    size=$(stat -c %s good.tif)
    mkdir in
    # The tiles of the first page fill the second half of the file.
    for ((i = 0; i < 100; i++)); do
        cp good.tif in/$i.tif
        flip_bit in/$i.tif $((size - 1 - i * 7919 % (size / 2))) $((i % 8))
    done
    cp good.tif in/
    NCVTOOL_STRIP_ROWS=32 exits_with 1 ncvtool crop in --center 999x999 -o 'out/{stem}.npy'
    [[ -f out/good.npy ]]
    for name in out/*; do
        same_pixels "$name" pixels.npy
    done
}

# bats test_tags=once
@test "tiff damage: a file that has lost its no-data value or georeferencing is an error" {
    succeeds pyramid "$GEO" --layout cog --tile 32 -o whole.tif
    warns_of_nothing
    head -c -2 "$GEO" >nodata.tif
    fails 1 "its no-data value (tag 42113) lies past the end" pyramid nodata.tif --layout cog -o out.tif
    head -c -10 "$GEO" >geo.tif
    fails 1 "its georeferencing (tag 34737) lies past the end" pyramid geo.tif --layout cog -o out.tif
    fails 1 "lies past the end" info --check --strict geo.tif
}

# bats test_tags=once
@test "tiff damage: --nodata stands in for a value that is cut off" {
    head -c -2 "$GEO" >in.tif
    succeeds pyramid in.tif --layout cog --nodata=-9999 -o out.tif
    warns "tag 42113 of page 0 lies past the end"
}

# bats test_tags=once
@test "tiff damage: the loss of other pages is a warning, and an error under --strict" {
    succeeds convert "$PAGES_CUT" --page 0 -o first.npy
    warns "of page 1 lies past the end"
    fails 1 "of page 1 lies past the end" convert "$PAGES_CUT" --page 0 --strict -o out.npy
    fails 1 "of page 1 lies past the end" info --check --strict "$PAGES_CUT"
    exits_with 1 ncvtool convert "$PAGES_CUT" --page 1 -o out.npy
    [[ ! -e out.npy ]]
}
