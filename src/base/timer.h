#pragma once

// Returns the time in fractional milliseconds, on a clock that never steps back.
double monotonic_ms(void);
