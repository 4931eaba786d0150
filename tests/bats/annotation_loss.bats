#!/usr/bin/env bats
# No run loses annotations, or writes some that do not fit their pictures.
# bats file_tags=once
load helpers

# Three images of 40x20, each with the box 10,4,20,8, as COCO, CSV and YOLO.
setup() {
    local name
    enter_empty_folder
    mkdir images labels
    ncvtool fill --size 40x20 --value 9,9,9 -o images/a.png -q
    cp images/a.png images/b.png
    cp images/a.png images/c.png
    echo file,x,y,w,h,class >boxes.csv
    for name in a b c; do
        echo '0 0.5 0.4 0.5 0.4' >labels/$name.txt
        echo $name.png,10,4,20,8,cat >>boxes.csv
    done
    IMAGE_B='{"id": 1, "file_name": "b.png", "width": 40, "height": 20, "license": 7, "x": {"id": 11}}'
    ANNOTATION_B='{"id": 1, "image_id": 1, "category_id": 9, "bbox": [10, 4, 20.0, 8], "note": "}]\u00e9", "depth": NaN}'
    cat >coco.json <<END
{"info": {"year": 2020}, "categories": [{"id": 9, "name": "dog", "supercategory": "pet"}, {"id": 4, "name": "cat"}],
 "annotations": [
  {"id": 2, "image_id": 11, "category_id": 4, "bbox": [10, 4, 20, 8]},
  $ANNOTATION_B,
  {"id": 3, "image_id": 2, "category_id": 4, "bbox": [10, 4, 20, 8]}],
 "images": [
  {"id": 11, "file_name": "a.png", "width": 40, "height": 20},
  $IMAGE_B,
  {"id": 2, "file_name": "c.png", "width": 40, "height": 20}], "licenses": [{"id": 7}]}
END
}

contents() {
    find . -type f -exec cksum {} + | sort
}

# refuses STATUS TEXT ARGUMENT...: it says TEXT, and no file comes, goes or changes.
refuses() {
    local before
    before=$(contents)
    exits_with "$1" ncvtool "${@:3}"
    contains "$stderr" "$2"
    equals "$(contents)" "$before"
}

# Prints each annotation of a COCO file as FILE:CLASS:BBOX, by way of its ids.
joined() {
    jq -r '. as $all | [.annotations[] | . as $box
        | ($all.images[] | select(.id == $box.image_id).file_name) + ":"
        + ($all.categories[] | select(.id == $box.category_id).name) + ":"
        + (.bbox | map(. + 0 | tostring) | join(","))] | sort | join(" ")' "$1"
}

has_distinct_ids() {
    jq -e 'all(.images, .annotations, .categories; map(.id) | length == (unique | length))' "$1"
}

keeps_the_text_of_b() {
    contains "$(<"$1")" "$IMAGE_B"
    contains "$(<"$1")" "$ANNOTATION_B"
    has_distinct_ids "$1"
}

move_into_train() {
    mkdir images/train labels/train
    mv images/*.png images/train
    mv labels/*.txt labels/train
}

@test "a folder with no box files empties no labels below it, also with --force" {
    move_into_train
    local command=(resize images/train --scale 2 -o out/ --rects labels --rects-out labels/train/)
    refuses 1 "has no box files, so nothing was written" "${command[@]}"
    refuses 1 "add -r" "${command[@]}" --force
    refuses 1 "has no box files" grouprects labels --images images/train --nms 1 -o labels/train/ --force
    exits_with 0 ncvtool "${command[@]}" --force -r
    equals "$(<labels/train/a.txt)" "0 0.5 0.4 0.5 0.4"
}

@test "label files deep below a folder of boxes are files that the run reads" {
    move_into_train
    cp labels/train/a.txt labels/a.txt
    local command=(resize images/train --scale 2 -o out/ --rects labels --rects-out labels/train/)
    refuses 1 "--force" "${command[@]}"
    refuses 1 "labels/train/b.txt: this file would be emptied" "${command[@]}" --force
}

@test "a file with no entries writes nothing, but an image with no boxes is an entry" {
    echo '{"images": [], "annotations": []}' >none.json
    touch none.txt
    refuses 1 "names no images" resize images --scale 2 -o out/ --rects none.json --rects-out labels/
    refuses 1 "names no images" resize images --scale 2 -o out/ --rects none.txt --rects-out coco.json
    refuses 1 "names no images" grouprects none.json --nms 1 -o coco.json
    exits_with 0 ncvtool grouprects none.txt
    echo '{"images": [{"id": 1, "file_name": "a.png"}], "annotations": []}' >bare.json
    exits_with 0 ncvtool resize images/a.png --scale 2 -o out/ --rects bare.json --rects-out new/
    [[ -f new/a.txt && ! -s new/a.txt ]]
}

@test "every list that a data.yaml names is a file that the run reads" {
    echo ./images/a.png | tee val.txt train.txt >more.txt
    printf 'train: [train.txt, more.txt]\nval: val.txt\nnames: [cat]\n' >data.yaml
    refuses 1 "--force" grouprects data.yaml --nms 1 --to csv -o val.txt
    refuses 1 "--force" grouprects data.yaml --split val --nms 1 --to csv -o more.txt
    refuses 1 "--force" drawrects images/a.png data.yaml --format png -o train.txt
    refuses 1 "--force" grouprects boxes.csv --names data.yaml --nms 1 --to csv -o val.txt
    exits_with 0 ncvtool grouprects data.yaml --split val --nms 1 --to csv -o val.txt --force
    equals "$(<val.txt)" $'x,y,w,h,file,class\n10,4,20,8,a.png,cat'
}

@test "images of one split that share a name are written with their paths" {
    mkdir one two
    cp -r images labels one
    cp -r images labels two
    printf 'train: [one/images, two/images]\nval: images\nnames: [cat]\n' >data.yaml
    exits_with 0 ncvtool grouprects data.yaml --split train --nms 1 --to coco
    equals "$(json '[.images[0, 3].file_name]')" '["one/images/a.png","two/images/a.png"]'
    exits_with 0 ncvtool grouprects data.yaml --split val --nms 1 --to coco
    equals "$(json '.images[0].file_name')" a.png
}

@test "COCO and YOLO output need a way of grouping, and the advice keeps every box" {
    refuses 2 "use convertrects to keep all" grouprects coco.json --to yolo -o new/
    refuses 2 "convertrects" grouprects coco.json -o new/
    refuses 2 "convertrects" grouprects coco.json --to coco
    refuses 2 "convertrects" grouprects coco.json -o coco.json --force
    exits_with 0 ncvtool convertrects coco.json --to yolo -o new/
    equals "$(cat new/{a,b,c}.txt)" $'0 0.5 0.4 0.5 0.4\n1 0.5 0.4 0.5 0.4\n0 0.5 0.4 0.5 0.4'
    exits_with 0 ncvtool grouprects coco.json --to coco --min-neighbors 1
    equals "$(json .annotations)" "[]"
}

@test "COCO rewritten in place keeps the entries of images that failed or were not named" {
    echo damaged >images/b.png
    exits_with 1 ncvtool resize images/{a,b}.png --scale 0.5 -o out/ --rects coco.json --rects-out coco.json --force
    keeps_the_text_of_b coco.json
    equals "$(joined coco.json)" "a.png:cat:5,2,10,4 b.png:dog:10,4,20,8 c.png:cat:10,4,20,8"
    equals "$(jq -c '[.info, .licenses, .categories[0].supercategory]' coco.json)" '[{"year":2020},[{"id":7}],"pet"]'
    equals "$(jq -c '.images[] | select(.file_name == "a.png") | [.id, .width]' coco.json)" "[11,20]"
}

@test "tiles added to a COCO file in place get ids that no kept entry has" {
    exits_with 0 ncvtool crop images/a.png --grid 20x20 -o out/ --rects coco.json --rects-out coco.json --force
    keeps_the_text_of_b coco.json
    equals "$(joined coco.json)" \
        "a_0_0.png:cat:10,4,10,8 a_20_0.png:cat:0,4,10,8 b.png:dog:10,4,20,8 c.png:cat:10,4,20,8"
}

@test "shards that rewrite one COCO file in turn each keep the entries of the others" {
    local shard
    for shard in 0 1 2 3; do
        ln -s coco.json part$shard.json
        exits_with 0 ncvtool resize images --scale 0.5 -o out/ --rects coco.json \
            --rects-out 'part{shard}.json' --shard $shard/4 --force
    done
    has_distinct_ids coco.json
    equals "$(joined coco.json)" "a.png:cat:5,2,10,4 b.png:dog:5,2,10,4 c.png:cat:5,2,10,4"
}

@test "grouprects over its own COCO file keeps the images that --images lacks" {
    rm images/b.png
    exits_with 0 ncvtool grouprects coco.json --images images --nms 1 -o coco.json --force
    keeps_the_text_of_b coco.json
    equals "$(joined coco.json)" "a.png:cat:10,4,20,8 b.png:dog:10,4,20,8 c.png:cat:10,4,20,8"
}

@test "rewriting in place keeps ids that are strings, and adds a category that is missing" {
    printf '\xef\xbb\xbf%s' '{"images": [{"id": "1", "file_name": "a.png"}, {"id": "x", "file_name": "b.png"}],
        "categories": [{"id": "1", "name": "cat"}], "annotations": [
        {"id": 1, "image_id": "1", "category_id": "1", "bbox": [2, 2, 2, 2]}, {"id": 2, "image_id": "1", "bbox": [4, 4, 4, 4]},
        {"id": 3, "image_id": "x", "category_id": "1", "bbox": [2, 2, 2, 2]}]}' >text.json
    exits_with 0 ncvtool resize images/a.png --scale 0.5 -o out/ --rects text.json --rects-out text.json --force
    equals "$(joined text.json)" "a.png:cat:1,1,1,1 a.png:object:2,2,2,2 b.png:cat:2,2,2,2"
    jq 'del(.categories)' coco.json >bare.json
    exits_with 0 ncvtool resize images/a.png --scale 0.5 -o out/ --rects bare.json --rects-out bare.json --force
    equals "$(joined bare.json)" "a.png:4:5,2,10,4 b.png:9:10,4,20,8 c.png:4:10,4,20,8"
}

@test "a result never takes the name of an entry that is kept" {
    cp coco.json before.json
    exits_with 1 ncvtool resize images/a.png --scale 2 -o b.png --rects coco.json --rects-out coco.json --force
    contains "$stderr" "b.png has the name of another image"
    cmp coco.json before.json
}

@test "a file that cannot keep entries is rewritten in place only if every image has a result" {
    refuses 1 "would lose the entry of" resize images/a.png --scale 2 -o out/ --rects boxes.csv --rects-out boxes.csv --force
    cp boxes.csv before.csv
    mv images/b.png .
    refuses 1 "would lose the entry of b.png" grouprects boxes.csv --images images --nms 1 -o boxes.csv --force
    echo damaged >images/b.png
    exits_with 1 ncvtool resize images --scale 2 -o out/ --rects boxes.csv --rects-out boxes.csv --force
    contains "$stderr" "would lose the entry of b.png"
    cmp boxes.csv before.csv
    mv b.png images
    exits_with 0 ncvtool resize images --scale 2 -o out/ --rects boxes.csv --rects-out boxes.csv --force
    equals "$(sed -n 3p boxes.csv)" 20,8,40,16,b.png,cat
}

@test "results, and COCO that is keyed by id, keep the entries of other images in place" {
    jq '[.annotations[] | {file_name: "abc"[.id - 1:.id], bbox} | .file_name += ".png"]' coco.json >results.json
    jq '.images |= INDEX(.id)' coco.json >keyed.json
    local file
    for file in results.json keyed.json; do
        exits_with 0 ncvtool resize images/a.png --scale 2 -o out/ --rects $file --rects-out $file --force
    done
    equals "$(jq -c 'sort_by(.file_name) | map(.bbox[0])' results.json)" "[20,10,10]"
    equals "$(joined keyed.json)" "a.png:cat:20,8,40,16 b.png:dog:10,4,20,8 c.png:cat:10,4,20,8"
}

@test "the same command does not move boxes that it rewrote in place a second time" {
    needs_marks
    local boxes
    cp -r labels old
    for boxes in labels/ boxes.csv coco.json; do
        local flip=(transpose images --mode flip-v -o out/ --rects "$boxes" --rects-out "$boxes" --force)
        exits_with 0 ncvtool "${flip[@]}"
        refuses 1 "would be moved twice" "${flip[@]}"
    done
    equals "$(<labels/a.txt)" "0 0.5 0.6 0.5 0.4"
    # The results fit the new boxes, and the images fit the old ones again.
    exits_with 0 ncvtool transpose out --mode flip-v -o back/ --rects labels --rects-out labels/ --force
    diff -r old labels
    cp old/* labels
    exits_with 0 ncvtool transpose images --mode flip-v -o out/ --rects labels --rects-out labels/ --force
    # Scaling leaves fractions as they are, so it may be repeated.
    for boxes in 1 2; do
        exits_with 0 ncvtool resize images --scale 2 -o large/ --rects old --rects-out old/ --force
    done
}

@test "YOLO rewritten in place keeps the files of images that failed or were not named" {
    echo damaged >images/b.png
    exits_with 1 ncvtool resize images/{a,b}.png --letterbox 40x40 -o out/ --rects labels --rects-out labels/ --force
    equals "$(cat labels/{a,b,c}.txt)" $'0 0.5 0.45 0.5 0.2\n0 0.5 0.4 0.5 0.4\n0 0.5 0.4 0.5 0.4'
}

@test "images and their boxes are not both replaced in one run, and the advice works" {
    local resize=(resize images --letterbox 40x40 --force)
    printf 'train: images\nnames: [cat]\n' >data.yaml
    refuses 2 "-o new/images/ --rects-out new/labels/" "${resize[@]}" -o images/ --rects labels --rects-out labels/
    refuses 2 "before its boxes" "${resize[@]}" -o '{dir}/{stem}.{ext}' --rects data.yaml --rects-out ./labels
    refuses 2 "before its boxes" "${resize[@]}" -o images/ --format png --rects coco.json --rects-out coco.json
    refuses 2 "before its boxes" drawrects images/a.png boxes.csv -o images/a.png --rects-out boxes.csv --force
    exits_with 0 ncvtool "${resize[@]}" --rects labels -o new/images/ --rects-out new/labels/
    has_shape new/images/a.png 40x40x3 u8
    equals "$(<new/labels/a.txt)" "0 0.5 0.45 0.5 0.2"
    # Results in another format stand beside the images.
    exits_with 0 ncvtool "${resize[@]}" -o images/ --format jpg --rects labels --rects-out labels/
}

@test "every box output is tried before the first image is touched" {
    local resize=(resize images --scale 2 -o out/)
    mkdir -p new/c.txt other/classes.txt
    printf 'train: images\nnames: [cat]\n' >data.yaml
    refuses 1 "new/c.txt: cannot write: a folder" "${resize[@]}" --rects labels --rects-out new/
    refuses 1 "other/classes.txt: cannot write: a folder" "${resize[@]}" --rects coco.json --rects-out other/
    refuses 1 "labels/a.txt: the output would replace" "${resize[@]}" --rects data.yaml --rects-out labels/
    [[ ! -e out ]]
}

@test "no label file is written if one cannot be" {
    mkdir -p new/{c,c_20_0}.txt
    refuses 1 "new/c.txt" grouprects coco.json --nms 1 -o new/
    exits_with 1 ncvtool crop images --grid 20x20 -o out/ --rects coco.json --rects-out new/
    equals "$(find new -type f)" ""
}

@test "an image of another size than stated fails where its boxes are written, in every format" {
    local file
    ncvtool fill --size 80x40 --value 9,9,9 -o images/a.png -q
    printf 'file,xmin,ymin,xmax,ymax,width,height\na.png,1,1,9,9,40,20\n' >sizes.csv
    echo '<annotation><filename>a.png</filename><size><width>40</width><height>20</height></size><object><name>cat</name>
        <bndbox><xmin>1</xmin><ymin>1</ymin><xmax>9</xmax><ymax>9</ymax></bndbox></object></annotation>' >voc.xml
    echo '{"imagePath": "a.png", "imageWidth": 40, "imageHeight": 20,
        "shapes": [{"label": "cat", "shape_type": "rectangle", "points": [[1, 1], [9, 9]]}]}' >labelme.json
    for file in coco.json sizes.csv voc.xml labelme.json; do
        refuses 1 "is 80x40 but $file says 40x20" resize images/a.png --scale 2 -o out/ --rects $file --rects-out o.json
        refuses 1 "is 80x40 but $file says 40x20" grouprects $file --images images --nms 1 -o o.json
    done
    exits_with 1 ncvtool drawrects images coco.json -o out/ --rects-out o.json
    equals "$(joined o.json)" "b.png:dog:10,4,20,8 c.png:cat:10,4,20,8"
    succeeds drawrects images/a.png coco.json -o drawn.png
    warns "says 40x20"
    # pandas writes NaN for a size that it does not know.
    sed -i 's/"width": 40/"width": NaN/' coco.json
    exits_with 0 ncvtool grouprects coco.json --images images --nms 1 -o o.json
}

@test "sides that EXIF has swapped are called that, with advice that works" {
    ncvtool convert images/a.png -o plain.jpg -q
    rm images/*
    # An EXIF segment whose one tag is orientation 6.
    {
        printf '\xff\xd8\xff\xe1\0\x22Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0'
        tail -c +3 plain.jpg
    } >images/a.jpg
    local resize=(resize images --scale 0.5 -o out/ --rects coco.json --rects-out o.json)
    refuses 1 "merely swapped, as an EXIF rotation" "${resize[@]}"
    contains "$stderr" "add --no-auto-orient"
    refuses 1 "leave out --images" grouprects coco.json --images images --nms 1 -o o.json
    exits_with 0 ncvtool "${resize[@]}" --no-auto-orient
    equals "$(joined o.json)" "a.jpg:cat:5,2,10,4"
}

# Writes named.json, with a box on a.png for each name.
name_classes() {
    jq -n '$ARGS.positional | to_entries | {images: [{id: 1, file_name: "a.png", width: 40, height: 20}],
        categories: map({id: (.key + 1), name: .value}),
        annotations: map({image_id: 1, category_id: (.key + 1), bbox: [.key, 0, 1, 1]})}' --args -- "$@" >named.json
}

@test "class names come back from classes.txt as they were" {
    name_classes '#1 seed' 'a # b' 'a, b' '5 euro' 7 '"x"' 'é' '=1+1'
    exits_with 0 ncvtool grouprects named.json --nms 1 -o new/
    equals "$(head -1 new/classes.txt)" "#1 seed"
    exits_with 0 ncvtool grouprects new --images images --names new/classes.txt --nms 1 -o back.json
    equals "$(joined back.json)" "$(joined named.json)"
    printf '# comment\n#another\n#1 seed\n' >names.txt
    exits_with 0 ncvtool grouprects labels/a.txt --size 40x20 --names names.txt --nms 1
    equals "${output##*,}" "#1 seed"
}

@test "a class name that would come back as another is refused before any image is written" {
    local name
    for name in '#tag' '# x' $'two\nlines' 'names: x' 'a = b' '- x' '{x}' $'\xef\xbb\xbfx'; do
        name_classes "$name" zebra
        refuses 1 "would not be read back" grouprects named.json --nms 1 -o new/
        refuses 1 "would not be read back" resize images --scale 2 -o out/ --rects named.json --rects-out new/
    done
    name_classes ant 'a = b'
    refuses 1 "the class name 'a = b'" grouprects named.json --nms 1 -o new/
    name_classes '1 euro' '2 euro' '3 euro'
    refuses 1 "the class name '1 euro'" grouprects named.json --nms 1 -o new/
    exits_with 0 ncvtool grouprects named.json --nms 1 -o named.csv
}

@test "classes.txt holds every name, also when --names read it or an image is called classes" {
    mkdir new
    printf 'bird\ncat\n' >new/classes.txt
    refuses 1 "'dog' is not among those" grouprects coco.json --names new/classes.txt --nms 1 -o new/ --force
    echo dog >>new/classes.txt
    exits_with 0 ncvtool grouprects coco.json --names new/classes.txt --nms 1 -o new/
    equals "$(cat new/{classes,b}.txt)" $'bird\ncat\ndog\n2 0.5 0.4 0.5 0.4'
    sed -i s/b.png/classes.png/ coco.json
    refuses 1 "would share this file" grouprects coco.json --nms 1 -o other/
    refuses 1 "would share this file" grouprects coco.json --nms 1 -o new/ --force
}

@test "a viewer page has Leaflet's licence in one comment" {
    exits_with 0 ncvtool pyramid images/a.png -o a.dzi --viewer
    local comment
    comment=$(sed -n '/^<!--$/,/^-->$/p' a.html | sed '1d;$d')
    contains "$comment" "Vladimir Agafonkin"
    contains "$comment" "Redistributions in binary form must reproduce"
    lacks "$comment" "--"
}
