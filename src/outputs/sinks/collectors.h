// The sinks that outlive an input.
#pragma once

#include "outputs/run_outputs.h"

// Each returns NULL if it has nothing to do, or has no memory. After any other failure, the caller
// still has to release the collector.
typedef Collector *(*CollectorOpener)(RunOutputs *outputs, Report *report);

// This writes the boxes of every result that is written, or that --skip-existing finds.
Collector *rects_out_open(RunOutputs *run, Report *report);
// These write the labels of an exported set, and then its data.yaml.
Collector *set_labels_open(RunOutputs *run, Report *report);
Collector *set_description_open(RunOutputs *run, Report *report);
// This writes the page of drawrects --viewer, which shows the results with the worst first.
Collector *gallery_open(RunOutputs *outputs, Report *report);
// This writes the file of drawrects --summary.
Collector *summary_file_open(RunOutputs *outputs, Report *report);
// This writes the only result of grouprects and convertrects, and needs only the size of each
// image.
Collector *box_output_open(RunOutputs *outputs, Report *report);
// This warns of an earlier run's results that lie among this run's, such as another grid's tiles.
Collector *leftovers_open(RunOutputs *outputs, Report *report);
// Fails if a split that the run exports has images that none of its inputs would give, such as one
// that has since moved to another split. A trainer would take them all.
bool check_set_has_no_strangers(RunOutputs *run, Report *report);
