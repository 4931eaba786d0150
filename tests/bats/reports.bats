#!/usr/bin/env bats
# Small files that show faults people report with image tools, and the right result for each.
load helpers

R=$IMAGES/reports

# lists FILE ROWS OPTION...
lists() {
    exits_with 0 ncvtool grouprects "$R/$1" --min-neighbors 0 --size 200x100 "${@:3}"
    equals "$(sed 1d <<<"$output" | xargs -d '\n')" "$2"
}

# is_damaged FILE EXPECTED FLAW
is_damaged() {
    local decoder
    for decoder in stb auto; do
        exits_with 0 ncvtool convert "$1" -o out.png --decoder $decoder
        contains "$stderr" "$3"
    done
    same_pixels out.png "$2"
    fails 1 "$3" convert "$1" -o strict.png --strict
    fails 1 "$3" info --check "$1"
}

@test "reports: a JPEG with a phone's trailer in place of its end marker" {
    local trailer
    printf '\0\0\1\n\4\0\0\0Name\xff\xd8SEFHj\0\0\0\1\0\0\0\0\0\1\n\x0e\0\0\0\x0e\0\0\0\x18\0\0\0SEFT' >sef
    { printf '\0\0\0\x18ftypmp42' && cat "$R/picture.png"; } >video
    head -c 4000 /dev/zero >zeros
    for trailer in sef video zeros; do
        cat "$R/no_eoi.jpg" $trailer >whole.jpg
        is_damaged whole.jpg "$R/picture.jpg" "end marker is missing, and other data follow"
        { head -c -9 "$R/no_eoi.jpg" && cat $trailer; } >cut.jpg
        fails 1 "truncated" convert cut.jpg -o cut.png
    done
}

@test "reports: a JPEG without its end marker, or with stray bytes" {
    is_damaged "$R/no_eoi.jpg" "$R/picture.jpg" "end marker is missing"
    is_damaged "$R/bytes_before_eoi.jpg" "$R/picture.jpg" "left over"
    { cat "$R/no_eoi.jpg" && printf '\x12\xff\xd9'; } >one_byte.jpg
    is_damaged one_byte.jpg "$R/picture.jpg" "left over"
    { head -c 20 "$R/picture.jpg" && printf 'junk' && tail -c +21 "$R/picture.jpg"; } >header.jpg
    is_damaged header.jpg "$R/picture.jpg" "among its headers"
}

@test "reports: a phone's trailer is no damage, but a JPEG cut inside its picture is an error" {
    cat "$R/picture.jpg" <(echo MotionPhoto_Data) "$R/picture.png" >trailer.jpg
    succeeds convert trailer.jpg -o out.png --strict
    warns_of_nothing
    head -c -40 "$R/picture.jpg" >cut.jpg
    fails 1 truncated convert cut.jpg
    head -c 5000 /dev/zero >>cut.jpg
    fails 1 truncated convert cut.jpg
}

@test "reports: a PNG with a bad optional chunk, or without its end" {
    is_damaged "$R/iccp_bad_crc.png" "$R/picture.png" "iCCP chunk"
    exits_with 1 grep -c iCCP out.png
    head -c -12 "$R/picture.png" >no_end.png
    is_damaged no_end.png "$R/picture.png" "IEND"
    head -c -30 "$R/picture.png" >cut.png
    fails 1 truncated convert cut.png
}

@test "reports: indices past the palette" {
    succeeds convert "$R/mask255.png" --palette-index -o indices.npy
    equals "$(tail -c +129 indices.npy | od -An -v -tu1 | xargs -n1 | sort -un | xargs)" "0 3 255"
    succeeds convert "$R/mask255.png" -o colours.npy
    warns "and so are black"
}

@test "reports: run-length BMP, and a BMP whose fourth byte is padding" {
    succeeds convert "$R/rle8.bmp" --channels 1 -o out.npy
    has_samples out.npy {0..255}
    succeeds convert "$R/bgrx_dirty_pad.bmp" -o out.png
    same_pixels out.png "$R/picture.png"
    head -c -40 "$R/rle8.bmp" >cut.bmp
    fails 1 truncated convert cut.bmp
}

@test "reports: a PNM's maxval is kept, rescaled from, and is the white of colours" {
    succeeds convert "$R/m1023.pgm" -o x.pgm
    cmp x.pgm "$R/m1023.pgm"
    succeeds convert "$R/m1023.pgm" --type u8 --rescale -o x.png
    has_samples x.png 0 255
    succeeds convert "$R/m1023.pgm" -o dark.png
    warns "convert --rescale"
    succeeds convert "$R/m1023.pgm" --rescale -o light.png
    has_samples light.png 0 65535
    succeeds fill "$R/m1023.pgm" --value white -o white.pgm
    cmp white.pgm <(printf 'P5\n2 1\n1023\n\3\377\3\377')
    printf 'P5 2 1 15 \0\17' >four_bits.pgm
    succeeds convert four_bits.pgm --rescale -o x.png
    has_samples x.png 0 255
}

@test "reports: a score in second place earns advice that works" {
    succeeds drawrects "$R/canvas.png" "$R/score_second.txt" -o out.png
    warns "--columns class,score,cx,cy,w,h"
    lists score_second.txt 20,20,60,60,1,3,0.9 --columns class,score,cx,cy,w,h
}

@test "reports: COCO annotations as an object" {
    succeeds drawrects "$R/canvas.png" "$R/annotations_by_id.json" -o out.png
    lists annotations_by_id.json 10,20,30,40,1,canvas.png,fork
    exits_with 1 same_pixels out.png "$R/canvas.png"
}

# bats test_tags=once
@test "reports: box files" {
    fails 1 "--columns x,y,w,h,score,class,_,_" grouprects "$R/drone_rows.txt"
    lists drone_rows.txt "120,40,30,20,1,4,1 15,60,12,25,1,2,1" --columns x,y,w,h,score,class,_,_
    lists one_box.txt 80,30,40,40,1,fork --names "$R/notes.json"
    lists one_box.txt 80,30,40,40,1,fork --names "$R/data.yaml"
    lists res.json 0,0,10,10,1,1,bicycle,0.9 --names "$R/coco.names"
    contains "$stderr" "--coco-images"
    lists res.json 0,0,10,10,1,canvas.png,fork,0.9 --coco-images "$R/placeholder_box.json"
    fails 1 "(annotation 2, image canvas.png)" grouprects "$R/placeholder_box.json"
    lists box_and_polygon.txt "80,30,40,40,1,1 20,10,60,40,1,0"
    lists bbox_cell.csv 10,20,30,40,1,canvas.png,cup
    lists spaced_class.txt "10,20,30,40,1,Coffee cup" --columns class,xmin,ymin,xmax,ymax
    lists voc_py.xml 0,0,9,9,1,a.jpg,cat
}

# bats test_tags=once
@test "reports: matching by id is said once, and a second folder of labels is refused" {
    mkdir in first second
    tee in/{001,002}.png <"$R/canvas.png" >/dev/null
    echo '[{"image_id": 1, "bbox": [0, 0, 9, 9]}, {"image_id": 2, "bbox": [0, 0, 9, 9]}]' >res.json
    exits_with 0 ncvtool drawrects in res.json -o out/
    equals "$(grep -c "by the digits that end their names" <<<"$stderr")" 1
    tee {first,second}/001.txt <"$R/one_box.txt" >/dev/null
    exits_with 2 ncvtool drawrects in first second -o more/
    contains "$stderr" "first holds boxes, not images"
}

# bats test_tags=once
@test "reports: a scale that leaves 0 and 1 earns advice that works" {
    succeeds convert "$R/picture.png" --scale 0.00392 -o out.npy
    warns "--type f32"
    succeeds convert "$R/picture.png" --scale 0.00392 --type f32 -o out.npy
    warns_of_nothing
}

# bats test_tags=once
@test "reports: info -r --check names the damaged files of a tree" {
    mkdir -p in/deep
    cp "$R/picture.jpg" in
    cp "$R/no_eoi.jpg" in/deep
    exits_with 0 ncvtool info -r in
    exits_with 1 ncvtool info -r --check in --json
    equals "$(json '[.input, .ok]' | xargs)" "[in/deep/no_eoi.jpg,false] [in/picture.jpg,true]"
}
