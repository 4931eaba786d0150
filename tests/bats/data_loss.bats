#!/usr/bin/env bats
# No run destroys a file that the user has not given up.
load helpers

RGB=$IMAGES/pictures/rgb.png
GREY=$IMAGES/pictures/grey.png

@test "data loss: a named input that passes for an earlier result is backed up" {
    mkdir new keep
    cp "$RGB" new/x.png
    cp "$GREY" keep/x.png
    exits_with 0 ncvtool transpose new keep/x.png -o keep/
    contains "$stderr" "kept as keep/x.png.~1~"
    cmp "$GREY" keep/x.png.~1~
    ncvtool transpose "$RGB" -o expected.png
    cmp expected.png keep/x.png

    echo keep/x.png | ncvtool convert new --files-from - -o keep/ --force
    cmp "$GREY" keep/x.png.~1~
    cmp expected.png keep/x.png.~2~
}

@test "data loss: a glob over earlier results makes no backup of the same bytes" {
    cp "$RGB" a.png
    ncvtool transpose ./*.png
    local before=(*)
    exits_with 0 ncvtool transpose ./*.png
    equals "$(echo *)" "${before[*]}"
}

@test "data loss: --force lets no output replace another input" {
    mkdir -p in/in
    cp "$RGB" in/x.png
    cp "$GREY" in/in/x.png
    exits_with 2 ncvtool transpose -r in -o . --force
    contains "$stderr" "the output of in/in/x.png would replace in/x.png, another input"
    cmp "$RGB" in/x.png
    [[ ! -e x.png ]]

    exits_with 1 ncvtool transpose -r in -o .
    lacks "$stderr" --force
    cmp "$RGB" in/x.png
}

@test "data loss: --force does not follow a link onto another input" {
    mkdir in out
    cp "$RGB" in/a.png
    cp "$GREY" in/b.png
    ln -s ../in/b.png out/a.png
    exits_with 1 ncvtool transpose in -o out/ --force
    contains "$stderr" "another input"
    cmp "$GREY" in/b.png
}

@test "data loss: editing in place keeps the owner" {
    cp "$RGB" a.png
    chown 1234:5678 a.png || skip "needs the right to give files away"
    ncvtool transpose a.png -o a.png --force
    equals "$(stat -c %u:%g a.png)" 1234:5678
}

@test "data loss: drawrects writes nothing when no box matches any image" {
    cp "$RGB" a.png
    printf 'image,x,y,w,h\nother.png,1,1,5,5\n' >boxes.csv
    exits_with 1 ncvtool drawrects a.png boxes.csv -o out/
    contains "$stderr" "no image has an entry"
    [[ ! -e out ]]
}

@test "data loss: --skip-existing does not take an empty file for a result" {
    mkdir out
    touch out/rgb.png
    ncvtool convert "$RGB" -o out/ --skip-existing
    same_pixels "$RGB" out/rgb.png
}

@test "data loss: -r says that it passes over a linked folder, and naming it works" {
    mkdir in elsewhere
    cp "$RGB" in/a.png
    cp "$RGB" elsewhere/b.png
    ln -s ../elsewhere in/link
    exits_with 0 ncvtool convert -r in -o out/
    contains "$stderr" "in/link: warning: it is passed over"
    ncvtool convert -r in in/link -o out/
    same_pixels "$RGB" out/b.png
}

# bats test_tags=once
@test "data loss: few descriptors mean fewer lanes, not failed files" {
    mkdir in
    tee in/{1..60}.png <"$RGB" >/dev/null
    exits_with 0 prlimit --nofile=16 ncvtool pyramid in -o out/ --jobs 60 --levels 4 --device auto
    equals "$(find out -type f | wc -l)" 240
}
