// The options that say what to do with all of a run's output tensors: save them, or compare them with references.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/stream/settings.h"
#include "tools/cli/command.h"
#include "tools/compare/closeness.h"
#include "tools/process/memory_file.h"
#include "tools/tensor/output_folder.h"
#include "tools/tensor/tensor_file.h"

namespace aicsim::cli {

// --rtol and --atol.
void AddClosenessOptions(std::vector<Argument>& arguments, tools::Closeness& closeness);

class ResultOptions {
 public:
  // Those, --outputs and --expect.
  void AddTo(std::vector<Argument>& arguments);
  bool any() const { return !folder_.empty() || !spellings_.empty(); }

  // Before the run: opens the references, and has the run record its stores.
  void Prepare(sim::Settings& settings);
  // Their dtypes and shapes, once they are open.
  std::vector<tools::NamedTensor> References() const;
  // Says on standard error how each comparison came out, and gives the exit status.
  int Handle(const std::vector<tools::NamedTensor>& outputs);

 private:
  struct Reference {
    std::string name;  // Empty for the only output.
    std::string spelling;
    tools::TensorSource source;
  };

  bool Meets(const tools::NamedTensor& output, Reference& reference) const;

  std::string folder_;
  std::vector<std::string> spellings_;
  tools::Closeness closeness_;
  std::vector<Reference> references_;
  std::optional<tools::MemoryFile> store_log_;
};

}  // namespace aicsim::cli
