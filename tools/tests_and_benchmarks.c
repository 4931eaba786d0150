// The unit tests, or the benchmarks if it is called by that name.
#include <string.h>

int run_unit_tests(int argc, char **argv);
int run_benchmarks(int argc, char **argv);

int main(int argc, char **argv) {
    return (strcmp(argv[0], "benchmarks") == 0 ? run_benchmarks : run_unit_tests)(argc, argv);
}
