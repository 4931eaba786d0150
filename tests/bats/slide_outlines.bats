#!/usr/bin/env bats
# QuPath's GeoJSON, and the XML of ASAP and ImageScope.
# bats file_tags=once
load helpers

setup() {
    enter_empty_folder
    ncvtool fill --size 300x300 --value black -o slides/a.png -q
}

# square LEFT TOP RIGHT BOTTOM: a closed ring of GeoJSON.
square() {
    echo "[[$1,$2],[$3,$2],[$3,$4],[$1,$4],[$1,$2]]"
}

# feature TYPE COORDINATES [PROPERTIES [MORE MEMBERS]]
feature() {
    echo "{\"type\": \"Feature\", \"geometry\": {\"type\": \"$1\", \"coordinates\": $2},
        \"properties\": ${3:-null}${4:+, $4}}"
}

# annotation TYPE GROUP X:Y...
annotation() {
    local order=0 point
    echo "<Annotation Name=\"A\" Type=\"$1\" PartOfGroup=\"$2\"><Coordinates>"
    for point in "${@:3}"; do
        echo "<Coordinate Order=\"$((order++))\" X=\"${point%:*}\" Y=\"${point#*:}\"/>"
    done
    echo "</Coordinates></Annotation>"
}

asap() {
    echo "<?xml version=\"1.0\"?><ASAP_Annotations><Annotations>$*</Annotations></ASAP_Annotations>" >a.xml
}

# region ATTRIBUTES X:Y...
region() {
    local point
    echo "<Region $1><Attributes/><Vertices>"
    for point in "${@:2}"; do
        echo "<Vertex X=\"${point%:*}\" Y=\"${point#*:}\" Z=\"0\"/>"
    done
    echo "</Vertices></Region>"
}

# layer ATTRIBUTES REGION...
layer() {
    echo "<Annotation $1><Regions>${*:2}</Regions><Plots/></Annotation>"
}

aperio() {
    echo "<Annotations MicronsPerPixel=\"0.5\">$*</Annotations>" >a.xml
}

# objects FILE: each object's class, box and area, as convertrects writes them to COCO.
objects() {
    ncvtool convertrects "$@" -o objects.json --force -q
    jq -r '(.categories | map({"\(.id)": .name}) | add) as $names | .annotations[] |
        "\($names["\(.category_id)"]) \(.bbox | join(",")) \(.area)"' objects.json | paste -sd ';'
}

# tiles RECTS OPTION...: the area that each 100x100 tile is given, row by row.
tiles() {
    ncvtool crop slides --grid 100x100 -o tiles/ --rects "$@" --rects-out tiles.json --force -q
    jq -r '.annotations as $all | [.images[].id as $id |
        [0, ($all[] | select(.image_id == $id).area)] | add | round] | join(" ")' tiles.json
}

@test "GeoJSON is a collection, a list, a feature or a geometry, with members in any order" {
    one=$(feature Polygon "[$(square 10 20 40 60)]")
    for filter in . '[.]' '{type: "FeatureCollection", features: [.]}' .geometry; do
        jq "$filter" <<<"$one" >a.geojson
        equals "$(objects a.geojson)" "object 10,20,30,40 1200"
        jq -S "$filter" <<<"$one" >a.json
        equals "$(objects a.json)" "object 10,20,30,40 1200"
    done
}

@test "a feature's class is its classification in any of QuPath's forms, or else its name" {
    while IFS='|' read -r properties class; do
        feature Polygon "[$(square 0 0 2 2)]" "$properties" >a.geojson
        equals "$(objects a.geojson)" "$class 0,0,2,2 4"
    done <<'END'
{"name": "x", "classification": {"name": "Tumor", "colorRGB": -3670016}}|Tumor
{"classification": {"names": ["Tumor", "Positive"], "color": [1, 2, 3]}}|Tumor: Positive
{"classification": "Stroma"}|Stroma
{"classification": null, "name": "r\u00e9gion"}|région
{"name": "x", "label": "gland"}|gland
END
}

@test "a feature's polygons are one object, its lines another, and each point one more" {
    cat >a.geojson <<END
[$(feature MultiPolygon "[[$(square 0 0 10 10), $(square 2 2 5 5)], [$(square 20 0 30 5)]]"),
 $(feature MultiPoint "[[1, 2], [3, 4, 9]]"),
 {"type": "Feature", "geometry": null},
 {"type": "Feature", "geometry": {"type": "GeometryCollection", "geometries": [
    {"type": "Polygon", "coordinates": [$(square 0 0 4 4)]},
    {"type": "Point", "coordinates": [7, 8]},
    {"type": "LineString", "coordinates": [[0, 50], [9, 50]]},
    {"type": "Polygon", "coordinates": [$(square 6 0 8 4)]}]}}]
END
    equals "$(objects a.geojson | sed 's/object //g')" \
        "0,0,30,10 141;1,2,0,0 0;3,4,0,0 0;0,0,8,4 24;0,50,9,0 0;7,8,0,0 0"
}

@test "YOLO keeps the polygons among points that are objects of their own" {
    echo "[$(feature Point "[30, 60]"), $(feature Polygon "[[[0, 0], [150, 0], [0, 75]]]")]" >a.geojson
    echo '{"shapes": [{"label": "a", "shape_type": "point", "points": [[30, 60]]},
        {"label": "a", "shape_type": "polygon", "points": [[0, 0], [150, 0], [0, 75]]}]}' >a.json
    for rects in a.geojson a.json; do
        exits_with 0 ncvtool convertrects $rects --images slides -o converted/
        contains "$stderr" "left out: keypoints"
        exits_with 0 ncvtool convert slides --rects $rects --rects-out carried/ -o out/
        contains "$stderr" "left out: keypoints"
        for rows in converted/a.txt carried/a.txt; do
            equals "$(cat $rows)" "0 0.1 0.2 0.1 0.2 0.1 0.2 0.1 0.2
0 0 0 0.5 0 0 0.25"
        done
        rm -r converted carried out
    done
    feature Point "[30, 60]" >a.geojson
    exits_with 0 ncvtool convertrects a.geojson --images slides -o points/
    equals "$(cat points/a.txt)" "0 0.1 0.2 0 0 0.1 0.2 2"
}

@test "--rects-out says that poses have no room for their polygons" {
    echo '{"images": [{"id": 1, "file_name": "a.png"}], "categories": [{"id": 1, "name": "a"}],
        "annotations": [{"image_id": 1, "category_id": 1, "bbox": [0, 0, 150, 75],
            "keypoints": [30, 60, 2], "segmentation": [[0, 0, 150, 0, 0, 75]]}]}' >a.json
    exits_with 0 ncvtool convert slides --rects a.json --rects-out labels/ -o out/
    contains "$stderr" "left out: polygons"
    equals "$(cat labels/a.txt)" "0 0.25 0.125 0.5 0.25 0.1 0.2 2"
}

@test "a slide's outlines are not packed unchanged beside each of its patches" {
    for rects in a.xml a.json; do
        if [ $rects = a.xml ]; then
            aperio "$(layer "" "$(region "" 0:0 9:0 0:9)")"
            sed 's/<Vertex /<V /' a.xml >slides/a.xml
        else
            feature Polygon "[$(square 0 0 9 9)]" '{"objectType": "annotation"}' >slides/a.json
        fi
        fails 1 "--drop-fields" crop slides --grid 150x150 -o patches.tar
        exits_with 0 ncvtool crop slides --grid 150x150 --rects slides/$rects --rects-out out.json -o patches.tar
        exits_with 1 grep -a -e Region -e objectType patches.tar
        rm slides/$rects patches.tar out.json
    done
}

@test "a cell is one object, and the children of a feature are read" {
    nucleus="\"nucleusGeometry\": {\"type\": \"Polygon\", \"coordinates\": [$(square 4 4 6 6)]}"
    feature Polygon "[$(square 0 0 50 50)]" "{\"name\": \"area\", \"childObjects\": [
        $(feature Polygon "[$(square 2 2 8 8)]" '{"name": "cell"}' "$nucleus"),
        {\"type\": \"Feature\", $nucleus}]}" >a.geojson
    equals "$(objects a.geojson)" "area 0,0,50,50 2500;cell 2,2,6,6 36;object 4,4,2,2 4"
    exits_with 0 ncvtool convertrects a.geojson -o out.json
    contains "$stderr" "left out: nucleusGeometry"
}

@test "GeoJSON on a map is refused, and that of a small image is not" {
    feature Polygon "[$(square 500000 4100000 500100 4100100)]" null \
        '"crs": {"type": "name", "properties": {"name": "EPSG:32633"}}' >a.geojson
    fails 1 "coordinate reference system" drawrects slides a.geojson -o out/
    for geometry in "Polygon [$(square 13.4 52.5 13.5 52.6)]" "Polygon [$(square -109 37 -102 41)]" \
        "Point [2.294481,48.85837]"; do
        feature "${geometry% *}" "${geometry#* }" >a.geojson
        fails 1 "longitudes and latitudes" drawrects slides a.geojson -o out/
    done
    equals "$(objects a.geojson --rects-format geojson)" "object 2.2945,48.8584,0,0 0"
    feature Polygon "[$(square 1.5 2.25 11.5 12.25)]" >a.geojson
    equals "$(objects a.geojson)" "object 1.5,2.25,10,10 100"
}

@test "damaged GeoJSON is refused with its cause" {
    while IFS='|' read -r type coordinates cause; do
        feature "$type" "$coordinates" >a.geojson
        fails 1 "$cause" convertrects a.geojson -o out.json
    done <<'END'
Polygon|[[1, 2], [3, 4], [5, 9]]|nest 3 deep, but these nest 2
Polygon|[[[1, 2], 3]]|nest unevenly
Point|[1]|only one number
Point|[1, null]|not a number
Point|[1, NaN]|NaN, infinite
Point|null|no list of "coordinates"
Circle|[1, 2]|no "type" that GeoJSON knows
Point|[1, 2|not valid JSON
END
}

@test "a hole stays one in a picture, in tiles, and through COCO and YOLO" {
    feature Polygon "[$(square 0 0 300 300), $(square 90 90 210 210), $(square 10 10 20 30)]" >a.geojson
    succeeds drawrects slides/a.png a.geojson --shapes --no-labels --color white --opacity 1 -o drawn.png
    has_pixel drawn.png 50 150 255 255 255
    has_pixel drawn.png 150 150 0 0 0
    has_pixel drawn.png 15 20 0 0 0
    areas="9700 9000 9900 9000 0 9000 9900 9000 9900"
    equals "$(tiles a.geojson)" "$areas"
    equals "$(jq '.annotations | length' tiles.json)" 8
    exits_with 0 ncvtool convertrects a.geojson --images slides -o coco.json
    equals "$(tiles coco.json)" "$areas"
    exits_with 0 ncvtool convertrects a.geojson --images slides -o yolo/
    equals "$(tiles yolo --rects-format yolo-seg)" "$areas"
}

@test "tiles keep their part of a shape that is larger than they are, unless --min-visible is given" {
    feature Polygon "[$(square 0 0 210 300)]" >a.geojson
    equals "$(tiles a.geojson)" "10000 10000 1000 10000 10000 1000 10000 10000 1000"
    equals "$(tiles a.geojson --min-visible 0.1)" "10000 10000 0 10000 10000 0 10000 10000 0"
    feature Polygon "[$(square 0 0 105 10)]" >a.geojson
    equals "$(tiles a.geojson)" "1000 0 0 0 0 0 0 0 0"
}

@test "ASAP's types, groups, order and decimal commas are read" {
    asap "$(annotation Polygon Tumor 10,5:10 30,5:10 30,5:20)" \
        "$(annotation Spline None 0:0 8:0 8:8 0:8)" \
        "$(annotation Rectangle Stroma 0:0 4:0 4:5 0:5 | sed 's/r="1"/r="9"/; s/r="0"/r="8"/')" \
        "$(annotation Dot cell 5:6)" "$(annotation PointSet cell 1:2 3:4)" \
        "$(annotation Measurement Tumor 0:0 9:9)"
    equals "$(objects a.xml)" \
        "Tumor 10.5,10,20,10 100;object 0,0,8,8 64;Stroma 0,0,4,5 20;cell 5,6,0,0 0;cell 1,2,0,0 0;cell 3,4,0,0 0"
    asap "$(annotation Polygon a 0:0 4:5 4:0 0:5 | sed 's/r="1"/r="9"/; s/r="3"/r="10"/')"
    equals "$(objects a.xml)" "a 0,0,4,5 20"
}

@test "CAMELYON's exclusions are holes, and the same names among other groups are classes" {
    for groups in "_0 _2" "Tumor Exclusion" "metastases normal"; do
        asap "$(annotation Rectangle "${groups#* }" 10:10 30:30)" \
            "$(annotation Rectangle "${groups% *}" 0:0 50:50)"
        equals "$(objects a.xml)" "${groups% *} 0,0,50,50 2100"
        equals "$(jq '.categories | length' objects.json)" 1
    done
    asap "$(annotation Rectangle tumor 0:0 50:50)" "$(annotation Rectangle normal 10:10 30:30)"
    equals "$(objects a.xml)" "tumor 0,0,50,50 2500;normal 10,10,20,20 400"
}

@test "an exclusion may cross an edge, share one, overlap another, or hold an island" {
    while IFS='|' read -r first second expected; do
        # shellcheck disable=SC2086 # Each has two corners.
        asap "$(annotation Rectangle _0 0:0 100:100)" "$(annotation Rectangle _2 $first)" \
            "$(annotation Rectangle _2 $second)"
        equals "$(objects a.xml)" "_0 $expected"
    done <<'END'
90:40 150:60|10:10 20:20|0,0,100,100 9700
10:10 30:30|20:20 40:40|0,0,100,100 9300
10:10 50:50|20:20 30:30|0,0,100,100 8400
10:10 30:30|10:10 30:30|0,0,100,100 9600
0:0 100:20|80:0 100:100|0,20,80,80 6400
40:-9 60:109|200:0 210:9|0,0,100,100 8000
END
    exits_with 0 ncvtool convertrects a.xml
    contains "$stderr" "1 excluded area was left out"
    asap "$(annotation Rectangle _0 0:0 100:100)" "$(annotation Rectangle _2 10:10 90:90)" \
        "$(annotation Rectangle _1 40:40 60:60)"
    equals "$(objects a.xml)" "_0 0,0,100,100 3600;_1 40,40,20,20 400"
}

@test "ImageScope's regions are read, and a negative one is cut out of its own layer only" {
    aperio "$(layer 'Id="1" Name="Tumor"' "$(region 'Type="1"' 0:0 50:0 50:40 0:40)" \
        "$(region 'Type="0" NegativeROA="1"' 10:10 20:10 20:20 10:10)" \
        "$(region 'Type="3"' 0:0 9:9)" "$(region 'Type="4"' 0:0 9:9)")" \
        "$(layer 'Id="7" Name=""' "$(region 'Type="0" Text="Benign"' 0:0 30:0 30:30 0:30)" \
            "$(region 'Type="5"' 3:4)" "$(region 'Type="0"' 3:4 5:6)")"
    equals "$(objects a.xml)" "Tumor 0,0,50,40 1950;Benign 0,0,30,30 900;Layer 7 3,4,0,0 0"
    exits_with 0 ncvtool convertrects a.xml
    contains "$stderr" "1 outline was left out for having too few vertices"
    # The true ellipse has an area of 1000 x 500 x pi.
    aperio "$(layer 'Name="e"' "$(region 'Type="2"' 2100:100 100:1100)")"
    equals "$(objects a.xml | cut -d ' ' -f 2)" 100,100,2000,1000
    equals "$(jq '.annotations[0].area / 1570796 | . > 0.9995 and . < 1' objects.json)" true
}

@test "damaged or foreign XML is refused with its cause" {
    asap "$(annotation Circle a 1:1)"
    fails 1 "'Circle' is none of ASAP's" convertrects a.xml -o out.json
    asap "$(annotation Dot a 1:)"
    fails 1 "lacks its X or Y" convertrects a.xml -o out.json
    asap "$(annotation Dot a 1:1e99)"
    fails 1 "beyond 10^9" convertrects a.xml -o out.json
    aperio "$(layer '' "$(region 'Type="77"' 1:1)")"
    fails 1 "'77' is none of ImageScope's" convertrects a.xml -o out.json
    aperio "<image><box/></image>"
    fails 1 "has no <Regions>" convertrects a.xml -o out.json
    printf "<?xml version='1.0' encoding='utf8'?><annotations>" >a.xml
    fails 1 "starts with <annotations>" convertrects a.xml -o out.json
}

@test "a folder pairs each of the formats with its slide by stem" {
    cp slides/a.png slides/b.png && cp slides/a.png slides/c.png && mkdir outlines
    feature Polygon "[$(square 0 0 10 20)]" >outlines/a.geojson
    asap "$(annotation Rectangle t 0:0 30:40)" && mv a.xml outlines/b.xml
    aperio "$(layer '' "$(region 'Type="2"' 0:0 50:60)")" && mv a.xml outlines/c.xml
    succeeds crop slides --each outlines -o 'out/{stem}_{n}.png'
    has_shape out/a_0.png 10x20x3 u8
    has_shape out/b_0.png 30x40x3 u8
    has_shape out/c_0.png 50x60x3 u8
}

@test "a cut may take a polygon past 100000 vertices, and it is read again" {
    # A saw of 50000 teeth gains a vertex on each tooth whose tip is cut off.
    awk 'BEGIN { printf "{\"type\": \"Polygon\", \"coordinates\": [[[300, 0], [0, 0]"
        for (i = 0; i < 99998; i++) printf ",[%.3f, %d]", i * 0.003, i % 2 ? 200 : 100
        print "]]}" }' >a.geojson
    exits_with 0 ncvtool crop slides --rect 0,0,300,150 -o out/ --rects a.geojson --rects-out out.json
    equals "$(jq '.annotations[0].segmentation[0] | length > 290000' out.json)" true
    succeeds drawrects out out.json --shapes -o drawn/
}

@test "a mask that could not be read again is not written" {
    # Each of the 1500 rows that are set gives two runs in each of 6000 columns.
    ncvtool fill --size 1x3000 --value 0 -o thin/a.png -q
    jq -n '{images: [{id: 1, file_name: "a.png"}], annotations: [{image_id: 1,
        segmentation: {size: [3000, 1], counts: [range(3000) | 1]}}]}' >coco.json
    exits_with 1 ncvtool resize thin --size 6000x3000 -o out/ --rects coco.json --rects-out out.json
    contains "$stderr" "a shape of a.png would have more than 16777216 runs"
    [ ! -e out.json ]
}
