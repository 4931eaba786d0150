#!/usr/bin/env bats
# An edit in place keeps no preview of the old pixels. tests/crosscheck/previews.py has more kinds.
load helpers

PICTURE=$IMAGES/reports/picture.jpg

# with_segment MARKER: makes a.jpg, with a segment that holds the standard input.
with_segment() {
    cat >payload
    local size=$(($(wc -c <payload) + 2)) lead
    printf -v lead '\\xff\\xd8\\xff\\x%s\\x%02x\\x%02x' "$1" $((size >> 8)) $((size & 255))
    { printf '%b' "$lead" && cat payload && tail -c +3 "$PICTURE"; } >a.jpg
}

# black_out: edits a.jpg in place, and puts the words that it then holds in $words.
black_out() {
    exits_with 0 ncvtool fill a.jpg --rect 0,0,8,8 --value black --force -o a.jpg
    words=$(tr -cd '[:print:]' <a.jpg)
}

@test "previews: XMP loses its thumbnail and keeps its rating" {
    printf 'http://ns.adobe.com/xap/1.0/\0<rdf:Description xmp:Rating="4">%s</rdf:Description>' \
        "<xmp:Thumbnails>$(base64 "$PICTURE")</xmp:Thumbnails>" | with_segment e1
    black_out
    contains "$stderr" "does not keep the previews"
    contains "$words" '<rdf:Description xmp:Rating="4">'
    lacks "$words" "/9j/"
}

@test "previews: EXIF loses its maker notes and unused bytes, and keeps its artist" {
    {
        printf 'Exif\0\0MM\0*\0\0\0\x08\0\x02'
        printf '\x01\x3b\0\x02\0\0\0\x04Ada\0\x92\x7c\0\x07\0\0\0\x08\0\0\0\x26\0\0\0\0'
        printf 'in notes, and unused'
    } | with_segment e1
    black_out
    contains "$stderr" "does not keep its maker notes"
    contains "$words" "Ada"
    lacks "$words" "in notes"
    lacks "$words" "unused"
}

@test "previews: a comment that holds a picture is dropped" {
    { printf 'thumbnail' && cat "$PICTURE"; } | with_segment fe
    black_out
    lacks "$words" "thumbnail"
}
