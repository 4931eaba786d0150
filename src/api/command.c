#include "api/command.h"

#include "arguments/steps.h"
#include "run/runner.h"

bool run_command(Context *context, Arguments *arguments, const Client *client, Report *report) {
    Job job;
    if (!prepare_job(arguments, &job, report))
        return false;
    for (size_t i = 0; i < report->warning_count; i++)
        log_message(LOG_WARNING, "%s", report->warnings[i]);
    report->warning_count = 0;
    if (job.declared.only_prints) {
        job.commands->command->print(job.commands->settings, client->text, report);
    } else if (client->begin_job(client->observer.context, &job, report)) {
        run_job(context, &job, &client->observer, report);
        client->end_job(client->observer.context, report);
    }
    return !failed(report);
}
