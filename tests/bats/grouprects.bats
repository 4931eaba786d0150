#!/usr/bin/env bats
# bats file_tags=once
load helpers

# groups_to ROWS OPTION...: the rows, joined by spaces, that standard input is grouped to.
groups_to() {
    exits_with 0 ncvtool grouprects - "${@:2}"
    equals "$(tail -n +2 <<<"$output" | paste -sd ' ')" "$1"
}

times_over() {
    yes "$2" | head -"$1"
}

@test "keeps clusters of more than N, in the order of their first members" {
    printf '100 0 20 20\n0 0 20 20\n50 50 5 5\n2 0 20 20\n101 1 22 20\n102 2 21 20\n' >rects.txt
    groups_to "101,1,21,20,3 1,0,20,20,2" <rects.txt
    equals "${output%%$'\n'*}" "x,y,w,h,members"
    groups_to "101,1,21,20,3" --min-neighbors 2 <rects.txt
    groups_to "" --min-neighbors 3 <rects.txt
}

@test "N of 0 changes nothing" {
    groups_to "1,2,3,4,1 1,2,3,4,1" --min-neighbors 0 <<<$'1 2 3 4\n1 2 3 4'
}

@test "edges may differ by eps times the mean of the lesser sides, and no more" {
    groups_to "2,0,20,20,2" <<<$'0 0 20 20\n4 0 20 20'
    groups_to "" <<<$'0 0 20 20\n5 0 20 20'
    groups_to "2,0,20,20,2" --eps 0.25 <<<$'0 0 20 20\n5 0 20 20' # 2.5 goes to the even side
}

@test "boxes are linked through others" {
    groups_to "4,0,20,20,3" <<<$'0 0 20 20\n8 0 20 20\n4 0 20 20'
}

@test "a cluster inside a stronger one is dropped, and so is a weak one inside any" {
    groups_to "0,0,99,99,4" < <(times_over 4 '0 0 99 99' && times_over 3 '9 9 9 9')
    groups_to "0,0,99,99,3 9,9,9,9,3" < <(times_over 3 '0 0 99 99' && times_over 3 '9 9 9 9')
    groups_to "0,0,99,99,2" < <(times_over 2 '0 0 99 99' && times_over 2 '9 9 9 9')
}

@test "a dropped cluster still drops others" {
    groups_to "0,0,100,100,6" < <(times_over 6 '0 0 100 100' && times_over 5 '70 0 50 50' &&
        times_over 4 '120 0 10 10')
}

@test "groups within each image and class, and keeps the best score" {
    printf '%s\n' file,class,score,x,y,w,h a.png,cat,0.5,0,0,9,9 a.png,dog,0.99,0,0,9,9 \
        b.png,cat,0.98,0,0,9,9 a.png,cat,0.75,0,0,9,9 a.png,cat,,0,0,9,9 >rects.csv
    groups_to "0,0,9,9,3,a.png,cat,0.75" <rects.csv
    equals "${output%%$'\n'*}" "x,y,w,h,members,file,class,score"
}

@test "200,000 copies of one box are not compared pair by pair" {
    groups_to "0,0,64,64,200000" < <(times_over 200000 '0 0 64 64')
}

@test "fractions need a size" {
    echo '0 0.5 0.5 0.2 0.4' >yolo.txt
    fails 2 "--size WxH" grouprects yolo.txt
    groups_to "40,15,20,20,1,0" --size 100x50 --min-neighbors 0 <yolo.txt
}

@test "drawrects reads what it prints, ids and quotes included" {
    make_image 007.npy 60x40x3 u8 0
    echo '[{"image_id": 7, "category_id": "a, \"b\"", "bbox": [5, 20, 9, 9]},
           {"image_id": 7, "category_id": "a, \"b\"", "bbox": [6, 20, 9, 9], "score": 0.5}]' >r.json
    ncvtool grouprects r.json >groups.csv
    succeeds drawrects 007.npy groups.csv -o printed.npy
    succeeds drawrects 007.npy r.json --group 1 -o direct.npy
    cmp printed.npy direct.npy
    exits_with 1 cmp -s printed.npy 007.npy
}

@test "a folder becomes one table, and a bad file costs only itself" {
    mkdir -p labels/night
    times_over 2 '1 2 3 4' | tee labels/a.txt >labels/night/c.txt
    echo '1 2 3' >labels/b.txt
    exits_with 1 ncvtool grouprects -r labels
    equals "$output" $'x,y,w,h,members,file\n1,2,3,4,2,a\n1,2,3,4,2,night/c'
    contains "$stderr" "labels/b.txt:1: this row has 3 values"
}

@test "wrong usage" {
    fails 2 "one file or folder" grouprects
    fails 2 "--eps is negative" grouprects - --eps -1
    fails 2 "--min-neighbors" grouprects - --min-neighbors -1
}

@test "a full disk is an error" {
    echo '1 2 3 4' >rects.txt
    exits_with 1 sh -c 'ncvtool grouprects rects.txt >/dev/full'
    contains "$stderr" "No space"
}
