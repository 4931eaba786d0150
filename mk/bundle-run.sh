#!/usr/bin/env bash
# The entry point of a bundle.
set -euo pipefail
bundle=$(cd "$(dirname "$0")" && pwd)
export PATH=$bundle/bin:$PATH LD_LIBRARY_PATH=$bundle/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
export PYTHONPATH=$bundle/build/python${PYTHONPATH:+:$PYTHONPATH}
export BUILD=build NCVTOOL_BENCH_DATA=$bundle/photos
[[ ${1-} == python ]] || cd "$bundle"

case ${1-} in
check) exec tests/run "${@:2}" ;;
crosscheck) exec "${PYTHON:-python3}" -m pytest -q "${@:2}" ;;
check-python) exec "${PYTHON:-python3}" -m pytest -q -o testpaths=tests/python "${@:2}" ;;
bench) exec bench/run "${@:2}" ;;
python) exec "${PYTHON:-python3}" "${@:2}" ;;
*)
    echo "usage: [DEVICE=gpu] $0 check|crosscheck|check-python|bench|python [ARGUMENT]...; see docs/testing.md" >&2
    exit 2
    ;;
esac
