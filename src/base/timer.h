#pragma once

// Milliseconds, with their fraction, on a clock that never steps back.
double monotonic_ms(void);
