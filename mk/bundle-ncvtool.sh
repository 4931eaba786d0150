#!/bin/sh
# A bundle's ncvtool, with the libraries that came with it.
bundle=$(dirname "$(readlink -f "$0")")
LD_LIBRARY_PATH=$bundle/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} exec "$bundle/build/ncvtool" "$@"
