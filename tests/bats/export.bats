#!/usr/bin/env bats
# A data.yaml goes in, and a whole set comes out.
load helpers

# add_image FOLDER NAME: an image of 40x20 with one box.
add_image() {
    mkdir -p "$1"/{images,labels}
    ncvtool fill --size 40x20 --value red -o "$1/images/$2.png" -q
    echo "1 0.25 0.5 0.5 0.5" >"$1/labels/$2.txt"
}

files_in() {
    (cd "$1" && find . -type f | sort | xargs)
}

setup() {
    enter_empty_folder
    add_image set/train a
    add_image set/valid a
    cat >set/data.yaml <<END
path: $PWD/set
train: train/images
val: valid/images
test:
names:
  0: '#hash'
  1: "no"
roboflow: {license: CC BY 4.0}
download: https://example.com/set.zip
END
}

@test "a data.yaml gives a set with the same classes, and no trace of the original's place" {
    succeeds resize set/data.yaml --letterbox 80 -o out
    equals "$(files_in out)" "./data.yaml ./images/train/a.png ./images/val/a.png ./labels/train/a.txt ./labels/val/a.txt"
    equals "$(<out/labels/val/a.txt)" "1 0.25 0.5 0.5 0.25"
    equals "$(grep -v '^#' out/data.yaml)" "train: images/train
val: images/val
names:
  0: '#hash'
  1: \"no\"
roboflow: {license: CC BY 4.0}"
    succeeds transpose out/data.yaml --mode flip-h -o again/ --rects-out again.csv
    equals "$(<again/labels/train/a.txt)" "1 0.75 0.5 0.5 0.25"
    contains "$(<again.csv)" "40,30,40,20,val/a.png,no"
    cmp out/data.yaml again/data.yaml
}

@test "splits and shards fill one set" {
    succeeds resize set/data.yaml --fit 20 -o whole/
    for split in train val; do
        succeeds resize set/data.yaml --fit 20 --split $split -o splits/
    done
    for shard in 0 1 2; do
        exits_with 0 ncvtool resize set/data.yaml --fit 20 --shard $shard/3 -o shards/
    done
    diff -r whole splits
    diff -r whole shards
}

@test "a split of several folders keeps its names apart, and its labels where a trainer looks" {
    add_image set/more a
    printf 'train: [train/images, more/images]\nval: valid\nnames: [x, y]\n' >set/data.yaml
    succeeds resize set/data.yaml --fit 20 -o out/
    equals "$(files_in out/images)" "./train/more/a.png ./train/train/a.png ./val/a.png"
    equals "$(files_in out/labels)" "./train/more/a.txt ./train/train/a.txt ./val/a.txt"
}

@test "the masks of a set may have a folder for each split" {
    ncvtool fill --size 40x20 --channels 1 --value 3 -o masks/train/a.png -q
    ncvtool fill --size 40x20 --channels 1 --value 4 -o masks/val/a.png -q
    succeeds resize set/data.yaml --size 1x1 -o out/ --masks masks --masks-out out/masks
    has_samples out/masks/train/a.png 3
    has_samples out/masks/val/a.png 4
}

@test "a template, or tiles, get only images" {
    succeeds crop set/data.yaml --each set/data.yaml -o 'crops/{split}/{class}/{stem}_{n}.png'
    equals "$(files_in crops)" "./train/no/a_0.png ./val/no/a_0.png"
    succeeds pyramid set/data.yaml --layout cog -o maps/
    equals "$(files_in maps)" "./train/a.tif ./val/a.tif"
}

@test "an export replaces no data.yaml but its own, and has none while it is unfinished" {
    fails 1 "a file that this run reads" resize set/data.yaml --fit 20 -o set/
    mkdir other
    echo "names: [mine]" >other/data.yaml
    fails 1 "another file has this name" resize set/data.yaml --fit 20 -o other/
    needs_marks
    succeeds resize set/data.yaml --fit 20 -o out/
    truncate -s 30 set/*/images/a.png
    exits_with 1 ncvtool resize set/data.yaml --fit 10 -o out/
    [[ ! -e out/data.yaml ]]
}

@test "a folder takes no set of other classes" {
    succeeds resize set/data.yaml --fit 20 --split train -o out/
    sed 's/"no"/dog/' set/data.yaml >set/other.yaml
    fails 1 "has other classes" resize set/other.yaml --fit 20 --split val -o out/
    contains "$(<out/data.yaml)" '"no"'
    succeeds resize set/other.yaml --fit 20 -o out/ --force
    contains "$(<out/data.yaml)" dog
}

@test "an image that has moved to another split does not stay in its old one" {
    add_image set/train b
    succeeds crop set/data.yaml --grid 20x20 -o out/
    exits_with 0 ncvtool crop set/data.yaml --grid 20x20 -o out/ --shard 0/2
    mv set/train/images/b.png set/valid/images
    mv set/train/labels/b.txt set/valid/labels
    fails 1 "out/images/train/b_" crop set/data.yaml --grid 20x20 -o out/
    rm out/*/train/b_*
    succeeds crop set/data.yaml --grid 20x20 -o out/
    equals "$(files_in out/images/train)" "./a_0_0.png ./a_20_0.png"
}

@test "a set is not replaced by its own results, and the advice works" {
    succeeds resize set/data.yaml --fit 20 -o out/
    fails 2 "give -o a new folder" transpose out/data.yaml --mode flip-h -o out/ --force
    succeeds transpose out/data.yaml --mode flip-h -o new/
}

@test "a data.yaml is the only input, and needs -o" {
    fails 2 "give -o a folder" resize set/data.yaml --fit 20
    fails 2 "give it no other inputs" resize set/data.yaml set/train/images --fit 20 -o out/
    fails 2 "leave out --rects" resize set/data.yaml --fit 20 -o out/ --rects set/train/labels --rects-out a.csv
    fails 2 "--split chooses" resize set/train/images --split val --fit 20 -o out/
    fails 2 "-o has {split}" resize set/train/images --fit 20 -o '{split}/{stem}.png'
}
