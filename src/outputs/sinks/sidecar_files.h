// A result gets sidecars for what its format cannot state, and must not inherit those of the file
// that it replaces. They are further destinations, which appear or vanish together with it.
#pragma once

#include "outputs/sinks/input_sink.h"

// Whether `format` cannot state all that is known of the frame.
bool needs_aux_xml(const Frame *frame, const Codec *format);
// The caller frees the text. It leaves out a place that the format itself holds.
ByteArray aux_xml_of(const Frame *frame, const Codec *format, Report *report);

// Adds the destinations for the sidecars of the one at `index`, which will hold `frame` in
// `format`. This may move all destinations in memory.
void plan_sidecars(InputSink *sink, size_t index, const Frame *frame, const Codec *format,
                   Report *report);
bool sidecars_are_finished(const InputSink *sink, size_t index, const Frame *frame);
void write_sidecars(InputSink *sink, size_t index, const Frame *frame, Report *report);
