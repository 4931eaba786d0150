# What every Bats file loads. docs/testing.md describes the helpers.
#
# tests/run runs each test once with NCVTOOL_DEVICE=cpu and once with gpu, unless it is tagged "once".
bats_require_minimum_version 1.8.0

ROOT=$(cd "${BASH_SOURCE[0]%/*}/../.." && pwd)
BUILD=$(cd "$ROOT" && cd "${BUILD:-build}" && pwd)
export ROOT BUILD IMAGES=$ROOT/tests/images DATA=${NCVTOOL_TEST_DATA-}
export PATH=$BUILD:$PATH NCVTOOL_DEVICE=${NCVTOOL_DEVICE:-cpu}
# A sanitizer's usual status, 1, would pass for a refused input.
export ASAN_OPTIONS=exitcode=99:${ASAN_OPTIONS-} UBSAN_OPTIONS=exitcode=99:${UBSAN_OPTIONS-}

# A file with a setup of its own calls this first.
enter_empty_folder() {
    mkdir "$BATS_TEST_TMPDIR/work"
    cd "$BATS_TEST_TMPDIR/work" || return
}

setup() {
    enter_empty_folder
}

needs_data() {
    [[ $DATA ]] || skip "NCVTOOL_TEST_DATA is not set"
}

needs() {
    command -v "$1" >/dev/null || skip "$1 is not installed"
}

# Skips where the test's folder has no extended attributes, by which ncvtool knows its own results.
needs_marks() {
    cp "$IMAGES/pictures/rgb.png" "$BATS_TEST_TMPDIR/probe.png"
    python3 -c 'import os, sys; os.setxattr(sys.argv[1], "user.probe", b"1")' \
        "$BATS_TEST_TMPDIR/probe.png" 2>/dev/null || skip "extended attributes cannot be set here"
}

# on_odd_file_system ODDITIES COMMAND...: tests/tools/odd_file_system.c lists the oddities.
on_odd_file_system() {
    ODD_FS=$1 LD_PRELOAD=$BUILD/odd_file_system.so \
        ASAN_OPTIONS=verify_asan_link_order=0:$ASAN_OPTIONS "${@:2}"
}

# Every path below the current folder, with the checksum of each file.
contents() {
    find . -printf '%p\n' -type f -exec cksum {} + | sort
}

fail() {
    printf '%s\n' "$@" >&2
    return 1
}

equals() {
    [[ $1 == "$2" ]] || fail "got:      $1" "expected: $2"
}

contains() {
    [[ $1 == *"$2"* ]] || fail "got:   $1" "lacks: $2"
}

lacks() {
    [[ $1 != *"$2"* ]] || fail "got:      $1" "unwanted: $2"
}

# exits_with STATUS COMMAND...: sets $output and $stderr, as `run --separate-stderr` does.
exits_with() {
    local expected=$1
    shift
    status=0
    output=$("$@" 2>"$BATS_TEST_TMPDIR/stderr") || status=$?
    stderr=$(<"$BATS_TEST_TMPDIR/stderr")
    ((status == expected)) || fail "$*" "exited with $status, not $expected" "$output" "$stderr"
}

# arenas_are_as_counted DRY REAL: each is the JSON of a run. `arena_bytes` is counted in a dry run, and
# read from the allocators in a real one. A stream counts for its largest strip, and may take less,
# though not a quarter.
arenas_are_as_counted() {
    local pattern='"arena_bytes":([0-9]+),"streamed":(true|false)(.*)' dry=$1 real=$2 counted
    [[ $dry =~ $pattern ]] || fail "no arena_bytes in $dry" || return
    while [[ $dry =~ $pattern ]]; do
        counted=${BASH_REMATCH[1]} dry=${BASH_REMATCH[3]}
        [[ $real =~ $pattern ]] || fail "the dry run had more inputs" || return
        real=${BASH_REMATCH[3]}
        ((BASH_REMATCH[1] == counted)) ||
            { [[ ${BASH_REMATCH[2]} == true ]] && ((BASH_REMATCH[1] < counted && 4 * BASH_REMATCH[1] > counted)); } ||
            fail "the arenas held ${BASH_REMATCH[1]} bytes, but $counted were counted" || return
    done
}

# succeeds COMMAND ARGUMENT...: runs an image command with --json, after a dry run that must predict
# what its arenas hold.
succeeds() {
    local dry
    exits_with 0 ncvtool "$1" --dry-run --json "${@:2}"
    dry=$output
    exits_with 0 ncvtool "$1" --json "${@:2}"
    arenas_are_as_counted "$dry" "$output"
}

# fails STATUS TEXT ARGUMENT...: a one-line message that holds TEXT, and no file comes or goes.
fails() {
    local before
    before=$(find . ! -type d)
    exits_with "$1" ncvtool "${@:3}"
    [[ $stderr == "ncvtool: "* && $stderr != *$'\n'* ]] || fail "not one message:" "$stderr"
    contains "$stderr" "$2"
    equals "$(find . ! -type d)" "$before"
}

# These three look at the last `succeeds`.
warns() {
    contains "$stderr$(grep -o '"warnings": *\[.*' <<<"$output")" "$1"
}

warns_of_nothing() {
    equals "$stderr" ""
    [[ ! $output =~ \"warnings\":\ *\[\" ]] || fail "it warned: $output"
}

json() {
    jq --raw-output --compact-output "$1" <<<"$output"
}

# same_pixels FILE EXPECTED [TOLERANCE]: shape, type and samples, in any two formats.
same_pixels() {
    pixels same "${3:-0}" "$1" "$2"
}

# same_folder FOLDER EXPECTED [TOLERANCE]: the same file names, with the same pixels.
same_folder() {
    local file pairs=()
    equals "$(ls -A "$1")" "$(ls -A "$2")"
    for file in "$2"/*; do
        pairs+=("$1/${file##*/}" "$file")
    done
    pixels same "${3:-0}" "${pairs[@]}"
}

# gives_golden GOLDEN COMMAND ARGUMENT...: GOLDEN is a file or a folder below tests/images.
gives_golden() {
    local golden=$IMAGES/$1 files
    if [[ -d $golden ]]; then
        files=("$golden"/*)
        rm -rf result
        succeeds "$2" -o result/ --format "${files[0]##*.}" "${@:3}"
        same_folder result "$golden"
    else
        rm -f "result.${golden##*.}"
        succeeds "$2" -o "result.${golden##*.}" "${@:3}"
        same_pixels "result.${golden##*.}" "$golden"
    fi
}

# make_image FILE.npy WxHxC TYPE SAMPLE...: the samples repeat until the image is full.
make_image() {
    pixels make "$@"
}

# has_shape FILE WxHxC TYPE
has_shape() {
    equals "$(pixels shape "$1")" "${*:2}"
}

# has_samples FILE SAMPLE...: all of them, in reading order.
has_samples() {
    pixels holds "$@"
}

# has_pixel FILE X Y SAMPLE...
has_pixel() {
    pixels holds-at "$@"
}

# A bundle does not carry OpenSlide, and its host may not have it.
needs_openslide() {
    if ncvtool info "$IMAGES/slides/philips.tiff" 2>&1 | grep -q "install the package libopenslide"; then
        skip "OpenSlide is not installed"
    fi
}
