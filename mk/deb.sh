#!/usr/bin/env bash
# usage: mk/deb.sh FOLDER VERSION MAINTAINER
# Packs what `make install` put in FOLDER/debian/ncvtool, and leaves the package beside FOLDER.
set -euo pipefail
umask 022
cd "$1"
root=debian/ncvtool

strip --remove-section=.comment --remove-section=.note $root/usr/bin/ncvtool
library=$(echo $root/usr/lib/*/libncv.so.*)
strip --strip-unneeded --remove-section=.comment --remove-section=.note "$library"
gzip -9n $root/usr/share/man/*/*

docs=$root/usr/share/doc/ncvtool
gzip -9n <$docs/changelog.md >$docs/NEWS.gz
rm $docs/changelog.md
gzip -9n >$docs/changelog.gz <<END
ncvtool ($2) unstable; urgency=medium

  * NEWS.gz says what this release brings.

 -- $3  $(date -Ru ${SOURCE_DATE_EPOCH:+--date=@$SOURCE_DATE_EPOCH})
END

install -d $root/DEBIAN
echo "libncv ${library##*.} ncvtool (>= $2)" >$root/DEBIAN/shlibs
echo "activate-noawait ldconfig" >$root/DEBIAN/triggers
touch debian/control # dpkg-shlibdeps runs only beside one
# dpkg-shlibdeps cannot see the libraries that are loaded only when they are needed.
# After version 1.15, libheif's decoders are packages of their own.
libraries=$(dpkg-shlibdeps -O $root/usr/bin/ncvtool "$library")
cat >$root/DEBIAN/control <<END
Package: ncvtool
Version: $2
Architecture: $(dpkg --print-architecture)
Maintainer: $3
Installed-Size: $(du -sk $root/usr | cut -f1)
Depends: ${libraries#shlibs:Depends=}, liblcms2-2 (>= 2.6), libarchive13 (>= 3.4), libopenjp2-7 (>= 2.5)
Recommends: libopenslide1 | libopenslide0, libheif1 (>= 1.15), libheif-plugin-libde265 | libheif1 (<< 1.16), libheif-plugin-dav1d | libheif1 (<< 1.16)
Suggests: libdlpack-dev
Section: graphics
Priority: optional
Description: image jobs in bulk, on the CPU or an NVIDIA GPU
 Cuts slides and maps into tiled pyramids, resizes and crops data sets with
 their annotations, and draws boxes, masks and a detector's errors. It writes
 the same bytes with or without a GPU, and needs no CUDA package.
 .
 The package also has libncv, which gives C programs the same images as tensors.
END
dpkg-deb --root-owner-group --build $root ..
