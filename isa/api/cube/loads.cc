// The loads of whole fractals, chiefly from L1 into L0A and L0B.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "isa/api/cube/work.h"
#include "isa/lanes/lanes.h"

namespace aicsim::isa::cube {
namespace {

bool IsLoad(const Mover& mover, const Operand& to, const Operand& from) {
  if (from.in_gm) return mover && mover.IsIn("destination", to, {Space::kL1, Space::kL0A, Space::kL0B});
  return mover && mover.IsIn("source", from, {Space::kL1}) && mover.IsIn("destination", to, {Space::kL0A, Space::kL0B});
}

// The matrix that a convolution makes of an image: a row for each place of the filter, and a column for each element
// under it.
struct Unfolded {
  Unfolded(const Unfolding& params, const CubeModes::Image& image)
      : params(params),
        image(image),
        filter_w(params.filterW + 256 * params.filterSizeW),
        filter_h(params.filterH + 256 * params.filterSizeH),
        places_w(Places(image.width + image.pads[0] + image.pads[1], filter_w, params.dilationFilterW, params.strideW)),
        places_h(
            Places(image.height + image.pads[2] + image.pads[3], filter_h, params.dilationFilterH, params.strideH)) {}

  static int64_t Places(int64_t extent, int64_t filter, int64_t dilation, int64_t stride) {
    return std::max<int64_t>((extent - (filter - 1) * dilation - 1) / std::max<int64_t>(stride, 1) + 1, 1);
  }
  int64_t pixels() const { return int64_t{image.height} * image.width; }
  int64_t taps() const { return filter_w * filter_h; }
  bool is_plain() const {
    return taps() == 1 && places_w == image.width && places_h == image.height && image.pads[0] + image.pads[2] == 0;
  }
  // The pixel that a row has under a tap of the filter, or -1 for padding. The taps come round for each plane.
  int64_t PixelOf(int64_t row, int64_t tap) const {
    const int64_t h =
        row / places_w * params.strideH - image.pads[2] + tap % taps() / filter_w * params.dilationFilterH;
    const int64_t w = row % places_w * params.strideW - image.pads[0] + tap % filter_w * params.dilationFilterW;
    return h >= 0 && h < image.height && w >= 0 && w < image.width ? h * image.width + w : -1;
  }

  const Unfolding& params;
  const CubeModes::Image& image;
  const int64_t filter_w, filter_h, places_w, places_h;
};

// Fractals of an operand in L0, counted down its rows and along K.
struct Grid {
  int64_t rows, depth, row_step, depth_step;

  Region Bytes() const { return Strided(kFractalBytes, {Along(rows, row_step), Along(depth, depth_step)}); }
  void Put(std::byte* first, int64_t row, int64_t along, const std::byte* fractal) const {
    if (row < rows && along < depth) std::memcpy(first + row * row_step + along * depth_step, fractal, kFractalBytes);
  }
};

// `window` is in strips of `height` rows, and holds whole squares.
void PutTurned(const Grid& grid, std::byte* to, const std::byte* window, int64_t height, int64_t rows, int64_t strips,
               DType dtype) {
  const int64_t c0 = C0(dtype);
  const int64_t side = std::max(c0, kSide);
  const bool stacked = c0 >= kSide;
  std::byte square[4 * kFractalBytes];
  for (int64_t column = 0; column < strips * c0; column += side) {
    for (int64_t row = 0; row < rows; row += side) {
      TurnSquare(Bits(dtype), square, kFractalBytes, window + (column / c0 * height + row) * kBlockBytes,
                 stacked ? kFractalBytes : height * kBlockBytes);
      for (int64_t i = 0; i < FractalsOfSquare(Bits(dtype)); ++i)
        grid.Put(to, column / kSide + (stacked ? i : 0), row / c0 + (stacked ? 0 : i), square + i * kFractalBytes);
    }
  }
}

void PutStrips(const Grid& grid, std::byte* to, const std::byte* window, int64_t height) {
  for (int64_t block = 0; block < grid.depth; ++block) {
    for (int64_t row = 0; row < grid.rows; ++row)
      grid.Put(to, row, block, window + (block * height + row * kSide) * kBlockBytes);
  }
}

// The rows or the columns that a 3D load takes. Its repeats lie side by side in the destination.
struct Stretch {
  int64_t count() const { return length * repeats; }
  int64_t operator[](int64_t i) const { return first + i / length * step + i % length; }
  int64_t end() const { return (*this)[count() - 1] + 1; }
  bool is_unbroken() const { return repeats == 1 || step == length; }

  int64_t first, length, repeats, step;
};

}  // namespace

void LoadOperand(Call call, const Operand& to, const Operand& from, int64_t height, int64_t lines, int64_t depth,
                 bool along_k) {
  Mover mover(call, to, from);
  const int64_t c0 = C0(from.dtype);
  const int64_t side = along_k ? kSide : std::max(c0, kSide);
  const int64_t rows = RoundUp(along_k ? lines : depth, side);
  const int64_t strips = along_k ? CeilDiv(depth, c0) : RoundUp(lines, side) / c0;
  Grid grid{CeilDiv(lines, kSide), CeilDiv(depth, c0), kFractalBytes, CeilDiv(lines, kSide) * kFractalBytes};
  if (to.space() == Space::kL0A && !mover.chip().newer_cube)
    grid = {grid.rows, grid.depth, grid.depth * kFractalBytes, kFractalBytes};
  if (!mover.Issue(Strided(grid.rows * grid.depth * kFractalBytes),
                   Strided(rows * kBlockBytes, {Along(strips, height * kBlockBytes)})))
    return;
  if (!along_k) return PutTurned(grid, mover.to, mover.from, height, rows, strips, from.dtype);
  PutStrips(grid, mover.to, mover.from, height);
}

void LoadFractals(Call call, const Operand& to, const Operand& from, const AscendC::LoadData2DParams& params) {
  Mover mover(call, to, from.Plus(params.startIndex * kFractalBytes));
  if (!IsLoad(mover, to, from)) return;
  const int64_t from_step = (params.addrMode != 0 ? -1 : 1) * params.srcStride * kFractalBytes;
  const int64_t to_step = (1 + params.dstGap) * kFractalBytes;
  if (!params.ifTranspose || from.in_gm) {
    Transfer transfer{kFractalBytes};
    transfer.AddAxis(params.repeatTimes, to_step, from_step);
    return mover.Run(transfer);
  }
  if (Bits(from.dtype) != 16) {
    return mover.Report(
        FaultKind::kParamRange,
        fmt::format("{}'s ifTranspose turns only 16-bit elements, and these are {}", call.api, Name(from.dtype)),
        "use LoadDataWithTranspose");
  }
  if (!mover.Issue(Strided(kFractalBytes, {Along(params.repeatTimes, to_step)}),
                   Strided(kFractalBytes, {Along(params.repeatTimes, from_step)})))
    return;
  for (int64_t i = 0; i < params.repeatTimes; ++i)
    TurnSquare(16, mover.to + i * to_step, 0, mover.from + i * from_step, 0);
}

void LoadWindow(Call call, const Operand& to, const Operand& from, const AscendC::LoadData2DParamsV2& params) {
  const int64_t from_step = params.srcStride * kFractalBytes;
  const int64_t to_step = params.dstStride * kFractalBytes;
  Mover mover(call, to, from.Plus(params.kStartPosition * std::abs(from_step) + params.mStartPosition * kFractalBytes));
  if (!IsLoad(mover, to, from)) return;
  mover.Require(mover.chip().newer_cube, "LoadData with LoadData2DParamsV2");
  if (!mover.InRange("mStep", params.mStep, 0, 255) || !mover.InRange("kStep", params.kStep, 0, 255)) return;
  if (!params.ifTranspose || from.in_gm) {
    Transfer transfer{params.mStep * kFractalBytes};
    transfer.AddAxis(params.kStep, to_step, from_step);
    return mover.Run(transfer);
  }
  const int bits = Bits(from.dtype);
  const int64_t c0 = C0(from.dtype);
  const int64_t side = std::max(c0, kSide);
  const int64_t rows = params.mStep * kSide;
  const int64_t columns = params.kStep * c0;
  if (rows % side != 0 || columns % side != 0) {
    return mover.Report(
        FaultKind::kParamRange,
        fmt::format("{} turns squares of {} by {} elements, but its window is {} by {}", call.api, side, side, rows,
                    columns),
        fmt::format("round {} up to a multiple of {}", bits == 32 ? "kStep" : "mStep", FractalsOfSquare(bits)));
  }
  const Region written = Strided(columns / kSide * kFractalBytes, {Along(rows / c0, to_step)});
  mover.CheckOverlap(written);
  if (!mover.Issue(written, Strided(params.mStep * kFractalBytes, {Along(params.kStep, from_step)}))) return;
  for (int64_t column = 0; column < columns; column += side) {
    for (int64_t row = 0; row < rows; row += side) {
      TurnSquare(bits, mover.to + row / c0 * to_step + column / kSide * kFractalBytes,
                 bits == 32 ? to_step : kFractalBytes, mover.from + column / c0 * from_step + row * kBlockBytes,
                 bits == 32 ? from_step : kFractalBytes);
    }
  }
}

Operand ScalesOf(const Operand& operand) {
  const Space space = operand.space() == Space::kL0A ? Space::kScalesA : Space::kScalesB;
  return {UbRef{BaseOf(space) + OffsetOf(operand.local.address) / 16}, DType::kF8E8M0};
}

Operand IndicesOf(const Operand& operand) {
  return {UbRef{BaseOf(Space::kIndices) + OffsetOf(operand.local.address) / 4}, DType::kU8};
}

void LoadSparse(Call call, const Operand& to, const Operand& from, const Operand& indices, int64_t first_fractal,
                int64_t fractals) {
  const Work work(call);
  if (!work.RunsOn(CoreKind::kCube)) return;
  work.RequireDType(from.dtype, DTypeSet(), DType::kS8);
  if (!work.IsIn("destination", to, {Space::kL0B}) || !work.IsIn("source", from, {Space::kL1}) ||
      !work.IsIn("indices", indices, {Space::kL1}))
    return;
  Mover(call, to, from.Plus(first_fractal * kFractalBytes)).Run(fractals * kFractalBytes);
  Mover(call, IndicesOf(to), indices.Plus(first_fractal * kFractalBytes / 4)).Run(fractals * kFractalBytes / 4);
}

void LoadScales(Call call, const Operand& operand, const Operand& from, const AscendC::LoadData2DMxParams& params) {
  const Operand to = ScalesOf(operand);
  Mover mover(call, to,
              from.Plus((int64_t{params.xStartPosition} * params.srcStride + params.yStartPosition) * kBlockBytes));
  Transfer transfer{params.yStep * kBlockBytes};
  transfer.AddAxis(params.xStep, params.dstStride * kBlockBytes, params.srcStride * kBlockBytes);
  mover.Run(transfer);
}

void LoadSquares(Call call, const Operand& to, const Operand& from, const AscendC::LoadData2dTransposeParams& params,
                 const uint16_t* source_gap) {
  const int bits = Bits(from.dtype);
  const int64_t fractals = FractalsOfSquare(bits);
  const int64_t unit = (source_gap != nullptr ? 1 : fractals) * kFractalBytes;
  Mover mover(call, to, from.Plus(params.startIndex * unit));
  if (!IsLoad(mover, to, from) || (mover.chip().newer_cube && !mover.IsIn("destination", to, {Space::kL0B}))) return;
  if (source_gap != nullptr && bits == 32)
    NotModelled("LoadDataWithTranspose of 32-bit elements with LoadData2dTransposeParamsV2", call.site);
  const int64_t from_step = (params.addrMode != 0 ? -1 : 1) * params.srcStride * unit;
  const int64_t to_step = (1 + params.dstGap) * kFractalBytes;
  const int64_t from_inner = (1 + (source_gap != nullptr ? *source_gap : 0)) * kFractalBytes;
  const int64_t to_inner = (1 + params.dstFracGap) * kFractalBytes;
  const Region written = Strided(kFractalBytes, {Along(fractals, to_inner), Along(params.repeatTimes, to_step)});
  mover.CheckOverlap(written);
  if (!mover.Issue(written,
                   Strided(kFractalBytes, {Along(fractals, from_inner), Along(params.repeatTimes, from_step)})))
    return;
  for (int64_t i = 0; i < params.repeatTimes; ++i)
    TurnSquare(bits, mover.to + i * to_step, to_inner, mover.from + i * from_step, from_inner);
}

void LoadUnfolded(Call call, const Operand& to, const Operand& from, const Unfolding& params) {
  const Work work(call);
  const CubeModes& modes = work.state.dma.cube;
  const AscendC::LoadDataRepeatParam repeat = modes.repeat;
  const Unfolded matrix(params, modes.images[params.fMatrixCtrl ? 1 : 0]);
  if (matrix.pixels() * matrix.taps() * params.channelSize == 0 || params.mExtension == 0 || params.kExtension == 0 ||
      repeat.repeatTime == 0 || !work.RunsOn(CoreKind::kCube))
    return;
  const int64_t c0 = C0(from.dtype);
  // An image of a few channels has one plane, whose pixels are smaller than a block.
  const int64_t channels = matrix.taps() > 1 ? std::min<int64_t>(params.channelSize, c0) : c0;
  if (matrix.taps() > 1 && (params.channelSize % channels != 0 || c0 % channels != 0 || channels < 2))
    NotModelled("a 3D load whose last plane of channels is narrower than the others", call.site);
  if (!work.InRange("kStartPt", params.kStartPt, 0, params.channelSize * matrix.taps() - 1) ||
      !work.InRange("mStartPt", params.mStartPt, 0, matrix.places_w * matrix.places_h - 1)) {
    return;
  }
  const int64_t pixel_bytes = channels * Bits(from.dtype) / 8;
  const int64_t plane_bytes = matrix.pixels() * pixel_bytes;
  const bool repeats_down = repeat.repeatMode == 0;
  const Stretch rows{params.mStartPt, params.mExtension, repeats_down ? repeat.repeatTime : 1,
                     repeat.repeatStride * kSide};
  // These count pixels: the taps of one plane, then those of the next.
  const Stretch taps{params.kStartPt / channels, CeilDiv(params.kExtension, channels),
                     repeats_down ? 1 : repeat.repeatTime, repeat.repeatStride * c0 / channels};
  const int64_t columns = (taps.count() - taps.length) * channels + params.kExtension;
  const int64_t end_tap = std::min(taps.end(), CeilDiv(params.channelSize, channels) * matrix.taps());
  const int64_t first_plane = taps.first / matrix.taps();
  const int64_t planes = (end_tap - 1) / matrix.taps() - first_plane + 1;
  const int64_t first_pixel = matrix.is_plain() ? rows.first : 0;
  const int64_t pixels = (matrix.is_plain() ? std::min(rows.end(), matrix.pixels()) : matrix.pixels()) - first_pixel;
  Region read = Strided(pixels * pixel_bytes, {Along(planes, plane_bytes)});
  Operand source = from.Plus(first_plane * plane_bytes + first_pixel * pixel_bytes);
  const int64_t start = OffsetOf(source.local.address);
  const bool wraps = modes.boundary_bytes != 0 && start + ExtentOf(read).high > modes.boundary_bytes;
  if (wraps) {
    read = Strided(modes.boundary_bytes);
    source = {UbRef{BaseOf(from.space())}, from.dtype};
  }

  Mover mover(call, to.Plus(work.chip().newer_cube ? modes.first_fractal * kFractalBytes : 0), source);
  if (!IsLoad(mover, to, from)) return;
  const bool turns = params.enTranspose || to.space() == Space::kL0B;
  Grid grid{CeilDiv(turns ? columns : rows.count(), kSide), CeilDiv(turns ? rows.count() : columns, c0), kFractalBytes,
            0};
  grid.depth_step = (mover.chip().newer_cube && repeat.dstStride != 0 ? repeat.dstStride : grid.rows) * kFractalBytes;
  if (to.space() == Space::kL0A && !mover.chip().newer_cube) {
    if (turns && c0 < kSide) grid.depth = RoundUp(grid.depth, 2);
    grid = {grid.rows, grid.depth, grid.depth * kFractalBytes, kFractalBytes};
  }
  if (!mover.Issue(grid.Bytes(), read)) return;

  const int64_t side = turns ? std::max(c0, kSide) : 1;
  const int64_t height = RoundUp(rows.count(), std::max(side, kSide));
  const int64_t strips = CeilDiv(RoundUp(columns, side), c0);
  const auto put = [&](const std::byte* window, int64_t pitch) {
    turns ? PutTurned(grid, mover.to, window, pitch, height, strips, from.dtype)
          : PutStrips(grid, mover.to, window, pitch);
  };
  const bool is_in_runs = matrix.is_plain() && !wraps && rows.is_unbroken();
  if (is_in_runs && taps.is_unbroken() && pixels == height && planes == strips) return put(mover.from, matrix.pixels());

  std::vector<std::byte>& window = mover.state.work.scratch[0];
  window.resize(height * strips * kBlockBytes);
  lanes::Fill(Bytes(from.dtype), window.data(), &modes.pad_bits, window.size() / Bytes(from.dtype));
  for (int64_t i = 0; i < taps.count(); ++i) {
    if (taps[i] >= end_tap) continue;
    std::byte* const column = &window[i * channels / c0 * height * kBlockBytes + i * pixel_bytes % kBlockBytes];
    const int64_t plane = (taps[i] / matrix.taps() - first_plane) * plane_bytes;
    if (is_in_runs) std::memcpy(column, mover.from + plane, pixels * kBlockBytes);
    for (int64_t row = 0; !is_in_runs && row < rows.count(); ++row) {
      const int64_t pixel = matrix.PixelOf(rows[row], taps[i]);
      const int64_t at = plane + (pixel - first_pixel) * pixel_bytes;
      if (pixel >= 0)
        std::memcpy(column + row * kBlockBytes, mover.from + (wraps ? (start + at) % modes.boundary_bytes : at),
                    pixel_bytes);
    }
  }
  put(window.data(), height);
}

void LoadUnfolded(Call call, const Operand& to, const Operand& from, const AscendC::LoadData3DParamsV2Pro& params) {
  const auto window = std::bit_cast<std::array<uint16_t, 4>>(params.extConfig);
  const auto filter = std::bit_cast<std::array<uint8_t, 8>>(params.filterConfig);
  LoadUnfolded(call, to, from,
               Unfolding{{},
                         0,
                         0,
                         params.channelSize,
                         window[0],
                         window[1],
                         window[2],
                         window[3],
                         filter[0],
                         filter[1],
                         filter[2],
                         filter[3],
                         filter[4],
                         filter[5],
                         params.enTranspose,
                         params.enSmallK,
                         params.filterSizeW,
                         params.filterSizeH,
                         params.fMatrixCtrl});
}

}  // namespace aicsim::isa::cube
