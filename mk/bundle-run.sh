#!/usr/bin/env bash
# The entry point of a bundle.
set -euo pipefail
cd "$(dirname "$0")"
export PATH=$PWD/bin:$PATH LD_LIBRARY_PATH=$PWD/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
export PYTHONPATH=$PWD/build/python${PYTHONPATH:+:$PYTHONPATH}
export BUILD=build NCVTOOL_BENCH_DATA=$PWD/photos

case ${1-} in
check) exec tests/run "${@:2}" ;;
crosscheck) exec "${PYTHON:-python3}" -m pytest -q "${@:2}" ;;
bench) exec bench/run "${@:2}" ;;
python) exec "${PYTHON:-python3}" "${@:2}" ;;
*)
    echo "usage: [DEVICE=gpu] $0 check|crosscheck|bench|python [ARGUMENT]...; see docs/testing.md" >&2
    exit 2
    ;;
esac
