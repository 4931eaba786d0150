#!/usr/bin/env bats
# The advice of the messages about options leads to a good result. advice.bash explains the cases.
# bats file_tags=once
load advice

@test "advice: every message that gives advice has a case" {
    needs python3
    [[ -d $ROOT/src ]] || skip "the source is not here"
    python3 "$ROOT/tests/tools/check_advice.py"
}

@test "advice: the command line" {
    says "no command; see 'ncvtool --help'"
    running --help; prints "Commands:"
    says "unknown command '*'; see 'ncvtool --help'" frobnicate
    running --help; prints "Commands:"
    says "unknown option '*'; see 'ncvtool" convert -o o.png -x.png
    running convert --help; prints "--channels"
    cp a.png ./-x.png; swapping -x.png "-- -x.png"; same_pixels o.png a.png
    says "no input; name an image or a folder" convert -o o/
    adding images; same_folder o images
    says "did you mean '--*'?" resize a.png --fitt 4 -o o.png
    swapping --fitt --fit; has_shape o.png 4x3x3 u8
    says "unknown command '*'; did you mean" resise a.png --fit 4 -o o.png
    swapping resise resize; has_shape o.png 4x3x3 u8
    says "put it before the --then that follows" resize a.png --then transpose --fit 4 -o o.png
    swapping "--then transpose --fit 4" "--fit 4 --then transpose"; has_shape o.png 3x4x3 u8
    says "move --then * before it" pyramid a.png --then transpose -o o/
    running transpose a.png --then pyramid -o o/; has_shape o/a_L1.png 3x4x3 u8
    says "cannot be a step; run it by itself" convert a.png --then info
    running info a.png; prints 8x6
    says "use '--quality *'" convert a.png -q 80 -o o.jpg
    swapping -q --quality; has_shape o.jpg 8x6x3 u8
    says "if it is meant as the output, use '-o" convert a.png o.png
    swapping o.png "-o o.png"; same_pixels o.png a.png
    says "--force and --skip-existing contradict" convert a.png -o o.png --force --skip-existing
    without --force; without --skip-existing; same_pixels o.png a.png
    says "both need standard output; drop one" convert a.png --json -o -
    without "-o -"; prints '"ok":true'
    ncvtool convert a.png -o - >o.png; same_pixels o.png a.png
    CUDA_VISIBLE_DEVICES='' says "to run on the CPU, use --device cpu" convert a.png -o o.png --device gpu
    swapping gpu cpu; same_pixels o.png a.png
}

@test "advice: limits" {
    says "raise --max-pixels if the size is right" convert a.png --max-pixels 47 -o o.png
    swapping 47 48; same_pixels o.png a.png
    says "a result padded to *x* is more than * pixels; raise" crop a.png --center 9 --edge pad --max-pixels 80 -o o.png
    swapping 80 81; has_shape o.png 9x9x3 u8
    says "--size *x* is more than * pixels; raise" fill --size 9x9 --value 1 --max-pixels 80 -o o.png
    swapping 80 81; has_shape o.png 9x9x1 u8
    says "--* *x* is more than * pixels; raise" resize a.png --letterbox 9 --max-pixels 80 -o o.png
    swapping 80 81; has_shape o.png 9x9x3 u8
    says "the result would be *x*, more than * pixels; raise" resize a.png --scale 2 --max-pixels 80 -o o.png
    swapping 80 192; has_shape o.png 16x12x3 u8
    ncvtool fill --size 3000x3000 --value 9 -o large.png -q
    says "more than --max-memory allows; raise it to" transpose large.png --max-memory 1M -o o.png
    swapping 1M "${stderr##* }"; has_shape o.png 3000x3000x1 u8
    says "allows; raise it to" transpose large.png --max-memory 1M -o o.tar
    swapping 1M "${stderr##* }"; holds o.tar large.png
    make_image many.npy 400x400x1 u8 1
    says "use --dry-run without --max-memory" crop many.npy --grid 2 --max-memory 60M -o o.tar
    swapping "--max-memory 60M" "--dry-run --json"
    swapping 60M "$(json 'select(.peak_bytes).peak_bytes * 2' | head -n 1) --dry-run"; prints many_398_398
    says "make --grid larger" crop large.png --grid 1 -o o/
    swapping 1 2000; has_shape o/large_1000_1000.png 2000x2000x1 u8
    printf 'P5 40000 40000 255\n' >huge.pgm; truncate -s +1600000000 huge.pgm
    says "pixels of the input, more than the limit of *; raise" crop huge.pgm --center 400 --mpp 100 --input-mpp 1 -o o.png --dry-run --max-memory 9G
    adding --max-pixels 1600000000 --json; equals "$(json '.outputs[0].width')" 400
    says "raise --tile" pyramid huge.pgm --tile 1 --overlap 0 -o o.dzi --dry-run
    swapping 1 256; prints o.dzi
    make_image thick.npy 2x2x8 f64 1
    says "use a smaller --tile" pyramid thick.npy --tile 8192 -o o.tif
    swapping 8192 16; gives o.tif "2x2, 8 channels, f64"
    cannot_follow "to try all the same, give --max-memory that much" "It needs more memory than the machine has free."
}

@test "advice: an image that is too large for the GPU" {
    [[ $(ncvtool info) == *[Ee]mulat* ]] || skip "only the emulator's memory can be made small"
    ncvtool fill --size 3000x3000 --value 9 -o large.png -q
    NCVTOOL_EMULATOR_MEMORY=8000000 says "use --device cpu instead" transpose large.png --device gpu -o o.png
    swapping gpu cpu; has_shape o.png 3000x3000x1 u8
}

@test "advice: a driver that is too old is named beside the one that is needed" {
    [[ $(ncvtool info) == *[Ee]mulat* ]] || skip "only the emulator's driver can be made old"
    local cause="no GPU: the NVIDIA driver supports CUDA up to 12.4, but this ncvtool was built with CUDA 13.2, which needs driver 580 or later"
    local way_out="to use the GPU, update the driver, or build ncvtool with CUDA 12"
    export NCVTOOL_EMULATOR_DRIVER=12040
    fails 3 "$cause; $way_out; to run on the CPU, use --device cpu" convert a.png -o o.png --device gpu
    exits_with 0 ncvtool info; prints "$cause; $way_out"
    NCVTOOL_GPU_START_MS=0 exits_with 0 ncvtool convert a.png -o o.png --device auto
    equals "$stderr" "ncvtool: warning: $cause; going on with the CPU alone; $way_out"
    same_pixels o.png a.png
    # No toolkit that this driver supports can build ncvtool.
    NCVTOOL_EMULATOR_DRIVER=11080 fails 3 "update the driver; to run on" convert a.png -o o.png --device gpu
    NCVTOOL_EMULATOR_DRIVER=0 fails 3 "no NVIDIA driver is installed" convert a.png -o o.png --device gpu
    NCVTOOL_EMULATOR_DRIVER=13000 exits_with 0 ncvtool convert a.png -o o.png --device gpu --json
    equals "$(json .device)" gpu
}

@test "advice: a build whose kernels the card or the driver cannot take" {
    [[ $(ncvtool info) == *[Ee]mulat* ]] || skip "only the emulator's build and driver can be changed"
    local cause="no GPU: this ncvtool has no machine code for the card, and the driver, for CUDA 13.0, is too old to compile kernels of CUDA 13.2"
    local way_out="to use the GPU, build ncvtool with CUDA_ARCH=all, or update the driver"
    export NCVTOOL_EMULATOR_PTX=75 NCVTOOL_EMULATOR_DRIVER=13000
    fails 3 "$cause; $way_out; to run on the CPU, use --device cpu" convert a.png -o o.png --device gpu
    exits_with 0 ncvtool info; prints "$cause; $way_out"
    NCVTOOL_GPU_START_MS=0 exits_with 0 ncvtool convert a.png -o o.png --device auto
    equals "$stderr" "ncvtool: warning: $cause; going on with the CPU alone; $way_out"
    same_pixels o.png a.png

    says "build ncvtool with CUDA_ARCH=all, or update the driver" convert a.png -o o.png --device gpu
    NCVTOOL_EMULATOR_DRIVER=13020 running convert a.png -o o.png --device gpu; same_pixels o.png a.png
    NCVTOOL_EMULATOR_PTX=80 says "if this card is a Turing or newer, build ncvtool with CUDA_ARCH=all" convert a.png -o o.png --device gpu
    # Such a build has machine code for every card.
    unset NCVTOOL_EMULATOR_PTX
    running convert a.png -o o.png --device gpu; same_pixels o.png a.png
}

@test "advice: crop and resize" {
    says "--edge is for --grid, --center and --random; leave it out" crop a.png --rect 0,0,2,3 --edge pad -o o.png
    without "--edge pad"; has_shape o.png 2x3x3 u8
    says "leave it out, or crop with --random-area instead" crop a.png --center 2 --random-aspect 1,1 -o o.png
    without "--random-aspect 1,1"; has_shape o.png 2x2x3 u8
    swapping "--center 2" "--random-area 0.75,0.75"; has_shape o.png 6x6x3 u8
    says "--overlap is for --grid; leave it out" crop a.png --center 2 --overlap 1 -o o.png
    without "--overlap 1"; has_shape o.png 2x2x3 u8
    says "--tissue is for --grid; leave it out" crop a.png --center 2 --tissue 0.5 -o o.png
    without "--tissue 0.5"; has_shape o.png 2x2x3 u8
    says "--margin is for --each; leave it out" crop a.png --center 2 --margin 1 -o o.png
    without "--margin 1"; has_shape o.png 2x2x3 u8
    says "give more than -0.5" crop a.png --each box.txt --margin -0.5 -o o/
    swapping -0.5 -0.25; has_shape o/a_0.png 2x1x3 u8
    says "give a width and a height from 1 up" crop a.png --rect 1,1,0,2 -o o.png
    swapping 1,1,0,2 1,1,1,2; has_shape o.png 1x2x3 u8
    says "give four whole numbers, X,Y,W,H" crop a.png --rect 1,1,2 -o o.png
    swapping 1,1,2 1,1,2,3; has_shape o.png 2x3x3 u8
    says "give the top left corner, then the width" crop a.png --rect 3,3,-2,-2 -o o.png
    swapping 3,3,-2,-2 1,1,2,2; has_shape o.png 2x2x3 u8
    says "enlarges without it" resize a.png --cover 12 --enlarge -o o.png
    without --enlarge; has_shape o.png 16x12x3 u8
    says "use --filter nearest, or leave the filter out" resize grey.png --categorical --scale 0.5 --filter box -o o.png
    swapping box nearest; has_pixel o.png 0 0 2
    without "--filter box"; has_pixel o.png 0 0 2
    says "use --filter nearest, or leave out --palette-index" resize two_colours.png --palette-index --scale 0.5 --filter box -o o.png
    swapping box nearest; gives o.png "a palette of"
    without --palette-index; gives o.png "3 channels"
    says "choose the padding's class with --background" resize grey.png --categorical --letterbox 8 -o o.tif
    adding --background 2; ncvtool convert o.tif -o o.npy -q; has_pixel o.npy 0 0 2
    adding --nodata 9; gives o.tif "no-data 9"
    says "give the microns of one full-size pixel with --input-mpp" resize a.png --mpp 2 -o o.png
    adding --input-mpp 1; has_shape o.png 4x3x3 u8
    says "which adds no detail; \`ncvtool info --json\` lists the levels" resize slide.svs --mpp 0.125 -o o.png
    running info --json slide.svs; equals "$(json '[.mpp, .levels[].width]')" "[0.25,512,128]"
    says "are for images that are read; write the new image first" fill --size 8x6 --value 1 --then resize --mpp 2 --input-mpp 1 -o o.png
    running fill --size 8x6 --value 1 -o new.png; running resize new.png --mpp 2 --input-mpp 1 -o o.png; has_shape o.png 4x3x1 u8
    says "leave it out, or first make such a picture with" crop deep.png --grid 4 --tissue 0.01 -o o/
    without "--tissue 0.01"; has_shape o/deep_4_2.png 4x4x1 u16
    running convert deep.png --type u8 --normalize -o plain.png; despite="no tile is" swapping deep.png plain.png
    says "adding --bands 0 or --bands 0,1,2 if" crop bands.npy --grid 4 --tissue 0.01 -o o/
    running convert bands.npy --type u8 --normalize --bands 0,1,2 -o plain.tif; swapping bands.npy plain.tif
    gives o/plain_0_0.tif "4x4, 3 channels, u8"
    running convert bands.npy --type u8 --normalize --bands 0 -o one.tif; despite="no tile is" swapping bands.npy one.tif
}

@test "advice: pyramid" {
    says "--mipmap means --filter area, not *; leave one" pyramid a.png --mipmap --filter box -o o/
    without --mipmap; without "--filter box"; has_shape o/a_L1.png 4x3x3 u8
    says "use --filter box or area" pyramid a.png --srgb --filter min -o o/
    swapping min box; swapping min area; has_pixel o/a_L1.png 0 0 200 100 50
    says "leave out either --size or" pyramid a.png --size 4x3 --levels 2 -o o/
    without "--size 4x3"; has_shape o/a_L1.png 4x3x3 u8
    says "--interp applies to --size only; add --size WxH" pyramid a.png --interp trilinear -o o.png
    adding --size 3x2; has_shape o.png 3x2x3 u8
    says "ask for 2 or more" pyramid a.png --levels 1 --no-base -o o/
    swapping 1 2; equals "$output" o/a_L1.png
    says "leave it out, or choose another layout" pyramid a.png --tile 16 -o o/
    without "--tile 16"; has_shape o/a_L1.png 4x3x3 u8
    rm -r o; adding --layout dzi; holds o/a.dzi 'TileSize="16"'
    says "give --iiif-base the URL" pyramid a.png --layout iiif -o o/
    adding --iiif-base https://example.org/o; holds o/a/info.json '"https://example.org/o/a"'
    says "use resize --size to enlarge" pyramid a.png --size 16x12 -o o.png
    swapping pyramid resize; has_shape o.png 16x12x3 u8
    says "run pyramid on those afterwards" resize a.png --fit 4,8 --then pyramid --layout dzi -o o/
    running resize a.png --fit 4,8 -o sizes/; running pyramid sizes --layout dzi -o o/; holds o/a_0.dzi 'Width="4"'
    says "cannot go into a tar or a stack; give -o a folder" pyramid a.png --layout dzi -o o.tar
    swapping o.tar o/; holds o/a.dzi 'Width="8"'
    says "tiles cannot go to a stream; give -o a file or a folder" pyramid a.png --layout dzi -o -
    swapping - o.dzi; holds o.dzi 'Width="8"'
    says "change the extension in -o, and choose the format" pyramid a.png --layout dzi -o o.png
    swapping o.png "o.dzi --format png"; same_pixels o_files/3/0_0.png a.png
    says "leave out --format, and choose the compression" pyramid a.png --layout cog --format jpg -o o/
    swapping "--format jpg" "--tiff-compression jpeg"; gives o/a.tif jpeg
    says "with --viewer, use --format jpg or png" pyramid a.png -o o.dzi --viewer --format npy
    swapping npy png; same_pixels o_files/3/0_0.png a.png
    says "use --layout cog instead of --atlas" pyramid tiff_geo.tif --atlas --format tif -o o/
    swapping --atlas "--layout cog"; gives o/tiff_geo.tif EPSG:4326
    ncvtool convert tiff_geo.tif --type u8 --normalize -o map.tif -q
    says "--layout cog keeps the place" pyramid map.tif --layout xyz -o o/
    swapping xyz cog; gives o/map.tif EPSG:4326
    says "a TIFF with --layout cog" pyramid tiff_geo.tif --layout dzi -o o/
    swapping dzi cog; gives o/tiff_geo.tif s16
    says "pick one or three with \`convert --bands\`" pyramid bands.npy --format png -o o.dzi
    swapping pyramid "convert --bands 4,3,2 --then pyramid"; has_pixel o_files/3/0_0.png 0 0 5 4 3
    cannot_follow "this step takes at most * channels" "Every step splits a wider image into planes, so only a fault in ncvtool leads here."
}

# The profile has 80000 bytes in two segments, and nothing in it but a header.
make_jpeg_with_bulky_profile() {
    printf '\377\330\377\342\234\120ICC_PROFILE\0\1\2\0\1\70\200    \2\0\0\0mntrRGB XYZ %12sacsp' ""
    head -c 39960 /dev/zero
    printf '\377\342\234\120ICC_PROFILE\0\2\2'
    head -c 40000 /dev/zero
    tail -c +3 photo.jpg
}

@test "advice: convert, scan, fill and copy" {
    says "each decide the values; give one of them" convert grey.png --normalize --scale 2 -o o.png
    without --normalize; has_pixel o.png 1 0 4
    says "--clip goes with --normalize" convert grey.png --clip 1 -o o.png
    adding --normalize; has_pixel o.png 1 0 255
    says "to map full range to full range instead, use convert --rescale" convert deep.png --type u8 -o o.png
    adding --rescale; has_pixel o.png 1 0 255
    make_image bright.npy 3x1x1 f32 0 1 5
    says "within the type's full range, so use --normalize instead" convert bright.npy --type u8 --rescale -o o.png
    swapping --rescale --normalize; has_samples o.png 0 51 255
    printf 'P5 3 1 100\n\0\50\310' >over.pgm
    says "exceed the file's maxval, so use --normalize instead" convert over.pgm --rescale -o o.png
    swapping --rescale --normalize; has_samples o.png 0 51 255
    says "add --type f32 to keep fractions" convert grey.png --scale 0.00390625 -o o.npy
    adding --type f32; has_pixel o.npy 0 0 0.00390625
    says "to stretch the contrast, use --normalize" convert grey.png --rescale -o o.png
    swapping --rescale --normalize; has_pixel o.png 1 0 255
    says "which count from 0; \`ncvtool info\` lists them" convert bands.npy --bands 5 -o o.png
    running info bands.npy; prints "5 channels"
    make_jpeg_with_bulky_profile >scanned.jpg
    says "cannot be converted to sRGB, because *; leave out --profile" convert scanned.jpg --profile srgb -o o.png
    without "--profile srgb"; gives o.png "8x6, 3 channels"
    says "add --then convert --profile none" crop scanned.jpg --grid 4 -o o/
    rm -r o; adding --then convert --profile none; lacks "$(ncvtool info o/scanned_0_0.jpg)" profile
    says "is for sums, not --op *; leave one out" scan grey.png --op max --squared -o o.npy
    without --squared; has_pixel o.npy 7 5 2
    without "--op max"; has_pixel o.npy 7 5 120
    says "use --exclusive instead" scan grey.png --axis x --pad -o o.npy
    swapping --pad --exclusive; has_pixel o.npy 0 0 0
    says "already starts with zeros; leave out --exclusive" scan grey.png --pad --exclusive -o o.npy
    without --exclusive; has_pixel o.npy 8 6 72
    says "could overflow *; use --type" scan grey.png --type u8 -o o.npy
    swapping u8 "${stderr##* }"; has_pixel o.npy 7 5 72
    says "write .npy to keep the values" scan grey.png -o o.png
    swapping o.png o.npy; has_pixel o.npy 7 5 72
    says "to fill part of an input, use --rect" fill grey.png --size 2x2 --value 9 -o o.png
    swapping "--size 2x2" "--rect 0,0,2,2"; has_pixel o.png 1 1 9
    says "fill needs --value; give numbers" fill a.png -o o.png
    adding --value 255,0,0; adding --value red; has_pixel o.png 0 0 255 0 0
    says "give --size WxH and no input, or to change an input, use convert" fill a.png --value 9 --channels 1 -o o.png
    swapping a.png "--size 1x1"; has_samples o.png 9
    running convert a.png --channels 1 -o o.png; has_shape o.png 8x6x1 u8
    says "--value is a colour; give an index" fill two_colours.png --palette-index --value red -o o.npy
    swapping red 1; has_pixel o.npy 0 0 1
    says "to add alpha first, use convert --channels 4" fill a.png --value '#ff000080' -o o.png
    swapping fill "convert --channels 4 --then fill"; has_pixel o.png 0 0 255 0 0 128
    says "has no mask to act on; add --mask IMAGE" fill a.png --value 0 --invert-mask -o o.png
    adding --mask grey.png; same_pixels o.png a.png
    says "to copy whole images, use convert" copy a.png -o o.png
    swapping copy convert; same_pixels o.png a.png
    says "give images of one size" copy a.png --mask grey.png --onto slide.svs -o o.png
    swapping slide.svs b.png; same_pixels o.png a.png
    says "match them with 'ncvtool convert" copy a.png --mask grey.png --onto deep.png -o o.png
    contains "$stderr" "convert deep.png --channels 3 --type u8 --rescale"
    running convert deep.png --channels 3 --type u8 --rescale; swapping deep.png "$output"; same_pixels o.png a.png
    says "match them with convert --channels, or leave out" copy a.png --mask grey.png --mask-per-channel -o o.png
    without --mask-per-channel; same_pixels o.png a.png
    running convert grey.png --channels 3; swapping grey.png "$output"; same_pixels o.png a.png
}

@test "advice: options that the format has no use for" {
    says "but without --format the *; leave it out, or add" convert a.png --quality 50 -o o/
    adding --format jpg; has_shape o/a.jpg 8x6x3 u8
    says "without --format the result is" resize photo.jpg --fit 4 --lossless -o o/
    without --lossless; has_shape o/photo.jpg 4x3x3 u8
    rm -r o; adding --format webp; gives o/photo.webp "webp, 4x3"
    says "none has such a format; leave it out, or add" resize images --fit 4 --quality 50 -o o/
    adding --format jpg; has_shape o/b.jpg 4x3x3 u8
    says "no result has such a format; leave it out, or add" resize one.tar --fit 4 --quality 50 -o o.tar
    adding --format jpg; holds o.tar a.jpg
    says "but the results are **; leave it out" convert a.png --lossless -o o.png
    without --lossless; same_pixels o.png a.png
    says "this run writes none; leave it out" drawrects coco.json --against results.json --quality 50
    without "--quality 50"; contains "$stderr" cat
}
