#!/usr/bin/env bats
# Tars and zips as inputs, and tars and stacks as outputs.
load helpers

# sample KEY VALUE: an image of 4x2 whose samples start at VALUE, with a class and a JSON file.
sample() {
    mkdir -p "members/$(dirname "$1")"
    make_image image.npy 4x2x1 u8 $(seq "$2" $(($2 + 7)))
    ncvtool convert image.npy -o "members/$1.png" -q
    echo "$2" >"members/$1.cls"
    echo '{"width": 4, "height":2, "inner": {"width": 9}, "text": "\"height\": 1"}' >"members/$1.json"
    rm image.npy
}

# pack ARCHIVE KEY...: the samples in this order.
pack() {
    local key names=()
    for key in "${@:2}"; do
        names+=("$key".{cls,png,json})
    done
    tar -caf "$1" -C members "${names[@]}"
}

listing() {
    tar -tf "$1" | xargs
}

setup() {
    enter_empty_folder
    sample b 10
    sample deep/a 20
    sample c 30
    pack one.tar b deep/a
    pack two.tar c
}

@test "an archive stands for its images, in stored order, whatever its compression" {
    pack one.tar.gz b deep/a
    for archive in one.tar one.tar.gz; do
        succeeds transpose $archive --mode flip-v -o "out-$archive/"
        equals "$(json .input | xargs)" "$archive/b.png $archive/deep/a.png"
        has_samples "out-$archive/deep/a.png" 24 25 26 27 20 21 22 23
        # shellcheck disable=SC2002 # a pipe cannot seek
        cat $archive | ncvtool transpose - --mode flip-v -o piped/
        diff -r "out-$archive" piped
        rm -r piped
    done
    contains "$(ncvtool info --check one.tar)" "one.tar/deep/a.png"
    exits_with 1 ncvtool convert . -o none/
    contains "$stderr" "no images in this folder"
}

@test "a tar gets each sample with its other members, a true size, and the same bytes on every run" {
    succeeds resize one.tar two.tar --scale 2 -o all.tar
    equals "$(listing all.tar)" "b.png b.cls b.json deep/a.png deep/a.cls deep/a.json c.png c.cls c.json"
    equals "$(tar -xOf all.tar c.cls)" 30
    equals "$(tar -xOf all.tar c.json)" '{"width": 8, "height":4, "inner": {"width": 9}, "text": "\"height\": 1"}'
    exits_with 0 ncvtool resize one.tar two.tar --scale 2 -j1 --device cpu -o again.tar
    equals "$output" again.tar
    cmp all.tar again.tar
}

@test "each crop is a sample of its own, and says where it was cut" {
    succeeds crop two.tar --grid 2x2 -o tiles.tar
    equals "$(json '.outputs | map([.path, .x, .y])')" '[["tiles.tar/c_0_0.png",0,0],["tiles.tar/c_2_0.png",2,0]]'
    equals "$(listing tiles.tar)" "c_0_0.png c_0_0.cls c_0_0.json c_2_0.png c_2_0.cls c_2_0.json"
    equals "$(tar -xOf tiles.tar c_2_0.json | jq -c '[.width, .x, .y]')" "[2,2,0]"
    cp members/c.png v1.2.png
    NCVTOOL_STRIP_ROWS=1 succeeds crop v1.2.png --grid 4x1 -o rows.tar
    equals "$(listing rows.tar)" "v1_2_0_0.png v1_2_0_0.json v1_2_0_1.png v1_2_0_1.json"
    equals "$(tar -xOf rows.tar v1_2_0_1.json)" '{"x": 0, "y": 1}'
    tar -xf rows.tar
    has_samples v1_2_0_1.png 34 35 36 37
}

@test "{archive} gives a tar for each, and --shard and --skip-existing go by archive" {
    exits_with 0 ncvtool resize one.tar two.tar --scale 2 -o 'out/{archive}.tar'
    equals "$output" $'out/one.tar\nout/two.tar'
    equals "$(listing out/two.tar)" "c.png c.cls c.json"
    for shard in 0 1 2; do
        exits_with 0 ncvtool resize one.tar two.tar --scale 2 --shard $shard/3 -o 'shards/{archive}.tar'
    done
    diff -r out shards
    rm out/one.tar
    exits_with 0 ncvtool resize one.tar two.tar --scale 2 --skip-existing -o 'out/{archive}.tar'
    equals "$output" out/one.tar
    fails 2 "members/b.png is not an archive" resize members/b.png --scale 2 -o '{archive}.tar'
    fails 1 "a file that this run reads" resize one.tar --scale 2 --force -o '{archive}.tar'
    needs_marks
    exits_with 0 ncvtool resize one.tar two.tar --scale 3 --skip-existing -o 'out/{archive}.tar'
    equals "$output" $'out/one.tar\nout/two.tar'
}

@test "{part} fills numbered tars, and a rerun names those that are left over" {
    exits_with 0 ncvtool convert one.tar two.tar --archive-size 2 -o 'out/s-{part}.tar'
    equals "$output" $'out/s-000000.tar\nout/s-000001.tar'
    equals "$(listing out/s-000001.tar)" "c.png c.cls c.json"
    exits_with 0 ncvtool convert one.tar --archive-size 2 -o 'out/s-{part}.tar'
    contains "$stderr" "s-000001.tar: warning: this tar is left from an earlier run"
    fails 2 "put {shard} in -o" convert one.tar --shard 0/2 -o 'out/{part}.tar'
    fails 2 "--archive-size is for a series" convert one.tar --archive-size 2 -o x.tar
    fails 2 "no other placeholder" convert one.tar -o '{stem}.tar'
    fails 2 "holds many images" convert one.tar -o x.png
    fails 2 "end -o with .tar" convert one.tar -o x.tar.gz
}

@test "shards of one archive make the whole" {
    for shard in 0 1; do
        exits_with 0 ncvtool convert one.tar two.tar --shard $shard/2 -o 'part{shard}.tar'
    done
    equals "$(cat part?.tar | tar -ti | grep png | sort | xargs)" "b.png c.png deep/a.png"
}

@test "a bad member costs only its sample" {
    truncate -s 40 members/b.png
    pack bad.tar deep/a b c
    exits_with 1 ncvtool convert bad.tar -o 'out/{archive}.tar'
    contains "$stderr" "bad.tar/b.png: "
    equals "$(listing out/bad.tar)" "deep/a.png deep/a.cls deep/a.json c.png c.cls c.json"
}

@test "an archive that is cut short or damaged is named, and leaves no tar" {
    refused() {
        exits_with 1 ncvtool convert "$1" two.tar -o 'out/{archive}.tar'
        contains "$stderr" "ncvtool: $1: "
        contains "$stderr" "$2"
        equals "$(ls -A out)" two.tar
        exits_with 1 ncvtool convert two.tar "$1" -o all.tar
        [[ ! -e all.tar ]]
    }
    for size in 700 1600 3072 6144; do
        head -c $size one.tar >cut.tar
        refused cut.tar "cut short"
    done
    head -c 3072 one.tar >holed.tar
    for size in 110K 5M; do
        truncate -s $size holed.tar
        refused holed.tar "only zeros"
    done
    cp one.tar header.tar
    printf X | dd of=header.tar bs=1 seek=3073 conv=notrunc status=none
    refused header.tar "damaged"
    gzip <one.tar >whole.gz
    head -c -4 whole.gz >cut.tgz
    refused cut.tgz "cut short"
    (head -c -8 whole.gz && printf 1234 && tail -c 4 whole.gz) >sum.tgz
    refused sum.tgz "wrong checksum"
    gzip <members/b.png >png.tgz
    refused png.tgz "holds no tar"
    : >empty.tar
    refused empty.tar "empty"
}

@test "no name, link or device leads out of the output folder" {
    ln -s /etc/passwd members/link.png
    mkfifo members/pipe.png
    tar -cPf odd.tar -C members --transform 's|^b|../b|;s|^c|/top/c|' b.png link.png pipe.png c.png ./deep/a.png
    mkdir jail
    exits_with 1 ncvtool convert odd.tar -o jail/out/
    contains "$stderr" "odd.tar/../b.png: its name leads out"
    contains "$stderr" "odd.tar/link.png: it is a link"
    contains "$stderr" "odd.tar/pipe.png: it is a link or a device"
    equals "$(find jail ! -type d | sort | xargs)" "jail/out/deep/a.png jail/out/top/c.png"
}

@test "two members never share an output" {
    cp two.tar copy.tar
    exits_with 1 ncvtool convert two.tar copy.tar -o out/
    contains "$stderr" "out/c.png is the name of a result of"
    succeeds convert two.tar copy.tar -o 'apart/{archive}/'
    equals "$(echo apart/*/*)" "apart/copy/c.png apart/two/c.png"
    fails 1 "two of its samples would have the key 'c'" convert two.tar copy.tar -o all.tar
    ncvtool convert members/c.png -o members/c.jpg
    tar -cf twins.tar -C members c.jpg c.png
    exits_with 1 ncvtool convert twins.tar -o twins-out.tar
    contains "$stderr" "twins.tar/c.png: it would share an output with c.jpg; if it is that image's mask, add --masks png"
}

@test "a lone image keeps its field, several get keys of their own, and an array goes along" {
    ncvtool convert members/b.png -o members/b.input.JPEG
    make_image members/b.emb.npy 3x1x1 f32 0.1 0.2 0.3
    for name in c.left c.right ._c; do
        cp members/c.png members/$name.png
    done
    tar -cf fields.tar -C members b.emb.npy b.input.JPEG c.left.png ._c.png c.right.png c.cls deep/a.cls
    exits_with 0 ncvtool resize fields.tar --scale 2 -o out.tar
    contains "$stderr" "1 of its members, such as deep/a.cls, belong to no image"
    equals "$(listing out.tar)" "b.input.JPEG b.emb.npy c_left.png c_left.cls c_right.png c_right.cls"
    tar -xOf out.tar b.emb.npy | cmp - members/b.emb.npy
}

@test "--masks names a field, or a folder that is matched by member" {
    cp members/b.png members/c.seg.png
    tar -cf masked.tar -C members c.png c.seg.png b.png
    exits_with 1 ncvtool crop masked.tar --rect 2,0,3,1 --masks seg.png -o out.tar
    contains "$stderr" "masked.tar/b.png: it has no mask"
    equals "$(listing out.tar)" "c.png c.seg.png c.json"
    tar -xf out.tar
    has_samples c.seg.png 12 13
    succeeds crop one.tar --rect 0,1,1,1 --masks members --masks-out masks -o out/
    has_samples masks/deep/a.png 24
    succeeds crop one.tar --rect 0,1,1,1 --masks members -o both.tar
    contains "$(listing both.tar)" "b.png b.mask.png b.cls"
}

@test "boxes and lists match by member" {
    printf 'file,x,y,w,h\ndeep/a.png,1,0,2,1\nc.png,0,1,1,1\n' >boxes.csv
    succeeds resize one.tar two.tar --scale 2 -o 'out/{archive}.tar' --rects boxes.csv --rects-out out.csv
    equals "$(<out.csv)" $'x,y,w,h,file\n2,0,4,2,one.tar/deep/a.png\n0,2,2,2,two.tar/c.png'
    succeeds drawrects one.tar two.tar boxes.csv --viewer -o seen/
    contains "$(<seen/index.html)" 'deep/a.png'
    contains "$(<seen/index.html)" '"c.png'
    printf 'c.png\none.tar/b.png\n' >list.txt
    succeeds convert one.tar two.tar --files-from list.txt -o chosen/
    equals "$(json .input | xargs)" "one.tar/b.png two.tar/c.png"
    exits_with 1 ncvtool convert one.tar/deep/a.png one.tar/z.png -o named/
    equals "$output" named/deep/a.png
    contains "$stderr" "one.tar/z.png: no archive has an image of this name"
}

@test "--stack writes one array with its names, or nothing if the results differ" {
    exits_with 0 ncvtool crop one.tar members/c.png --center 2x1 --stack -o all.npy
    equals "$output" $'all.npy\nall.txt'
    equals "$(<all.txt)" $'one.tar/b.png\none.tar/deep/a.png\nmembers/c.png'
    has_samples all.npy 11 12 21 22 31 32
    ncvtool transpose members/c.png -o tall.png
    fails 1 "is 4x2 with 1 channel of uint8, but that of tall.png is 2x4" convert one.tar tall.png --drop-fields cls,json --stack -o mixed.npy
    fails 2 "give -o a .npy file" convert one.tar --stack -o out/
}

@test "a member past the limit is refused by its header" {
    truncate -s 300M members/huge.png
    tar -cSf sparse.tar -C members huge.png
    fails 1 "huge.png has 314572800 bytes, but a member may have at most" convert sparse.tar -o out/
}

@test "a list of ARCHIVE/MEMBER chooses from all archives, but an operand takes nothing away" {
    echo one.tar/b.png >list.txt
    succeeds convert one.tar two.tar --files-from list.txt -o chosen/
    equals "$(json .input)" one.tar/b.png
    succeeds convert one.tar one.tar/b.png -o first/
    equals "$(json .input | xargs)" "one.tar/b.png one.tar/deep/a.png"
    succeeds convert one.tar/b.png one.tar -o last/
    equals "$(json .input | xargs)" "one.tar/b.png one.tar/deep/a.png"
}

@test "an image that lies apart from its other members is an error, if the run needs them" {
    for order in "b.png c.png b.cls" "b.cls c.png b.png" "b.png c.png b.png"; do
        # shellcheck disable=SC2086 # the members are words
        tar -cf apart.tar --hard-dereference -C members $order
        fails 1 "${order##* } does not follow the other members" convert apart.tar -o '{archive}-out.tar'
    done
    tar -cf apart.tar -C members b.png c.png b.cls
    succeeds convert apart.tar -o out/
    printf '%s\n' 1 0 0 -1 0 0 >members/b.pgw
    tar -rf apart.tar -C members b.pgw
    exits_with 1 ncvtool convert apart.tar -o placed/
    contains "$stderr" "b.pgw does not follow the other members"
}

@test "a key is not given twice in an archive's own tar, nor a path that is spelt in two ways" {
    for name in c.left c.right c_left; do
        cp members/c.png members/$name.png
    done
    tar -cf keys.tar -C members c.left.png c.right.png c_left.png
    exits_with 1 ncvtool convert keys.tar -o '{archive}-out.tar'
    contains "$stderr" "would have the key 'c_left'"
    [[ ! -e keys-out.tar ]]
    tar -cf spelt.tar -C members --transform 's|^b|deep/.//a|' deep/a.png c.png b.png
    exits_with 1 ncvtool convert spelt.tar -j1 -o out/
    contains "$stderr" "out/deep/a.png is the name of a result of"
    has_samples out/deep/a.png 20 21 22 23 24 25 26 27
}

@test "a sample's caption goes with each of its many views" {
    mkdir views
    echo chair >views/v.txt
    for view in {100..129}; do
        cp members/c.png "views/v.$view.png"
    done
    tar -czf views.tgz --sort=name views
    succeeds convert views.tgz -o out.tar
    equals "$(tar -tf out.tar | grep txt | xargs)" "$(echo views/v_{100..129}.txt)"
    for view in {130..399}; do
        cp members/c.png "views/v.$view.png"
    done
    tar -cf many.tar --sort=name views
    fails 1 "views/v.txt belongs to more images than a sample can hold" convert many.tar -o '{archive}-out.tar'
    tar -cf frames.tar --sort=name --exclude '*.txt' views
    exits_with 0 ncvtool convert frames.tar -o frames-out.tar
    equals "$(listing frames-out.tar)" "$(echo views/v_{100..399}.png)"
}

@test "a crop keeps the x and y that its JSON had, and JSON that cannot be made true earns a warning" {
    echo '{"x": 512, "y": "cat"}' >members/c.json
    pack placed.tar c
    succeeds crop placed.tar --rect 1,1,3,1 -o once.tar
    succeeds crop once.tar --rect 2,0,1,1 -o twice.tar
    equals "$(tar -xOf once.tar c.json)" '{"x": 1, "y": 1, "original_x": 512, "original_y": "cat"}'
    equals "$(tar -xOf twice.tar c.json)" '{"x": 2, "y": 0, "original_x": 512, "original_y": "cat"}'
    echo '{"width": 4,}' >members/c.json
    pack broken.tar c
    succeeds resize broken.tar --scale 2 -o out.tar
    warns "its .json is not one JSON object"
}

@test "--skip-existing trusts a tar that lacks a bad member, but not one that memory was short for" {
    needs_marks
    ncvtool fill --size 3000x3000 --channels 3 --value 9 -o members/large.png
    echo "no picture" >members/bad.png
    tar -cf mixed.tar -C members bad.png large.png c.png
    local run=(ncvtool transpose mixed.tar --skip-existing -j1 -o 'out/{archive}.tar')
    exits_with 1 "${run[@]}" --max-memory 16M
    equals "$(listing out/mixed.tar)" c.png
    exits_with 1 "${run[@]}"
    equals "$(listing out/mixed.tar)" "large.png c.png"
    exits_with 0 "${run[@]}"
    equals "$output" ""
    exits_with 1 ncvtool convert members/{bad,c}.png -o files.tar
    cp members/{b,bad}.png
    exits_with 0 ncvtool convert members/{bad,c}.png --skip-existing -o files.tar
    equals "$(listing files.tar)" "bad.png c.png c.cls c.json"
}

@test "a tar may be padded to any usual record, and a picture that is not read is named" {
    for blocks in 1 126 2048; do
        tar -cf padded.tar -b $blocks -C members b.png
        succeeds convert padded.tar -o $blocks.tar
    done
    touch members/{README,d.jxl}
    tar -cf foreign.tar -C members README d.jxl b.png
    exits_with 0 ncvtool convert foreign.tar -o out/
    contains "$stderr" "d.jxl and the other members in its format are passed over"
}

@test "zeros among a tar's members are damage, unless they end one of several tars" {
    for key in {10..29}; do
        cp members/b.png "members/$key.png"
    done
    tar -cf whole.tar -C members {10..29}.png
    # Each member takes two blocks.
    for hole in "6 4" "6 10" "2 30" "0 6" "9 51"; do
        cp whole.tar holed.tar
        dd if=/dev/zero of=holed.tar seek="${hole% *}" count="${hole#* }" conv=notrunc status=none
        exits_with 1 ncvtool convert holed.tar -o 'out/{archive}.tar'
        contains "$stderr" "only zeros"
        exits_with 1 ncvtool convert - -o out/piped.tar < <(cat holed.tar)
        [[ ! -e out/holed.tar && ! -e out/piped.tar ]]
    done
    for blocks in 1 20 126 1000 2048; do
        tar -cf padded.tar -b $blocks -C members 10.png
        cat one.tar padded.tar two.tar >joined.tar
        gzip <joined.tar >joined.tgz
        for archive in joined.tar joined.tgz; do
            exits_with 0 ncvtool convert $archive -o all.tar
            equals "$(tar -tf all.tar | grep png | xargs)" "b.png deep/a.png 10.png c.png"
        done
        exits_with 0 ncvtool convert padded.tar -o all.tar
    done
    tar -Af one.tar two.tar
    exits_with 0 ncvtool convert one.tar -o all.tar
}

@test "--skip-existing makes a tar again that was cut short later" {
    local run=(ncvtool convert one.tar --skip-existing -o 'out/{archive}.tar')
    exits_with 0 "${run[@]}"
    cp out/one.tar whole
    for size in 1000 3072; do
        truncate -s $size out/one.tar
        exits_with 0 "${run[@]}"
        cmp whole out/one.tar
    done
}

@test "a tar replaces neither its own input nor the tar of another archive" {
    cp two.tar before
    # shellcheck disable=SC2094 # that is what has to be refused
    exits_with 1 ncvtool convert - -o two.tar --force <two.tar
    cmp before two.tar
    needs_marks
    mkdir val moved
    cp two.tar val/one.tar
    cp one.tar moved
    exits_with 0 ncvtool convert one.tar -o 'out/{archive}.tar'
    exits_with 0 ncvtool convert moved/one.tar -o 'out/{archive}.tar'
    for option in -q --skip-existing; do
        exits_with 1 ncvtool convert val/one.tar $option -o 'out/{archive}.tar'
        contains "$stderr" "made from another archive"
    done
    contains "$(listing out/one.tar)" b.png
    exits_with 0 ncvtool convert val/one.tar --force -o 'out/{archive}.tar'
    pack val/one.tar b
    exits_with 0 ncvtool convert val/one.tar -o 'out/{archive}.tar'
}

@test "an archive that is not taken as one gets advice that works" {
    mkdir web
    cp one.tar web
    cp one.tar bare
    printf '\3757zXZ\0' >one.tar.xz
    fails 1 "name them, as in web/*.tar" convert web -o 'out/{archive}.tar'
    fails 1 "not an image, but a tar; end its name with .tar" convert bare -o out/
    fails 1 "xz -d" convert one.tar.xz -o out/
    fails 1 "such as seg.png" convert one.tar --masks seg -o out.tar
    fails 1 "which would be web/c with an image's extension" convert two.tar --masks web -o out.tar
}

@test "images whose names have dots each keep their own members" {
    mkdir dots
    local hash=rf.e6e4f39aa040aaf4fc5d0d6357b92f0f
    for name in cat.{1..150} dog.1 "x.$hash" john.smith; do
        cp members/c.png "dots/$name.png"
        echo "$name" | tee "dots/$name.txt" >"dots/$name.cls"
    done
    cp members/c.png dots/eel.1.png
    echo orphan >dots/dog.2.txt
    tar -cf dots.tar --sort=name dots
    exits_with 0 ncvtool convert dots.tar -o out.tar
    equals "$stderr" "ncvtool: dots.tar: warning: 1 of its members, such as dots/dog.2.txt, belong to no image and are left out"
    mkdir out
    tar -xf out.tar -C out
    equals "$(find out -type f | wc -l)" $((153 * 3 + 1))
    for name in cat.{1..150} dog.1 "x.$hash" john.smith; do
        equals "$(<"out/dots/${name//./_}.txt") $(<"out/dots/${name//./_}.cls")" "$name $name"
    done
    [[ -e out/dots/eel_1.png ]]
    tar -cf mixed.tar -C dots cat.1.{png,txt} dog.1.{png,txt} cat.2.{txt,png}
    exits_with 0 ncvtool convert mixed.tar -o out.tar
    equals "$(listing out.tar)" "cat_1.png cat_1.txt dog_1.png dog_1.txt cat_2.png cat_2.txt"
    tar -rf mixed.tar -C dots cat.1.cls
    exits_with 1 ncvtool convert mixed.tar -o out.tar
    contains "$stderr" "cat.1.cls does not follow"
    cp members/b.png dots/cat.1.seg.png
    cp members/deep/a.png dots/cat.2.seg.png
    tar -cf masked.tar -C dots cat.{1,2}.{png,seg.png}
    exits_with 0 ncvtool crop masked.tar --rect 0,0,1,1 --masks seg.png -o out.tar
    tar -xf out.tar
    has_samples cat_1.seg.png 10
    has_samples cat_2.seg.png 20
}

@test "the images of one sample get the same draws, and the run says once that it splits them" {
    mkdir pairs
    for key in {1..12}; do
        cp members/c.png "pairs/$key.png"
        cp members/c.png "pairs/$key.seg.png"
        echo both >"pairs/$key.txt"
        echo own >"pairs/$key.seg.txt"
        cp members/c.png "cat.$key.png"
    done
    tar -cf pairs.tar --sort=name pairs
    cp pairs.tar more.tar
    succeeds crop pairs.tar more.tar --random 1x1 -o 'out/{archive}.tar'
    equals "$(grep -c . <<<"$stderr")" 1
    contains "$stderr" "become samples of their own; if this is a label mask, add --masks seg.png"
    tar -xf out/pairs.tar -C out
    for key in {1..12}; do
        cmp "out/pairs/$key.png" "out/pairs/${key}_seg.png"
    done
    (($(cat out/pairs/*.json | jq -c '[.x, .y]' | sort -u | wc -l) > 2))
    equals "$(tar -xOf out/pairs.tar pairs/1.txt pairs/1_seg.txt | xargs)" "both own"
    tar -cf cats.tar cat.*.png
    succeeds crop cats.tar --random 1x1 -o cats/
    warns_of_nothing
    (($(json '.outputs[0] | [.x, .y]' | sort -u | wc -l) > 2))
}

@test "a member that holds geometry is not copied beside pixels that have moved" {
    # judged FIELD TEXT SCALED FLIPPED: the statuses of the two steps.
    judged() {
        echo "$2" >"members/c.$1"
        tar -cf in.tar -C members c.png "c.$1"
        exits_with 0 ncvtool convert in.tar -o out.tar
        exits_with "$3" ncvtool resize in.tar --scale 2 -o out.tar
        exits_with "$4" ncvtool transpose in.tar --mode flip-h -o out.tar
        (($4 == 0)) || contains "$stderr" "--drop-fields $1"
    }
    judged txt "3 0.5 0.25 0.1 0.2" 0 1
    exits_with 1 ncvtool crop in.tar --rect 0,0,2,2 -o out.tar
    exits_with 0 ncvtool transpose in.tar --drop-fields xml,txt -o out.tar
    equals "$(listing out.tar)" c.png
    exits_with 0 ncvtool transpose in.tar --keep-fields txt -o out.tar
    equals "$(tar -xOf out.tar c.txt)" "3 0.5 0.25 0.1 0.2"
    judged txt $'gsd:0.1\n1 1 9 1 9 9 1 9 plane 0' 1 1
    judged txt "1 2 3 4 5 once I caught a fish." 0 0
    judged txt "1 0 1 1 0" 0 0
    judged xml "<annotation><object><bndbox/></object></annotation>" 1 1
    judged xml "<note>a box</note>" 0 0
    judged json '{"bbox": [1, 0, 3, 2]}' 1 1
    judged json '{"shapes": [{"label": "a", "points" : [[1, 0], [3, 2]]}]}' 1 1
    judged meta.json '{"objects": [{"xmin": 3}]}' 1 1
    judged json '{"face_bboxes": [[0.1, 0.2, 0.5, 0.6]], "n": 77}' 0 1
    judged json '{"boxes": [], "inbox": [9], "points": 12, "exif": "{\"bbox\": [5]}", "box": ["7"]}' 0 0
    judged meta.json '{"width": 4}' 0 0
    exits_with 0 ncvtool crop in.tar --rect 1,0,3,1 -o out.tar
    equals "$(tar -xOf out.tar c.meta.json)" '{"width": 3}'

    make_image members/c.seg.npy 4x2x1 u8 1 2 3 4 5 6 7 8
    tar -cf in.tar -C members c.png c.seg.npy
    exits_with 1 ncvtool crop in.tar --rect 1,1,2,1 -o out.tar
    contains "$stderr" "--masks seg.npy"
    exits_with 0 ncvtool crop in.tar --rect 1,1,2,1 --masks seg.npy -o out.tar
    tar -xf out.tar
    has_samples c.seg.npy 6 7
}

@test "a member that is not what its name says keeps its field, and then holds that format" {
    cp members/c.png members/c.jpg
    tar -cf misnamed.tar -C members c.jpg
    succeeds resize misnamed.tar --scale 2 -o out.tar
    equals "$(listing out.tar)" c.jpg
    equals "$(tar -xOf out.tar | od -An -tx1 -N2 | xargs)" "ff d8"
}

@test "the files with an image's stem go into a tar with it, and a folder is told not to get them" {
    echo "a caption" >members/c.txt
    succeeds resize members --scale 2 -o all.tar
    equals "$(listing all.tar)" "b.png b.cls b.json c.png c.cls c.json c.txt"
    equals "$(tar -xOf all.tar c.txt)" "a caption"
    equals "$(tar -xOf all.tar c.json | jq .width)" 8
    mkdir many
    for key in {10..79}; do
        cp members/c.png "many/v.$key.png"
    done
    echo 7 >many/v.50.cls
    exits_with 0 ncvtool convert many -o many.tar
    equals "$(tar -tf many.tar | grep -v png)" v_50.cls
    echo "0 0.5 0.5 0.5 1" >members/c.txt
    exits_with 1 ncvtool transpose members/c.png -o turned.tar
    contains "$stderr" "--drop-fields txt"
    exits_with 0 ncvtool crop members/c.png --each members/c.txt --drop-fields cls -o cut.tar
    equals "$(listing cut.tar)" "c_0.png c_0.json"
    exits_with 0 ncvtool convert one.tar two.tar -j1 -o out/
    equals "$(grep -c . <<<"$stderr")" 1
    contains "$stderr" "one.tar/b.cls: warning: members such as this one are not written"
}

@test "the crop of a box has its class" {
    echo '{"class": "scene"}' >members/c.json
    pack in.tar c
    printf 'file,x,y,w,h,class\nc.png,1,0,2,1,"a ""cat"""\n' >boxes.csv
    succeeds crop in.tar --each boxes.csv -o out.tar
    equals "$(tar -xOf out.tar c_0.json | jq -c '[.class, .original_class]')" '["a \"cat\"","scene"]'
    succeeds crop in.tar --each boxes.csv --stack -o out.npy
    equals "$(json '.outputs[0].class')" 'a "cat"'
}

@test "a member that is in its archive twice is said to be" {
    tar -cf twice.tar --hard-dereference -C members c.png c.png
    exits_with 1 ncvtool convert twice.tar -o out.tar
    contains "$stderr" "the archive has two members of this name"
}

# bats test_tags=once
@test "archives: a sparse member that ends in a hole is read whole" {
    ncvtool fill --size 300x300 --value 0 --then fill --rect 0,150,300,1 --value 7 -o full.npy -q
    cp --sparse=always full.npy a.npy
    cp full.npy b.npy
    for format in gnu posix; do
        tar --sparse --format=$format -cf in.tar a.npy b.npy
        (($(stat -c %s in.tar) < 150000)) || skip "the file system keeps no holes"
        exits_with 0 ncvtool convert in.tar --format npy -o $format/
        equals "$(find $format -name '[ab].npy' -exec cmp -s full.npy {} \; -print | wc -l)" 2
    done
    head -c 5000 in.tar >cut.tar
    fails 1 "cut short" convert cut.tar -o cut/
}
