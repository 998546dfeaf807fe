#include "sim/host/include/tiling/platform/platform_ascendc.h"
#include "sim/host/runtime.h"

namespace platform_ascendc {

using aicsim::sim::ProgramDevice;

NpuArch PlatformAscendC::GetCurNpuArch() const { return static_cast<NpuArch>(ProgramDevice()->chip().arch()); }

SocVersion PlatformAscendC::GetSocVersion() const {
  return GetCurNpuArch() == NpuArch::DAV_2201 ? SocVersion::ASCEND910B : SocVersion::ASCEND950;
}

uint32_t PlatformAscendC::GetCoreNumAiv() const { return ProgramDevice()->cores(); }

uint32_t PlatformAscendC::CalcTschNumBlocks(uint32_t slices, uint32_t cube_cores, uint32_t vector_cores) const {
  if (cube_cores == 0 || vector_cores < cube_cores) return slices;
  const uint32_t ratio = vector_cores / cube_cores;
  return (slices + ratio - 1) / ratio;
}

void PlatformAscendC::GetCoreMemSize(const CoreMemType& type, uint64_t& bytes) const {
  const ProgramDevice device;
  bytes = 0;
  if (type == CoreMemType::UB) bytes = device->chip().ub_bytes() - reserved_bytes_;
  if (type == CoreMemType::L2) bytes = static_cast<uint64_t>(device->chip().Number("l2.size_mib", 0, 1e6) * (1 << 20));
}

void PlatformAscendC::GetCoreMemBw(const CoreMemType& type, uint64_t& bytes_per_cycle) const {
  const ProgramDevice device;
  const aicsim::sim::Chip& chip = device->chip();
  bytes_per_cycle = 0;
  if (type != CoreMemType::L2 && type != CoreMemType::HBM) return;
  const double gb_per_s = chip.Number(type == CoreMemType::L2 ? "l2.gb_per_s" : "hbm.read_gb_per_s", 0, 1e9);
  bytes_per_cycle = static_cast<uint64_t>(gb_per_s * 1000 / chip.clock_mhz() / GetCoreNumAic());
}

PlatformAscendC* PlatformAscendCManager::GetInstance(const char*) {
  static PlatformAscendC platform(nullptr);
  return &platform;
}

}  // namespace platform_ascendc
