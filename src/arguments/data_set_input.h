// A data.yaml as the input of an image command.
#pragma once

#include "arguments/common_options.h"

// If the job's operand is a data.yaml, this makes the set's images the inputs. The set's labels
// then follow the pixels, into a whole set if -o is a folder, and into --rects-out.
bool take_data_set(CommonOptions *common, Job *job, Report *report);
