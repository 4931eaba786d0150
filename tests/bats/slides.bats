#!/usr/bin/env bats
# Levels, microns and tissue. tests/goldens/slides.py describes the two slides, and
# tests/crosscheck/slides.py compares real ones with OpenSlide and Pillow.
load helpers

S=$IMAGES/slides/slide.svs
P=$IMAGES/slides/philips.tiff

corners() {
    json '[.outputs[] | "\(.x),\(.y)"] | join(" ")' | tr -d '"'
}

@test "slides: --level reads a stored level, with its pixel size" {
    succeeds convert "$S" --level 1 -o level.tif
    equals "$(ncvtool info --json level.tif | jq -c '[.width, .height, .mpp]')" "[128,96,1]"
    succeeds crop "$S" --level 1 --rect 124,60,2,2 -o corner.npy
    has_samples corner.npy 239 239 239 239 239 239 239 239 239 199 99 179
    equals "$(corners)" 124,60
    fails 1 "no pixel of the 512x384 image" crop "$S" --level 1 --rect 512,0,9,9 -o out.png
    fails 1 "its levels are 0 to 1" convert "$S" --level 2 -o out.png
    fails 1 "only the full picture" convert "$IMAGES/pictures/rgb.png" --level 1 -o out.png
    fails 2 "--level takes a number" convert "$S" --level best -o out.png
}

@test "slides: --level auto keeps the results' sizes, and takes the smallest level that will do" {
    succeeds resize "$S" --scale 0.25 --level auto -o a.npy
    has_shape a.npy 128x96x3 u8
    has_pixel a.npy 60 40 199 99 179
    succeeds resize "$S" --fit 129 --level auto -o b.npy
    has_pixel b.npy 60 40 200 100 180
    succeeds fill "$S" --rect 0,0,128,384 --value 0 --then resize --fit 128 --level auto -o c.npy
    has_pixel c.npy 60 40 200 100 180
}

@test "slides: within 2% of a level, --mpp resamples nothing" {
    ncvtool convert "$S" --level 1 -o level.npy
    for mpp in 0.985 1 1.02; do
        succeeds resize "$S" --mpp $mpp -o "whole$mpp.npy"
        same_pixels "whole$mpp.npy" level.npy
        succeeds crop "$S" --mpp $mpp --rect 0,0,128,96 -o "part$mpp.npy"
        same_pixels "part$mpp.npy" level.npy
    done
    succeeds resize "$S" --mpp 0.97 -o finer.npy
    has_shape finer.npy 132x99x3 u8
    has_pixel finer.npy 60 40 200 100 180
    succeeds resize "$S" --mpp 2 -o coarser.png
    has_pixel coarser.png 30 20 199 99 179
    equals "$(ncvtool info --json coarser.png | jq -c '[.width, .height, .mpp]')" "[64,48,2]"
}

@test "slides: under --mpp, sizes are the results' and corners are the slide's" {
    succeeds crop "$S" --grid 100x100 --mpp 0.5 --edge pad -o 'padded/{x}_{y}.png'
    equals "$(corners)" "0,0 200,0 400,0 0,200 200,200 400,200"
    has_shape padded/400_200.png 100x100x3 u8
    has_pixel padded/0_0.png 70 40 200 100 180
    succeeds crop "$S" --grid 40x40 --overlap 10 --mpp 2 --edge drop -o 'lapped/{x}_{y}.png'
    equals "$(corners)" 0,0
    succeeds crop "$S" --grid 30x40 --overlap 10 --mpp 2 --edge drop -o 'lapped/{x}_{y}.npy'
    equals "$(corners)" "0,0 160,0"
    succeeds crop "$S" --rect 200,100,7,9 --mpp 0.1 -o enlarged.npy
    has_shape enlarged.npy 7x9x3 u8
    succeeds resize "$S" --mpp 1 --then crop --rect 128,64,1,1 -o later.npy
    has_samples later.npy 199 99 179
    equals "$(corners)" 128,64
}

@test "slides: --mpp warns if it enlarges" {
    succeeds crop "$S" --grid 64x64 --level 1 --mpp 0.5 -o a/
    warns "--mpp 0.5 enlarges pixels of 1 microns"
    succeeds resize "$S" --mpp 0.2 -o b.png
    warns "--mpp 0.2 enlarges pixels of 0.25 microns"
    succeeds resize "$S" --mpp 0.247 -o c.png
    equals "$(json '.warnings | length')" 0
}

@test "slides: padding is white, or --background" {
    needs_openslide
    for slide in "$S" "$P"; do
        succeeds crop "$slide" --grid 400x400 --edge pad -o 'white/{x}.npy'
        has_pixel white/400.npy 399 0 255 255 255
        succeeds crop "$slide" --grid 400x400 --edge pad --background 1,2,3 -o 'own/{x}.npy'
        has_pixel own/400.npy 399 0 1 2 3
        rm -r white own
    done
}

@test "slides: a mask of the wrong size gets one message" {
    mkdir masks
    make_image masks/slide.npy 64x48x1 u8 0
    fails 1 "this mask is 64x48, but its image is 512x384" \
        crop "$S" --grid 64x64 --tissue 0.5 --masks masks --masks-out out/masks -o out/images/
}

@test "slides: --input-mpp stands in for a missing pixel size only" {
    make_image plain.npy 40x20x3 u8 9
    fails 1 "--input-mpp" resize plain.npy --mpp 1 -o out.png
    fails 1 "--input-mpp" crop plain.npy --grid 4x4 --mpp 1 -o out/
    succeeds resize plain.npy --mpp 1 --input-mpp 0.25 -o out.png
    has_shape out.png 10x5x3 u8
    succeeds convert plain.npy --input-mpp 352.8 -o 72dpi.tif
    fails 1 "meant for printing" resize 72dpi.tif --mpp 1 -o other.png
    succeeds resize "$S" --mpp 1 --input-mpp 0.5 -o own.png
    warns "states 0.25 microns"
    has_shape own.png 128x96x3 u8
    fails 2 "--mpp takes" crop "$S" --grid 4x4 --mpp 0
    fails 2 "--input-mpp takes" resize "$S" --mpp 1 --input-mpp -1
}

@test "slides: --mpp and OME-TIFF agree on which pixel sizes are measurements" {
    make_image plain.npy 40x20x3 u8 9
    for microns in 50 51; do
        ncvtool convert plain.npy --input-mpp $microns -o $microns.tif -q
        ncvtool pyramid $microns.tif -o $microns.ome.tif -q
    done
    succeeds resize 50.tif --mpp 100 -o out.png
    exits_with 0 grep -qa 'PhysicalSizeX="50"' 50.ome.tif
    fails 1 "meant for printing" resize 51.tif --mpp 100 -o other.png
    exits_with 1 grep -qa PhysicalSizeX 51.ome.tif
    # It is the input's size that counts, whatever the steps make of it.
    ncvtool resize 50.tif --mpp 100 --then pyramid -o coarse.ome.tif -q
    exits_with 0 grep -qa 'PhysicalSizeX="100"' coarse.ome.tif
    ncvtool resize 51.tif --size 80x40 --then pyramid -o fine.ome.tif -q
    exits_with 1 grep -qa PhysicalSizeX fine.ome.tif
}

# bats test_tags=once
@test "slides: a folder's images that belong to a slide are no inputs" {
    mkdir -p in/m in/other
    for name in a "a(1,0)" A_Macro a_map b_macro m/label photo other/a_map; do
        ncvtool fill --size 8x8 --value green -o "in/$name.jpg" -q
    done
    printf '%s\r\n' "[Virtual Microscope Specimen]" ImageFile=a.jpg "ImageFile(1,0)=a(1,0).jpg" \
        MapFile=a_map.jpg "MacroImage = a_macro.jpg" Reference= >in/a.vms
    echo MacroImage=b_macro.jpg >in/b.VMU
    touch in/m.mrxs
    # The three slides are not whole, so they fail.
    exits_with 1 ncvtool convert -r in --format png -o out/
    equals "$(find out -type f | sort | xargs)" "out/other/a_map.png out/photo.png"
    exits_with 1 ncvtool convert in in/A_Macro.jpg --format png -o named/
    equals "$(cd named && echo *)" "A_Macro.png photo.png"
}

# bats test_tags=once
@test "slides: the label of a slide in an archive reaches no result, wherever its index is" {
    mkdir -p in/s
    for name in s/A_Macro s/renamed bee_macro photo; do
        ncvtool fill --size 8x8 --value green -o "in/$name.jpg" -q
    done
    printf '%s\r\n' "MacroImage=a_macro.jpg" MapFile=renamed.jpg >in/s/a.vms
    tar -C in -cf last.tar ./s/A_Macro.jpg s/renamed.jpg bee_macro.jpg photo.jpg ./s/a.vms
    tar -C in -czf first.tgz s/a.vms s/renamed.jpg s/A_Macro.jpg bee_macro.jpg photo.jpg
    tar -C in -cf renamed.tar s/renamed.jpg photo.jpg bee_macro.jpg s/a.vms
    gzip -k renamed.tar
    for archive in last.tar first.tgz renamed.tar renamed.tar.gz; do
        exits_with 1 ncvtool convert "$archive" --format png -o "of-$archive-files/"
        contains "$stderr" "unpack or save it first"
        equals "$(find "of-$archive-files" -type f -printf '%f\n' | sort | xargs)" "bee_macro.png photo.png"
    done
    exits_with 1 ncvtool convert - --format png -o piped/ <last.tar
    contains "$stderr" "may show the label"
    equals "$(find piped -type f -iname '*macro*')" ""
    exits_with 1 ncvtool convert - --format png -o stopped/ <first.tgz
    contains "$stderr" "a slide of many files"
    [ ! -e stopped ]
    exits_with 1 ncvtool convert - --format png -o late/ <renamed.tar
    contains "$stderr" "delete the results so far"
    succeeds convert last.tar/s/A_Macro.jpg --format png -o named/
    equals "$(find named -type f -printf %f)" A_Macro.png
}

@test "slides: --tissue keeps the tiles that have enough, and --dry-run lists them" {
    succeeds crop "$S" --grid 64x64 --mpp 0.5 --tissue 0.5 -o half/ --format png
    equals "$(corners)" "128,0 256,0 128,128 256,128"
    succeeds crop "$S" --grid 128x128 --tissue 0.51 --background red -o most/ --format png
    equals "$(corners)" "128,128 256,128"
    exits_with 0 ncvtool crop "$S" --grid 128x128 --tissue 1 --dry-run --json -o none/
    equals "$(jq -c '[.outputs[] | [.x, .y]]' <<<"$output")" "[[128,128],[256,128]]"
    [ ! -e none ]
    succeeds crop "$S" --grid 32x32 --mpp 1 --tissue 1 --stack -o patches.npy
    contains "$(head -c 100 patches.npy | tr -d '\0')" "(2, 32, 32, 3)"
    succeeds crop "$S" --grid 32x32 --mpp 1 --tissue 1 --format png -o patches.tar
    equals "$(tar -xOf patches.tar slide_256_128.json | jq -c '[.x, .y]')" "[256,128]"
    fails 2 "--tissue is for --grid" crop "$S" --center 9x9 --tissue 0.5
    fails 2 "from 0 to 1" crop "$S" --grid 9x9 --tissue 25
    fails 1 "8 bits" crop "$IMAGES/pictures/rgb16.png" --grid 9x9 --tissue 0.5 -o out/
}

@test "slides: the thumbnail of --tissue counts towards --max-memory" {
    ncvtool fill --size 1600x1600 --value 240,240,240 -o blank.tif --device cpu -q
    local cut=(crop blank.tif --grid 64x64 --tissue 0.5 -o out/ --jobs 2)
    # A blank slide has no patches, but this one is decoded whole for its thumbnail.
    exits_with 0 ncvtool "${cut[@]}" --dry-run --json
    local peak
    peak=$(jq .peak_bytes <<<"$output")
    ((peak > 1600 * 1600 * 3))
    exits_with 0 ncvtool "${cut[@]}" --max-memory "$peak"
    fails 1 "more than --max-memory allows" "${cut[@]}" --max-memory 4M
}

@test "slides: a blank slide gives no patches and says so, whatever its glass looks like" {
    for glass in "245 245 245" "236 226 244" "0 0 0"; do
        # shellcheck disable=SC2086 # The colour is three words.
        make_image blank.npy 64x64x3 u8 $glass
        succeeds crop blank.npy --grid 16x16 --tissue 0.1 -o out/
        warns "no tile is at least 10% tissue"
        equals "$(json '.outputs | length')" 0
    done
}

@test "slides: boxes are in the slide's own pixels, at any level" {
    echo "160 144 32 16" >boxes.txt
    succeeds crop "$S" --grid 16x16 --mpp 2 --tissue 1 -o out/ --rects boxes.txt --rects-out out.json
    equals "$(jq -c '[.annotations[].bbox]' out.json)" "[[4,2,4,2]]"
    succeeds crop "$S" --each boxes.txt --mpp 2 -o box.npy
    has_shape box_0.npy 4x2x3 u8
    equals "$(corners)" 160,144
}

@test "slides: a mask of the full size follows, at any level" {
    mkdir masks
    make_image classes.npy 512x384x1 u8 0
    ncvtool fill classes.npy --rect 128,64,256,192 --value 7 -o masks/slide.png
    local count=0 steps
    for steps in "resize --mpp 1" "resize --fit 128 --level auto" "convert --level 1" \
        "crop --rect 0,0,128,96 --level 1" "crop --grid 128x96 --mpp 1 --tissue 0.1"; do
        count=$((count + 1))
        # shellcheck disable=SC2086 # These are several words.
        succeeds $steps "$S" --masks masks -o "out$count/a.png" --masks-out "masks$count"
        has_shape "masks$count"/a*.png 128x96x1 u8
        has_pixel "masks$count"/a*.png 32 16 7
        has_pixel "masks$count"/a*.png 31 16 0
        has_pixel "masks$count"/a*.png 32 15 0
    done
}

@test "slides: missing tiles are white, or --background" {
    needs_openslide
    for slide in "$S" "$P"; do
        succeeds crop "$slide" --rect 383,300,2,1 -o white.npy
        has_samples white.npy 240 240 240 255 255 255
        succeeds crop "$slide" --rect 383,300,2,1 --background 1,2,3 -o coloured.npy
        has_samples coloured.npy 240 240 240 1 2 3
    done
}

@test "slides: OpenSlide's are cut as Aperio's are, whole or in strips, and found in folders" {
    needs_openslide
    mkdir in
    cp "$P" in/slide.bif
    for steps in "crop --grid 50x50 --mpp 0.7 --tissue 0.2" "resize --mpp 1" "convert"; do
        # shellcheck disable=SC2086 # These are several words.
        {
            ncvtool $steps "$S" --format png -o ours/ -q
            succeeds $steps in --format png -o theirs/
            NCVTOOL_STRIP_ROWS=32 succeeds $steps in --format png -o strips/ --verify
        }
    done
    same_folder ours theirs
    same_folder ours strips
}

@test "slides: no label or header text reaches a result" {
    needs_openslide
    for slide in "$S" "$P"; do
        for format in tif png jpg webp; do
            ncvtool resize "$slide" --mpp 1 -o "out/a.$format" -q
        done
        ncvtool crop "$slide" --grid 64x64 --tissue 0.5 -o out/a.tar -q
        ncvtool pyramid "$slide" -o out/a.dzi --viewer -q
        ncvtool pyramid "$slide" -o out/a.ome.tif -q
        exits_with 1 grep -r -e PATIENT-NAME -e Aperio -e Philips out
        rm -r out
        # Nothing but the label is pure green.
        ncvtool convert "$slide" --page all --format npy -o pages/ -q
        ncvtool convert "$slide" --level 1 --format npy -o pages/ -q
        exits_with 1 env LC_ALL=C grep -rPa '\x00\xff\x00\x00\xff\x00' pages
    done
    ncvtool convert "$S" --page 2 -o label.npy -q
    exits_with 0 env LC_ALL=C grep -qPa '\x00\xff\x00\x00\xff\x00' label.npy
}

# bats test_tags=once
@test "slides: what OpenSlide cannot read gets a message that says why" {
    needs_openslide
    tar cf slides.tar -C "$IMAGES/slides" philips.tiff
    fails 1 "unpack or save it first" resize slides.tar --fit 9 -o out/
    # An MRXS file is a JPEG of the whole glass, which must not be taken for the slide.
    ncvtool convert "$IMAGES/pictures/rgb.png" -o alone.jpg -q
    mv alone.jpg alone.mrxs
    fails 1 "has all its files" resize alone.mrxs --fit 9 -o out/
    printf 'ZISRAWFILE%100s' "" >new.czi
    fails 1 "too old" resize new.czi --fit 9 -o out/
}
