#!/usr/bin/env bats
# Which boxes go to which image.
# bats file_tags=once
load helpers

images() {
    for path; do
        mkdir -p "$(dirname "$path")"
        make_image "$path" 3x1x1 u8 0
    done
}

# entries NAME...: boxes.csv, in which the nth name has a box on the nth pixel.
entries() {
    local x=0
    echo file,x,y,w,h >boxes.csv
    for name; do
        echo "$name,$((x++)),0,1,1" >>boxes.csv
    done
}

# draws STATUS ARGUMENT...
draws() {
    exits_with "$1" ncvtool drawrects "${@:2}" --color 1 --no-labels --format npy -o out/
}

@test "the longest path ending wins" {
    images set/train/1.npy set/val/1.npy set/1.npy
    entries 'D:\data\val\1.npy' ./train/1.npy 1.npy
    draws 0 -r set boxes.csv
    has_samples out/val/1.npy 1 0 0
    has_samples out/train/1.npy 0 1 0
    has_samples out/1.npy 0 0 1
    equals "$stderr" \
        "ncvtool: 0 images had no entry, 0 entries had no image, 0 boxes were empty, 0 outside their image"
}

@test "the working folder is part of the path" {
    images val/1.npy
    entries train/1.npy val/1.npy
    cd val
    draws 0 1.npy ../boxes.csv
    has_samples out/1.npy 0 1 0
}

@test "else the stem matches, dots and all" {
    images a.npy b.v2.npy c.npy
    entries a.JPG b.v2 c.npy c.png
    draws 0 ./*.npy boxes.csv
    has_samples out/a.npy 1 0 0
    has_samples out/b.v2.npy 0 1 0
    has_samples out/c.npy 0 0 1
    contains "$stderr" "1 entry had no image (c.png)"
}

@test "a match that is not unique fails its images alone" {
    images set/a/1.npy set/b/1.npy set/2.npy set/3.npy
    entries 3.npy 1.npy x/2.npy y/2.npy
    draws 1 -r set boxes.csv
    contains "$stderr" "set/a/1.npy: '1.npy' in boxes.csv matches both this and set/b/1.npy"
    contains "$stderr" "set/2.npy: it matches both 'x/2.npy' and 'y/2.npy'"
    equals "$(find out -type f)" out/3.npy
}

@test "an image does not get the boxes of its namesake in another folder" {
    images set/a/1.npy set/b/1.npy
    entries a/1.npy
    for shard in 0/2 1/2; do
        draws 0 -r set boxes.csv --shard "$shard"
    done
    has_samples out/a/1.npy 1 0 0
    has_samples out/b/1.npy 0 0 0
    contains "$stderr" "1 image had no entry (set/b/1.npy)"
}

@test "rows that name no image go to every image" {
    images a.npy b.npy
    entries a.npy ''
    draws 0 a.npy b.npy boxes.csv
    has_samples out/a.npy 1 1 0
    has_samples out/b.npy 0 1 0
}

@test "results match a stem that is their id or ends in its 12 digits, and frames any last number" {
    images COCO_val2014_000000000042.npy 142.npy abc.npy
    echo '[{"image_id": 42, "bbox": [0, 0, 1, 1]}, {"image_id": "abc", "bbox": [1, 0, 1, 1]}]' >r.json
    draws 0 . r.json
    has_samples out/COCO_val2014_000000000042.npy 1 0 0
    has_samples out/abc.npy 0 1 0
    has_samples out/142.npy 0 0 0
    images 000002.npy
    printf '1,1,1,1,1,1,1\n2,1,3,1,1,1,1\n' >gt.txt
    draws 0 000002.npy gt.txt
    has_samples out/000002.npy 0 0 1
}

@test "an image's own rows of eight numbers are MOT only if their frame is the image's" {
    images 1.npy 2.npy 3.npy
    echo 1,7,2,1,1,1,1,0 | tee 1.txt >2.txt
    printf '3,7,2,1,1,1,1,0\n0,0,1,1,1,4,0,0\n' >3.txt
    draws 1 . .
    contains "$stderr" "2.txt: its rows look like MOT's"
    contains "$stderr" "3.txt: its rows look like MOT's"
    equals "$(ls out)" 1.npy
    has_samples out/1.npy 0 1 0
    draws 1 2.npy 2.txt
    contains "$stderr" "the rows were read as MOT"
    draws 0 3.npy . --columns x,y,w,h,score,class,_,_
    has_samples out/3.npy 1 0 0
}

@test "a folder has a file for each stem, in any format, and mirrors the tree" {
    images set/a.npy set/b.npy set/none.npy set/deep/a.npy
    mkdir -p labels/deep
    echo '0 0.5 0.5 0.34 1' >labels/a.txt
    echo '[{"image_id": 9, "bbox": [0, 0, 1, 1]}]' >labels/b.JSON
    printf 'file,x,y,w,h\nrenamed.png,2,0,1,1\n' >labels/deep/a.csv
    touch labels/{classes.txt,.hidden.txt,spare.xml}
    draws 0 -r set labels/
    has_samples out/a.npy 0 1 0
    has_samples out/b.npy 1 0 0
    has_samples out/deep/a.npy 0 0 1
    has_samples out/none.npy 0 0 0
    contains "$stderr" "1 image had no entry (set/none.npy), 1 entry had no image (labels/spare.xml)"
}

@test "in a folder, two files for an image or a broken one fail that image alone" {
    images a.npy b.npy c.npy
    echo '0 0 1 1' | tee a.txt a.csv >c.txt
    printf '0 0 1 1\nhalf' >b.txt
    draws 1 . .
    contains "$stderr" "both ./a.csv and ./a.txt hold boxes"
    contains "$stderr" "b.txt:2:"
    equals "$(ls out)" c.npy
}

@test "one file of a folder does not serve two images" {
    images x/a.npy y/a.npy
    echo '0 0 1 1' >a.txt
    exits_with 1 ncvtool drawrects x y . -o '{dir}/{stem}_boxes.png'
    contains "$stderr" "a.txt could be for this or for y/a.npy"
}

@test "a box that cannot be fails its image, and a broken file every image" {
    images a.npy b.npy
    printf 'file,x,y,w,h\na.npy,0,0,1,1\nb.npy,0,0,1,1\nb.npy,0,0,-1,1\n' >boxes.csv
    draws 1 a.npy b.npy boxes.csv
    contains "$stderr" "boxes.csv:4: the box has a negative size"
    equals "$(ls out)" a.npy
    rm -r out
    echo 'b.npy,0,zero,1,1' >>boxes.csv
    draws 1 a.npy b.npy boxes.csv --json
    equals "$(json '[.ok, (.error | contains("boxes.csv:5"))]')" $'[false,true]\n[false,true]'
    [[ ! -e out/a.npy ]]
}

@test "the status is 1 if no image has an entry, unless there are none" {
    images a.npy
    entries other.png
    draws 1 a.npy boxes.csv
    contains "$stderr" "no image has an entry"
    entries
    draws 0 a.npy boxes.csv
    printf 'file,x,y,w,h\na.npy,,,,\nb.npy,0,0,1,1\n' >boxes.csv
    draws 0 a.npy boxes.csv
    has_samples out/a.npy 0 0 0
}

@test "when nothing matches, the message says what would" {
    images a.npy
    mkdir -p labels/train
    echo '[{"image_id": 5, "bbox": [0, 0, 1, 1]}]' >labels/train/all.json
    draws 0 a.npy labels
    contains "$stderr" "file of boxes in labels; -r looks in the folders below it"
    draws 1 a.npy labels/train
    contains "$stderr" "if one file holds all the boxes, give that file"
    draws 1 a.npy labels/train/all.json
    contains "$stderr" "--coco-images can give the file names"
}

@test "a stated size that differs is a warning" {
    images a.npy
    echo '{"images": [{"id": 1, "file_name": "a.npy", "width": 6, "height": 2}]}' >coco.json
    succeeds drawrects a.npy coco.json
    warns "the image is 3x1 but coco.json says 6x2"
}
