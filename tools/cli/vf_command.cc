// aicsim vf: times instruction listings on the vector unit.
#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "isa/record/error.h"
#include "sim/io/file.h"
#include "tools/cli/command.h"
#include "tools/vf/report.h"
#include "tools/vf/score.h"

namespace aicsim::cli {
namespace {

class VfCommand : public Command {
 public:
  std::vector<Argument> Arguments() override {
    return {{"files", &files_, "Listings in JSON, as docs/vector-unit.md describes", true},
            {"--chip NAME|FILE", &chip_, "ascend950, or a chip description that extends it"},
            {"--json", Output(json_), "Write the cycles as JSON"},
            {"--case NAME", &only_, "Time only the case of this name; may be repeated"},
            {"--pipeline N", &pipeline_, "Show each case's first N instructions cycle by cycle"},
            {"--explain", &explain_, "Time again without bank conflicts, and with each buffer moved"},
            {"--leave-one-out", &leave_one_out_, "Time each file with the fitted figures refitted to the other files"}};
  }

  int Run() override {
    constexpr uint64_t kMaxFileBytes = 64 << 20;
    constexpr int64_t kMaxRows = 100000;
    if (pipeline_ > kMaxRows) throw InputError(fmt::format("--pipeline shows at most {} instructions", kMaxRows));
    if (leave_one_out_ && files_.size() < 2) throw InputError("--leave-one-out needs at least two files");
    const sim::Chip chip = sim::Chip::Load(chip_);
    std::optional<OutputFile> json;
    if (!json_.empty()) json.emplace(json_);

    std::vector<vf::Listing> listings;
    for (const std::string& file : files_) {
      listings.push_back(vf::TimeListing(chip, ReadFile(file, kMaxFileBytes), file, only_));
    }
    std::erase_if(listings, [](const vf::Listing& listing) { return listing.cases.empty(); });
    for (const std::string& name : only_) {
      const auto has_it = [&](const vf::Listing& listing) {
        return std::ranges::count(listing.cases, name, &vf::Case::name) > 0;
      };
      if (std::ranges::none_of(listings, has_it)) throw InputError(fmt::format("no case is named '{}'", name));
    }
    if (leave_one_out_) listings = vf::LeaveOneOut(chip, listings);

    if (json) json->Commit(vf::ToJson(listings));
    fmt::print("{}", vf::Table(listings));
    for (const vf::Listing& listing : listings) {
      for (const vf::Case& test : listing.cases) {
        if (explain_) fmt::print("{}", vf::Advice(test));
        if (pipeline_ > 0) fmt::print("{}", vf::PipelineView(test, pipeline_));
      }
    }
    return kSuccess;
  }

 private:
  std::vector<std::string> files_;
  std::string chip_ = "ascend950";
  std::string json_;
  std::vector<std::string> only_;
  int64_t pipeline_ = 0;
  bool explain_ = false;
  bool leave_one_out_ = false;
};

const bool kVfRegistered = Register<VfCommand>("vf", "Time instruction listings on the 950's vector unit");

}  // namespace
}  // namespace aicsim::cli
