// The table of commands. Each runs on one thread, and the time is that of its whole process and its children.
#include <fmt/core.h>

#include "sim/io/file.h"
#include "tools/dev/bench/tables.h"
#include "tools/dev/bench/workbench.h"

namespace aicsim::bench {
namespace {

using namespace driver;
using driver::Words;  // Not the function of that name.

const std::string kSources = AICSIM_SOURCE_DIR;
constexpr int kCommandRepeats = 3;
constexpr int64_t kSmallElements = 1000;

class CommandTable {
 public:
  explicit CommandTable(const Request& request)
      : table_(request, "Commands", kCommandRepeats), large_(request.elements) {}

  void Run() {
    Simulations("small", kSmallElements);
    Simulations("large", large_);
    const Words listing = {"vf", kSources + "/tests/data/vf/gelu_poly.json"};
    Compare("vf on a file of listings, against a small run", 6, listing, Plain(kSmallElements));
    Compare("vf --explain, against without", 20, listing + Words{"--explain"}, listing);
    table_.Compare("test of 20 small cases, against 20 runs", 1, [&] {
      return std::pair(Command({"test", bench_.CaseTable(20), "--threads=1"}), Command(Plain(kSmallElements), 20));
    });
    Compilations();
  }

 private:
  static Words Plain(int64_t elements) {
    return {"run", "div", RandomFloats(elements), RandomFloats(elements), "--threads=1"};
  }

  void Simulations(const char* size, int64_t elements) {
    const Words plain = Plain(elements);
    const std::string x = RandomFloats(elements);
    const auto against_plain = [&](const std::string& what, double target, const Words& words) {
      Compare(fmt::format("{}, {}, against the plain run", what, size), target, words, plain);
    };
    for (const char* option : {"--json", "--trace", "--html", "--msprof", "-o"})
      against_plain(std::string("run ") + option, 2, plain + Words{option, bench_.Path(option)});
    against_plain("run --explain", 2, plain + Words{"--explain"});
    against_plain("run --trace-instructions", 6,
                  plain + Words{"--trace", bench_.Path("--trace"), "--trace-instructions"});
    against_plain("run --verify", 6, plain + Words{"--verify"});
    against_plain("tune, of 20 simulations", 20, {"tune", "div", x, x, "--threads=1"});
    against_plain("fuse, compiled before", 3, {"fuse", "x / y", "x=" + x, "y=" + x, "--threads=1"});
    const int64_t count = std::min<int64_t>(elements, 8192);
    against_plain(
        "launch, compiled before", 3,
        {"launch", kSources + "/examples/operator/op_kernel/scale.cpp", "x=" + x, "-o",
         fmt::format("y=/dev/null:float32:{}", elements), "--blocks", std::to_string(elements / count),
         "--tiling-key=1", "--tiling", fmt::format(R"({{"count": {}, "factor": 0.5}})", count), "--threads=1"});
  }

  // Each run compiles something that the cache has not seen.
  void Compilations() {
    const Timed edit = Timing([this] {
      const std::string text = ReadFile(kSources + "/examples/add.asc");
      bench_.Aicsim({"run", bench_.Write("add.asc", fmt::format("{}int edit{};\n", text, ++edits_)), "--threads=1"});
    });
    const Timed fuse = Timing([this] {
      bench_.Aicsim({"fuse", fmt::format("exp(x - m) / s + {}", ++edits_), "x=random:float32:64x1024",
                     "m=random:float32:64x1", "s=random:float32:64x1", "--threads=1"});
    });
    const Timed compile = Timing([this] {
      const std::string file = bench_.Write("plain.cc", "#include <iostream>\n#include <random>\n#include <vector>\n");
      bench_.Run({"g++", "-O2", "-c", file, "-o", bench_.Path("plain.o")});
    });
    table_.Compare("run of an edited file, against g++ on three headers", 1, [&] { return std::pair(edit, compile); });
    table_.Compare("fuse of a new expression, against the same", 1, [&] { return std::pair(fuse, compile); });
  }

  Timed Command(const Words& arguments, int times = 1) const {
    return Timing([=, this] {
      for (int i = 0; i < times; ++i) bench_.Aicsim(arguments);
    });
  }

  void Compare(const std::string& name, double target, const Words& subject, const Words& yardstick) {
    table_.Compare(name, target, [&] { return std::pair(Command(subject), Command(yardstick)); });
  }

  Table table_;
  int64_t large_;
  Workbench bench_;
  int edits_ = 0;
};

}  // namespace

void TimeCommands(const Request& request) { CommandTable(request).Run(); }

}  // namespace aicsim::bench
