#!/usr/bin/env bats
# Each way to install, used as a stranger would use it. These need the checkout, make and git.
load helpers

# builds_the_example [ARGUMENT]...: the program of ncv(3); the arguments replace its libraries.
builds_the_example() {
    sed -n '/^\.Sh EXAMPLES/,/^\.Ed/p' "$ROOT/man/ncv.3" | sed '1,/^\.Bd/d; $d; s/\\e/\\/g' >example.c
    # pkg-config escapes spaces for the shell to read.
    eval "cc -Wall -Wextra -Werror example.c -o example $(pkg-config --cflags ncv) ${*:-$(pkg-config --libs ncv)}"
}

runs_the_example() {
    make_classes
    exits_with 0 ./example set
    equals "$(sort <<<"$output")" "set/ant/1.png is of class ant
set/bee/2.png is of class bee
set/bee/3.jpg is of class bee"
    exits_with 1 ./example missing
    contains "$stderr" missing
}

@test "the tarball builds and installs, and the tool outlives its sources" {
    rm -f "$BUILD"/ncvtool-*.tar.gz
    make_here dist
    tar xf "$BUILD"/ncvtool-*.tar.gz
    MAKEFLAGS=-j$(nproc) make -C ncvtool-* BUILD=build CUDA=0 install PREFIX="$PWD/my apps"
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
    PKG_CONFIG_SYSROOT_DIR=$PWD/root PKG_CONFIG_LIBDIR=$(echo "$PWD"/root/usr/lib/*/pkgconfig) \
        builds_the_example
    LD_LIBRARY_PATH=$(dirname root/usr/lib/*/libncv.so.0) runs_the_example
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

@test "the libraries show only ncv_ names, and the manual's example runs with either" {
    make_here install PREFIX="$PWD/my apps"
    export PKG_CONFIG_PATH="$PWD/my apps/lib/pkgconfig"
    equals "ncvtool $(pkg-config --modversion ncv)" "$(ncvtool --version)"
    local declared
    declared=$(grep -oP '^NCV_API .*?\Kncv_\w+(?=\()' "my apps/include/ncv.h" | sort)
    equals "$(nm -Dj --defined-only "my apps/lib/libncv.so" | sed '/^NCV_/d; s/@.*//' | sort)" "$declared"
    equals "$(nm -gj --defined-only "my apps/lib/libncv.a" | sort)" "$declared"
    lacks "$(readelf -d "my apps/lib/libncv.so")" libcudart
    c++ -fsyntax-only -Wall -Wextra -Werror -x c++ "my apps/include/ncv.h"

    builds_the_example
    contains "$(readelf -d example)" "[libncv.so.0]"
    LD_LIBRARY_PATH="my apps/lib" runs_the_example
    # With these options the linker drops what lld drops by default.
    builds_the_example "$(pkg-config --libs --static ncv | sed 's/-lncv/-l:libncv.a/')" \
        -Wl,--gc-sections,-z,start-stop-gc
    rm -r "my apps" set
    runs_the_example
}

@test "a bundle packs into 64 MiB, and works wherever it is moved" {
    make_here bundle
    mv "$BUILD/bundle" "moved away"
    (($(tar c "moved away" | gzip -1 | wc -c) < 64 << 20))
    does_real_work "moved away/ncvtool"
    env -i PATH=/usr/bin:/bin "moved away/run" check transpose
    runs_an_epoch env -i PATH=/usr/bin:/bin "moved away/run" python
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
