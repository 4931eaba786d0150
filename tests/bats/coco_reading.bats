#!/usr/bin/env bats
# COCO, and the flags of other formats, are read as the tools that write them mean them.
# bats file_tags=once
load helpers

images() {
    local name
    mkdir -p images
    for name; do
        ncvtool fill --size 200x100 --value 9,9,9 -o "images/$name" -q
    done
}

# truth ID:FILE:BBOX...: coco.json, with one box on each image.
truth() {
    jq -n '$ARGS.positional | map(split(":") | {id: (.[0] | fromjson), name: .[1], bbox: (.[2] | fromjson)})
        | {images: map({id, file_name: .name, width: 200, height: 100}), categories: [{id: 1, name: "thing"}],
           annotations: (to_entries | map({id: (.key + 1), image_id: .value.id, category_id: 1, bbox: .value.bbox}))}' \
        --args "$@" >coco.json
}

# judges COUNTS: results.json gives these totals of found, false and missed objects.
judges() {
    exits_with 0 ncvtool drawrects images coco.json --against results.json --json -o out/
    equals "$(jq -cs 'map(select(.ok)) | [(map(.found) | add), (map(.false) | add), (map(.missed) | add)]' <<<"$output")" "$1"
}

# lists ROWS ARGUMENT...: the boxes as they are read, without the header and joined by spaces.
lists() {
    exits_with 0 ncvtool grouprects "${@:2}" --nms 1
    equals "$(sed 1d <<<"$output" | paste -sd' ')" "$1"
}

@test "digits in a name that are not an id decide nothing" {
    images img_1.png img_2.png
    truth '1:img_2.png:[1,1,1,1]' '2:img_1.png:[1,1,1,1]'
    echo '[{"image_id": 1, "category_id": 1, "bbox": [5, 5, 20, 20], "score": 0.9}]' >results.json
    printf 'image_id,x,y,w,h\n1,5,5,20,20\n' >results.csv
    exits_with 1 ncvtool crop images --each results.json -o o/
    contains "$stderr" "--coco-images"
    exits_with 1 ncvtool crop images --each results.csv -o o/
    [[ ! -e o ]]
    exits_with 0 ncvtool crop images --each results.json --coco-images coco.json -o o/
    contains "$(ls o)" img_2
    lacks "$(ls o)" img_1
}

@test "a result's id meets the same number with leading zeros" {
    images 0042.png
    truth '"0042":0042.png:[60,40,80,20]'
    echo '[{"image_id": 42, "category_id": 1, "bbox": [60, 40, 80, 20], "score": 0.9}]' >results.json
    judges "[1,0,0]"
}

@test "a result's own file name outranks its id" {
    images 000001.png 000002.png
    truth '2:000001.png:[60,40,80,20]' '1:000002.png:[10,10,20,20]'
    echo '[{"image_id": 1, "file_name": "000001.png", "category_id": 1, "bbox": [60, 40, 80, 20], "score": 0.9},
        {"image_id": 2, "file_name": "000002.png", "category_id": 1, "bbox": [10, 10, 20, 20], "score": 0.9}]' >results.json
    judges "[2,0,0]"
    sed -i 's/"image_id": 2/"image_id": 1/' results.json
    judges "[2,0,0]"
}

@test "the annotations file tells apart the folders of results that have one file name" {
    echo '{"images": [{"id": 1, "file_name": "a/x.png"}, {"id": 2, "file_name": "b/x.png"}]}' >coco.json
    echo '[{"image_id": 2, "file_name": "x.png", "bbox": [1, 2, 3, 4]}]' >results.json
    lists "1,2,3,4,b/x.png" results.json --coco-images coco.json
}

@test "results that have only masks are read without --shapes" {
    images a.png
    truth '1:a.png:[61,11,79,79]'
    cat >results.json <<'END'
[{"image_id": 1, "category_id": 1, "score": 0.9, "segmentation": {"size": [100, 200], "counts":
"no5a0_28I6K4L4L4M2N2M4M2N2N2N2N2N2O0O2N2N2O0O2O0O2O0O2O000O2O00000O2O00000000000000000000000000000001N1000001N10001N101N101N101N2N2N101N2N2N2N2N2N3L3N2N3L4L4L5J7HZj5"}}]
END
    judges "[1,0,0]"
    exits_with 0 ncvtool grouprects results.json --min-neighbors 0
    contains "$output" "61,11,79,79,"
}

@test "a box that CVAT has turned is read as turned" {
    echo '[{"image_id": 1, "bbox": [60, 40, 80, 20], "segmentation": [], "attributes": {"rotation": 90.0}},
        {"image_id": 2, "bbox": [60, 40, 80, 20], "attributes": {"rotation": 30}},
        {"image_id": 3, "bbox": [60, 40, 80, 20], "segmentation": [[60, 40, 140, 40, 99, 60]], "attributes": {"rotation": 30}}]' >cvat.json
    lists "90,10,20,80,1 60.359,21.3397,79.282,57.3205,2 60,40,80,20,3" cvat.json
}

@test "a group in Open Images is a crowd" {
    images a.png
    printf '%s\n' ImageID,LabelName,XMin,XMax,YMin,YMax,IsOccluded,IsGroupOf \
        a,/m/01,0.05,0.30,0.1,0.9,0,1 a,/m/01,0.35,0.60,0.1,0.9,1,0 >boxes.csv
    exits_with 0 ncvtool grouprects boxes.csv --images images --nms 1 --to coco
    equals "$(json '[.annotations[].iscrowd]')" "[1,0]"
}

@test "a malformed annotation names its file, image and id, and costs only that image" {
    images a.png b.png
    local bad
    for bad in '[1,2,3]' '"1,2,3,4"' '[1,"two",3,4]' '{}' '[1,2,-3,4]'; do
        truth '1:a.png:[1,2,3,4]' "2:b.png:$bad"
        exits_with 1 ncvtool drawrects images coco.json -o out/
        contains "$stderr" "coco.json:"
        contains "$stderr" "(annotation 2, image b.png)"
        equals "$(ls out)" a.png
    done
}

@test "a long list is read alike on any number of threads, whatever looks like the start of a record" {
    jq -nc '[range(30000) | {image_id: (. % 97), bbox: [., 1, 2, 3], note: "}, {\"image_id\"",
        parts: [{image_id: 1}, {image_id: 2}, {image_id: 3}]}]' >long.json
    make_image 5.npy 40000x4x1 u8 0
    local threads
    for threads in 1 2 7; do
        exits_with 0 ncvtool convert 5.npy -o "$threads/" --rects long.json --rects-out out.csv -j $threads
        equals "$(sed 1d out.csv)" "$(seq -f '%.0f,1,2,3,5.png' 5 97 29999)"
    done
    sed 's/},{"image_id":5,"bbox":\[29978,/\n&oops/' long.json >broken.json
    exits_with 1 ncvtool drawrects 5.npy broken.json -j 7
    contains "$stderr" "broken.json:2: this is not valid JSON"
}
