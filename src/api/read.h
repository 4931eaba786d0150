// ncv_read keeps its pipelines in the context, so that a call costs no more than its images.
#pragma once

#include "api/context.h"

void close_idle_readers(NcvContext *context);
