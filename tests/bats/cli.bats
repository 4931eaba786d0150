#!/usr/bin/env bats
# bats file_tags=once
load helpers

RGB=$IMAGES/pictures/rgb.png

@test "cli: --help lists every command, and each has help with examples" {
    exits_with 0 ncvtool --help
    local overview=$output command
    for command in pyramid transpose fill copy convert scan drawrects grouprects convertrects info; do
        contains "$overview" $'\n  '"$command "
        exits_with 0 ncvtool "$command" --help
        contains "$output" "Usage: ncvtool $command "
        contains "$output" $'Examples:\n  '
    done
}

@test "cli: --help wins over a wrong option, and 'help' is a word for it" {
    exits_with 0 ncvtool pyramid --wrong --help
    contains "$output" "--levels"
    exits_with 0 ncvtool help pyramid
    contains "$output" "--levels"
}

@test "cli: --help-all adds the common options that --help leaves out" {
    exits_with 0 ncvtool pyramid --help
    contains "$output" "-o, --output"
    lacks "$output" "--max-memory"
    exits_with 0 ncvtool resize --wrong --then pyramid --help-all
    contains "$output" "Usage: ncvtool pyramid"
    contains "$output" "--max-memory"
    contains "$output" "--iiif-base URL"
}

@test "cli: --version" {
    exits_with 0 ncvtool --version
    [[ $output =~ ^ncvtool\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
}

@test "cli: a mistyped command, option or choice gets the nearest one" {
    fails 2 "did you mean 'pyramid'" pyramdi "$RGB"
    fails 2 "did you mean '--levels'" pyramid "$RGB" --levles 2
    fails 2 "did you mean '--levels'" pyramid "$RGB" -levels 2
    fails 2 "did you mean '--output'" pyramid "$RGB" -output x.png
    fails 2 "did you mean 'rot90'" transpose "$RGB" --mode rot9
    fails 2 "did you mean 'f32'" transpose "$RGB" --type float32
    fails 2 "did you mean 'u8'" transpose "$RGB" --type uint8
    fails 2 "see 'ncvtool transpose --help'" transpose "$RGB" --zzzzzzzz
    fails 2 "unknown option '-Z'" transpose "$RGB" -Z
}

@test "cli: an abbreviation is refused, so that new options break no script" {
    fails 2 "did you mean '--levels'" pyramid "$RGB" --lev 2
    fails 2 "did you mean '--overlap'" pyramid "$RGB" --overla=2
}

@test "cli: no command and no input are wrong usage" {
    fails 2 "no command"
    fails 2 "no input" transpose
}

@test "cli: a bad value names its option" {
    fails 2 "--levels needs a value" pyramid "$RGB" --levels
    fails 2 "--output needs a value" pyramid "$RGB" -o
    fails 2 "--force takes no value" pyramid "$RGB" --force=yes
    local setting
    for setting in levels=-1 levels=2x levels= levels=99999999999999999999 jobs=0 quality=101 \
        size=0x5 size=5 size=5x5x5 max-memory=lots max-memory=0 max-pixels=0 shard=2/2 shard=1 \
        shard=0/0 device=tpu device=gpu: device=gpu:-1 format=gif allocator=heap output=; do
        fails 2 "--${setting%=*} takes" pyramid "$RGB" "--$setting"
    done
    NCVTOOL_DEVICE=tpu fails 2 "NCVTOOL_DEVICE takes" pyramid "$RGB"
}

@test "cli: options that contradict each other" {
    fails 2 "--skip-existing" transpose "$RGB" --force --skip-existing
    fails 2 "--json" transpose "$RGB" --json -o -
    fails 2 "contradicts" transpose "$RGB" --format npy -o x.png
    fails 2 "only once" transpose - --files-from - </dev/null
}

@test "cli: options go anywhere, and -- ends them" {
    cp "$RGB" ./-dash.png
    exits_with 0 ncvtool -qj1 --mode=rot90 transpose -o a.png -- -dash.png
    exits_with 0 ncvtool transpose "$RGB" --mode rot90 -ob.png
    cmp a.png b.png
    has_shape a.png 45x67x3 u8
}

@test "cli: -q prints only errors, -v and --timing say more on standard error" {
    exits_with 0 ncvtool pyramid "$RGB" --levels 30 -q
    equals "$output$stderr" ""
    exits_with 0 ncvtool transpose "$RGB" -v --timing
    equals "$output" rgb_transpose.png
    contains "$stderr" "rgb.png: cpu"
    [[ $stderr =~ decode\ +[0-9]+\.[0-9]{3}\ ms ]]
    fails 1 "cannot open" transpose -q missing.png
}

@test "cli: --json has the documented keys, for a good and a bad input" {
    exits_with 1 ncvtool transpose "$RGB" missing.png --json -o ./
    equals "$(json '[.ok, .error, .warnings, .device, .outputs]')" \
        '[true,null,[],"cpu",[{"path":"./rgb.png","width":45,"height":67,"channels":3,"type":"u8"}]]
[false,"cannot open: No such file or directory",[],"cpu",[]]'
    equals "$(json 'select(.ok) | [.input, .peak_bytes >= 2 * 67 * 45 * 3, .ms.decode > 0]')" \
        "[\"$RGB\",true,true]"
}

@test "cli: a name that is not text stays text in messages and JSON" {
    exits_with 1 ncvtool transpose $'caf\xc3\xa9\e[2J\xff\n.png' --json
    contains "$stderr" 'café\x1b[2J\xff\x0a.png: cannot open'
    equals "$(json .input)" $'caf\xc3\xa9\e[2J\\xff\n.png'
}

@test "cli: --dry-run prints outputs and peak_bytes, and writes nothing" {
    exits_with 0 ncvtool pyramid "$RGB" --levels 2 --dry-run -o new/
    [[ ${output//$'\n'/,} =~ ^new/rgb_L0.png,new/rgb_L1.png,peak_bytes:\ [1-9][0-9]*$ ]]
    equals "$(ls -A)" ""
}

@test "cli: --dry-run needs no GPU" {
    [[ $(ncvtool info) != *"without CUDA"* ]] || skip "built without CUDA"
    CUDA_VISIBLE_DEVICES='' exits_with 0 ncvtool pyramid "$RGB" --dry-run --device gpu --json
    equals "$(json '[.device, .peak_bytes > 67 * 45 * 3]')" '["gpu",true]'
}

@test "cli: --device gpu never falls back" {
    CUDA_VISIBLE_DEVICES='' fails 3 "no GPU" pyramid "$RGB" --device gpu
    CUDA_VISIBLE_DEVICES='' NCVTOOL_DEVICE=gpu fails 3 "no GPU" pyramid "$RGB"
    fails 3 "no GPU" pyramid "$RGB" --device gpu:99
}

@test "cli: a large only input is planned while the GPU starts, and heeds how that ends" {
    printf 'P5 8192 8193 255\nAB' >large.pgm
    truncate -s $((17 + 8192 * 8193)) large.pgm
    succeeds crop large.pgm --rect 0,0,3,1 -o ours.npy
    has_samples ours.npy 65 66 0
    NCVTOOL_GPU_START_MS=0 exits_with 0 ncvtool crop large.pgm --rect 0,0,3,1 --device auto -o any.npy
    CUDA_VISIBLE_DEVICES='' NCVTOOL_GPU_START_MS=0 exits_with 0 ncvtool crop large.pgm --rect 0,0,3,1 --device auto -o cpu.npy
    cmp ours.npy any.npy
    cmp ours.npy cpu.npy
    CUDA_VISIBLE_DEVICES='' fails 3 "no GPU" crop large.pgm --rect 0,0,3,1 --device gpu -o none.npy
}

@test "cli: info describes files, and goes on after a bad one" {
    cp "$RGB" "$IMAGES/formats/s64_2.npy" .
    exits_with 1 ncvtool info rgb.png missing.png s64_2.npy
    equals "$output" $'rgb.png: png, 67x45, 3 channels, u8\ns64_2.npy: npy, 13x9, 2 channels, s64'
    contains "$stderr" "missing.png: cannot open"
    exits_with 0 ncvtool info .
    equals "$(cut -d: -f1 <<<"$output")" $'./rgb.png\n./s64_2.npy'
    exits_with 0 ncvtool info --json - <rgb.png
    equals "$(json '[.format, .width, .height, .channels, .type]')" '["png",67,45,3,"u8"]'
}

@test "cli: info describes the machine, and says why there is no GPU" {
    CUDA_VISIBLE_DEVICES='' NCVTOOL_SIMD=off exits_with 0 taskset -c 0 ncvtool info
    contains "$output" $'cpu: 1 thread, vector code: none\nno GPU: '
    CUDA_VISIBLE_DEVICES='' exits_with 0 ncvtool info --json
    equals "$(json '[.gpus, .gpu_error[:7]]')" '[[],"no GPU:"]'
}

@test "cli: a full standard output is an error" {
    exits_with 1 bash -c 'ncvtool --help >/dev/full'
    contains "$stderr" "standard output: cannot write: No space left"
}
