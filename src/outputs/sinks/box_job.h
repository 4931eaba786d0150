// A run whose only result is a set of boxes. Of its images it reads just the sizes.
#pragma once

#include "commands/job.h"

bool run_box_job(Job *job, Report *report);
