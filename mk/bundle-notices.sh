#!/usr/bin/env bash
# usage: mk/bundle-notices.sh FOLDER FILE...
# Copies into FOLDER the licence notice of each Debian package that one of the files came from.
set -euo pipefail
folder=$1
shift

# Debian's notices refer to these for the text of the longer licences.
cp -rL /usr/share/common-licenses "$folder"
for file; do
    # A package may list its files under /lib or under /usr/lib, which are one folder.
    file=$(realpath "$file")
    if owner=$(dpkg-query --search "$file" 2>/dev/null || dpkg-query --search "${file#/usr}" 2>/dev/null); then
        package=${owner%%[:,]*}
        cp "/usr/share/doc/$package/copyright" "$folder/$package"
        # shellcheck disable=SC2016 # dpkg-query fills these in
        dpkg-query --show --showformat '${source:Package}=${source:Version}\n' "$package" >>"$folder/SOURCES"
    else
        echo "$file is from no Debian package; add its licence notice to $folder before you pass the bundle on." >&2
    fi
done
touch "$folder/SOURCES"
sources=$(sort -u "$folder/SOURCES")
cat >"$folder/SOURCES" <<END
The libraries and programs of others are those of $(sed -n 's/^PRETTY_NAME=//p' /etc/os-release).
There, 'apt-get source NAME=VERSION' fetches the source code of each:

$sources
END
