#!/usr/bin/env bats
# Colour profiles. tests/crosscheck/colour.py compares the results with those of Little CMS.
load helpers

@test "CMYK goes through its profile" {
    succeeds crop "$IMAGES/colour/press.jpg" --rect 0,0,1,1 -o out.npy
    warns_of_nothing
    make_image cyan.npy 1x1x3 u8 39 166 225
    same_pixels out.npy cyan.npy 2
}

@test "Little CMS is loaded only for a file that needs it" {
    LD_DEBUG=files ncvtool convert "$IMAGES/pictures/rgb.png" --profile srgb -o plain.png 2>plain.log
    LD_DEBUG=files ncvtool convert "$IMAGES/colour/press.jpg" -o press.png 2>press.log
    lacks "$(<plain.log)" liblcms2
    contains "$(<press.log)" liblcms2
}

@test "a Little CMS that cannot be loaded is an error that names its package" {
    mkdir lib
    touch lib/liblcms2.so.2
    LD_LIBRARY_PATH=$PWD/lib:${LD_LIBRARY_PATH-} fails 1 "install the package liblcms2-2" \
        convert "$IMAGES/colour/press.jpg" -o out.png
}
