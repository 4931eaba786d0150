#!/usr/bin/env bats
# Reading and writing files. tests/crosscheck compares every format with other libraries.
load helpers

@test "every lossless format gives back what was written" {
    local format
    for format in png npy pnm bmp tga; do
        exits_with 0 ncvtool convert "$IMAGES/pictures/rgb.png" -o "$format.$format"
    done
    succeeds convert ./*.* -o back/ --format npy
    for format in png npy pnm bmp tga; do
        same_pixels "back/$format.npy" "$IMAGES/pictures/rgb.png"
    done
}

@test "--decoder stb gives the same pixels" {
    succeeds convert "$IMAGES"/pictures/*.png --decoder stb -o out/
    for file in out/*; do
        same_pixels "$file" "$IMAGES/pictures/${file##*/}"
    done
}

@test "JPEG is written near the image and read as libjpeg reads it" {
    succeeds convert "$IMAGES/pictures/rgb.png" -o a.jpg --quality 100 --subsampling 444
    same_pixels a.jpg "$IMAGES/pictures/rgb.png" 4
    succeeds convert a.jpg -o a.npy
    same_pixels a.npy a.jpg
}

@test "a truncated or damaged JPEG fails alone" {
    mkdir in
    ncvtool convert "$IMAGES"/pictures/{grey,rgb}.png -o in/ --format jpg --device cpu
    head -c -100 in/rgb.jpg >in/cut.jpg
    { head -c -300 in/rgb.jpg && tail -c 100 in/rgb.jpg; } >in/gap.jpg
    exits_with 1 ncvtool convert in -o out/
    contains "$stderr" "cut.jpg: truncated jpg file"
    contains "$stderr" "gap.jpg: corrupt jpg file"
    equals "$(echo out/*)" "out/grey.png out/rgb.png"
    same_pixels out/grey.png in/grey.jpg
    same_pixels out/rgb.png in/rgb.jpg
}

@test "a JPEG needs no more memory than its pixels and its file" {
    ncvtool fill --size 1000x1000 --value '#336699' --subsampling 444 -o a.jpg --device cpu
    exits_with 0 ncvtool convert a.jpg --max-memory 4M -o a.npy
    same_pixels a.npy a.jpg
}

@test "a JPEG padded before its end marker gives the clean file's pixels" {
    ncvtool convert "$IMAGES/pictures/rgb.png" -o clean.jpg --device cpu
    { head -c -2 clean.jpg && head -c 500 /dev/zero && tail -c 2 clean.jpg; } >padded.jpg
    exits_with 0 ncvtool convert padded.jpg -o padded.npy
    same_pixels padded.npy clean.jpg
}

@test "JPEG takes grey, colour and what has alpha" {
    exits_with 0 ncvtool convert "$IMAGES"/pictures/{grey,rgb,rgba}.png -o out/ \
        --format jpg --quality 100 --subsampling 444
    same_pixels out/grey.jpg "$IMAGES/pictures/grey.png" 2
    same_pixels out/rgb.jpg "$IMAGES/pictures/rgb.png" 5
    has_shape out/rgba.jpg 67x45x3 u8
}

@test "the eight EXIF orientations come out the same way up" {
    needs_data
    succeeds pyramid "$DATA/exif" --size 4x3 -o out/
    for file in out/*; do
        same_pixels "$file" out/Landscape_1.png 3
    done
}

# bats test_tags=once
@test "the 14 invalid files of PngSuite are refused by both decoders" {
    needs_data
    local files=("$DATA"/pngsuite/x*.png)
    equals "${#files[@]}" 14
    for file in "${files[@]}"; do
        fails 1 "${file##*/}" convert "$file"
        fails 1 "${file##*/}" convert "$file" --decoder stb
    done
}

# bats test_tags=once
@test "CMYK becomes RGB with a warning" {
    needs_data
    succeeds convert "$DATA/formats/flower_cmyk.jpg" -o a.png
    warns CMYK
    equals "$(json '.outputs[0].channels')" 3
}

# bats test_tags=once
@test "16-bit PNM is big-endian and is not rescaled" {
    printf 'P5\n2 1\n1023\n\001\002\003\377' >a.pgm
    succeeds convert a.pgm -o a.npy
    has_samples a.npy 258 1023
    succeeds convert a.npy -o b.pgm
    cmp b.pgm <(printf 'P5\n2 1\n65535\n\001\002\003\377')
}

# bats test_tags=once
@test "a PNM header may have comments and CR LF, and a first sample may look like white space" {
    printf 'P5 # a comment\r\n2 1\r\n255\r\n\n\007\r\n' >crlf.pgm
    printf 'P5\n#c\n2 1 255\n\n\007' >lf.pgm
    printf 'P5 2 1 255 \n\n\007' >blank.pgm
    for name in crlf lf blank; do
        succeeds convert $name.pgm -o a.npy
        has_samples a.npy 10 7
        succeeds convert $name.pgm -o a.npy --decoder stb
        has_samples a.npy 10 7
    done
}

# bats test_tags=once
@test "colour in a .pgm, or grey in a .ppm, earns a warning" {
    succeeds convert "$IMAGES/pictures/rgb.png" -o a.pgm
    warns "--channels 1"
    succeeds convert "$IMAGES/pictures/grey.png" -o a.ppm
    warns "--channels 3"
    succeeds convert "$IMAGES/pictures/grey.png" -o a.pgm
    warns_of_nothing
}

# bats test_tags=once
@test "PFM rows run upward in either byte order, and a scale is not applied" {
    printf 'Pf\n# comment\n1 2\n2.5\n\077\200\0\0\100\0\0\0' >a.pfm
    succeeds convert a.pfm -o b.pfm
    warns "scale 2.5 is not applied"
    has_samples b.pfm 2 1
    cmp b.pfm <(printf 'Pf\n1 2\n-1.0\n\0\0\200\077\0\0\0\100')
}

# bats test_tags=once
@test "PFM warns only of values that f32 rounds" {
    make_image a.npy 2x1x1 u32 16777216 2147483648
    succeeds convert a.npy -o a.pfm
    warns_of_nothing
    for sample in "u32 16777217" "u32 4294967295" "s64 9223372036854775807" "f64 0.1"; do
        make_image a.npy 1x1x1 "${sample% *}" "${sample#* }"
        succeeds convert a.npy -o a.pfm
        warns "rounds some"
    done
}

# bats test_tags=once
@test "a format without alpha gets it flattened, by default onto white" {
    make_image clear.npy 1x1x4 u8 255 0 0 51
    ncvtool convert clear.npy -o clear.png
    succeeds convert clear.png -o a.ppm
    has_samples a.ppm 255 204 204
    make_image expected.npy 1x1x3 u8 255 204 204
    succeeds convert clear.png -o a.jpg --quality 100
    same_pixels a.jpg expected.npy 2
    fails 1 "--bands" convert clear.npy -o b.jpg
}

@test "a result that the format cannot hold names a convert command that works" {
    local case options
    for case in u16_3.jpg f32_1.png s8_3.pnm u8_2.bmp u8_3.hdr f64_3.tga; do
        fails 1 "cannot hold" transpose "$IMAGES/formats/${case%.*}.npy" -o "$case"
        read -ra options <<<"$(cut -d '`' -f 2 <<<"$stderr")"
        exits_with 0 "${options[@]}" "$IMAGES/formats/${case%.*}.npy" -o "$case"
    done
    make_image wide.npy 65501x1x1 u8 0
    fails 1 "as large as 65501x1" convert wide.npy -o a.jpg
    make_image negative.npy 1x1x1 f32 -1
    fails 1 "cannot hold the sample -1" convert negative.npy -o a.hdr
}

# bats test_tags=once
@test "a file is recognised by content, also on standard input" {
    cp "$IMAGES/pictures/rgb.png" misnamed.jpg
    succeeds convert misnamed.jpg -o a.npy
    ncvtool convert - -o b.npy <misnamed.jpg
    same_pixels a.npy "$IMAGES/pictures/rgb.png"
    cmp a.npy b.npy
}

# bats test_tags=once
@test "--max-pixels is the most that is read" {
    succeeds convert "$IMAGES/pictures/rgb.png" --max-pixels 3015
    fails 1 "67x45 is more than the limit of 3014" convert "$IMAGES/pictures/rgb.png" --max-pixels 3014
}
