#!/usr/bin/env bats
# What scripts may rely on. A release may add to these lists, but may take nothing away.
# bats file_tags=once
load helpers

PICTURE=$IMAGES/pictures/rgb.png
TYPES='u8|s8|u16|s16|u32|s32|u64|s64|f32|f64'

# offers COMMAND OPTION...: each is a letter or a name, with = if it takes a value, and its choices.
offers() {
    local help option line choice
    help=$(ncvtool "$1" --help-all)$'\n'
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
            '--decoder=auto|stb' '--device=auto|cpu|gpu' -j --jobs= \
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

@test "compatibility: the options that release 0.2.0 added" {
    for command in pyramid transpose fill copy convert scan drawrects resize crop; do
        offers $command --then= '--format=tif|webp' '--tiff-compression=deflate|zstd|lzw|jpeg|none' \
            --lossless --background= --rects= --rects-out= --min-visible= --page= --nodata= --strict \
            --min-score= --names= '--rects-format=yolo-seg|yolo-pose' --columns= --coco-images=
    done
    offers pyramid '--round=down|up' '--layout=files|dzi|iiif|xyz|cog' --tile= --overlap= --iiif-base= --viewer
    offers resize --size= --fit= --cover= --letterbox= --scale= --enlarge --srgb \
        '--filter=lanczos|bicubic|bilinear|box|nearest'
    offers crop --rect= --center= --grid= --overlap= --each= --margin=
    offers drawrects '--palette=classic|distinct' --shapes --opacity= --against= --iou= --only-errors \
        --viewer '--split=train|val|test'
    offers grouprects --nms= '--to=csv|coco|yolo' -o --output= --force --images= '--split=train|val|test'
    offers info -r --recursive --check --strict --max-pixels= --page=
}

@test "compatibility: the options that release 0.3.0 added" {
    for command in pyramid transpose fill copy convert scan drawrects resize crop; do
        offers $command --archive-size= --drop-fields= --keep-fields= --stack --categorical \
            '--last-band=alpha|data' --level= --input-mpp= --masks= --masks-out= --mask-fill= --no-shapes \
            '--rects-format=yolo-obb|geojson' '--rounding=nearest|torchvision' --seed= \
            '--split=train|val|test' --help-all
    done
    offers crop '--edge=shift|drop|pad' --random= --random-area= --random-aspect= --mpp= --tissue=
    offers resize --mpp=
    offers transpose --chance=
    offers convert --bands= --clip= '--profile=srgb|none'
    offers drawrects --class-offset= --no-pictures '--overlap=shapes|boxes' --summary=
    offers grouprects --no-shapes '--overlap=shapes|boxes'
    offers convertrects '--to=csv|coco|yolo' -o --output= --force --images= --size= --no-shapes \
        --names= --columns= --coco-images= --min-score= --rects-format= --split= -r --recursive
    offers info --categorical --last-band= --nodata= --device= --jobs= --max-memory= --files-from=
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
    writes rgb_resize.png resize "$PICTURE" --fit 9
    writes "rgb_0.png rgb_1.png" resize "$PICTURE" --fit 9,8
    writes rgb_crop.png resize "$PICTURE" --fit 9 --then crop --center 2x2
    writes rgb_0.png crop "$PICTURE" --each boxes.txt
    writes "rgb_0_0.png rgb_4_0.png" resize "$PICTURE" --size 8x4 --then crop --grid 4x4
    writes "out/rgb.dzi out/rgb.html" pyramid "$PICTURE" --layout dzi --viewer -o out/
    [[ -s out/rgb_files/0/0_0.jpg ]]
    writes out/rgb.tif pyramid "$PICTURE" --layout cog -o out/
    writes out/rgb.png drawrects "$PICTURE" boxes.txt --viewer -o out/
    [[ -s out/index.html ]]
}

@test "compatibility: the keys of --json" {
    succeeds pyramid "$PICTURE"
    has_keys . input ok skipped error warnings device peak_bytes ms outputs
    has_keys .ms read reserve decode kernels verify encode write total
    has_keys '.outputs[0]' path width height channels type level
    succeeds pyramid "$PICTURE" --atlas
    has_keys '.outputs[0].levels[0]' level x y width height
    succeeds pyramid "$PICTURE" -o a.dzi
    has_keys '.outputs[0]' path levels tiles
    has_keys '.outputs[0].levels[0]' level width height
    echo 1 1 2 2 >boxes.txt
    succeeds drawrects "$PICTURE" boxes.txt --against boxes.txt
    has_keys . boxes found false missed
    exits_with 0 ncvtool info --json "$PICTURE"
    has_keys . input ok error format width height channels type orientation
    CUDA_VISIBLE_DEVICES='' exits_with 0 ncvtool info --json
    has_keys . threads simd gpus gpu_error
}

@test "compatibility: exit statuses" {
    exits_with 0 ncvtool transpose "$PICTURE"
    exits_with 1 ncvtool transpose "$PICTURE" missing.png -o out/
    exits_with 2 ncvtool transpose "$PICTURE" --no-such-option
    head -c 200 "$PICTURE" >cut.png
    exits_with 1 ncvtool info --check cut.png
    # A detector's errors are a result, not a failure.
    echo 1 1 2 2 >truth.txt
    echo 5 5 2 2 >found.txt
    exits_with 0 ncvtool drawrects "$PICTURE" truth.txt --against found.txt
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

@test "compatibility: files that release 0.2.0 wrote read back" {
    release=$ROOT/tests/releases/0.2.0
    for name in u8_3.{webp,cog.tif} u16_1.{lzw,zstd}.tif f32_3.tif; do
        gives_golden "formats/${name%%.*}.npy" convert "$release/$name"
    done
    for name in boxes.json boxes.csv labels; do
        exits_with 0 ncvtool grouprects "$release/$name" --nms 1 --size 8x4
        equals "$(tail -n 1 <<<"$output" | cut -d, -f1-4,7)" 1,1,4,2,0.5
    done
    exits_with 0 ncvtool grouprects "$release/boxes.json" --nms 1 --to coco
    equals "$(json '.annotations[0].segmentation')" "[[1,1,5,1,3,3]]"
}

@test "compatibility: files that release 0.3.0 wrote read back" {
    release=$ROOT/tests/releases/0.3.0
    for name in u16_2.ome.tif f32_4.tif; do
        gives_golden "formats/${name%%.*}.npy" convert "$release/$name"
    done
    succeeds convert "$release/u8_3.tar" -o out/
    same_pixels out/u8_3.png "$IMAGES/formats/u8_3.npy"
    exits_with 0 ncvtool convertrects "$release/boxes.json" --to coco
    equals "$(json '.annotations[0] | [.bbox, .score, .segmentation]')" "[[1,1,4,2],0.5,[[1,1,5,1,3,3]]]"
}
