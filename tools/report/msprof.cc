#include "tools/report/msprof.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <utility>
#include <vector>

#include "isa/core/core_state.h"
#include "sim/io/csv.h"
#include "sim/io/spelling.h"

namespace aicsim::tools {
namespace {

using isa::Pipe;

constexpr int64_t kL2CounterBytes = 128;

std::string Decimal(double value) { return fmt::format("{:.6f}", value); }

struct BlockPlace {
  int block;
  int sub_block;
};

// One core's row of one table. It has the columns of both kinds of core, and NA in those of the other kind.
class Cells {
 public:
  Cells(const sim::CoreTime& core, BlockPlace place, double clock_mhz)
      : core_(core), clock_mhz_(clock_mhz), side_(core.kind) {
    Add("block_id", std::to_string(place.block));
    Add("sub_block_id", fmt::format("{}{}", isa::kCoreKindTable[static_cast<int>(core.kind)].name, place.sub_block));
  }

  void BeginSide(isa::CoreKind kind) {
    side_ = kind;
    const std::string prefix = kind == isa::CoreKind::kCube ? "aic_" : "aiv_";
    Add(prefix + "time(us)", Time(core_.cycles));
    Add(prefix + "total_cycles", std::to_string(core_.cycles));
  }
  void Add(std::string name, std::string value) {
    names.push_back(std::move(name));
    values.push_back(side_ == core_.kind ? std::move(value) : "NA");
  }
  void Missing(std::initializer_list<const char*> columns) {
    for (const char* name : columns) Add(name, "NA");
  }
  void MissingEach(const char* before, std::initializer_list<const char*> middles, const char* after) {
    for (const char* middle : middles) Add(fmt::format("{}{}{}", before, middle, after), "NA");
  }

  const sim::CoreTime& core() const { return core_; }
  const sim::PipeTime& pipe(Pipe pipe) const { return core_.pipes[static_cast<int>(pipe)]; }
  std::string Time(sim::Cycles cycles) const { return Decimal(static_cast<double>(cycles) / clock_mhz_); }
  std::string Ratio(sim::Cycles cycles) const { return Share(cycles, core_.cycles, 1); }
  std::string Bandwidth(int64_t bytes, sim::Cycles cycles) const {
    return Share(bytes, cycles, clock_mhz_ * 1e6 / 0x1p30);
  }
  static std::string Share(int64_t part, int64_t whole, double scale) {
    return Decimal(whole == 0 ? 0 : scale * static_cast<double>(part) / static_cast<double>(whole));
  }

  std::vector<std::string> names;
  std::vector<std::string> values;

 private:
  const sim::CoreTime& core_;
  double clock_mhz_;
  isa::CoreKind side_;
};

void PipeUtilization(Cells& row, bool is_950) {
  const auto add = [&](const char* name, Pipe pipe, const sim::Traffic* traffic) {
    row.Add(fmt::format("aiv_{}_time(us)", name), row.Time(row.pipe(pipe).busy));
    row.Add(fmt::format("aiv_{}_ratio", name), row.Ratio(row.pipe(pipe).busy));
    if (traffic != nullptr)
      row.Add(fmt::format("aiv_{}_active_bw(GB/s)", name), row.Bandwidth(traffic->bytes, row.pipe(pipe).busy));
  };
  add("vec", Pipe::kVector, nullptr);
  if (is_950) add("scalar", Pipe::kScalar, nullptr);
  add("mte2", Pipe::kMte2, &row.core().read);
  add("mte3", Pipe::kMte3, &row.core().written);
  row.Missing({"aiv_icache_miss_rate"});
  if (is_950) return;
  add("scalar", Pipe::kScalar, nullptr);
  row.MissingEach("aiv_scalar_",
                  {"single", "dual", "mte2_stall", "mte3_stall", "stall_by_ub", "vector_stall", "wait_ib"},
                  "_time(us)");
  row.Add("aiv_scalar_wait_time(us)", row.Time(row.pipe(Pipe::kScalar).waiting));
}

void CubePipeUtilization(Cells& row) {
  for (const Pipe pipe : {Pipe::kCube, Pipe::kScalar, Pipe::kMte1, Pipe::kMte2, Pipe::kMte3, Pipe::kFix}) {
    row.Add(fmt::format("aic_{}_time(us)", RowOf(pipe).key), row.Time(row.pipe(pipe).busy));
    row.Add(fmt::format("aic_{}_ratio", RowOf(pipe).key), row.Ratio(row.pipe(pipe).busy));
  }
}

void CubeWaits(Cells& row) {
  for (const Pipe pipe : {Pipe::kCube, Pipe::kMte1, Pipe::kMte2, Pipe::kMte3})
    row.Add(fmt::format("aic_{}_wait_ratio", RowOf(pipe).key), row.Ratio(row.pipe(pipe).waiting));
}

void CubeArithmetic(Cells& row) { row.Add("aic_cube_ratio", row.Ratio(row.pipe(Pipe::kCube).busy)); }

void CubeMemory(Cells& row) {
  const sim::CoreTime& core = row.core();
  for (const auto& [name, traffic] : {std::pair("read", core.read), {"write", core.written}}) {
    row.Add(fmt::format("aic_main_mem_{}_bw(GB/s)", name),
            row.Bandwidth(traffic.l2_hit_bytes + traffic.l2_miss_bytes, core.cycles));
  }
}

void CubeL2Cache(Cells& row) {
  for (const auto& [name, traffic] : {std::pair("read", row.core().read), {"write", row.core().written}}) {
    row.Add(fmt::format("aic_{}_hit_rate(%)", name),
            Cells::Share(traffic.l2_hit_bytes, traffic.l2_hit_bytes + traffic.l2_miss_bytes, 100));
  }
}

void ResourceConflictRatio(Cells& row, bool is_950) {
  if (is_950) {
    row.MissingEach("aiv_vec_", {"stu", "ldu", "sfu"}, "_cflt_ratio");
  } else {
    row.Add("aiv_vec_total_cflt_ratio", row.Ratio(row.core().bank_conflict_cycles));
    row.MissingEach("aiv_vec_", {"bankgroup", "bank", "resc", "mte"}, "_cflt_ratio");
  }
  row.Add("aiv_vec_wait_ratio", row.Ratio(row.pipe(Pipe::kVector).waiting));
  row.Add("aiv_mte2_wait_ratio", row.Ratio(row.pipe(Pipe::kMte2).waiting));
  row.Add("aiv_mte3_wait_ratio", row.Ratio(row.pipe(Pipe::kMte3).waiting));
}

void ArithmeticUtilization(Cells& row, bool is_950) {
  row.Add("aiv_vec_ratio", row.Ratio(row.pipe(Pipe::kVector).busy));
  if (is_950) {
    row.Add("aiv_vec_vf_ratio", row.Ratio(row.pipe(Pipe::kVector).busy - row.core().thread_cycles));
    row.Missing({"aiv_vec_sfu_ratio"});
    row.Add("aiv_vec_simt_vf_ratio", row.Ratio(row.core().thread_cycles));
  } else {
    row.MissingEach("aiv_vec_", {"fp32", "fp16", "int32", "int16", "misc"}, "_ratio");
    row.Missing({"aiv_vec_fops"});
  }
}

void Memory(Cells& row, bool) {
  const sim::CoreTime& core = row.core();
  const auto kib = [](int64_t bytes) { return Decimal(static_cast<double>(bytes) / 1024); };
  row.Add("aiv_ub_to_gm_bw(GB/s)", row.Bandwidth(core.written.bytes, core.cycles));
  row.Add("aiv_gm_to_ub_bw(GB/s)", row.Bandwidth(core.read.bytes, core.cycles));
  // The vendor counts all that leaves the core, L2 hits included, as main memory.
  const int64_t read = core.read.l2_hit_bytes + core.read.l2_miss_bytes;
  const int64_t written = core.written.l2_hit_bytes + core.written.l2_miss_bytes;
  row.Add("aiv_main_mem_read_bw(GB/s)", row.Bandwidth(read, core.cycles));
  row.Add("aiv_main_mem_write_bw(GB/s)", row.Bandwidth(written, core.cycles));
  row.Add("aiv_mte2_instructions", std::to_string(core.read.copies));
  row.Add("aiv_mte2_ratio", row.Ratio(row.pipe(Pipe::kMte2).busy));
  row.Add("aiv_mte3_instructions", std::to_string(core.written.copies));
  row.Add("aiv_mte3_ratio", row.Ratio(row.pipe(Pipe::kMte3).busy));
  row.Add("read_main_memory_datas(KB)", kib(read));
  row.Add("write_main_memory_datas(KB)", kib(written));
  row.Add("GM_to_UB_datas(KB)", kib(core.read.bytes));
  row.Missing({"GM_to_UB_bw_usage_rate(%)"});
  row.Add("UB_to_GM_datas(KB)", kib(core.written.bytes));
  row.Missing({"UB_to_GM_bw_usage_rate(%)"});
}

void MemoryUb(Cells& row, bool is_950) {
  row.MissingEach("aiv_ub_", {"read", "write"}, "_bw_vector(GB/s)");
  if (!is_950) return row.MissingEach("aiv_ub_", {"read", "write"}, "_bw_scalar(GB/s)");
  row.Add("aiv_ub_read_bw_gm(GB/s)", row.Bandwidth(row.core().written.bytes, row.core().cycles));
  row.Add("aiv_ub_write_bw_gm(GB/s)", row.Bandwidth(row.core().read.bytes, row.core().cycles));
}

void L2Cache(Cells& row, bool is_950) {
  const sim::Traffic& read = row.core().read;
  const sim::Traffic& written = row.core().written;
  if (is_950) {  // L2 is modelled as uniform, so nothing is close or far.
    for (const char* kind : {"aiv_read_close_", "aiv_read_far_", "aiv_write_close_", "aiv_write_far_"}) {
      row.MissingEach(kind, {"hit", "miss", "victim"}, "");
    }
  } else {
    row.Add("aiv_write_cache_hit", std::to_string(written.l2_hit_bytes / kL2CounterBytes));
    row.Add("aiv_write_cache_miss_allocate", std::to_string(written.l2_miss_bytes / kL2CounterBytes));
    for (const char* port : {"aiv_r0_read_cache_", "aiv_r1_read_cache_"})
      row.MissingEach(port, {"hit", "miss_allocate"}, "");
  }
  row.Add("aiv_read_hit_rate(%)", Cells::Share(read.l2_hit_bytes, read.l2_hit_bytes + read.l2_miss_bytes, 100));
  row.Add("aiv_write_hit_rate(%)",
          Cells::Share(written.l2_hit_bytes, written.l2_hit_bytes + written.l2_miss_bytes, 100));
  const int64_t hits = read.l2_hit_bytes + written.l2_hit_bytes;
  row.Add("aiv_total_hit_rate(%)", Cells::Share(hits, hits + read.l2_miss_bytes + written.l2_miss_bytes, 100));
}

struct Table {
  const char* file;
  void (*fill_cube)(Cells&);  // Only for a launch that has cube cores.
  void (*fill_vector)(Cells&, bool is_950);
};
constexpr Table kTables[] = {{"PipeUtilization.csv", CubePipeUtilization, PipeUtilization},
                             {"ResourceConflictRatio.csv", CubeWaits, ResourceConflictRatio},
                             {"ArithmeticUtilization.csv", CubeArithmetic, ArithmeticUtilization},
                             {"Memory.csv", CubeMemory, Memory},
                             {"MemoryUB.csv", [](Cells&) {}, MemoryUb},
                             {"L2Cache.csv", CubeL2Cache, L2Cache},
                             {"MemoryL0.csv", [](Cells&) {}, [](Cells&, bool) {}}};

isa::Group GroupOf(const sim::LaunchProfile& launch) {
  const auto cubes = std::ranges::count(launch.core_times, isa::CoreKind::kCube, &sim::CoreTime::kind);
  return cubes == 0 ? isa::Group() : isa::Group{1, static_cast<uint8_t>(launch.core_times.size() / cubes - 1)};
}

std::string BasicInfo(const sim::Profile& profile, const sim::LaunchProfile& launch) {
  const std::string clock = fmt::format("{}", profile.clock_mhz);
  const isa::Group group = GroupOf(launch);
  const bool is_mixed = group.size() > 1;
  return "Op Name,Op Type,Task Duration(us),Block Dim,Mix Block Dim,Device Id,Pid,Current Freq,Rated Freq\n" +
         sim::CsvLine({launch.kernel,
                       is_mixed           ? "mix"
                       : group.cubes != 0 ? "cube"
                                          : "vector",
                       launch.timed ? Decimal(launch.task_us) : "NA", std::to_string(launch.blocks),
                       is_mixed ? std::to_string(launch.blocks * group.vectors) : "NA", "0", "NA", clock, clock});
}

// The vendor's simulator writes these two for each core. Ours are sums over the cores, by line and by call.
std::pair<std::string, std::string> ExecutionTables(const sim::Profile& profile, const sim::LaunchProfile& launch) {
  const auto costs = [&](std::vector<std::string> cells, int64_t calls, sim::Cycles cycles) {
    cells.insert(cells.end(), {std::to_string(calls), std::to_string(cycles),
                               Decimal(static_cast<double>(cycles) / profile.clock_mhz)});
    return cells;
  };
  std::map<sim::SourceLine, std::pair<int64_t, sim::Cycles>> by_line;
  std::string instructions = "instr,addr,pipe,call_count,cycles,running_time(us),detail\n";
  for (const sim::LineTime& line : launch.lines) {
    auto& [calls, cycles] = by_line[line.where];
    calls = std::max(calls, line.calls);
    cycles += line.busy + line.waiting;
    std::vector<std::string> cells =
        costs({line.api, "NA", Uppercase(isa::RowOf(line.pipe).key)}, line.calls, line.busy + line.waiting);
    cells.push_back(fmt::format("{}:{}", line.where.file, line.where.line));
    instructions += sim::CsvLine(cells);
  }
  std::string code = "code,call_count,cycles,running_time(us)\n";
  for (const auto& [where, cost] : by_line)
    code += sim::CsvLine(costs({fmt::format("{}:{}", where.file, where.line)}, cost.first, cost.second));
  return {code, instructions};
}

std::string FolderName(std::string kernel) {
  std::ranges::replace_if(kernel, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return kernel.empty() ? "_" : kernel.substr(0, 100);
}

}  // namespace

std::vector<std::string> MsprofNames() {
  std::vector<std::string> names = {"OpBasicInfo.csv", "code_exe.csv", "instr_exe.csv"};
  for (const Table& table : kTables) names.emplace_back(table.file);
  return names;
}

std::map<std::string, std::string> MsprofFiles(const sim::Profile& profile) {
  std::map<std::string, std::string> files;
  std::map<std::string, int> seen;
  for (const sim::LaunchProfile& launch : profile.launches) {
    const std::string name = FolderName(launch.kernel);
    const std::string folder = profile.launches.size() == 1 ? "" : fmt::format("{}/{}/", name, seen[name]++);
    files[folder + "OpBasicInfo.csv"] = BasicInfo(profile, launch);
    if (!launch.timed) continue;
    const isa::Group group = GroupOf(launch);
    for (int core = 0; core < std::ssize(launch.core_times); ++core) {
      for (const Table& table : kTables) {
        Cells row(launch.core_times[core], {core / group.size(), std::max(core % group.size() - group.cubes, 0)},
                  profile.clock_mhz);
        row.BeginSide(isa::CoreKind::kCube);
        if (group.cubes != 0) table.fill_cube(row);
        row.BeginSide(isa::CoreKind::kVector);
        table.fill_vector(row, profile.architecture == static_cast<int>(isa::Arch::k950));
        std::string& text = files[folder + table.file];
        text += (text.empty() ? sim::CsvLine(row.names) : "") + sim::CsvLine(row.values);
      }
    }
    std::tie(files[folder + "code_exe.csv"], files[folder + "instr_exe.csv"]) = ExecutionTables(profile, launch);
  }
  return files;
}

}  // namespace aicsim::tools
