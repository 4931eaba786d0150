#include "image/json_shape.h"

void json_shape(yajl_gen json, Shape shape) {
    json_count(json, "width", shape.width);
    json_count(json, "height", shape.height);
    json_count(json, "channels", shape.channels);
    json_text(json, "type", sample_type_names[shape.type]);
}
