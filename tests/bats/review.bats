# Data sets as they are exported, shapes, predictions, suppression and conversion.
load helpers

# image PATH...: black, 20x10.
image() {
    local path
    for path; do
        ncvtool fill --size 20x10 --value 0 --channels 3 --device cpu -q -o "$path"
    done
}

roboflow_export() {
    image set/{train,valid}/images/a.png
    mkdir set/{train,valid}/labels
    echo "0 0.25 0.5 0.5 1" >set/train/labels/a.txt
    echo "1 0.5 0 1 0 1 1 0.5 1" >set/valid/labels/a.txt
    printf '%s\n' "train: ../train/images" "val: ../valid/images" "names: [cat, dog]" \
        "download: touch ran" >set/data.yaml
}

# annotation MEMBERS: a COCO file with one box.
annotation() {
    echo "[{\"bbox\": [0, 0, 5, 5], $1}]" >boxes.json
}

@test "a data.yaml gives the images, labels and names, and a folder for each split" {
    roboflow_export
    succeeds drawrects set/data.yaml --filled --no-labels --color 9 -o out/
    equals "$(json '[.outputs[0].path, .boxes]')" $'["out/train/a.png",1]\n["out/val/a.png",1]'
    ncvtool fill set/train/images/a.png --rect 10,0,10,10 --value 9 -q -o right.png
    same_pixels out/val/a.png right.png
    [[ ! -e ran && ! -e set/ran ]]
    succeeds drawrects set/data.yaml --split val -o part/
    equals "$(find part -type f)" part/val/a.png
    equals "$(ncvtool grouprects set/data.yaml --split val --nms 1)" $'x,y,w,h,file,class\n10,0,10,10,a.png,dog'
}

# bats test_tags=once
@test "a data.yaml may list folders and files of paths, below a root" {
    image root/images/{x/a,y/b,z/c}.png
    mkdir -p root/labels/x
    echo "0 0.5 0.5 0.5 0.5" >root/labels/x/a.txt
    printf './images/z/c.png\r\n\r\n' >root/list.txt
    printf '%s\r\n' "path: root" "train: [images/x, 'images\\y']" "test: list.txt" "names: {0: cat}" >data.yml
    succeeds drawrects data.yml -o out/
    equals "$(json '"\(.outputs[0].path) \(.boxes)"' | xargs)" "out/train/a.png 1 out/train/b.png 0 out/test/c.png 0"
    echo root/images/x/a.png >list
    succeeds drawrects --files-from list -r root/labels -o listed/
    equals "$(json .boxes)" 1
}

# bats test_tags=once
@test "what a data.yaml names and is not there is said, with the places tried" {
    roboflow_export
    rm -r set/valid
    fails 1 "'../valid/images' were not found at set/../valid/images, set/valid/images" drawrects set/data.yaml --split val
    fails 1 "names no test images" drawrects set/data.yaml --split test
    fails 2 "--split chooses" drawrects set/train/images set/data.yaml --split val
    succeeds drawrects set/data.yaml -o out/
    warns "the val images"
    rm -r set/train/labels
    fails 1 "looked for in set/train/labels/a.txt" drawrects set/data.yaml --split train -o none/
}

# bats test_tags=once
@test "the last of a data.yaml's repeated keys counts, and a control character is found by its line" {
    roboflow_export
    echo "names: [ant, bee]" >>set/data.yaml
    contains "$(ncvtool grouprects set/data.yaml --split val --nms 1)" "a.png,bee"
    printf 'val: valid/images\nnames: [a, b]\n# \033[0m\n' >set/data.yaml
    exits_with 1 ncvtool grouprects set/data.yaml --nms 1
    contains "$stderr" "data.yaml:3: this is not valid YAML"
}

# bats test_tags=once
@test "YAML past its limit is refused by its size, before the rest is read" {
    yes -- "- a" | head -c 1000000 >data.yaml || true
    truncate -s 17M data.yaml # these zeros would be refused as no text
    fails 1 "larger than the 16 MiB" drawrects data.yaml
    fails 1 "larger than the 16 MiB" grouprects - --names data.yaml
}

# bats test_tags=once
@test "no output replaces the labels of a data set without --force" {
    roboflow_export
    exits_with 1 ncvtool grouprects set/data.yaml --split val --nms 1 -o set/valid/labels/
    contains "$stderr" "--force"
    equals "$(<set/valid/labels/a.txt)" "1 0.5 0 1 0 1 1 0.5 1"
}

@test "real exports are drawn, as plain C draws them" {
    needs_data
    local set
    for set in yolo_seg/coco8-seg.yaml yolo_pose/coco8-pose.yaml yolo_pose_xy/data.yaml roboflow_eggs/data.yaml; do
        succeeds drawrects "$DATA/shapes/$set" --shapes --verify -o out/
        equals "$(json '.boxes > 0' | sort -u)" true
    done
    succeeds drawrects "$DATA"/shapes/labelme/primitives.{jpg,json} --shapes --verify -o out/
    equals "$(json .boxes)" 8
}

@test "a mask is tinted, and a polygon covers the pixels whose centres it holds" {
    image a.png
    echo '[{"bbox": [-9, -9, 1, 1], "segmentation": {"size": [10, 20], "counts": [20, 30, 150]}},
           {"bbox": [-9, -9, 1, 1], "segmentation": [[10.4, 1.6, 15.6, 1.6, 15.6, 7.4, 10.4, 7.4]]}]' >boxes.json
    succeeds drawrects a.png boxes.json --shapes --color 200 --verify -o out.png
    ncvtool fill a.png --rect 2,0,3,10 --value 80 --then fill --rect 10,2,6,5 --value 80 -q -o expected.png
    same_pixels out.png expected.png
}

# bats test_tags=once
@test "a damaged shape fails its image, but only where shapes are read" {
    image a.png
    local members
    for members in '"segmentation": [[1, 1, 5, 1, 5]]' '"segmentation": [[1, 1, 5, NaN, 5, 5]]' \
        '"segmentation": {"size": [10, 20], "counts": [5, 5]}' '"segmentation": {"counts": "0X6"}' \
        '"segmentation": {"size": [10, 20], "counts": "~~"}' '"keypoints": [1, 2]'; do
        annotation "$members"
        fails 1 "damaged" drawrects a.png boxes.json --shapes
        succeeds drawrects a.png boxes.json
    done
}

# bats test_tags=once
@test "a shape past a limit is refused" {
    image a.png
    annotation "\"segmentation\": [[$(seq -s, 8000002)]]"
    fails 1 "more than 4000000 vertices" drawrects a.png boxes.json --shapes
    annotation "\"keypoints\": [$(seq -s, 30003)]"
    fails 1 "more than 10000 keypoints" drawrects a.png boxes.json --shapes
    annotation "\"segmentation\": {\"counts\": \"$(printf '%016777217d' 0)\"}"
    fails 1 "more than 16777216 runs" drawrects a.png boxes.json --shapes
    printf '0 0.5 0.5 0.1 0.1\n0 %s\n' "$(seq -s ' ' 8000009)" >long.txt
    fails 1 "long.txt:2: a row has more than the limit of 8000002 values" drawrects a.png long.txt
}

# bats test_tags=once
@test "kpt_shape or an option says what a long YOLO row is" {
    image a.png
    echo "0 0.5 0.5 0.5 0.5 0.4 0.4 0.6 0.6 0.5 0.3" >row.txt
    fails 1 "polygon or a pose" drawrects a.png row.txt --shapes
    fails 1 "kpt_shape" drawrects a.png row.txt --shapes --rects-format yolo-pose
    printf '%s\n' "names: [a]" "kpt_shape: [3, 2]" >pose.yaml
    exits_with 0 ncvtool grouprects row.txt --names pose.yaml --size 20x10 --nms 1 --to coco
    equals "$(json '.annotations[0].keypoints')" "[8,4,2,12,6,2,10,3,2]"
    exits_with 0 ncvtool grouprects row.txt --rects-format yolo-seg --size 20x10 --nms 1 --to coco
    equals "$(json '.annotations[0].segmentation')" "[[10,5,10,5,8,4,12,6,10,3]]"
}

@test "found, false and missed boxes have their colours, and --only-errors skips the rest" {
    image in/{a,b}.png
    printf '%s\n' file,class,x,y,w,h a.png,cat,0,0,4,4 a.png,cat,8,0,4,4 b.png,cat,0,0,4,4 >truth.csv
    printf '%s\n' file,class,x,y,w,h,score a.png,cat,0,0,4,3,.9 a.png,dog,15,0,4,4,.8 a.png,cat,8,0,4,4,.1 \
        b.png,cat,0,0,4,4,.9 >found.csv
    succeeds drawrects in truth.csv --against found.csv --min-score 0.5 --only-errors --filled --no-labels -o out/
    equals "$(json '[.boxes, .found, .false, .missed, .skipped]' | xargs)" "[2,1,1,1,false] [1,1,0,0,true]"
    equals "$(ls out)" a.png
    contains "$(tr -s ' ' <<<"$stderr")" "2 0 1 1.000 0.667 cat"
    ncvtool fill in/a.png --rect 0,0,4,3 --value '#56b4e9' --then fill --rect 15,0,4,4 --value '#d55e00' \
        --then fill --rect 8,0,4,4 --value '#f0e442' -q -o expected.png
    same_pixels out/a.png expected.png
}

# bats test_tags=once
@test "predictions that cannot belong to the truth are pointed out" {
    image a.png
    printf '%s\n' class,x,y,w,h cat,0,0,4,4 >truth.csv
    echo "0 0.1 0.2 0.2 0.4 0.9" >found.txt
    succeeds drawrects a.png truth.csv --against found.txt
    warns "no class in common"
    echo cat >names.txt
    succeeds drawrects a.png truth.csv --against found.txt --names names.txt
    equals "$(json .found)" 1
    printf '%s\n' file,x,y,w,h other.png,0,0,4,4 >other.csv
    succeeds drawrects a.png truth.csv --against other.csv
    warns "no prediction is for any of these images"
}

# bats test_tags=once
@test "options of a review that cannot work are refused" {
    image a.png
    echo "0 0 4 4" >b.txt
    fails 2 "add --against" drawrects a.png b.txt --only-errors
    fails 2 "--iou takes" drawrects a.png b.txt --against b.txt --iou 0
    fails 2 "colours of its own" drawrects a.png b.txt --against b.txt --color red
    fails 2 "--opacity takes" drawrects a.png b.txt --shapes --opacity 40
    fails 2 "--group merges" drawrects a.png b.txt --shapes --group 1
    fails 2 "browsers do not show" drawrects a.png b.txt --viewer --format npy
    fails 2 "shows image files" drawrects a.png b.txt --viewer -o -
    fails 2 "--nms takes" grouprects b.txt --nms 50
    fails 2 "leave out either --nms or those" grouprects b.txt --nms 0.5 --eps 0.1
    fails 2 "give -o a folder" grouprects b.txt --nms 1 --to yolo
    fails 2 "contradicts" grouprects b.txt --nms 1 --to coco -o a.csv
    fails 2 "--images" grouprects b.txt --nms 1 -o labels/
}

# bats test_tags=once
@test "predictions that cannot be told apart ask for a header, in a file or a folder" {
    image a.png
    echo "0 0 4 4" >truth.txt
    mkdir guesses
    echo "0 0 4 4 0.9 7" >guesses/a.txt
    fails 1 "predictions need a header" drawrects a.png truth.txt --against guesses/a.txt
    fails 1 "predictions need a header" drawrects a.png truth.txt --against guesses
    sed -i "1i x y w h score class" guesses/a.txt
    succeeds drawrects a.png truth.txt --against guesses
    equals "$(json '.found + .false')" 1
}

# bats test_tags=once
@test "each shard has its gallery, and a dry run none" {
    image in/{a,b}.png
    echo "0 0 4 4" >b.txt
    ncvtool drawrects in b.txt --viewer --dry-run -q -o out/
    [[ ! -e out ]]
    ncvtool drawrects in b.txt --viewer --shard 1/2 -q -o out/
    equals "$(cd out && echo ./*.html)" ./index_1.html
}

# bats test_tags=once
@test "grouping tells of lone boxes, and suppression keeps them" {
    printf '%s\n' x,y,w,h,score 0,0,10,10,.5 0.5,0,10,10,.75 50,50,5,5,.25 >boxes.csv
    exits_with 0 ncvtool grouprects boxes.csv
    contains "$stderr" "1 lone box was dropped"
    contains "$stderr" "--nms"
    equals "$(ncvtool grouprects boxes.csv --to csv -q)" "$output"
    exits_with 0 ncvtool grouprects boxes.csv --nms 0.5
    equals "$output$stderr" $'x,y,w,h,score\n0.5,0,10,10,0.75\n50,50,5,5,0.25'
}

# bats test_tags=once
@test "a converted set keeps COCO's ids, and never loses a box to its own output" {
    echo '[{"image_id": 42, "category_id": 7, "bbox": [1, 2, 3, 4], "score": 0.5}]' >a.json
    exits_with 0 ncvtool grouprects a.json --nms 1 --to coco
    equals "$(json '.[0] | [.image_id, .category_id, .score]')" "[42,7,0.5]"
    fails 1 "--force" grouprects a.json --nms 1 -o a.json
    printf '%s\n' file,x,y,w,h a.png,0,0,4,4 b.png,0,0,-4,4 | tee before >b.csv
    exits_with 1 ncvtool grouprects b.csv --nms 1 -o b.csv --force
    contains "$stderr" "not written"
    cmp b.csv before
}
