#!/usr/bin/env bats
# Only what a result shows is decoded, and `info --check` decodes everything.
load helpers

# damage FILE OFFSET
damage() {
    printf damagedamage | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# Makes in.npy, and in.tif with 16x16 tiles whose last one is damaged.
make_damaged_tiles() {
    make_image in.npy 128x96x3 u8 {1..251}
    ncvtool pyramid in.npy --tile 16 -o in.tif --device cpu --quiet
    damage in.tif $(($(stat -c %s in.tif) - 40))
}

@test "regions: a crop of a tiled TIFF decodes only the tiles that it shows" {
    make_damaged_tiles
    for rect in 0,0,16,16 5,7,30,41 100,3,28,20 3,85,20,11 96,80,16,16; do
        ncvtool crop in.npy --rect $rect -o expected.npy --device cpu --quiet
        succeeds crop in.tif --rect $rect -o got.npy --verify
        cmp got.npy expected.npy
    done
    fails 1 "corrupt tif" crop in.tif --rect 97,81,16,16 -o damaged.npy
}

@test "regions: boxes that lie far apart leave out the tiles between them, also after other steps" {
    make_damaged_tiles
    printf '%s\n' 120,2,8,9 1,88,9,8 60,40,5,5 >boxes.txt
    for step in 'convert --type u16' 'fill --rect 0,0,62,92 --value 9'; do
        # shellcheck disable=SC2086
        ncvtool $step in.npy --then crop --each boxes.txt --format npy -o expected/ --device cpu --quiet
        # shellcheck disable=SC2086
        succeeds $step in.tif --then crop --each boxes.txt --format npy -o got/ --verify
        diff -r got expected
        rm -r got expected
    done
}

@test "regions: reading stops after the last wanted row" {
    make_image in.npy 2000x1500x3 u8 {1..251}
    ncvtool crop in.npy --rect 9,5,50,40 -o expected.npy --device cpu --quiet
    for format in png tif; do
        ncvtool convert in.npy -o in.$format --device cpu --quiet
        damage in.$format $(($(stat -c %s in.$format) * 3 / 4))
        succeeds crop in.$format --rect 9,5,50,40 -o got.npy
        cmp got.npy expected.npy
        fails 1 "corrupt $format" crop in.$format --rect 9,5,50,1495 -o damaged.npy
    done
}

@test "regions: info --check decodes everything, on any number of lanes" {
    make_damaged_tiles
    mkdir set
    for name in a b d e; do
        cp "$IMAGES/pictures/rgb.png" set/$name.png
    done
    cp in.tif set/c.tif
    for jobs in 1 4; do
        exits_with 1 ncvtool info --check --json set --jobs $jobs
        equals "$(json '"\(.input) \(.ok)"' | xargs)" \
            "set/a.png true set/b.png true set/c.tif false set/d.png true set/e.png true"
    done
}

@test "regions: info --check streams an image that does not fit, and finds damage in its last rows" {
    make_image in.npy 8000x9000x3 u8 {1..251}
    ncvtool convert in.npy -o in.tif --device cpu --quiet
    exits_with 0 ncvtool info --check in.tif --max-memory 200M --jobs 2
    damage in.tif $(($(stat -c %s in.tif) - 100))
    fails 1 "corrupt tif" info --check in.tif --max-memory 200M --jobs 2
    fails 1 "--max-memory" info --check in.tif --max-memory 1M
}

@test "regions: a crop of a JPEG that is read whole takes memory for little more than it shows" {
    make_image in.npy 1000x700x3 u8 {1..251}
    ncvtool convert in.npy -o plain.jpg --device cpu --quiet
    # An EXIF segment whose one tag is orientation 6.
    {
        printf '\xff\xd8\xff\xe1\0\x22Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0'
        tail -c +3 plain.jpg
    } >turned.jpg
    printf '%s\n' 320,401,8,9 303,488,40,8 >boxes.txt
    for name in plain turned; do
        ncvtool convert $name.jpg -o $name.npy --device cpu --quiet
        for cut in '--rect 333,417,90,75' '--center 64' '--each boxes.txt'; do
            # shellcheck disable=SC2086
            ncvtool crop $name.npy $cut --format npy -o expected/ --device cpu --quiet
            # shellcheck disable=SC2086
            succeeds crop $name.jpg $cut --format npy -o got/ --verify
            diff -r got expected
            (($(json .arena_bytes) < 1000 * 700 + 3 * $(stat -c %s plain.jpg)))
            rm -r got expected
        done
    done
}
