#include "sim/host/platform.h"

#include <optional>

#include "sim/host/runtime.h"
#include "sim/io/spelling.h"

namespace aicsim::host {
namespace {

std::optional<fe::PlatFormInfos> the_platform;

}  // namespace

void SetPlatform(const sim::Chip& chip, int cores) {
  const bool is_950 = chip.arch() == isa::Arch::k950;
  const int cube_cores = (cores + 1) / 2;  // Each cube core has two vector cores.
  const auto text = [](double number) { return std::to_string(static_cast<uint64_t>(number)); };
  const auto share = [&](const char* key) {
    return text(chip.Number(key, 0, 1e9) * 1000 / chip.clock_mhz() / cube_cores);
  };
  // The 950's table leaves out the reserved top of UB. The 910B's has it, and PlatformAscendC takes it off.
  const double ub_bytes = chip.Number("unified_buffer.size_kib", 1, 1e6) * 1024 -
                          (is_950 ? chip.Number("unified_buffer.reserved_bytes", 0, 1e9) : 0);

  fe::PlatFormInfos& table = the_platform.emplace();
  table.SetPlatformRes("version", {{"Short_SoC_version", is_950 ? "Ascend950" : "Ascend910B"},
                                   {"SoC_version", is_950 ? "Ascend950PR_9589" : "Ascend910B1"},
                                   {"NpuArch", text(static_cast<int>(chip.arch()))}});
  table.SetPlatformRes("SoCInfo", {{"core_type_list", "CubeCore,VectorCore"},
                                   {"ai_core_cnt", text(cube_cores)},
                                   {"cube_core_cnt", text(cube_cores)},
                                   {"vector_core_cnt", text(cores)},
                                   {"l2_size", text(chip.Number("l2.size_mib", 0, 1e6) * (1 << 20))}});
  // The cube core's buffers are not modelled, but the tiling of vector operators may still ask their sizes.
  table.SetPlatformRes("AICoreSpec", {{"ub_size", text(ub_bytes)},
                                      {"ubblock_size", "32"},
                                      {"cube_freq", text(chip.clock_mhz())},
                                      {"l1_size", text(512 << 10)},
                                      {"l0_a_size", text(64 << 10)},
                                      {"l0_b_size", text(64 << 10)},
                                      {"l0_c_size", text((is_950 ? 256 : 128) << 10)}});
  table.SetPlatformRes("AICoreMemoryRates",
                       {{"l2_rate", share("l2.gb_per_s")}, {"ddr_rate", share("hbm.read_gb_per_s")}});
  table.SetCoreNum(cores);
}

fe::PlatFormInfos& ThePlatform() {
  if (!the_platform) {
    const sim::ProgramDevice device;
    if (!the_platform) SetPlatform(device->chip(), device->cores());
  }
  return *the_platform;
}

}  // namespace aicsim::host

namespace fe {

void PlatFormInfos::SetPlatformRes(const std::string& section, const Section& entries) { sections_[section] = entries; }

bool PlatFormInfos::GetPlatformRes(const std::string& section, Section& entries) const {
  if (sections_.contains(section)) entries = sections_.at(section);
  return sections_.contains(section);
}

bool PlatFormInfos::GetPlatformRes(const std::string& section, const std::string& key, std::string& value) const {
  const bool found = sections_.contains(section) && sections_.at(section).contains(key);
  if (found) value = sections_.at(section).at(key);
  return found;
}

std::string PlatFormInfos::Text(const std::string& section, const std::string& key) const {
  std::string text;
  GetPlatformRes(section, key, text);
  return text;
}

uint64_t PlatFormInfos::Number(const std::string& section, const std::string& key) const {
  return aicsim::ParseNumber<uint64_t>(Text(section, key)).value_or(0);
}

uint32_t PlatFormInfos::GetCoreNumByType(const std::string& type) const {
  const bool is_split = Text("SoCInfo", "core_type_list") == "CubeCore,VectorCore";
  const bool is_vector = type == "VectorCore" || type == "MIX_VECTOR_CORE" || type == "MIX_AIV";
  return Number("SoCInfo", !is_split ? "ai_core_cnt" : is_vector ? "vector_core_cnt" : "cube_core_cnt");
}

void PlatFormInfos::GetLocalMemSize(LocalMemType type, uint64_t& bytes) const {
  constexpr const char* kKeys[] = {"l0_a_size", "l0_b_size", "l0_c_size",  "l1_size",
                                   "l2_size",   "ub_size",   "memory_size"};
  const bool is_shared = type == LocalMemType::L2 || type == LocalMemType::HBM;
  bytes =
      type < LocalMemType::RESERVED ? Number(is_shared ? "SoCInfo" : "AICoreSpec", kKeys[static_cast<int>(type)]) : 0;
}

void PlatFormInfos::GetLocalMemBw(LocalMemType type, uint64_t& bytes_per_cycle) const {
  const char* key = type == LocalMemType::L2 ? "l2_rate" : type == LocalMemType::HBM ? "ddr_rate" : "";
  bytes_per_cycle = Number("AICoreMemoryRates", key);
}

PlatformInfoManager& PlatformInfoManager::Instance() {
  static PlatformInfoManager manager;
  return manager;
}

uint32_t PlatformInfoManager::GetPlatformInfoWithOutSocVersion(PlatFormInfos& platform, OptionalInfos& optional) const {
  platform = aicsim::host::ThePlatform();
  optional.soc_version = platform.Text("version", "SoC_version");
  return 0;
}

uint32_t PlatformInfoManager::GetPlatformInfoWithOutSocVersion(PlatformInfo& platform, OptionalInfos& optional) const {
  PlatFormInfos table;
  GetPlatformInfoWithOutSocVersion(table, optional);
  platform = {
      {table.Text("version", "Short_SoC_version")},
      {table.GetCoreNumByType("AICore"), table.GetCoreNumByType("VectorCore"), table.Number("SoCInfo", "l2_size")},
      {table.Number("AICoreSpec", "ub_size"), table.Number("AICoreSpec", "l1_size")}};
  return 0;
}

}  // namespace fe

namespace platform_ascendc {

const fe::PlatFormInfos& PlatformAscendC::table() const {
  return table_ != nullptr ? *table_ : aicsim::host::ThePlatform();
}

NpuArch PlatformAscendC::GetCurNpuArch() const {
  const uint64_t arch = table().Number("version", "NpuArch");
  return arch != 0 ? static_cast<NpuArch>(arch) : NpuArch::DAV_RESV;
}

SocVersion PlatformAscendC::GetSocVersion() const {
  using enum SocVersion;
  constexpr std::pair<std::string_view, SocVersion> kNames[] = {
      {"Ascend910", ASCEND910},    {"Ascend910B", ASCEND910B}, {"Ascend910_93", ASCEND910B}, {"Ascend950", ASCEND950},
      {"Ascend910_95", ASCEND950}, {"Ascend310P", ASCEND310P}, {"Ascend310B", ASCEND310B}};
  for (const auto& [name, version] : kNames) {
    if (name == table().Text("version", "Short_SoC_version")) return version;
  }
  return RESERVED_VERSION;
}

uint32_t PlatformAscendC::GetCoreNumAiv() const { return table().GetCoreNumByType("VectorCore"); }
uint32_t PlatformAscendC::GetCoreNumAic() const { return table().GetCoreNumByType("AICore"); }
uint32_t PlatformAscendC::GetCoreNum() const { return table().GetCoreNum(); }

uint32_t PlatformAscendC::CalcTschNumBlocks(uint32_t slices, uint32_t cube_cores, uint32_t vector_cores) const {
  if (cube_cores == 0 || vector_cores < cube_cores) return slices;
  const uint32_t ratio = vector_cores / cube_cores;
  return (slices + ratio - 1) / ratio;
}

void PlatformAscendC::GetCoreMemSize(const CoreMemType& type, uint64_t& bytes) const {
  constexpr uint64_t kKeptBackOn910B = 256;
  table().GetLocalMemSize(static_cast<fe::LocalMemType>(type), bytes);
  if (type != CoreMemType::UB && type != CoreMemType::L1) return;
  if (GetSocVersion() == SocVersion::ASCEND910B) bytes -= std::min(bytes, kKeptBackOn910B);
  if (type == CoreMemType::UB) bytes -= std::min<uint64_t>(bytes, reserved_bytes_);
}

void PlatformAscendC::GetCoreMemBw(const CoreMemType& type, uint64_t& bytes_per_cycle) const {
  table().GetLocalMemBw(static_cast<fe::LocalMemType>(type), bytes_per_cycle);
}

PlatformAscendC* PlatformAscendCManager::GetInstance(const char*) {
  static PlatformAscendC platform(nullptr);
  return &platform;
}

}  // namespace platform_ascendc
