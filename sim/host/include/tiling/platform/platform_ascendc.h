// The vendor's queries about the chip, answered from the description of the simulated one.
#pragma once

#include <cstdint>

namespace fe {
class PlatFormInfos;
}

enum class NpuArch : uint32_t { DAV_1001 = 1001, DAV_2002 = 2002, DAV_2201 = 2201, DAV_3002 = 3002, DAV_3510 = 3510 };

namespace platform_ascendc {

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };
enum class ReservedSize { RESERVED_SIZE_8K, RESERVED_SIZE_16K, RESERVED_SIZE_32K };
enum class SocVersion {
  ASCEND910,
  ASCEND910B,
  ASCEND310P,
  ASCEND310B,
  ASCEND950,
  ASCEND910_95 = ASCEND950,
  ASCEND910_55,
  ASCEND910_93,
  RESERVED_VERSION = 99999
};

class PlatformAscendC {
 public:
  explicit PlatformAscendC(fe::PlatFormInfos*) {}

  SocVersion GetSocVersion() const;
  NpuArch GetCurNpuArch() const;

  uint32_t GetCoreNumAiv() const;
  uint32_t GetCoreNumAic() const { return (GetCoreNumAiv() + 1) / 2; }  // Each cube core has two vector cores.
  uint32_t GetCoreNum() const { return GetCoreNumAiv(); }
  uint32_t GetCoreNumVector() const { return 0; }  // Counts a kind of core that neither chip has.
  uint32_t CalcTschNumBlocks(uint32_t slices, uint32_t cube_cores, uint32_t vector_cores) const;
  uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cube_cores, uint32_t vector_cores) const {
    return CalcTschNumBlocks(slices, cube_cores, vector_cores);
  }

  // Only UB and L2 have a size in the model, and L2 and HBM a rate, which is one cube core's share. The rest give 0.
  void GetCoreMemSize(const CoreMemType& type, uint64_t& bytes) const;
  void GetCoreMemBw(const CoreMemType& type, uint64_t& bytes_per_cycle) const;
  void ReserveLocalMemory(ReservedSize size) { reserved_bytes_ = 8192U << static_cast<int>(size); }
  uint32_t GetVecRegLen() const { return 256; }

  uint32_t GetLibApiWorkSpaceSize() const { return 16U << 20; }
  uint32_t GetResGroupBarrierWorkSpaceSize() const { return 1U << 20; }
  uint32_t GetResCubeGroupWorkSpaceSize() const { return 1U << 20; }

 private:
  uint32_t reserved_bytes_ = 0;
};

class PlatformAscendCManager {
 public:
  // The run's chip answers, whichever is named.
  static PlatformAscendC* GetInstance(const char* soc_version = nullptr);
};

}  // namespace platform_ascendc
