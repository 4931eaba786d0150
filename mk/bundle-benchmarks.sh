#!/usr/bin/env bash
# In a bundle, the benchmarks are part of the program beside this one.
exec -a benchmarks "$(dirname "$0")/unit-tests" "$@"
