// Finding the options, such as --quality, that no format of a run has a use for. The calls come in
// this order, each as more becomes known.
#pragma once

#include "outputs/run_outputs.h"

// `format` is the one that --format or -o names, or NULL. Where the inputs decide the format, an
// option passes if any format that they could lead to heeds it.
bool check_format_options(const Job *job, const Codec *format, Report *report);
// Fails if none of several inputs can give a result in a format that heeds an option.
bool check_format_options_suit_inputs(const RunOutputs *run, Report *report);
// Any thread may call this. It fails if the format does not heed an option and the run has no other
// input.
bool note_format_of_result(RunOutputs *run, const Codec *format, Report *report);
// This covers what was not known before results were written, such as the formats in an archive.
void warn_of_idle_format_options(const RunOutputs *run);
