#!/usr/bin/env bats
# Polygons, masks, oriented boxes and keypoints through cuts and flips, and into YOLO's rows.
# bats file_tags=once
load helpers

setup() {
    enter_empty_folder
    ncvtool fill --size 200x100 --value red -o images/a.png -q
    mkdir labels
}

# coco ANNOTATIONS [CATEGORY]: each is a jq expression. The file describes images/a.png.
coco() {
    jq -n "{images: [{id: 1, file_name: \"a.png\", width: 200, height: 100}],
        categories: [{id: 1, name: \"thing\"} + ${2:-null}],
        annotations: [$1] | to_entries | map({id: (.key + 1), image_id: 1, category_id: 1} + .value)}" >coco.json
}

# yolo ROWS [LINE...]: the lines are added to the data.yaml.
yolo() {
    printf '%b\n' "$1" >labels/a.txt
    printf '%s\n' "train: images" "names: [thing]" "${@:2}" >data.yaml
}

# follow COMMAND ARGUMENT...: takes images/ and coco.json to out/ and out.json.
follow() {
    exits_with 0 ncvtool "$1" images "${@:2}" -o out/ --rects coco.json --rects-out out.json
}

# written FILTER: for each annotation of out.json, its image's stem and what the filter gives.
written() {
    jq -r "(.images | map({\"\(.id)\": .file_name[:-4]}) | add) as \$names | .annotations[] |
        \"\(\$names[\"\(.image_id)\"]) \($1 | tojson)\"" out.json | paste -sd ' '
}

# corners FILE: the points of a YOLO polygon, sorted.
corners() {
    cut -d ' ' -f 2- "$1" | xargs -n 2 | LC_ALL=C sort | paste -sd ,
}

@test "a tile that holds none of a polygon gets no annotation, in any format" {
    coco '{bbox: [20,10,160,80], segmentation: [[20,10, 180,10, 180,25, 35,25, 35,90, 20,90]]}'
    follow crop --grid 100x50 --min-visible 0
    equals "$(written .bbox)" "a_0_0 [20,10,80,40] a_100_0 [0,10,80,15] a_0_50 [20,0,15,40]"
    succeeds crop images --grid 100x50 -o out/ --rects coco.json --rects-out out.csv
    equals "$(tail -n +2 out.csv | cut -d , -f 1-5 | xargs)" \
        "20,10,80,40,a_0_0.png 0,10,80,15,a_100_0.png 20,0,15,40,a_0_50.png"
    succeeds crop images --grid 100x50 -o out/ --rects coco.json --rects-out yolo/
    equals "$(<yolo/a_100_50.txt)" ""
    succeeds crop images --rect 100,50,100,50 --then drawrects coco.json -o drawn.png
    same_pixels drawn.png out/a_100_50.png
}

@test "a cut box is the bounds of what is left of its shape, and one that is not cut stays" {
    coco '{bbox: [20,10,160,80], segmentation: [[20,10, 180,10, 180,30, 40,30, 40,90, 20,90]]},
          {bbox: [110,50,40,40], segmentation: [[120,60, 130,60, 130,70]]}'
    follow crop --grid 100x100
    equals "$(written .bbox)" "a_0_0 [20,10,80,80] a_100_0 [0,10,80,20] a_100_0 [10,50,40,40]"
}

@test "--min-visible measures the shape, not its box" {
    ncvtool fill --size 200x200 --value red -o images/a.png -q
    coco '{bbox: [10,10,180,180], segmentation: [[10,10, 15,10, 190,185, 190,190, 185,190, 10,15]]}'
    sed -i 's/"height": 100/"height": 200/' coco.json
    follow crop --grid 100x100
    equals "$(written .bbox)" "a_0_0 [10,10,90,90] a_100_100 [0,0,90,90]"
    follow crop --rect 100,0,100,100 --min-visible 0.007
    equals "$(written .bbox)" "a [0,95,5,5]"
    follow crop --rect 100,0,100,100 --min-visible 0.008
    equals "$(written .bbox)" ""
}

@test "a cut divides a concave polygon, and leaves no line to a part that is gone" {
    coco '{bbox: [20,10,160,80], segmentation: [[20,10, 180,10, 180,20, 30,20, 30,80, 180,80, 180,90, 20,90]]}'
    follow crop --rect 100,0,100,100
    equals "$(written '.segmentation | map(length)')" "a [8,8]"
    # Two squares, joined as YOLO joins parts.
    yolo "0 .1 .1 .2 .1 .2 .3 .8 .7 .9 .7 .9 .9 .8 .9 .8 .7 .2 .3 .1 .3"
    succeeds crop images --grid 100x100 -o out/ --rects data.yaml --rects-out out.json --min-visible 0.5
    equals "$(written .bbox)" "a_0_0 [20,10,20,20] a_100_0 [60,70,20,20]"
}

@test "a shape that ends on a tile's edge puts nothing in the next tile" {
    yolo "0 0.1 0.1 0.3 0.1 0.3 0.9"
    succeeds crop images --grid 60x100 -o out/ --rects data.yaml --rects-out out.json --min-visible 0
    equals "$(written .bbox)" "a_0_0 [20,10,40,80]"
}

@test "a line is only in the tiles that it crosses" {
    jq -n '{imagePath: "a.png", shapes: [{label: "wire", shape_type: "line", points: [[20,10], [180,90]]}]}' >labels/a.json
    succeeds crop images --grid 100x50 -o out/ --rects labels --rects-out out.json
    equals "$(written .bbox)" "a_0_0 [20,10,80,40] a_100_50 [0,0,80,40]"
}

@test "a mirrored result swaps keypoints by name, and a turned one does not" {
    coco '{bbox: [20,10,60,80], keypoints: [50,20,2, 70,40,2, 30,45,1], num_keypoints: 3}' \
        '{keypoints: ["nose", "left_hand", "right_hand"]}'
    follow transpose --mode flip-h
    equals "$(written .keypoints)" "a [150,20,2,170,45,1,130,40,2]"
    follow transpose --mode transpose
    equals "$(written .keypoints)" "a [20,50,2,45,30,1,40,70,2]"
    follow transpose --mode flip-h --then transpose --mode flip-v
    equals "$(written .keypoints)" "a [150,80,2,130,60,2,170,55,1]"
    follow transpose --mode rot90
    equals "$(written .keypoints)" "a [80,50,2,60,70,2,55,30,1]"
    follow crop --rect 0,0,60,100 --then transpose --mode flip-h
    equals "$(written '[.keypoints, .num_keypoints]')" "a [[10,20,2,30,45,1,0,0,0],2]"
}

@test "each category has its own pairs, also where each image has its own file" {
    local pose='{bbox: [20,10,60,80], keypoints: [50,20,2, 70,40,2, 30,45,1]}'
    coco "$pose" '{keypoints: ["nose", "l_hand", "r_hand"]}'
    mv coco.json labels/a.json
    coco "$pose + {category_id: 2}" '{id: 2, name: "car", keypoints: ["l_lamp", "r_lamp", "roof"]}'
    sed s/a.png/b.png/ coco.json >labels/b.json
    cp images/a.png images/b.png
    succeeds transpose images --mode flip-h -o out/ --rects labels --rects-out yolo/
    equals "$(cut -d ' ' -f 6,9,12 yolo/{a,b}.txt | xargs)" "0.75 0.85 0.65 0.65 0.75 0.85"
}

@test "sides are known in their common spellings, and COCO's 17 keypoints need no names" {
    local pair
    for pair in 'l_ear","r_ear' 'LeftEar","RightEar' 'ear.L","ear.R' 'LAnkle","RAnkle' 'lwrist","rwrist' \
        'front left paw","Front Right paw' 'earLeft","earRight' 'L_F_Paw","R_F_Paw'; do
        coco '{bbox: [20,10,60,80], keypoints: [50,20,2, 70,40,2, 30,45,1]}' "{keypoints: [\"upright_tail\", \"$pair\"]}"
        follow transpose --mode flip-h
        equals "$(written .keypoints)" "a [150,20,2,170,45,1,130,40,2]"
    done
    coco '{bbox: [0,0,20,20], keypoints: [range(17) | 9, ., 2]}'
    follow transpose --mode flip-h
    equals "$(written '[.keypoints[range(1; 51; 3)]]')" "a [0,2,1,4,3,6,5,8,7,10,9,12,11,14,13,16,15]"
}

@test "a flip fails before it writes where the pairs are unknown, unless no keypoint is written" {
    local category
    for category in null '{keypoints: ["a", "b", "c"]}' '{keypoints: ["left_eye", "right_eye", "left_ear"]}'; do
        coco '{bbox: [20,10,60,80], keypoints: [50,20,2, 70,40,2, 30,45,1]}' "$category"
        fails 1 "add flip_idx" transpose images --mode flip-h -o out/ --rects coco.json --rects-out out.json
    done
    succeeds transpose images --mode flip-h -o out/ --rects coco.json --rects-out out.csv
    follow transpose --mode rot180
    echo "flip_idx: [1, 0, 2]" >pairs.yaml
    follow transpose --mode flip-h --names pairs.yaml
    equals "$(written .keypoints)" "a [130,40,2,150,20,2,170,45,1]"
    yolo "0 0.25 0.5 0.3 0.8 0.25 0.2 2 0.35 0.4 2 0.15 0.45 1" "kpt_shape: [3, 3]"
    fails 1 "add flip_idx" transpose data.yaml --mode flip-h -o set/
}

@test "YOLO keypoints swap by flip_idx or kpt_names, in just the images that chance flips" {
    local pairs name kept="0 0.25 0.5 0.3 0.8 0.25 0.2 2 0.35 0.4 2 0.15 0.45 1"
    local flipped="0 0.75 0.5 0.3 0.8 0.75 0.2 2 0.85 0.45 1 0.65 0.4 2"
    for pairs in "kpt_names: {0: [nose, left_hand, right_hand]}" "flip_idx: [0, 2, 1]"; do
        yolo "$kept" "kpt_shape: [3, 3]" "$pairs"
        succeeds transpose images --mode flip-h -o out/ --rects data.yaml --rects-out yolo/
        equals "$(<yolo/a.txt)" "$flipped"
    done
    for name in {b..h}; do
        cp images/a.png "images/$name.png"
        cp labels/a.txt "labels/$name.txt"
    done
    succeeds transpose data.yaml --mode flip-h --chance 0.5 -o set/
    equals "$(sort -u set/labels/train/*)" "$kept"$'\n'"$flipped"
}

@test "a flip_idx that does not fit is refused with its line" {
    local list
    for list in "[0, 2]" "[0, 1, 1]" "[1, 3, 2]" "[0, b, 1]" "0 2 1"; do
        yolo "" "kpt_shape: [3, 3]" "flip_idx: $list"
        fails 1 "data.yaml:4: flip_idx" resize data.yaml --fit 9 -o out/
    done
}

@test "a keypoint of two values that is missing or cut off is negative, but only just" {
    yolo "0 0.5 0.5 0.8 0.4 0.3 0.45 0.8 0.5 -1 -1" "kpt_shape: [3, 2]"
    succeeds resize images --letterbox 640x640 -o out/ --rects data.yaml --rects-out yolo/
    equals "$(<yolo/a.txt)" "0 0.5 0.5 0.8 0.2 0.3 0.475 0.8 0.5 -0.001 -0.001"
    succeeds crop images --rect 0,0,100,100 -o out/ --rects data.yaml --rects-out yolo/
    equals "$(<yolo/a.txt)" "0 0.6 0.5 0.8 0.4 0.6 0.45 -0.001 -0.001 -0.001 -0.001"
}

@test "an oriented box has four corners after a cut" {
    yolo "0 0.3 0.2 0.6 0.8 0.5 1.0 0.2 0.4"
    succeeds crop images --grid 100x100 -o out/ --rects data.yaml --rects-out yolo/
    equals "$(corners yolo/a_0_0.txt)" "0.4 0.4,0.6 0.2,1 0.6,1 1"
    equals "$(corners yolo/a_100_0.txt)" "0 0.6,0 0.8,0 1,0.2 0.8"
    succeeds crop images --rect 0,0,110,100 -o out/ --rects data.yaml --rects-out yolo/
    equals "$(wc -w <yolo/a.txt)" 9
    succeeds crop images --rect 0,0,110,100 -o out/ --rects data.yaml --rects-format yolo-seg --rects-out yolo/
    equals "$(wc -w <yolo/a.txt)" 11
}

@test "four corners are a polygon in a set that has other polygons, also in a shard of it" {
    yolo "0 0.3 0.2 0.6 0.8 0.5 1.0 0.2 0.4"
    cp images/a.png images/b.png
    echo "0 0.1 0.1 0.3 0.1 0.3 0.9" >labels/b.txt
    for shard in 0 1 2; do
        exits_with 0 ncvtool crop data.yaml --rect 0,0,110,100 --shard $shard/3 -o set$shard/
    done
    equals "$(find set? -path '*/labels/train' | wc -l)" 2
    equals "$(cat set?/labels/train/a.txt | wc -w)" 11
    fails 1 "an oriented box has 4 corners" drawrects images/b.png labels/b.txt --rects-format yolo-obb -o out/
}

@test "four corners with a dent are a polygon, and so are all others of their set" {
    # The cut takes the tip off an arrowhead, which leaves five corners.
    yolo "0 0.1 0.1 0.9 0.5 0.1 0.9 0.3 0.5"
    succeeds crop data.yaml --rect 0,0,100,100 -o set/
    equals "$(corners set/labels/train/a.txt)" "0.2 0.1,0.2 0.9,0.6 0.5,1 0.3,1 0.7"
    mv labels/a.txt labels/b.txt
    cp images/a.png images/b.png
    yolo "0 0.3 0.2 0.6 0.8 0.5 1.0 0.2 0.4"
    succeeds crop data.yaml --rect 0,0,110,100 -o set/
    equals "$(wc -w <set/labels/train/a.txt)" 11
    rm labels/b.txt
    succeeds crop data.yaml --rect 0,0,110,100 --rects-format yolo-seg -o stated/
    equals "$(wc -w <stated/labels/train/a.txt)" 11
}

@test "rows are of the kind that the whole source needs, whichever images a run takes" {
    coco '{bbox: [0,0,100,50]}, {image_id: 2, bbox: [0,0,9,9], segmentation: [[0,0, 9,0, 9,9]]}'
    succeeds resize images --scale 1 -o out/ --rects coco.json --rects-out yolo/
    equals "$(<yolo/a.txt)" "0 0 0 0.5 0 0.5 0.5 0 0.5"
    yolo "0 0.5 0.5 0.2 0.2" "kpt_shape: [2, 3]"
    succeeds resize data.yaml --scale 1 -o set/
    equals "$(<set/labels/train/a.txt)" "0 0.5 0.5 0.2 0.2 0 0 0 0 0 0"
}

@test "an oriented box with a corner off the picture is read, and clipped" {
    yolo "0 0.1 -0.2 0.3 0.2 0.2 0.4 0 0"
    succeeds resize images --scale 0.5 -o out/ --rects labels --rects-out yolo/
    equals "$(corners yolo/a.txt)" "0 0,0.2 0,0.2 0.4,0.3 0.2"
    yolo "0 0.07581 -0.15239 0.30079 0.38384 0.22419 0.51239 -0.00079 -0.02384"
    exits_with 0 ncvtool grouprects labels --images images --nms 1 -o yolo/
    equals "$(wc -w <yolo/a.txt)" 9
    lacks "$(<yolo/a.txt)" -
}

@test "YOLO values lie within the image, also from a command that writes no image" {
    coco '{bbox: [190,80,30,30]}, {bbox: [300,0,10,10]}'
    exits_with 0 ncvtool grouprects coco.json --images images --nms 1 -o yolo/
    equals "$(<yolo/a.txt)" "0 0.975 0.9 0.05 0.2"
    contains "$stderr" "1 box was left out"
}

@test "steps that cut nothing only move boxes and shapes, even those that overhang" {
    coco '{bbox: [150,10,50.4,80], area: 100, segmentation: [[160,20, 180,20, 180,40]]},
          {bbox: [10,-20,30,40], area: 600, segmentation: [[10,-20, 40,20, 10,20]], keypoints: [20,-5,2]},
          {bbox: [-95,0,100,10], area: 8}, {bbox: [0,110,10,10], area: 4}'
    follow transpose --mode rot180
    equals "$(written '[.bbox, .area]')" \
        "a [[-0.4,10,50.4,80],100] a [[160,80,30,40],600] a [[195,90,100,10],8] a [[190,-20,10,10],4]"
    equals "$(jq -c '.annotations[1] | .segmentation + [.keypoints]' out.json)" "[[190,120,160,80,190,80],[180,105,2]]"
    lacks "$stderr" "left out"
    follow resize --letterbox 100x100
    equals "$(written .bbox)" "a [75,30,25.2,40] a [5,15,15,20] a [-47.5,25,50,5] a [0,80,5,5]"
    equals "$(jq '[.annotations[1].segmentation[0][1,3,5]] | min' out.json)" 25
}

@test "a box that overhangs its input is clipped by a cut, but not drawn in to its shape" {
    coco '{bbox: [150,10,50.4,80], segmentation: [[160,20, 180,20, 180,40]]}'
    follow crop --rect 100,0,100,100
    equals "$(written .bbox)" "a [50,10,50,80]"
}

@test "boxes that are left out for lying outside their input are counted" {
    coco '{bbox: [0,0,100,50]}, {bbox: [0,110,10,10]}, {bbox: [300,0,10,10]}'
    local said="2 boxes were left out for lying wholly outside the image, as in images/a.png"
    follow crop --grid 100x100
    equals "$(written .bbox)" "a_0_0 [0,0,100,50]"
    contains "$stderr" "$said"
    exits_with 0 ncvtool resize images --letterbox 200x200 -o out/ --rects coco.json --rects-out yolo/
    equals "$(<yolo/a.txt)" "0 0.25 0.375 0.5 0.25"
    contains "$stderr" "$said"
}

@test "--no-shapes writes plain boxes, which cuts still fit to their shapes" {
    coco '{bbox: [20,10,160,80], segmentation: [[20,10, 180,10, 180,30, 40,30, 40,90, 20,90]], keypoints: [25,15,2]}'
    exits_with 0 ncvtool convertrects coco.json --no-shapes -o yolo/
    equals "$(<yolo/a.txt)" "0 0.5 0.5 0.8 0.8"
    exits_with 0 ncvtool crop images --rect 100,0,100,100 --then transpose --mode flip-h -o out/ \
        --rects coco.json --rects-out yolo/ --no-shapes
    equals "$(<yolo/a.txt)" "0 0.6 0.2 0.8 0.2"
    yolo "0 0.25 0.5 0.3 0.8 0.25 0.2 2" "kpt_shape: [1, 3]"
    succeeds transpose data.yaml --mode flip-h --no-shapes -o set/
    equals "$(<set/labels/train/a.txt)" "0 0.75 0.5 0.3 0.8"
    lacks "$(<set/data.yaml)" kpt_shape
    fails 2 "--no-shapes is for boxes that are written" resize images --scale 1 --no-shapes -o other/
}

@test "--no-shapes takes shapes out of COCO wherever they stand, and sets turned boxes upright" {
    echo '[{"segmentation": [[1,2, 5,2, 5,9]], "keypoints": [], "image_id": 1, "score": 1},
        {"image_id": 1, "bbox": [], "num_keypoints": 1, "note": 2, "keypoints": [3,4,2]},
        {"image_id": 1, "bbox": [10,20,40,20], "attributes": {"rotation": 90}}]' >results.json
    exits_with 0 ncvtool convertrects results.json --no-shapes --to coco
    equals "$(json '.[]' | paste -sd ' ')" \
        '{"image_id":1,"score":1,"bbox":[1,2,4,7]} {"image_id":1,"bbox":[3,4,0,0],"note":2} {"image_id":1,"bbox":[20,10,20,40],"attributes":{"rotation":0}}'
}

@test "keypoints that are only named, or all zeros, are no loss and make no poses" {
    coco '{bbox: [0,0,100,50], segmentation: [[0,0, 100,0, 100,50]], keypoints: [0,0,0], num_keypoints: 0}' \
        '{keypoints: ["nose"]}'
    exits_with 0 ncvtool convertrects coco.json -o yolo/
    equals "$(<yolo/a.txt)" "0 0 0 0.5 0 0.5 0.5"
    lacks "$stderr" keypoints
    exits_with 0 ncvtool convertrects coco.json
    lacks "$stderr" keypoints
    contains "$stderr" "segmentation, keypoint names"
}

@test "YOLO leaves out crowds and counts them" {
    coco '{bbox: [0,0,200,100], iscrowd: 1, segmentation: {size: [100,200], counts: [0,20000]}}, {bbox: [0,0,100,50]}'
    exits_with 0 ncvtool resize images --scale 1 -o out/ --rects coco.json --rects-out yolo/
    equals "$(<yolo/a.txt)" "0 0.25 0.25 0.5 0.5"
    contains "$stderr" "1 crowd was left out"
}

@test "a mask becomes its outline in YOLO" {
    # An L, whose upright is 2x4 pixels and whose foot reaches two further.
    coco '{bbox: [20,10,4,4], segmentation: {size: [100,200], counts: [2010,4,96,4,98,2,98,2,17686]}}'
    local outline="0.1 0.1,0.1 0.14,0.11 0.1,0.11 0.12,0.12 0.12,0.12 0.14"
    exits_with 0 ncvtool grouprects coco.json --images images --nms 1 -o grouped/
    equals "$(corners grouped/a.txt)" "$outline"
    succeeds resize images --scale 1 -o out/ --rects coco.json --rects-out resized/
    equals "$(corners resized/a.txt)" "$outline"
}

@test "parts that overlap become one outline in YOLO, with no hole" {
    coco '{bbox: [20,10,60,40], segmentation: [[20,10, 60,10, 60,50, 20,50], [40,10, 80,10, 80,50, 40,50]]}'
    exits_with 0 ncvtool convertrects coco.json -o yolo/
    equals "$(corners yolo/a.txt)" "0.1 0.1,0.1 0.5,0.4 0.1,0.4 0.5"
}

@test "scores end the rows of predictions, but not those of a set for training" {
    yolo "0 0.5 0.5 0.2 0.2 0.9"
    exits_with 0 ncvtool resize data.yaml --scale 1 -o set/ --rects-out found/
    equals "$(<set/labels/train/a.txt)" "0 0.5 0.5 0.2 0.2"
    equals "$(<found/train/a.txt)" "0 0.5 0.5 0.2 0.2 0.9"
    contains "$stderr" "was left out"
}

@test "the path of a data.yaml is taken from the working folder, and else from its own" {
    yolo "0 0.5 0.5 0.2 0.2" "path: ."
    mkdir -p cfg/deep elsewhere
    cp data.yaml cfg/deep
    exits_with 0 ncvtool grouprects cfg/deep/data.yaml --nms 1
    contains "$output" "80,40,40,20,a.png,thing"
    equals "$stderr" ""
    contains "$(cd elsewhere && ncvtool grouprects ../data.yaml --nms 1)" "80,40,40,20,a.png,thing"
    mkdir cfg/deep/images
    exits_with 0 ncvtool grouprects cfg/deep/data.yaml --nms 1
    contains "$output" "80,40,40,20,a.png,thing"
    contains "$stderr" "to read cfg/deep/images, run this in that file's folder"
}

@test "merge keys bring in what a mapping lacks, the earlier of a list first" {
    printf '0 0.5 0.5 0.2 0.2\n1 0.1 0.1 0.2 0.2\n' >labels/a.txt
    cat >data.yaml <<END
animals: &animals {0: cat, 1: dog}
first: &first {<<: {train: images}, val: nowhere}
second: &second {train: nowhere, names: [x, y], <<: *second}
names: {1: wolf, <<: *animals}
<<: [*first, *second]
val:
END
    exits_with 0 ncvtool grouprects data.yaml --nms 1
    equals "$(cut -d , -f 6 <<<"$output" | xargs)$stderr" "class cat wolf"
    echo "<<: text" >>data.yaml
    fails 1 "data.yaml:7: a merge key" grouprects data.yaml --nms 1
}
