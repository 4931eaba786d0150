// The step of info --check, which has its input decoded and gives no result.
#pragma once

#include "ops/operation.h"

extern const Operation check_operation;
