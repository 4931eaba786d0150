# What the tests of installing share.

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
    # The tests' own tools stay on the path, behind the installed one.
    exits_with 0 env BUILD="$(dirname "$(realpath -s "$1")")" "$BATS_ROOT/bin/bats" --tap \
        --filter "README's examples" "$ROOT/tests/bats/manual.bats"
    contains "$output" "ok 1 manual"
}

# has_notices FILE [PROGRAM]: it holds the whole notice of each thing that is compiled into the tool.
has_notices() {
    local notice
    for notice in "$ROOT/LICENSE" /usr/share/doc/{fonts-dejavu-core,libjs-leaflet,libstb-dev}/copyright; do
        [[ $(<"$1") == *"$(<"$notice")"* ]] || fail "$1 lacks $notice"
    done
    if grep -q cudaErrorNoDevice "${2-$BUILD/ncvtool}"; then
        grep -q "NVIDIA CUDA Toolkit" "$1" || fail "$1 lacks the notice of the CUDA runtime"
    fi
}

# make_classes: the folder `set` gets three pictures in two classes.
make_classes() {
    mkdir -p set/{ant,bee}
    cp "$ROOT/samples/spheres.png" set/ant/1.png
    cp "$ROOT/samples/spheres.png" set/bee/2.png
    ncvtool convert "$ROOT/samples/spheres.png" -o set/bee/3.jpg
}

# runs_an_epoch PYTHON...: the module loads `set`, and gives the pixels that the command does.
runs_an_epoch() {
    make_classes
    ncvtool resize set/bee/3.jpg --size 40x30 -o wanted.ppm
    "$@" - <<'END'
import ncvtool
with ncvtool.Loader("set", "resize --size 40x30", batch_size=2, device="cpu") as loader:
    first, second = loader
assert first.labels.tolist() + second.labels.tolist() == [0, 1, 1]
assert second.images.tobytes() == open("wanted.ppm", "rb").read()[-40 * 30 * 3 :]
assert sum(map(len, ncvtool.Loader("set", "resize --size 8x8"))) == 3
END
}
