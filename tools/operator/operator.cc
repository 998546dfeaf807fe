#include "tools/operator/operator.h"

#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "sim/chip/chip.h"
#include "sim/io/file.h"
#include "sim/io/spelling.h"
#include "tools/driver/driver.h"
#include "tools/operator/host_builder.h"
#include "tools/operator/shared_memory.h"
#include "tools/operator/spellings.h"

namespace aicsim::launch {
namespace {

using driver::operator+;  // NOLINT(misc-unused-using-decls): the check misses uses of an operator.
using driver::Words;

constexpr size_t kCallersShown = 4;

// The lines of the user's code among the addresses of a crash, the innermost first.
Words LinesOf(const std::string& planner, const std::vector<uint64_t>& addresses) {
  Words command = {"addr2line", "-e", planner};
  for (const uint64_t address : addresses) command.push_back(fmt::format("{:#x}", address));
  const tools::MemoryFile log;
  driver::Run({command[0], command, {}, log.path()});
  Words lines;
  for (const std::string& text : Split(ReadFile(log.path()), '\n')) {
    const std::string line = text.substr(0, text.find(" (discriminator"));
    const bool is_users = line.starts_with('/') && !IsSystemHeader(line) && !line.ends_with(":?") &&
                          line.find("-planner.cc:") == std::string::npos;
    if (is_users && lines.size() < kCallersShown && std::ranges::count(lines, line) == 0) lines.push_back(line);
  }
  return lines;
}

std::string CrashText(const std::string& planner, const std::string& reply) {
  std::vector<uint64_t> words(reply.size() / sizeof(uint64_t));
  std::memcpy(words.data(), reply.data(), words.size() * sizeof(uint64_t));
  const int signal = static_cast<int>(words.at(0));
  const std::string cause = signal == SIGFPE    ? "crashed: an integer division by zero"
                            : signal == SIGSEGV ? "crashed: a bad memory access, as through a null pointer"
                            : signal == SIGABRT ? "crashed: a failed assertion or an uncaught exception"
                            : signal == SIGXCPU
                                ? fmt::format("was still running after {} seconds", host::kPlannerCpuSeconds)
                                : fmt::format("crashed: {}", strsignal(signal));
  const Words lines = LinesOf(planner, {words.begin() + 1, words.end()});
  std::string text = (lines.empty() ? "" : lines[0] + ": ") + "the operator's tiling code " + cause;
  for (size_t i = 1; i < lines.size(); ++i) text += "\n  called from " + lines[i];
  return text;
}

}  // namespace

host::Reply Ask(const std::string& planner, const host::Request& request) {
  const SharedBytes question(host::Encode(request));
  const SharedBytes answer;
  const tools::MemoryFile log;
  const driver::Ending ending = driver::Run({planner, {"planner", question.path(), answer.path()}, {}, log.path()});
  // Each run would repeat what the operator prints as it is registered.
  if (!request.call.type.empty() || ending.status != 0) std::fputs(ReadFile(log.path()).c_str(), stderr);
  const std::string bytes = ReadFile(answer.path());
  if (ending.status == host::kPlannerCrashed && !bytes.empty()) throw Crash(CrashText(planner, bytes));
  if (ending.status != 0) {
    throw Crash("the operator's host code ended with " + (ending.signal != 0
                                                              ? fmt::format("a signal: {}", strsignal(ending.signal))
                                                              : fmt::format("status {}", ending.status)));
  }
  host::Reply reply = host::DecodeReply(bytes);
  if (!reply.refusal.empty()) throw Refusal(reply.refusal);
  return reply;
}

sim::Settings SettingsFor(const Request& request, sim::Settings settings) {
  const bool is_910b = driver::ArchOf({.words = request.flags, .settings = settings}) == isa::Arch::k910B;
  if (is_910b && settings.options.chip == sim::Options().chip) settings.options.chip = "ascend910b";
  return settings;
}

Operator::Operator(const Request& request, const sim::Settings& settings)
    : settings_(SettingsFor(request, settings)),
      folder_(request.file, driver::ArchOf({.words = request.flags, .settings = settings})) {
  const std::filesystem::path opbase = FindOpbase(request.opbase);
  HostBuilder builder(opbase, request.flags);
  planner_ = builder.Program(builder.UnitsOf(folder_), &folder_);
  const host::Reply reply = Ask(planner_, RequestFor({}));
  tiling_lists_ = reply.tiling_lists;
  Choose(reply.signatures, request.operator_type);

  const Folder::Kernel kernel = folder_.KernelOf(signature_);
  kernel_file_ = kernel.file;
  sim::Options& options = settings_.options;
  for (const std::string& option : kernel.options) {
    const bool is_on = !option.ends_with("=off") && !option.ends_with("=false");
    if (option.starts_with("--cce-auto-sync")) options.auto_sync = request.auto_sync.value_or(is_on);
    if (option.starts_with("--cce-simd-vf-fusion")) options.vf_fusion = request.vf_fusion.value_or(is_on);
    if (option.starts_with("-D")) kernel_flags_.push_back(option);
  }
  kernel_flags_ = kernel_flags_ + request.flags + OpbaseIncludeFlags(opbase);
}

void Operator::Choose(const std::vector<host::Signature>& signatures, const std::string& type) {
  Words types;
  for (const host::Signature& signature : signatures) types.push_back(signature.type);
  const std::string name = folder_.path().filename();
  if (types.empty()) throw InputError(name + " has no OpDef: no file of its op_host has OP_ADD");
  const auto is_meant = [&](const std::string& candidate) {
    return host::SnakeCase(candidate) == (type.empty() ? name : type);
  };
  size_t place = std::ranges::find_if(types, is_meant) - types.begin();
  if (place == types.size() && !type.empty()) place = PlaceOf(type, types, name, "operator");
  if (place == types.size() && types.size() > 1)
    throw InputError("choose an operator with --op: the folder has " + Join(types));
  signature_ = signatures[std::min(place, types.size() - 1)];
  if (signature_.runs_here) return;

  const std::string other = folder_.arch() == isa::Arch::k950 ? "ascend910b" : "ascend950";
  throw InputError(fmt::format("{} is not for {}: its OpDef lists {}{}", signature_.type, settings_.options.chip,
                               signature_.chips.empty() ? "no AI core" : Join(signature_.chips),
                               std::ranges::count(signature_.chips, other) != 0 ? ". Give --chip " + other : ""));
}

host::Request Operator::RequestFor(const host::Call& call) const {
  return {settings_.options.chip, settings_.options.set, settings_.options.cores, call};
}

host::Plan Operator::Plan(const host::Call& call) const { return Ask(planner_, RequestFor(call)).plan; }

}  // namespace aicsim::launch
