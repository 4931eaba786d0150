#!/usr/bin/env bats
# Sidecars are read with their image, and appear, change or vanish together with its result.
load helpers

setup() {
    enter_empty_folder
    ncvtool fill --size 40x30 --value 9 -o in.png --device cpu
    printf '%s\n' 2 0 0 -2 101 499 >in.pgw
}

transform_of() {
    sed -n 's|.*<GeoTransform>\(.*\)</GeoTransform>|\1|p' "$1.aux.xml"
}

@test "sidecars: a result gets its place in a sidecar, which is not listed as an output" {
    succeeds crop in.png --rect 10,5,8,8 -o out.png
    equals "$(json '[.outputs[].path]')" '["out.png"]'
    equals "$(transform_of out.png)" "120, 2, 0, 490, 0, -2"
    warns_of_nothing
}

@test "sidecars: they are found in folders, below them, and among many named files" {
    mkdir -p set/plain set/maps
    for i in {10..29}; do
        cp in.png "set/plain/$i.png"
        cp in.png "set/maps/$i.png"
    done
    cp in.pgw set/maps/29.PGW
    succeeds convert -r set -o found/
    warns_of_nothing
    equals "$(find found -name '*.xml')" found/maps/29.png.aux.xml
    succeeds convert set/maps/*.png -o named/
    equals "$(find named -name '*.xml')" named/29.png.aux.xml
}

@test "sidecars: a world file may have a byte order mark, blank lines and decimal commas" {
    printf '\xef\xbb\xbf 0,5\r\n0\r\n\r\n0\r\n-5,0E-1\r\n100,25\r\n+7' >in.pgw
    succeeds convert in.png -o out.png
    equals "$(transform_of out.png)" "100, 0.5, 0, 7.25, 0, -0.5"
}

@test "sidecars: a broken one is an error that names it" {
    printf '%s\n' 2 0 0 -2 101 >in.pgw
    fails 1 "in.pgw: it has 5 of the six numbers" convert in.png -o out.png
    printf '%s\n' 2.5 0 0 -2.5 500,000 7 >in.pgw
    fails 1 "in.pgw:5: '500,000' is not a number" convert in.png -o out.png
    printf '%s\n' 0 0 0 0 1 1 >in.pgw
    fails 1 "in.pgw: it gives the pixels no size" convert in.png -o out.png
    truncate -s 65537 in.pgw
    fails 1 "in.pgw: this sidecar is larger than the limit of 64 KiB" convert in.png -o out.png
    rm in.pgw
    while IFS='|' read -r xml message; do
        echo "$xml" >in.png.aux.xml
        fails 1 "$message" info in.png
        contains "$stderr" in.png.aux.xml:
    done <<'END'
<PAMDataset><SRS>|not valid XML
<!DOCTYPE a [<!ENTITY b "c">]><PAMDataset/>|it has a DOCTYPE
<annotation/>|it starts with <annotation>
<PAMDataset><GeoTransform>1,2,3</GeoTransform></PAMDataset>|not six numbers
<PAMDataset><SRS>PROJCS["a",GEOGCS[</SRS></PAMDataset>|is not complete
<PAMDataset><GCPList><GCP Pixel="1"/></GCPList></PAMDataset>|the Line of a <GCP> is missing
<PAMDataset><Metadata domain="RPC"><MDI key="LINE_OFF">1</MDI></Metadata></PAMDataset>|lacks SAMP_OFF
<PAMDataset><PAMRasterBand band="1"><Scale>x</Scale></PAMRasterBand></PAMDataset>|<Scale> holds 'x'
END
}

@test "sidecars: different no-data values for the bands are refused until one is chosen" {
    ncvtool fill --size 40x30 --value 1,2,3 -o in.png --device cpu
    band() { echo "<PAMRasterBand band='$1'><NoDataValue>$2</NoDataValue></PAMRasterBand>"; }
    echo "<PAMDataset>$(band 1 5)$(band 2 7)</PAMDataset>" >in.png.aux.xml
    fails 1 "different no-data values, 5 and 7" resize in.png --size 4x3 -o out.tif
    succeeds resize in.png --size 4x3 --nodata 7 -o out.tif
    equals "$(ncvtool info out.tif --json | jq .nodata)" 7
}

@test "sidecars: the mask in a .msk file applies to any format" {
    rm in.pgw
    make_image mask.npy 4x1x1 u8 255 0 0 255
    make_image in.npy 4x1x1 u16 100 9000 300 500
    ncvtool convert in.npy -o in.png --device cpu
    ncvtool convert mask.npy --format tif -o in.png.msk --device cpu
    succeeds convert in.png -o out.png
    warns_of_nothing
    has_samples out.png 100 65535 9000 0 300 0 500 65535
    succeeds pyramid in.png --filter area --levels 2 --no-base -o half.png
    has_samples half_L1.png 100 65535 500 65535
    ncvtool crop mask.npy --rect 0,0,3,1 --format tif -o in.png.msk --device cpu
    fails 1 "its .msk file cannot be used: it is not one band of 4x1 pixels" convert in.png -o out.png
}

@test "sidecars: --nodata overrules a sidecar's value, but makes no sidecar by itself" {
    rm in.pgw
    succeeds resize in.png --size 4x3 --nodata 3 -o out.png
    [[ ! -e out.png.aux.xml ]]
    echo '<PAMDataset><PAMRasterBand band="1"><NoDataValue>5</NoDataValue></PAMRasterBand></PAMDataset>' >in.png.aux.xml
    succeeds resize in.png --size 4x3 -o out.png
    contains "$(<out.png.aux.xml)" "<NoDataValue>5<"
    succeeds resize in.png --size 4x3 --nodata 3 -o out.tif
    exits_with 0 ncvtool info --json out.tif
    equals "$(json .nodata)" 3
}

@test "sidecars: --skip-existing makes a result again if its sidecar is missing or wrong" {
    succeeds convert in.png -o out.png
    exits_with 0 ncvtool convert in.png -o out.png --skip-existing --json
    equals "$(json .skipped)" true
    for damage in rm 'sed -i s/100/7/'; do
        $damage out.png.aux.xml
        exits_with 0 ncvtool convert in.png -o out.png --skip-existing
        equals "$(transform_of out.png)" "100, 2, 0, 500, 0, -2"
    done
}

@test "sidecars: those of a replaced file go, with a warning" {
    succeeds convert in.png -o out.png
    mv in.pgw out.pgw
    echo old | tee out.png.ovr >out.png.msk
    succeeds convert in.png -o out.png
    equals "$(echo out.*)" out.png
    for name in out.pgw out.png.aux.xml out.png.ovr out.png.msk; do
        warns "$name is removed"
    done
}

@test "sidecars: an edit in place rewrites the world file, and keeps items and tables" {
    echo '<PAMDataset><Metadata><MDI key="A">b</MDI></Metadata><PAMRasterBand band="1">
        <CategoryNames><Category>sea &amp; ice</Category></CategoryNames></PAMRasterBand></PAMDataset>' >in.png.aux.xml
    succeeds crop in.png --rect 10,5,8,8 --categorical -o in.png --force
    equals "$(xargs <in.pgw)" "2 0 0 -2 121 489"
    contains "$(<in.png.aux.xml)" '<MDI key="A">b</MDI>'
    contains "$(<in.png.aux.xml)" '<Category>sea &amp; ice</Category>'
    lacks "$stderr$output" "does not keep"
    succeeds resize in.png --size 4x4 -o in.png --force
    warns "in.png.aux.xml held tables or other XML that the result does not keep"
}

@test "sidecars: one that the run reads is not replaced without --force" {
    succeeds convert in.png -o a.png
    ln -s a.png.aux.xml b.png.aux.xml
    fails 1 "would replace a file that this run reads" crop a.png --rect 1,1,2,2 -o b.png
    equals "$(transform_of a.png)" "100, 2, 0, 500, 0, -2"
}

@test "sidecars: the image does not appear if its sidecar cannot" {
    mkdir out.png.aux.xml
    fails 1 "out.png.aux.xml: cannot write: a folder has this name" convert in.png -o out.png
}

@test "sidecars: standard output can have none, which earns a warning unless it is a TIFF" {
    ncvtool convert in.png -o - 2>log >out.png
    contains "$(<log)" "a stream can have no sidecar"
    ncvtool convert in.png --format tif -o - 2>log >out.tif
    equals "$(<log)" ""
}

@test "sidecars: a TIFF's RPC file must be whole, and is not left to another image" {
    succeeds convert in.png -o a.tif
    printf '%s\n' 'lineOffset = 5;' 'sampOffset = 1,5;' >a.RPB
    fails 1 "a.RPB: a number for SAMP_OFF (sampOffset) is missing or misspelt" info a.tif
    fails 1 "GDAL would take the RPC model in a.RPB" convert in.png -o a.tiff
}
