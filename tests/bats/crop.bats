#!/usr/bin/env bats
load helpers

setup() {
    enter_empty_folder
    make_image in.npy 5x3x1 u8 {0..14}
}

@test "crop clips a rectangle, and leaves a centre's odd pixel right or below" {
    succeeds crop in.npy --rect 3,-1,9,3 -o out.npy
    has_samples out.npy 3 4 8 9
    succeeds crop in.npy --center 2x2 -o out.npy
    has_samples out.npy 1 2 6 7
    succeeds crop in.npy --center 1x9 -o out.npy
    has_samples out.npy 2 7 12
}

@test "crop takes every type and channel count" {
    succeeds crop "$IMAGES/formats" --grid 9x9 --verify -o out/
    warns_of_nothing
}

@test "crop --grid moves the last tile back to the edge" {
    succeeds crop in.npy --grid 2x2
    equals "$(json '[.outputs[].path] | join(" ")')" \
        "in_0_0.npy in_2_0.npy in_3_0.npy in_0_1.npy in_2_1.npy in_3_1.npy"
    has_samples in_3_1.npy 8 9 13 14
    succeeds crop in.npy --grid 4x9 --overlap 3 -o 'tile{n}.npy'
    equals "$(json '[.outputs[] | [.path, .width, .height]]')" '[["tile0.npy",4,3],["tile1.npy",4,3]]'
}

@test "crop --each keeps the numbers of the boxes, and warns of one outside" {
    printf '1 1 2 1\n50 50 2 2\n4 2 1 1\n' >boxes.txt
    succeeds crop in.npy --each boxes.txt --margin 1
    warns "box 1 is empty or outside"
    has_samples in_0.npy {0..14}
    has_samples in_2.npy 8 9 13 14
}

@test "crop gives many hundreds of results, with the CPU's bytes" {
    ncvtool crop "$IMAGES/pictures/rgb.png" --grid 2x1 -o cpu/ --format jpg --device cpu >/dev/null
    succeeds crop "$IMAGES/pictures/rgb.png" --grid 2x1 -o ours/ --format jpg
    (($(json '.outputs | length') > 600))
    diff -r cpu ours
}

# bats test_tags=once
@test "crop: a class never adds or leaves a folder" {
    printf 'x,y,w,h,class\n0,0,2,2,../up\n0,0,2,2,..\n0,0,2,2,\n0,0,2,2,{n} é\n' >boxes.csv
    exits_with 0 ncvtool crop in.npy --each boxes.csv -o 'out/{class}/{stem}.png'
    equals "$output" $'out/_._up/in_0.png\nout/_./in_1.png\nout/unlabelled/in_2.png\nout/{n} é/in_3.png'
}

# bats test_tags=once
@test "crop: results of two inputs never share a name" {
    cp in.npy in_a.npy
    printf 'file,x,y,w,h,class\nin.npy,0,0,2,2,a_b\nin_a.npy,1,1,2,2,b\n' >boxes.csv
    exits_with 1 ncvtool crop in.npy in_a.npy --each boxes.csv -o 'out/{stem}_{class}_{n}.npy' -j 1
    contains "$stderr" "is the name of a result of in.npy too"
    has_samples out/in_a_b_0.npy 0 1 5 6
    fails 2 "would share an output" crop in.npy in_a.npy --each boxes.csv -o '{class}/{n}.npy'
}

# bats test_tags=once
@test "crop never replaces an input that has a result's name" {
    make_image in_0.npy 2x2x1 u8 77
    echo "0 0 2 2" >boxes.txt
    exits_with 1 ncvtool crop . --each boxes.txt
    contains "$stderr" "would replace a file that this run reads"
    has_samples in_0.npy 77 77 77 77
}

# bats test_tags=once
@test "crop refuses what gives nothing, or too much" {
    fails 2 "one of --rect" crop in.npy
    fails 2 "is empty" crop in.npy --rect 1,1,0,2
    fails 1 "covers no pixel" crop in.npy --rect 5,0,2,2
    fails 2 "less than the sides" crop in.npy --grid 2x3 --overlap 2
    fails 2 "--margin is for --each" crop in.npy --grid 2x3 --margin 2
    fails 2 "only the results of crop --each" crop in.npy --grid 2x3 -o '{class}.png'
    make_image big.npy 1100x1100x1 u8 0
    fails 1 "more than the limit" crop big.npy --grid 1x1
}
