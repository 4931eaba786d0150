#!/usr/bin/env bats
# The box readers, seen through grouprects, which with N of 0 prints what was read.
# bats file_tags=once
load helpers

# reads TEXT ROWS OPTION...: TEXT has printf's escapes; ROWS lack `members` and are joined by " | ".
reads() {
    printf '%b' "$1" >boxes
    exits_with 0 ncvtool grouprects boxes --min-neighbors 0 --size 100x200 "${@:3}"
    equals "$(sed -E '1d; s/^(([^,]*,){3}[^,]*),1/\1/' <<<"$output" | sed -z 's/\n/ | /g')" \
        "${2:+$2 | }"
}

# refuses TEXT MESSAGE OPTION...
refuses() {
    printf '%b' "$1" >boxes
    fails 1 "$2" grouprects boxes --min-neighbors 0 --size 100x200 "${@:3}"
}

voc_object() {
    echo "<name>$1</name><bndbox><xmin>$2</xmin><ymin>$3</ymin><xmax>$4</xmax><ymax>$5</ymax></bndbox>"
}

@test "bare rows, however they are separated, bracketed and ended" {
    for text in '1 2 3 4\n5 6 7 8\n' '1,2,3,4\r\n5, 6, 7, 8' '1\t2\t3\t4\r5;6;7;8;;\r' \
        '\xef\xbb\xbf# boxes\n\n  1 2 3 4 # first\n,,,\n5 6 7 8\n\n' '[1, 2, 3, 4]\n(5 6 7 8)' \
        '[[1, 2, 3, 4], [5, 6, 7, 8]]' '[[1 2 3 4]\n [5 6 7 8]]' '(1, 2), (3, 4)\n"5","6","7","8"' \
        '1,2;2;3;4\n5,25\t6\t7\t8' '1e0 +2 3. 0.4e1\n5 6 7 8' 'sep=;\r\n1;2;3;4\r\n5;6;7;8'; do
        reads "$text" "1,2,3,4 | 5,6,7,8"
    done
}

@test "each edge goes to floor(edge + 0.5)" {
    reads '0.5 -0.5 1.99 1\n\xe2\x88\x921.5 -1.51 1 1' "1,0,1,1 | -1,-2,1,1"
}

@test "a label is the rest of its row" {
    reads '1 2 3 4 crème brûlée\n1,2,3,4,"a, b"\n[1 2 3 4 cell (dead)]\n1 2 3 4' \
        '1,2,3,4,crème brûlée | 1,2,3,4,"a, b" | 1,2,3,4,cell (dead) | 1,2,3,4,'
}

@test "xyxy ends are exclusive, and --columns names other orders" {
    reads '1 2 3 6 cat' "1,2,2,4,cat" --rects-format xyxy
    reads '0.5 1 2 3 4' "1,2,3,4,0.5" --columns score,x,y,w,h
    reads 'a,b,c,d,e,f\ncat,9,2,1,6,3' "1,2,2,4,cat" --columns class,_,ymin,xmin,ymax,xmax
    reads 'my pic (1).jpg,big cat,1,2,3,4\nb.jpg\t\t5\t6\t7\t8\nc.jpg,,,,,' \
        "1,2,3,4,my pic (1).jpg,big cat | 5,6,7,8,b.jpg," --columns file,class,x,y,w,h
    reads '(7, 1, 2, 3, 4, 0.5)' "1,2,3,4,7,0.5" --columns class,x,y,w,h,score
    reads '0.5 0.5 0.2 0.1' "40,90,20,20" --columns cx,cy,w,h
    fails 2 "does not know 'q'" grouprects boxes --columns x,y,w,q
    fails 2 "does not place a box" grouprects boxes --columns x,y,w
    fails 2 "twice" grouprects boxes --columns x,y,w,h,x
    fails 2 "columns of its own" grouprects boxes --columns x,y,w,h --rects-format voc
}

@test "bare rows that are short, long or no numbers are refused by line" {
    refuses '1 2 3 4\n\n1 2 3' "boxes:3: this row has 3 values where a box needs 4"
    refuses '1 2 3 4\n1 2 3 4 5' "boxes:2: 5 values in a row could mean several things"
    contains "$stderr" "--columns"
    refuses 'cat 0.9 1 2 3 4' "boxes:1: 'cat' in column 1 is not a number"
    refuses '0x10 2 3 4' "'0x10' in column 1 is not a number"
    refuses '1 2 3 4 5 6' "6 values for 5 columns" --columns x,y,w,h,score
    refuses 'some\nprose' "no row has a number" --rects-format xyxy
}

@test "a commented header that disagrees with x y w h earns a warning" {
    reads '# xmin ymin xmax ymax\n1 2 3 4' "1,2,3,4"
    contains "$stderr" "remove the #"
    reads '# x y w h\n1 2 3 4' "1,2,3,4"
    equals "$stderr" ""
}

@test "YOLO, with scores and tracks" {
    reads '3 0.5 0.5 0.2 0.1\n0 1e-05 1.02 0.1 0.1' "40,90,20,20,3 | -5,194,10,20,0"
    reads '3.000e+00 5.000e-01 5.000e-01 2.000e-01 1.000e-01' "40,90,20,20,3"
    reads '3 0.5 0.5 0.2 0.1 0.75\n3 0.5 0.5 1 1 1' "40,90,20,20,3,0.75 | 0,0,100,200,3,1"
    reads '3 0.5 0.5 0.2 0.1 1\n3 0.5 0.5 1 1 2' "40,90,20,20,3 | 0,0,100,200,3"
    reads '3 0.5 0.5 0.2 0.1 0.75 12' "40,90,20,20,3,0.75"
    reads '0 1 1 1 1' "50,100,100,200,0" --rects-format yolo
}

@test "decimal commas among spaces are YOLO's, and never make a MOT row" {
    reads '3 0,5 0,5 0,2 0,1\n0 0,5 0,5 1 1' "40,90,20,20,3 | 0,0,100,200,0"
    refuses '10,5 20,5 30,5 40,5' "boxes:1: 8 values in a row could mean several things"
    reads '1, 7, 11, 21, 30, 40, 0.5' "10,20,30,40,1,7,0.5"
}

@test "YOLO polygons and poses give their boxes, and a row that could be either a message" {
    reads '0 0.1 0.1 0.9 0.1 0.5 0.8' "10,20,80,140,0"
    reads '0 0.1 0.1 0.9 0.1 0.5 0.8 0.75' "10,20,80,140,0,0.75"
    reads '0 0.5 0.5 0.2 0.2 0.4 0.4 2 0.6 0.6 2' "40,80,20,40,0"
    local either='0 0.5 0.5 0.2 0.2 0.45 0.45 0.55 0.6'
    refuses "$either" "--rects-format yolo-seg or yolo-pose"
    refuses '0 0.5 0.5 0.4 0.4 0.6 0.35 0.55 0.5' "--rects-format yolo-obb, yolo-seg or yolo-pose"
    reads "$either" "20,40,35,80,0" --rects-format yolo-seg
    reads '0 0.5 0.5 0.6 0.5 0.6 0.6 0.5 0.6' "50,100,10,20,0"
    reads "$either" "40,80,20,40,0" --rects-format yolo-pose
    printf 'kpt_shape: [2, 2]\nnames: [hand]\n' >data.yaml
    reads "$either" "40,80,20,40,hand" --names data.yaml
}

@test "YOLO rows out of range are refused" {
    refuses '0 0.5 0.5 0.2 0.2\n0 50 50 20 20' "boxes:2: unlike the rows above"
}

@test "--names names numbered classes, and warns of those beyond it" {
    printf '\xef\xbb\xbfcat\r\nhot dog\r\n\r\n' >names
    reads '1 0.5 0.5 1 1\n2 0.5 0.5 1 1' "0,0,100,200,hot dog | 0,0,100,200,2" --names names
    contains "$stderr" "has class 2, but names has no name for it"
    reads '5,1,1,1,3,4,1,0,1' "0,0,3,4,5,hot dog,1" --names names
    contains "$stderr" "--names names its tracks, not its classes"
}

@test "--names in every common form is understood or refused, never taken line by line" {
    local text
    for text in 'path: data\nnames:\n  0: cat\n  1: big dog' 'nc: 2\nnames:\n- cat\n- "big dog"' \
        '["cat", "big dog"]' '[\n "cat",\n "big dog"\n]' '{"0": "cat", "1": "big dog"}' \
        '{"big dog": 1, "cat": 0}' '{"id2label": {"1": "big dog"}, "size": 5}' '- cat\n- big dog' \
        '0: cat\n1: big dog' '0 cat\n1 big dog' 'id,name\r\n1,"big dog"\r\n' 'cat,0\nbig dog,1' \
        '[background]\nbig dog' '5 euro\nbig dog'; do
        printf '%b' "$text" >names
        reads '1 0.5 0.5 0.2 0.2' "40,80,20,40,big dog" --names names
    done
    for text in 'item {\n id: 1\n name: "cat"\n}' 'classes = 2\nnames = a.txt' 'cat,dog' \
        '<labels><a>cat</a></labels>' 'cat:0,0,0::\ndog:9,9,9::' '{"size": {"a": 1}}' 'nc: 2' \
        '{"9999999": "cat"}' '0: cat\n0: dog' "$(printf '[%.0s' {1..100})"; do
        printf '%b' "$text" >names
        refuses '1 0.5 0.5 0.2 0.2' "names" --names names
    done
}

@test "a row of totals is no box, but a class called total is" {
    local rows='label,x,y,w,h\ncat,1,2,3,4\ndog,5,6,7,8'
    reads "$rows\nTotal,6,8,10,12" "1,2,3,4,cat | 5,6,7,8,dog"
    contains "$stderr" "line 4 of boxes is a row of totals"
    reads "$rows\nTotal,,,," "1,2,3,4,cat | 5,6,7,8,dog"
    reads "$rows\ntotal,9,9,2,2" "1,2,3,4,cat | 5,6,7,8,dog | 9,9,2,2,total"
    reads 'file,x,y,w,h\na.png,1,2,3,4\nTOTAL,1,2,3,4' "1,2,3,4,a.png"
}

@test "text that a spreadsheet would run is written with an apostrophe, and read back without" {
    local written="1,1,1,1,'=SUM(A1) | 1,1,1,1,'@x | 1,1,1,1,-1 | 1,1,1,1,'-a | 1,1,1,1,'tis"
    reads "1 1 1 1 =SUM(A1)\n1 1 1 1 @x\n1 1 1 1 -1\n1 1 1 1 -a\n1 1 1 1 'tis" "$written" --rects-format xywh
    reads "$output" "$written"
}

@test "a box in one cell is x y w h, and the advice for edges works" {
    reads 'bbox,width,height\n"[10, 20, 30, 40]",100,200' "10,20,30,40"
    reads 'Box,label\n"(50, 20, 90, 40)",a' "50,20,90,40,a"
    contains "$stderr" "--columns 'xmax=Box'"
    reads 'Box,label\n"(50, 20, 90, 40)",a' "50,20,40,20,a" --columns xmax=Box
    refuses 'bbox,label\n"[1, 2, 3]",a' "boxes:2: '[1, 2, 3]' is not a box"
}

@test "bare rows that fit the image only as edges earn advice that works" {
    reads '50 20 90 40' "50,20,90,40"
    contains "$stderr" "--rects-format xyxy"
    reads '50 20 90 40' "50,20,40,20" --rects-format xyxy
    equals "$stderr" ""
}

@test "VOC in encodings as Python spells them" {
    local pair
    for pair in 'utf_8 caf\xc3\xa9' 'utf-8-sig caf\xc3\xa9' 'latin-1 caf\xe9' 'cp1252 caf\xe9' \
        'gbk caf\xa8\xa6'; do
        reads "<?xml version='1.0' encoding='${pair% *}'?><annotation><object>$(
            voc_object "${pair#* }" 1 1 2 2
        )</object></annotation>" "0,0,2,2,café"
    done
    refuses "<?xml version='1.0' encoding='runes'?><annotation/>" "the encoding 'runes' is not known"
}

@test "a malformed COCO box is named by its id and image, wherever those stand" {
    refuses '[{"bbox": [1, 2, 3], "id": 77, "image_id": 5}]' "(annotation 77, image 5)"
}

@test "MOT counts from 1, and OpenCV's paths may have spaces" {
    reads '1,7,11,21,30,40,0.5,-1,-1,-1\n2,-1,1,1,5,5,-1' "10,20,30,40,1,7,0.5 | 0,0,5,5,2,,"
    refuses '1,7,1,1,3,4,1\n2,7,1,x,3,4,1\n3,7,1,1,3,4,1' "boxes:2: 'x' in column 4"
    reads 'my 2 pics/a (1).jpg 2 1 2 3 4 5 6 7 8\nb.jpg 0\n' \
        "1,2,3,4,my 2 pics/a (1).jpg | 5,6,7,8,my 2 pics/a (1).jpg"
    refuses 'a.jpg 1 1 2 3 4\nb.jpg 2 1 2 3 4' "boxes:2: this row is not a path, a count"
}

@test "CSV as people save it" {
    for text in 'file,class,x,y,w,h\na.png,big café,10.4,20,30,40\n' \
        '\xef\xbb\xbfFileName,Label,Left,Top,Width,Height\r\n\r\na.png,big café,10,20,30,40' \
        'Boxes, 3 May 2024\n\n,image,name,class,x_min,y_min,x_max,y_max\n0,a.png,big café,7,10,20,40,60' \
        'sep=;\npath;label;x1;y1;x2;y2\na.png;big café;10,25;20;40;60\n;;;;;\n' \
        'ImageID\tLabelName\tXMin\tXMax\tYMin\tYMax\na.png\tbig café\t0,1\t0,4\t1e-01\t0,3' \
        '"h","w","y","x (px)","class","file"\n"40","30","20","9,5","big café","a.png"' \
        'file x0 y0 x1 y1 label\n# note\na.png  10  20  40  60  big café' \
        'img,label,x,y,w,h\na.png,big café,10,20,30,40' \
        '     file   x   y   w   h     label\n17  a.png  10  20  30  40  big café' \
        'file,class,x,y,w,h\nb.png,,,,,\nfile,class,x,y,w,h\n a.png , big café ,10,20,30,40,,'; do
        reads "$text" "10,20,30,40,a.png,big café"
    done
    reads 'class,x,y,w,h\n# note\n#1,1,2,3,4' "1,2,3,4,#1"
}

@test "an index with no header never shifts the columns" {
    reads '    x   y   w   h label\n0  10  20  30  40   cat' "10,20,30,40,cat"
    reads '  x   y   w   h label\n100  20  30  40 big cat' "100,20,30,40,big cat"
    refuses '"x" "y" "w" "h" "label"\n"1" 10 20 30 40 "cat"' "boxes:2: this row has 6 values under 5 headers"
    reads '0,1,2,3\n10,20,30,40' "0,1,2,3 | 10,20,30,40"
    contains "$stderr" "may be pandas' header"
    reads ',0,1,2,3\n0,10,20,30,40' "0,1,2,3 | 10,20,30,40" --columns _,x,y,w,h
    contains "$stderr" "may be pandas' header"
}

@test "a column of several images that is not the file's earns a warning" {
    reads 'x,photo,y,w,h\n1,a.jpg,2,3,4\n1,a.jpg,2,3,4' "1,2,3,4 | 1,2,3,4"
    equals "$stderr" ""
    local two='x,name,y,w,h\n1,a.JPG,2,3,4\n5,b.JPG,6,7,8'
    reads "$two" "1,2,3,4,a.JPG | 5,6,7,8,b.JPG"
    contains "$stderr" "column 2 of boxes names several images"
    reads "$two" "1,2,3,4,a.JPG | 5,6,7,8,b.JPG" --columns file=name
    equals "$stderr" ""
}

@test "the corners of a polygon are not taken for edges" {
    local corners='x1,y1,x2,y2,x3,y3,x4,y4\n1,2,9,2,9,7,1,7'
    refuses "$corners" "boxes:1: these are the corners of polygons"
    reads "$corners" "1,2,8,5" --columns xmax=x3,ymax=y3
}

@test "beside edges, width and height are the image's" {
    printf 'filename,width,height,xmin,ymin,xmax,ymax\na.png,10,20,0.1,0.1,0.5,1\n' >boxes.csv
    exits_with 0 ncvtool grouprects boxes.csv --min-neighbors 0
    contains "$output" "1,2,4,18,1,a.png"
}

@test "--columns maps other headers" {
    reads 'name,cell_type,x,y,w,h,p\nq,RBC,1,2,3,4,0.5' "1,2,3,4,RBC,0.5" \
        --columns class=cell_type,score=P
    reads 'a,b,c,d\n1,2,3,4' "4,3,2,1" --columns x=d,y=c,w=b,h=a
    refuses 'x,y,w,h\n1,2,3,4' "no column is headed 'kind'" --columns class=kind
    refuses '1,2,3,4' "no header names" --columns class=kind
    refuses 'a,b,c,d\n1,2,3,4' "boxes:1: this row is neither a box nor a header"
}

@test "--min-score warns of a file that has no scores" {
    reads 'x,y,w,h,prob\n1,2,3,4,0.1' "1,2,3,4" --min-score 0.5
    contains "$stderr" "no box in boxes has a score"
    reads 'x,y,w,h,prob\n1,2,3,4,0.1' "" --min-score 0.5 --columns score=prob
    equals "$stderr" ""
}

@test "CSV that is ambiguous or broken is refused by line" {
    refuses 'x,y,w,h\n1,2,3,4\n"1,234",2,3,4' "boxes:3: 1,234 could be thousands or a decimal"
    refuses 'x;y;w;h\n1.234;2,5;3;4' "boxes:2: 1.234 could be thousands"
    reads 'x;y;w;h\n1,234;2,5;3;4' "1,3,3,4"
    refuses 'x,y,w,h\n1,5,2,3,4' "boxes:2: this row has 5 cells under 4 headers"
    refuses 'class,x,y,w,h\n"two\nlines",1,2,3,4\ncat,1,two,3,4' "boxes:4: 'two' in column 3"
    refuses 'class,x,y,w,h\na,1,2,3,4\n"cat,1,2,3,4\n' "boxes:3: a quote is stray or never closed"
    refuses 'file,class,x,y,w,h\na.png,ca' "boxes:2: this row has 2 values where a box needs 6"
    refuses 'x,y,w,h,X\n1,2,3,4,5' "two columns are headed 'X'"
    refuses '1 2 3 4\n1 2 3 4 caf\xe9' "boxes:2: this file is not UTF-8"
    refuses '\xff\xfe1\0 \0' "not UTF-8"
}

@test "COCO, in any order and with strings for numbers" {
    reads '{"annotations": [{"segmentation": [[9, 9]], "bbox": [1, "2", 3, 4], "category_id": 5,
            "image_id": "1", "attributes": {"score": 7, "bbox": 1}}, {"image_id": 1, "bbox": []}],
        "info": {"images": [1]}, "categories": [{"name": "caf\\u00e9 NaN", "id": 5.0}],
        "images": [{"file_name": "a\\\\b.jpg", "id": 1}]}' '1,2,3,4,a\b.jpg,café NaN'
    contains "$stderr" '1 of 2 annotations have no "bbox"'
    reads '[]' ""
}

@test "COCO results take names from --coco-images" {
    local results='[{"image_id": 42, "category_id": 18, "bbox": [1, 2, 3, 4], "score": 0.25}]'
    reads "$results" "1,2,3,4,42,18,0.25"
    echo '{"images": [{"id": 42, "file_name": "x.jpg"}], "categories": [{"id": 18, "name": "dog"}],
           "annotations": [{"image_id": 42, "bbox": [9, 9, 9, 9]}]}' >images.json
    reads "$results" "1,2,3,4,x.jpg,dog,0.25" --coco-images images.json
}

@test "a COCO box goes to every image only if the file names none" {
    reads '[{"bbox": [1, 2, 3, 4]}]' "1,2,3,4"
    reads '[{"file_name": "a.jpg", "bbox": [1, 2, 3, 4]}, {"image": "b.jpg", "bbox": [5, 6, 7, 8]}]' \
        "1,2,3,4,a.jpg | 5,6,7,8,b.jpg"
    reads '{"images": [{"id": 1, "filename": "a.jpg"}],
            "annotations": [{"image_id": 1, "bbox": [1, 2, 3, 4]}]}' "1,2,3,4,a.jpg"
    refuses '[{"image_id": 1, "bbox": [1, 2, 3, 4]},\n{"image_id": null, "bbox": [1, 2, 3, 4]}]' \
        'boxes:2: an annotation has no "image_id"'
    refuses '{"annotations": [{"bbox": [1, 2, 3, 4]}], "images": [{"id": 1}]}' 'no "image_id"'
}

@test "boxes that are not where COCO and VOC keep them are not lost in silence" {
    reads '{"images": [{"id": 1, "annotations": [{"bbox": [1, 2, 3, 4]}]}]}' ""
    contains "$stderr" 'no list of "annotations" at its top level'
    refuses "<annotation><objects>\n<object>$(voc_object a 1 1 2 2)</object></objects></annotation>" \
        "boxes:2: an <object> lies inside another element"
}

@test "JSON that is broken or not COCO is refused" {
    refuses '[{"bbox": [1, 2, 3, 4]},\n{"bbox": [1, 2' "boxes:2: this is not valid JSON"
    refuses '[{"bbox": [1, 2, 3, 4]},\n\n{"bbox": [1, 2, 3]}]' 'boxes:3: "bbox" is not four'
    refuses '[{"bbox": [1, 2, 3, 4, 5]}]' '"bbox" is not four'
    refuses '[{"bbox": [None, 2, 3, 4]}]' "not valid JSON"
    refuses '{"shapes": []}' "not COCO"
    refuses '[{"x": 1, "y": 2}]' 'no annotation has a "bbox"'
    refuses '{"images": [{"id": 1, "file_name": "a"}, {"id": 1, "file_name": "b"}]}' "two images"
}

@test "JSON is read alike wherever the pieces of a large file end" {
    local tail='\\\\\\"N", "bbox": [1, 2, 3, 4], "image_id": 1},\n{"bbox": [-Infinity, 2, 3, 4], "image_id": 2}]'
    for padding in 65521 65522 65523 65524 65468 65464; do
        refuses "[{\"note\": \"$(printf "%${padding}s")$tail" "boxes:2: a coordinate is NaN"
        contains "$output" "1,2,3,4,1,1"
    done
}

@test "VOC counts from 1, and a part is not an object" {
    reads "<?xml version='1.0'?>\n<annotation><object><part>$(voc_object hand 7 7 8 8)</part>
        $(voc_object 'R&amp;D' 11 21 40.0 ' 60 ')</object><filename>a.jpg</filename></annotation>" \
        "10,20,30,40,a.jpg,R&D"
    refuses "<annotation>\n<object>$(voc_object a 1 1 2 2)</object>\n<obj" "boxes:3: this is not valid XML"
    refuses "<annotation>\n<object>$(voc_object a 1 x 2 2)</object></annotation>" "boxes:2: 'x'"
    refuses '<annotations><image/></annotations>' "not Pascal VOC"
}

@test "runaway nesting and XML entities are refused" {
    refuses "$(printf '[%.0s' {1..9999})" "nested more than 64 deep"
    refuses "$(printf '{"a":%.0s' {1..999})" "nested more than 64 deep"
    refuses "<annotation>$(printf '<a>%.0s' {1..999})" "nested more than 64 deep"
    refuses '<!DOCTYPE a [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><annotation>&b;</annotation>' \
        "entity declarations are not read"
}

@test "a box that cannot be is named by line, in every format" {
    refuses '1 2 3 4\nnan 2 3 4' "boxes:2: a coordinate is NaN or infinite"
    refuses '1 2 -3 4' "boxes:1: the box has a negative size"
    refuses '1,,3,4' "boxes:1: a coordinate is missing"
    refuses '0 0.5 0.5 0.1 0.1\n0 0.5 0.5 -0.2 0.1' "boxes:2: the box has a negative size"
    refuses 'x1,y1,x2,y2\n5,5,4,9' "boxes:2: the box has a negative size"
    refuses 'x,y,w,h,score\n1,2,3,4,inf' "boxes:2: the score is NaN or infinite"
    refuses '[\n{"bbox": [1, NaN, 3, 4]}]' "boxes:2: a coordinate is NaN or infinite"
    refuses '[{"bbox": [1, null, 3, 4]}]' "boxes:1: a coordinate is missing"
    refuses "<annotation>\n<object>$(voc_object a 9 1 2 2)</object></annotation>" "boxes:2: the box"
}

@test "control characters do not reach the terminal in messages" {
    refuses '\e[2J 2 3 4' "boxes:1:"
    lacks "$stderr" $'\e'
}

@test "real box files need no format flag" {
    needs_data
    local five=$DATA/boxes/one_set_five_ways
    for file in "$DATA"/boxes/{bccd/test.csv:4888,bccd/BloodImage_00000.xml:20} \
        "$DATA/boxes/coco_results/fakebbox100_results.json:734" \
        "$five"/{coco_dets.json:452,coco_instances.json:273,openimages.csv:273} \
        "$five"/2007_000032.{xml,yolo.txt}:4; do
        exits_with 0 ncvtool grouprects "${file%:*}" --min-neighbors 0 --size 500x281
        equals "$(tail -n +2 <<<"$output" | wc -l)" "${file##*:}"
    done
}

@test "--columns skips headers with _" {
    local table='xmin,ymin,xmax,ymax,label,Confidence\n1,2,4,6,cat,0.5'
    reads "$table" "1,2,3,4,cat" --columns _=Confidence
    reads "$table" "1,2,3,4" --columns _=confidence,_=label
    refuses "$table" "no column is headed 'p'" --columns _=p
}

@test "Markdown's fences, and the prose around them, are no rows" {
    local fence=$'\x60\x60\x60' header='file,x,y,w,h'
    reads "$fence\n1 2 3 4\n$fence" "1,2,3,4"
    printf '%s\n' "Here they are:" "${fence}csv" $header a.png,1,2,3,4 "$fence" "And more:" \
        "${fence}csv" $header b.png,5,6,7,8 "$fence" "That is all" >boxes
    exits_with 0 ncvtool convertrects boxes
    equals "$output" $'x,y,w,h,file\n1,2,3,4,a.png\n5,6,7,8,b.png'
}
