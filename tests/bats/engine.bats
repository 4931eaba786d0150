#!/usr/bin/env bats
# Every way through the engine, by every option that changes what a run does around it.
load helpers

WAYS=(whole streamed folder cog)

setup() {
    enter_empty_folder
    make_image "$BATS_TEST_TMPDIR/in.npy" 96x64x3 u8 {1..251}
    ncvtool convert "$BATS_TEST_TMPDIR/in.npy" -o "$BATS_TEST_TMPDIR/in.tif" --device cpu --quiet
}

# enter WAY: moves into a folder with in.tif, and sets STEP to a command that takes that way, OUT to
# its -o, and LAST to the result that is put in place last.
enter() {
    mkdir "$BATS_TEST_TMPDIR/$1"
    cd "$BATS_TEST_TMPDIR/$1" || return
    cp ../in.tif .
    unset NCVTOOL_STRIP_ROWS
    [[ $1 == whole ]] || export NCVTOOL_STRIP_ROWS=16
    case $1 in
    whole | streamed) STEP=(crop --grid 32x32 --format png) OUT=out/ LAST=in_64_32.png ;;
    folder) STEP=(pyramid --tile 32 --overlap 0 --format png) OUT=out/in.dzi LAST=in.dzi ;;
    cog) STEP=(pyramid --tile 32) OUT=out/in.tif LAST=out/in.tif ;;
    esac
}

# has_right_results WAY: looks at the last pixel, whose samples are the last of 18432 that count to 251.
has_right_results() {
    case $1 in
    whole | streamed) has_pixel out/in_64_32.png 31 31 107 108 109 ;;
    folder) has_pixel out/in_files/7/2_1.png 31 31 107 108 109 ;;
    cog)
        ncvtool convert out/in.tif -o ../back.npy --device cpu --quiet
        same_pixels ../back.npy ../in.npy
        ;;
    esac
}

@test "engine: each way gives the right pixels, and the same bytes under --verify" {
    for way in "${WAYS[@]}"; do
        enter "$way"
        succeeds "${STEP[@]}" in.tif -o "$OUT"
        equals "$(json .streamed)" "$([[ $way == whole ]] && echo false || echo true)"
        has_right_results "$way"
        streamed=$(json .streamed)
        mv out unverified
        succeeds "${STEP[@]}" in.tif -o "$OUT" --verify
        equals "$(json '[.streamed, .ms.verify > 0]')" "[$streamed,true]"
        diff -r out unverified
    done
    diff -r ../whole/out ../streamed/out
}

@test "engine: each way is skipped when it is done, and not when a result is empty" {
    for way in "${WAYS[@]}"; do
        enter "$way"
        succeeds "${STEP[@]}" in.tif -o "$OUT" --skip-existing
        equals "$(json .skipped)" false
        before=$(contents)
        succeeds "${STEP[@]}" in.tif -o "$OUT" --skip-existing --verify
        equals "$(json .skipped)" true
        : >"out/${LAST#out/}"
        succeeds "${STEP[@]}" in.tif -o "$OUT" --skip-existing
        equals "$(json .skipped)" false
        equals "$(contents)" "$before"
    done
}

@test "engine: each way's dry run writes nothing, and names the real run's outputs" {
    for way in "${WAYS[@]}"; do
        enter "$way"
        exits_with 0 ncvtool "${STEP[@]}" in.tif -o "$OUT" --dry-run --json
        equals "$(ls -A)" in.tif
        planned=$(json .outputs)
        exits_with 0 ncvtool "${STEP[@]}" in.tif -o "$OUT" --json
        equals "$(json .outputs)" "$planned"
    done
}

@test "engine: each way that gives one file edits in place, but only with --force" {
    for way in whole streamed cog; do
        enter "$way"
        [[ $way == cog ]] || STEP=(crop --rect '64,32,32,32')
        fails 1 "--force" "${STEP[@]}" in.tif -o in.tif
        cmp in.tif ../in.tif
        succeeds "${STEP[@]}" in.tif -o other.tif
        succeeds "${STEP[@]}" in.tif -o in.tif --force --verify
        cmp in.tif other.tif
    done
}

@test "engine: each way leaves nothing of an input that is damaged half way down" {
    for way in "${WAYS[@]}"; do
        enter "$way"
        ncvtool pyramid ../in.npy --tile 16 -o in.tif --device cpu --quiet
        succeeds "${STEP[@]}" in.tif -o "$OUT"
        # The last of the largest level's tiles ends the file.
        printf damage | dd of=in.tif bs=1 seek=$(($(stat -c %s in.tif) - 40)) conv=notrunc status=none
        before=$(contents)
        fails 1 "corrupt tif" "${STEP[@]}" in.tif -o "$OUT"
        fails 1 "corrupt tif" "${STEP[@]}" in.tif -o "$OUT" --verify
        equals "$(contents)" "$before"
        rm -r out
        fails 1 "corrupt tif" "${STEP[@]}" in.tif -o "$OUT"
    done
}

@test "engine: each way leaves every result as it was when the last cannot be put in place" {
    for way in "${WAYS[@]}"; do
        enter "$way"
        ODD_FS_FAIL_AT=$LAST exits_with 1 on_odd_file_system '' ncvtool "${STEP[@]}" in.tif -o "$OUT"
        equals "$(find . -type f)" ./in.tif
        succeeds "${STEP[@]}" in.tif -o "$OUT"
        ncvtool fill in.tif --value 7 -o in.tif --force --device cpu --quiet
        before=$(contents)
        ODD_FS_FAIL_AT=$LAST exits_with 1 on_odd_file_system '' ncvtool "${STEP[@]}" in.tif -o "$OUT" --force
        contains "$stderr" "cannot write"
        equals "$(contents)" "$before"
    done
}
