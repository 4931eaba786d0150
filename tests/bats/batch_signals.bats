#!/usr/bin/env bats
# Runs that are cut short.
load helpers

RGB=$IMAGES/pictures/rgb.png

# Those with a hidden name, and those with none.
waiting_files() {
    { find out -name '.*' && find "/proc/$pid/fd" -lname '*/out/#*'; } 2>/dev/null | wc -l
}

# Starts a run that stops for good with levels 0 and 1 of b.png written but not yet in their place,
# since level 2 is a pipe that nobody reads. Sets $pid. Arguments go before the command.
start_stuck_run() {
    mkdir in out
    tee in/{a,b,c}.png <"$RGB" >/dev/null
    mkfifo out/b_L2.png
    # A shell starts background jobs with SIGINT ignored.
    "$@" env --default-signal=INT ncvtool pyramid in --levels 3 -o out/ --jobs 1 >printed &
    pid=$!
    local tries
    for ((tries = 0; tries < 3000; tries++)); do
        [[ -s printed && $(waiting_files) == 2 ]] && return
        sleep 0.01
    done
    kill -KILL "$pid"
    fail "the run never reached the pipe"
}

# So few descriptors leave room for one unnamed file only, and the other is a hidden one.
FEW_DESCRIPTORS=(prlimit --nofile=10 bash -c 'exec "$@" 3>&- 4>&-' -)

dies_of() {
    local status=0
    kill "-$1" "$pid"
    wait "$pid" || status=$?
    equals "$(kill -l "$status")" "$1"
}

# bats test_tags=once
@test "batch: the signals of a keyboard or a scheduler leave no temporary file" {
    for signal in INT TERM USR1; do
        rm -rf in out printed
        start_stuck_run "${FEW_DESCRIPTORS[@]}"
        dies_of "$signal"
        equals "$(find out -type f | sort)" "$(<printed)"
    done
}

@test "batch: after SIGKILL no output is partial, and --skip-existing completes the run" {
    start_stuck_run
    dies_of KILL
    rm out/b_L2.png
    equals "$(echo out/*)" "out/a_L0.png out/a_L1.png out/a_L2.png"
    exits_with 0 ncvtool pyramid in --levels 3 -o out/ --skip-existing
    equals "$(wc -l <<<"$output")" 6
    ncvtool pyramid in --levels 3 -o whole/ --device cpu
    diff -r out whole
}

# bats test_tags=once
@test "batch: a run clears the hidden files of killed runs, and leaves those of living ones" {
    start_stuck_run "${FEW_DESCRIPTORS[@]}"
    local own
    own=$(find out -name '.*' | sort)
    contains "$own" out/.ncvtool-
    touch out/.ncvtool-0123456789abcdef-7-0.tmp
    touch -d '2 days ago' out/.ncvtool-7-0.tmp out/.notes.tmp
    ncvtool pyramid in/a.png --levels 3 -o out/
    equals "$(find out -name '.*' | sort)" \
        "$(sort <<<"$own"$'\nout/.ncvtool-0123456789abcdef-7-0.tmp\nout/.notes.tmp')"
    dies_of KILL
    ncvtool pyramid in/a.png --levels 3 -o out/
    equals "$(find out -name '.*' | sort)" $'out/.ncvtool-0123456789abcdef-7-0.tmp\nout/.notes.tmp'
}

@test "batch: a closed pipe ends the run quietly, with no temporary file left" {
    mkdir in
    tee in/{1..30}.png <"$RGB" >/dev/null
    mkfifo pipe
    local status both closed arguments
    # shellcheck disable=SC2094
    exec {both}<>pipe {closed}>pipe {both}<&-
    for arguments in "in -o out/ --jobs 4" "in/1.png -o -"; do
        status=0
        # shellcheck disable=SC2086
        ncvtool transpose $arguments 1>&"$closed" 2>messages || status=$?
        equals "$(kill -l "$status")$(<messages)" PIPE
    done
    equals "$(find out -name '.*')" ""
}

# bats test_tags=once
@test "batch: a long run on a terminal shows its rate and the time left, then clears the line" {
    needs script
    tee {a,c}.png <"$RGB" >/dev/null
    mkfifo b.png
    # Opening the pipe waits for the reader, so the pause falls inside the run.
    (sleep 0.6 && cat "$RGB") >b.png &
    exits_with 0 script -qec "ncvtool transpose a.png b.png c.png --jobs 1 >/dev/null" /dev/null
    [[ $output =~ 2/3\ images,\ [0-9.]+/s,\ [0-9]+:[0-9]{2}\ left$'\r\e[K'$ ]]
}
