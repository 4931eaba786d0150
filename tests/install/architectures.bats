#!/usr/bin/env bats
# The GPU code that each way to build asks nvcc for, as a dry run of make shows it.
load helpers

# codes_of GOAL [CAPABILITY]...: prints each different list of codes that the goal compiles, on a
# machine whose cards have these compute capabilities.
codes_of() {
    mkdir -p bin
    printf '#!/bin/sh\nprintf "%%s\\n" %s\n' "${*:2}" >bin/nvidia-smi
    chmod +x bin/nvidia-smi
    env -u CUDA_ARCH -u MAKEFLAGS PATH="$PWD/bin:$PATH" make -n -C "$ROOT" BUILD="$PWD/new" CUDA=1 "$1" |
        grep -oP '(-gencode \S+\s+)+' | sed 's/-gencode [^,]*,code=//g' | awk '{ $1 = $1; print }' | sort -u
}

needs_nvcc() {
    command -v "${NVCC:-nvcc}" >/dev/null || skip "nvcc is not installed"
}

@test "a plain build has code for this machine's cards, or only PTX where it has none" {
    needs_nvcc
    equals "$(codes_of tool 9.0)" "sm_90 compute_90"
    equals "$(codes_of tool 8.0 9.0)" "sm_80 sm_90 compute_80"
    equals "$(codes_of tool)" compute_75
}

@test "the package, the wheel and the bundle have code for every card, wherever they are built" {
    needs_nvcc
    local goal codes
    for goal in deb wheel bundle; do
        codes=$(codes_of "$goal" 9.0)
        equals "$(wc -l <<<"$codes")" 1
        contains "$codes" "sm_75 sm_80"
        contains "$codes" sm_90
    done
}
