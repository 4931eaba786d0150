#include "ops/random_area.h"

#include <math.h>

enum {
    MAX_DRAWS = 10,
};

Area random_area_of_size(Chance *chance, Shape shape, Size size) {
    size_t top = draw_up_to(chance, shape.height - size.height);
    return area_at(draw_up_to(chance, shape.width - size.width), top, size);
}

Area random_area_of_share(Chance *chance, Shape shape, Interval shares, Interval aspects) {
    double width = (double)shape.width, height = (double)shape.height;
    for (size_t i = 0; i < MAX_DRAWS; i++) {
        double area = width * height * draw_between(chance, shares.low, shares.high);
        double aspect = exp(draw_between(chance, log(aspects.low), log(aspects.high)));
        double across = rint(sqrt(area * aspect)), down = rint(sqrt(area / aspect));
        if (across >= 1 && across <= width && down >= 1 && down <= height)
            return random_area_of_size(chance, shape, (Size){(size_t)across, (size_t)down});
    }
    // No draw has fitted, so this takes the largest part with an allowed aspect from the centre.
    Size size = {shape.width, shape.height};
    if (width / height < aspects.low)
        size.height = (size_t)fmax(rint(width / aspects.low), 1);
    else if (width / height > aspects.high)
        size.width = (size_t)fmax(rint(height * aspects.high), 1);
    return area_at((shape.width - size.width) / 2, (shape.height - size.height) / 2, size);
}
