#!/usr/bin/env bats
# --then and --rects-out. tests/crosscheck/chains.py has the outside judges.
load helpers

setup() {
    enter_empty_folder
    mkdir in
    make_image in/a.npy 40x20x1 u8 {1..50}
    cp in/a.npy in/b.npy
    printf 'file,x,y,w,h,class,score,track\na.npy,1.5,2,10,8,=cat,0.25,7\nb.npy,30,0,20,10,dog,,\n' >boxes.csv
}

@test "chains: a step changes its own copy of tiles that overlap" {
    make_image row.npy 3x1x1 u8 1 2 3
    succeeds crop row.npy --grid 2x2 --overlap 1 --then fill --rect 1,0,1,1 --value 9
    has_samples row_0_0.npy 1 9
    has_samples row_1_0.npy 2 9
}

@test "chains: a batch has the CPU's bytes and boxes, whole or in strips" {
    local steps=(crop in --grid 16x16 --then resize --letterbox 24x30 --then drawrects boxes.csv --format jpg)
    ncvtool "${steps[@]}" -o cpu/ --rects-out cpu/boxes.json --device cpu --jobs 1
    succeeds "${steps[@]}" -o whole/ --rects-out whole/boxes.json --verify
    NCVTOOL_STRIP_ROWS=7 succeeds "${steps[@]}" -o strips/ --rects-out strips/boxes.json
    diff -r cpu whole
    diff -r cpu strips
}

@test "chains: steps before tiles give what their result would" {
    ncvtool drawrects in/a.npy boxes.csv -o a.npy --device cpu
    ncvtool pyramid a.npy -o cpu/a.dzi --tile 16 --subsampling 444 --device cpu
    NCVTOOL_STRIP_ROWS=3 succeeds drawrects in/a.npy boxes.csv --then pyramid -o strips/a.dzi --tile 16 --verify
    succeeds transpose a.npy --then transpose --then pyramid -o whole/a.dzi --tile 16 --subsampling 444 --verify
    diff -r cpu strips
    diff -r cpu whole
}

@test "chains: a new image goes down a chain" {
    echo "0 0.25 0.5 0.5 1" >yolo.txt
    succeeds fill --size 4x1 --value 1 --then drawrects yolo.txt --color 5 --no-labels -o out.npy
    has_samples out.npy 5 5 1 1
}

# bats test_tags=once
@test "chains: inputs and common options go anywhere" {
    exits_with 0 ncvtool --format png resize in/a.npy --fit 10 --then transpose in/b.npy
    equals "$output" $'a_transpose.png\nb_transpose.png'
}

# bats test_tags=once
@test "chains: messages and help know the step" {
    fails 2 "step 2, crop: --fit is an option of resize" resize in --then crop --fit 3
    fails 2 "step 1, resize: --fit takes" resize in --fit x --then crop --center 2x2
    fails 2 "pyramid can only be the last step" pyramid in --then crop --center 2x2
    fails 2 "cannot be a step" transpose in --then info
    fails 2 "did you mean 'crop'" transpose in --then corp
    fails 2 "takes no input" transpose in --then fill --size 2x2 --value 0
    fails 2 "an earlier step gives several" crop in --grid 9x9 --then pyramid --layout dzi
    fails 2 "put it in the step that reads them" transpose in --names x --then drawrects boxes.csv
    fails 1 "covers no pixel" resize in/a.npy --fit 4 --then crop --rect 9,0,2,2
    contains "$(ncvtool resize --then crop --help)" "Usage: ncvtool crop"
    contains "$(ncvtool resize --help --then crop)" "Usage: ncvtool resize"
}

# bats test_tags=once
@test "chains: boxes keep their fractions, class, score and track in each format" {
    for written in out.csv out.json labels; do
        ncvtool resize in --scale 0.5 -o out/ --rects boxes.csv --rects-out "$written"
    done
    equals "$(<out.csv)" $'x,y,w,h,file,class,score,track\n0.75,1,5,4,a.npy,\'=cat,0.25,7\n15,0,10,5,b.npy,dog,,'
    equals "$(jq -c '.annotations[0], .categories' out.json)" \
        '{"id":1,"image_id":1,"category_id":1,"bbox":[0.75,1,5,4],"area":20,"iscrowd":0,"score":0.25,"track_id":7}
[{"id":1,"name":"=cat"},{"id":2,"name":"dog"}]'
    equals "$(cat labels/{a,b,classes}.txt)" $'0 0.1625 0.3 0.25 0.4 0.25 7\n1 0.875 0.25 0.25 0.5\n=cat\ndog'
}

# bats test_tags=once
@test "chains: --rects-out holds the images that are there, also after --skip-existing" {
    local line=(resize in --fit 10 -o out/ --rects boxes.csv --rects-out out.json)
    mv in/b.npy .
    echo broken >in/b.npy
    exits_with 1 ncvtool "${line[@]}"
    equals "$(jq -c '[.images[].file_name]' out.json)" '["a.npy"]'
    mv b.npy in
    exits_with 0 ncvtool "${line[@]}" --skip-existing
    equals "$output" out/b.npy
    equals "$(jq -c '[.images[].file_name, .annotations[].image_id]' out.json)" '["a.npy","b.npy",1,2]'
}

# bats test_tags=once
@test "chains: each shard writes its own boxes" {
    fails 2 "put {shard} in" transpose in -o out/ --rects boxes.csv --rects-out a.csv --shard 0/2
    for shard in 0 1; do
        ncvtool transpose in -o out/ --rects boxes.csv --rects-out 'part{shard}.csv' --shard "$shard/2"
    done
    equals "$(cat part0.csv part1.csv | grep -c png)" 2
}

# bats test_tags=once
@test "chains: --rects-out does not replace the boxes that are read" {
    fails 1 "would replace" transpose in -o out/ --rects boxes.csv --rects-out boxes.csv
    mkdir labels
    echo "0 0.5 0.5 0.5 0.5" >labels/a.txt
    fails 1 "would replace" transpose in -o out/ --rects labels --rects-out labels/
    fails 2 "takes a .json or .csv" transpose in -o out/ --rects labels --rects-out a.xml
    fails 2 "needs boxes" transpose in -o out/ --rects-out a.json
    fails 2 "is for --rects-out" transpose in -o out/ --rects labels
}
