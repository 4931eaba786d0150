#!/usr/bin/env bats
# Many inputs: finding them, sharing them out, and surviving the bad ones.
load helpers

RGB=$IMAGES/pictures/rgb.png

# copies FOLDER COUNT [FILE]: 000.png and so on.
copies() {
    local index names=()
    mkdir -p "$1"
    for ((index = 0; index < $2; index++)); do
        printf -v 'names[index]' '%s/%03d.png' "$1" "$index"
    done
    tee "${names[@]}" <"${3-$RGB}" >/dev/null
}

# bats test_tags=once
@test "batch: a folder means its visible images, in any letter case, sorted bytewise" {
    mkdir -p in/sub
    tee in/{b.png,C.PNG,a.png,.hidden.png,notes.txt,sub/d.png} <"$RGB" >/dev/null
    exits_with 0 ncvtool transpose in -o flat/
    equals "${output//$'\n'/ }" "flat/C.png flat/a.png flat/b.png"
    ln -s .. in/sub/loop
    exits_with 0 ncvtool transpose -r in -o tree/
    equals "${output//$'\n'/ }" "tree/C.png tree/a.png tree/b.png tree/sub/d.png"
}

# bats test_tags=once
@test "batch: images of a format that is not read are passed over with a warning" {
    copies in 1
    touch in/scan.jxl
    exits_with 0 ncvtool transpose in -o out/
    contains "$stderr" "in/scan.jxl: warning: it is passed over, since this format is not read"
    touch in/{00,z}.JXL
    exits_with 0 ncvtool transpose in -o out/
    equals "$output" out/000.png
    contains "$stderr" "in/00.JXL: warning: it and 2 more are passed over"
}

# bats test_tags=once
@test "batch: an empty folder or list is only a warning" {
    mkdir in
    fails 0 "no images in this folder" transpose in
    fails 0 "names no images" transpose --files-from /dev/null
    fails 1 "list.txt: cannot open" transpose --files-from list.txt
}

# bats test_tags=once
@test "batch: a list may have a BOM, CRLF, blank lines and no final newline" {
    copies in 2
    printf '\xef\xbb\xbfin/001.png\r\n\r\nin/000.png' >list.txt
    exits_with 0 ncvtool transpose --files-from list.txt -o out/
    equals "$output" $'out/001.png\nout/000.png'
    fails 2 "add -0" transpose --files-from <(find in -type f -print0)
}

@test "batch: names with spaces, newlines, braces, % and a leading dash" {
    local names=('a b.png' $'new\nline.png' '{stem}.png' '%s%n.png' '-dash.png' $'\xff.png') name
    tee -- "${names[@]}" <"$RGB" >/dev/null
    printf '%s\0' "${names[@]}" | ncvtool convert --type u8 -0 --files-from - -o out/ >printed
    cmp printed <(printf 'out/%s\0' "${names[@]}")
    for name in "${names[@]}"; do
        same_pixels "out/$name" "$RGB"
    done
}

# bats test_tags=once
@test "batch: inputs that would share an output are wrong usage, in every shard" {
    copies one 1
    copies two 1
    cp "$IMAGES/formats/f64_1.npy" one/000.npy
    fails 2 "would share an output; give -o a template" transpose one/000.png two/000.png -o out/
    fails 2 "would share an output; rename one" transpose one
    fails 2 "would share an output; end -o with /" transpose two "$RGB" -o out
    fails 2 "would share an output" pyramid one/000.png two --shard 0/9
    fails 2 "they are one file" transpose two/000.png ./two/../two/000.png -o '{dir}/x.png'
    exits_with 0 ncvtool transpose one/000.png two -o 'out/{dir}/{stem}.{ext}'
}

# bats test_tags=once
@test "batch: a level may not run into the digits of a stem" {
    tee {1,11,25}.png <"$RGB" >/dev/null
    fails 2 "./1.png and ./11.png could share an output" pyramid . -o 'out/{stem}{level}.png'
    fails 2 "./1.png and ./11.png could share an output" pyramid . -o 'out/{level}{stem}.png'
    exits_with 0 ncvtool pyramid . -o 'out/{stem}_{level}.png'
    exits_with 0 ncvtool pyramid 1.png 25.png -o 'out/{stem}{level}.png'
}

# bats test_tags=once
@test "batch: running twice gives what running once gave" {
    twice() {
        exits_with 0 ncvtool "$@"
        local first=$output files
        files=$(find . -type f | sort)
        exits_with 0 ncvtool "$@"
        equals "$output" "$first"
        equals "$(find . -type f | sort)" "$files"
        contains "$stderr" "left out"
    }
    copies a 2 && cd a && twice pyramid . --levels 3
    copies ../b 2 && cd ../b && twice transpose .
    copies ../c/sub 2 && cd ../c && twice transpose -r . -o out/
    copies ../d/sub 2 && cd ../d && twice transpose -r . -o '{dir}/turned/'
}

# bats test_tags=once
@test "batch: an input that is no earlier result is neither left out nor replaced" {
    copies in/in 1
    cp "$IMAGES/pictures/grey.png" in/000.png
    fails 2 "would share an output" transpose "$RGB" in/000.png -o in/000.png
    exits_with 1 ncvtool transpose -r in -o .
    equals "$output" ./000.png
    contains "$stderr" "./in/000.png: the output would replace a file that this run reads"
    cmp in/000.png "$IMAGES/pictures/grey.png"
}

# bats test_tags=once
@test "batch: an input of another shard is not replaced either" {
    copies in 1
    cp "$IMAGES/pictures/grey.png" in/other.png
    mkdir out
    ln in/other.png out/000.png
    for shard in 0 1 2 3 4; do
        ncvtool transpose in -o out/ --shard "$shard/5" >/dev/null 2>>errors || true
    done
    contains "$(<errors)" "out/000.png: the output would replace a file that this run reads"
    cmp out/000.png "$IMAGES/pictures/grey.png"
}

@test "batch: a bad file costs only itself, and output keeps the inputs' order" {
    copies in 60
    head -c 400 "$RGB" >in/007.png
    : >in/031.png
    exits_with 1 ncvtool transpose in -o out/ --jobs 5
    equals "$output" "$(printf 'out/%03d.png\n' {0..6} {8..30} {32..59})"
    equals "$(cut -d: -f2 <<<"$stderr")" $' in/007.png\n in/031.png'
    equals "$(find out -type f | sort)" "$output"
    equals "$(md5sum out/* | cut -c-32 | uniq | wc -l)" 1
}

# bats test_tags=once
@test "batch: with standard output and error closed, no text ends up in an image" {
    copies in 300
    touch in/{000..299}-empty.png
    exits_with 1 bash -c 'ncvtool transpose in -o out/ --jobs 8 >&- 2>&-'
    equals "$(md5sum out/* | cut -c-32 | uniq -c | xargs)" \
        "300 $(ncvtool transpose "$RGB" -o - | md5sum | cut -c-32)"
}

@test "batch: --skip-existing redoes only inputs that lack an output" {
    copies in 3
    ncvtool pyramid in --levels 2 -o out/ --device cpu
    rm out/001_L1.png
    ncvtool fill "$RGB" --value 7 -o kept.png
    cp kept.png out/002_L0.png
    exits_with 0 ncvtool pyramid in --levels 2 -o out/ --skip-existing
    equals "$output" $'out/001_L0.png\nout/001_L1.png'
    cmp out/002_L0.png kept.png
    exits_with 0 ncvtool pyramid in --levels 2 -o out/ --skip-existing --json
    equals "$(json '.ok and .skipped' | uniq)" true
}

# bats test_tags=once
@test "batch: shards under GNU parallel make exactly the whole" {
    needs parallel
    copies in 40
    ncvtool pyramid in --levels 2 -o whole/ | sed s/whole/shards/ >expected
    HOME=$PWD parallel ncvtool pyramid in --levels 2 -o shards/ --shard '{}/4' ::: 0 1 2 3 >printed
    equals "$(sort printed)" "$(sort expected)"
    diff -r whole shards
}

# bats test_tags=once
@test "batch: a path's shard never changes" {
    # From FNV-1a in Python: (h ^ h >> 32) % 3.
    copies in 8
    exits_with 0 ncvtool transpose in --shard 1/3 -o out/
    equals "$output" "$(printf 'out/%03d.png\n' 1 4 6)"
}

@test "batch: --max-memory refuses an image with the figure it needs, and that figure is enough" {
    copies in 12
    fails 1 "more than --max-memory allows" transpose in/000.png --max-memory 1K
    local limit=1024
    # The host's and the GPU's need are each checked in turn.
    while ! ncvtool transpose in/000.png -o one.png --max-memory "$limit" 2>message; do
        [[ $(<message) =~ needs\ ([0-9]+)\ bytes ]]
        ((BASH_REMATCH[1] > limit))
        limit=${BASH_REMATCH[1]}
    done
    exits_with 0 ncvtool transpose in -o out/ --jobs 6 --max-memory "$limit"
    equals "${#output}" $((12 * 12 - 1))
    cmp out/011.png one.png
    fails 1 "needs $limit bytes" transpose in/000.png --max-memory $((limit - 1))
}

@test "batch: mixed sizes, types and formats give the same files and status on every device" {
    mkdir in
    cp "$IMAGES"/formats/* "$IMAGES"/pictures/* in/
    ncvtool transpose "$RGB" -o in/photo.jpg --device cpu
    make_image in/large.npy 701x403x3 u8 {1..253}
    make_image in/wide.npy 9000x2x1 u16 {1..77}
    head -c 500 in/photo.jpg >in/cut.jpg
    head -c 200 in/large.npy >in/short.npy
    exits_with 1 ncvtool pyramid in -o one/ --jobs 1 --device cpu
    local expected=${output//one\//}$stderr
    exits_with 1 ncvtool pyramid in -o many/ --jobs 4
    equals "${output//many\//}$stderr" "$expected"
    diff -r one many
    # Without a GPU this also warns; with one, it starts while the CPU works.
    NCVTOOL_GPU_START_MS=0 exits_with 1 ncvtool pyramid in -o auto/ --jobs 4 --device auto
    diff -r one auto
}

# bats test_tags=once
@test "batch: auto leaves CUDA alone for a small job" {
    copies in 10
    CUDA_VISIBLE_DEVICES='' exits_with 0 ncvtool pyramid in -o out/ --device auto --json
    equals "$stderr" ""
    equals "$(json .device | uniq)" cpu
}

# bats test_tags=once
@test "batch: auto does not warn on a machine that has no NVIDIA card" {
    [[ $(ncvtool info) != *"without CUDA"* ]] || skip "built without CUDA"
    if [[ -e /proc/driver/nvidia ]] || grep -qsx 0x10de /sys/bus/pci/devices/*/vendor; then
        skip "this machine has an NVIDIA card"
    fi
    # The image is large enough for auto to try the GPU.
    printf 'P5 16384 16384 255\n' >large.pgm
    truncate -s +256M large.pgm
    local job=(resize large.pgm --fit 16 --filter nearest --device auto --jobs 1 -o small.png)
    export CUDA_VISIBLE_DEVICES='' NCVTOOL_GPU_START_MS=1 NCVTOOL_STRIP_ROWS=256
    exits_with 0 ncvtool "${job[@]}"
    equals "$stderr" ""
    exits_with 0 ncvtool "${job[@]}" --verbose
    contains "$stderr" "going on with the CPU alone"
}

# bats test_tags=once
@test "batch: auto warns once if it is to start a GPU that is missing, and finishes on the CPU" {
    [[ $(ncvtool info) != *"without CUDA"* ]] || skip "built without CUDA"
    copies in 10
    CUDA_VISIBLE_DEVICES='' NCVTOOL_GPU_START_MS=0 \
        exits_with 0 ncvtool transpose in --device auto -o out/ --jobs 3
    [[ $stderr == "ncvtool: warning: no GPU: "*"; going on with the CPU alone" ]]
    equals "$(wc -l <<<"$stderr") $(wc -l <<<"$output")" "1 10"
}

# bats test_tags=once
@test "batch: a GPU that is full or fails midway costs auto a warning, and fails gpu" {
    [[ $(ncvtool info) == *[Ee]mulat* ]] || skip "faults are injected through CUDA=emulated"
    copies in 12
    ncvtool pyramid in -o cpu/
    for fault in MEMORY=4096 FAIL_LAUNCH=2 FAULT_LAUNCH=2; do
        rm -rf auto gpu
        exits_with 0 env "NCVTOOL_EMULATOR_$fault" NCVTOOL_GPU_START_MS=0 \
            ncvtool pyramid in -o auto/ --device auto --jobs 3
        equals "$(grep -c GPU <<<"$stderr") $(wc -l <<<"$stderr")" "1 1"
        diff -r cpu auto
        exits_with 1 env "NCVTOOL_EMULATOR_$fault" ncvtool pyramid in -o gpu/ --device gpu --jobs 3
        contains "$stderr" GPU
        for file in $output; do
            cmp "$file" "cpu/${file#gpu/}"
        done
    done
}

# Good files of every kind and size that a batch treats differently, and some bad ones.
mixed_inputs() {
    mkdir in
    local i
    for i in 1 2 3; do
        ncvtool pyramid "$IMAGES/pictures/rgb.png" --size "$((60 - i))x$((40 + i))" -o "in/$i.jpg" \
            --subsampling $((i == 2 ? 444 : 420)) --device cpu
    done
    cp "$IMAGES"/pictures/{grey,rgba}.png "$IMAGES"/reports/{no_eoi.jpg,rle8.bmp} in
    ncvtool fill --size 1x1 --value 9 -o in/dot.png --device cpu
    make_image in/noise.npy 301x300x3 u8 0 255 255 0 0 0 255
    head -c 700 in/1.jpg >in/cut.jpg
    echo text >in/text.png
    printf 'x,y,w,h,label\n3,4,20,15,dog\n' >boxes.csv
}

@test "batch: mixed and bad files give the same files, messages and status on every device" {
    mixed_inputs
    local command expected
    for command in "drawrects in boxes.csv --format jpg --quality 100" "pyramid in --srgb --verify" \
        "convert in --type u16 --normalize" "convert in --scale 3" "scan in --axis flat --format npy" \
        "transpose in --format bmp" "fill in --value 7 --max-memory 40M" "pyramid in --atlas"; do
        rm -rf out cpu
        # shellcheck disable=SC2086
        exits_with 1 ncvtool $command -o out/ --device cpu --jobs 1
        expected=$output$stderr
        mv out cpu
        # shellcheck disable=SC2086
        exits_with 1 ncvtool $command -o out/ --jobs 3
        equals "$output$stderr" "$expected"
        diff -r cpu out
    done
}

@test "batch: progressive JPEGs join baseline ones, and only the doubtful ones leave the GPU" {
    local seeds=$IMAGES/fuzz/jpeg_gpu number expected
    mkdir in
    for number in 0 1 2 3 4 5 6; do cp "$seeds/$number" "in/$number.jpg"; done
    { cat "$seeds/6" && echo "a trailer"; } >in/trailer.jpg
    cat "$seeds/6" "$seeds/5" >in/joined.jpg
    head -c -2 "$seeds/6" >in/endless.jpg
    head -c -40 "$seeds/6" >in/cut.jpg
    exits_with 1 ncvtool convert in --format png -o out/ --device cpu --jobs 1
    expected=$output$stderr
    mv out cpu
    exits_with 1 ncvtool convert in --format png -o out/ --jobs 3
    equals "$output$stderr" "$expected"
    diff -r cpu out
    [[ $NCVTOOL_DEVICE == gpu ]] || return 0
    exits_with 1 ncvtool convert in --format png -o again/ -v
    equals "$(grep 'so the CPU does' <<<"$stderr" | grep -o 'in/[a-z0-9]*' | sort | xargs)" \
        "in/cut in/endless in/joined"
}

@test "batch: a small picture full of detail is encoded where it was made" {
    # Its codes take 0.57 of what noise of full range takes, as do those of a reduced photo of grass.
    { echo "P6 341 256 255" && LC_ALL=C awk 'BEGIN {
        for (x = 1; i++ < 341 * 256 * 3;) printf "%c", 1 + (x = x * 16807 % 2147483647) % 160
    }'; } >detail.ppm
    exits_with 0 ncvtool convert detail.ppm -o out.jpg --quality 95 --subsampling 420 -v
    lacks "$stderr" "so the CPU does"
    (($(stat -c %s out.jpg) > 84000))
}

@test "batch: a result that outgrows its room on the GPU is done again only once" {
    { echo "P6 600 600 255" && LC_ALL=C awk 'BEGIN {
        for (x = 1; i++ < 600 * 600 * 3;) printf "%c", 1 + (x = x * 16807 % 2147483647) % 255
    }'; } >noise.ppm
    ncvtool convert noise.ppm -o noise.png --device cpu
    ncvtool convert noise.png -o cpu.jpg --quality 100 --device cpu
    exits_with 0 ncvtool convert noise.png -o out.jpg --quality 100 -v
    cmp cpu.jpg out.jpg
    [[ $NCVTOOL_DEVICE == gpu ]] || return 0
    equals "$(grep 'so the CPU does' <<<"$stderr")" \
        "ncvtool: noise.png: the GPU has no room for this JPEG's scan, so the CPU does"
}

@test "batch: more inputs than one batch holds come out in order" {
    copies in 700 "$IMAGES/reports/picture.jpg"
    exits_with 0 ncvtool transpose in -o out/ --format jpg --jobs 4
    equals "$output" "$(find out -type f | sort)"
    equals "$(cksum out/* | cut -d' ' -f1 | uniq -c | xargs | cut -d' ' -f1)" 700
}

# bats test_tags=once
@test "batch: auto hands over to a GPU that starts in the background" {
    ncvtool info | grep -q '^gpu:' || skip "there is no GPU"
    ncvtool fill --size 1500x1500 --channels 3 --value 9 -o large.jpg
    copies in 300 "$IMAGES/reports/picture.jpg"
    # The first input makes the run look long, and the second holds one lane until the GPU is ready.
    mkfifo slow.jpg
    (sleep 3 && cat in/001.*) >slow.jpg &
    NCVTOOL_GPU_START_MS=1 exits_with 0 ncvtool pyramid large.jpg slow.jpg in -o out/ --levels 2 \
        --device auto --jobs 1 --json
    equals "$(json .device | uniq | head -n 2 | xargs)" "cpu gpu"
    equals "$(cksum out/[0-9]*_L1.png out/slow_L1.png | cut -d' ' -f1 | uniq | wc -l)" 1
}
