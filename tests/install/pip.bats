#!/usr/bin/env bats
# pip installs the module and the command into a fresh environment, without an index.
# `make check-install` builds the wheel first.
load helpers

setup_file() {
    JUDGES=$(cd "$ROOT" && realpath -s "${VENV:-.venv}")/bin
    export JUDGES
}

pip_installs() {
    python3 -m venv --without-pip fresh
    "$JUDGES/pip" --python fresh/bin/python install --no-index --no-cache-dir --disable-pip-version-check "$1"
}

works_alone() {
    does_real_work fresh/bin/ncvtool
    runs_an_epoch env -i fresh/bin/python
    has_notices fresh/lib/*/site-packages/ncvtool-*.dist-info/licenses/ncvtool \
        fresh/lib/*/site-packages/ncvtool/libncvtool.so
}

@test "the wheel is under 60 MB, and auditwheel agrees with its tag" {
    local wheel tag
    wheel=$(echo "$BUILD"/ncvtool-*-cp311-abi3-manylinux_*.whl)
    (($(stat -c %s "$wheel") < 60000000))
    tag=${wheel##*-}
    contains "$("$JUDGES/auditwheel" show "$wheel" | tr '\n' ' ')" "platform tag: \"${tag%.whl}\""
}

@test "the wheel installs, runs a pyramid and an epoch, and is typed" {
    pip_installs "$(echo "$BUILD"/ncvtool-*.whl)"
    works_alone
    exits_with 2 fresh/bin/ncvtool pyramid --no-such-option
    exits_with 1 "$JUDGES/mypy" --python-executable fresh/bin/python \
        -c 'import ncvtool; side: str = ncvtool.read("a.jpg").shape[0]'
    contains "$output" 'expression has type "int"'
}

@test "the wheel takes nothing but the C and C++ runtimes from the host, and has every licence" {
    local name package site
    pip_installs "$(echo "$BUILD"/ncvtool-*.whl)"
    site=$(echo "$PWD"/fresh/lib/*/site-packages)
    equals "$(ldd "$site"/ncvtool/{ncvtool,*.so,libraries/*} | grep -F '=>' | grep -vF "=> $site/" |
        grep -vE '^\s*lib(c|m|resolv|gcc_s|stdc\+\+)\.so')" ""
    for name in "$site"/ncvtool/libraries/*; do
        name=$(basename "$name" | sed -E 's/-[0-9a-f]{8}\.so/.so/')
        [[ $name != libjbig.* ]] || continue
        package=$(dpkg-query --search "*/$name" | head -1)
        cmp "$site"/ncvtool-*.dist-info/licenses/"${package%%:*}" "/usr/share/doc/${package%%:*}/copyright"
    done
    grep -q '^tiff=' "$site"/ncvtool-*.dist-info/licenses/SOURCES
}

@test "the wheel's own libraries read archives, profiles, JPEG 2000 and slides" {
    needs_data
    pip_installs "$(echo "$BUILD"/ncvtool-*.whl)"
    tar cf set.tar -C "$ROOT/samples" spheres.png
    cp "$DATA"/slides/{dapi.ndpi,tcga_jpeg2000.svs} "$DATA/photos/rocket.jpg" .
    local words=(convert set.tar dapi.ndpi tcga_jpeg2000.svs rocket.jpg --profile srgb --then resize --fit 200 --format png)
    LD_DEBUG=files LD_DEBUG_OUTPUT=loaded fresh/bin/ncvtool "${words[@]}" -o wheel/
    ncvtool "${words[@]}" -o checkout/
    same_folder wheel checkout
    for name in archive lcms2 openjp2 openslide; do
        grep -q "calling init: .*/ncvtool/libraries/lib$name" loaded.* || fail "lib$name is not the wheel's"
    done
}

@test "a git URL installs, and the module and the command outlive the clone" {
    git clone -q "file://$ROOT" clone
    MAKEFLAGS='' BUILD=build CUDA=0 CFLAGS=-O0 pip_installs "git+file://$PWD/clone"
    rm -rf clone
    works_alone
}

@test "a build that fails under pip names the packages that it needs" {
    (cd "$ROOT/python/packing" && python3 -Bc 'import backend, sys; backend.build_sdist(sys.argv[1])' "$OLDPWD")
    MAKEFLAGS='' BUILD=build CUDA=0 CPPFLAGS=-nostdinc run -1 pip_installs "$(echo ncvtool-*.tar.gz)"
    contains "$output" "apt-get install gcc"
}
