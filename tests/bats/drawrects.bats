#!/usr/bin/env bats
# Drawing. box_formats.bats has the readers, and box_matching.bats which boxes go to which image.
load helpers

# Draws standard input, in 1s, on a grey image of zeros.
draw_ones() {
    make_image in.npy "$1x1" u8 0
    cat >rects
    succeeds drawrects in.npy rects --color 1 -o out.npy "${@:2}"
}

black_picture() {
    make_image in.npy "$1x3" u8 0
}

# The pixel at X Y of a file equals that of another.
same_pixel() {
    equals "$(pixel_of "$1" "$2" "$3")" "$(pixel_of "$4" "$5" "$6")"
}

# Of a 3-channel u8 NPY that is $WIDTH wide.
pixel_of() {
    od -An -tu1 -N3 -j $((128 + 3 * ($3 * WIDTH + $2))) "$1"
}

@test "outlines every pixel format in green, and makes grey RGB" {
    gives_golden drawrects/green drawrects "$IMAGES/formats" "$IMAGES/drawrects/small.txt" --last-band alpha
    contains "$stderr" "40 boxes were empty, 40 outside their image"
}

@test "one number keeps the channels, and thickness grows inward" {
    head -3 "$IMAGES/drawrects/small.txt" >rects.txt
    gives_golden drawrects/seven drawrects "$IMAGES/formats" rects.txt --color 7 --thickness 2 --last-band alpha
    warns_of_nothing
}

@test "thick and filled boxes" {
    local files=("$IMAGES/pictures/rgb.png" "$IMAGES/drawrects/large.txt")
    gives_golden drawrects/thick.png drawrects "${files[@]}" --thickness 4 --color '#ff8000'
    gives_golden drawrects/filled.png drawrects "${files[@]}" --filled --color 1,2,3
    gives_golden drawrects/filled.png drawrects "${files[@]}" --thickness 9999999999 --color 1,2,3
}

# bats test_tags=once
@test "--thickness auto grows with the image" {
    draw_ones 64x64 --thickness auto <<<'0 0 64 64'
    has_pixel out.npy 0 30 1
    has_pixel out.npy 1 30 0
    draw_ones 1600x1200 --thickness auto <<<'0 0 64 64'
    has_pixel out.npy 3 30 1
    has_pixel out.npy 4 30 0
}

@test "COCO [0,0,1,1] and VOC 1,1,1,1 paint pixel (0,0) alone" {
    draw_ones 2x2 <<<'[{"bbox": [0, 0, 1, 1]}]'
    has_samples out.npy 1 0 0 0
    draw_ones 2x2 <<<'<annotation><object><bndbox><xmin>1</xmin><ymin>1</ymin>
        <xmax>1</xmax><ymax>1</ymax></bndbox></object></annotation>'
    has_samples out.npy 1 0 0 0
}

@test "a box of no width draws nothing, and one that starts outside keeps its place" {
    draw_ones 4x3 <<<$'1 0 0 3\n-2 -2 5 4'
    has_samples out.npy 0 0 1 0 1 1 1 0 0 0 0 0
    contains "$stderr" "1 box was empty, 0 outside"
}

# bats test_tags=once
@test "default outlines on a large image earn a reminder of --thickness" {
    make_image in.npy 3200x3200x1 u8 0
    echo '0 0 9 9' >rects.txt
    exits_with 0 ncvtool drawrects in.npy rects.txt --color 1
    contains "$stderr" "--thickness auto"
    exits_with 0 ncvtool drawrects in.npy rects.txt --color 1 --thickness 1
    equals "$stderr" ""
}

# bats test_tags=once
@test "a box too far out to keep its size counts as outside" {
    draw_ones 3x1 <<<$'1e30 0 1 1\n0 -1e30 1 1\n3 0 1 1\n3 0 0 1'
    contains "$stderr" "1 box was empty, 3 outside"
}

@test "boxes of any width cost only what is seen" {
    draw_ones 3x3 <<<$'-1000000000 1 2000000000 1\n2 -1e300 1 1e301'
    has_samples out.npy 0 0 1 1 1 1 0 0 1
}

@test "the last of 16385 boxes is drawn, and none after it" {
    { yes '0 0 1 1' | head -16384 && echo '2 0 1 1'; } >many.txt
    draw_ones 4x1 <many.txt
    has_samples out.npy 1 0 1 0
}

@test "a later box covers an earlier one, and a class keeps its colour from file to file" {
    WIDTH=3
    black_picture 3x1
    printf '0 0 2 1 cat\n1 0 2 1 dog\n' >first.txt
    printf '0 0 2 1 dog\n1 0 2 1 cat\n' >second.txt
    succeeds drawrects in.npy first.txt --no-labels -o first.npy
    succeeds drawrects in.npy second.txt --no-labels -o second.npy
    lacks "$(pixel_of first.npy 0 0)" "$(pixel_of first.npy 2 0)"
    same_pixel first.npy 1 0 second.npy 0 0
    same_pixel first.npy 0 0 second.npy 1 0
}

@test "labels are the same on every device, in every pixel format" {
    mkdir in
    for format in 1:u8 2:s16 3:f32 4:u64 3:u8; do
        make_image "in/${format/:/_}.npy" "150x90x${format%:*}" "${format#*:}" 3 1 4 1 5
    done
    printf 'x,y,w,h,class,score\n50,50,60,30,café,0.5\n55,52,90,90,犬,\n0,0,9,9,a,1\n' >rects.csv
    succeeds drawrects in rects.csv --verify -o out/ --last-band alpha
    warns_of_nothing
    has_shape out/2_s16.npy 150x90x4 s16
}

@test "a label sits on top of its box, above later outlines" {
    black_picture 100x60
    printf '10 30 50 20 H\n' >one.txt
    printf '10 30 50 20 H\n0 0 100 30\n' >two.txt
    succeeds drawrects in.npy one.txt --color blue --filled -o one.npy
    has_pixel one.npy 10 29 0 0 255
    has_pixel one.npy 9 29 0 0 0
    has_pixel one.npy 59 29 0 0 0
    succeeds drawrects in.npy two.txt --color blue --filled --font-size 20 -o two.npy
    has_pixel two.npy 17 18 255 255 255 # the left stem of the H
}

# bats test_tags=once
@test "a label stays inside the image, shortened if it must be" {
    black_picture 64x64
    echo '62 0 2 2 a class with a very long name' >rects.txt
    succeeds drawrects in.npy rects.txt --color blue -o out.npy
    warns_of_nothing
    has_pixel out.npy 10 2 0 0 255
    has_pixel out.npy 63 12 0 0 255
    has_pixel out.npy 63 20 0 0 0
}

# bats test_tags=once
@test "an image too small for a label gets its outlines and a warning" {
    draw_ones 3x1 <<<'1 0 1 1 cat'
    has_samples out.npy 0 1 0
    warns "no room for 1 of the labels"
}

# bats test_tags=once
@test "--names gives a numbered class the picture of the named one" {
    black_picture 100x50
    printf 'cat\nhot dog\n' >names.txt
    echo '1 0.5 0.7 0.4 0.4' >yolo.txt
    echo '30 25 40 20 hot dog' >named.txt
    succeeds drawrects in.npy yolo.txt --names names.txt -o yolo.npy
    succeeds drawrects in.npy named.txt --names names.txt -o named.npy
    cmp yolo.npy named.npy
}

# bats test_tags=once
@test "--font changes the labels, and refuses what is no whole font" {
    local font=/usr/share/fonts/truetype/dejavu/DejaVuSerif.ttf
    [[ -f $font ]] || skip "DejaVu Serif is not installed"
    black_picture 100x50
    echo '5 25 40 20 cat' >rects.txt
    succeeds drawrects in.npy rects.txt -o sans.npy
    succeeds drawrects in.npy rects.txt --font "$font" -o serif.npy
    exits_with 1 cmp -s sans.npy serif.npy
    head -c 20000 "$font" >cut.ttf
    fails 1 "cut.ttf: this is not a whole TrueType" drawrects in.npy rects.txt --font cut.ttf
    fails 1 "rects.txt: this is not a whole TrueType" drawrects in.npy rects.txt --font rects.txt
}

@test "an empty list gives the image unchanged" {
    : >empty.txt
    succeeds drawrects "$IMAGES/pictures/grey.png" empty.txt
    same_pixels grey_drawrects.png "$IMAGES/pictures/grey.png"
    warns_of_nothing
}

# bats test_tags=once
@test "--min-score keeps boxes that reach it or have no score" {
    draw_ones 3x1 --min-score 0.3 --no-labels <<<$'x,y,w,h,score\n0,0,1,1,0.29\n1,0,1,1,0.3\n2,0,1,1,'
    has_samples out.npy 0 1 1
}

# bats test_tags=once
@test "--group draws the average of each cluster" {
    draw_ones 8x1 --group 1 --eps 1 <<<$'0 0 3 1\n2 0 3 1\n7 0 1 1'
    has_samples out.npy 0 1 1 1 0 0 0 0
}

# bats test_tags=once
@test "boxes or the image may come from standard input" {
    make_image in.npy 2x1x1 u8 0
    exits_with 0 ncvtool drawrects in.npy - --color 9 -o out.npy <<<'1 0 1 1'
    has_samples out.npy 0 9
    printf 'file,x,y,w,h\nother.png,0,0,1,1\n' >one.csv
    exits_with 0 ncvtool drawrects - one.csv --color 9 -o out.npy <in.npy
    has_samples out.npy 9 0
    fails 2 "standard input" drawrects - - </dev/null
}

# bats test_tags=once
@test "JPEG output keeps full chroma" {
    local files=("$IMAGES/pictures/rgb.png" "$IMAGES/drawrects/large.txt")
    succeeds drawrects "${files[@]}" -o default.jpg
    succeeds drawrects "${files[@]}" --subsampling 444 -o full.jpg
    cmp default.jpg full.jpg
}

# bats test_tags=once
@test "wrong usage" {
    black_picture 2x2
    echo '0 0 1 1' >rects.txt
    fails 2 "needs images and then their boxes" drawrects in.npy
    fails 2 "--thickness" drawrects in.npy rects.txt --thickness 0
    fails 2 "--color 'reed'" drawrects in.npy rects.txt --color reed
    fails 2 "add --group" drawrects in.npy rects.txt --eps 0.3
    fails 1 "absent.txt: cannot open" drawrects in.npy absent.txt
    fails 2 "in.npy is an image; the last operand" drawrects rects.txt in.npy
    fails 1 "--force" drawrects in.npy rects.txt --format png -o rects.txt
}

# bats test_tags=once
@test "drawrects: a palette stays while it has the index" {
    echo 0 0 1 1 >boxes.txt
    local options=(drawrects "$IMAGES/fill/two_colours.png" boxes.txt --palette-index)
    succeeds "${options[@]}" --color 1 -o red.png
    warns_of_nothing
    has_pixel red.png 0 0 255 0 0
    succeeds "${options[@]}" --color 2 -o indices.png
    warns "written without its palette"
    has_samples indices.png 2 1 1
}
