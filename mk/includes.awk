# Fails if a file of src/ includes from a folder above its own, or between the two back ends.
BEGIN {
    count = split("base image alloc exec kernels cpu,gpu codec archive rects ops flow commands outputs inputs run arguments loader api cli", layers, " ")
    for (layer = 1; layer <= count; layer++)
        for (i = split(layers[layer], folders, ","); i > 0; i--)
            height[folders[i]] = layer
}

# The public header includes nothing of ours, so the loader may use its types.
/^#include "[a-z]+\// && !(FILENAME ~ /^src\/loader\// && $2 == "\"api/ncv.h\"") {
    split(FILENAME, own, "/")
    split($2, other, "[\"/]")
    if (other[2] != own[2] && height[other[2]] >= height[own[2]]) {
        printf "%s:%d: %s may not include from %s\n", FILENAME, FNR, own[2], other[2]
        status = 1
    }
}

END { exit status }
