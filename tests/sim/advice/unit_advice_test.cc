// Each piece of advice for threads and for the cube is applied to a real kernel, and must have foretold its time.
#include <gmock/gmock.h>

#include <algorithm>
#include <vector>

#include "sim/io/file.h"
#include "sim/io/spelling.h"
#include "sim/launch/device.h"
#include "tests/sim/advice/unit_kernels.h"

namespace aicsim::testing::units {
namespace {

using ::testing::HasSubstr;
using Work = ThreadDesign::Work;

template <class Design>
sim::LaunchProfile Profiled(const Design& design) {
  sim::Device device({.threads = 1, .check = false, .explain = true, .l2 = sim::L2Start::kWarm});
  std::vector<float> x(1 << 20), z(x.size());
  for (std::vector<float>* tensor : {&x, &z}) device.memory().Map(tensor->data(), x.size() * sizeof(float), "t");
  if constexpr (std::is_same_v<Design, ThreadDesign>) {
    return device.Launch({.blocks = design.blocks, .body = [&] { ThreadKernel(design, x.data(), z.data()); }});
  } else {
    return device.Launch({.body = [&] { ProductKernel(design, x.data(), z.data()); }, .group = {1, 0}});
  }
}

// The advice's text has `words`, and its line `code`.
template <class Design>
void ExpectForetold(const Design& flawed, const Design& mended, const std::string& kind, const std::string& words,
                    const std::string& code) {
  const sim::LaunchProfile before = Profiled(flawed);
  const auto advice = std::ranges::find_if(before.advice, [&](const sim::Advice& one) {
    return one.kind == kind && one.text.find(words) != std::string::npos;
  });
  ASSERT_NE(advice, before.advice.end()) << "no " << kind
                                         << (before.advice.empty() ? "" : ": " + before.advice[0].text);
  EXPECT_THAT(Split(ReadFile("tests/sim/advice/unit_kernels.asc"), '\n').at(advice->where.line - 1), HasSubstr(code));
  const double after = Profiled(mended).task_us;
  EXPECT_LT(after, 0.9 * before.task_us);
  EXPECT_NEAR(after, advice->task_us, 0.2 * advice->task_us) << advice->text << " It took " << before.task_us;
}

void ExpectMended(ThreadDesign design, const std::string& kind, const std::string& words, const std::string& code) {
  ThreadDesign flawed = design;
  flawed.is_flawed = true;
  ExpectForetold(flawed, design, kind, words, code);
  EXPECT_EQ(std::ranges::count(Profiled(design).advice, kind, &sim::Advice::kind), 0);
}

TEST(ThreadAdvice, ScatteredAccesses) { ExpectMended({}, "scattered-access", "32.0 sectors", "The store"); }

TEST(ThreadAdvice, SubbankConflicts) {
  ExpectMended({.work = Work::kReadUb, .blocks = 1}, "subbank-conflict", "32.0 passes", "The column");
}

TEST(ThreadAdvice, ContendedAtomics) {
  ExpectMended({.work = Work::kCountInGm, .blocks = 8}, "contended-atomics", "sectors of GM", "asc_atomic_add(z");
  ExpectMended({.work = Work::kCountInUb, .blocks = 1}, "contended-atomics", "32.0 passes", "asc_atomic_add(&counters");
}

TEST(ThreadAdvice, Divergence) {
  ExpectMended({.work = Work::kUnevenLoops, .blocks = 1}, "divergence", "Only 8.0", "The loop");
}

TEST(ThreadAdvice, TheGridsSize) {
  ExpectForetold<ThreadDesign>({.blocks = 1024}, {}, "fewer-blocks", "only 64", "CopyOrScatter");
  ExpectForetold<ThreadDesign>({.blocks = 4, .elements = 1 << 16}, {.elements = 1 << 16}, "more-cores",
                               "64 blocks of 1024", "CopyOrScatter");
  ExpectForetold<ThreadDesign>({.threads = 128}, {}, "more-threads", "1024 threads", "CopyOrScatter");
}

TEST(ThreadAdvice, NoneForAPlainCopy) { EXPECT_THAT(Profiled(ThreadDesign{}).advice, ::testing::IsEmpty()); }

TEST(CubeAdvice, SingleBuffers) {
  ExpectForetold<ProductDesign>({.l1_buffers = 1}, {}, "second-buffer", "in L1", "in_l1.AllocTensor");
  ExpectForetold<ProductDesign>({.l0_buffers = 1}, {}, "second-buffer", "in L0A and L0B", "left.AllocTensor");
  ExpectForetold<ProductDesign>({.side = 512, .depth = 256}, {.side = 512, .depth = 256, .sum_buffers = 2},
                                "second-buffer", "in L0C", "in_l0c.AllocTensor");
}

TEST(CubeAdvice, ShortRows) {
  ExpectForetold<ProductDesign>({.chunk = 64, .l1_buffers = 4}, {}, "longer-rows", "rows of 128 bytes", "DataCopy");
}

TEST(CubeAdvice, AStarvedCube) {
  ExpectForetold<ProductDesign>({.side = 256, .tile = 64, .step = 128, .l1_buffers = 4},
                                {.side = 256, .step = 128, .l1_buffers = 3}, "starved-cube", "each byte 4.0 times",
                                "DataCopy");
}

}  // namespace
}  // namespace aicsim::testing::units
