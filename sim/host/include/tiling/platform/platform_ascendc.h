// The vendor's queries about the chip. They read the table that they are given, since tests pass figures of their
// own; with none, that of the simulated chip.
#pragma once

#include <cstdint>

namespace fe {
class PlatFormInfos;
}

enum class NpuArch : uint32_t {
  DAV_1001 = 1001,
  DAV_2002 = 2002,
  DAV_2102 = 2102,
  DAV_2201 = 2201,
  DAV_3002 = 3002,
  DAV_3003 = 3003,
  DAV_3004 = 3004,
  DAV_3102 = 3102,
  DAV_3113 = 3113,
  DAV_3505 = 3505,
  DAV_3510 = 3510,
  DAV_5102 = 5102,
  DAV_RESV = 0xFFFF
};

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
  AS31XM1,
  ASCEND031,
  ASCEND035,
  ASCEND310,
  ASCEND610,
  ASCEND610Lite,
  ASCEND910_93,
  BS9SX1A,
  BS9SX2A,
  MC61AM21A,
  MC62,
  MC62CM12A = MC62,
  MC32DM11A,
  KIRINX90,
  KIRIN9030,
  ASCEND350,
  RESERVED_VERSION = 99999
};

class PlatformAscendC {
 public:
  explicit PlatformAscendC(fe::PlatFormInfos* table) : table_(table) {}

  SocVersion GetSocVersion() const;
  NpuArch GetCurNpuArch() const;

  uint32_t GetCoreNumAiv() const;
  uint32_t GetCoreNumAic() const;
  uint32_t GetCoreNum() const;
  uint32_t GetCoreNumVector() const { return 0; }  // Counts a kind of core that neither chip has.
  uint32_t CalcTschNumBlocks(uint32_t slices, uint32_t cube_cores, uint32_t vector_cores) const;
  uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cube_cores, uint32_t vector_cores) const {
    return CalcTschNumBlocks(slices, cube_cores, vector_cores);
  }

  void GetCoreMemSize(const CoreMemType& type, uint64_t& bytes) const;
  // Only L2 and HBM have a rate, which is one cube core's share. The rest give 0.
  void GetCoreMemBw(const CoreMemType& type, uint64_t& bytes_per_cycle) const;
  void ReserveLocalMemory(ReservedSize size) { reserved_bytes_ = 8192U << static_cast<int>(size); }
  uint32_t GetVecRegLen() const { return 256; }

  uint32_t GetLibApiWorkSpaceSize() const { return 16U << 20; }
  uint32_t GetResGroupBarrierWorkSpaceSize() const { return 1U << 20; }
  uint32_t GetResCubeGroupWorkSpaceSize() const { return 1U << 20; }

 private:
  const fe::PlatFormInfos& table() const;

  fe::PlatFormInfos* table_;
  uint32_t reserved_bytes_ = 0;
};

class PlatformAscendCManager {
 public:
  // The run's chip answers, whichever is named.
  static PlatformAscendC* GetInstance(const char* soc_version = nullptr);
};

}  // namespace platform_ascendc
