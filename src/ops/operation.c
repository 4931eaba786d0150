#include "ops/operation.h"

Metadata metadata_after(Effect effect, Metadata metadata) {
    metadata.has_input_samples &= effect == VALUES_PICKED;
    if (!needs_colours(effect))
        return metadata;
    metadata.has_input_classes = false;
    metadata.palette = (Palette){0};
    metadata.is_categorical = metadata.stays_categorical;
    if (effect != VALUES_MAPPED)
        return metadata;
    return (Metadata){.is_categorical = metadata.is_categorical,
                      .stays_categorical = metadata.stays_categorical,
                      .resolution = metadata.resolution,
                      .georeference = metadata.georeference,
                      .refusal = metadata.refusal,
                      .from_input = metadata.from_input};
}

Effect picks_values(const void *settings, const Metadata *input) {
    (void)settings, (void)input;
    return VALUES_PICKED;
}

Effect colours_values(const void *settings, const Metadata *input) {
    (void)settings, (void)input;
    return VALUES_COLOURED;
}

Effect maps_values(const void *settings, const Metadata *input) {
    (void)settings, (void)input;
    return VALUES_MAPPED;
}
