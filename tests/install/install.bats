#!/usr/bin/env bats
# Each way to install, used as a stranger would use it. These need the checkout, make and git.
# The helpers make BUILD absolute, but make knows its files by this spelling.
export BUILD_AS_GIVEN=${BUILD_AS_GIVEN:-${BUILD:-build}}
load ../bats/helpers

make_here() {
    make -C "$ROOT" BUILD="$BUILD_AS_GIVEN" "$@"
}

does_real_work() {
    cp "$ROOT"/samples/spheres.{png,csv} .
    "$1" pyramid spheres.png --levels 5
    has_shape spheres_L4.png 48x32x3 u8
    "$1" drawrects spheres.png spheres.csv --color red -o labelled.png
    "$1" drawrects spheres.png spheres.csv --color red --no-labels -o outlined.png
    has_pixel labelled.png 523 277 255 0 0
    exits_with 1 same_pixels labelled.png outlined.png
    "$1" pyramid spheres.png -o tiles.dzi --viewer --format png
    has_shape tiles_files/10/0_0.png 255x255x3 u8
    grep -q Leaflet tiles.html
    "$1" resize spheres.png --cover 64 --then crop --center 48x48 -o small.png
    has_shape small.png 48x48x3 u8
    exits_with 0 "$1" drawrects spheres.png spheres.csv --against spheres.csv --viewer --json -o review/
    contains "$output" '"false":0,"missed":0'
    grep -q spheres.png review/index.html
}

# has_notices FILE: it holds the whole notice of each thing that is compiled into the tool.
has_notices() {
    local notice
    for notice in "$ROOT/LICENSE" /usr/share/doc/{fonts-dejavu-core,libjs-leaflet,libstb-dev}/copyright; do
        [[ $(<"$1") == *"$(<"$notice")"* ]] || fail "$1 lacks $notice"
    done
    if grep -q cudaErrorNoDevice "$BUILD/ncvtool"; then
        grep -q "NVIDIA CUDA Toolkit" "$1" || fail "$1 lacks the notice of the CUDA runtime"
    fi
}

@test "the tarball builds and installs, and the tool outlives its sources" {
    rm -f "$BUILD"/ncvtool-*.tar.gz
    make_here dist
    tar xf "$BUILD"/ncvtool-*.tar.gz
    MAKEFLAGS=-j$(nproc) make -C ncvtool-* BUILD=build CUDA=0 CFLAGS=-O1 install PREFIX="$PWD/my apps"
    rm -r ncvtool-*
    does_real_work "my apps/bin/ncvtool"
}

@test "a clone installs, and the tool outlives it" {
    git clone -q "file://$ROOT" clone
    MAKEFLAGS=-j$(nproc) make -C clone BUILD=build CUDA=0 CFLAGS=-O0 install PREFIX="$PWD/apps"
    rm -rf clone
    does_real_work apps/bin/ncvtool
}

@test "the package names its libraries, passes lintian, and its tool works" {
    rm -f "$BUILD"/ncvtool_*.deb
    make_here deb
    lintian --fail-on error "$BUILD"/ncvtool_*.deb
    contains "$(dpkg-deb --field "$BUILD"/ncvtool_*.deb Depends)" libdeflate0
    contains "$(dpkg-deb --field "$BUILD"/ncvtool_*.deb Recommends)" libheif1
    contains "$(dpkg-deb --field "$BUILD"/ncvtool_*.deb Recommends)" libopenslide
    dpkg-deb --extract "$BUILD"/ncvtool_*.deb root
    [[ -s root/usr/share/man/man1/ncvtool-scan.1.gz ]]
    [[ -s root/usr/share/zsh/vendor-completions/_ncvtool ]]
    has_notices root/usr/share/doc/ncvtool/copyright
    does_real_work root/usr/bin/ncvtool
}

@test "uninstall removes all that install put in DESTDIR, and nothing else" {
    mkdir -p stage/opt/bin
    touch stage/opt/bin/another
    make_here install DESTDIR="$PWD/stage" PREFIX=/opt
    [[ -s stage/opt/share/man/man7/ncvtool-files.7 ]]
    has_notices stage/opt/share/doc/ncvtool/copyright
    does_real_work stage/opt/bin/ncvtool
    make_here uninstall DESTDIR="$PWD/stage" PREFIX=/opt
    equals "$(find stage ! -type d)" stage/opt/bin/another
}

@test "a bundle packs into 64 MiB, and works wherever it is moved" {
    make_here bundle
    mv "$BUILD/bundle" "moved away"
    (($(tar c "moved away" | gzip -1 | wc -c) < 64 << 20))
    does_real_work "moved away/ncvtool"
    env -i PATH=/usr/bin:/bin "moved away/run" check transpose
}

@test "a bundle has the notice of every library and program in it" {
    local file package
    make_here bundle
    has_notices "$BUILD/bundle/notices/ncvtool"
    [[ -s $BUILD/bundle/notices/common-licenses/GPL-3 ]]
    for file in "$BUILD"/bundle/lib/*.so* "$BUILD"/bundle/bin/*; do
        package=$(dpkg-query --search "*/bin/${file##*/}" "*/lib/*${file##*/}*" 2>/dev/null | head -1)
        package=${package%%:*}
        cmp "$BUILD/bundle/notices/$package" "/usr/share/doc/$package/copyright"
    done
}

bash_offers() {
    COMP_WORDS=(ncvtool "$@") COMP_CWORD=$#
    _ncvtool ncvtool "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}" || true
    echo "${COMPREPLY[*]}"
}

@test "bash completes commands, options and choices, and leaves file names to the shell" {
    # shellcheck source=/dev/null
    source "$BUILD/ncvtool.bash"
    equals "$(bash_offers co)" "convert convertrects copy"
    equals "$(bash_offers scan)" scan
    equals "$(bash_offers pyramid in.png --le)" "--levels --level"
    equals "$(bash_offers scan --levels)" ""
    equals "$(bash_offers transpose --mode rot)" "rot90 rot180 rot270"
    equals "$(bash_offers scan --op = m)" "min max"
    equals "$(bash_offers scan --format p)" "png pfm pnm"
    equals "$(bash_offers scan -o --)" ""
    equals "$(bash_offers scan --then cr)" crop
    equals "$(bash_offers scan --then crop --ce)" --center
    equals "$(bash_offers scan --then crop --ax)" ""
}

# Types a line and a tab into an interactive zsh, and prints what the line has become.
zsh_completes() {
    TERM=vt100 timeout 30 zsh -fs "$1" <<'END'
zmodload zsh/zpty
zpty shell zsh -fi
zpty -w shell 'fpath=(functions $fpath); autoload compinit; compinit -uD; bindkey -e; echo "rea"dy'
zpty -r shell output '*ready*'
zpty -w shell "$1"$'\t\C-aecho "<"line \C-e "e"nd'
zpty -r shell output '*<line * end*'
echo "${${output##*<line }% end*}"
END
}

@test "zsh completes commands, options, choices and file names" {
    install -D "$BUILD/ncvtool.zsh" functions/_ncvtool
    touch picture.png
    equals "$(zsh_completes 'ncvtool pyr')" "ncvtool pyramid"
    equals "$(zsh_completes 'ncvtool pyramid --mip')" "ncvtool pyramid --mipmap"
    equals "$(zsh_completes 'ncvtool scan --then cr')" "ncvtool scan --then crop"
    equals "$(zsh_completes 'ncvtool scan --then crop --cen')" "ncvtool scan --then crop --center"
    equals "$(zsh_completes 'ncvtool scan --axis=f')" "ncvtool scan --axis=flat"
    equals "$(zsh_completes 'ncvtool drawrects -o pic')" "ncvtool drawrects -o picture.png"
}
