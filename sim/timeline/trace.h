// Chrome trace JSON, written as a stream: a process for each core, a track for each pipe, arrows from set to wait.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "sim/io/file.h"
#include "sim/profile/detail.h"

namespace aicsim::sim {

class TraceWriter {
 public:
  explicit TraceWriter(const std::string& path);

  void Add(const Span& span, isa::CoreKind kind);
  // On a track of its own beside the core's pipes, such as one for each port of the vector unit.
  void AddToTrack(const Span& span, const std::string& track);
  void AddLaunch(const std::string& kernel, int64_t start_ns, int64_t end_ns);
  // `cut` notes in the file that the limit on events ended it early.
  void Finish(bool cut);

 private:
  void NameTrack(int process, int track, std::string_view name, int lane);
  void AddSlice(const Span& span, int process, int track);

  OutputFile file_;
  std::set<std::pair<int, int>> named_;
  std::vector<std::string> extra_tracks_;
  int64_t arrows_ = 0;
};

}  // namespace aicsim::sim
