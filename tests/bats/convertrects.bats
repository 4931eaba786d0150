#!/usr/bin/env bats
# Converting and merging boxes, what COCO keeps on its way, and how classes are numbered.
# bats file_tags=once
load helpers

# Two images of 200x100, whose ids are not in the order of their names.
setup() {
    enter_empty_folder
    mkdir images
    ncvtool fill --size 200x100 --value 9,9,9 -o images/a.png -q
    cp images/a.png images/b.png
    cat >coco.json <<'END'
{"info": {"version": "1"}, "licenses": [{"id": 3}],
 "annotations": [
  {"id": 72, "image_id": 139, "category_id": 7, "bbox": [120, 30, 50, 50], "area": 900, "iscrowd": 0},
  {"id": 71, "image_id": 285, "category_id": 7, "bbox": [20, 10, 60, 80], "area": 2000, "iscrowd": 0,
   "attributes": {"occluded": true}, "keypoints": [50, 20, 2], "num_keypoints": 1},
  {"id": 73, "image_id": 139, "caption": "no box"}],
 "images": [{"id": 285, "file_name": "a.png", "width": 200, "height": 100, "license": 3},
  {"id": 139, "file_name": "b.png", "width": 200, "height": 100}],
 "categories": [{"id": 9, "name": "unused"}, {"id": 7, "name": "car", "supercategory": "vehicle"}]}
END
    FOLLOW=(-o out/ --rects coco.json --rects-out out.json)
}

# holds FILE FILTER VALUE
holds() {
    equals "$(jq -c "$2" "$1")" "$3"
}

# voc STEM CLASS...
voc() {
    local name
    mkdir -p voc
    {
        echo "<annotation><filename>$1.png</filename><size><width>200</width><height>100</height></size>"
        for name in "${@:2}"; do
            echo "<object><name>$name</name><difficult>${DIFFICULT:-0}</difficult><pose>Left</pose>
                <bndbox><xmin>11</xmin><ymin>11</ymin><xmax>40</xmax><ymax>60</ymax></bndbox></object>"
        done
        echo "</annotation>"
    } >"voc/$1.xml"
}

classes_in() {
    cut -d' ' -f1 "$@" | paste -sd' '
}

@test "COCO comes back field for field, in its order" {
    exits_with 0 ncvtool convertrects coco.json -o out.json
    equals "$(jq -c . out.json)" "$(jq -c . coco.json)"
    lacks "$stderr" "cannot hold"
}

@test "fractions of a pixel and tracks stay, which grouping says that it drops" {
    printf 'x,y,w,h,track\n10.4,10.4,3.3,3.3,7\n' >b.csv
    exits_with 0 ncvtool convertrects b.csv
    equals "$output" "$(<b.csv)"
    exits_with 0 ncvtool grouprects --help
    contains "$output" "0 only rounds"
}

@test "a notice says what the output cannot hold, and CSV keeps sizes and empty images" {
    jq '.annotations |= .[:2] | .annotations[0].image_id = 285' coco.json >one.json
    exits_with 0 ncvtool convertrects one.json
    equals "$output" $'x,y,w,h,file,class,image_width,image_height\n120,30,50,50,a.png,car,200,100\n20,10,60,80,a.png,car,200,100\n,,,,b.png,,200,100'
    contains "$stderr" "CSV cannot hold these, so they were left out: id, area, attributes, keypoints, num_keypoints, license, supercategory, info, licenses"
}

@test "a difficult object stays one in COCO and CSV" {
    DIFFICULT=1 voc a cat
    voc b cat
    exits_with 0 ncvtool convertrects voc -o voc.json
    contains "$stderr" "left out: pose"
    holds voc.json '[.annotations[].difficult, .images[].file_name]' '[1,null,"a.png","b.png"]'
    ncvtool convertrects voc.json -o voc.csv
    ncvtool convertrects voc.csv -o back.json
    cmp voc.json back.json
    exits_with 0 ncvtool convertrects voc -o yolo/
    contains "$stderr" "left out: difficult"
}

@test "ids and fields follow the pixels, and the stated area is scaled" {
    exits_with 0 ncvtool resize images --scale 0.5 --format jpg "${FOLLOW[@]}"
    holds out.json '[.info, .licenses, .categories]' "$(jq -c '[.info, .licenses, .categories]' coco.json)"
    holds out.json .images \
        '[{"id":285,"file_name":"a.jpg","width":100,"height":50,"license":3},{"id":139,"file_name":"b.jpg","width":100,"height":50}]'
    holds out.json '.annotations[0]' \
        '{"id":71,"image_id":285,"category_id":7,"bbox":[10,5,30,40],"area":500,"iscrowd":0,"attributes":{"occluded":true},"keypoints":[25,10,2],"num_keypoints":1}'
    holds out.json '.annotations[1:] | map([.id, .area, .caption])' '[[72,225,null],[73,null,"no box"]]'
}

@test "a cut keeps the share of the stated area that is left of the shape" {
    jq '.annotations = [{id: 5, image_id: 285, category_id: 7, bbox: [0, 0, 200, 100], area: 8000,
        segmentation: [[0, 0, 200, 0, 0, 100]], note: 1}]' coco.json >triangle.json
    exits_with 0 ncvtool crop images/a.png --grid 100x100 -o out/ --rects triangle.json --rects-out out.json
    holds out.json '[.annotations[] | [.id, .image_id, .area, .note]]' '[[1,1,6000,1],[2,2,2000,1]]'
    holds out.json '[.images[] | [.id, .license]]' '[[1,3],[2,3]]'
}

@test "suppression keeps shapes, ids and fields" {
    jq '.annotations[1].score = 0.9 | .annotations += [.annotations[1] | .id = 80 | .score = 0.5]' coco.json >twice.json
    exits_with 0 ncvtool grouprects twice.json --nms 0.5 --images images -o out.json
    holds out.json '.annotations | sort_by(.id)' "$(jq -c '.annotations[:3] | sort_by(.id)' twice.json)"
}

@test "results stay a list of results, and those of tiles name their files" {
    echo '[{"image_id": 285, "category_id": 7, "bbox": [20, 10, 60, 80], "score": 0.9, "model": "m"}]' >results.json
    local follow=(-o out/ --rects results.json --coco-images coco.json --rects-out out.json)
    exits_with 0 ncvtool resize images --scale 0.5 "${follow[@]}"
    holds out.json . '[{"image_id":285,"category_id":7,"bbox":[10,5,30,40],"score":0.9,"model":"m"}]'
    exits_with 0 ncvtool crop images --grid 100x100 "${follow[@]}"
    holds out.json 'map([.image_id, .file_name])' '[[1,"a_0_0.png"]]'
    exits_with 0 ncvtool convertrects results.json results.json --to coco
    equals "$(json 'map(.image_id)')" "[285,285]"
}

@test "a box that CVAT has turned keeps a true rotation, or becomes a polygon" {
    jq '.annotations = [{id: 1, image_id: 285, category_id: 7, bbox: [60, 30, 80, 20], segmentation: [],
        attributes: {occluded: false, rotation: 30}}]' coco.json >cvat.json
    local follow=(images/a.png -o out/ --rects cvat.json --rects-out out.json)
    local filter='.annotations[0] | [.bbox, .attributes.rotation, (.segmentation | length)]'
    ncvtool resize "${follow[@]}" --scale 0.5
    holds out.json "$filter" '[[30,15,40,10],30,0]'
    ncvtool transpose "${follow[@]}" --mode flip-h
    holds out.json "$filter" '[[60,30,80,20],330,0]'
    ncvtool transpose "${follow[@]}" --mode flip-v
    holds out.json "$filter" '[[60,50,80,20],150,0]'
    ncvtool resize "${follow[@]}" --size 100x100
    holds out.json "$filter" '[[30.1795,11.3397,39.641,57.3206],0,1]'
    ncvtool crop "${follow[@]}" --rect 0,0,100,100
    holds out.json "$filter | .[1:]" '[0,1]'
}

@test "the ids of shards never clash, and merging them gives the whole" {
    local shard boxes
    voc a cat dog
    voc b cat
    for boxes in coco.json voc; do
        for shard in 0 1 2; do
            ncvtool crop images --grid 100x100 -o out/ --rects $boxes --rects-out 'part{shard}.json' --shard $shard/3
        done
        exits_with 0 ncvtool convertrects part?.json -o whole.json
        lacks "$stderr" "changed"
        holds whole.json '[.images[].id] | unique | length' 4
        holds whole.json '.annotations | length == (map(.id) | unique | length)' true
        ncvtool crop images --grid 100x100 -o out/ --rects $boxes --rects-out one.json
        equals "$(ncvtool convertrects whole.json -q | sort)" "$(ncvtool convertrects one.json -q | sort)"
    done
}

@test "files that are merged give up only the ids that clash, and classes go by name" {
    echo '{"info": {"version": "2"}, "extra": 1, "categories": [{"id": 1, "name": "car"}, {"id": 7, "name": "bus"}],
        "images": [{"id": 285, "file_name": "c.png"}, {"id": 5, "file_name": "a.png"}],
        "annotations": [{"id": 71, "image_id": 285, "category_id": 7, "bbox": [1, 1, 1, 1]},
            {"id": 6, "image_id": 5, "category_id": 1, "bbox": [2, 2, 2, 2]}]}' >other.json
    exits_with 0 ncvtool convertrects coco.json other.json -o out.json
    contains "$stderr" 'differ in "info"'
    contains "$stderr" "1 image was in more than one input"
    contains "$stderr" "2 ids were changed"
    holds out.json '[.extra, (.images[], .categories[] | [.id, .file_name // .name])]' \
        '[1,[285,"a.png"],[139,"b.png"],[286,"c.png"],[9,"unused"],[7,"car"],[10,"bus"]]'
    holds out.json '.annotations[3:] | map([.id, .image_id, .category_id])' '[[74,286,10],[6,285,7]]'
    jq '.images[0].width = 9' coco.json >narrow.json
    fails 1 "a.png is 200x100 in one box file and 9x100 in another" convertrects coco.json narrow.json -o no.json -q
}

@test "merged files spell each id one way, and results gain what annotations have" {
    echo '{"images": [{"id": "4", "file_name": "a.png"}], "categories": [{"id": "7", "name": "car"}],
        "annotations": [{"id": 1, "image_id": "4", "category_id": "7", "bbox": [1, 1, 1, 1]}]}' >quoted.json
    local references='[.annotations[] | select(.id == 1 or .id == 71) | [.image_id, .category_id]]'
    exits_with 0 ncvtool convertrects quoted.json coco.json -o out.json
    holds out.json "$references" '[["4","7"],["4","7"]]'
    exits_with 0 ncvtool convertrects coco.json quoted.json -o out.json
    holds out.json "$references" '[[285,7],[285,7]]'
    echo '[{"image_id": 285, "category_id": 7, "bbox": [1, 2, 3, 4], "score": 0.5}]' >results.json
    exits_with 0 ncvtool convertrects coco.json results.json --coco-images coco.json -o out.json
    holds out.json '.annotations[-1] | [.id, .image_id, .area, .iscrowd]' '[74,285,12,0]'
}

@test "a mask without pixels stays a mask, and a list of masks is united" {
    jq -n '[[20000], [0, 1, 19999], [[0, 800, 19200], [400, 800, 18800]]] | map({image_id: 285, category_id: 7,
        score: 1, segmentation: (if .[0] | type == "array" then map({size: [100, 200], counts: .})
            else {size: [100, 200], counts: .} end)})' >results.json
    exits_with 0 ncvtool resize images/a.png --scale 0.25 -o out/ --rects results.json --coco-images coco.json --rects-out out.json
    holds out.json 'map(.segmentation | [.size, .counts])' '[[[25,50],[1250]],[[25,50],[1250]],[[25,50],[0,75,1175]]]'
}

@test "results get the YOLO numbers of their truth, whichever classes they have" {
    echo '[{"image_id": 285, "category_id": 9, "bbox": [1, 2, 3, 4], "score": 0.5}]' >results.json
    exits_with 0 ncvtool convertrects results.json --coco-images coco.json -o yolo/
    equals "$(classes_in yolo/{a,classes}.txt)" "1 car unused"
}

@test "a label file stays in its folder, whatever its image is called" {
    jq '.images[0].file_name = "up../../../a.png"' coco.json >odd.json
    exits_with 0 ncvtool convertrects odd.json -o sets/yolo/
    equals "$(find sets -name a.txt)" sets/yolo/a.txt
}

@test "YOLO folders are merged by the names of their classes, with no sizes" {
    mkdir one two
    printf 'cat\ndog\n' >one/classes.txt
    printf 'ant\ncat\n' >two/classes.txt
    echo '1 0.5 0.25 0.123456 0.5' >one/a.txt
    printf '0 0.5 0.5 0.1 0.1\n1 0.5 0.5 0.1 0.1\n' >two/b.txt
    exits_with 0 ncvtool convertrects one two -o both/
    cmp one/a.txt both/a.txt
    equals "$(classes_in both/b.txt both/classes.txt)" "2 0 cat dog ant"
}

@test "a bad annotation costs only its image, unless the output is the input" {
    jq '.annotations[0].bbox = [1, 2]' coco.json | tee before.json >bad.json
    exits_with 1 ncvtool convertrects bad.json -o out.json
    contains "$stderr" "(annotation 72, image b.png)"
    holds out.json '[.images[].id, .annotations[].id]' "[285,71]"
    exits_with 1 ncvtool convertrects bad.json -o bad.json --force
    cmp bad.json before.json
}

@test "classes that are only names are numbered over the whole source" {
    voc a bird cat dog
    voc b dog
    ncvtool resize images/b.png --fit 128 -o out/ --rects voc --rects-out val/
    ncvtool resize images/b.png --fit 128 -o out/ --rects voc --rects-out val.json
    equals "$(classes_in val/b.txt val/classes.txt)" "2 bird cat dog"
    holds val.json '[.annotations[].category_id, .categories[].name]' '[3,"bird","cat","dog"]'
    local shard
    for shard in 0 1 2; do
        ncvtool resize images --fit 96 -o out/ --rects voc --rects-out 'p{shard}/' --shard $shard/3
    done
    equals "$(classes_in p?/a.txt p?/b.txt)" "0 1 2 2"
}

@test "classes follow --names or the output's classes.txt, which must have them all" {
    voc a zebra
    voc b cat
    mkdir list
    printf 'dog\ncat\n' >list/classes.txt
    fails 1 "lacks 'zebra'" resize images/b.png --fit 96 -o out/ --rects voc --rects-out list/
    fails 1 "'zebra' is not among those of list/classes.txt" convertrects voc --names list/classes.txt -o out.json
    echo zebra >>list/classes.txt
    exits_with 0 ncvtool resize images --fit 96 -o out/ --rects voc --rects-out list/
    equals "$(classes_in list/{a,b,classes}.txt)" "2 1 dog cat zebra"
    exits_with 0 ncvtool convertrects voc --names list/classes.txt -o out.json
    holds out.json '[.annotations[].category_id]' "[2,1]"
    # A category that no box has need not be listed.
    echo car >names.txt
    exits_with 0 ncvtool convertrects coco.json --names names.txt -o cars/
    equals "$(classes_in cars/{a,classes}.txt)" "0 car"
}

# yolo_set ROWS: a.png has these rows, and b.png a sound one.
yolo_set() {
    mkdir -p labels
    printf '%b\n' "$1" >labels/a.txt
    echo "1 0.5 0.5 0.2 0.2" >labels/b.txt
    printf '%s\n' "train: images" "names: [cat, dog]" >data.yaml
}

@test "YOLO rows in pixels cost their image, unless --columns says that they are pixels" {
    yolo_set "0 0.5 0.5 0.2 0.2\n0 50 40 20 10"
    local cause="a.txt:2: YOLO's values are fractions of the image, but these seem to be pixels"
    exits_with 1 ncvtool resize data.yaml --scale 0.5 -o set/
    contains "$stderr" "$cause"
    equals "$(cd set && echo ./*/train/*)" "./images/train/b.png ./labels/train/b.txt"
    exits_with 1 ncvtool convertrects labels --rects-format yolo -o yolo/
    contains "$stderr" "$cause"
    yolo_set "0 50 40 20 20"
    exits_with 0 ncvtool resize data.yaml --scale 0.5 --columns class,cx,cy,w,h -o pixels/
    equals "$(cat pixels/labels/train/*)" $'0 0.25 0.4 0.1 0.2\n1 0.5 0.5 0.2 0.2'
    yolo_set "0 0.5 0.5 0.2 0.2 100 50 2"
    echo "kpt_shape: [1, 3]" >>data.yaml
    exits_with 1 ncvtool resize data.yaml --scale 0.5 -o poses/
    contains "$stderr" "a.txt:1: the keypoints of a YOLO pose are fractions"
}

@test "a class that the list of names lacks costs its image, and the message names the list" {
    local class
    for class in 2 -1 bird; do
        yolo_set "0 0.5 0.5 0.2 0.2\n$class 0.5 0.5 0.2 0.2"
        exits_with 1 ncvtool resize data.yaml --scale 0.5 -o set/
        contains "$stderr" "a.txt:2: the class '$class' is not among those of data.yaml"
        lacks "$stderr" --names
        equals "$(cd set && echo ./*/train/*)" "./images/train/b.png ./labels/train/b.txt"
    done
    yolo_set "2 0.5 0.5 0.2 0.2"
    exits_with 1 ncvtool convertrects data.yaml -o out.json
    holds out.json '[.images[].file_name, .categories[].name]' '["b.png","cat","dog"]'
    printf 'cat\ndog\n' >labels/classes.txt
    exits_with 1 ncvtool convertrects labels -o yolo/
    contains "$stderr" "is not among those of labels/classes.txt"
    exits_with 0 ncvtool drawrects data.yaml -o drawn/
    contains "$stderr" "has class 2, but data.yaml has no name for it"
}

@test "scores that are all 1, as in Open Images' ground truth, do not end YOLO's rows" {
    printf '%s\n' ImageID,Source,LabelName,Confidence,XMin,XMax,YMin,YMax,IsGroupOf \
        a,xclick,/m/01,1,0.1,0.3,0.2,0.6,0 >truth.csv
    exits_with 0 ncvtool convertrects truth.csv -o yolo/
    equals "$(<yolo/a.txt)" "0 0.2 0.4 0.2 0.4"
    exits_with 0 ncvtool resize images/a.png --scale 0.5 -o out/ --rects truth.csv --rects-out moved/
    cmp yolo/a.txt moved/a.txt
    echo b,model,/m/01,0.5,0.1,0.3,0.2,0.6,0 >>truth.csv
    exits_with 0 ncvtool convertrects truth.csv -o found/
    equals "$(<found/a.txt)" "0 0.2 0.4 0.2 0.4 1"
}

# table FILE CLASS...: a.png has one box of each class.
table() {
    { echo file,class,x,y,w,h,image_width,image_height && printf 'a.png,%s,0,0,100,50,200,100\n' "${@:2}"; } >"$1"
}

@test "splits that are converted one by one number their classes alike" {
    table train.csv cat dog
    table val.csv ant dog
    table test.csv bee cat
    local split layout
    for layout in labels/SPLIT/ SPLIT/labels/ yolo_SPLIT2017; do
        for split in train val test; do
            exits_with 0 ncvtool convertrects $split.csv -o "${layout/SPLIT/$split}"
        done
        contains "$stderr" "numbered as in ${layout%%SPLIT*}val"
        equals "$(classes_in "${layout/SPLIT/val}"/a.txt "${layout/SPLIT/test}"/{a,classes}.txt)" "2 1 3 0 cat dog ant bee"
    done
    exits_with 0 ncvtool convertrects train.csv -o Train.json
    contains "$stderr" "numbered in the order of their names"
    contains "$stderr" --names
    ncvtool resize images/a.png --scale 1 -o out/ --rects val.csv --rects-out Val.json
    holds Val.json '[.annotations[].category_id, (.categories | sort_by(.id)[] | .id, .name)]' '[3,2,1,"cat",2,"dog",3,"ant"]'
    mkdir set
    printf 'dog\ncat\n' >set/classes.txt
    ncvtool convertrects train.csv -o set/train/
    ncvtool convertrects train.csv -o set/contest/
    equals "$(classes_in set/{train,contest}/a.txt)" "1 0 0 1"
}

@test "a COCO file as --names gives YOLO its order, and COCO its ids" {
    jq '.annotations |= .[:2] | .annotations[0].category_id = 9' coco.json >truth.json
    exits_with 0 ncvtool convertrects truth.json --names truth.json -o yolo/
    equals "$(classes_in yolo/{a,b,classes}.txt)" "0 1 car unused"
    local ids='[.annotations[].category_id, (.categories | sort_by(.id)[] | .id, .name)]'
    exits_with 0 ncvtool convertrects yolo --images images --names truth.json -o back.json
    holds back.json "$ids" '[7,9,7,"car",9,"unused"]'
    exits_with 0 ncvtool convertrects yolo truth.json --images images --names truth.json -o both.json
    holds both.json "$ids" '[9,7,7,9,7,"car",9,"unused"]'
    local classes
    for classes in "9 7" "unused car"; do
        table boxes.csv "${classes% *}" "${classes#* }"
        exits_with 0 ncvtool convertrects boxes.csv --names truth.json -o out.json
        holds out.json "$ids" '[9,7,7,"car",9,"unused"]'
        exits_with 0 ncvtool convertrects boxes.csv --names truth.json -o table/
        equals "$(classes_in table/{a,classes}.txt)" "1 0 car unused"
    done
}

@test "COCO and YOLO that are merged under --names share their classes by name" {
    printf 'unused\ncar\n' >names.txt
    mkdir labels
    printf '0 0.5 0.5 0.2 0.2\n1 0.5 0.5 0.2 0.2\n' >labels/a.txt
    exits_with 0 ncvtool convertrects coco.json labels --images images --names names.txt -o out.json
    holds out.json '[.annotations[-2:][].category_id, (.categories[] | .id, .name)]' '[9,7,9,"unused",7,"car"]'
}

@test "the splits of a data.yaml get a folder each, and names without an absolute path" {
    local split
    for split in train valid; do
        mkdir -p set/$split/{images,labels}
        cp images/a.png set/$split/images
        echo "0 0.5 0.5 0.2 0.2" >set/$split/labels/a.txt
    done
    printf '%s\n' "path: $PWD/set" "train: train/images" "val: valid/images" "names: [cat]" >data.yaml
    exits_with 0 ncvtool convertrects data.yaml --to yolo -o yolo/
    equals "$(find yolo -type f | sort | xargs)" "yolo/classes.txt yolo/train/a.txt yolo/val/a.txt"
    exits_with 0 ncvtool convertrects data.yaml -o out.json
    holds out.json '[.images[].file_name]' '["train/images/a.png","valid/images/a.png"]'
}

@test "results that are merged with their annotations go to the images of those" {
    echo '[{"image_id": 139, "category_id": 7, "bbox": [1, 2, 3, 4], "score": 0.5}]' >results.json
    exits_with 0 ncvtool convertrects coco.json results.json -o out.json
    holds out.json '[.images[].file_name, .annotations[-1].image_id]' '["a.png","b.png",139]'
    exits_with 0 ncvtool convertrects results.json coco.json
    contains "$output" "1,2,3,4,b.png,car,0.5"
    exits_with 0 ncvtool convertrects results.json coco.json -o out.json
    holds out.json '[.images[].id, .categories[].name]' '[285,139,"unused","car"]'
}

@test "Windows' paths are split into folders, and match those with slashes" {
    jq '.images[0].file_name = "one\\a.png" | .images[1].file_name = "two\\b.png"' coco.json >windows.json
    exits_with 0 ncvtool convertrects windows.json -o yolo/
    equals "$(echo yolo/*/*)" "yolo/one/a.txt yolo/two/b.txt"
    jq '.images[].file_name |= "D:\\set\\" + .' windows.json >drive.json
    exits_with 0 ncvtool convertrects drive.json -o drive/
    diff -r yolo drive
    printf 'file,x,y,w,h\none/a.png,1,2,3,4\n' >more.csv
    exits_with 0 ncvtool convertrects windows.json more.csv -o out.json
    holds out.json '[.images[].id, .annotations[-1].image_id]' "[285,139,285]"
    echo '[{"image_id": 285, "file_name": "one/a.png", "bbox": [0, 0, 100, 50], "category_id": 7}]' >results.json
    exits_with 0 ncvtool convertrects results.json --coco-images windows.json -o found/
    equals "$(<found/one/a.txt)" "0 0.25 0.25 0.5 0.5"
    exits_with 0 ncvtool convertrects drive.json --images images -o matched/
    cmp matched/a.txt yolo/one/a.txt
}

@test "results that are merged with their truth take its names, whatever --names lists" {
    echo '{"images": [{"id": 1, "file_name": "a.png", "width": 10, "height": 10}], "annotations": [],
        "categories": [{"id": 1, "name": "cat"}, {"id": 2, "name": "dog"}]}' >truth.json
    echo '[{"image_id": 1, "category_id": 1, "bbox": [0, 0, 2, 2], "score": 0.5},
        {"image_id": 1, "category_id": 2, "bbox": [0, 0, 4, 4], "score": 0.5}]' >results.json
    printf 'cat\ndog\n' >names.txt
    exits_with 0 ncvtool convertrects truth.json results.json --names names.txt -o out.csv
    lacks "$stderr" warning
    equals "$(cut -d , -f 6 out.csv | paste -sd ' ')" "class cat dog"
    sed -i 's/"category_id": 2/"category_id": 9/' results.json
    exits_with 0 ncvtool convertrects truth.json results.json --names names.txt -o more.csv
    contains "$stderr" "has class 9, but names.txt has no name for it"
}

# bats test_tags=once
@test "convertrects: a label such as 'item #2' keeps its number, and comments stay comments" {
    printf '%s\n' '#9 9 9 9 gone' '1 2 3 4 item #2' '1 2 3 4 R2 #3 # seen twice' \
        '1 2 3 4 item # 4' '1 2 3 4 #5 has no label' '[1, 2, 3, 4] #6' >rows.txt
    exits_with 0 ncvtool convertrects rows.txt
    equals "$(cut -d, -f5 <<<"$output" | paste -sd'|')" 'class|item #2|R2 #3|item||'
}
