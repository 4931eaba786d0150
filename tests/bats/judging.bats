# Judging a detector: overlap, ignored objects, the numbering of classes and the summary.
load helpers

# image PATH...: black, 200x100.
image() {
    local path
    for path; do
        ncvtool fill --size 200x100 --value 0 --channels 3 --device cpu -q -o "$path"
    done
}

counts() {
    json '[.found, .false, .missed]' | xargs
}

# Two thin boxes that cross at a right angle. They have the same bounds, and an IoU of 0.05.
RISING="0 0.32676 0.78991 0.64496 0.15352 0.67324 0.21009 0.35504 0.84648"
FALLING="0 0.35504 0.15352 0.67324 0.78991 0.64496 0.84648 0.32676 0.21009"

# yolo_set NAMES: one image, with objects of the classes 0 and 1.
yolo_set() {
    image images/a.png
    mkdir labels
    printf '%s\n' "0 0.5 0.5 0.4 0.2" "1 0.1 0.2 0.1 0.2" >labels/a.txt
    printf '%s\n' "val: images" "names: $1" >data.yaml
}

# results CLASS CLASS: predictions of those two objects, as Ultralytics writes them.
results() {
    local start='"image_id": "a", "file_name": "a.png", "score": 0.9, "category_id"'
    echo "[{$start: $1, \"bbox\": [60, 40, 80, 20]}, {$start: $2, \"bbox\": [10, 10, 20, 20]}]" >results.json
}

coco_set() {
    cat >coco.json <<'END'
{"images": [{"id": 42, "file_name": "a.png", "width": 200, "height": 100},
            {"id": 7, "file_name": "b.png", "width": 200, "height": 100}],
 "categories": [{"id": 1, "name": "cat"}, {"id": 2, "name": "dog"}],
 "annotations": [
  {"image_id": 42, "category_id": 1, "bbox": [10, 10, 20, 20], "segmentation": [[10, 10, 30, 10, 10, 30]]},
  {"image_id": 7, "category_id": 1, "bbox": [0, 0, 60, 60], "iscrowd": 1}]}
END
    echo '[{"image_id": 7, "category_id": 1, "bbox": [1, 1, 9, 9], "score": 0.9}]' >results.json
}

# bats test_tags=once
@test "a detector that found nothing in the chosen images has missed everything" {
    coco_set
    image images/a.png
    mkdir empty
    echo "[]" >none.json
    local predictions
    for predictions in results.json none.json empty; do
        succeeds drawrects images coco.json --against "$predictions" -o out/
        equals "$(counts)" "[0,0,1]"
        lacks "$stderr" "must match"
    done
}

# bats test_tags=once
@test "oriented boxes that cross are two objects, unless boxes are measured" {
    image images/a.png
    mkdir labels found both
    echo "$FALLING" >labels/a.txt
    echo "$RISING 0.9" >found/a.txt
    succeeds drawrects images labels --against found -o out/
    equals "$(counts)" "[0,1,1]"
    contains "$stderr" "measured on oriented boxes"
    succeeds drawrects images labels --against found --overlap boxes -o out/
    equals "$(counts)" "[1,0,0]"
    contains "$stderr" "measured on boxes"
    printf '%s\n' "$FALLING 0.9" "$RISING 0.8" >both/a.txt
    equals "$(ncvtool grouprects both --images images --nms 0.5 | wc -l)" 3
    equals "$(ncvtool grouprects both --images images --nms 0.04 | wc -l)" 2
    equals "$(ncvtool grouprects both --images images --nms 0.5 --overlap boxes | wc -l)" 2
}

@test "difficult objects and crowds are drawn, and are neither found nor missed" {
    image a.png
    local object='<object><name>cat</name><difficult>%d</difficult><bndbox><xmin>%d</xmin><ymin>11</ymin><xmax>%d</xmax><ymax>50</ymax></bndbox></object>'
    # shellcheck disable=SC2059
    echo "<annotation>$(printf "$object" 0 11 40 1 101 130 1 151 180)</annotation>" >a.xml
    # Two hit a difficult object. The last lies within one, which excuses it only in a crowd.
    printf '%s\n' class,score,x,y,w,h cat,.5,10,10,30,40 cat,.9,100,10,30,40 cat,.8,101,10,30,40 cat,.1,155,15,5,5 >found.csv
    succeeds drawrects a.png a.xml --against found.csv --filled --no-labels --summary summary.json -o out.png
    equals "$(json '[.found, .false, .missed, .difficult]')" "[1,1,0,2]"
    equals "$(jq .ap50 summary.json)" 1
    has_pixel out.png 170 40 204 121 167
    coco_set
    image b.png
    succeeds drawrects b.png coco.json --against results.json --filled --no-labels -o out.png
    equals "$(json '[.found, .false, .missed, .crowds]')" "[0,0,0,1]"
    has_pixel out.png 5 5 204 121 167
}

# bats test_tags=once
@test "a prediction belongs to a difficult object only if it overlaps that most" {
    image a.png
    echo '[{"bbox": [0, 0, 20, 20]}, {"bbox": [4, 0, 20, 20], "difficult": 1}]' >truth.json
    printf '%s\n' score,x,y,w,h .9,3,0,20,20 >found.csv
    succeeds drawrects a.png truth.json --against found.csv -o out/
    equals "$(counts)" "[0,0,1]"
    printf '%s\n' score,x,y,w,h .9,1,0,20,20 .8,1,0,20,20 >found.csv
    succeeds drawrects a.png truth.json --against found.csv -o out/
    equals "$(counts)" "[1,1,0]"
}

# bats test_tags=once
@test "classes that count from 1 are put right where only that fits" {
    yolo_set "[cat, dog]"
    results 1 2
    succeeds drawrects data.yaml --against results.json -o out/
    equals "$(counts)" "[2,0,0]"
    contains "$stderr" "one higher than the truth does, so the numbers were adjusted"
    succeeds drawrects data.yaml --against results.json --class-offset 0 -o out/
    equals "$(counts)" "[0,2,2]"
}

# bats test_tags=once
@test "classes that may count from 1 are refused until the offset is given" {
    yolo_set "[cat, dog, bird]"
    results 1 2
    fails 1 "give --class-offset the number" drawrects data.yaml --against results.json -o out/
    fails 1 "--class-offset -1" drawrects images labels --against results.json -o out/
    succeeds drawrects data.yaml --against results.json --class-offset -1 -o out/
    equals "$(counts)" "[2,0,0]"
}

# bats test_tags=once
@test "a detector's mistakes and further classes are not taken for another numbering" {
    yolo_set "[cat, dog, bird]"
    results 1 1
    succeeds drawrects data.yaml --against results.json -o out/
    equals "$(counts)" "[1,1,1]"
    contains "$stderr" "cat was taken for dog 1 time"
    results 3 1
    succeeds drawrects data.yaml --against results.json -o out/
    equals "$(counts)" "[1,1,1]"
    warns "class 3, for which the truth has no name"
}

# bats test_tags=once
@test "the numbers alone need no pictures, and no images where sizes are stated" {
    coco_set
    mkdir found
    echo "0 0.1 0.2 0.1 0.2 0.9" >found/a.txt
    exits_with 0 ncvtool drawrects coco.json --against found --summary summary.json
    equals "$output" ""
    equals "$(jq -c '[.images, .ap, .found, .crowds, .classes[0].name]' summary.json)" '[2,1,1,1,"cat"]'
    yolo_set "[cat, dog]"
    exits_with 0 ncvtool drawrects data.yaml --against found --no-pictures --json
    equals "$(counts)" "[0,1,2]"
    equals "$(ls images)" a.png
    fails 1 "size is not stated" drawrects labels --against found
}

# bats test_tags=once
@test "the truth's shapes are read only if the predictions have some, also from a pipe" {
    coco_set
    echo '[{"image_id": 42, "category_id": 1, "score": 1, "segmentation": [[30, 30, 30, 10, 10, 30]]}]' >masks.json
    exits_with 0 ncvtool drawrects <(cat coco.json) --against masks.json --json
    equals "$(counts)" "[0,1,1] [0,0,0]"
    sed -i 's/10, 30]]/10]]/' coco.json
    exits_with 0 ncvtool drawrects coco.json --against results.json
    exits_with 1 ncvtool drawrects coco.json --against masks.json --summary summary.json
    contains "$stderr" "damaged"
    equals "$(jq -c '[.images, .images_left_out]' summary.json)" "[1,1]"
}

# bats test_tags=once
@test "the summary is guarded, and options that cannot work are refused" {
    coco_set
    image a.png
    local review=(drawrects a.png coco.json --against results.json)
    fails 1 "--force" "${review[@]}" --summary results.json
    echo '[{' >damaged.json
    fails 1 "not valid JSON" drawrects coco.json --against damaged.json
    fails 2 "takes a .json file" "${review[@]}" --summary summary.txt
    fails 2 "put {shard} in --summary" "${review[@]}" --summary summary.json --shard 1/2 -o out/
    fails 2 "name one file" "${review[@]}" --summary a.json --rects-out ./a.json -o out/
    fails 2 "--summary needs predictions" drawrects a.png coco.json --summary summary.json
    fails 2 "--viewer is for pictures" "${review[@]}" --no-pictures --viewer
    fails 2 "name the images" drawrects coco.json --against results.json -o out/
    fails 2 "run it alone" "${review[@]}" --no-pictures --then transpose
    ncvtool "${review[@]}" --summary summary.json --dry-run -q
    [[ ! -e summary.json ]]
}

# bats test_tags=once
@test "Ultralytics' oriented predictions move with their image" {
    image a.png
    echo '[{"image_id": "a", "file_name": "a.png", "category_id": 1, "score": 0.9,
            "rbox": [50, 50, 50, 10, 0.6435], "poly": [67, 69, 73, 61, 33, 31, 27, 39]}]' >results.json
    succeeds resize a.png --scale 2 --rects results.json --rects-out moved.json -o out/
    equals "$(jq -c '.[0] | [.poly, .rbox]' moved.json)" "[[134,138,146,122,66,62,54,78],[100,100,100,20,0.6435]]"
}
