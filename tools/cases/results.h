// What `aicsim test` keeps of each case, and the files made from that: the baseline, JSON and JUnit XML.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace aicsim::tools {

struct CaseResult {
  std::string id;
  std::string table;
  std::string setting;  // The chip, variant and whatever else changes times. A baseline keeps each setting apart.
  std::string failure;  // Empty if it passed.
  bool skipped = false;
  double seconds = 0;
  int64_t cycles = -1;  // Summed over its launches; -1 if it was not timed.
  double task_us = 0;
  double vec_us = 0;
  std::vector<std::string> findings;  // The kinds of its errors and warnings, sorted.

  // For the way back from a child process.
  std::string Pack() const;
  static CaseResult Unpack(const std::string& text);
};

class Baseline {
 public:
  // Throws InputError for a file that is not a baseline.
  explicit Baseline(const std::string& path);

  // Empty if the result is as recorded, its task time to within `tolerance_percent` either way.
  std::string Compare(const CaseResult& result, double tolerance_percent) const;

  // Records the cases that passed and keeps every other entry, also those that another shard writes meanwhile.
  static void Update(const std::string& path, const std::vector<CaseResult>& results);

 private:
  Baseline() = default;

  std::map<std::pair<std::string, std::string>, CaseResult> entries_;  // By setting and id.
};

std::string ResultsJson(const std::vector<CaseResult>& results);
std::string ResultsJUnit(const std::vector<CaseResult>& results);

}  // namespace aicsim::tools
