#!/usr/bin/env bats
# Where results go, and that nothing is lost on the way.
load helpers

RGB=$IMAGES/pictures/rgb.png

# bats test_tags=once
@test "outputs: default names, folders, files and templates" {
    mkdir in exists
    cp "$RGB" in/a.b.png
    writes() {
        exits_with 0 ncvtool "${@:2}" in/a.b.png
        equals "${output//$'\n'/ }" "$1"
        xargs ls <<<"$output"
    }
    writes a.b_transpose.png transpose
    writes exists/a.b.png transpose -o exists
    writes new/deep/a.b.npy transpose -o new/deep/ --format npy
    writes made/x.JPEG transpose -o made/x.JPEG
    writes bare transpose -o bare --format png
    writes 'in/{a.b}-t.png' transpose -o '{dir}/{{{stem}}}-t.{ext}'
    writes 'a.b_L0.png a.b_L1.png' pyramid --levels 2
    writes 'exists/a.b_L0.png exists/a.b_L1.png' pyramid --levels 2 -o exists
    writes 'x_L0.pfm x_L1.pfm' pyramid --levels 2 -o x.pfm
    writes '0/a.b.png 1/a.b.png' pyramid --levels 2 -o '{level}/{stem}.{ext}'
}

# bats test_tags=once
@test "outputs: the default format follows the result's type" {
    exits_with 0 ncvtool transpose "$IMAGES"/formats/{u8_2,u16_4,f32_1,f32_3,f32_4,s16_1}.npy -o o/
    equals "${output//$'\n'/ }" \
        "o/u8_2.png o/u16_4.png o/f32_1.pfm o/f32_3.pfm o/f32_4.npy o/s16_1.npy"
}

# bats test_tags=once
@test "outputs: what -o cannot mean is wrong usage" {
    fails 2 "no placeholder '{name}'" transpose "$RGB" -o '{name}.png'
    fails 2 "no levels" transpose "$RGB" -o '{level}.png'
    fails 2 "cannot write .heic" transpose "$RGB" -o x.heic
    fails 2 "takes one result" pyramid "$RGB" -o -
    fails 2 "takes one result" transpose "$RGB" "$IMAGES/pictures/grey.png" -o -
}

@test "outputs: standard input and output carry images, and nothing else" {
    ncvtool transpose - -o - --format npy <"$RGB" | ncvtool transpose - -o /dev/stdout >back.png
    same_pixels back.png "$RGB"
    exits_with 0 ncvtool transpose - <"$RGB"
    equals "$output" stdin_transpose.png
}

# bats test_tags=once
@test "outputs: a pipe is written directly" {
    mkfifo pipe
    timeout 30 cat pipe >copy.png &
    exits_with 0 ncvtool convert "$RGB" --type u8 -o pipe
    wait $!
    [[ -p pipe ]]
    same_pixels copy.png "$RGB"
}

# bats test_tags=once
@test "outputs: an existing file is replaced as cp would, keeping its mode and its links" {
    echo old >real.png
    chmod 640 real.png
    ln -s real.png link.png
    exits_with 0 ncvtool transpose "$RGB" -o link.png
    [[ -L link.png ]]
    has_shape real.png 45x67x3 u8
    equals "$(stat -c %a real.png)" 640
    umask 022
    exits_with 0 ncvtool transpose "$RGB" -o new.png
    equals "$(stat -c %a new.png)" 644
}

# bats test_tags=once
@test "outputs: a file that the run reads is kept, under any of its names" {
    cp "$RGB" a.png
    cp "$RGB" mask.png
    ln a.png hard.png
    ln -s a.png soft.png
    for name in a.png ./hard.png soft.png . new/../a.png new/../; do
        fails 1 "--force" transpose a.png -o "$name"
    done
    fails 1 "--force" copy a.png --mask mask.png -o mask.png
    # shellcheck disable=SC2094
    fails 1 "--force" transpose - -o a.png <a.png
    cmp a.png "$RGB"
    cmp mask.png "$RGB"
    exits_with 0 ncvtool transpose a.png -o new/../a.png --force
    has_shape a.png 45x67x3 u8
    cp "$RGB" a.png
    exits_with 0 ncvtool transpose a.png -o a.png --force
    has_shape a.png 45x67x3 u8
}

@test "outputs: --force changes a file once, however many links lead to it" {
    local place
    for place in in/ "{dir}/{stem}.png"; do
        rm -rf in
        mkdir in
        cp "$RGB" in/b.png
        cp "$RGB" elsewhere.png
        ln -s b.png in/a.png
        ln -s ../elsewhere.png in/c.png
        ln -s c.png in/d.png
        exits_with 0 ncvtool transpose in -o "$place" --force -j1
        equals "$output" $'in/a.png\nin/c.png'
        contains "$stderr" "in/b.png: warning: it is skipped, since a link"
        has_shape in/b.png 45x67x3 u8
        has_shape elsewhere.png 45x67x3 u8
    done
}

@test "outputs: --force gives each link its own result where that does not replace the file" {
    cp "$RGB" a.png
    ln -s a.png b.png
    ln a.png hard.png
    for _ in 1 2; do
        exits_with 0 ncvtool scan a.png b.png -o ./ --force
        equals "$output" $'./a.npy\n./b.npy'
    done
    exits_with 0 ncvtool transpose a.png hard.png -o ./ --force
    has_shape a.png 45x67x3 u8
    has_shape hard.png 45x67x3 u8
}

@test "outputs: a bad input gives a one-line cause and no file" {
    : >empty.png
    head -c 300 "$RGB" >cut.png
    echo "some words" >text.png
    fails 1 "missing.png: cannot open: No such file" pyramid missing.png
    fails 1 "empty" pyramid empty.png
    fails 1 "truncated" pyramid cut.png
    fails 1 "not an image" pyramid text.png
    fails 1 "--max-pixels" pyramid "$RGB" --max-pixels 3014
}

@test "outputs: a full disk gives the cause, and leaves old files as they were" {
    fails 1 "/dev/full: cannot write: No space left on device" transpose "$RGB" -o /dev/full
    echo old >rgb_L0.png
    ln -s /dev/full rgb_L2.png
    fails 1 "rgb_L2.png: cannot write: No space left on device" pyramid "$RGB"
    equals "$(<rgb_L0.png)" old
}

# bats test_tags=once
@test "outputs: a write that stops halfway leaves no partial file" {
    exits_with 1 bash -c 'ulimit -f 4; exec ncvtool "$@"' - pyramid "$RGB" --format npy
    equals "$stderr" "ncvtool: rgb_L0.npy: cannot write: File too large"
    equals "$(ls -A)" ""
}

# bats test_tags=once
@test "outputs: a place that cannot take a file is named" {
    touch file
    mkdir rgb_transpose.png
    fails 1 "Not a directory" transpose "$RGB" -o file/x.png
    fails 1 "a folder has this name" transpose "$RGB"
}

@test "outputs: the allocator, --verify, --jobs and vector code do not change a byte" {
    succeeds pyramid "$IMAGES/pictures" -o stack/ --verify
    local on_stack=$output
    succeeds pyramid "$IMAGES/pictures" -o native/ --allocator native --verify
    arenas_are_as_counted "$on_stack" "$output"
    NCVTOOL_SIMD=off succeeds pyramid "$IMAGES/pictures" -o plain/ --jobs 1 --device cpu
    diff -r stack native
    diff -r stack plain
}
