# What the advice_*.bats files share. A case provokes a message with `says`, follows its advice with
# `adding`, `without`, `swapping` or `running`, and checks the result. Results are named o, o.* or o_*.
load helpers

# Every picture is 8x6.
make_inputs() {
    mkdir -p images masks labels set/images/train set/labels/train
    make_image rgb.npy 8x6x3 u8 200 100 50
    make_image grey.npy 8x6x1 u8 1 2
    make_image rgba.npy 8x6x4 u8 200 100 50 128
    make_image deep.npy 8x6x1 u16 0 65535
    make_image bands.npy 8x6x5 u8 1 2 3 4 5
    ncvtool convert rgb.npy -o a.png -q
    ncvtool convert rgb.npy -o photo.jpg -q
    ncvtool convert grey.npy -o grey.png -q
    ncvtool convert rgba.npy -o rgba.png -q
    ncvtool convert deep.npy -o deep.png -q
    cp "$IMAGES"/{reports/{tiff_geo.tif,m1023.pgm},fill/two_colours.png,slides/slide.svs} .
    # Pillow wrote this grey RGB picture of 67x45, with an EXIF orientation of 6.
    base64 -d <<<iVBORw0KGgoAAAANSUhEUgAAAEMAAAAtCAIAAAB6VkEOAAAAGmVYSWZNTQAqAAAACAABARIAAwAAAAEABgAAAAAAANZnS2kAAABASURBVHja7c8xEQAACAQgdfv+hc2hBw3oJPXC1BcmJiYmJiYmJiYmJiYmJiYmJiYmJiYmJiYmJiYmJiYmJiaXLCByAHWBshaCAAAAAElFTkSuQmCC >turned.png
    tee b.png images/{a,b}.png set/images/train/a.png <a.png >/dev/null
    tee masks/{a,b}.png a.seg.png <grey.png >/dev/null
    tee yolo.txt labels/{a,b}.txt set/labels/train/a.txt <<<"0 0.5 0.5 0.5 1" >/dev/null
    echo "1 1 4 2" >box.txt
    echo 7 >a.cls
    printf 'cat\ndog\n' >names.txt
    printf 'train: images/train\nnames: [cat, dog]\n' >set/data.yaml
    echo '{"images": [{"id": 5, "file_name": "a.png", "width": 8, "height": 6}],
        "categories": [{"id": 1, "name": "cat"}],
        "annotations": [{"id": 1, "image_id": 5, "category_id": 1, "bbox": [1, 1, 4, 2]}]}' >coco.json
    echo '[{"image_id": 5, "category_id": 1, "bbox": [1, 1, 4, 2], "score": 0.5}]' >results.json
    tar cf one.tar a.png
    tar cf two.tar b.png
    tar cf masked.tar a.png a.seg.png
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" && mkdir inputs && cd inputs && make_inputs
}

setup() {
    enter_empty_folder
    cp -r "$BATS_FILE_TMPDIR/inputs/." .
}

# says WORDS ARGUMENT...: a message of this run holds the words, in which * stands for any text.
says() {
    words=$1 arguments=("${@:2}")
    rm -rf o o.* o_*
    ncvtool "${arguments[@]}" >../stdout 2>../stderr || true
    stderr=$(<../stderr)
    # shellcheck disable=SC2053 # The words are a pattern.
    [[ $stderr == *${words//[/\\[}* ]] || fail "ncvtool ${arguments[*]}" "said:  $stderr" "lacks: $words"
}

# running ARGUMENT...: this run succeeds, and gives neither that message nor any warning. If
# $despite is set, it gives a warning with those words instead.
running() {
    exits_with 0 ncvtool "$@" || return
    if [[ ${despite-} ]]; then
        contains "$stderr" "$despite"
    elif [[ $stderr == *warning:* || $stderr == *${words//[/\\[}* ]]; then
        fail "ncvtool $*" "still said: $stderr"
    fi
}

# These three change the arguments of the last `says`. OLD and NEW are split into words.
adding() {
    running "${arguments[@]}" "$@"
}

# swapping OLD NEW
swapping() {
    local line=" ${arguments[*]} " changed
    contains "$line" " $1 " || return
    read -ra changed <<<"${line/" $1 "/ $2 }"
    running "${changed[@]}"
}

without() {
    swapping "$1" ""
}

# followed_in WORDS FILE: that file of tests/ has the case, since it needs a file that is hard to make.
followed_in() {
    holds "$ROOT/tests/$2" "$1"
}

# cannot_follow WORDS REASON: for tests/tools/check_advice.py, this lists every message with the words.
cannot_follow() {
    :
}

# gives FILE TEXT: this is for the formats and facts that `has_shape` does not know.
gives() {
    contains "$(ncvtool info "$1")" "$2"
}

# holds FILE TEXT: the file may be a tar, which holds the names of its members.
holds() {
    grep -qaF -- "$2" "$1" || fail "$1 lacks $2:" "$(head -c 600 "$1" | tr -d '\0')"
}

prints() {
    contains "$output" "$1"
}

# little_endian BYTES NUMBER...
little_endian() {
    local number i escape
    for number in "${@:2}"; do
        for ((i = 0; i < $1; i++)); do
            printf -v escape '\\x%02x' $((number >> 8 * i & 255))
            printf '%b' "$escape"
        done
    done
}

# make_tiff FILE DESCRIPTION...: each description gives a page of one grey pixel, 1 in the first.
make_tiff() {
    local at=8 page=0 text tag next
    {
        printf 'II*\0\10\0\0\0'
        for text in "${@:2}"; do
            printf -v text '%-1000s' "$text"
            page=$((page + 1)) next=$((at + 1104))
            little_endian 2 8
            for tag in 256 257; do little_endian 2 $tag 3 1 0 1 0; done
            little_endian 2 258 3 1 0 8 0 262 3 1 0 1 0 270 2 1001 0 $((at + 102)) 0
            little_endian 2 273 4 1 0 $((next - 1)) 0 278 3 1 0 1 0 279 4 1 0 1 0
            little_endian 4 $((page + 1 < $# ? next : 0))
            printf %s "$text"
            little_endian 1 0 $page
            at=$next
        done
    } >"$1"
}
