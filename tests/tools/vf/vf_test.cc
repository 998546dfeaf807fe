// The vector unit's timing rules, its accuracy, and the reading of listings.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <map>

#include "isa/record/error.h"
#include "sim/io/file.h"
#include "sim/io/spelling.h"
#include "sim/vector/assess.h"
#include "tools/vf/report.h"
#include "tools/vf/score.h"

namespace aicsim::vf {
namespace {

using ::testing::HasSubstr;

const sim::Chip& Chip() {
  static const sim::Chip kChip = sim::Chip::Load("ascend950");
  return kChip;
}
int64_t Figure(const std::string& key) { return Chip().Integer("vector." + key, 0, 1000); }

std::string Op(std::string_view op, std::string_view dst, std::string_view src = "", std::string_view more = "") {
  const auto list = [](std::string_view names) {
    return names.empty() ? "" : '"' + Join(Split(names, ' '), "\",\"") + '"';
  };
  return fmt::format(R"({{"op":"{}","dst":[{}],"src":[{}]{}{}}})", op, list(dst), list(src), more.empty() ? "" : ",",
                     more);
}
std::string Load(std::string_view dst, int at, int step = 0) {
  return Op("VLD", dst, "", fmt::format(R"("off":{}{})", at, step == 0 ? "" : fmt::format(R"(,"step":[{}])", step)));
}
std::string Store(std::string_view src, int at) { return Op("VST", "", src, fmt::format(R"("off":{})", at)); }
std::string Barrier(std::string_view kind) { return fmt::format(R"({{"op":"MEMBAR","kind":"{}"}})", kind); }
std::string Loop(int64_t trips, const std::vector<std::string>& body) {
  return fmt::format(R"({{"loop":{},"body":[{}]}})", trips, Join(body));
}

std::string CaseText(const std::vector<std::string>& nodes, std::string_view more = "") {
  return fmt::format(R"({{"name":"t","dtype":"f32",{}"program":[{}]}})", more, Join(nodes));
}
Case Time(const std::vector<std::string>& nodes, const sim::Chip& chip = Chip()) {
  return TimeListing(chip, CaseText(nodes), "t.json").cases.front();
}
std::vector<sim::VectorEvent> Events(const std::vector<std::string>& nodes) { return Time(nodes).cost.Events(1000); }
double CyclesPerTrip(const std::vector<std::string>& body, const sim::Chip& chip = Chip()) {
  return static_cast<double>(Time({Loop(400, body)}, chip).Cycles() - Time({Loop(200, body)}, chip).Cycles()) / 200;
}

TEST(Rules, LoadAddStoreTakes53Cycles) {
  const std::vector<std::string> program = {Load("v0", 0), Op("VADDS", "v0", "v0"), Store("v0", 512)};
  const std::vector<sim::VectorEvent> events = Events(program);
  EXPECT_EQ(events[0].start, 21);
  EXPECT_EQ(events[1].start, 27);
  EXPECT_EQ(events[2].start, 32);
  EXPECT_EQ(events[2].done, 41);
  EXPECT_EQ(Time(program).Cycles(), 53);
}

TEST(Rules, ChainsAdvanceByTheForwardingDistance) {
  for (const auto& [op, cycles] :
       std::map<std::string, int>{{"VMAX", 2}, {"VADD", 3}, {"VMUL", 4}, {"VEXP", 13}, {"VDIV", 14}}) {
    EXPECT_EQ(CyclesPerTrip({Op(op, "v0", "v0")}), cycles) << op;
  }
}

TEST(Rules, IndependentWorkRunsAtTheRateOfItsUnit) {
  EXPECT_EQ(CyclesPerTrip({Op("VADD", "v0"), Op("VADD", "v0")}), 1);
  EXPECT_EQ(CyclesPerTrip({Op("VEXP", "v0")}), 2);
  EXPECT_EQ(CyclesPerTrip({Op("VPACK", "v0"), Op("VPACK", "v1")}), 2);
}

TEST(Rules, APortCompletesOneVectorACycle) {
  const std::vector<sim::VectorEvent> events = Events({Op("VCPADD", "v0"), Op("VPACK", "v1")});  // Latencies 12 and 11.
  EXPECT_EQ(events[1].start, events[0].start + 2);
}

TEST(Rules, ChangingSpecialFunctionCostsExtra) {
  const std::vector<sim::VectorEvent> events = Events({Op("VEXP", "v0"), Op("VEXP", "v1"), Op("VDIV", "v2")});
  EXPECT_EQ(events[2].start, events[0].start + Figure("pairs.exp_32.div_32"));
}

TEST(Rules, FewerPhysicalRegistersNarrowTheWindow) {
  std::vector<std::string> body = {Load("v0", 0)};
  body.resize(30, Op("VMULS", "v0", "v0"));
  EXPECT_GT(CyclesPerTrip(body, Chip().With("vector.registers.vector_physical", 34)), 1.4 * CyclesPerTrip(body));
}

TEST(Rules, TwoLoadsShareACycleOnlyInOppositeBanks) {
  EXPECT_EQ(CyclesPerTrip({Load("v0", 0, 512), Load("v1", 256, 512)}), 1);
  EXPECT_EQ(CyclesPerTrip({Load("v0", 0, 512), Load("v1", 1024, 512)}), 2);
  EXPECT_EQ(CyclesPerTrip({Load("v0", 0, 512), Load("v1", 0, 512)}), 1) << "reads of one address merge";
}

TEST(Rules, BlocksInOneBankGroupAreWrittenOneACycle) {
  const auto strided = [](int bytes) { return Op("VSSTB", "", "v0", fmt::format(R"("block_stride":{})", bytes)); };
  EXPECT_EQ(CyclesPerTrip({strided(32)}), 1);
  EXPECT_EQ(CyclesPerTrip({strided(64)}), 2);
  EXPECT_EQ(CyclesPerTrip({strided(256)}), 8);
}

TEST(Rules, AStridedLoadThatCollidesHoldsUpStores) {
  const std::string load = Op("VSLDB", "v0", "", R"("block_stride":256)");
  const std::string store = Op("VSSTB", "", "v1", R"("off":32,"block_stride":256)");
  EXPECT_GT(CyclesPerTrip({load, store}), 1.5 * std::max(CyclesPerTrip({load}), CyclesPerTrip({store})));
}

TEST(Rules, ABarrierHoldsLoadsUntilStoresAreDoneButNotCompute) {
  const std::vector<sim::VectorEvent> events =
      Events({Op("VEXP", "v0"), Store("v0", 0), Barrier("VST_VLD"), Load("v1", 0), Op("VADD", "v2")});
  EXPECT_GT(events[3].start, events[1].done);
  EXPECT_LT(events[4].start, events[1].start);
  EXPECT_EQ(CyclesPerTrip({Barrier("VST_VST"), Store("v0", 0)}), 12);
  EXPECT_EQ(CyclesPerTrip({Barrier("VST_VLD"), Load("v0", 0)}), 11);
}

TEST(Rules, ReenteringALoopCostsAFewCycles) {
  const std::string add = Op("VADD", "v0");
  EXPECT_EQ(CyclesPerTrip({add, Loop(10, {add})}), 9 + Figure("loop.reentry_cycles"));
}

TEST(Rules, LoopsInSeriesEachPayForTheirEntry) {
  const std::string add = Op("VADD", "v0");
  const double alone = CyclesPerTrip({add, Loop(2, {add})});
  EXPECT_EQ(alone, Figure("loop.least_run_cycles"));
  EXPECT_EQ(CyclesPerTrip({add, Loop(2, {add}), Loop(2, {add})}), 2 * alone);
}

TEST(Rules, UnpackingATailMaskHoldsTheNextTrip) {
  EXPECT_EQ(CyclesPerTrip({Op("PLT", "p0"), Op("PUNPACK", "p1", "p0")}), Figure("compute.permute.pack.latency_cycles"));
  EXPECT_LE(CyclesPerTrip({Op("PLT", "p0"), Op("PUNPACK", "p1", "p2")}), 2);
}

TEST(Rules, SpecialFunctionsTakeThePortsInProgramOrder) {
  for (const sim::VectorEvent& event : Events({Loop(8, {Op("VSQRT", "v1", "v0"), Op("VDIV", "v2", "v1")})})) {
    EXPECT_EQ(event.unit, event.text.starts_with("VSQRT") ? "port 0" : "port 1");
  }
}

TEST(Rules, UnalignedStateIsNotRenamed) {
  const std::string load = Op("VLDUS", "v0", "u0");
  const int64_t pair = 1 + Figure("load.load.vector.latency_cycles") + Figure("registers.unaligned_reuse_cycles");
  EXPECT_EQ(CyclesPerTrip({load}), 1);
  EXPECT_EQ(CyclesPerTrip({Op("VLDAS", "u0"), load}), pair);
  EXPECT_EQ(CyclesPerTrip({Op("VSTUS", "u0", "v0 u0")}), 1);
  EXPECT_EQ(CyclesPerTrip({Op("VSTUS", "u0", "v0 u0"), Op("VSTAS", "", "u0")}), pair);
}

TEST(Rules, ABarrierOnAllAccessesIsQuickAfterAStore) {
  const auto cycles = [](std::string_view kind) {
    return CyclesPerTrip({Load("v0", 0), Store("v0", 0), Barrier(kind)});
  };
  EXPECT_EQ(cycles("VV_ALL"), cycles("VST_VLD"));
  EXPECT_EQ(CyclesPerTrip({Barrier("VV_ALL"), Store("v0", 0)}), CyclesPerTrip({Barrier("VST_VST"), Store("v0", 0)}));
}

TEST(Rules, QueuedLaunchesOverlap) {
  const auto cycles = [](std::string_view keys) {
    return TimeListing(Chip(), CaseText({Store("v0", 0)}, keys), "t.json").cases.front().Cycles();
  };
  const int64_t queued = cycles("") - Figure("function.overlap_cycles");
  EXPECT_EQ(cycles(R"("span":"back_to_back",)"), queued);
  EXPECT_EQ(cycles(R"("span":"sum_of_launches","launches":3,)"), cycles("") + 2 * queued);
}

TEST(Instructions, HaveTheirPublishedTiming) {
  const std::vector<std::string> lines = Split(ReadFile("tests/data/vector-timing.csv"), '\n');
  ASSERT_GT(lines.size(), 300);
  std::vector<std::string> cases;
  for (size_t line = 2; line + 1 < lines.size(); ++line) {
    const std::vector<std::string> row = Split(lines[line], ',');
    // The row for block-strided stores holds for a stride of two blocks.
    const std::string keys = fmt::format(R"("dtype":"{}"{})", row[1], row[0] == "VSSTB" ? R"(,"block_stride":64)" : "");
    cases.push_back(CaseText({Op(row[0], "", "", keys)}));
  }
  const Listing listing = TimeListing(Chip(), "[" + Join(cases) + "]", "t.json");
  for (size_t index = 0; index < cases.size(); ++index) {
    SCOPED_TRACE(lines[index + 2]);
    const std::vector<std::string> row = Split(lines[index + 2], ',');
    const sim::vector::Function& function = *listing.cases[index].cost.function;
    const sim::vector::TimingClass& timing = function.spec->classes[function.program.front().opcode.timing_class];
    const sim::VectorEvent event = listing.cases[index].cost.Events(1).front();
    EXPECT_EQ(event.done - event.start, row[0] == "VSTAS" ? 9 : std::stoi(row[2]));  // Published as "8 or 9".
    EXPECT_EQ(timing.interval_cycles, row[0] == "VSSTB" ? 1 : std::stoi(row[3]));
    EXPECT_EQ(timing.ports, std::stoi(row[4]));
  }
}

TEST(Accuracy, EveryFamilyIsClose) {
  const std::vector<Listing> families = TimeFolder(Chip(), "tests/data/vf");
  ASSERT_EQ(families.size(), 13);
  EXPECT_LE(ScoreOf(families).mean_percent, 1.5);
  for (const Listing& family : families) {
    EXPECT_LE(ScoreOf(family).mean_percent, 3.6) << family.family;
    EXPECT_LE(ScoreOf(family).worst_percent, 12) << family.family;
  }
}

TEST(Accuracy, LeavingOneOutFitsOnlyToTheOthers) {
  const auto family = [](int reference) {
    const std::string keys = fmt::format(R"("span":"back_to_back","reference_cycles":{},)", reference);
    return TimeListing(Chip(), CaseText({Store("v0", 0)}, keys), "t.json");
  };
  const int64_t cycles = family(1).cases.front().Cycles();
  const std::vector<Listing> unseen = LeaveOneOut(Chip(), std::vector{family(cycles), family(cycles + 1)});
  EXPECT_EQ(unseen[0].cases.front().Cycles(), cycles + 1);
  EXPECT_EQ(unseen[1].cases.front().Cycles(), cycles);
}

TEST(Listings, BadInputNamesItsPlaceAndCause) {
  const std::string add = Op("VADD", "v0");
  const std::vector<std::pair<std::string, std::string>> kBad = {
      {R"({"cases": [)", "t.json: not valid JSON"},
      {R"({"cases": []})", "has no cases"},
      {R"({"format": 2, "cases": []})", "\"format\": 1"},
      {R"({"cases": [{"name": "a", "dtype": "f32"}]})", "a: needs \"program\""},
      {CaseText({add, Op("VADDD", "v0")}), "t.program[1]: unknown instruction \"VADDD\"; the nearest is VADD"},
      {CaseText({Op("VADD", "x0")}), "dst[0]: a register's name starts with v"},
      {CaseText({Op("VADD", "v0", "", R"("dtype":"f33")")}), "unknown type \"f33\""},
      {CaseText({Op("VLD", "v0", "", R"("steps":[1])")}), "the nearest is \"step\""},
      {CaseText({Load("v0", 0, 256)}), "has 1 step inside 0 loops"},
      {CaseText({Load("v0", -32)}), "reaches the address -32"},
      {CaseText({Barrier("ALL")}), "is not one of VST_VLD"},
      {CaseText({Loop(-1, {add})}), "whole number from 0"},
      {CaseText({Loop(65535, {Loop(65535, {add})})}), "may execute 33,554,432 instructions"},
      {CaseText({Loop(2, {Loop(2, {Loop(2, {Loop(2, {Loop(2, {add})})})})})}), "hardware loops nest 4 deep"},
      {CaseText({R"({"repeat":1000,"body":[{"repeat":1000,"body":[)" + add + "]}]}"}), "may hold 524,288 nodes"},
      {CaseText({add}, R"("span":"queued",)"), "is not one of isolated"}};
  for (const auto& [text, message] : kBad) {
    EXPECT_THAT([&] { TimeListing(Chip(), text, "t.json"); }, ::testing::ThrowsMessage<InputError>(HasSubstr(message)));
  }
  EXPECT_THAT([&] { Time({add}, sim::Chip::Load("ascend910b")); },
              ::testing::ThrowsMessage<InputError>(HasSubstr("no register-based vector unit")));
}

TEST(Listings, AreReportedAsTextAndJson) {
  const Listing listing = TimeListing(Chip(), ReadFile("tests/data/vf/axpy.json"), "axpy.json", {"axpy_plain"});
  const Case& test = listing.cases.at(0);
  EXPECT_EQ(test.cost.instructions, 1830);
  EXPECT_THAT(Table({&listing, 1}), ::testing::ContainsRegex("axpy_plain +6.. +621 .* bank conflicts"));
  EXPECT_THAT(Advice(test), HasSubstr("moved up by 256 bytes"));
  EXPECT_THAT(PipelineView(test, 2), ::testing::ContainsRegex("load 0 +VLD v0 +21 +23 +32 +D.eeeeeeeeeE"));
  EXPECT_THAT(ToJson({&listing, 1}), HasSubstr(fmt::format("\"cycles\": {}", test.Cycles())));
}

}  // namespace
}  // namespace aicsim::vf
