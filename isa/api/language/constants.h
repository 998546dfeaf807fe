// The named sizes and codes of Ascend C.
#pragma once

#include <cstdint>

#include "isa/api/language/keywords.h"

namespace AscendC {

inline constexpr uint16_t ONE_BLK_SIZE = 32;
inline constexpr uint32_t ONE_BLOCK_SIZE = 32;
inline constexpr int32_t DEFAULT_BLOCK_SIZE = 256;
inline constexpr uint16_t ONE_REPEAT_BYTE_SIZE = 256;
inline constexpr uint16_t VECTOR_REG_WIDTH = 256;
inline constexpr uint16_t VECTOR_REG_WIDTH_2XVL = 512;
inline constexpr uint8_t ONE_BYTE_BIT_SIZE = 8;
inline constexpr uint8_t B8_BYTE_SIZE = 1;
inline constexpr uint8_t B16_BYTE_SIZE = 2;
inline constexpr uint8_t B32_BYTE_SIZE = 4;
inline constexpr uint8_t B64_BYTE_SIZE = 8;
inline constexpr uint8_t ONE_BLK_HALF_NUM = 16;
inline constexpr uint8_t ONE_BLK_FLOAT_NUM = 8;
inline constexpr uint32_t B16_DATA_NUM_PER_BLOCK = 16;
inline constexpr uint32_t B32_DATA_NUM_PER_BLOCK = 8;
inline constexpr uint32_t B16_DATA_NUM_PER_REPEAT = 128;
inline constexpr uint32_t B32_DATA_NUM_PER_REPEAT = 64;
inline constexpr uint8_t ONE_REPEAT_HALF_SIZE = 128;
inline constexpr uint8_t ONE_REPEAT_FLOAT_SIZE = 64;
inline constexpr uint8_t MAX_REPEAT_TIMES = 255;
inline constexpr uint8_t DEFAULT_BLK_NUM = 8;
inline constexpr uint8_t DEFAULT_BLK_STRIDE = 1;
inline constexpr uint8_t DEFAULT_REPEAT_STRIDE = 8;
inline constexpr uint8_t HALF_DEFAULT_REPEAT_STRIDE = 4;
inline constexpr uint8_t ONE_FOURTH_DEFAULT_REPEAT_STRIDE = 2;
inline constexpr uint8_t DEFAULT_DATA_COPY_NBURST = 1;
inline constexpr uint8_t DEFAULT_DATA_COPY_STRIDE = 0;
inline constexpr int32_t DEFAULT_C0_SIZE = 32;
inline constexpr int32_t BLOCK_CUBE = 16;
inline constexpr int32_t NCHW_CONV_ADDR_LIST_SIZE = 16;
inline constexpr int32_t MRG_SORT_ELEMENT_LEN = 4;
inline constexpr int32_t VDEQ_TENSOR_SIZE = 16;
inline constexpr int32_t K_MAX_DIM = 8;
inline constexpr int32_t K_MAX_SHAPE_DIM = 8;
inline constexpr uint64_t FULL_MASK = ~uint64_t{0};
inline constexpr uint64_t MASK_PLACEHOLDER = 0;
inline constexpr uint64_t MASK_PLACEHOLDER_LIST[2] = {0, 0};
inline constexpr uint32_t RESERVED_WORKSPACE = 16 << 20;

inline namespace AICSIM_ARCH {
inline constexpr uint32_t TOTAL_UB_SIZE = __NPU_ARCH__ == 2201 ? 192 * 1024 - 256 : 248 * 1024;
inline constexpr uint32_t TOTAL_VEC_LOCAL_SIZE = __NPU_ARCH__ == 2201 ? 184 * 1024 : 248 * 1024;
}  // namespace AICSIM_ARCH

}  // namespace AscendC

constexpr uint64_t ASC_UB_SIZE = AscendC::TOTAL_UB_SIZE;
