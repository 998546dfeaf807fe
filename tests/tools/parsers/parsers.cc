#include "tests/tools/parsers/parsers.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#include "isa/record/error.h"
#include "sim/io/spelling.h"
#include "sim/profile/json.h"
#include "tools/calls/operator_call.h"
#include "tools/calls/response_files.h"
#include "tools/cases/case_table.h"
#include "tools/driver/rewrite/rewrite.h"
#include "tools/driver/tiling_definitions.h"
#include "tools/fuse/fuse.h"
#include "tools/fuse/parser.h"
#include "tools/fuse/row_kernel.h"
#include "tools/operator/cmake_calls.h"
#include "tools/operator/folder_cases.h"
#include "tools/operator/kernel_source.h"
#include "tools/operator/spellings.h"
#include "tools/operator/tiling_values.h"
#include "tools/process/memory_file.h"
#include "tools/report/diff.h"
#include "tools/suite/machine.h"
#include "tools/tensor/tensor_file.h"
#include "tools/vf/report.h"

namespace aicsim::testing {
namespace {

using isa::DType;
using tools::Tensor;

void Require(bool holds, const std::string& problem) {
  if (!holds) throw std::logic_error(problem);
}

struct InputFile : tools::MemoryFile {
  explicit InputFile(const std::string& bytes) {
    Require(write(descriptor(), bytes.data(), bytes.size()) == std::ssize(bytes), "cannot write the input");
  }
};

sim::Device& TheDevice() {
  static sim::Device device({.threads = 1});
  return device;
}

// Plans a divide and, if it is small, runs it. Whatever was accepted must give right values and no error.
void Divide(sim::Device& device, tools::TensorSource x, tools::TensorSource y, const tools::Choices& choices = {}) {
  constexpr uint64_t kMaxBytes = 1 << 15;
  const tools::OperatorCall call(device, "div", x.tensor(), y.tensor(), choices);
  if (std::max({x.tensor().bytes(), y.tensor().bytes(), call.output().bytes()}) > kMaxBytes) return;
  x.Load();
  y.Load();
  Require(!device.Capture([&] { call.Run(device); }).HasErrors(), "the run has errors");
  const std::optional<std::string> mismatch = FindMismatch(call.expectation(), x.tensor(), y.tensor(), call.output());
  Require(!mismatch, mismatch.value_or(""));
}

void DivideRows(sim::Device& device, const tools::Choices& choices = {}) {
  Divide(device, tools::TensorSource("random:float16:40x100"), tools::TensorSource("random:float16:40x1"), choices);
}

void Npy(const std::string& bytes) { tools::TensorSource(InputFile(bytes).path()).Load(); }

// Two of DTYPE:SHAPE.
void Spellings(const std::string& bytes) {
  const std::vector<std::string> words = Split(Trimmed(bytes), ' ');
  Divide(TheDevice(), tools::TensorSource("random:" + words.front()), tools::TensorSource("random:" + words.back()));
}

void Plan(const std::string& bytes) { DivideRows(TheDevice(), {.plan_file = InputFile(bytes).path()}); }

void Chip(const std::string& bytes) {
  sim::Device device({.threads = 1}, sim::Chip::Parse(bytes, "chip"));
  DivideRows(device);
}

void Listing(const std::string& bytes) {
  const vf::Listing listings[] = {vf::TimeListing(TheDevice().chip(), bytes, "listing")};
  vf::Table(listings);
  vf::ToJson(listings);
  vf::PipelineView(listings[0].cases[0], 8);
}

void Source(const std::string& bytes) {
  for (const bool preprocessed : {false, true}) {
    const std::string text = rewrite::Rewrite(bytes, {.preprocessed = preprocessed});
    Require(std::ranges::count(text, '\n') == std::ranges::count(bytes, '\n'), "the rewriter has moved a line");
  }
}

void Tiling(const std::string& bytes) {
  driver::TilingDefinitions definitions;
  definitions.Read(bytes);
  definitions.Default(1);
  definitions.Header({});
  launch::KernelSource::Read(bytes).TemplateArguments(0x12345, {});
}

void Cases(const std::string& bytes) {
  for (const tools::Case& test : tools::ParseCaseTable(bytes, "cases")) test.Elements();
}

void VendorCases(const std::string& bytes) {
  const host::Signature signature = {
      .inputs = {{"x"}, {"axis"}}, .outputs = {{"y", host::Parameter::Presence::kOptional}}, .attributes = {{"scale"}}};
  launch::ParseVendorTable(bytes, "cases", signature);
}

void CMake(const std::string& bytes) {
  for (const launch::CMakeCall& call : launch::ReadCMakeCalls({InputFile(bytes).path()})) call.After("OPTIONS");
}

// Its first letter says which of `aicsim launch`'s arguments the rest is.
void Argument(const std::string& bytes) {
  constexpr uint64_t kMaxBytes = 1 << 15;
  const std::string text(Trimmed(std::string_view(bytes).substr(std::min<size_t>(bytes.size(), 1))));
  if (bytes.starts_with('i')) {
    launch::InputSource source("random:" + text, {}, 0);
    if (source.tensor().bytes() <= kMaxBytes) source.Load();
  } else if (bytes.starts_with('l')) {
    if (const auto literal = launch::Literal::Parse(text))
      literal->Fill(Tensor(literal->dtype.value_or(DType::kS32), literal->shape()));
  } else if (bytes.starts_with('o')) {
    const launch::OutputSpelling output(launch::Assignment(text).value);
  } else if (bytes.starts_with('t')) {
    launch::TilingValues::Parse(text, "tiling");
  } else if (!bytes.empty()) {
    const auto kind = static_cast<host::Value::Kind>(static_cast<uint8_t>(bytes[0]) % 8);
    launch::ParseAttribute({.name = "attribute", .value = {kind}}, text);
  }
}

// One that names another would have the fuzzer read this machine's files.
void ResponseFile(const std::string& bytes) {
  if (bytes.find('@') == std::string::npos) tools::WithResponseFiles({"@" + InputFile(bytes).path()});
}

void Profile(const std::string& bytes) {
  const sim::Profile profile = sim::ProfileFromJson(bytes, "profile");
  sim::Profile reversed = profile;
  std::ranges::reverse(reversed.launches);
  tools::Diff(profile, reversed);
}

const fuse::Tensors& FuseTensors() {
  static const fuse::Tensors tensors = {{"x", Tensor(DType::kF32, {8, 100})}, {"n", Tensor(DType::kS8, {8, 1})}};
  return tensors;
}

void Generate(const fuse::Graph& graph) {
  for (const isa::Arch arch : {isa::Arch::k950, isa::Arch::k910B}) {
    const fuse::RowKernel kernel(graph, FuseTensors(), {arch});
    kernel.DeviceCode("Tiling", {});
  }
  fuse::Generate(graph, FuseTensors(), {.variant = tools::Variant::kBaseline}, {});
}

void Expression(const std::string& bytes) { Generate(fuse::ParseExpression(bytes, FuseTensors())); }
void Graph(const std::string& bytes) { Generate(fuse::ReadGraphFile(InputFile(bytes).path(), FuseTensors())); }

}  // namespace

const std::map<std::string, void (*)(const std::string&)>& Parsers() {
  static const std::map<std::string, void (*)(const std::string&)> parsers = {{"argument", Argument},
                                                                              {"cases", Cases},
                                                                              {"chip", Chip},
                                                                              {"cmake", CMake},
                                                                              {"expression", Expression},
                                                                              {"graph", Graph},
                                                                              {"listing", Listing},
                                                                              {"npy", Npy},
                                                                              {"plan", Plan},
                                                                              {"profile", Profile},
                                                                              {"response-file", ResponseFile},
                                                                              {"source", Source},
                                                                              {"spellings", Spellings},
                                                                              {"tiling", Tiling},
                                                                              {"vendor-cases", VendorCases}};
  return parsers;
}

}  // namespace aicsim::testing

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const char* const name = std::getenv("PARSER");
  static const auto parser = aicsim::testing::Parsers().at(name != nullptr ? name : "");
  try {
    parser({data, data + size});
  } catch (const aicsim::InputError&) {
  }
  return 0;
}
