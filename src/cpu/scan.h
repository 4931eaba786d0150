#pragma once

#include "cpu/scan_bands.h"

// Vector code falls back on these for the ends of spans, and for types that it does not cover.
extern const SpanSteps plain_span_steps;
