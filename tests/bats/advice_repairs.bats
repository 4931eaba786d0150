#!/usr/bin/env bats
# Changing a file as a message advises makes it usable. advice.bash explains the cases.
# bats file_tags=once
load advice

# repaired WORDS TEXT WRONG RIGHT [OPTION]...: the box file TEXT gets the message. With RIGHT in place
# of WRONG, it holds the box 1,1,4,2. If $names is set, TEXT is the file of that name for --names.
repaired() {
    local source=(rows)
    [[ ! ${names-} ]] || source=(numbered.csv --names "$names")
    printf '%b\n' "$2" >"${names:-rows}"
    says "$1" convertrects "${source[@]}" --size 8x8 "${@:5}" || return
    printf '%b\n' "${2/"$3"/"$4"}" >"${names:-rows}"
    adding && prints 1,1,4,2
}

@test "advice: repairing rows and tables" {
    repaired "complete the row" '1 1 4' 4 '4 2'
    repaired "NaN or infinite; correct or remove the box" '1 1 4 inf' inf 2
    repaired "correct it, or check the order of columns" '1 1 -4 2' -4 4
    repaired "a coordinate is missing; correct" 'x,y,w,h\n1,1,,2' ,, ,4,
    repaired "the score is NaN or infinite; correct" 'x,y,w,h,score\n1,1,4,2,inf' inf 0.5
    repaired "two columns are headed '*'; rename one" 'x,y,w,h,x\n1,1,4,2,9' h,x h,other
    repaired "'*' is not a number; correct it" '0 .125 .125 .625 .125 .625 .375 x .375' x .375 --rects-format yolo-seg
    repaired "is not a box; write it as [x, y, w, h]" 'class,bbox\ncat,"[1, 1, 4, 2]"\ncat,"[1, 1, 4]"' '4]' '4, 2]'
    repaired "put quotes around a cell that holds the separator" 'x,y,w,h,class\n1,1,4,2,a,b' a,b '"a,b"'
    repaired "put quotes around a cell that has spaces" 'x y w h\n1 1 4 2 0.5' h 'h score'
    repaired "and double those inside it" 'x,y,w,h,class\n1,1,4,2,"a' '"a' '"""a"'
    repaired "with decimal points and no thousands separators" 'x;y;w;h\n1;1;4;2,000' 2,000 2.000
    repaired "save the file with header=False" '0,1,2,3\n1,1,4,2' '0,1,2,3\n' ''
    repaired "remove the # to make it a header" '# xmin ymin xmax ymax\n1 1 5 3' '# ' ''
    repaired "have to be in text files that are saved as UTF-8" '1 1 4 2\0' '\0' ''
    repaired "this file is not UTF-8; save" 'x,y,w,h,class\n1,1,4,2,caf\0351' '\0351' é
    echo '0 0.375 0.25 0.5 0.25 30 20 2' >rows
    says "a YOLO pose are fractions of the image, but these seem" convertrects rows --size 80x80 --rects-format yolo-pose --to coco
    sed -i 's/30 20/0.375 0.25/' rows; adding; prints '"keypoints":[30,20,2]'
}

@test "advice: merging in stages" {
    local files=()
    for _ in {0..1000}; do files+=(box.txt); done
    says "merge them in stages" convertrects "${files[@]}"
    running convertrects "${files[@]:1}" -o first.csv -q; running convertrects first.csv box.txt -q
    equals "$(grep -c 1,1,4,2 <<<"$output")" 1001
}

@test "advice: repairing COCO and LabelMe" {
    local good='"image_id": 1, "bbox": [1, 1, 4, 2]' image='{"id": 1, "file_name": "a.png"}'
    repaired "write it as [x, y, width, height]" '[{"image_id": 1, "bbox": [1, 1, 4]}]' '4]' '4, 2]'
    repaired 'in "*" is not a number; correct it' "[{$good, \"score\": \"high\"}]" '"high"' 0.5
    repaired "is not valid JSON (*); repair" "[{$good}" '}' '}]'
    repaired "one of the annotations is a list; write each" "{\"images\": [$image], \"annotations\": {\"1\": [1, 1, 4, 2]}}" '[1, 1, 4, 2]' "{$good}"
    repaired "is a bare value; write each as an object" "{\"images\": [7], \"annotations\": [{$good}]}" 7 "$image"
    repaired 'an image has no "id"; add it' "{\"images\": [{\"file_name\": \"a.png\"}], \"annotations\": [{$good}]}" '{"file' '{"id": 1, "file'
    repaired "renumber one" "{\"images\": [$image, {\"id\":1, \"file_name\": \"b.png\"}], \"annotations\": [{$good}]}" '"id":1' '"id": 2'
    repaired 'an annotation has no "image_id"; add it' "{\"images\": [$image], \"annotations\": [{\"bbox\": [1, 1, 4, 2]}]}" '"bbox' '"image_id": 1, "bbox'
    repaired "export COCO for detection" "{\"images\": [$image], \"annotations\": [{\"image_id\": 1, \"caption\": \"x\"}]}" '"caption": "x"' '"bbox": [1, 1, 4, 2]'
    repaired 'COCO needs "images" and "annotations"' '{"boxes": 1}' '{"boxes": 1}' "[{$good}]"
    local shapes='"shapes": [{"shape_type": "rectangle", "points": [[1, 1], [5, 3]]}], '
    repaired "COCO's lists; remove one" "{$shapes\"images\": [$image], \"annotations\": [{$good}]}" "$shapes" ''
    sed 's/"bbox"/"keypoints": [1, 2, "x"], &/' coco.json >rows
    says "keypoints are damaged; correct or remove them" drawrects a.png rows --shapes --no-labels -o o.png
    sed -i 's/"x"/2/' rows; adding; has_shape o.png 8x6x3 u8
    local odd='{"shape_type": "star", "points": [[1, 1]]}, '
    repaired "none of LabelMe's; remove the shape" "{\"shapes\": [$odd{\"shape_type\": \"rectangle\", \"points\": [[1, 1], [5, 3]]}]}" "$odd" ''
}

@test "advice: repairing GeoJSON" {
    local rest='[5, 1], [5, 3], [1, 3]]]' polygon='"type": "Polygon"'
    local good="$polygon, \"coordinates\": [[[1, 1], $rest"
    repaired "give it x and y" "{$polygon, \"coordinates\": [[[1], $rest}" '[1]' '[1, 1]'
    repaired "holds something that is not a number; correct" "{$polygon, \"coordinates\": [[[1, null], $rest}" null 1
    repaired "nest unevenly; correct them" "{$polygon, \"coordinates\": [[[[1, 1]], $rest}" '[[1, 1]]' '[1, 1]'
    repaired 'has no list of "coordinates"; add it' "{\"type\": \"Feature\", \"geometry\": {$polygon}}" "$polygon" "$good"
    repaired 'correct them or the "type"' "{${good/Polygon/MultiPolygon}}" Multi ''
    repaired 'and remove "crs"' "{\"crs\": {\"type\": \"name\", \"properties\": {\"name\": \"EPSG:32633\"}}, $good}" '"crs"' '"note"'
    repaired "such as Feature or Polygon; correct it" "{\"type\": \"Feature\", \"geometry\": {${good/Polygon/Blob}}}" Blob Polygon
    repaired "stands outside a geometry; move it into one" "{${good/Polygon/Feature}}" Feature Polygon
    repaired "is not a JSON object; correct it" '{"type": "FeatureCollection", "features": [7]}' 7 "{\"type\": \"Feature\", \"geometry\": {$good}}"
    repaired "beyond 10^9; correct or remove its shape" "{$polygon, \"coordinates\": [[[1e10, 1], $rest}" 1e10 1
    local other=", {\"type\": \"Feature\", \"geometry\": {$good, \"plane\": {\"z\": 1}}}"
    repaired "export one plane at a time" "{\"type\": \"FeatureCollection\", \"features\": [{\"type\": \"Feature\", \"geometry\": {$good}}$other]}" "$other" ''
}

@test "advice: repairing XML" {
    local box='<bndbox><xmin>2</xmin><ymin>2</ymin><xmax>5</xmax><ymax>3</ymax></bndbox>'
    local object="<object>$box</object>"
    local voc="<annotation>$object</annotation>"
    repaired "is not valid XML (*); repair" "${voc%>}" "${voc%>}" "$voc"
    repaired "put it directly under <annotation>" "<annotation><all>$object</all></annotation>" "<all>$object</all>" "$object"
    repaired "give each its own <object>" "<annotation><object>$box$box</object></annotation>" "$box" "$box</object><object>"
    repaired "remove the DOCTYPE" "<!DOCTYPE a [<!ENTITY b \"c\">]>$voc" '<!DOCTYPE a [<!ENTITY b "c">]>' ''
    repaired "export it as one of those" "<boxes/>" "<boxes/>" "$voc"
    repaired "is not known; save the file as UTF-8" "<?xml version=\"1.0\" encoding=\"odd\"?>$voc" odd UTF-8
    repaired "but is not; save the file as UTF-8" "<?xml version=\"1.0\" encoding=\"GBK\"?><!-- \\0377 -->$voc" 'GBK"?><!-- \0377' 'UTF-8"?><!--'

    local corners='X="1" Y="1"/><V X="5" Y="1"/><V X="5" Y="3"/>'
    local points="<Coordinates><Coordinate Order=\"0\" ${corners//V/Coordinate}</Coordinates>"
    local start='<ASAP_Annotations><Annotations>' end='</Annotations></ASAP_Annotations>'
    local shape="<Annotation Type=\"Polygon\">$points</Annotation>"
    repaired "put it directly under <Annotations>" "$start<Annotation Type=\"Polygon\">$shape</Annotation>$end" "<Annotation Type=\"Polygon\">$shape</Annotation>" "$shape"
    repaired "none of ASAP's; correct or remove" "$start${shape/Polygon/Blob}$end" Blob Polygon
    repaired "outside any <Annotation>; move it into one" "$start$points$end" "$points" "$shape"
    repaired "is not a whole number; correct it" "$start${shape/\"0\"/\"first\"}$end" first 0
    repaired "lacks its X or Y; correct or remove it" "$start${shape/X=/Q=}$end" Q= X=

    points="<Vertices><Vertex ${corners//V/Vertex}</Vertices>" shape="<Region Type=\"0\">$points</Region>"
    start='<Annotations><Annotation><Regions>' end='</Regions></Annotation></Annotations>'
    repaired "of an <Annotation>; move it there" "<Annotations>$shape</Annotations>" "<Annotations>$shape</Annotations>" "$start$shape$end"
    repaired "none of ImageScope's; correct or remove" "$start${shape/\"0\"/\"Blob\"}$end" Blob 0
    repaired "outside any <Region>; move it into one" "$start$points$end" "$points" "$shape"
    repaired "but has no <Regions>; export it as" "<Annotations><Box/></Annotations>" "<Box/>" "<Annotation><Regions>$shape</Regions></Annotation>"
}

@test "advice: repairing the names of classes" {
    printf 'x,y,w,h,class\n1,1,4,2,0\n' >numbered.csv
    local names=classes.txt start='names: [cat]\nkpt_shape: [2, 3]\nflip_idx:'
    repaired "write it as in flip_idx: [0, 2, 1]" "$start 7" 7 '[1, 0]'
    repaired "give each keypoint its partner's number" "$start [0]" '[0]' '[0, 1]'
    repaired "must hold each number from 0 to * once; correct" "$start [1, 1]" '1]' '0]'
    repaired "renumber them" 'names:\n  99999999999: cat' 99999999999 0
    repaired "is named twice; remove one" '0: cat\n0: dog' '\n0: dog' ''
    repaired "or write one a line in a .txt file" ' ' ' ' cat
    repaired "repair the file, or write one name a line" 'names: [cat' 'names: [cat' cat
    repaired "levels deep; correct it" 'names: [cat]\n<<: 7' '\n<<: 7' ''
    local deep; printf -v deep '%200s' ''
    repaired "anchors and aliases; write one name a line" "names: ${deep// /[}" "names: ${deep// /[}" cat
    echo "2 0.5 0.5 0.5 1" >set/labels/train/a.txt
    says "correct the box, or add the class there" convert set/data.yaml -o o/
    sed -i 's/dog/dog, eel/' set/data.yaml; adding; holds o/labels/train/a.txt "2 0.5"
    sed 's/"cat"/"eel"/' coco.json >eel.json; ncvtool convertrects coco.json -o yolo/ -q
    says "add that as its last line, or write to another folder" convertrects eel.json -o yolo/ --force
    echo eel >>yolo/classes.txt; adding; holds yolo/a.txt "1 0.375"
    sed 's/"cat"/"a\\nb"/' coco.json >odd.json
    says "rename that class, or write the boxes to a .json" convertrects odd.json -o o/
    swapping o/ o.json; holds o.json 'a\nb'
}

@test "advice: box files that do not fit their images" {
    local red=(--no-labels --color red)
    cp coco.json labels/a.json
    says "hold boxes for one image; move one away" drawrects a.png labels "${red[@]}" -o o.png
    mv labels/a.json .; adding; has_pixel o.png 2 0 255 0 0
    mkdir all; cp coco.json all
    says "if one file holds all the boxes, give that file" drawrects a.png all "${red[@]}" -o o.png
    swapping all all/coco.json; has_pixel o.png 1 1 255 0 0
    printf 'file,x,y,w,h\nx/a.png,1,1,4,2\ny/a.png,0,0,1,1\n' >all/a.csv
    says "or remove one entry" drawrects a.png all/a.csv "${red[@]}" -o o.png
    mkdir x y; cp a.png x; cp a.png y; swapping a.png x/a.png; has_pixel o.png 1 1 255 0 0
    says "or draw one folder at a time" drawrects x y coco.json "${red[@]}" -o 'o/{dir}/{stem}.png'
    without y; has_pixel o/x/a.png 1 1 255 0 0
    printf 'file,x,y,w,h\nc.png,1,1,4,2\nb.png,1,1,4,2\n' >all/a.csv
    says "give this file itself as the boxes, and not its folder" drawrects images all "${red[@]}" -o o/
    swapping all all/a.csv; has_pixel o/b.png 1 1 255 0 0
    echo '{"type": "Polygon", "coordinates": [[[1, 1], [5, 1], [5, 3]]]}' | tee all/{a,b}.geojson >/dev/null; rm all/a.csv
    says "give a folder instead, with a file for each image" drawrects images all/a.geojson "${red[@]}" -o o/
    swapping all/a.geojson all; has_pixel o/b.png 1 1 255 0 0
    sed 's/: 8,/: 9,/' coco.json >wider.json
    says "if these are two images, give them different names" convertrects coco.json wider.json
    sed -i s/a.png/b.png/ wider.json; adding; prints b.png
    sed 's/: 8,/: 9,/' coco.json >wider.json
    says "that failed above; correct or remove those" convertrects wider.json --images images -o o.csv
    cp coco.json wider.json; adding; holds o.csv 1,1,4,2
    echo "20 20 4 2" >outside.txt
    says "check that the boxes were made for images of this size" convert a.png --rects outside.txt --rects-out o_labels/ -o o/
    swapping a.png slide.svs; holds o_labels/slide.txt "0 0.04296875"
    printf 'file,x,y,w,h\nc.png,1,1,4,2\n' >elsewhere.csv
    says "every object was missed; if that is unexpected" drawrects a.png box.txt --against elsewhere.csv --no-pictures --json
    sed -i s/c.png/a.png/ elsewhere.csv; adding; prints '"found":1'
    printf 'file,x,y,w,h,class\na.png,1,1,4,2,cat\na.jpg,1,1,4,2,cat\n' >twins.csv
    says "two images would share this file; write .json" convertrects twins.csv --size 8x6 -o o/
    swapping o/ o.csv; holds o.csv a.jpg
    sed s/a.png/classes.png/ coco.json >clash.json
    says "rename the image, or write .json or .csv instead" convertrects clash.json -o o/
    swapping o/ o.json; holds o.json classes.png
    printf 'file,x,y,w,h\na.png,1,1,4,2\nc.png,1,1,4,2\n' >both.csv
    says "for which this run has no result; write the boxes" transpose a.png --rects both.csv --rects-out both.csv --force -o o/
    swapping "--rects-out both.csv" "--rects-out o.csv"; holds o.csv 1,1,2,4
    sed 's/"images": \[/&{"id": 6, "file_name": "b.png"}, /' coco.json >two.json
    says "has the name of another image in it; write the boxes" transpose a.png --rects two.json --rects-out two.json --force -o o/b.png
    swapping "--rects-out two.json" "--rects-out o.json"; holds o.json "[1,1,2,4]"
    cp coco.json moved.json; ncvtool transpose a.png --rects moved.json --rects-out moved.json --force -o moved/ -q
    says "take that run's results as the inputs, or restore" transpose a.png --rects moved.json --rects-out moved.json --force -o moved/
    cp coco.json moved.json; adding; holds moved.json "[1,1,2,4]"
    printf '1 1 4 2 0.5\n' >bare.txt
    says "predictions need a header, such as" drawrects a.png box.txt --against bare.txt --no-pictures --json
    sed -i '1i x y w h score' bare.txt; adding; prints '"found":1'
    says "it cannot come from a pipe; save it to a file" drawrects - coco.json "${red[@]}" -o o/ < <(cat one.tar)
    swapping - one.tar; has_pixel o/a.png 1 1 255 0 0
    says "can be read only once; use a file for the other uses" drawrects - - -o o.png <a.png
    swapping "- -" "- box.txt" <a.png; has_pixel o.png 1 1 0 255 0
    echo 'names: [cat]' >classes.yaml
    says "give it with --names, and name the images" drawrects classes.yaml -o o/
    running drawrects images labels --names classes.yaml "${red[@]}" -o o/ -q; has_pixel o/a.png 2 0 255 0 0
    cp -r set/{images,labels} .; printf 'path: .\ntrain: images/train\nnames: [cat]\n' >set/here.yaml
    says "run this in that file's folder" convertrects set/here.yaml
    cd set; running convertrects here.yaml; prints 2,0,4,6
}

@test "advice: keeping what a format would lose" {
    make_image long.npy 1x1x1 s32 16777217
    says "rounds some of these * values; write NPY" convert long.npy -o o.pfm
    swapping o.pfm o.npy; has_samples o.npy 16777217
    ncvtool convert grey.png --nodata 1 --tiff-compression jpeg -o masked.tif -q
    says "so masked pixels *; write TIFF to keep it" convert masked.tif -o o.npy
    swapping o.npy o.tif; contains "$(ncvtool info --json o.tif)" '"mask":true'
    awk 'BEGIN { print "P5 300 300 255"; srand(1); for (i = 0; i < 90000; i++) printf "%c", 1 + int(2 * rand()) }' >speckled.pgm
    says "GDAL will not find the mask of this JPEG" convert speckled.pgm --nodata 1 --quality 1 -o o.jpg
    swapping "--quality 1 -o o.jpg" "-o o.tif"; gives o.tif "no-data 1"
    says "an OME-TIFF cannot hold *; leave .ome out of the name" convert masked.tif -o o.ome.tif
    swapping o.ome.tif o.tif; contains "$(ncvtool info --json o.tif)" '"mask":true'
    says "leave .ome out of the name to keep them" convert rgba.png --channels 2 -o o.ome.tif
    swapping o.ome.tif o.tif; contains "$(ncvtool info --json o.tif)" '"role":"alpha"'
    says "cannot state a pixel size as * as this image's" convert a.png --input-mpp 0.0001 -o o.png
    swapping o.png o.tif; gives o.tif "0.0001 microns"
    says "give 1 to 4 numbers (255,0,0) or a colour" fill a.png --value rde -o o.png
    swapping rde '#ff8000'; has_pixel o.png 0 0 255 128 0
    says "but the image is *; give *, or a colour" fill a.png --value 1,2 -o o.png
    swapping 1,2 1,2,3; has_pixel o.png 0 0 1 2 3
    says "; did you mean 'lanczos'" resize a.png --fit 4 --filter lancos -o o.png
    swapping lancos lanczos; has_shape o.png 4x3x3 u8
}

@test "advice: files that are in the way, or in the wrong place" {
    ln -s nowhere/a.png link.png
    says "a link that leads nowhere; remove it" convert a.png -o link.png
    rm link.png; adding; same_pixels link.png a.png
    cp photo.jpg masks/a.jpg
    says "could be its mask; move one away" transpose a.png --masks masks --masks-out o_masks -o o/
    rm masks/a.jpg; adding; has_shape o_masks/a.png 6x8x1 u8
    says "a mask has its image's stem, such as" transpose photo.jpg --masks masks --masks-out o_masks -o o/
    cp grey.png masks/photo.png; adding; has_shape o_masks/photo.png 6x8x1 u8
    followed_in "give a mask of the same area, or correct or remove its georeferencing" bats/masks.bats
    says "write both to new folders" transpose images --masks masks --masks-out o_masks --force -o images/
    swapping images/ o/; has_shape o_masks/b.png 6x8x1 u8
    says "but the mask * is *x*; give a mask of the image's size" copy a.png --mask slide.svs -o o.png
    swapping slide.svs grey.png; same_pixels o.png a.png
    cp a.png 1a.png
    says "put _ between {level} and {stem}" pyramid a.png 1a.png -o 'o/{level}{stem}.png'
    swapping 'o/{level}{stem}.png' 'o/{level}_{stem}.png'; same_pixels o/0_1a.png a.png
    ncvtool convert images --archive-size 1 -o 'parts/{part}.tar' -q
    says "remove it, and any that follow it" convert images -o 'parts/{part}.tar'
    rm parts/000001.tar; adding; holds parts/000000.tar b.png
    cp a.png twice.png; tar cf twice.tar twice.png; tar rf twice.tar twice.png
    says "unpack it and pack it again" convert twice.tar -o o/
    tar xf twice.tar; tar cf twice.tar twice.png; adding; same_pixels o/twice.png a.png
    mkdir tars; cp one.tar tars
    says "not searched for archives; name them, as in" convert tars -o o/
    read -ra named < <(compgen -G "${stderr##* }"); swapping tars "${named[*]}"; same_pixels o/a.png a.png
    # The first picture has EXIF, so the second may be part of the same photograph.
    { printf '\377\330\377\341\0\26Exif\0\0II*\0\10\0\0\0\0\0\0\0\0\0'; tail -c +3 photo.jpg; echo junk; cat photo.jpg; } >buried.jpg
    says "send several files as a tar" convert - -o o/ <buried.jpg
    rm -r o; adding < <(tar c a.png b.png); same_folder o images
    mkdir beside; echo '<PAMDataset/>' >beside/a.png.aux.xml
    says "GDAL will take it for that; remove it" convert a.png -o beside/
    rm beside/*; adding; same_pixels beside/a.png a.png
    touch beside/a.RPB
    says "give the result another name" convert a.png -o beside/a.tif
    swapping beside/a.tif beside/b.tif; gives beside/b.tif 8x6
    ODD_FS=no-rename LD_PRELOAD=$BUILD/odd_file_system.so ASAN_OPTIONS=verify_asan_link_order=0:$ASAN_OPTIONS \
        says "write to a local folder, and copy that" convert a.png -o o/
    adding; same_pixels o/a.png a.png
    truncate -s 100M a.pgw
    says "shorten it or remove it" convert a.png -o o.png
    rm a.pgw; adding; same_pixels o.png a.png
    touch b.png.aux.xml
    says "this sidecar is empty; remove it" convert b.png -o o.png
    rm b.png.aux.xml; adding; same_pixels o.png b.png
    printf '1\n0\n0\n-1\n5\n' >b.pgw
    says "; repair this world file or remove it" convert b.png -o o.tif
    echo 5 >>b.pgw; adding; gives o.tif georeferenced
    echo 'GEOGCS["WGS 84"' >b.prj
    says "its WKT is not complete; repair" convert b.png -o o.tif
    printf 'Projection GEOGRAPHIC\nDatum WGS84\n' >b.prj
    says "save it as WKT, or remove it" convert b.png -o o.tif
    echo 'GEOGCS["WGS 84",AUTHORITY["EPSG","4326"]]' >b.prj; adding; gives o.tif EPSG:4326
    rm b.prj; adding; gives o.tif georeferenced
    printf 'Type "RASTER"\n(1,2) (0,0)\n(9,0) (8,6)\nCoordSys Earth Projection 25, 104, "m", 7, 46, 0, 0\n' >a.tab
    says "or remove the CoordSys line" convert a.png -o o.tif
    sed -i /CoordSys/d a.tab; adding; gives o.tif georeferenced
    echo '<PAMDataset><Metadata><GeodataXform><SourceGCPs><Double>1</Double></SourceGCPs></GeodataXform></Metadata></PAMDataset>' >b.png.aux.xml
    says "shows the place, or remove this sidecar" convert b.png -o o.tif
    rm b.png.aux.xml; adding; gives o.tif georeferenced
    printf 'EHFA_HEADER_TAG\0Eprj_MapInfo\0' | tee photo.aux >c.png.aux
    says "gdal_translate first, or remove this sidecar" convert photo.jpg -o o.tif
    rm photo.aux; adding; gives o.tif 8x6
    cp b.png c.png
    says "move that file away, or write the result elsewhere" transpose b.png --force -o c.png
    rm c.png.aux; adding; gives c.png 6x8
    cp b.png map.png; cp b.pgw Map.pgw
    says "spell the two names alike" convert map.png -o o.tif
    mv Map.pgw map.pgw; adding; gives o.tif georeferenced
    mv map.png MAP.PNG; tar cf map.tar MAP.PNG map.pgw
    says "the sidecar is not read; unpack the archive first" convert map.tar -o maps/
    succeeds convert MAP.PNG -o unpacked.tif; gives unpacked.tif georeferenced
    cannot_follow "as \`gdal_edit -unsetmd\` does" "It needs GDAL, which the suite does not."
    echo '<PAMDataset>' >b.png.aux.xml
    says "; repair this sidecar or remove it" convert b.png -o o.tif
    echo '</PAMDataset>' >>b.png.aux.xml; adding; gives o.tif georeferenced
    printf '<PAMDataset>%s</PAMDataset>' "$(printf '<PAMRasterBand band="%s"><NoDataValue>%s</NoDataValue></PAMRasterBand>' 1 5 2 6)" >b.png.aux.xml
    says "can have only one; choose it with --nodata" convert b.png -o o.tif
    adding --nodata 6; gives o.tif "no-data 6"
    head -c 60 a.png >cut.png
    says "truncated * file: it ends early; copy" convert cut.png -o o.png
    cp a.png cut.png; adding; same_pixels o.png a.png
}

@test "advice: earlier results among new ones" {
    needs_marks
    ncvtool crop a.png --grid 2 -o tiles/ -q
    says "remove what is left, or write to an empty folder" crop a.png --grid 8x6 -o tiles/
    swapping tiles/ o/; same_pixels o/a_0_0.png a.png
}

@test "advice: what may be the label of a slide, in a pipe" {
    mkdir scan; cp photo.jpg scan/a_macro.jpg
    cannot_follow "is a slide of many files; unpack" "It needs a real slide of many files, and those are too large for the tree."
    says "save or unpack the archive first" convert - -o o/ < <(tar c scan/a_macro.jpg)
    tar cf saved.tar scan/a_macro.jpg; swapping - saved.tar; has_shape o/scan/a_macro.png 8x6x3 u8
}

@test "advice: a slide in a pipe" {
    needs_openslide
    cp "$IMAGES/slides/philips.tiff" .
    says "unpack or save it first" convert - -o o.png < <(cat philips.tiff)
    swapping - philips.tiff; has_shape o.png 512x384x3 u8
}

@test "advice: a zip" {
    needs zip
    zip -q set.zip a.png; cp set.zip set.bin
    says "cannot be read from a pipe; save it to a file" convert - -o o/ < <(cat set.zip)
    swapping - set.zip; same_pixels o/a.png a.png
    says "is read if its name ends in .zip" convert set.bin -o o/
    swapping set.bin set.zip; same_pixels o/a.png a.png
}

@test "advice: what no test here can follow is listed with its reason" {
    local undamaged="It needs the undamaged file, which is then simply read." other_program="It needs another program to write the file."
    local race="It needs a file that changes at the right moment." system="It changes what is installed."
    local huge="It needs an input as large as one of the limits." remark="It explains, and asks for nothing."
    cannot_follow "; copy or " "$undamaged"
    cannot_follow "; export it again" "$undamaged"
    cannot_follow "; repair this sidecar" "$undamaged"
    cannot_follow "; save it " "$other_program"
    cannot_follow "with another tool" "$other_program"
    cannot_follow "gdal" "$other_program"
    cannot_follow "; save the file without" "$other_program"
    cannot_follow "; save them as" "$other_program"
    cannot_follow "; save fewer" "$other_program"
    cannot_follow "; save such files" "$other_program"
    cannot_follow "; export the file again" "$other_program"
    cannot_follow "with 1 to 1024 bands; if the channels" "$other_program"
    cannot_follow "; unpack it first" "$other_program"
    cannot_follow "run the command again" "$race"
    cannot_follow "; install " "$system"
    cannot_follow "build it again" "$system"
    cannot_follow "may be too old for it" "$system"
    cannot_follow "to use the GPU, update the driver" "$system"
    cannot_follow "; simplify " "$huge"
    cannot_follow "at most **; unpack it" "$huge"
    cannot_follow "; decompress it first" "$huge"
    cannot_follow "than a sample can hold" "$huge"
    cannot_follow "; join some of them" "$huge"
    cannot_follow "; run them in parts" "$huge"
    cannot_follow "; split the file" "$huge"
    cannot_follow "pairs; use fewer" "$huge"
    cannot_follow "; COCO holds masks exactly" "$huge"
    cannot_follow "to be cut out; move it" "It needs outlines that defeat the rounding of doubles."
    cannot_follow "CRS; write a TIFF to keep it" "It needs a GeoTIFF with an unusual CRS, which only GDAL writes."
    cannot_follow "could not be put back" "It needs a file system that fails twice, as in the fault sweep."
    cannot_follow "transparency is dropped" "The tool flattens an image before the JPEG encoder sees it."
    cannot_follow "raise max_memory" "Only the library says it."
    cannot_follow "; images that large go to the CPU" "$remark"
    cannot_follow "; going on with the CPU alone" "$remark"
}
