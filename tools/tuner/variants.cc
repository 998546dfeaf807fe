#include "tools/tuner/variants.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "isa/record/error.h"
#include "sim/io/file.h"
#include "sim/io/outputs.h"
#include "sim/io/spelling.h"
#include "tools/calls/own_command.h"
#include "tools/operator/assignments.h"

namespace aicsim::tools {
namespace {

bool IsOption(const std::string& word, const char* name) { return Split(word, '=')[0] == name; }

bool IsSource(const std::filesystem::path& path) {
  std::error_code absent;
  return std::filesystem::is_directory(path / "op_host", absent) ||
         std::ranges::count(aicsim::Words(".asc .cce .cpp .cc .cxx .c"), path.extension().string()) > 0;
}

// NAME=FILE:DTYPE:SHAPE, with the file thrown away.
std::string WithoutFile(const std::string& output) {
  const std::vector<std::string> parts = Split(output, ':');
  const std::string form = parts.size() < 3 ? "" : ":" + Join({parts.end() - 2, parts.end()}, ":");
  return output.ends_with("=none") ? output : Split(output, '=')[0] + "=/dev/null" + form;
}

}  // namespace

Variants::Variants(Words words, std::vector<SweepAxis> axes) : axes_(std::move(axes)), words_(std::move(words)) {
  const auto dashes = std::ranges::find(words_, "--");
  arguments_.assign(dashes, words_.end());
  words_.erase(dashes, words_.end());
  bool has_tensors = false;
  for (auto word = words_.begin(); word != words_.end(); ++word) {
    const bool is_spaced = word->find('=') == std::string::npos && word + 1 != words_.end();
    if (std::ranges::count(aicsim::Words("--html --trace --msprof --outputs"), Split(*word, '=')[0]) > 0) {
      word += is_spaced ? 1 : 0;
    } else if (*word == "-o" || IsOption(*word, "--output")) {
      without_files_.push_back("--output=" + WithoutFile(is_spaced ? *++word : word->substr(word->find('=') + 1)));
      has_tensors = true;
    } else {
      without_files_.push_back(*word);
      if (word->starts_with('-') || !IsSource(*word) || word->find('=') != std::string::npos) continue;
      NoteInput(*word);
      if (target_.empty()) target_ = *word;
    }
  }
  if (target_.empty()) throw InputError("--sweep needs a program, a kernel file or an operator's folder to tune");
  const bool has_one_source = std::ranges::count_if(without_files_, IsSource) == 1;
  is_launched_ = has_tensors || (has_one_source && IsLaunched(target_)) || std::filesystem::is_directory(target_);
}

bool Variants::has_references() const {
  return std::ranges::any_of(words_, [](const std::string& word) { return IsOption(word, "--expect"); });
}

bool Variants::is_whole() const {
  return !is_launched_ || std::filesystem::is_directory(target_) ||
         std::ranges::count(axes_, "blocks", &SweepAxis::name) == 0 ||
         std::ranges::any_of(words_, [](const std::string& word) { return IsOption(word, "--blocks"); });
}

Variants::Words Variants::Command(const Words& words, const SweepPoint& point) const {
  Words command = {is_launched_ ? "launch" : "run"};
  command.insert(command.end(), words.begin(), words.end());
  for (size_t a = 0; a < point.size(); ++a) {
    const std::string assignment = axes_[a].name + "=" + axes_[a].values[point[a]];
    if (is_launched_ || axes_[a].name != "blocks") command.push_back((is_launched_ ? "--with=" : "-D") + assignment);
  }
  command.insert(command.end(), arguments_.begin(), arguments_.end());
  return command;
}

Variants::Words Variants::Environment(const SweepPoint& point) const {
  const size_t a = std::ranges::find(axes_, "blocks", &SweepAxis::name) - axes_.begin();
  return is_launched_ || a >= point.size() ? Words() : Words{"AICSIM_EVERY_LAUNCH_BLOCKS=" + axes_[a].values[point[a]]};
}

void Variants::Run(const SweepRun& run) const {
  const std::string log = run.folder + "/log";
  Words words = without_files_;
  Words environment = Environment(run.point);
  words.insert(words.end(), {"--threads=1", "--no-report", "--json=" + run.folder + "/profile.json"});
  is_launched_ ? words.push_back("--outputs=" + run.folder + "/outputs")
               : environment.push_back("AICSIM_COPY_LOG=" + run.folder + "/copied");
  const int status =
      RunOwnCommand(Command(words, run.point), is_launched_ ? "/dev/null" : run.folder + "/printed", log, environment);
  if (status != 0)
    WriteFile(run.folder + "/failure", fmt::format("{}\nit ended with status {}", ReadFile(log), status));
}

int Variants::WriteFiles(const SweepRun& run) const {
  if (words_ == without_files_) return 0;
  Words words = words_;
  words.emplace_back("--no-report");
  const std::string log = run.folder + "/last-log";
  const int status = RunOwnCommand(Command(words, run.point), "/dev/null", log, Environment(run.point));
  if (status != 0) std::fputs(ReadFile(log).c_str(), stderr);
  return status;
}

std::string Variants::Flags(const SweepRun& run) const {
  if (is_launched_) {
    for (const std::string& line : Split(ReadFile(run.folder + "/log"), '\n')) {
      if (line.starts_with(launch::kWithMeans)) return line.substr(launch::kWithMeans.size());
    }
  }
  const Words command = Command({}, run.point);
  const std::string flags = ShellText({command.begin() + 1, command.end() - std::ssize(arguments_)});
  const Words blocks = Environment(run.point);
  if (blocks.empty()) return flags;
  return fmt::format("{}{}launch it with blocks={}", flags, flags.empty() ? "" : ", and ", Split(blocks[0], '=')[1]);
}

}  // namespace aicsim::tools
