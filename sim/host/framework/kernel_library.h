// The kernels of a custom project. Each instance is compiled by `aicsim launch --library` when it is first called.
#pragma once

#include "sim/host/framework/plan.h"
#include "sim/host/operator_main.h"

namespace aicsim::host {

// With the project's compiler options in force. Throws InputError.
sim::OperatorKernel LoadKernel(const Signature& signature, const Plan& plan);

}  // namespace aicsim::host
