#!/usr/bin/env bats
# The README, the man pages and --help say what the tool does.
# bats file_tags=once
load helpers

# Every file that an example names.
setup_file() {
    mkdir -p "$BATS_FILE_TMPDIR"/files/{photos,images,labels,masks}
    cd "$BATS_FILE_TMPDIR/files"
    cp -r "$ROOT/samples" .
    make_image colour.npy 240x160x3 u8 200 120 40 7
    make_image deep.npy 24x16x1 u16 1000 2000 500
    ncvtool convert colour.npy -o in.png
    ncvtool convert colour.npy -o slide.tif
    ncvtool convert deep.npy -o depth.png
    for name in photo img sprite labels mask backdrop photos/a images/a; do
        cp in.png "$name.png"
    done
    mkdir slides slide-masks outlines
    echo '{"type": "Polygon", "coordinates": [[[140, 80], [200, 80], [140, 120]]]}' >outlines/slide.geojson
    cp "$IMAGES/slides/slide.svs" .
    cp slide.svs slides
    make_image slide-masks/slide.npy 512x384x1 u8 1 2
    mkdir web
    tar cf web/000.tar -C images a.png
    make_image classes.npy 240x160x1 u8 1 2
    ncvtool convert classes.npy -o masks/a.png
    printf '10 20 30 40\n11 21 30 40\n' >rects.txt
    echo "0 0.5 0.5 0.25 0.25" >labels/a.txt
    echo cat >classes.txt
    printf '%s\n' "val: images" "names: [cat]" >data.yaml
    echo '[{"image_id": 1, "category_id": 1, "bbox": [12, 20, 30, 40], "score": 0.9}]' >results.json
    cat >coco.json <<'END'
{"images": [{"id": 1, "file_name": "a.png"}], "categories": [{"id": 1, "name": "cat"}],
 "annotations": [{"image_id": 1, "category_id": 1, "bbox": [10, 20, 30, 40]}]}
END
    cp coco.json part0.json
    sed s/a.png/b.png/ coco.json >part1.json
}

commands() {
    ncvtool --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'
}

# Runs each line of standard input, in a fresh copy of the files. There must be one at least.
examples_run() {
    local example count=0
    rm -rf files
    cp -r "$BATS_FILE_TMPDIR/files" .
    while read -r example; do
        (cd files && exits_with 0 bash -o pipefail -c "$example" </dev/null)
        count=$((count + 1))
    done
    ((count > 0))
}

@test "manual: the README's examples run" {
    # shellcheck disable=SC2016 # the backquotes are Markdown's
    grep -oP '(^    |\| `)\Kncvtool [^`]*' "$ROOT/README.md" | examples_run
}

@test "manual: the recipes run" {
    grep -oP '^    \Kncvtool .*' "$ROOT/docs/recipes.md" | examples_run
    has_shape files/train/a.png 224x224x3 u8
    # 427 rows of picture lie below 106 of padding.
    equals "$(<files/boxed/labels/val/a.txt)" "0 0.5 0.49921875 0.25 0.166796875"
    has_pixel files/pieces/masks/a_128_128.png 111 31 2
    has_pixel files/pieces/masks/a_128_128.png 112 31 255
    equals "$(jq '.images | length' files/tiles.json)" 6
    equals "$(jq -c '[.images, .annotations] | map(length)' files/cut.json)" "[4,2]"
    tar -xf files/small/000000.tar a.jpg
    has_shape a.jpg 384x256x3 u8
    has_shape files/crops/cat/a_0.jpg 224x224x3 u8
}

@test "manual: the recipes for slides run" {
    grep -oP '^    \Kncvtool .*' "$ROOT/docs/slides.md" | examples_run
    equals "$(cd files/set && echo */*)" "$(echo images/slide_{0,256}_{0,128}.png masks/slide_{0,256}_{0,128}.npy)"
    has_pixel files/region.png 0 0 199 99 179
    has_shape files/overview.png 64x48x3 u8
}

@test "manual: the recipes for many machines make the whole" {
    needs parallel
    cp -r "$BATS_FILE_TMPDIR"/files/{photos,coco.json} .
    for name in b c d e f; do
        cp photos/a.png "photos/$name.png"
    done
    ncvtool pyramid photos/ -o whole/ -q
    echo : >hosts.txt # this host, without ssh
    local recipes count=0
    mapfile -t recipes < <(grep -oP '^    \Kparallel .*' "$ROOT/docs/batch.md" | sed 's/gpu:{}/cpu/')
    # shellcheck disable=SC2016 # for the shell that runs it
    recipes+=('for SLURM_ARRAY_TASK_ID in {0..15}; do '"$(grep SLURM_ "$ROOT/docs/batch.md"); done")
    for recipe in "${recipes[@]}"; do
        HOME=$PWD SLURM_MEM_PER_NODE=16384 exits_with 0 bash -ec "$recipe"
        if [[ $recipe == *levels/* ]]; then
            diff -r whole levels
            rm -r levels
            count=$((count + 1))
        fi
    done
    equals "$count" 3
    equals "$(jq -sc '[map(.images[].file_name), map(.annotations[].bbox)] | map(sort)' part?.json)" \
        '[["a.png","b.png","c.png","d.png","e.png","f.png"],[[10,20,30,40]]]'
}

@test "manual: the man pages' examples run" {
    for page in "$ROOT"/man/*.1 $(grep -l '^\.Sh EXAMPLES' "$ROOT"/man/*.7); do
        sed -n '/^\.Sh EXAMPLES/,/^\.Sh /{s/^\.Dl //p; /^\.Bd -literal/,/^\.Ed/{/^\./!p}}' "$page" |
            examples_run
    done
}

@test "manual: the examples of --help run" {
    for command in $(commands); do
        ncvtool "$command" --help | sed '1,/^Examples:/d; /^$/,$d' | examples_run
    done
}

options_in_help() {
    ncvtool "$@" --help-all | grep -oP '^  (-., |    )--\K[a-z-]+' | sort -u
}

options_in_page() {
    grep -h '^\.It Fl' "$ROOT/man/$1.1" | grep -oP '(Fl|,) -\K[a-z-]+' | sort -u
}

@test "manual: every option is documented, and every documented option exists" {
    common=$(options_in_help)
    equals "$(options_in_page ncvtool)" "$common"
    for command in $(commands); do
        equals "$(options_in_page "ncvtool-$command" | grep -vxF "$common")" \
            "$(options_in_help "$command" | grep -vxF "$common")"
        grep -q "^\.Xr ncvtool-$command 1" "$ROOT/man/ncvtool.1"
    done
}

@test "manual: --help has at most 50 lines, and names each of the command's own options" {
    common=$(options_in_help)
    (($(ncvtool --help | wc -l) <= 50))
    for command in $(commands); do
        brief=$(ncvtool "$command" --help)
        (($(wc -l <<<"$brief") <= 50)) || fail "the help of $command is too long"
        equals "$(grep -E '^(Usage|Examples|Options):' -o <<<"$brief" | xargs)" "Usage: Examples: Options:"
        contains "$brief" --help-all
        named=$(grep -oP '^  (-., |    )--[a-z-]+|^  (Also:|     )( --[a-z-]+)+$' <<<"$brief" |
            grep -oP -- '--\K[a-z-]+' | sort -u)
        equals "$(options_in_help "$command" | grep -vxF -e "$common" -e "$named")" ""
        equals "$(grep -vxF "$(options_in_help "$command")" <<<"$named")" ""
    done
}
