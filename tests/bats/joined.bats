#!/usr/bin/env bats
# Files that were joined end to end. tests/crosscheck/joined.py tries every format.
load helpers

@test "joined: JPEGs on standard input or in one file are an error that counts them" {
    ncvtool convert "$IMAGES/pictures/rgb.png" -o a.jpg
    cat a.jpg a.jpg a.jpg >film.mjpeg
    fails 1 "but 3 files joined" resize - --fit 9 -o out.jpg <film.mjpeg
    contains "$stderr" "tar c *.jpg | ncvtool"
    fails 1 "but 3 files joined" resize film.mjpeg --fit 9 -o out.jpg
}

@test "joined: a JPEG that is read in strips is refused too, also if only its top is wanted" {
    ncvtool fill --size 400x900 --channels 3 --value 9 -o a.jpg
    cat a.jpg a.jpg >two.jpg
    NCVTOOL_STRIP_ROWS=16 fails 1 "but 2 files joined" crop two.jpg --rect 0,0,8,8 -o out.png
}

@test "joined: they are not edited in place" {
    cat "$IMAGES/pictures/"{rgb,grey}.png >two.png
    fails 1 "but 2 files joined" transpose two.png -o two.png --force
    cat "$IMAGES/pictures/"{rgb,grey}.png | cmp - two.png
}
