// Ctrl-C during a call of the library that has no time limit.
#include "native.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

static struct sigaction pythons_action;
static _Atomic(NcvContext *) watched;
static atomic_bool has_cancelled;
// A handler can run on any thread, so the context has to stay open until it has returned.
static atomic_int running_handlers;

static bool is_main_thread(void) {
    return gettid() == getpid();
}

static void handle_interrupt(int number, siginfo_t *details, void *machine_state) {
    if (pythons_action.sa_flags & SA_SIGINFO)
        pythons_action.sa_sigaction(number, details, machine_state);
    else
        pythons_action.sa_handler(number);
    running_handlers++;
    NcvContext *context = watched;
    if (context) {
        has_cancelled = true;
        ncv_cancel(context);
    }
    running_handlers--;
}

void cancel_on_interrupt(NcvContext *context) {
    struct sigaction action;
    if (!is_main_thread() || sigaction(SIGINT, NULL, &action) != 0 ||
        action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN)
        return;
    // A child inherits this handler if another thread forks during a call.
    if (action.sa_sigaction != handle_interrupt)
        pythons_action = action;
    watched = context;
    action.sa_sigaction = handle_interrupt;
    action.sa_flags |= SA_SIGINFO;
    sigaction(SIGINT, &action, NULL);
}

bool stop_cancelling(void) {
    if (!is_main_thread() || !atomic_exchange(&watched, NULL))
        return false;
    sigaction(SIGINT, &pythons_action, NULL);
    while (running_handlers)
        sched_yield();
    return atomic_exchange(&has_cancelled, false);
}
