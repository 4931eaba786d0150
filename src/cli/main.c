#include <fcntl.h>
#include <tiffio.h>
#include <unistd.h>

#include "cli/console.h"
#include "cli/help.h"
#include "cli/reporter.h"
#include "cli/signals.h"

static int exit_status(Failure failure) {
    switch (failure) {
    case FAILURE_NONE:
        return console_logged_an_error();
    case FAILURE_USAGE:
        return 2;
    case FAILURE_NO_DEVICE:
        return 3;
    default:
        return 1;
    }
}

static Failure act(Context *context, Arguments *arguments, Report *report) {
    const CommonOptions *common = &arguments->common;
    bool wants_help = common->help || common->helps_with_all;
    HelpLength length = common->helps_with_all ? HELP_FULL : HELP_BRIEF;
    if (wants_help || common->version)
        *report = (Report){0};
    if (wants_help && arguments->asked_about)
        print_command_help(arguments->asked_about, length, stdout);
    else if (wants_help)
        print_overview(length, stdout);
    else if (common->version)
        puts("ncvtool " NCVTOOL_VERSION);
    else if (!arguments->command_count)
        fail_as(report, FAILURE_USAGE, "no command; see 'ncvtool --help'");
    else if (!failed(report))
        return run_and_report(context, arguments, report);
    return report->failure;
}

// An image being written could otherwise get a closed stream's descriptor, and with it the text
// meant for that stream. The stand-in is opened the wrong way round, so that using it still fails.
static void occupy_closed_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

int main(int argc, char **argv) {
    occupy_closed_streams();
    // OpenSlide's handles would print libtiff's messages. It reports the errors itself.
    TIFFSetErrorHandler(NULL);
    TIFFSetWarningHandler(NULL);
    Report report = {0};
    Arguments arguments;
    parse_arguments(argc, argv, &arguments, &report);
    const CommonOptions *common = &arguments.common;
    // The thread that waits for signals may use the context until the process has ended.
    static Context context;
    context_open(&context, console_open(common->quiet     ? LOG_ERROR
                                        : common->verbose ? LOG_DETAIL
                                                          : LOG_NOTICE));

    Failure failure = act(&context, &arguments, &report);
    if (!flush_standard_output(&report) && failure == FAILURE_NONE)
        failure = FAILURE_DATA;
    die_if_pipe_closed(&context, &report);
    write_report(&report, NULL, stderr);
    release_arguments(&arguments);
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    context_close(&context);
    return exit_status(failure); // The sanitizers look for leaks on the way out.
#else
    // This spares waiting for CUDA to finish starting, and for its slow exit handlers.
    _exit(exit_status(failure));
#endif
}
