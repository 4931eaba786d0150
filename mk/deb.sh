#!/usr/bin/env bash
# usage: mk/deb.sh FOLDER VERSION MAINTAINER
# Packs what `make install` put in FOLDER/debian/ncvtool, and leaves the package beside FOLDER.
set -euo pipefail
umask 022
cd "$1"
root=debian/ncvtool

strip $root/usr/bin/ncvtool
gzip -9n $root/usr/share/man/*/*
{
    printf '\nThe program embeds the font DejaVu Sans:\n\n'
    cat /usr/share/doc/fonts-dejavu-core/copyright
    printf '\nIt embeds Leaflet, for the pages that --viewer writes:\n\n'
    cat /usr/share/doc/libjs-leaflet/copyright
} >>$root/usr/share/doc/ncvtool/copyright

install -d $root/DEBIAN
touch debian/control # dpkg-shlibdeps runs only beside one
libraries=$(dpkg-shlibdeps -O $root/usr/bin/ncvtool)
cat >$root/DEBIAN/control <<END
Package: ncvtool
Version: $2
Architecture: $(dpkg --print-architecture)
Maintainer: $3
Installed-Size: $(du -sk $root/usr | cut -f1)
Depends: ${libraries#shlibs:Depends=}
Section: graphics
Priority: optional
Description: image jobs in bulk, on the CPU or an NVIDIA GPU
 Pyramids, mipmaps, transposes, conversions, integral images and labelled boxes.
END
dpkg-deb --root-owner-group --build $root ..
