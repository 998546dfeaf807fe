// The table of strings, by section and key, in which the framework describes a chip to tiling code.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "sim/host/include/tiling/platform/platform_ascendc.h"

namespace fe {

enum class LocalMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, RESERVED };

class PlatFormInfos {
 public:
  using Section = std::map<std::string, std::string>;

  bool Init() { return true; }
  void SetPlatformRes(const std::string& section, const Section& entries);
  bool GetPlatformRes(const std::string& section, Section& entries) const;
  bool GetPlatformRes(const std::string& section, const std::string& key, std::string& value) const;
  void SetPlatformResWithLock(const std::string& section, const Section& entries) { SetPlatformRes(section, entries); }
  bool GetPlatformResWithLock(const std::string& section, Section& entries) const {
    return GetPlatformRes(section, entries);
  }
  bool GetPlatformResWithLock(const std::string& section, const std::string& key, std::string& value) const {
    return GetPlatformRes(section, key, value);
  }

  uint32_t GetCoreNum() const { return cores_; }
  uint32_t GetCoreNumWithLock() const { return cores_; }
  uint32_t GetCoreNumByType(const std::string& type) const;
  void SetCoreNum(uint32_t cores) { cores_ = cores; }
  void SetCoreNumByCoreType(const std::string& type) { cores_ = GetCoreNumByType(type); }
  void GetLocalMemSize(LocalMemType type, uint64_t& bytes) const;
  void GetLocalMemBw(LocalMemType type, uint64_t& bytes_per_cycle) const;

  // Empty or 0 for what is missing.
  std::string Text(const std::string& section, const std::string& key) const;
  uint64_t Number(const std::string& section, const std::string& key) const;

 private:
  std::map<std::string, Section> sections_;
  uint32_t cores_ = 0;
};

// The same figures in the framework's older form.
struct PlatformInfo {
  struct {
    std::string short_soc_version;
  } str_info;
  struct {
    uint32_t ai_core_cnt = 0;
    uint32_t vector_core_cnt = 0;
    uint64_t l2_size = 0;
  } soc_info;
  struct {
    uint64_t ub_size = 0;
    uint64_t l1_size = 0;
  } ai_core_spec;
};

struct OptionalInfos {
  bool Init() { return true; }
  void SetSocVersion(const std::string& version) { soc_version = version; }
  std::string GetSocVersion() const { return soc_version; }

  std::string soc_version;
};
using OptionalInfo = OptionalInfos;

// It knows the simulated chip alone. The statuses are 0 for success.
struct PlatformInfoManager {
  static PlatformInfoManager& Instance();
  static PlatformInfoManager& GeInstance() { return Instance(); }
  uint32_t InitializePlatformInfo() { return 0; }
  void SetOptionalCompilationInfo(const OptionalInfos&) {}
  uint32_t GetPlatformInfoWithOutSocVersion(PlatFormInfos& platform, OptionalInfos& optional) const;
  uint32_t GetPlatformInfoWithOutSocVersion(PlatformInfo& platform, OptionalInfos& optional) const;
};

}  // namespace fe
