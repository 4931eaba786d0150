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

@test "crop: thousands of results appear together, or leave nothing behind" {
    succeeds crop "$IMAGES/pictures/rgb.png" --rect 0,0,40,30 -o picture.npy
    succeeds crop picture.npy --grid 1x1 --format npy -o whole/
    equals "$(find whole -mindepth 1 | wc -l)" 1200
    cmp <(tail -c 3 whole/picture_39_29.npy) <(tail -c 3 picture.npy)

    mkdir old
    succeeds crop picture.npy --grid 1x1 --format npy -o old/
    diff -r whole old

    # Two inputs race to make one folder.
    cp picture.npy other.npy
    succeeds crop picture.npy other.npy --grid 1x1 --format npy -j 2 -o deep/both/
    equals "$(find deep -mindepth 1 | wc -l)" 2401

    # The last name belongs to a stranger's file, which is noticed only when its turn comes.
    mkdir blocked
    echo text >blocked/picture_39_29.npy
    fails 1 "another file has this name" crop picture.npy --grid 1x1 --format npy -o blocked/
    equals "$(find blocked -mindepth 1)" blocked/picture_39_29.npy
    equals "$(find . -name '.ncvtool-*')" ""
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

@test "crop --edge drops or pads the tiles that do not fit" {
    succeeds crop in.npy --grid 2x2 --edge drop -o dropped/
    equals "$(echo dropped/*)" "dropped/in_0_0.npy dropped/in_2_0.npy"
    succeeds crop in.npy --grid 2x2 --edge pad --background 99 --verify -o padded/
    equals "$(json '[.outputs[] | [.width, .height]] | [length, unique]')" '[6,[[2,2]]]'
    has_samples padded/in_2_0.npy 2 3 7 8
    has_samples padded/in_4_0.npy 4 99 9 99
    has_samples padded/in_4_2.npy 14 99 99 99
    succeeds crop in.npy --grid 4x3 --overlap 1 --edge pad -o overlapping/
    has_samples overlapping/in_3_0.npy 3 4 0 0 8 9 0 0 13 14 0 0
    succeeds crop in.npy --grid 4x4 --edge drop -o none/
    warns "4x4 does not fit into the 5x3 image"
    equals "$(json .outputs)" "[]"
    fails 1 "padding would add class 0" crop in.npy --grid 2x2 --edge pad --categorical -o classes/
    fails 2 "--edge is for" crop in.npy --rect 0,0,1,1 --edge pad
}

@test "crop --edge gives the same tiles from strips" {
    for edge in drop pad; do
        succeeds crop "$IMAGES/pictures/rgb.png" --grid 23x17 --overlap 3 --edge $edge -o "whole-$edge/"
        NCVTOOL_STRIP_ROWS=8 succeeds crop "$IMAGES/pictures/rgb.png" --grid 23x17 --overlap 3 \
            --edge $edge --verify -o "strips-$edge/"
        equals "$(json .streamed)" true
        same_folder "whole-$edge" "strips-$edge"
    done
}

@test "crop --center --edge pad has its full size, and its boxes move with the picture" {
    echo "0 1 2 2" >boxes.txt
    succeeds crop in.npy --center 3x6 --edge pad --background 99 -o out.npy --rects boxes.txt --rects-out out.csv
    has_samples out.npy 99 99 99 1 2 3 6 7 8 11 12 13 99 99 99 99 99 99
    contains "$(<out.csv)" "0,2,1,2,out.npy"
}

@test "a random crop or flip depends on the seed, the step and the input's name alone" {
    mkdir set
    for name in {a..p}; do
        cp in.npy "set/$name.npy"
    done
    local steps=(--random 2x2 --then transpose --mode flip-h --chance 0.5)
    succeeds crop set/ "${steps[@]}" -o all/
    (($(cksum all/* | cut -d' ' -f1 | sort -u | wc -l) > 4))
    for shard in 0 1; do
        succeeds crop ./set/*.npy "${steps[@]}" --seed 0 --shard $shard/2 -j1 -o shards/
    done
    diff -r all shards
    succeeds crop set/ "${steps[@]}" --seed 1 -o other/
    exits_with 1 diff -r all other
    succeeds transpose set/ --mode flip-h --chance 0.5 --then transpose --mode flip-h --chance 0.5 -o twice/
    exits_with 1 diff -r set twice
    succeeds transpose set/ --chance 0 -o never/
    has_samples never/a.png {0..14}
}

@test "--skip-existing does again what another seed has drawn" {
    needs_marks
    mkdir set
    for name in {a..p}; do
        cp in.npy "set/$name.npy"
    done
    succeeds transpose set/ --mode flip-h --chance 0.5 -o out/
    succeeds transpose set/ --mode flip-h --chance 0.5 --seed 1 --skip-existing -o out/
    succeeds transpose set/ --mode flip-h --chance 0.5 --seed 1 -o fresh/
    diff -r fresh out
}

@test "ranges and probabilities that make no sense are wrong usage" {
    for range in 0.5 0,1 0.6,0.5 0.5,1.5 nan,1 0.5,1x; do
        fails 2 "--random-area takes two shares" crop in.npy --random-area $range
    done
    fails 2 "--random-aspect takes two ratios" crop in.npy --random-area 0.5,1 --random-aspect 1,inf
    fails 2 "--random-aspect is for --random-area" crop in.npy --random 1x1 --random-aspect 1,2
    fails 2 "a probability from 0 to 1" transpose in.npy --chance 1.5
}
