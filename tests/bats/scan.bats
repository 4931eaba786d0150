#!/usr/bin/env bats
load helpers

INPUTS=$IMAGES/scan/inputs
AXES=(xy x y flat)

# scans_every_type OPERATION_NUMBER NAME OPTION...: on each axis, with its channel count.
scans_every_type() {
    local i
    for i in "${!AXES[@]}"; do
        gives_golden "scan/${AXES[i]}_$2" scan "$INPUTS"/*_$((($1 + i) % 4 + 1)).npy \
            --axis "${AXES[i]}" "${@:3}"
    done
}

@test "scan: sums of every type on every axis" {
    scans_every_type 0 sum
}

@test "scan: sums of squares of every type on every axis" {
    scans_every_type 1 squared --squared
}

@test "scan: minima of every type on every axis" {
    scans_every_type 2 min --op min
}

@test "scan: maxima of every type on every axis" {
    scans_every_type 3 max --op max
}

@test "scan: exclusive results start with the operation's own identity" {
    gives_golden scan/xy_min_exclusive scan "$INPUTS"/*_3.npy --exclusive --op min
    gives_golden scan/x_squared_exclusive scan "$INPUTS"/*_3.npy --exclusive --axis x --squared
    gives_golden scan/y_sum_exclusive scan "$INPUTS"/*_3.npy --exclusive --axis y
    gives_golden scan/flat_max_exclusive scan "$INPUTS"/*_3.npy --exclusive --axis flat --op max
}

@test "scan: --pad adds a zero row and column, in every format" {
    gives_golden scan/padded scan "$INPUTS" --pad --verify
}

@test "scan: the default is the integral image, written as NPY" {
    succeeds scan "$IMAGES/pictures/grey.png"
    warns_of_nothing
    same_pixels grey_scan.npy "$IMAGES/scan/grey.npy"
}

@test "scan: the manual's table" {
    make_image a.npy 3x2x1 u8 1 2 3 4 5 6
    local line options expected
    for line in ":1 3 6 5 12 21" "--axis x:1 3 6 4 9 15" "--axis y:1 2 3 5 7 9" \
        "--axis flat:1 3 6 10 15 21" "--exclusive:0 0 0 0 1 3" "--pad:0 0 0 0 0 1 3 6 0 5 12 21"; do
        read -ra options <<<"${line%:*}"
        read -ra expected <<<"${line#*:}"
        ncvtool scan a.npy "${options[@]}" -o out.npy
        has_samples out.npy "${expected[@]}"
    done
}

@test "scan: one pixel is its own sum, and exclusively the identity" {
    make_image a.npy 1x1x2 s16 -7 9
    succeeds scan a.npy -o sum.npy
    has_samples sum.npy -7 9
    succeeds scan a.npy --exclusive --op max -o max.npy
    has_samples max.npy -32768 -32768
}

# bats test_tags=once
@test "scan: white 2902x2902 passes 2^31 without wrapping" {
    make_image white.npy 2902x2902x1 u8 255
    succeeds scan white.npy -o out.npy
    has_shape out.npy 2902x2902x1 u32
    has_pixel out.npy 2901 2901 2147509020
    fails 1 "could overflow s32; use --type u32" scan white.npy --type s32
}

@test "scan: sums that pass 2^32 widen to 64 bits" {
    make_image white.npy 258x257x1 u8 255
    succeeds scan white.npy --squared -o out.npy
    has_shape out.npy 258x257x1 u64
    has_pixel out.npy 257 256 4311547650
}

@test "scan: sums that could pass 2^64 become f64" {
    make_image a.npy 2x1x1 u64 18446744073709551615
    succeeds scan a.npy -o out.npy
    has_shape out.npy 2x1x1 f64
    has_pixel out.npy 1 0 36893488147419103232
}

@test "scan: --type takes a narrow integer just as far as it is safe" {
    make_image fits.npy 257x2x1 u8 255
    make_image wider.npy 258x2x1 u8 0
    succeeds scan fits.npy --axis x --type u16 -o out.png
    warns_of_nothing
    has_pixel out.png 256 1 65535
    fails 1 "sums of 258x2 u8 samples could overflow u16" scan wider.npy --axis x --type u16
}

# bats test_tags=once
@test "scan: --type refuses unsigned sums of signed samples, and integer sums of floats" {
    fails 1 "could overflow u64; use --type s32" scan "$INPUTS/s8_1.npy" --type u64
    fails 1 "could overflow s64; use --type f64" scan "$INPUTS/f32_1.npy" --type s64
    make_image a.npy 2x1x1 s8 -128 -3
    succeeds scan a.npy --squared --type u16 -o out.npy
    has_samples out.npy 16384 16393
}

@test "scan: float sums are rounded once, at the end" {
    make_image a.npy 3x1x1 u32 16777216 1 1
    make_image b.npy 3x1x1 f32 16777216 1 1
    succeeds scan a.npy b.npy --type f32 --verify -o out/
    has_samples out/a.pfm 16777216 16777216 16777218
    has_samples out/b.pfm 16777216 16777216 16777218
    make_image c.npy 2x2x1 s16 -32768 1
    succeeds scan c.npy --type f64 -o c_sums.npy
    has_shape c_sums.npy 2x2x1 f64
    has_samples c_sums.npy -32768 -32767 -65536 -65534
}

@test "scan: min and max pass over NaN, and do not start from 0" {
    make_image a.npy 5x1x1 f32 nan -3 nan -5 -1
    make_image b.npy 5x1x1 f64 nan 3 -nan 5 1
    succeeds scan a.npy b.npy --op max -o max/ --format npy
    has_samples max/a.npy -inf -3 -3 -3 -1
    has_samples max/b.npy -inf 3 3 5 5
    succeeds scan a.npy b.npy --op min -o min/ --format npy
    has_samples min/a.npy inf -3 -3 -5 -5
    has_samples min/b.npy inf 3 3 3 1
}

@test "scan: infinity and NaN spoil only the sums that include them" {
    make_image a.npy 3x3x1 f32 1 1 inf 1 1 1 -inf 1 1
    succeeds scan a.npy --verify -o out.npy
    has_samples out.npy 1 2 inf 2 4 inf -inf -inf nan
}

@test "scan: a PNG of sums is a 16-bit picture, with a warning" {
    succeeds scan "$IMAGES/pictures/grey.png" -o out.png
    warns "PNG cannot hold u32, so this is a 16-bit picture"
    same_pixels out.png "$IMAGES/scan/grey.png"
}

@test "scan: a picture of sums is opaque" {
    make_image a.npy 3x1x2 u8 10 255
    succeeds scan a.npy -o out.png
    has_samples out.png 0 65535 32768 65535 65535 65535
}

@test "scan: a PNG of maxima holds the values" {
    succeeds scan "$IMAGES/pictures/rgb.png" --axis x --op max
    warns_of_nothing
    same_pixels rgb_scan.png "$IMAGES/scan/rgb_max.png"
}

@test "scan: --verify allows for the order of f64 sums" {
    succeeds scan "$IMAGES"/formats/{f64,u64,s64}_?.npy --verify --exclusive --axis flat -o npy/
    succeeds scan "$IMAGES"/formats/f64_?.npy --verify --squared -o png/ --format png
}

# bats test_tags=once
@test "scan: f64 sums are the same bytes with any --jobs, and without vector code" {
    make_image a.npy 900x400x3 f64 0.1 1e-9 -7.3 0.7 1e7
    local axis
    for axis in "${AXES[@]}"; do
        ncvtool scan a.npy --axis "$axis" -j 1 -o one.npy
        ncvtool scan a.npy --axis "$axis" -j 7 -o seven.npy
        NCVTOOL_SIMD=off ncvtool scan a.npy --axis "$axis" -j 2 -o plain.npy
        cmp one.npy seven.npy
        cmp one.npy plain.npy
    done
}

# bats test_tags=once
@test "scan: options that do not go together are wrong usage" {
    local image=$INPUTS/u8_1.npy
    fails 2 "--squared is for sums, not --op min" scan "$image" --op min --squared
    fails 2 "--pad is for sums, not --op max" scan "$image" --op max --pad
    fails 2 "--type is for sums, not --op max" scan "$image" --op max --type u16
    fails 2 "--pad is for the integral image, not --axis x" scan "$image" --axis x --pad
    fails 2 "leave out --exclusive" scan "$image" --pad --exclusive
    fails 2 "--axis" scan "$image" --axis z
}
