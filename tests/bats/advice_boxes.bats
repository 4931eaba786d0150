#!/usr/bin/env bats
# The advice of the messages about boxes leads to a good result. advice.bash explains the cases.
# bats file_tags=once
load advice

# rows TEXT: writes the file `rows`.
rows() {
    printf '%b\n' "$1" >rows
}

@test "advice: boxes that follow the pixels" {
    says "or add --rects and --rects-out" transpose a.png --rects-format xywh -o o.png
    adding --rects box.txt --rects-out o.csv; holds o.csv 1,1,2,4
    says "leave it out, or write boxes with --rects and --rects-out" transpose a.png --no-shapes -o o.png
    adding --rects box.txt --rects-out o.csv; holds o.csv 1,1,2,4
    says "or to draw the boxes, replace --rects with --then drawrects" transpose a.png --rects box.txt -o o.png
    adding --rects-out o.csv; holds o.csv 1,1,2,4
    swapping --rects "--then drawrects"; has_pixel o.png 1 4 0 255 0
    says "--rects-out needs boxes; add --rects RECTS" transpose a.png --rects-out o.csv -o o.png
    adding --rects box.txt; holds o.csv 1,1,2,4
    says "an atlas; leave out --rects and --rects-out" pyramid a.png --rects box.txt --rects-out o.csv -o o.dzi
    without "--rects box.txt --rects-out o.csv"; holds o.dzi 'Width="8"'
    says "for YOLO files, not '*'; end a folder's name with /" transpose a.png --rects yolo.txt --rects-out o.v2 -o o/
    swapping o.v2 o.v2/; holds o.v2/a.txt "0 0.5 0.5 1 0.5"
    says "writes its own file; put {shard} in" convert images --rects labels --rects-out o.csv --shard 0/2 -o o/
    swapping o.csv 'o_{shard}.csv'; holds o_0.csv 2,0,4,6,b.png
    says "write both to new places, as with -o new/images/" transpose images --rects labels --rects-out labels/ --force -o images/
    running transpose images --rects labels -o new/images/ --rects-out new/labels/; holds new/labels/b.txt "0 0.5 0.5 1 0.5"
    says "would replace boxes that this run reads; choose another folder" transpose images --rects labels --rects-out labels/ -o o/
    adding --force; holds labels/b.txt "0 0.5 0.5 1 0.5"
    mkdir -p top/train; cp labels/* top/train; cp labels/a.txt top
    says "name the folder that holds its boxes, or choose another" transpose images --rects top --rects-out top/train/ --force -o o/
    swapping top top/train; running convertrects top/train/b.txt --size 8x6; prints 2,0,4,6
    sed 's/a.png/turned.png/; s/: 8,/: 67,/; s/: 6}/: 45}/' coco.json >stored.json
    says "if the boxes ignore the rotation, add --no-auto-orient" convert turned.png --rects stored.json --rects-out o.csv -o o/
    adding --no-auto-orient; holds o.csv 1,1,4,2
    says "if the boxes ignore its EXIF rotation, use --no-auto-orient" drawrects turned.png stored.json --no-labels -o o.png
    adding --no-auto-orient; has_shape o.png 67x45x3 u8
    mkdir turned; cp turned.png turned
    says "leave out --images to keep the stated sizes" convertrects stored.json --images turned -o o.json
    without "--images turned"; equals "$(jq '.images[0].width' o.json)" 67
    sed 's/: 67,/: 45,/; s/: 45}/: 67}/' stored.json >upright.json
    says "if the boxes follow the rotation, leave out --no-auto-orient" convert turned.png --no-auto-orient --rects upright.json --rects-out o.csv -o o/
    without --no-auto-orient; holds o.csv 1,1,4,2
    echo "0 0.5 0.5 0.5 1 0.25 0.5 2 0.5 0.5 2" >pose.txt
    says "add flip_idx to a data.yaml" transpose a.png --mode flip-h --rects pose.txt --rects-format yolo-pose --rects-out o_labels/ -o o/
    says "where a keypoint without a partner has its own number" "${arguments[@]}"
    printf 'names: [cat]\nkpt_shape: [2, 3]\nflip_idx: [1, 0]\n' >pose.yaml
    adding --names pose.yaml; holds o_labels/a.txt "0.5 0.5 2 0.75 0.5 2"
}

@test "advice: data sets" {
    sed 's|images/train|D:/mine/&|' set/data.yaml >set/moved.yaml
    says "; correct that path in this file" transpose set/moved.yaml -o o/
    sed -i 's|D:/mine/||' set/moved.yaml; adding; has_shape o/images/train/a.png 6x8x3 u8
    says "a data set needs a place for its results; give -o a folder" transpose set/data.yaml
    adding -o o/; holds o/labels/train/a.txt "0 0.5 0.5 1 0.5"
    says "give it no other inputs" transpose set/data.yaml b.png -o o/
    without b.png; holds o/data.yaml cat
    says "has labels of its own; leave out --rects" transpose set/data.yaml --rects labels -o o/
    without "--rects labels"; holds o/labels/train/a.txt "0 0.5 0.5 1 0.5"
    says "names its own classes; leave out --names" transpose set/data.yaml --names names.txt -o o/
    without "--names names.txt"; holds o/data.yaml cat
    says "give that file alone" transpose set/images/train --split train -o o/
    swapping set/images/train set/data.yaml; has_shape o/images/train/a.png 6x8x3 u8
    says "give -o a new folder, and put that in the old set's place" transpose set/data.yaml --force -o set/
    swapping set/ new/; mv set old; mv new set; running convertrects set/data.yaml; prints 0,2,6,4
    ncvtool convert old/data.yaml -o made/ -q; sed -i s/dog/eel/ old/data.yaml
    says "on the wrong names; choose another folder, or add --force" convert old/data.yaml -o made/
    adding --force; holds made/data.yaml eel
    cp b.png made/images/train
    says "remove such files, choose an empty folder, or add --force" convert old/data.yaml -o made/
    rm made/images/train/b.png; adding; holds made/data.yaml eel
    says "convert it alone, and merge the result" convertrects old/data.yaml box.txt -o o.json
    running convertrects old/data.yaml -o whole.json; running convertrects whole.json results.json --coco-images coco.json; prints 2,0,4,6
}

@test "advice: drawrects" {
    says "give a whole number from 1 up, or auto" drawrects a.png box.txt --thickness 0 -o o.png
    swapping 0 auto; has_pixel o.png 1 1 0 255 0
    says "the last operand must be the file or folder of boxes" drawrects a.png box.txt o.png
    swapping o.png "-o o.png"; has_pixel o.png 1 1 0 255 0
    says "run drawrects once for each folder of boxes" drawrects images labels set/labels/train --no-labels -o o/
    without set/labels/train; has_shape o/b.png 8x6x3 u8
    says "--eps is for grouping; add --group N" drawrects a.png box.txt --eps 0.1 -o o.png
    adding --group 0; has_pixel o.png 1 1 0 255 0
    says "leave out either --color or --palette" drawrects a.png box.txt --color red --palette classic -o o.png
    without "--palette classic"; has_pixel o.png 1 1 255 0 0
    says "leave out either --group or those" drawrects a.png box.txt --group 1 --shapes -o o.png
    without "--group 1"; has_pixel o.png 1 1 0 255 0
    says "give --font a .ttf or .otf file" drawrects a.png box.txt --font box.txt -o o.png
    local font=/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf
    if [[ -e $font ]]; then swapping "--font box.txt" "--font $font"; has_pixel o.png 1 1 0 255 0; fi
    ncvtool fill --size 4000x3000 --channels 3 --value 0 -o wide.png -q
    says "add --thickness auto to make them thicker" drawrects wide.png box.txt -o o.png
    adding --thickness auto; has_pixel o.png 1 1 0 255 0
    says "use a smaller --font-size, or --no-labels" drawrects a.png yolo.txt --color red -o o.png
    adding --no-labels; has_pixel o.png 2 0 255 0 0
    says "not a stream or tiles; give -o a folder" drawrects a.png box.txt --viewer -o -
    swapping - o/; holds o/index.html a.png
    says "browsers do not show some of the results; add --format" drawrects tiff_geo.tif box.txt --viewer -o o/
    rm -r o; adding --format png --then convert --type u8 --normalize; holds o/index.html tiff_geo.png
    mkdir -p both/{x,y}; cp a.png both/x; cp a.png both/y
    says "put the box files in subfolders of the same names" drawrects both/x both/y labels -o 'o/{dir}/{stem}.png'
    mkdir -p tree/{x,y}; cp box.txt tree/x/a.txt; cp box.txt tree/y/a.txt
    swapping "both/x both/y labels" "-r both tree"; has_pixel o/both/y/a.png 1 1 0 255 0
}

@test "advice: judging predictions" {
    local found='"found":1'
    says "needs predictions; add --against PREDICTIONS" drawrects a.png box.txt --iou 0.5 --json -o o.png
    adding --against box.txt; prints "$found"
    says "has colours of its own; leave out --color and --palette" drawrects a.png box.txt --against box.txt --color red --json -o o.png
    without "--color red"; prints "$found"
    says "leave out --no-pictures" drawrects a.png box.txt --against box.txt --no-pictures --json -o o.png
    without --no-pictures; without "-o o.png"; prints "$found"
    says "draws none; leave it out, or" drawrects coco.json --against results.json --json -o o.png
    swapping coco.json "a.png coco.json --no-labels"; prints "$found"
    says "cannot be a step of a chain; run it alone" transpose a.png --then drawrects box.txt --against box.txt --no-pictures --json
    swapping "transpose a.png --then drawrects" "drawrects a.png"; prints "$found"
    says "give the images and then the truth, as in" drawrects box.txt --against box.txt --json
    swapping drawrects "drawrects a.png"; prints "$found"
    says "name the images before the truth, and add --no-pictures" drawrects labels --against labels --json
    swapping drawrects "drawrects images --no-pictures"; prints "$found"
    says "leave out the other steps that have one" drawrects a.png box.txt --against box.txt --summary o.json --then drawrects yolo.txt --against yolo.txt -o o.png
    without "--then drawrects yolo.txt --against yolo.txt"; holds o.json found
    says "name one file; give each its own" drawrects a.png box.txt --against box.txt --summary o.json --rects-out o.json -o o.png
    swapping "--rects-out o.json" "--rects-out o_boxes.json"; holds o.json found; holds o_boxes.json bbox
    rows 'class,x,y,w,h\ncat,2,0,4,6'
    says "name them with --names" drawrects a.png yolo.txt --against rows --no-pictures --json
    adding --names names.txt; prints "$found"
    echo "0 0.25 0 0.75 0 0.75 1 0.5 1 0.25 0.5" >shape.txt
    says "; --overlap boxes gives the AP of boxes" drawrects a.png shape.txt --against shape.txt --rects-format yolo-seg --no-pictures --json
    adding --overlap boxes; prints "$found"
    printf '0 .25 .5 .5 1\n1 .75 .5 .5 1\n' >truth.txt; rows 'class,x,y,w,h\n1,0,0,4,6\n2,4,0,4,6'
    says "--class-offset 0 leaves the numbers as they are" drawrects a.png truth.txt --names names.txt --against rows --no-pictures --json
    adding --class-offset 0; prints '"found":0'
    printf 'cat\ndog\neel\n' >three.txt
    says "if so, add --class-offset -1" drawrects a.png truth.txt --names three.txt --against rows --no-pictures --json
    adding --class-offset -1; prints '"found":2'
    printf '1 .25 .5 .5 1\n2 .75 .5 .5 1\n' >truth.txt; rows 'class,x,y,w,h\n0,0,0,4,6\n1,4,0,4,6'
    says "if so, add --class-offset 1" drawrects a.png truth.txt --names three.txt --against rows --no-pictures --json
    adding --class-offset 1; prints '"found":2'
    says "give --class-offset the number to add to its classes" "${arguments[@]}"
    adding --class-offset 0; prints '"found":0'
}

@test "advice: matching boxes to images" {
    says "--coco-images can give the file names" drawrects a.png results.json --no-labels --color red -o o.png
    adding --coco-images coco.json; has_pixel o.png 1 1 255 0 0
    cp a.png img_000000000005.png; sed s/a.png/img_000000000005.png/ coco.json >named.json
    says "give the annotations with --coco-images" drawrects img_000000000005.png results.json --no-labels --color red -o o.png
    adding --coco-images named.json; has_pixel o.png 1 1 255 0 0
    echo '{"images": [], "annotations": []}' >empty.json
    says "give --coco-images an annotations file" convertrects results.json --coco-images empty.json
    swapping empty.json coco.json; prints 1,1,4,2,a.png
    says "--coco-images takes them from the annotations instead" convertrects results.json --names names.txt
    swapping "--names names.txt" "--coco-images coco.json"; prints cat
    { cat coco.json; head -c 20M /dev/zero | tr '\0' '\n'; } >large.json
    says "for COCO annotations, use --coco-images" convertrects results.json --names large.json
    swapping --names --coco-images; prints cat
    rows '1,1,4,2,1,4,0,0\n2,2,4,2,1,4,0,0'
    says "if they are not MOT, use --columns" drawrects a.png rows --no-labels --color red -o o.png
    adding --columns x,y,w,h,score,class,_,_; has_pixel o.png 1 1 255 0 0
    cp rows labels/a.txt
    says "their frame number is not that of *; say what they hold" drawrects a.png labels --no-labels --color red -o o.png
    adding --columns x,y,w,h,score,class,_,_; has_pixel o.png 1 1 255 0 0
    says "no box would be wider than a pixel; say what they hold" convertrects "$IMAGES/reports/drone_rows.txt"
    adding --columns x,y,w,h,score,class,_,_; prints "$(head -n 1 "$IMAGES/reports/drone_rows.txt" | cut -d, -f1-4)"
    says "or add -r if they lie in folders below it" convertrects set/labels --size 8x6 -o o.csv
    adding -r; holds o.csv 2,0,4,6
}

@test "advice: grouprects and convertrects" {
    says "choose a format with --to" convertrects box.txt -o o.dat
    adding --to csv; holds o.dat 1,1,4,2
    says "YOLO has a file for each image; give -o a folder" convertrects coco.json --to yolo
    adding -o o/; holds o/a.txt "0 0.375"
    says "--to contradicts the extension" convertrects coco.json --to csv -o o.json
    without "--to csv"; holds o.json bbox
    says "both give sizes; leave out one" convertrects labels --images images --size 8x6
    without "--size 8x6"; without "--images images"; prints 2,0,4,6
    says "give its size with --size WxH, or the images with --images DIR" convertrects labels
    adding --size 8x6; adding --images images; prints 2,0,4,6
    rows 'file,x,y,w,h,class\na.png,2,0,4,6,0'
    says "YOLO needs the name and size of *; give the images" convertrects rows -o o/
    adding --images a.png; holds o/a.txt "0 0.5 0.5 0.5 1"
    says "that --images lacks; merge into a new file" convertrects coco.json box.txt --images a.png --force -o coco.json
    swapping "-o coco.json" "-o o.json"; holds o.json a.png
    says "--eps is negative; give 0 or more" grouprects box.txt --eps -1 --min-neighbors 0
    swapping -1 0.2; prints 1,1,4,2
    says "leave out either --nms or those" grouprects box.txt --nms 0.5 --eps 0.1
    without "--eps 0.1"; prints 1,1,4,2
    says "use convertrects to keep all boxes and shapes, or add --nms" grouprects coco.json --to coco
    swapping grouprects convertrects; prints bbox
    adding --nms 0.5; prints bbox
    adding --min-neighbors 1; lacks "$output" bbox
    says "the best of overlapping ones, use --nms IOU" grouprects box.txt
    adding --nms 0.5; prints 1,1,4,2
    rows 'file,x,y,w,h,class\na.png,2,0,4,6,dog'
    says "list all classes in a file for --names" convertrects rows --size 8x6 -o o/
    rm -r o; adding --names names.txt; holds o/a.txt "1 0.5 0.5 0.5 1"
    echo cat >few.txt
    says "add it there, or give --names a list that has it" convertrects rows --size 8x6 --names few.txt -o o/
    swapping few.txt names.txt; holds o/a.txt "1 0.5 0.5 0.5 1"
    ncvtool convertrects rows --size 8x6 --names names.txt -o splits/train/ -q; printf 'dog\ncat\n' >other.txt
    says "--names gives another order" convertrects rows --size 8x6 -o splits/val/
    rm -r splits/val; adding --names other.txt; holds splits/val/a.txt "0 0.5 0.5 0.5 1"
}

@test "advice: the columns and the format of a box file" {
    says "leave out either --rects-format or --columns" convertrects coco.json --rects-format coco --columns x,y,w,h
    without "--columns x,y,w,h"; prints 1,1,4,2
    says "--columns gives no header for" convertrects box.txt --columns x,y,w,h,class=
    swapping x,y,w,h,class= y,x,h,w; prints 1,1,2,4
    says "--columns does not know" convertrects box.txt --columns x,y,w,z
    swapping x,y,w,z x,y,w,h; prints 1,1,4,2
    says "--columns does not place a box" convertrects box.txt --columns x,y,w,_
    swapping x,y,w,_ xmin,ymin,xmax,ymax; prints 1,1,3,1
    rows 'a,b,c,d\n1,1,4,2'
    says "map other headers with --columns x=NAME" convertrects rows --rects-format csv
    adding --columns x=a,y=b,w=c,h=d; prints 1,1,4,2
    says "remove the row, or map its headers with" convertrects rows
    adding --columns x=a,y=b,w=c,h=d; prints 1,1,4,2
    rows 'x,y,w,h,p\n1,1,4,2,0.25'
    says "no column is headed '*'; correct --columns" convertrects rows --columns score=q
    swapping score=q score=p; prints 0.25
    says "if a column holds scores, name it with --columns" convertrects rows --min-score 0.5
    adding --columns score=p; lacks "$output" 1,1,4,2
    rows 'x1,y1,x2,y2,x3,y3,x4,y4\n1,1,5,1,5,3,1,3'
    says "as in --columns xmax=x3,ymax=y3" convertrects rows
    adding --columns xmax=x3,ymax=y3; prints 1,1,4,2
    rows 'x,name,y,w,h\n1,a.jpg,1,4,2\n5,b.jpg,6,7,8'
    says "make it the file column with --columns" convertrects rows
    adding --columns file=name; prints 1,1,4,2,a.jpg
    rows '1 1 4 2 0.5'
    says "name them, as in --columns x,y,w,h,score" convertrects rows
    adding --columns x,y,w,h,score; prints 1,1,4,2
    says "name them all with --columns, with _ for one to skip" convertrects rows --columns x,y,w,h
    swapping x,y,w,h x,y,w,h,_; prints 1,1,4,2
    rows 'cat 1 1 4 2'
    says "correct it, or say what the columns are with --columns" convertrects rows --columns x,y,w,h,class
    swapping x,y,w,h,class class,x,y,w,h; prints 1,1,4,2
    rows '0 0.5 0.5 0.5 1\ncat 0.5 0.5 0.5 1'
    says "correct it, or use --rects-format yolo or --columns" convertrects rows --size 8x6
    adding --rects-format yolo; prints 2,0,4,6
    rows 'a.png 1 1 4 2'
    says "correct the row, or use --columns" convertrects rows --rects-format opencv
    swapping "--rects-format opencv" "--columns file,x,y,w,h"; prints 1,1,4,2,a.png
    rows '0 30 20 40 20'
    says "read them as pixels with --columns class,cx,cy,w,h" convertrects rows --rects-format yolo
    swapping "--rects-format yolo" "--columns class,cx,cy,w,h"; prints 10,10,40,20
    rows '0 0.95 0.5 0.5 0.5 1'
    says "all would fit with --columns class,score,cx,cy,w,h" convertrects rows --size 8x6
    adding --columns class,score,cx,cy,w,h; prints 2,0,4,6
    rows '4 2 7 5'
    says "as xmin ymin xmax ymax, which * reads" drawrects a.png rows -o o.png
    adding --rects-format xyxy; has_pixel o.png 7 5 200 100 50
    rows '{"type": "Polygon", "coordinates": [[[10.5001, 50.5001], [10.5009, 50.5001], [10.5009, 50.5009], [10.5001, 50.5001]]]}'
    says "or add --rects-format geojson if they are pixels" convertrects rows
    adding --rects-format geojson; prints 10.5
}

@test "advice: shapes" {
    rows '0 0.5 0.5 0.5 0.5 0.4 0.4 0.6 0.4 0.5 0.6'
    says "could be a YOLO polygon or a pose; say which" convertrects rows --size 10x10 --to coco
    adding --rects-format yolo-seg; prints segmentation
    says "give --names a data.yaml whose kpt_shape fits them" convertrects rows --size 10x10 --to coco --rects-format yolo-pose --names <(printf 'names: [cat]\nkpt_shape: [4, 2]\n')
    printf 'names: [cat]\nkpt_shape: [3, 2]\n' >pose.yaml
    running convertrects rows --size 10x10 --to coco --rects-format yolo-pose --names pose.yaml; prints keypoints
    says "correct it, or use --rects-format yolo-seg" convertrects rows --size 10x10 --to coco --rects-format yolo-obb
    swapping yolo-obb yolo-seg; prints segmentation
    rows '0 0.5 0.5 0.5 1 0.25 0.5 2 0.5 0.5 2 0.5 0.5 2 9 0.5 0'
    says "use --rects-format yolo-pose if it is a pose" convertrects rows --size 8x6 --to coco --rects-format yolo-seg
    swapping yolo-seg yolo-pose; prints keypoints
    # The polygon's teeth cross every column of a wide image.
    jq -n '{images: [{id: 1, file_name: "a.png", width: 40000, height: 40000}], categories: [{id: 1, name: "cat"}],
        annotations: [{id: 1, image_id: 1, category_id: 1, score: 1, bbox: [0, 0, 40000, 40000],
            segmentation: [[range(400) | (0, 100 * ., 40000, 100 * . + 50)]]}]}' >comb.json
    says "runs of pixels; correct it, or add --overlap boxes" drawrects comb.json --against comb.json --json
    adding --overlap boxes; prints '"found":1'
    # Each of the 1500 rows that are set gives two runs in each of 6000 columns.
    ncvtool fill --size 1x3000 --value 0 -o thin.png -q
    jq -n '{images: [{id: 1, file_name: "thin.png"}], annotations: [{image_id: 1,
        segmentation: {size: [3000, 1], counts: [range(3000) | 1]}}]}' >mask.json
    says "make smaller results, or add --no-shapes" resize thin.png --size 6000x3000 --rects mask.json --rects-out o.json -o o.png
    adding --no-shapes; equals "$(jq -c '.annotations[0].bbox' o.json)" "[0,1,6000,2999]"
}
