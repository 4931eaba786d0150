#!/usr/bin/env bats
# Label masks follow their images.
load helpers

setup() {
    enter_empty_folder
    mkdir images masks
    make_image image.npy 4x2x3 u8 200 100 0
    make_image mask.npy 4x2x1 u8 1 1 7 7 3 3 9 9
    for name in a b; do
        ncvtool convert image.npy -o images/$name.jpg -q
        ncvtool convert mask.npy -o masks/$name.png -q
    done
    MASKS=(--masks masks --masks-out out/masks -o out/images/)
}

@test "a mask takes the steps that move pixels, and gains only the fill" {
    succeeds convert images --channels 1 --then resize --letterbox 2x3 --filter bicubic --background 9 \
        --then transpose --mode flip-h --type u16 --format tif --verify "${MASKS[@]}"
    equals "$(json '.outputs[].mask' | xargs)" "out/masks/a.png out/masks/b.png"
    has_shape out/masks/b.png 2x3x1 u8
    has_samples out/masks/b.png 255 255 9 3 255 255
    exits_with 0 ncvtool resize images/a.jpg --letterbox 4x3 --mask-fill 0 "${MASKS[@]}"
    equals "$output" $'out/images/a.jpg\nout/masks/a.png'
    has_samples out/masks/a.png 1 1 7 7 3 3 9 9 0 0 0 0
}

@test "masks of only 0 and 255 are not padded with their object by default" {
    make_image empty.npy 4x2x1 u8 0
    make_image binary.npy 4x2x1 u8 0 255
    ncvtool convert empty.npy -o masks/a.png -q
    ncvtool convert binary.npy -o masks/b.png -q
    fails 2 "masks/b.png hold only 0 and 255" resize images --letterbox 4x3 "${MASKS[@]}"
    NCVTOOL_STRIP_ROWS=1 fails 2 "give --mask-fill 0" crop images --grid 3x2 --edge pad "${MASKS[@]}"
    succeeds resize images --letterbox 4x3 --mask-fill 0 "${MASKS[@]}"
    has_samples out/masks/b.png 0 255 0 255 0 255 0 255 0 0 0 0
    cp masks/b.png images/b.seg.png
    tar cf set.tar -C images b.jpg b.seg.png
    fails 2 "hold only 0 and 255" resize set.tar --letterbox 4x3 --masks seg.png -o out.tar
    fails 2 "in a pipe" resize - --letterbox 4x3 --masks seg.png -o out.tar <set.tar
}

@test "a large binary mask is recognised too" {
    ncvtool fill --size 4000x3000 --channels 1 --value 0 --then fill --rect 9,9,50,50 --value 255 -o large/a.png
    ncvtool fill --size 4000x3000 --value red -o a.jpg
    fails 2 "hold only 0 and 255" resize a.jpg --letterbox 64 --masks large --masks-out out/masks -o out/
}

@test "each tile, box and level has a mask of its name, also from strips" {
    NCVTOOL_STRIP_ROWS=1 succeeds crop images --grid 3x2 --edge pad "${MASKS[@]}"
    has_samples out/masks/a_3_0.png 7 255 255 9 255 255
    echo "1 0 2 2 cat" >boxes.txt
    succeeds crop images --each boxes.txt --masks masks --masks-out cut -o 'crops/{class}/{stem}_{n}.jpg'
    has_samples cut/cat/b_0.png 1 7 3 9
    make_image mask.npy 4x2x1 u8 1 9 7 7 9 9 1 7
    ncvtool convert mask.npy -o masks/a.png
    succeeds pyramid images --levels 2 --mipmap "${MASKS[@]}"
    has_samples out/masks/a_L1.png 9 7
    fails 2 "masks cannot follow into tiles" pyramid images --layout dzi "${MASKS[@]}"
}

@test "an image whose mask is missing, doubled, damaged or of another size gets no result" {
    refused() {
        exits_with 1 ncvtool resize images --scale 2 "${MASKS[@]}"
        contains "$stderr" "$1"
        equals "$(find out -type f | sort | xargs)" "out/images/a.jpg out/masks/a.png"
    }
    cp masks/b.png masks/b.tif
    refused "both masks/b.png and masks/b.tif could be its mask"
    rm masks/b.*
    refused "images/b.jpg: it has no mask in masks"
    head -c -20 masks/a.png >masks/b.png
    refused "masks/b.png: "
    ncvtool transpose mask.npy -o masks/b.png
    refused "masks/b.png: this mask is 2x4, but its image is 4x2"
    cp masks/a.png masks/b.png
    mkdir out/masks/b.png
    refused "a folder has this name"
}

# place FILE CRS TRANSFORM: the CRS is an EPSG code, a WKT, or empty for none.
place() {
    local crs=$2
    [[ $crs != [0-9]* ]] || crs=EPSG:$crs
    echo "<PAMDataset>${crs:+<SRS>$crs</SRS>}<GeoTransform>$3</GeoTransform></PAMDataset>" >"$1.aux.xml"
}

@test "a mask that is georeferenced to another place than its image gets no result" {
    local transform
    place images/b.jpg 32633 "500000, 10, 0, 4000000, 0, -10"
    # These lie 3 pixels east, 3 pixels south, and at the same corner with pixels twice as large.
    for transform in "500030, 10, 0, 4000000, 0, -10" "500000, 10, 0, 3999970, 0, -10" \
        "500000, 20, 0, 4000000, 0, -20"; do
        place masks/b.png 32633 "$transform"
        exits_with 1 ncvtool resize images --scale 2 "${MASKS[@]}"
        contains "$stderr" "masks/b.png: this mask is georeferenced to another place"
        contains "$stderr" "give a mask of the same area, or correct or remove its georeferencing"
        equals "$(find out -type f | sort | xargs)" "out/images/a.jpg out/masks/a.png"
    done
    # Half a pixel is a matter of convention, and the numbers of two CRSs cannot be compared.
    place masks/b.png 32633 "500005, 10, 0, 3999995, 0, -10"
    succeeds resize images --scale 2 "${MASKS[@]}"
    place masks/b.png 32733 "500000, 10, 0, 14000000, 0, -10"
    succeeds resize images --scale 2 "${MASKS[@]}"
    rm masks/b.png.aux.xml
    succeeds resize images --scale 2 "${MASKS[@]}"
}

@test "a wide mask may have a rounded pixel size, but not another origin" {
    rm images/* masks/*
    ncvtool fill --size 5000x2 --value 1 -o images/a.png -q
    cp images/a.png masks
    place images/a.png 32633 "500000, 9.97, 0, 4000000, 0, -10"
    # The far edge is 15 pixels away.
    place masks/a.png 32633 "500000, 10, 0, 4000000, 0, -10"
    succeeds transpose images "${MASKS[@]}"
    # First the whole mask is 5 pixels away, and then its far edge is 65 pixels away.
    for transform in "500050, 9.97, 0, 4000000, 0, -10" "500000, 10.1, 0, 4000000, 0, -10"; do
        place masks/a.png 32633 "$transform"
        exits_with 1 ncvtool transpose images "${MASKS[@]}"
        contains "$stderr" "georeferenced to another place"
    done
}

@test "the places of an image and its mask are compared only in one CRS" {
    local here="500000, 10, 0, 4000000, 0, -10" there="600000, 10, 0, 4000000, 0, -10"
    custom() {
        echo 'PROJCS["unknown",GEOGCS["unknown",DATUM["WGS_1984",SPHEROID["WGS 84",6378137,298.257223563]],PRIMEM["Greenwich",0],UNIT["degree",0.0174532925199433]],PROJECTION["Lambert_Azimuthal_Equal_Area"],PARAMETER["latitude_of_center",50],PARAMETER["longitude_of_center",9],PARAMETER["false_easting",'"$1"'],PARAMETER["false_northing",0],UNIT["metre",1]]'
    }
    # ends_with STATUS IMAGE_CRS MASK_CRS MASK_TRANSFORM
    ends_with() {
        place images/b.jpg "$2" "$here"
        place masks/b.png "$3" "$4"
        exits_with "$1" ncvtool transpose images "${MASKS[@]}"
        (($1 == 0)) || contains "$stderr" "georeferenced to another place"
    }
    ends_with 1 32633+5773 32633 "$there"
    ends_with 1 "" "" "$there"
    ends_with 1 "$(custom 0)" "$(custom 0)" "$there"
    # With this false easting, the other numbers mean the same ground.
    ends_with 0 "$(custom 0)" "$(custom 100000)" "$there"
    ends_with 0 32633 "" "$there"
    # This transform only counts pixels.
    ends_with 0 32633 32633 "0, 1, 0, 0, 0, 1"
}

@test "--skip-existing counts an image as done only with its mask" {
    succeeds resize images --scale 2 "${MASKS[@]}"
    rm out/masks/b.png
    succeeds resize images --scale 2 --skip-existing "${MASKS[@]}"
    equals "$(json .skipped | xargs)" "true false"
    has_shape out/masks/b.png 8x4x1 u8
}

@test "masks may lie below the input folder, or beside their images" {
    rm ./*.npy
    for _ in first second; do
        succeeds resize -r . --scale 2 --masks masks --masks-out out_masks -o out/
        equals "$(json '.outputs[].mask' | xargs)" "out_masks/images/a.png out_masks/images/b.png"
    done
    cp masks/* images
    succeeds transpose images/*.jpg --mode flip-v --format jpg --masks images --masks-out both -o both/
    has_samples both/a.png 3 3 9 9 1 1 7 7
    fails 1 "a result and its mask would both be" transpose images/a.jpg --masks images --masks-out same -o same/
}

@test "neither a mask nor its image is replaced" {
    before=$(cksum images/* masks/*)
    fails 2 "among the masks that are read" transpose images --masks masks --masks-out masks/ -o out/ --force
    fails 1 "its mask would then no longer fit" resize images/a.jpg --scale 2 -o images/ --force --masks masks --masks-out new
    fails 1 "a file that this run reads" transpose images/a.jpg -o masks/ --masks masks --masks-out new
    equals "$(cksum images/* masks/*)" "$before"
}

@test "--masks needs its partner, a folder, and a mask for some image" {
    fails 2 "go together" resize images --scale 2 --masks masks
    fails 2 "--mask-fill is for --masks" resize images --scale 2 --mask-fill 0
    fails 2 "give -o a file or a folder" resize images/a.jpg --scale 2 --masks masks --masks-out new -o -
    fails 1 "no such folder" resize images --scale 2 --masks none --masks-out new
    fails 1 "no image has a mask here" resize image.npy --scale 2 --masks masks --masks-out new
}
