#!/usr/bin/env bats
# What a run may replace, and how: edits in place, files that the user never named, and reruns.
load helpers

RGB=$IMAGES/pictures/rgb.png
GREY=$IMAGES/pictures/grey.png

# bats test_tags=once
@test "replacing: a file of several pages or frames is not edited in place" {
    needs_data
    cp "$DATA/tiff/g4-multi.tiff" x.tif
    cp "$DATA/webp/animated.webp" x.webp
    chmod u+w x.*
    fails 1 "holds 3 pages" pyramid x.tif -o x.tif --force --page 0
    fails 1 "holds 3 pages" transpose x.tif -o x.tif --force --page 1
    exits_with 1 ncvtool resize x.webp --fit 20 -o . --force
    contains "$stderr" "editing it in place would keep only one"
    cmp x.tif "$DATA/tiff/g4-multi.tiff"
    cmp x.webp "$DATA/webp/animated.webp"
    succeeds transpose x.tif -o other.tif --page 0
}

# bats test_tags=once
@test "replacing: the overviews of a TIFF are no pages, so it is edited in place" {
    ncvtool pyramid "$RGB" -o x.tiff --tile 16
    succeeds pyramid x.tiff --layout cog --tile 32 -o . --force
    equals "$(ls)" x.tiff
}

@test "replacing: an edit in place keeps the spelling of the extension" {
    mkdir in
    ncvtool convert "$RGB" -o in/a.jpeg
    cp in/a.jpeg in/b.JPG
    cp "$RGB" in/c.PNG
    exits_with 1 ncvtool resize in --size 8x4 -o in/
    contains "$stderr" "in/b.JPG: the output would replace a file that this run reads"
    succeeds resize in --size 8x4 -o in/ --force
    equals "$(echo in/*)" "in/a.jpeg in/b.JPG in/c.PNG"
    for file in in/*; do
        has_shape "$file" 8x4x3 u8
    done
    succeeds transpose in/b.JPG --format jpg -o '{dir}/{stem}.{ext}' --force
    has_shape in/b.JPG 4x8x3 u8
    succeeds resize in --size 2x2 -o out/
    equals "$(echo out/*)" "out/a.jpg out/b.jpg out/c.png"
}

# bats test_tags=once
@test "replacing: a result is synced before it replaces a file that the run read, and only then" {
    cp "$RGB" a.png
    cp "$GREY" mask.png
    ncvtool convert a.png -o a.tif
    synced_before() {
        : >log
        ODD_FS_LOG=log on_odd_file_system "" ncvtool "${@:2}"
        grep -e '^sync' -e "to $1\$" log | tr '\n' ';'
    }
    contains "$(synced_before a.png transpose a.png --mode flip-h -o a.png --force)" "sync;rename to a.png;"
    contains "$(synced_before a.tif pyramid a.tif -o a.tif --force)" "sync;rename to a.tif;"
    contains "$(synced_before mask.png copy a.png --mask mask.png -o mask.png --force)" "sync;rename"
    equals "$(synced_before a.tif convert a.png -o a.tif | tail -n 1)" "rename to a.tif;"
}

# bats test_tags=once
@test "replacing: originals are kept where inode numbers change" {
    mkdir in
    tee in/{0..9}.png <"$RGB" >/dev/null
    ln -s in link
    exits_with 1 on_odd_file_system inodes ncvtool transpose in -o link/
    equals "$(grep -c "a file that this run reads" <<<"$stderr")" 10
    exits_with 1 on_odd_file_system inodes ncvtool transpose in/0.png -o link/0.png
    for file in in/*; do
        cmp "$file" "$RGB"
    done
}

@test "replacing: a different file under a name that the user never gave needs --force" {
    ncvtool convert "$RGB" -o IMG.jpg
    cp "$GREY" IMG.png
    mkdir out
    cp "$GREY" out/IMG.png
    cp "$GREY" out/IMG.tif
    cp "$GREY" out/IMG_0_0.jpg
    fails 1 "IMG.png: another file has this name" convert IMG.jpg -o .
    fails 1 "--force" convert IMG.jpg -o out/ --skip-existing
    fails 1 "--force" convert IMG.jpg -o 'out/{stem}.png'
    fails 1 "--force" pyramid IMG.jpg --layout cog -o out/
    fails 1 "--force" crop IMG.jpg --grid 40x40 -o out/
    for file in IMG.png out/*; do
        cmp "$file" "$GREY"
    done
    succeeds convert IMG.jpg -o . --force
    has_shape IMG.png 67x45x3 u8
    succeeds convert IMG.jpg -o out/IMG.png
    cmp IMG.png out/IMG.png
}

# bats test_tags=once
@test "replacing: an earlier result is replaced, until someone edits it" {
    needs_marks
    succeeds resize "$RGB" --size 8x8 --format npy -o out/
    succeeds resize "$RGB" --size 4x4 --format npy -o out/
    has_shape out/rgb.npy 4x4x3 u8
    printf x | dd of=out/rgb.npy bs=1 seek=130 conv=notrunc status=none
    fails 1 "--force" resize "$RGB" --size 8x8 --format npy -o out/
}

# bats test_tags=once
@test "replacing: where files cannot be marked, only the same bytes are replaced" {
    for _ in 1 2; do
        on_odd_file_system no-marks ncvtool resize "$RGB" --size 8x8 -o out/
        on_odd_file_system no-marks ncvtool pyramid "$RGB" --layout cog -o out/
    done
    fails 1 "--force" resize "$RGB" --size 4x4 -o out/
}

# bats test_tags=once
@test "replacing: --viewer replaces only the pages that ncvtool wrote" {
    cp "$RGB" a.png
    echo 1,1,9,9 >boxes.txt
    mkdir site
    echo "my site" | tee index.html >site/a.html
    fails 1 "index.html: another file has this name" drawrects a.png boxes.txt --viewer
    fails 1 "a.html: another file has this name" pyramid a.png -o site/a.dzi --viewer
    succeeds pyramid a.png --layout dzi -o site/
    equals "$(cat index.html site/a.html)" $'my site\nmy site'
    on_odd_file_system no-marks ncvtool drawrects a.png boxes.txt --viewer --force
    on_odd_file_system no-marks ncvtool pyramid a.png --layout dzi -o site/ --viewer --force
    echo 2,2,9,9 >>boxes.txt
    succeeds drawrects a.png boxes.txt --viewer
    succeeds pyramid a.png --layout dzi -o site/ --viewer --tile 8
}

# bats test_tags=once
@test "replacing: retiling brings the earlier page up to date" {
    for layout in dzi xyz; do
        ncvtool pyramid "$RGB" --layout $layout --viewer -o "again/$layout/"
        ncvtool pyramid "$RGB" --layout $layout --tile 16 --format png -o "again/$layout/"
        ncvtool pyramid "$RGB" --layout $layout --tile 16 --format png --viewer -o "fresh/$layout/"
    done
    diff -r again fresh
    ncvtool pyramid "$RGB" --layout dzi -o again/xyz/
    cmp again/xyz/rgb.html fresh/xyz/rgb.html
}

# bats test_tags=once
@test "replacing: a folder of numbered pictures is no pyramid" {
    for strangers in 2024/05/17.png 1/2/0.png 3/0/0.png 01/0/0.png; do
        rm -rf out
        mkdir -p out/rgb/0/0 "out/rgb/${strangers%/*}"
        tee out/rgb/0/0/0.png <"$GREY" >"out/rgb/$strangers"
        fails 1 "is in the way" pyramid "$RGB" --layout xyz -o out/
    done
}

# bats test_tags=once
@test "replacing: another program's descriptor or pyramid needs --force" {
    echo '<Image TileSize="254"/>' >rgb.dzi
    fails 1 "--force" pyramid "$RGB" --layout dzi -o .
    succeeds pyramid "$RGB" --layout dzi -o . --force
    touch rgb_files/vips-properties.xml
    fails 1 "is in the way" pyramid "$RGB" --layout dzi -o .
    succeeds pyramid "$RGB" --layout dzi -o . --force
}

# bats test_tags=once
@test "replacing: a rerun names the earlier results that it leaves among its own" {
    cp "$RGB" 1.png
    cp "$RGB" 1_0.png
    rerun() {
        exits_with 0 ncvtool "$@"
        stderr=$(grep "left from an earlier run" <<<"$stderr" || true)
    }
    rerun crop 1_0.png --grid 20x45 -o grid/
    rerun crop 1.png --grid 20x45 -o grid/
    rerun crop 1.png --grid 20x45 -o grid/
    equals "$stderr" ""
    rerun crop 1.png --grid 40x45 -o grid/
    contains "$stderr" "grid/1_20_0.png: warning: this file, with 2 more, is left"

    rerun pyramid 1.png --levels 3 -o '{level}/{stem}.png'
    rerun pyramid 1.png --levels 2 -o '{level}/{stem}.png'
    contains "$stderr" "2/1.png: warning: this file is left"

    needs_marks
    rerun convert 1.png --format jpg -o .
    equals "$stderr" ""
    rerun convert 1.png --format tif -o .
    contains "$stderr" "./1.jpg: warning"
}

@test "replacing: --skip-existing makes again what has another size, type or number of channels" {
    needs_marks
    for options in "--size 8x8" "--size 4x4" "--size 4x4 --then convert --channels 1" \
        "--size 4x4 --then convert --channels 1 --type u16"; do
        for skipped in false true; do
            # shellcheck disable=SC2086
            exits_with 0 ncvtool resize "$RGB" $options -o out/ --skip-existing --json
            equals "$(json .skipped)" $skipped
        done
    done
    has_shape out/rgb.png 4x4x1 u16
}

# bats test_tags=once
@test "replacing: --skip-existing knows the finished outputs of every format" {
    local checked=0
    for format in png pfm npy jpg tif webp pnm bmp tga hdr; do
        ncvtool convert "$IMAGES"/formats/{u8_{1,2,3,4},u16_{1,3},f32_{1,3}}.npy \
            "$IMAGES"/pictures/*.png --palette-index --format $format -o $format/ >written || true
        ncvtool convert "$IMAGES"/formats/{u8_{1,2,3,4},u16_{1,3},f32_{1,3}}.npy \
            "$IMAGES"/pictures/*.png --palette-index --format $format -o $format/ --skip-existing \
            --json >again || true
        equals "$(jq -r 'select(.skipped).outputs[].path' again)" "$(<written)"
        checked=$((checked + $(wc -l <written)))
    done
    ((checked > 80))
}

# bats test_tags=once
@test "replacing: --skip-existing makes a pyramid again that has another layout" {
    needs_marks
    ncvtool crop "$RGB" --rect 0,0,40,45 -o narrow/
    for layout in dzi iiif xyz cog; do
        for options in "$RGB --tile 32" "$RGB --tile 16" "narrow/rgb.png --tile 16"; do
            for skipped in false true; do
                # shellcheck disable=SC2086
                exits_with 0 ncvtool pyramid $options --layout $layout -o $layout/ --skip-existing --json
                equals "$layout $options $(json .skipped)" "$layout $options $skipped"
            done
        done
    done
    exits_with 0 ncvtool pyramid narrow --tile 16 --layout xyz --format png -o xyz/ --skip-existing
    equals "$output" xyz/rgb
}

# bats test_tags=once
@test "replacing: two runs at once leave one whole pyramid" {
    ncvtool pyramid "$RGB" -o expected/a.dzi --tile 16
    ncvtool pyramid "$RGB" -o other/a.dzi --tile 32
    cp -r expected out
    for delay in 0 0.01 0.03 0.05 0.07; do
        on_odd_file_system slow-rename ncvtool pyramid "$RGB" -o out/a.dzi --tile 32 &
        sleep $delay
        on_odd_file_system slow-rename ncvtool pyramid "$RGB" -o out/a.dzi --tile 16
        wait $!
        diff -r expected out || diff -r other out
    done
}

# bats test_tags=once
@test "replacing: retiling many numbered files resolves each path a few times, not once a file" {
    needs strace
    mkdir in
    make_image in/0.npy 2x2x1 u8 1
    tee in/{1..199}.npy <in/0.npy >/dev/null
    ncvtool pyramid in --layout dzi -o out/
    ASAN_OPTIONS=detect_leaks=0 strace -f -o calls -e trace=%file ncvtool pyramid in --layout dzi -o out/
    (($(grep -c 'in/7\.npy' calls) < 10))
    grep -q 'in/7\.npy' calls
}

# bats test_tags=once
@test "replacing: a file system that cannot rename is named before any input is read" {
    echo "no image" >bad.png
    for options in "--layout dzi -o new/deep/" "--layout cog -o a.tif" "--levels 2"; do
        # shellcheck disable=SC2086
        exits_with 1 on_odd_file_system no-rename ncvtool pyramid bad.png $options
        contains "$stderr" "this file system cannot rename"
        lacks "$stderr" bad.png
        equals "$(ls -A)" bad.png
    done
}

# bats test_tags=once
@test "replacing: label files that the run does not read need --force, and then none is written" {
    mkdir in labels
    tee in/{a,b}.png <"$RGB" >/dev/null
    printf 'file,x,y,w,h,class\na.png,1,1,9,9,cat\nb.png,2,2,9,9,cat\n' >boxes.csv
    echo "0 0.5 0.5 0.1 0.1" >labels/b.txt
    fails 1 "labels/b.txt: another file has this name" grouprects boxes.csv --nms 1 --images in -o labels/
    equals "$(<labels/b.txt)" "0 0.5 0.5 0.1 0.1"
    ncvtool grouprects boxes.csv --nms 1 --images in -o labels/ --force
    ncvtool grouprects boxes.csv --nms 1 --images in -o labels/
}

# bats test_tags=once
@test "replacing: no image is edited in place if its boxes could not be written" {
    cp "$RGB" a.png
    echo 1,1,9,9 >boxes.txt
    for place in boxes.txt/new.json boxes.txt/labels/ /proc/new.json; do
        fails 1 "cannot write" fill a.png --value 0 -o a.png --force --rects boxes.txt --rects-out $place
    done
    cmp a.png "$RGB"
}

# bats test_tags=once
@test "replacing: pixels are not moved in place before their boxes are written, wherever those go" {
    cp "$RGB" a.png
    echo 1,1,9,9 >boxes.txt
    for step in transpose 'resize --fit 20' 'crop --rect 1,1,20,20' 'pyramid --size 9x9'; do
        # shellcheck disable=SC2086
        fails 2 "before its boxes" $step a.png -o a.png --force --rects boxes.txt --rects-out new.csv
    done
    cmp a.png "$RGB"
}

# bats test_tags=once
@test "replacing: a forced run says so where another format leaves the input beside its result" {
    ncvtool convert "$RGB" -o a.JPG
    fails 1 "add --format jpg" fill a.JPG --value 0 -o . --force
    [[ ! -e a.png ]]
    succeeds transpose a.JPG -o . --force
    warns "add --format jpg"
    succeeds fill a.JPG --value 0 -o . --force --format jpg
    lacks "$stderr$output" "add --format"
}

# bats test_tags=once
@test "replacing: --skip-existing makes a result again whose pixels would lie elsewhere" {
    needs_marks
    make_image in.npy 4x1x1 u8 1 2 3 4
    for place in out/ named.npy; do
        succeeds crop in.npy --rect 0,0,2,1 -o $place
        succeeds crop in.npy --rect 0,0,2,1 -o $place --skip-existing
        equals "$(json .skipped)" true
        succeeds crop in.npy --rect 2,0,2,1 -o $place --skip-existing
        has_samples "$(json '.outputs[0].path')" 3 4
    done
}

# bats test_tags=once
@test "replacing: --skip-existing sees a flip of a named file, and another crop under a pyramid" {
    needs_marks
    succeeds convert "$RGB" -o named.png
    succeeds transpose "$RGB" --mode flip-h -o named.png --skip-existing
    equals "$(json .skipped)" false
    for layout in dzi iiif xyz cog; do
        for run in 1,false 1,true 2,false; do
            succeeds crop "$RGB" --rect "${run%,*},0,40,40" --then pyramid --layout $layout -o $layout/ --skip-existing
            equals "$layout $(json .skipped)" "$layout ${run#*,}"
        done
    done
}

# bats test_tags=once
@test "replacing: a file that appears during the run stays" {
    exits_with 1 on_odd_file_system latecomer ncvtool convert "$RGB" -o out/
    contains "$stderr" "another file has this name"
    equals "$(<out/rgb.png)" theirs
}

# bats test_tags=once
@test "replacing: a failed commit leaves no backup, and keeps what it cannot put back" {
    cp "$RGB" a.png
    cp "$IMAGES/pictures/grey.png" a_L0.png
    before=$(contents)
    ODD_FS_FAIL_AT=a_L1.png exits_with 1 on_odd_file_system '' ncvtool pyramid a.png a_L0.png --levels 2
    equals "$(contents)" "$before"
    ncvtool pyramid a.png -o out/a.dzi
    cp -r out earlier
    ODD_FS_FAIL_AT=a_files exits_with 1 on_odd_file_system stays-broken ncvtool pyramid a.png --tile 16 -o out/a.dzi
    contains "$stderr" "could not be put back"
    diff -r earlier/a_files out/.ncvtool-*.old/
}

# bats test_tags=once
@test "replacing: a lock that another program holds on the output folder does not stop the run" {
    needs flock
    mkdir out
    exits_with 0 timeout 60 flock out ncvtool pyramid "$RGB" -o out/a.dzi
}
