#include "cli/signals.h"

#include <signal.h>
#include <unistd.h>

static sigset_t watched;

_Noreturn static void die_of_signal(Context *context, int signal_number) {
    temporaries_remove_all(&context->temporaries);
    signal(signal_number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &watched, NULL);
    raise(signal_number);
    _exit(128 + signal_number);
}

static void await_signal(void *context) {
    int signal_number = SIGTERM;
    sigwait(&watched, &signal_number);
    die_of_signal(context, signal_number);
}

bool watch_signals(Context *context, Report *report) {
    // These two become errors of the write that caused them.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    static const int fatal[] = {SIGINT,  SIGTERM, SIGHUP,  SIGQUIT,
                                SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};
    sigemptyset(&watched);
    for (size_t i = 0; i < COUNT_OF(fatal); i++) {
        struct sigaction inherited; // A signal that nohup has turned off stays off.
        if (sigaction(fatal[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaddset(&watched, fatal[i]);
    }
    pthread_sigmask(SIG_BLOCK, &watched, NULL);
    pthread_t watcher;
    if (!thread_start(&watcher, await_signal, context))
        return fail(report, "cannot start a thread");
    pthread_detach(watcher);
    return true;
}

void die_if_pipe_closed(Context *context, const Report *report) {
    if (report->failure == FAILURE_CLOSED_PIPE)
        die_of_signal(context, SIGPIPE);
}
