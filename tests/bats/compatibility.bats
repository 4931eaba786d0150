#!/usr/bin/env bats
# What scripts may rely on. A release may add to these lists, but may take nothing away.
# bats file_tags=once
load helpers

PICTURE=$IMAGES/pictures/rgb.png
TYPES='u8|s8|u16|s16|u32|s32|u64|s64|f32|f64'

# offers COMMAND OPTION...: each is a letter or a name, with = if it takes a value, and its choices.
offers() {
    local help option line choice
    help=$(ncvtool "$1" --help)$'\n'
    for option in "${@:2}"; do
        if [[ $option == -? ]]; then
            contains "$help" $'\n'"  $option, --"
            continue
        fi
        [[ $help =~ $'\n'\ \ (-.,|\ \ \ )\ ${option%%=*}(\ [^[:space:]]+)?[[:space:]] ]] ||
            fail "$1 has no $option"
        line=${BASH_REMATCH[2]# }
        equals "${option%%=*}${line:+=}" "${option%%=*}${option//[^=]/}"
        [[ $option == *=?* ]] || continue
        for choice in $(tr '|' ' ' <<<"${option#*=}"); do
            contains "|$line|" "|$choice|"
        done
    done
}

# has_keys FILTER KEY...
has_keys() {
    equals "$(jq -c "\$ARGS.positional - ($1 | keys)" --args "${@:2}" <<<"$output")" "[]"
}

@test "compatibility: the options of every image command" {
    for command in pyramid transpose fill copy convert scan drawrects; do
        offers $command -o --output= '--format=png|pfm|npy|jpg|pnm|bmp|tga|hdr' --quality= \
            '--compression=fast|small' '--subsampling=444|420' --force -r --recursive \
            --files-from= -0 --null --skip-existing --shard= --no-auto-orient --palette-index \
            '--decoder=auto|stb' --fast-jpeg '--device=auto|cpu|gpu' -j --jobs= \
            '--allocator=stack|native' --max-memory= --max-pixels= --dry-run --verify --json \
            --timing -v --verbose -q --quiet -h --help --version
    done
}

@test "compatibility: each command's own options" {
    masks=(--mask= --invert-mask --mask-per-channel)
    boxes=(--eps= --min-score= --names= '--rects-format=xywh|xyxy|yolo|csv|coco|voc|mot|opencv'
        --columns= --coco-images=)
    offers pyramid --levels= --no-base '--filter=box|area|nearest|min|max|mode' --srgb \
        --alpha-weighted --mipmap --atlas --size= '--interp=bilinear|trilinear'
    offers transpose '--mode=transpose|transverse|rot90|rot180|rot270|flip-h|flip-v' "--type=$TYPES"
    offers fill --value= --rect= "${masks[@]}" --size= "--type=$TYPES" --channels=
    offers copy "${masks[@]}" --onto=
    offers convert "--type=$TYPES" --scale= --offset= --rescale --normalize --channels=
    offers scan '--axis=xy|x|y|flat' '--op=sum|min|max' --squared --exclusive --pad "--type=$TYPES"
    offers drawrects --color= --thickness= --filled --no-labels --font= --font-size= --group= \
        "${boxes[@]}"
    offers grouprects --min-neighbors= --size= -r --recursive "${boxes[@]}"
    offers info --json --no-auto-orient --palette-index
}

@test "compatibility: default output names" {
    writes() {
        exits_with 0 ncvtool "${@:2}"
        equals "${output//$'\n'/ }" "$1"
        [[ -s ${1##* } ]]
    }
    echo 1 1 2 2 >boxes.txt
    writes "rgb_L0.png rgb_L1.png" pyramid "$PICTURE" --levels 2
    writes "x_L0.png x_L1.png" pyramid "$PICTURE" --levels 2 -o x.png
    writes "out/rgb_L0.png out/rgb_L1.png" pyramid "$PICTURE" --levels 2 -o out/
    writes rgb_pyramid.png pyramid "$PICTURE" --atlas
    writes rgb_pyramid.png pyramid "$PICTURE" --size 9x9
    writes rgb_transpose.png transpose "$PICTURE"
    writes stdin_transpose.png transpose - <"$PICTURE"
    writes out/rgb.jpg transpose "$PICTURE" -o out/ --format jpg
    writes rgb_fill.png fill "$PICTURE" --value 0
    writes rgb_copy.png copy "$PICTURE" --mask "$PICTURE"
    writes rgb_convert.png convert "$PICTURE" --type u16
    writes rgb_convert.pfm convert "$PICTURE" --type f32
    writes rgb_scan.npy scan "$PICTURE"
    writes rgb_drawrects.png drawrects "$PICTURE" boxes.txt
}

@test "compatibility: the keys of --json" {
    succeeds pyramid "$PICTURE"
    has_keys . input ok skipped error warnings device peak_bytes ms outputs
    has_keys .ms read reserve decode kernels verify encode write total
    has_keys '.outputs[0]' path width height channels type level
    succeeds pyramid "$PICTURE" --atlas
    has_keys '.outputs[0].levels[0]' level x y width height
    exits_with 0 ncvtool info --json "$PICTURE"
    has_keys . input ok error format width height channels type orientation
    CUDA_VISIBLE_DEVICES='' exits_with 0 ncvtool info --json
    has_keys . threads simd gpus gpu_error
}

@test "compatibility: exit statuses" {
    exits_with 0 ncvtool transpose "$PICTURE"
    exits_with 1 ncvtool transpose "$PICTURE" missing.png
    exits_with 2 ncvtool transpose "$PICTURE" --no-such-option
    CUDA_VISIBLE_DEVICES='' exits_with 3 ncvtool transpose "$PICTURE" --device gpu
}

# tests/releases holds what each release wrote from tests/images/formats, under the same stem.
@test "compatibility: files that release 0.1.0 wrote read back" {
    release=$ROOT/tests/releases/0.1.0
    for name in u8_3.{png,small.png,npy,pnm,bmp,tga} u16_1.{png,pnm} f32_3.pfm; do
        gives_golden "formats/${name%%.*}.npy" convert "$release/$name"
    done
    succeeds convert "$release/u8_3.jpg" -o jpeg.npy
    same_pixels jpeg.npy "$release/u8_3.jpg"
    succeeds convert "$release/constant.hdr" -o constant.npy
    has_samples constant.npy 0.25 1 1.5 0.25 1 1.5

    make_image a.npy 6x4x1 u8 0
    succeeds drawrects a.npy "$release/groups.csv" --color 1 --no-labels --filled
    has_samples a_drawrects.png 0 0 0 0 0 0 0 1 1 1 1 0 0 1 1 1 1 0 0 1 1 1 1 0
}
