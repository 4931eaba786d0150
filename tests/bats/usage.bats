#!/usr/bin/env bats
# Habits from other tools and options that cannot apply are refused, with advice that works.
# bats file_tags=once
load helpers

setup() {
    enter_empty_folder
    # The rows are 1 2 3 and 4 5 6.
    make_image small.npy 3x2x1 u8 1 2 3 4 5 6
    cp "$IMAGES/pictures/rgb.png" a.png
}

# refused TEXT ARGUMENT...: the run is wrong usage. The last quoted words of its message go to
# ${advice[@]}.
refused() {
    fails 2 "$@"
    [[ $stderr =~ (use|add)\ \'([^\']*)\'[^\']*$ ]] || fail "no advice in: $stderr" || return
    read -ra advice <<<"${BASH_REMATCH[2]}"
}

make_large_picture() {
    ncvtool fill --size 1280x960 --value red -o large.png
}

@test "usage: an output given as the last operand writes nothing, and the advice writes it" {
    refused "the input b.jpg does not exist" convert a.png b.jpg
    exits_with 0 ncvtool convert a.png "${advice[@]}"
    contains "$(ncvtool info b.jpg)" "jpg, 67x45"

    refused "-o thumbs/" resize . thumbs --fit 10
    exits_with 0 ncvtool resize . --fit 10 "${advice[@]}"
    has_shape thumbs/a.png 10x7x3 u8

    fails 2 "-o c.png" transpose - c.png <a.png
    fails 2 "-o c.png" transpose a.png --then resize --fit 10 c.png

    printf 'x,y,w,h\n1,2,3,4\n' >boxes.txt
    fails 2 "only -o names an output" drawrects a.png boxes.txt c.png
    refused "the input boxes.csv does not exist" convertrects boxes.txt boxes.csv
    exits_with 0 ncvtool convertrects boxes.txt "${advice[@]}"
    cmp boxes.csv boxes.txt
}

@test "usage: any other missing input fails alone" {
    exits_with 1 ncvtool convert a.png missing.png -o out/
    equals "$output" out/a.png
    exits_with 1 ncvtool convert missing.png a.png
    equals "$output" a_convert.png
    exits_with 1 ncvtool transpose a.png small.npy missing.png
    equals "$output" $'a_transpose.png\nsmall_transpose.png'
    exits_with 1 ncvtool convert missing.png absent.png
    contains "$stderr" "missing.png: cannot open"
    exits_with 1 ncvtool info a.png missing.png
    ln -s nowhere.png link.png
    exits_with 1 ncvtool convert a.png link.png
    exits_with 0 ncvtool convert a.png - <small.npy
    tar cf set.tar small.npy
    exits_with 0 ncvtool transpose a.png set.tar/small.npy
}

@test "usage: -o with a new name that has no extension is refused, and the advice works" {
    refused "for a file, add an extension or --format" convert a.png -o outdir
    exits_with 0 ncvtool convert a.png "${advice[@]}"
    same_pixels outdir/a.png a.png
    exits_with 0 ncvtool convert a.png -o bare --format png
    contains "$(ncvtool info bare)" "png, 67x45"

    refused "-o levels names neither" pyramid a.png -o levels
    exits_with 0 ncvtool pyramid a.png "${advice[@]}"
    has_shape levels/a_L1.png 33x22x3 u8

    refused "-o new names no format" fill --size 2x2 --value 7 -o new
    exits_with 0 ncvtool fill --size 2x2 --value 7 "${advice[@]}"
    has_samples new.png 7 7 7 7
}

@test "usage: -o needs no extension for what exists, for a template or for a folder of tiles" {
    mkdir folder
    exits_with 0 ncvtool convert a.png -o folder
    equals "$output" folder/a.png
    exits_with 0 ncvtool convert a.png -o /dev/null
    ncvtool convert a.png -o - >dash.png
    ncvtool convert a.png -o /dev/stdout >stdout.png
    ncvtool convert a.png -o /dev/fd/5 -q 5>&1 | cat >descriptor.png
    for name in dash stdout descriptor; do
        same_pixels $name.png a.png
    done
    cp a.png blob
    exits_with 0 ncvtool resize blob --fit 10 -o blob --force
    contains "$(ncvtool info blob)" "png, 10x7"
    exits_with 0 ncvtool convert a.png -o 'named/{stem}'
    equals "$output" named/a
    exits_with 0 ncvtool pyramid a.png --layout xyz -o map
    [[ -s map/0/0/0.jpg ]]
}

# Each option that a format accepts has to change its bytes.
@test "usage: an option for formats is refused wherever it would change nothing" {
    local target extension settings option accepted=()
    make_image stripes.npy 200x100x3 u8 200 120 40 7 90 33 250
    for target in png jpg webp "webp --lossless" npy ppm bmp tga tif \
        "tif --tiff-compression="{zstd,lzw,jpeg,none}; do
        read -r extension settings <<<"$target"
        ncvtool convert stripes.npy -o "plain.$extension" ${settings:+"$settings"} -q
        for option in --quality=50 --subsampling=444 --compression=small --lossless \
            --tiff-compression=lzw; do
            [[ ${option%=*} != "${settings%=*}" ]] || continue
            local job=(convert stripes.npy -o "other.$extension" ${settings:+"$settings"} "$option")
            if ncvtool "${job[@]}" -q 2>/dev/null; then
                ! cmp -s "plain.$extension" "other.$extension" || fail "$option is idle in $target"
                accepted+=("${target/--tiff-compression=/} ${option%=*}")
            else
                fails 2 "${option%=*} is for " "${job[@]}"
            fi
        done
    done
    equals "$(printf '%s, ' "${accepted[@]}")" "$(printf '%s, ' "png --compression" \
        "jpg --"{quality,subsampling} "webp --"{quality,lossless} "tif --"{,tiff-}compression \
        "tif zstd --compression" "tif jpeg --"{quality,subsampling})"
}

@test "usage: the format is also known from --format, a stack or a layout" {
    fails 2 "--lossless is for WebP, but the results are JPEG" resize a.png --fit 9 --format jpg --lossless -o a.tar
    fails 2 "the results are NPY" convert a.png --stack --quality 80 -o all.npy
    fails 2 "the results are lossless TIFF" pyramid a.png --layout cog --quality 80
    fails 2 "the results are lossless WebP" convert a.png --categorical --quality 80 -o a.webp
    echo "1 1 5 5" >boxes.txt
    fails 2 "this run writes none" drawrects a.png boxes.txt --against boxes.txt --no-pictures --quality 80
}

@test "usage: an option that no default format heeds is refused, and the advice makes it count" {
    refused "without --format" convert a.png --quality 50 -o out/
    exits_with 0 ncvtool convert a.png --quality 50 -o out/ "${advice[@]}"
    equals "$output" out/a.jpg
    refused "without --format" convert a.png --lossless
    exits_with 0 ncvtool convert a.png --lossless "${advice[@]}"
    ncvtool convert a_convert.webp -o back.png
    same_pixels back.png a.png
    refused "tiles are JPEG or PNG" pyramid a.png --tiff-compression lzw -o a.dzi
    exits_with 0 ncvtool pyramid a.png --tiff-compression lzw -o a.dzi "${advice[@]}"
    contains "$(ncvtool info a_files/0/0_0.tif)" lzw
}

@test "usage: an option stays where an input, a mask or IIIF may have a use for it" {
    mkdir in masks
    cp a.png in/
    ncvtool convert a.png -o in/b.jpg
    fails 2 "--lossless is for WebP, but the results keep" resize in --fit 30 --lossless -o out/
    exits_with 0 ncvtool resize in --fit 30 --quality 50 --compression small -o out/
    equals "$stderr" ""
    equals "$output" $'out/a.png\nout/b.jpg'
    ncvtool convert a.png --channels 1 -o masks/a.png
    exits_with 0 ncvtool transpose a.png -o turned.jpg --compression small --masks masks --masks-out turned/
    exits_with 0 ncvtool pyramid a.png -o a.dzi --quality 50
    exits_with 0 ncvtool pyramid a.png --layout iiif --format png --quality 50 -o iiif
}

@test "usage: an option is refused if the format that the only input leads to has no use for it" {
    ncvtool convert a.png -o b.jpg
    fails 2 "--lossless is for WebP, but without --format the result is JPEG" resize b.jpg --fit 64 --lossless
    fails 2 "the result is JPEG" crop - --center 9 --compression small -o - <b.jpg
    fails 2 "the result is PNG" resize a.png --fit 9 --quality 50 --dry-run
    fails 2 "the result is PNG" convert a.png --tiff-compression lzw
    fails 2 "the result is NPY" scan a.png --compression small
    fails 2 "the result is JPEG" pyramid a.png -o a.dzi --compression small
    # A JPEG cannot hold the alpha that this chain adds.
    exits_with 0 ncvtool resize b.jpg --fit 9 --then convert --channels 4 --compression small
    equals "$output$stderr" b_convert.png
}

@test "usage: inputs are judged by their content, and each shard by the inputs of all" {
    mkdir in
    cp a.png in/a.png
    ncvtool convert a.png --format jpg -o - >in/b.png
    exits_with 0 ncvtool resize in --fit 30 --quality 50 -o out/
    equals "$output$stderr" $'out/a.png\nout/b.jpg'
    for shard in 0 1; do
        exits_with 0 ncvtool resize in --fit 30 --quality 50 --shard $shard/2 -o shards/
        equals "$stderr" ""
    done
}

@test "usage: an option that proves idle only once results are written gets a warning" {
    ncvtool convert a.png -o b.jpg
    cp b.jpg c.jpg
    tar cf photos.tar b.jpg c.jpg
    exits_with 0 ncvtool resize photos.tar --fit 30 --lossless -o out.tar
    contains "$stderr" "warning: --lossless changed nothing"
    exits_with 0 ncvtool resize photos.tar --fit 30 --quality 50 -o other.tar
    equals "$stderr" ""
    exits_with 0 ncvtool resize b.jpg c.jpg --fit 30 --compression small -o out/
    contains "$stderr" "warning: --compression changed nothing"
}

@test "usage: --viewer needs tiles that browsers show" {
    for format in npy tif pnm; do
        fails 2 "browsers do not show $format files" pyramid a.png -o a.dzi --viewer --format $format
    done
    fails 2 "--format jpg or png" pyramid a.png --layout xyz --viewer --format npy
    for format in jpg png; do
        exits_with 0 ncvtool pyramid a.png -o $format.dzi --viewer --format $format
        [[ -s $format.html ]]
    done
}

@test "usage: one number gives a square crop" {
    for option in --center --grid --random; do
        ncvtool crop a.png $option 32x32 -o "both$option/"
        ncvtool crop a.png $option 32 -o "one$option/"
        diff -r "both$option" "one$option"
        for size in 0 32x x32 32,32 -4 ""; do
            fails 2 "$option takes a size from 1 up" crop a.png "$option=$size"
        done
    done
    has_shape one--center/a.png 32x32x3 u8
}

# gives WORD INPUT: the word is refused as a command and as an option, with the same advice, which
# then makes result.npy.
gives() {
    refused "unknown command '$1'" "$1" "$2"
    local for_command=${advice[*]}
    refused "unknown option '--$1'" convert "$2" "--$1"
    equals "${advice[*]}" "$for_command"
    exits_with 0 "${advice[@]}" "$2" -o result.npy
}

@test "usage: the hints for other tools' commands do what those do" {
    gives rotate small.npy
    has_samples result.npy 4 1 5 2 6 3
    gives flip small.npy
    has_samples result.npy 4 5 6 1 2 3
    gives flop small.npy
    has_samples result.npy 3 2 1 6 5 4
    make_large_picture
    gives thumbnail large.png
    has_shape result.npy 256x192x3 u8
    gives extract large.png
    has_shape result.npy 100x50x3 u8
    gives grayscale large.png
    has_shape result.npy 1280x960x1 u8

    refused "to describe images" identify a.png
    exits_with 0 "${advice[@]}" a.png
    contains "$output" 67x45
    refused "Deep Zoom" dzsave a.png
    exits_with 0 "${advice[@]}" a.png
    contains "$(<"$output")" 'Width="67"'
}

@test "usage: ImageMagick's options are not read as letters" {
    fails 2 "ncvtool transpose --mode rot90" convert a.png -rotate 90 b.png
    fails 2 "ncvtool resize --fit" convert a.png -resize 50% b.png
    fails 2 "--force" convert a.png -overwrite
    fails 2 "did you mean '--quality'" convert a.png -quality 80 b.jpg
}

@test "usage: the hints for --width and --height suit the command" {
    make_large_picture
    for option in --width --height; do
        refused "unknown option '$option'" resize large.png $option 100
        exits_with 0 "${advice[@]}" large.png -o result.png
        has_shape result.png 640x480x3 u8
    done
    refused "size of a crop" crop large.png --width=100
    exits_with 0 ncvtool crop large.png "${advice[@]}" -o crop.png
    has_shape crop.png 640x480x3 u8
    refused "size of a new image" fill --value 7 --height 100 -o new.png
    exits_with 0 ncvtool fill --value 7 "${advice[@]}" -o new.png
    has_shape new.png 640x480x1 u8
    echo "10 10 50 50" >boxes.txt
    refused "width of outlines" drawrects large.png boxes.txt --width 3
    exits_with 0 ncvtool drawrects large.png boxes.txt "${advice[@]}" -o drawn.png
    has_pixel drawn.png 12 30 0 255 0
    has_pixel drawn.png 13 30 255 0 0
}

@test "usage: the hints for common options work, and only a command that takes them gets them" {
    refused "number of threads" convert a.png --threads 4
    exits_with 0 ncvtool convert a.png "${advice[@]}"
    refused "--force" transpose small.npy -o small.npy --overwrite
    exits_with 0 ncvtool transpose small.npy -o small.npy "${advice[@]}"
    has_samples small.npy 1 4 2 5 3 6
    refused "into a folder" convert a.png --outdir x
    exits_with 0 ncvtool convert a.png "${advice[@]}"
    same_pixels out/a.png a.png
    refused "on the CPU" convert a.png --cpu
    exits_with 0 ncvtool convert a.png "${advice[@]}" --json
    equals "$(json .device)" cpu
    refused "on the GPU" convert a.png --cuda
    CUDA_VISIBLE_DEVICES='' fails 3 "no GPU" convert a.png "${advice[@]}"

    fails 2 "--jobs" info a.png --threads 4
    exits_with 2 ncvtool info a.png --overwrite
    lacks "$stderr" --force
    exits_with 2 ncvtool grouprects boxes.txt --threads 4
    lacks "$stderr" --jobs
}

@test "usage: -q with a number gets the hint for --quality, unless a file has that name" {
    ncvtool convert a.png --quality 80 -o expected.jpg
    local words
    for words in "-q 80" -q80 "-Q 80"; do
        # shellcheck disable=SC2086 # the words are to be split
        refused "quality of JPEG" convert a.png $words -o b.jpg
        exits_with 0 ncvtool convert a.png "${advice[@]}" -o b.jpg
        cmp b.jpg expected.jpg
    done
    cp a.png 80
    exits_with 0 ncvtool convert -q 80 -o c.png
    same_pixels c.png a.png
}
