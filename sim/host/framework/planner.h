// The planner: a program made of an operator's host code, which answers one request and ends. Being a process of its
// own, it can crash or hang without harm.
//
//   planner REQUEST_FILE REPLY_FILE
#pragma once

#include <string>
#include <vector>

#include "sim/host/framework/plan.h"

namespace aicsim::host {

struct Request {
  std::string chip;
  std::string changes;  // To its figures.
  int cores = 0;        // 0 for all.
  Call call;            // With no type, the reply only describes the operators.
};

struct Reply {
  std::vector<Signature> signatures;
  std::string tiling_lists;
  Plan plan;
  std::string refusal;
};

// The planner ends with this status after a crash. Its reply is then 64-bit words: the signal, and the addresses
// within the program of the calls that led there, the innermost first.
inline constexpr int kPlannerCrashed = 3;
inline constexpr int kPlannerCpuSeconds = 20;

std::string Encode(const Request& request);
Reply DecodeReply(const std::string& bytes);

int PlannerMain(int argc, char** argv);

}  // namespace aicsim::host
