#!/usr/bin/env bats
# The advice of the messages about inputs and outputs leads to a good result. advice.bash explains
# the cases.
# shellcheck disable=SC2094 # The helpers are given the names of files as words.
# bats file_tags=once
load advice

@test "advice: files that are not plain images" {
    says "xz data; pipe it through \`xz -d\`" convert - -o o.png < <(printf '\3757zXZ\0 and so on')
    if command -v xz >/dev/null; then adding < <(xz <a.png | xz -d); same_pixels o.png a.png; fi
    says "bzip2 data; pipe it through \`bzip2 -d\`" convert - -o o.png <<<"BZh9 and so on"
    if command -v bzip2 >/dev/null; then adding < <(bzip2 <a.png | bzip2 -d); same_pixels o.png a.png; fi
    gzip <one.tar >packed.bin
    says "name it .tar.gz or pipe it to the input -" convert packed.bin -o o/
    swapping packed.bin - <packed.bin; same_pixels o/a.png a.png
    mv packed.bin packed.tar.gz; swapping packed.bin packed.tar.gz; same_pixels o/a.png a.png
    cp one.tar tar.bin
    says "end its name with .tar, or pipe it" convert tar.bin -o o/
    swapping tar.bin - <tar.bin; same_pixels o/a.png a.png
    cat photo.jpg photo.jpg >joined.jpg
    says "name them one by one, or send them as a tar" convert - -o o/ <joined.jpg
    cp photo.jpg other.jpg; adding < <(tar c photo.jpg other.jpg); equals "$output" $'o/photo.png\no/other.png'
    make_image planes.npy 8x3x6 u8 1
    says "or add --last-band data if these are" convert planes.npy -o o.npy
    adding --last-band data; same_pixels o.npy planes.npy
    printf 'Pf 1 1 -2\n\0\0\200\77' >scaled.pfm
    says "multiplies the samples by it" convert scaled.pfm -o o.npy
    despite="PFM scale" adding --scale 2; has_samples o.npy 2
    cannot_follow "fetch the image with \`git lfs pull\`" "It needs a server of Git LFS."
    cannot_follow "as \`gdal_translate -b\` does" "It needs GDAL, which the suite does not."
}

@test "advice: zstd" {
    needs zstd
    zstd -q <one.tar >packed.bin
    says "name it .tar.zst or pipe it" convert packed.bin -o o/
    swapping packed.bin - <packed.bin; same_pixels o/a.png a.png
    zstd -q --long=31 <one.tar >long.tar.zst
    says "pipe it through \`zstd -d --long=31\`" convert long.tar.zst -o o/
    swapping long.tar.zst - < <(zstd -d --long=31 <long.tar.zst); same_pixels o/a.png a.png
}

@test "advice: pages and levels" {
    make_tiff pages.tif first second
    says "choose one with --page N, counted from 0, or" convert pages.tif --format npy -o o/
    adding --page 1; has_samples o/pages.npy 2
    rm -r o; adding --page all; has_samples o/pages_0.npy 1
    tar cf pages.tar pages.tif
    says "--page all cannot take the members of an archive; unpack" convert pages.tar --page all -o o/
    swapping pages.tar pages.tif; has_samples o/pages_1.png 2
    says "cannot take a pipe; save that to a file" convert - --page all -o o/ <pages.tif
    swapping - pages.tif; has_samples o/pages_1.png 2
    says "write the result to another path with -o" convert pages.tif --page 1 --force -o pages.tif
    swapping "-o pages.tif" "-o o.png"; has_samples o.png 2
    says "its levels are 0 to *; \`ncvtool info --json\` lists them" convert slide.svs --level 2 -o o.png
    running info --json slide.svs; equals "$(json '.levels | length')" 2
    says "only the full picture; leave out --level" convert a.png --level 1 -o o.png
    without "--level 1"; same_pixels o.png a.png
    make_tiff part.ome.tif '<?xml version="1.0"?><OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06"><Image><Pixels DimensionOrder="XYCZT" Type="uint8" SizeX="1" SizeY="1" SizeC="2" SizeZ="1" SizeT="1"><TiffData/></Pixels></Image></OME>'
    says "read one directory of this file with --page N" convert part.ome.tif -o o.png
    adding --page 0; has_samples o.png 1
    make_tiff label.scn '<?xml version="1.0"?><scn><supplementalImage ifd="0"/><supplementalImage ifd="1"/></scn>' second
    says "to read that picture, use --page N" convert label.scn -o o.png
    adding --page 0; has_samples o.png 1
    followed_in "or use --level auto" crosscheck/slides.py
    followed_in "add --level 0" crosscheck/slides.py
}

@test "advice: what a format cannot hold" {
    says "write *, or use \`ncvtool convert" convert deep.png -o o.jpg
    contains "$stderr" "write PNG, or use \`ncvtool convert --type u8 --rescale\`"
    swapping o.jpg o.png; same_pixels o.png deep.png
    adding --type u8 --rescale; has_shape o.jpg 8x6x1 u8
    make_image wide.npy 70000x1x1 u8 1
    says "cannot hold an image as large as *x*; write" convert wide.npy -o o.jpg
    swapping o.jpg "o.${stderr##* }"; mv o.PNG o.png; same_pixels o.png wide.npy
    make_image signed.npy 2x1x3 f32 -1 -1 -1 1 1 1
    says "write PFM, or use \`ncvtool convert --normalize\`" convert signed.npy -o o.hdr
    swapping o.hdr o.pfm; same_pixels o.pfm signed.npy
    adding --normalize; running convert o.hdr -o o.npy; has_samples o.npy 0 0 0 1 1 1
    make_image long.npy 1x1x1 s64 16777217
    says "an OME-TIFF cannot hold integers of 64 bits" convert long.npy -o o.ome.tif
    swapping o.ome.tif o.tif; gives o.tif s64
    adding --type s32; gives o.ome.tif s32
    says ", or use --tiff-compression deflate" convert rgba.png --tiff-compression jpeg -o o.ome.tif
    swapping jpeg deflate; gives o.ome.tif "4 channels"
    swapping o.ome.tif o.tif; gives o.tif jpeg
    says "pixels wide; use --tiff-compression deflate" convert deep.png --tiff-compression jpeg -o o.tif
    swapping jpeg deflate; gives o.tif u16
    says "to make it match, use \`ncvtool convert --channels" convert a.png -o o.pgm
    adding --channels 1; holds o.pgm P5
    says "write TIFF or NPY, or pick some with" convert bands.npy -o o.png
    swapping o.png o.tif; swapping o.png o.npy; same_pixels o.npy bands.npy
    adding --bands 4,3,2; has_pixel o.png 0 0 5 4 3
    ncvtool convert rgba.npy --last-band data -o four.tif -q
    says "or add --last-band alpha if the last band is alpha" convert four.tif -o o.png
    adding --last-band alpha; same_pixels o.png rgba.png
    says "write PNG, or TIFF with another --tiff-compression" convert grey.png --categorical --tiff-compression jpeg -o o.tif
    swapping jpeg lzw; swapping "--tiff-compression jpeg -o o.tif" "-o o.png"; same_pixels o.png grey.png
    says "write PNM, or stretch it with" convert m1023.pgm -o o.png
    swapping o.png o.pgm; holds o.pgm 1023
    adding --rescale; has_pixel o.png 1 0 65535
    cannot_follow "lower --quality, or add --lossless" "libwebp takes minutes over an image that is large enough."
    says "a stream can have no sidecar" convert tiff_geo.tif --format npy -o -
    swapping - o.npy; gives o.npy EPSG:4326
    says ", or add --format tif" convert tiff_geo.tif -o -
    ncvtool "${arguments[@]}" --format tif >o.tif; gives o.tif EPSG:4326
    says "write a tar or files to keep it" convert tiff_geo.tif --stack -o o.npy
    swapping "--stack -o o.npy" "-o o.tar"; running convert o.tar --format tif -o o/; gives o/tiff_geo.tif EPSG:4326
}

@test "advice: finding inputs" {
    mkdir -p top/inner; cp a.png top/inner; ln -s ../images top/link
    says "; -r looks in the folders below it" convert top -o o/
    despite="follows no links" adding -r; same_pixels o/inner/a.png a.png
    says "name the link as an input to have it read" convert -r top -o o/
    swapping top "top/inner top/link/b.png"; running convert top/link -o o/; same_pixels o/b.png b.png
    printf 'a.png\0b.png\0' >list
    says "add -0 if they separate its names" convert --files-from list -o o/
    adding -0 -q; same_folder o images
    mkdir again; cp a.png b.png again; ncvtool pyramid again --levels 1 -o 'again/{stem}_L{level}.png' -q
    says "this command writes there; -v lists them" pyramid again --levels 1 -o 'again/{stem}_L{level}.png'
    despite=again/b_L0.png adding -v
}

@test "advice: names of outputs" {
    says "a new image has no name; give -o a file" fill --size 1x1 --value 7 -o o/
    swapping o/ o.png; has_samples o.png 7
    says "names no format; use '-o *.png'" fill --size 1x1 --value 7 -o o
    swapping o o.png; has_samples o.png 7
    says "for a folder, use '-o */'" convert a.png -o o
    swapping o o/; same_pixels o/a.png a.png
    says "-o has no placeholder" convert a.png -o 'o/{name}.png'
    swapping 'o/{name}.png' 'o/{{{stem}.png'; same_pixels 'o/{a.png' a.png
    says "contradicts the output's extension .*; drop one" convert a.png --format jpg -o o.png
    without "--format jpg"; same_pixels o.png a.png
    says "or end a folder's name with /" convert a.png -o o.v2
    swapping o.v2 o.v2/; same_pixels o.v2/a.png a.png
    says "put _{n} in -o" resize a.png --fit 50,60 -o 'o/{width}.png'
    swapping 'o/{width}.png' 'o/{width}_{n}.png'; equals "$output" $'o/8_0.png\no/8_1.png'
    says "end -o with / to make it a folder, or put {stem} in it" convert images -o o.png
    swapping o.png 'o/{stem}.png'; same_folder o images
    says "give -o a template with {dir} and {stem}" convert a.png images/a.png -o o/
    swapping o/ 'o/{dir}/{stem}.png'; same_pixels o/a.png a.png; same_pixels o/images/a.png a.png
    mkdir -p both/{x,y}; cp a.png both/x; cp a.png both/y
    says "rename one, or name the folder above both with -r" convert both/x both/y -o o.tar
    swapping "both/x both/y" "-r both"; holds o.tar y/a.png
    says "inputs; give -o a folder" convert images -o -
    swapping - o/; same_folder o images
    says "takes one result, but there are *; give -o a file or a folder" pyramid a.png -o -
    swapping - o.png; has_shape o_L1.png 4x3x3 u8
}

@test "advice: an image is not written to a terminal" {
    needs script
    # shellcheck disable=SC2317 # The helper calls it.
    ncvtool() { script -qc "ncvtool $*" /dev/null </dev/null >&2; }
    says "standard output is a terminal; redirect it" convert a.png -o -
    unset -f ncvtool
    ncvtool convert a.png -o - >o.png; same_pixels o.png a.png
}

@test "advice: replacing files" {
    mkdir taken; cp grey.png taken/a.png
    says "move it, choose another output, or replace it with --force" convert a.png -o taken/
    adding --force; same_pixels taken/a.png a.png
    says "choose another path for it, or add --force" transpose b.png -o b.png
    adding --force; has_shape b.png 6x8x3 u8
    mkdir -p in/in; cp a.png in; cp grey.png in/in/a.png
    says "another input; choose another -o" convert -r in --force -o .
    swapping . o/; same_pixels o/in/a.png grey.png
    mkdir linked; ln -s ../images/b.png linked/a.png
    says "reads as another input; choose another with -o" convert images --force -o linked/
    swapping linked/ o/; same_folder o images
    says "reads from standard input; choose another with -o" convert - -o one.tar <one.tar
    swapping one.tar o.tar <one.tar; holds o.tar a.png
    mkdir -p way/a_files; touch way/a_files/mine
    says "in this layout; move it, or choose another -o" pyramid a.png --layout dzi -o way/
    mv way/a_files way/mine; adding; holds way/a.dzi 'Width="8"'
    says "would replace this folder, which holds" pyramid way/a_files/3/0_0.jpg -o way/a.dzi --force
    swapping way/a.dzi o.dzi; holds o.dzi 'Width="8"'
    mkdir own; cp photo.jpg own
    says "this input stays as it is, since" transpose own --force -o own/
    rm own/photo.png; despite="encodes the JPEG again" adding --format jpg; has_shape own/photo.jpg 6x8x3 u8
    says "to replace it, add --format *, or to keep both" fill own --value 0 --rect 0,0,6,8 --force -o own/
    despite="encodes the JPEG again" adding --format jpg; has_pixel own/photo.jpg 0 0 0 0 0
    adding --format png; has_pixel own/photo.png 0 0 0 0 0
    mkdir unwritable; cp "$IMAGES/jpeg2000/rgba.jp2" unwritable
    says "and remove the input afterwards" fill unwritable --value 0 --force -o unwritable/
    adding --format png; has_shape unwritable/rgba.png 67x45x4 u8
    cannot_follow "and cannot be backed up" "It needs a file system that fails at that very step, as in the fault sweep."
}

@test "advice: tars and stacks" {
    says "give -o a name such as 'out/{part}.tar'" convert images --archive-size 1 -o o.tar
    swapping o.tar 'o/{part}.tar'; holds o/000001.tar b.png
    says "--keep-fields is for the members of a tar; end -o" convert a.png --keep-fields cls -o o/
    swapping o/ o.tar; holds o.tar a.cls
    says "--stack writes one array; give -o a .npy file" convert images --stack -o o/
    swapping o/ o.npy; holds o.npy "(2, 6, 8, 3)"
    says "make all results alike with" convert a.png two_colours.png grey.png --stack -o o.npy
    adding --channels 3 --then resize --size 4x4; holds o.npy "(3, 4, 4, 3)"
    says "leave it out, or if the inputs are archives" convert one.tar two.tar --skip-existing -o 'o/{part}.tar'
    without --skip-existing; holds o/000000.tar b.png
    rm -r o; swapping 'o/{part}.tar' 'o/{archive}.tar'; holds o/two.tar b.png
    says "skips; leave out --skip-existing" convert a.png --rects box.txt --rects-out o.csv --skip-existing -o o.tar
    without --skip-existing; holds o.csv 1,1,4,2
    says "each shard writes files of its own; put {shard} in -o" convert images --shard 0/2 -o o.tar
    swapping o.tar 'o_{shard}.tar'; swapping "0/2 -o o.tar" '1/2 -o o_{shard}.tar'
    equals "$(cat o_*.tar | tar ti | grep png | sort | xargs)" "a.png b.png"
    says "put it in -o once and without {archive}" convert one.tar -o 'o/{archive}_{part}.tar'
    swapping 'o/{archive}_{part}.tar' 'o/{part}.tar'; holds o/000000.tar a.png
    says "is a plain tar; end -o with .tar" convert a.png -o o.zip
    swapping o.zip o.tar; holds o.tar a.png
    says "write one tar, or a series with {part}" convert a.png -o 'o/{archive}.tar'
    swapping 'o/{archive}.tar' 'o/{part}.tar'; holds o/000000.tar a.png
    says "give -o a folder, a .tar, or a template with {stem}" convert one.tar -o o.png
    swapping o.png 'o_{stem}.png'; same_pixels o_a.png a.png
    cp one.tar same.tar
    says "put {archive} in -o if they are in different archives" convert one.tar same.tar -o o/
    swapping o/ 'o/{archive}/'; same_pixels o/same/a.png a.png
    says "write a tar for each archive, with {archive} in -o" convert one.tar same.tar -o o.tar
    swapping o.tar 'o/{archive}.tar'; holds o/same.tar a.png
}

@test "advice: a tar that was made from another archive" {
    needs_marks
    ncvtool convert one.tar -o 'made/{archive}.tar' -q; mkdir other; cp two.tar other/one.tar
    says "choose another folder in -o, or replace it with --force" convert other/one.tar -o 'made/{archive}.tar'
    adding --force; holds made/one.tar b.png
}

@test "advice: the members of an archive" {
    ln -s a.png link.png; tar cf link.tar link.png
    says "use \`tar --dereference --hard-dereference\`" convert link.tar -o o/
    tar cf link.tar --dereference --hard-dereference link.png; adding; same_pixels o/link.png a.png
    mkdir members; cp a.png a.cls b.png members; tar cf apart.tar a.png b.png a.cls
    says "as \`tar --sort=name\` does" convert apart.tar -o o.tar
    tar cf apart.tar --sort=name members; adding; holds o.tar members/a.cls
    says "end -o with .tar to keep them" convert apart.tar -o o/
    swapping o/ o.tar; holds o.tar members/a.cls
    cp photo.jpg members/a.jpg; cp grey.png members/a.png; tar cf twins.tar -C members a.jpg a.png
    says "if it is that image's mask, add --masks" resize twins.tar --scale 2 -o o.tar
    adding --masks "${stderr##* }"; tar xf o.tar -C members; has_shape members/a.png 16x12x1 u8
    says "; if this is a label mask, add --masks " resize masked.tar --scale 2 -o o.tar
    adding --masks seg.png; holds o.tar a.seg.png
    cp yolo.txt a.txt; tar cf boxed.tar a.png a.txt
    says "or have it copied with --keep-fields" transpose boxed.tar -o o.tar
    adding --keep-fields txt; holds o.tar a.txt
    adding --drop-fields txt; equals "$(tar tf o.tar)" a.png
    cp grey.npy a.depth.npy; tar cf depth.tar a.png a.depth.npy
    says "move it with the pixels by --masks" transpose depth.tar -o o.tar
    adding --drop-fields depth.npy; equals "$(tar tf o.tar)" a.png
    adding --masks depth.npy; tar xf o.tar -C members; has_shape members/a.depth.npy 6x8x1 u8
    truncate -s 3G b.txt
    says "to go into a tar with its image; add --drop-fields" convert b.png -o o.tar
    adding --drop-fields txt; equals "$(tar tf o.tar)" b.png
}

@test "advice: label masks" {
    says "give --masks a folder of masks to read, and --masks-out" transpose images --masks masks -o o/
    adding --masks-out o_masks; has_shape o_masks/a.png 6x8x1 u8
    says "--mask-fill is for --masks; leave it out" transpose images --mask-fill 0 -o o/
    without "--mask-fill 0"; has_shape o/a.png 6x8x3 u8
    says "leave out --masks-out, or give it the name of their field" transpose images --masks masks --masks-out o_masks -o o.tar
    without "--masks-out o_masks"; holds o.tar a.mask.png
    swapping o_masks seg.png; holds o.tar a.seg.png
    says "give it another name than that of -o" transpose images --stack --masks masks --masks-out o.npy -o o.npy
    swapping "--masks-out o.npy" "--masks-out o_masks.npy"; holds o_masks.npy "(2, 8, 6"
    says "and run the command again on the masks, with --categorical" pyramid a.png --atlas --masks masks --masks-out o_masks -o o/
    without "--masks masks --masks-out o_masks"; running pyramid masks --atlas --categorical -o o_masks/
    equals "$(pixels shape o_masks/a.png)" "$(pixels shape o/a.png | sed 's/x3 /x1 /')"
    says "masks are named after their results, so give -o" transpose a.png --masks masks --masks-out o_masks -o -
    swapping - o.png; has_shape o_masks/o.png 6x8x1 u8
    says "among the masks that are read; give it another folder" transpose a.png --masks masks --masks-out masks/new -o o/
    swapping masks/new o_masks; has_shape o_masks/a.png 6x8x1 u8
    says "would both be *; give --masks-out another folder" transpose a.png --masks masks --masks-out o -o o/
    swapping o o_masks; has_shape o_masks/a.png 6x8x1 u8
    mkdir pair; cp photo.jpg pair/a.jpg; cp grey.png pair/a.png; tar cf pair.tar -C pair a.jpg a.png
    says "name the mask's field with --masks-out" transpose pair.tar --masks png -o o.tar
    adding --masks-out seg.png; equals "$(tar tf o.tar | xargs)" "a.png a.seg.png"
    says "--masks takes a folder, or a field of the samples" transpose masked.tar --masks seg -o o.tar
    swapping seg seg.png; holds o.tar a.seg.png
    says "--masks takes a folder with a mask for each image" transpose a.png --masks grey.png --masks-out o_masks -o o/
    swapping grey.png masks; has_shape o_masks/a.png 6x8x1 u8
    mkdir -p both/{x,y}; cp a.png both/x; cp a.png both/y
    says "put the masks in subfolders of the same names" transpose both/x both/y --masks masks --masks-out o_masks -o 'o/{dir}/{stem}.png'
    mkdir masks/{x,y}; cp grey.png masks/x/a.png; cp deep.png masks/y/a.png
    swapping "both/x both/y" "-r both"; has_shape o_masks/both/y/a.png 6x8x1 u16
    ncvtool fill --size 67x45 --value 1 -o masks/turned.png -q
    says "if the mask ignores the image's EXIF rotation, add" convert turned.png --masks masks --masks-out o_masks -o o/
    adding --no-auto-orient; has_shape o/turned.png 67x45x3 u8
    says "use --filter box, or add --round up" pyramid a.png --filter area --masks masks --masks-out o_masks -o o/
    swapping area box; has_shape o_masks/a_L2.png 2x1x1 u8
    rm -r o o_masks; adding --round up; has_shape o_masks/a_L2.png 2x2x1 u8
    ncvtool convert grey.png --normalize -o masks/b.png --force -q
    says "or --mask-fill 255 if that value means" resize b.png --letterbox 8 --masks masks --masks-out o_masks -o o/
    adding --mask-fill 0; has_pixel o_masks/b.png 0 0 0
    says "cannot be looked at beforehand; give --mask-fill 0" resize - --letterbox 8 --masks seg.png -o o.tar <masked.tar
    adding --mask-fill 0 <masked.tar; tar xf o.tar -C pair; has_pixel pair/a.seg.png 0 0 0
}
