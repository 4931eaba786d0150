#!/usr/bin/env bats

load helpers

# maps CHANNELS TYPE "SAMPLES" "RESULTS" OPTION...: repeated along a row, so that both the vector
# code and the code for the row's end see them.
maps() {
    local samples results shape
    read -ra samples <<<"$3"
    read -ra results <<<"$4"
    make_image in.npy "$((${#samples[@]} * 35 / $1))x1x$1" "$2" "${samples[@]}"
    succeeds convert in.npy -o out.npy "${@:5}"
    read -ra shape < <(pixels shape out.npy)
    make_image expected.npy "${shape[@]}" "${results[@]}"
    same_pixels out.npy expected.npy
}

@test "convert: every format cast, rescaled and normalized" {
    gives_golden convert/cast convert "$IMAGES/formats" --type s16
    gives_golden convert/rescale convert "$IMAGES/formats" --type u8 --rescale
    gives_golden convert/normalize convert "$IMAGES/formats" --type u8 --normalize --last-band alpha
    warns_of_nothing
}

@test "convert: channels" {
    gives_golden convert/luma.png convert "$IMAGES/pictures/rgba.png" --channels 1
    gives_golden convert/luma16_alpha.png convert "$IMAGES/pictures/rgb16.png" --channels 2
    gives_golden convert/rgba.png convert "$IMAGES/pictures/rgb.png" --channels 4
    gives_golden convert/rgb.png convert "$IMAGES/pictures/grey_alpha.png" --channels 3
}

@test "convert: scale and offset" {
    gives_golden convert/contrast.png convert "$IMAGES/pictures/rgb.png" --scale 1.5 --offset -20
    gives_golden convert/metres.pfm convert "$IMAGES/pictures/grey16.png" --type f32 --scale 0.001
}

@test "convert: --rescale maps full range to full range" {
    maps 1 u16 "255 1000 32768 65535" "1 4 128 255" --type u8 --rescale
    has_shape out.npy 140x1x1 u8
    warns_of_nothing
}

@test "convert: ties go to even, NaN to 0, and clamped samples are counted" {
    maps 1 f32 "0.5 1.5 -2.5 127.4 127.5 -128.5 -129 nan inf -1e30" \
        "0 2 -2 127 127 -128 -128 0 127 -128" --type s8
    warns "175 samples were clamped to fit s8"
    warns "--rescale"
}

@test "convert: the multiply and the add round once" {
    # 4097^2 needs 25 bits, so a product rounded to f32 would leave 0.
    maps 1 f32 4097 1 --scale 4097 --offset -16785408
}

@test "convert: --normalize passes over what is not finite, and only rescales alpha" {
    maps 2 f32 "-1 1  0 0.5  3 0  nan 1  inf 1  -inf 1" "0 255  64 128  255 0  0 255  255 255  0 255" \
        --type u8 --normalize --last-band alpha
    warns_of_nothing
}

# bats test_tags=once
@test "convert: --normalize at the edges of its range" {
    maps 3 u16 "500 500 500" 0 --normalize
    maps 1 f32 nan 0 --type u8 --normalize
    maps 3 u8 "10 20 30" "0 0.5 1" --type f32 --normalize
    maps 1 f64 "-1.7e308 0 1.7e308" "0 0.5 1" --normalize
    maps 1 f64 "0 5e-324" "0 255" --type u8 --normalize
    maps 1 u64 "18446744073709551612 18446744073709551613 18446744073709551615" "0 85 255" \
        --type u8 --normalize
}

# bats test_tags=once
@test "convert: casts keep every bit of wide integers" {
    maps 1 s64 "9007199254740993 -1" "9007199254740993 0" --type u64
    maps 1 u64 "18446744073709551615 9223372036854775806" \
        "9223372036854775807 9223372036854775806" --type s64
    maps 1 u32 "4294967295 16777217" "2147483647 16777217" --type s32
    maps 1 f64 "1e19 -1e19 4294967294.5 nan" "4294967295 0 4294967294 0" --type u32
    maps 1 f64 "1e300 -inf" "340282346638528859811704183484516925440 -inf" --type f32
    warns "35 samples were clamped to fit f32"
}

# bats test_tags=once
@test "convert: white stays white" {
    maps 1 u8 "0 255" "0 1" --type f32 --rescale
    maps 1 f32 "0 1" "0 18446744073709551615" --type u64 --rescale
    warns_of_nothing
    maps 3 u64 "18446744073709551615 18446744073709551615 18446744073709551615" \
        18446744073709551615 --channels 1
    maps 3 f64 "1 1 1" 1 --channels 1
}

# bats test_tags=once
@test "convert: channels go before the mapping and come after it" {
    maps 1 u8 100 "50 50 50 65535" --type u16 --scale 0.5 --channels 4
    maps 3 u8 "255 0 0  0 255 0" "0 255" --normalize --channels 1
    maps 2 u16 "7 65535" 7 --type u8 --channels 1
    warns_of_nothing
}

# bats test_tags=once
@test "convert: with no options only the file format changes" {
    succeeds convert "$IMAGES/pictures/rgb16.png" -o out.npy
    same_pixels out.npy "$IMAGES/pictures/rgb16.png"
    succeeds convert "$IMAGES/pictures/rgb16.png" -o out.npy --rescale
    warns "changes nothing without --type"
}

# bats test_tags=once
@test "convert: wrong usage" {
    local image=$IMAGES/pictures/rgb.png
    fails 2 "give one of them" convert "$image" --rescale --normalize
    fails 2 "give one of them" convert "$image" --offset 1 --normalize
    fails 2 "--type" convert "$image" --type f16
    fails 2 "--channels" convert "$image" --channels 5
    fails 2 "--scale" convert "$image" --scale nan
}
