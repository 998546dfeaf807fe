// A sweep on the 950 is one vector function, which keeps its values in registers. Before it, another may work out
// what has one value for each row, with a row in each lane.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "tools/fuse/code_text.h"
#include "tools/fuse/tile_code.h"

namespace aicsim::fuse {
namespace {

using Homes = std::map<NodeId, std::string>;

// Of a vector, for the steps alone: up to two instructions start in a cycle, and slow ones also hold their unit.
double CyclesOf(const Graph& values, const std::vector<NodeId>& steps) {
  double issue = 0;
  double slow = 0;
  for (const NodeId id : steps) {
    const double cycles = values[id].op->cycles;
    const bool is_sequence = values[id].Has(Operator::kWorksWider);
    issue += is_sequence ? cycles : cycles < 2 ? 0.55 : 1.2;
    slow += is_sequence || cycles < 2 ? 0 : cycles;
  }
  return std::max(issue, slow);
}

class VectorFunction {
 public:
  // With `by_lanes`, a row is a lane. With a `packed_pitch`, rows lie that far apart and so share a vector.
  VectorFunction(const Stage& stage, const Homes& known, Homes results, bool by_lanes, int packed_pitch = 0)
      : stage_(stage),
        values_(stage.values),
        results_(std::move(results)),
        by_lanes_(by_lanes),
        packed_pitch_(packed_pitch),
        code_(stage.values) {
    std::vector<NodeId> targets;
    for (const auto& [id, home] : results_) targets.push_back(id);
    const std::vector<NodeId> cone = stage.Cone(targets, known);
    lanes_ = RegisterCode::LanesFor(values_, cone);
    for (const NodeId id : cone) {
      if (known.contains(id)) {
        sources_[id] = known.at(id);
      } else if (values_[id].Has(Operator::kReduces)) {
        reductions_.push_back(id);
      } else if (values_[id].op != nullptr) {
        steps_.push_back(id);
      } else if (!values_[id].formula.empty()) {
        scalars_.push_back(id);
      }
    }
    along_ = !reductions_.empty() && stage.reduces_along();
    // A trip is one chain of steps, and a sum one through all the trips, unless others run beside it.
    const bool has_held_steps = std::ranges::any_of(steps_, [&](NodeId id) { return SpanOf(id) == rows::kPerColumn; });
    const bool is_long = stage.given_columns >= 4 * lanes_ && !by_lanes;
    by_rows_ = along_ || (is_long && reductions_.empty() && !has_held_steps);
    ways_ = !by_rows_ || !is_long                                       ? 1
            : stage.given_columns >= 16 * lanes_ && steps_.size() <= 16 ? 4
            : steps_.size() <= 48                                       ? 2
                                                                        : 1;
    for (const NodeId id : cone) Write(id);
    // Only the end of a row needs a mask, which would take much of the time of a short loop.
    if (ways_ > 1 && (along_ || ways_ == 4)) {
      is_tail_ = false;
      for (const NodeId id : cone) {
        if (DepthOf(id) == kInner || values_[id].Has(Operator::kReduces)) Write(id);
      }
    }
  }

  std::string Definition(const std::string& name) {
    std::vector<std::string> parameters;
    for (const Homes* homes : {&results_, &sources_}) {
      for (const auto& [id, home] : *homes)
        parameters.push_back(fmt::format("__ubuf__ {}* {}", TypeName(values_[id].dtype), Pointer(id)));
    }
    for (const NodeId id : scalars_)
      parameters.push_back(fmt::format("{} {}", TypeName(values_[id].dtype), values_[id].name));
    if (HasRows()) parameters.insert(parameters.end(), {"uint16_t rows", "uint32_t pitch"});
    parameters.emplace_back(by_lanes_ ? "uint32_t rows" : "uint32_t columns");

    std::string fills = packed_pitch_ > 0 ? fmt::format("PackedRows<{}> packed(all);\n", packed_pitch_) : "";
    for (const NodeId id : code_.constants()) {
      code_.Declare(id);
      fills += fmt::format("Reg::Duplicate({}, {});\n", code_.NameOf(id), LiteralOf(values_[id]));
    }
    const std::string body = "MaskReg all = Reg::CreateMask<uint8_t>();\n" + fills + text_[kOnce] + Loops();
    return Wrapped(fmt::format("__simd_vf__ inline void {}(", name), parameters, ") {") + code_.Declarations(2) +
           Indented(body) + "}\n\n";
  }

  std::string CallOf(const std::string& name) const {
    std::vector<std::string> arguments;
    for (const Homes* homes : {&results_, &sources_}) {
      for (const auto& [id, home] : *homes) arguments.push_back(fmt::format("Address({})", home));
    }
    for (const NodeId id : scalars_) arguments.push_back("tiling." + values_[id].name);
    if (HasRows()) arguments.insert(arguments.end(), {"tile.rows()", "tile.pitch()"});
    arguments.emplace_back(by_lanes_ ? "tile.rows()" : "tile.columns()");
    return Wrapped(name + "(", arguments, ");");
  }

  bool CanPackRows() const {
    const auto fits = [&](const auto& home) {
      const Node& node = values_[home.first];
      return SpanOf(home.first) == rows::kPerRow ? Bytes(node.dtype) == 4 : Bytes(node.dtype) <= 4;
    };
    const auto is_stored = [&](const auto& home) {
      return SpanOf(home.first) == rows::kWhole || (along_ && values_[home.first].Has(Operator::kReduces));
    };
    return !by_lanes_ && lanes_ == 64 && std::ranges::all_of(sources_, fits) && std::ranges::all_of(results_, fits) &&
           std::ranges::all_of(results_, is_stored);
  }

  void AddCost(rows::Phase& phase) const {
    std::vector<NodeId> inner;
    std::ranges::copy_if(steps_, std::back_inserter(inner), [&](NodeId id) { return DepthOf(id) == kInner; });
    const auto reductions = static_cast<double>(reductions_.size());
    const double cycles = std::max({CyclesOf(values_, inner) + reductions / 2 + (text_[kUnmasked].empty() ? 0.5 : 0),
                                    static_cast<double>(sources_.size()) / 2, static_cast<double>(results_.size()),
                                    reductions > 0 ? 3.0 / ways_ : 0});
    phase.tile_cycles += by_lanes_ ? 60 + 10 * static_cast<double>(steps_.size()) : 70;
    phase.row_cycles += along_ ? 30 : by_rows_ ? 5 : 0;
    phase.vector_cycles += by_lanes_ ? 0 : 1.15 * cycles * 64 / lanes_;
  }

 private:
  enum Depth : uint8_t { kOnce, kOuter, kInner, kAfterInner, kUnmasked };

  bool HasRows() const { return !text_[kInner].empty(); }
  std::string Pointer(NodeId id) const {
    return NameOf(values_, id, "_ub") +
           (values_[id].name.empty() && !NameOf(values_, id, "_ub").ends_with("_ub") ? "_ub" : "");
  }
  rows::Span SpanOf(NodeId id) const {
    return by_lanes_ && stage_.spans[id] == rows::kPerRow ? rows::kPerColumn : stage_.spans[id];
  }
  Depth DepthOf(NodeId id) const {
    if (packed_pitch_ > 0) return SpanOf(id) <= rows::kPerColumn ? kOnce : kInner;
    return SpanOf(id) == rows::kScalar                                   ? kOnce
           : SpanOf(id) == (by_rows_ ? rows::kPerRow : rows::kPerColumn) ? kOuter
                                                                         : kInner;
  }
  std::string AddressOf(NodeId id) const {
    if (packed_pitch_ > 0) return Pointer(id) + (SpanOf(id) == rows::kWhole ? " + trip * 64" : "");
    constexpr std::array kOffsets = {"", " + column", " + row", " + row * pitch + column"};
    return Pointer(id) + kOffsets[SpanOf(id)];
  }

  // Whether its own instruction can give the lanes past the end of a row the identity of all that reduce it.
  bool ClearsItsTail(NodeId id) const {
    const Node& node = values_[id];
    if (!along_ || sources_.contains(id) || DepthOf(id) != kInner || node.dtype != DType::kF32) return false;
    if (!node.Has(Operator::kZeroes) && !node.Is("cast")) return false;
    return std::ranges::any_of(reductions_,
                               [&](NodeId total) { return values_[total].operands[0] == id && TakesZeros(total); });
  }
  bool TakesZeros(NodeId total) const {
    return values_[total].Is("reduce_sum") ||
           (values_[total].Is("reduce_max") && values_[values_[total].operands[0]].Is("abs"));
  }

  // Whether it is a product that only a sum takes, and so is part of that sum's multiply-add.
  bool IsSummedProduct(NodeId id) const {
    const auto takes_it = [&](NodeId user) { return std::ranges::count(values_[user].operands, id) > 0; };
    const Node& node = values_[id];
    return !is_tail_ && node.Is("multiply") && node.dtype == DType::kF32 && DepthOf(id) == kInner &&
           !sources_.contains(id) && !results_.contains(id) && std::ranges::none_of(steps_, takes_it) &&
           std::ranges::all_of(reductions_,
                               [&](NodeId total) { return !takes_it(total) || values_[total].Is("reduce_sum"); });
  }

  void Write(NodeId id) {
    const Node& node = values_[id];
    if (node.constant || IsSummedProduct(id)) return;
    if (std::ranges::count(reductions_, id) > 0) return is_tail_ ? WriteReduction(id) : WriteUnmaskedReduction(id);
    if (!is_tail_ && DepthOf(id) != kInner) return;
    std::string& text = text_[is_tail_ ? DepthOf(id) : kUnmasked];
    const char* mask = is_tail_ ? "valid" : "all";
    if (sources_.contains(id) || (code_.IsMask(id) && results_.contains(id)))
      code_.Declare(node.dtype, code_.PortOf(id));
    if (sources_.contains(id) && packed_pitch_ > 0 && SpanOf(id) == rows::kPerRow) {
      text += fmt::format("packed.LoadRows({}, {}, trip, valid);\n", code_.PortOf(id), Pointer(id));
      return;
    }
    if (sources_.contains(id)) {
      text += fmt::format("Load{}<{}>({}, {});\n", (SpanOf(id) & rows::kPerColumn) != 0 ? "Lanes" : "One", lanes_,
                          code_.PortOf(id), AddressOf(id));
      if (packed_pitch_ > 0 && SpanOf(id) == rows::kPerColumn)
        text += fmt::format("packed.Repeat({});\n", code_.PortOf(id));
      text += code_.AfterLoad(id);
      return;
    }
    code_.Declare(id);
    text += code_.Statement(id, ClearsItsTail(id) ? mask : "all");
    if (!results_.contains(id)) return;
    text += code_.BeforeStore(id) +
            fmt::format("StoreLanes<{}>({}, {}, {});\n", lanes_, AddressOf(id), code_.PortOf(id), mask);
  }

  static const char* FoldName(const Node& reduction) {
    return reduction.Is("reduce_sum") ? "Add" : reduction.Is("reduce_max") ? "Max" : "Min";
  }

  void WriteUnmaskedReduction(NodeId id) {
    const NodeId term = values_[id].operands[0];
    const std::string total = code_.NameOf(id) + "[way]";
    text_[kUnmasked] +=
        IsSummedProduct(term)
            ? fmt::format("Reg::MulAddDst({}, {}, {}, all);\n", total, code_.RegisterOf(values_[term].operands[0]),
                          code_.RegisterOf(values_[term].operands[1]))
            : fmt::format("Reg::{0}({1}, {1}, {2}, all);\n", FoldName(values_[id]), total, code_.RegisterOf(term));
  }

  void WriteReduction(NodeId id) {
    const Node& node = values_[id];
    const std::string name = code_.NameOf(id);
    const bool is_sum = node.Is("reduce_sum");
    const bool is_max = node.Is("reduce_max");
    const int64_t highest = Bytes(node.dtype) == 8 ? INT64_MAX : INT32_MAX;
    const std::string identity = LiteralOf({.dtype = node.dtype,
                                            .constant = is_sum   ? Element{}
                                                        : is_max ? Element{-INFINITY, 0, ~highest}
                                                                 : Element{INFINITY, 0, highest}});
    std::string term = code_.RegisterOf(node.operands[0]);
    if (along_ && !(ClearsItsTail(node.operands[0]) && TakesZeros(id))) {
      code_.Declare(node.dtype, name + "_identity");
      code_.Declare(node.dtype, name + "_term");
      text_[kOnce] += fmt::format("Reg::Duplicate({}_identity, {});\n", name, identity);
      text_[kInner] += fmt::format("Reg::Select({0}_term, {1}, {0}_identity, valid);\n", name, term);
      term = name + "_term";
    }
    if (packed_pitch_ > 0) {
      text_[kInner] += fmt::format("packed.Reduce<Reg::ReduceType::{}>({}, {}, trip, all);\n",
                                   is_sum   ? "SUM"
                                   : is_max ? "MAX"
                                            : "MIN",
                                   Pointer(id), term);
      return;
    }
    const auto way = [&](int index) { return ways_ > 1 ? fmt::format("{}[{}]", name, index) : name; };
    const auto fold = [&](const std::string& into, const std::string& other) {
      return fmt::format("Reg::{0}({1}, {1}, {2}, all);\n", FoldName(node), into, other);
    };
    code_.Declare(node.dtype, way(ways_));
    for (int index = 0; index < ways_; ++index)
      text_[kOuter] += fmt::format("Reg::Duplicate({}, {});\n", way(index), identity);
    text_[kInner] += fold(way(0), term);

    std::string& after = text_[kAfterInner];
    for (int index = ways_ - 1; index > 0; --index) after += fold(way(index / 2), way(index));
    after += along_ ? fmt::format("Reg::Reduce<Reg::ReduceType::{0}>({1}, {1}, all);\nStoreOne({2}, {1}, all);\n",
                                  is_sum   ? "SUM"
                                  : is_max ? "MAX"
                                           : "MIN",
                                  way(0), AddressOf(id))
                    : fmt::format("StoreLanes<64>({}, {}, valid);\n", AddressOf(id), way(0));
  }

  static std::string Loop(const char* counter, const char* count, const std::string& body) {
    return body.empty()
               ? ""
               : fmt::format("for (uint16_t {0} = 0; {0} < {1}; ++{0}) {{\n{2}}}\n", counter, count, Indented(body));
  }

  // Long rows and those that are reduced go one after another. Otherwise the loop goes down the rows, a vector wide, so
  // that what depends on the column alone stays in registers.
  std::string Loops() const {
    const char* extent = by_lanes_ ? "rows" : "columns";
    const auto count = [](const char* name, const std::string& value) {
      return fmt::format("const auto {} = static_cast<uint16_t>({});\n", name, value);
    };
    const auto column = [](const std::string& value) { return fmt::format("const uint32_t column = {};\n", value); };
    const std::string mask = fmt::format("MaskReg valid = Reg::UpdateMask<uint{}_t>(left);\n", 2048 / lanes_);
    const auto trips = [&](const std::string& body) {
      if (ways_ == 1) return Loop("trip", "trips", column(fmt::format("trip * {}", lanes_)) + body);
      return Loop("trip", "trips",
                  "#pragma unroll\n" + Loop("way", std::to_string(ways_).c_str(),
                                            column(fmt::format("(trip * {} + way) * {}", ways_, lanes_)) + body));
    };
    if (packed_pitch_ > 0) {
      return count("trips", "(rows * pitch + 63) / 64") + "uint32_t left = rows * pitch;\n#pragma unroll 4\n" +
             Loop("trip", "trips", "MaskReg valid = packed.Mask(left, columns);\n" + text_[kInner]);
    }
    const int width = ways_ * lanes_;
    if (text_[kUnmasked].empty()) {
      const std::string head = count("trips", fmt::format("({} + {}) / {}", extent, width - 1, width));
      const std::string start = fmt::format("uint32_t left = {};\n", extent);
      if (by_rows_)
        return head + Loop("row", "rows", text_[kOuter] + start + trips(mask + text_[kInner]) + text_[kAfterInner]);
      return head + start + trips(mask + text_[kOuter] + Loop("row", "rows", text_[kInner]) + text_[kAfterInner]);
    }
    const std::string tail =
        fmt::format("uint32_t left = columns % {};\n", width) +
        Loop("trip", "last_trips", column(fmt::format("trips * {} + trip * {}", width, lanes_)) + mask + text_[kInner]);
    return count("trips", fmt::format("columns / {}", width)) +
           count("last_trips", fmt::format("(columns % {} + {}) / {}", width, lanes_ - 1, lanes_)) +
           Loop("row", "rows", text_[kOuter] + trips(text_[kUnmasked]) + tail + text_[kAfterInner]);
  }

  const Stage& stage_;
  const Graph& values_;
  Homes results_;
  Homes sources_;
  const bool by_lanes_;
  const int packed_pitch_;
  bool along_ = false;
  bool by_rows_ = false;
  bool is_tail_ = true;  // Of what is being written.
  int lanes_ = 0;
  int ways_ = 1;
  std::vector<NodeId> steps_;
  std::vector<NodeId> reductions_;
  std::vector<NodeId> scalars_;
  RegisterCode code_;
  std::array<std::string, 5> text_;
};

class Writer950 : public TileWriter {
 public:
  Writer950(const Stage& stage, bool resident, std::string prefix)
      : TileWriter(stage, resident), prefix_(std::move(prefix)) {}

 private:
  void Sweep(const std::vector<NodeId>& targets, const std::vector<NodeId>& later) override {
    WorkOutRows(targets, later);
    Homes results;
    for (const NodeId id : targets) {
      if (!known_.contains(id)) results[id] = totals_.contains(id) ? Buffer(id, PartOf(id)) : Home(id);
    }
    if (results.empty()) return;
    for (const NodeId id : WorthKeeping(targets, later)) results[id] = Home(id);
    Call(results, false, totals_.contains(targets[0]) ? "Reduce" : "Compute");
  }

  void Combine(const std::string& statements, const std::vector<NodeId>&) override { statements_ += statements; }
  std::string EndPhase() override { return std::exchange(statements_, ""); }

  std::string Buffer(NodeId id, int index) const {
    return fmt::format("tile.Buffer<{}>({})", TypeName(values_[id].dtype), index);
  }
  // Its output's slot, or else a new buffer.
  std::string Home(NodeId id) {
    const int stream = stage_.StreamOf(id);
    if (stream >= 0 && (resident_ || (code_.body.phases.back().plan.writes >> stream & 1) != 0))
      return fmt::format("tile.Output<{}>({})", TypeName(values_[id].dtype), stream);
    return Buffer(id, NewBuffer(Bytes(values_[id].dtype), stage_.spans[id]));
  }

  std::vector<NodeId> Steps(const std::vector<NodeId>& targets, const Homes& known) const {
    std::vector<NodeId> steps = stage_.Cone(targets, known);
    std::erase_if(steps, [&](NodeId id) { return known.contains(id) || values_[id].constant; });
    return steps;
  }

  // Those of `steps` that are among `users`, or that one of `users` outside `steps` takes.
  std::set<NodeId> Frontier(const std::set<NodeId>& steps, const std::vector<NodeId>& users) const {
    Homes known = known_;
    for (const NodeId id : steps) known[id];
    std::set<NodeId> frontier;
    for (const NodeId id : stage_.Cone(users, known)) {
      if (steps.contains(id)) frontier.insert(id);
    }
    return frontier;
  }

  void WorkOutRows(const std::vector<NodeId>& targets, std::vector<NodeId> users) {
    std::set<NodeId> steps;
    bool is_needed = false;
    for (const NodeId id : Steps(targets, known_)) {
      if (stage_.spans[id] != rows::kPerRow || totals_.contains(id)) continue;
      steps.insert(id);
      is_needed = is_needed || !values_[id].Is("cast") || stage_.StreamOf(id) >= 0;
    }
    if (!is_needed) return;
    users.insert(users.end(), targets.begin(), targets.end());
    Homes results;
    for (const NodeId id : Frontier(steps, users)) results[id] = Home(id);
    Call(results, true, "ForEachRow");
  }

  // A value that a later sweep needs again is stored if that costs less than working it out again.
  std::set<NodeId> WorthKeeping(const std::vector<NodeId>& targets, const std::vector<NodeId>& later) const {
    constexpr double kCyclesOfKeeping = 1.6;
    std::set<NodeId> steps;
    for (const NodeId id : Steps(targets, known_)) {
      if (stage_.spans[id] == rows::kWhole || totals_.contains(id)) steps.insert(id);
    }
    std::set<NodeId> kept;
    for (NodeId id : Frontier(steps, later)) {
      if (totals_.contains(id)) continue;
      while (stage_.StreamOf(id) < 0 && values_[id].Is("cast") && steps.contains(values_[id].operands[0]) &&
             Bytes(values_[values_[id].operands[0]].dtype) < Bytes(values_[id].dtype)) {
        id = values_[id].operands[0];
      }
      if (stage_.StreamOf(id) >= 0 || CyclesOf(values_, Steps({id}, known_)) >= kCyclesOfKeeping) kept.insert(id);
    }
    return kept;
  }

  // The pitch of the given shapes, if several rows then fill a vector exactly.
  int PackedPitch() const {
    int narrowest = 4;
    for (const StageStream& stream : stage_.streams)
      narrowest = std::min(narrowest, Bytes(values_[stream.value].dtype));
    const int64_t pitch = rows::RoundUp(stage_.given_columns, rows::kBlockBytes / narrowest);
    return resident_ && stage_.given_rows > 1 && (pitch == 8 || pitch == 16 || pitch == 32) ? static_cast<int>(pitch)
                                                                                            : 0;
  }

  void Call(const Homes& results, bool by_lanes, const char* verb) {
    VectorFunction function(stage_, known_, results, by_lanes);
    const std::string name = fmt::format("{}{}{}", prefix_, verb, ++functions_);
    code_.functions += function.Definition(name);
    const bool writes =
        std::ranges::any_of(results, [](const auto& result) { return result.second.starts_with("tile.Output"); });
    if (writes && statements_.find("AwaitOutputs") == std::string::npos) statements_ += "tile.AwaitOutputs();\n";
    if (const int pitch = PackedPitch(); pitch > 0 && function.CanPackRows()) {
      VectorFunction packed(stage_, known_, results, by_lanes, pitch);
      code_.functions += packed.Definition(name + "Packed");
      statements_ += fmt::format("if (tile.pitch() == {}) {{\n{}}} else {{\n{}}}\n", pitch,
                                 Indented(packed.CallOf(name + "Packed")), Indented(function.CallOf(name)));
    } else {
      statements_ += function.CallOf(name);
    }
    function.AddCost(code_.body.phases.back());
    known_.insert(results.begin(), results.end());
  }

  const std::string prefix_;
  int functions_ = 0;
  std::string statements_;
};

}  // namespace

TileCode WriteFor950(const Stage& stage, bool resident, const std::string& prefix) {
  return Writer950(stage, resident, prefix).Write();
}

}  // namespace aicsim::fuse
