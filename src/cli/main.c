#include <fcntl.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/arguments.h"
#include "cli/console.h"
#include "cli/help.h"
#include "cli/reporter.h"
#include "cli/steps.h"
#include "inputs/inputs.h"
#include "outputs/files/temporary.h"
#include "outputs/sinks/box_job.h"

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

static void show_and_clear_warnings(Report *report) {
    for (size_t i = 0; i < report->warning_count; i++)
        log_message(LOG_WARNING, "%s", report->warnings[i]);
    report->warning_count = 0;
}

static void print_about_each_input(const Job *job, Report *report) {
    InputList inputs = {0};
    gather_inputs(job, &inputs, report);
    for (size_t i = 0; i < inputs.count && !failed(report) && !ferror(stdout); i++) {
        if (inputs.items[i].folder_error) {
            log_about(LOG_ERROR, inputs.items[i].path, "cannot list this folder: %s",
                      strerror(inputs.items[i].folder_error));
            continue;
        }
        Invocation one = {.operands = &inputs.items[i].path, .operand_count = 1};
        job->command->print(job->steps->settings, &one, stdout, report);
    }
    input_list_release(&inputs);
}

static Failure run_command(Arguments *arguments, Report *report) {
    const Command *command = arguments->steps->command;
    Job job = {0};
    if ((command->operation && !apply_common_options(&arguments->common, &job, report)) ||
        !prepare_steps(arguments, &job, report))
        return report->failure;
    show_and_clear_warnings(report);

    if (job.invocation.box_output.path) {
        if (watch_signals(report))
            run_box_job(&job, report);
        return report->failure;
    }
    if (command->print) {
        if (command->prints_about_images && job.invocation.operand_count)
            print_about_each_input(&job, report);
        else
            command->print(job.steps->settings, &job.invocation, stdout, report);
        return report->failure;
    }
    job.write = write_options(&arguments->common, &job.invocation);
    return watch_signals(report) ? run_and_report(&job, &arguments->common, report)
                                 : report->failure;
}

static Failure act(Arguments *arguments, Report *report) {
    const CommonOptions *common = &arguments->common;
    if (common->help || common->version)
        *report = (Report){0};
    if (common->help && arguments->asked_about)
        print_command_help(arguments->asked_about, stdout);
    else if (common->help)
        print_overview(stdout);
    else if (common->version)
        puts("ncvtool " NCVTOOL_VERSION);
    else if (!arguments->step_count)
        fail_as(report, FAILURE_USAGE, "no command; see 'ncvtool --help'");
    else if (!failed(report))
        return run_command(arguments, report);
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
    bool has_utf8 = setlocale(LC_CTYPE, "C.UTF-8") && mblen("\xc3\xa9", 2) == 2;
    Report report = {0};
    Arguments arguments;
    parse_arguments(argc, argv, &arguments, &report);
    const CommonOptions *common = &arguments.common;
    console_open(common->quiet ? LOG_ERROR : common->verbose ? LOG_DETAIL : LOG_NOTICE);
    if (!has_utf8)
        log_message(LOG_WARNING, "the locale C.UTF-8 is missing or memory is short, so names and "
                                 "labels beyond ASCII will not show");

    Failure failure = act(&arguments, &report);
    if (!flush_standard_output(&report) && failure == FAILURE_NONE)
        failure = FAILURE_DATA;
    write_report(&report, NULL, stderr);
    release_arguments(&arguments);
#ifdef __SANITIZE_ADDRESS__
    return exit_status(failure); // leaks are looked for on the way out
#else
    // CUDA's exit handlers are slow, and would race with a thread that is still starting it.
    _exit(exit_status(failure));
#endif
}
