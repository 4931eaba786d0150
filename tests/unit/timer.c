#include <math.h>
#include <time.h>

#include "base/timer.h"
#include "harness/test.h"

// A sleep is never short, so this holds however busy the machine is.
TEST(timer_resolves_fractions_of_a_millisecond) {
    bool saw_a_fraction = false;
    for (int i = 0; i < 4; i++) {
        double start = monotonic_ms();
        CHECK(nanosleep(&(struct timespec){.tv_nsec = 1500000}, NULL) == 0);
        double elapsed = monotonic_ms() - start;
        CHECK_THAT(elapsed >= 1.499, "1.5 ms measured as %g", elapsed);
        saw_a_fraction |= elapsed != floor(elapsed);
    }
    CHECK(saw_a_fraction);
}

TEST(timer_never_steps_back) {
    double previous = monotonic_ms();
    for (int i = 0; i < 10000; i++) {
        double now = monotonic_ms();
        CHECK(now >= previous);
        previous = now;
    }
}
