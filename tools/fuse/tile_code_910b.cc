// A sweep on the 910B is a list of calls on whole tiles in UB, with kernels/ascend910b/tiles.h. The list is made first;
// then its values are given buffers, and barriers go between the calls that depend on each other.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "sim/io/spelling.h"
#include "tools/fuse/code_text.h"
#include "tools/fuse/tile_code.h"

namespace aicsim::fuse {
namespace {

// How a call reads a value.
struct Reading {
  std::string text;
  int step = -1;  // That made it; none for a scalar.
};

struct TileStep {
  std::string name;
  std::string call;  // With a @ for its place. Without one it computes nothing: it names a tensor, or is a statement.
  std::vector<Reading> operands;
  rows::Span span = rows::kWhole;
  DType dtype = DType::kF32;
  double cycles = 1;    // Of a vector.
  size_t in_place = 0;  // How many of its first operands may share its buffer.
  std::string place;    // Given at once if it is no temporary.
  int half = -1;        // Of the banks.
  bool is_input = false;
  bool is_steady = false;  // It is the same for every tile that has the same columns.
  bool changes_operands = false;
};

class Writer910B : public TileWriter {
 public:
  using TileWriter::TileWriter;

 private:
  // The list.

  void Sweep(const std::vector<NodeId>& targets, const std::vector<NodeId>&) override {
    // Inputs are widened first, so that their slots are free for the next tile's, and their casts share a barrier.
    for (const NodeId id : stage_.Cone(targets, known_)) {
      if (values_[id].Is("cast") && values_[values_[id].operands[0]].is_input() && stage_.StreamOf(id) < 0) ValueOf(id);
    }
    // Steps that are equally far from the inputs can share one too, at the price of more buffers.
    std::vector<NodeId> steps = HasSmallTiles() ? stage_.Cone(targets, known_) : std::vector<NodeId>();
    std::map<NodeId, int> depths;
    for (const NodeId id : steps) {
      for (const NodeId operand : values_[id].operands) depths[id] = std::max(depths[id], depths[operand] + 1);
    }
    std::erase_if(steps, [&](NodeId id) { return values_[id].op == nullptr || values_[id].Has(Operator::kCompares); });
    std::ranges::stable_sort(steps, {}, [&](NodeId id) { return depths[id]; });
    for (const NodeId id : steps) ValueOf(id);
    for (const NodeId id : targets) ValueOf(id);
  }

  // Whether the shapes, and not UB, limit a tile.
  bool HasSmallTiles() const {
    return stage_.extents.size() > 2 && stage_.given_rows * stage_.given_columns <= 4096 && values_.nodes().size() < 64;
  }

  void Combine(const std::string& statements, const std::vector<NodeId>& reductions) override {
    TileStep step{.call = statements, .changes_operands = true};
    if (const size_t meeting = statements.find("if ("); meeting > 0 && meeting != std::string::npos)
      step.call.insert(meeting, "Barrier();\n");
    for (const NodeId id : reductions) step.operands.push_back(ValueOf(id));
    Add(step);
    // From here on it is the total, which is not where this piece's part lies.
    for (const NodeId id : reductions) {
      if (!resident_) made_.erase({id, stage_.spans[id], false});
    }
  }

  Reading Add(TileStep step) {
    if (!step.name.empty() && std::ranges::count(steps_, step.name, &TileStep::name) > 0)
      step.name += fmt::format("_{}", steps_.size());
    if (!step.is_input && step.place.empty() && step.span <= rows::kPerColumn) {
      step.is_steady = resident_ && std::ranges::all_of(step.operands, [&](const Reading& x) {
                         return x.step < 0 || steps_[x.step].is_steady;
                       });
    }
    steps_.push_back(step);
    return {step.name, static_cast<int>(steps_.size()) - 1};
  }

  // `function` may end in template arguments.
  static TileStep Call(const std::string& name, const std::string& function, std::vector<Reading> operands,
                       rows::Span span, DType dtype) {
    std::string call = function + "(@";
    for (const Reading& operand : operands) call += ", " + operand.text;
    return {.name = name, .call = call + ")", .operands = std::move(operands), .span = span, .dtype = dtype};
  }

  static std::string PlaceText(const std::string& tensor, rows::Span span, const std::string& pitch = "tile.pitch()") {
    const char* extents = span == rows::kScalar      ? "1, 1, 0"
                          : span == rows::kPerColumn ? "1, tile.columns(), 0"
                                                     : "1, tile.rows(), 0";
    const bool is_whole = span == rows::kWhole || span == rows::kPartials;
    return fmt::format("{{{}, {}}}", tensor, is_whole ? "tile.rows(), tile.columns(), " + pitch : extents);
  }

  Reading Scalar(NodeId id) const { return {(values_[id].formula.empty() ? "" : "tiling.") + LiteralOf(values_[id])}; }

  // Whether the planner may lay its stream beside another slice of the same tensor, at a pitch of their own.
  bool MayBeJoined(NodeId id) const {
    const int s = stage_.StreamOf(id);
    return s >= 0 && totals_.empty() &&
           std::ranges::count(stage_.streams, stage_.streams[s].number, &StageStream::number) > 1;
  }

  Reading ValueOf(NodeId id) {
    if (const auto made = made_.find({id, stage_.spans[id], false}); made != made_.end()) return made->second;
    const Node& node = values_[id];
    const rows::Span span = stage_.spans[id];
    Reading value;
    if (known_.contains(id)) {
      const int s = stage_.StreamOf(id);
      bool is_steady = s >= 0 && resident_;
      for (size_t a = 0; is_steady && a + 1 < stage_.extents.size(); ++a) is_steady = stage_.streams[s].strides[a] == 0;
      value = Add({.name = Name(id),
                   .call = fmt::format("Operand<{}>{{{}, {}, 1}}", TypeName(node.dtype), known_[id],
                                       span == rows::kWhole ? fmt::format("tile.pitch({})", s) : "0"),
                   .span = span,
                   .place = Name(id),
                   .half = s % 2,
                   .is_input = s >= 0,
                   .is_steady = is_steady && span <= rows::kPerColumn});
    } else if (node.constant) {
      value = Dense(id, span);
    } else if (node.Is("bits")) {
      value = MayBeJoined(node.operands[0]) ? Dense(node.operands[0], span) : ValueOf(node.operands[0]);
      value.text = fmt::format("Bits<{}>({})", TypeName(node.dtype), value.text);
    } else {
      value = Placed(id, node.Has(Operator::kReduces) ? Reduction(id) : Operation(id));
    }
    return made_[{id, span, false}] = value;
  }

  std::string Name(NodeId id) const { return NameOf(values_, id, "_ub"); }

  // Puts a reduction in its buffer, and an output in its slot.
  Reading Placed(NodeId id, TileStep step) {
    const int s = stage_.StreamOf(id);
    const bool is_written = s >= 0 && (resident_ || (code_.body.phases.back().plan.writes >> s & 1) != 0);
    if (!is_written && !totals_.contains(id)) return Add(step);
    if (MayBeJoined(id) && (values_[id].Is("where") || values_[id].Is("bitwise_and"))) {
      step = Call(Name(id), "Copy", {Add(step)}, step.span, values_[id].dtype);
    }
    step.place = s >= 0 ? fmt::format("output{}", s) : fmt::format("total{}", PartOf(id));
    step.half = s % 2;
    places_[step.place] =
        s >= 0 ? PlaceText(fmt::format("tile.Output<uint8_t>({})", s), step.span, fmt::format("tile.pitch({})", s))
               : PlaceText(fmt::format("tile.Buffer<uint8_t>({})", PartOf(id)), step.span);
    return Add(step);
  }

  // As a call of a wider span reads it: each value that stands for a row, or for all, fills a block.
  Reading Broadcast(NodeId id, rows::Span span) {
    const Reading value = ValueOf(id);
    const rows::Span own = stage_.spans[id];
    if (own == span || own == rows::kPerColumn) return value;
    if (values_[id].constant) return {fmt::format("Everywhere({})", value.text), value.step};
    const auto [made, is_new] = made_.try_emplace({id, rows::kRowBlocks, false});
    if (!is_new) return made->second;
    return made->second =
               Add(Call(Name(id) + "_blocks", "Spread", {value, {own == rows::kScalar ? "1" : "tile.rows()"}},
                        own == rows::kScalar ? own : rows::kRowBlocks, values_[id].dtype));
  }

  // Laid out as a temporary of that span is.
  Reading Dense(NodeId id, rows::Span span) {
    const Node& node = values_[id];
    if (!node.constant && stage_.spans[id] == span && !(span == rows::kWhole && MayBeJoined(id))) return ValueOf(id);
    if (const auto made = made_.find({id, span, true}); made != made_.end()) return made->second;
    const Reading dense =
        Add(node.constant ? Call(Name(id), "Fill", {Scalar(id)}, span, node.dtype)
                          : Call(Name(id) + "_tile", "Copy", {Broadcast(id, span)}, span, node.dtype));
    // To fill a whole tile again costs less than to keep it.
    return node.constant && span == rows::kWhole ? dense : made_[{id, span, true}] = dense;
  }
  Reading DenseOrScalar(NodeId id, rows::Span span) { return values_[id].constant ? Scalar(id) : Dense(id, span); }

  TileStep Reduction(NodeId id) {
    const bool along = stage_.reduces_along();
    const Reading terms = Dense(values_[id].operands[0], rows::kWhole);
    const Reading scratch = Add(
        {.name = "scratch", .call = "@", .span = along ? rows::kPartials : rows::kWhole, .cycles = along ? 1.2 : 1.5});
    TileStep step = Call(Name(id), fmt::format("Reduce{}<{}>", along ? "Along" : "Down", FoldOf(values_[id])),
                         {terms, scratch}, stage_.spans[id], DType::kF32);
    step.changes_operands = true;
    code_.body.phases.back().tile_cycles += 150;
    code_.body.phases.back().row_cycles += along ? 7 : 0;
    return step;
  }

  TileStep Conversion(const std::string& name, DType to, DType from, std::string_view how, const Reading& x,
                      rows::Span span) const {
    const bool is_exact = IsFloat(to) && Bytes(to) > Bytes(from);
    const char* mode = how == "cast_odd"                                                          ? "ODD"
                       : how == "floor"                                                           ? "FLOOR"
                       : how == "ceil"                                                            ? "CEIL"
                       : how == "cast_down" || how == "trunc" || (how == "cast" && IsInteger(to)) ? "TRUNC"
                                                                                                  : "RINT";
    TileStep step =
        Call(name, fmt::format("Cast<{}{}>", TypeName(to), is_exact ? "" : fmt::format(", RoundMode::CAST_{}", mode)),
             {x}, span, to);
    step.in_place = Bytes(to) == Bytes(from) ? 1 : 0;
    return step;
  }

  TileStep Choice(NodeId id) {
    const Node& node = values_[id];
    const Node& test = values_[node.operands[0]];
    const rows::Span span = stage_.spans[id];
    static const std::map<std::string, const char*> modes = {{"equal", "EQ"},   {"not_equal", "NE"},
                                                             {"less", "LT"},    {"less_equal", "LE"},
                                                             {"greater", "GT"}, {"greater_equal", "GE"}};
    if (!made_.contains({node.operands[0], span, true})) {
      made_[{node.operands[0], span, true}] =
          Add(Call(Name(node.operands[0]), fmt::format("Compare<CMPMODE::{}>", modes.at(test.op->name())),
                   {Dense(test.operands[0], span), DenseOrScalar(test.operands[1], span)}, span, DType::kU8));
    }
    TileStep step = Call(
        Name(id), "Select",
        {made_[{node.operands[0], span, true}], Dense(node.operands[1], span), DenseOrScalar(node.operands[2], span)},
        span, node.dtype);
    step.in_place = 3;
    return step;
  }

  TileStep Operation(NodeId id) {
    // The second is the form that takes a scalar.
    static const std::map<std::string, std::pair<const char*, const char*>> functions = {
        {"add", {"Add", "Adds"}},
        {"subtract", {"Sub", ""}},
        {"multiply", {"Mul", "Muls"}},
        {"quotient", {"Div", ""}},
        {"maximum", {"Max", "Maxs"}},
        {"minimum", {"Min", "Mins"}},
        {"abs", {"Abs", ""}},
        {"relu", {"Relu", ""}},
        {"exp", {"Exp", ""}},
        {"log", {"Ln", ""}},
        {"sqrt", {"Sqrt", ""}},
        {"copy", {"Copy", ""}},
        {"bitwise_and", {"And", ""}},
        {"multiply_add", {"MultiplyAdd", ""}},
        {"shift_left", {"", "ShiftLeft"}},
        {"shift_right", {"", "ShiftRight"}}};
    const Node& node = values_[id];
    const rows::Span span = stage_.spans[id];
    const NodeId first = node.operands[0];
    if (node.Is("where")) return Choice(id);
    if (node.Is("copy") && Bytes(node.dtype) == 1) return CopyOfBytes(id);
    const auto function = functions.find(node.op->name());
    if (function == functions.end())
      return Conversion(Name(id), node.dtype, values_[first].dtype, node.op->name(), ValueOf(first), span);

    const bool takes_scalar = *function->second.second != '\0' && values_[node.operands.back()].constant;
    std::vector<Reading> operands;
    for (const NodeId operand : node.operands) {
      operands.push_back(takes_scalar && !operands.empty() ? Scalar(operand)
                         : node.Is("bitwise_and")          ? Dense(operand, span)
                                                           : Broadcast(operand, span));
    }
    TileStep step =
        Call(Name(id), takes_scalar ? function->second.second : function->second.first, operands, span, node.dtype);
    step.in_place = node.Is("multiply_add") ? 0 : operands.size();
    step.cycles = node.Is("multiply_add") ? 3 : node.op->cycles >= 2 ? 2 : 1;
    return step;
  }

  // Bytes are neither copied nor spread, but they pass through float16 unchanged.
  TileStep CopyOfBytes(NodeId id) {
    const Node& node = values_[id];
    const Node& source = values_[node.operands[0]];
    const rows::Span own = stage_.spans[node.operands[0]];
    const rows::Span span = stage_.spans[id];
    Reading wide =
        Add(source.constant
                ? Call("wide", "Fill", {{fmt::format("half({}.0f)", source.constant->integer)}}, own, DType::kF16)
                : Conversion("wide", DType::kF16, node.dtype, "cast", ValueOf(node.operands[0]), own));
    if (own != span && own != rows::kPerColumn) {
      wide = Add(Call("wide_blocks", "Spread", {wide, {own == rows::kScalar ? "1" : "tile.rows()"}},
                      own == rows::kScalar ? own : rows::kRowBlocks, DType::kF16));
    }
    if (own != span) wide = Add(Call("wide_tile", "Copy", {wide}, span, DType::kF16));
    return Conversion(Name(id), node.dtype, DType::kF16, "cast", wide, span);
  }

  // Buffers and barriers.

  struct Temporary {
    int buffer;
    bool is_steady;
    int holder = -1;
  };

  // Two sources that start in the same half of the banks take twice as long.
  int HalfFor(int index) const {
    for (const TileStep& user : std::span(steps_).subspan(index + 1)) {
      if (user.operands.size() != 2 || user.operands[0].step < 0 || user.operands[1].step < 0) continue;
      for (const int side : {0, 1}) {
        const TileStep& partner = steps_[user.operands[1 - side].step];
        if (user.operands[side].step == index && partner.half >= 0 &&
            (partner.span & ~rows::kPerRow) == rows::kPerColumn)
          return 1 - partner.half;
      }
    }
    return -1;
  }

  void Allocate(int index, const std::vector<int>& last_use) {
    TileStep& step = steps_[index];
    const int half = HalfFor(index);
    const int bytes = step.span == rows::kScalar ? 4 : Bytes(step.dtype);  // A spread fills eight blocks.
    Temporary* best = nullptr;
    int best_score = -1;
    for (Temporary& temporary : temporaries_) {
      const rows::Buffer& buffer = code_.body.buffers[temporary.buffer];
      const bool takes_over =
          temporary.holder >= 0 && last_use[temporary.holder] == index &&
          Bytes(steps_[temporary.holder].dtype) == Bytes(step.dtype) &&
          std::ranges::count(std::span(step.operands).first(step.in_place), temporary.holder, &Reading::step) > 0;
      const bool is_free = temporary.holder < 0 || last_use[temporary.holder] < index;
      if (buffer.span != step.span || temporary.is_steady != step.is_steady || !(is_free || takes_over)) continue;
      const int score = (buffer.bytes >= bytes ? 4 : 0) + (buffer.half == half ? 2 : 0) + (takes_over ? 1 : 0);
      if (score <= best_score || (half >= 0 && buffer.half != half && HasSmallTiles())) continue;
      best = &temporary;
      best_score = score;
    }
    if (best == nullptr) {
      best = &temporaries_.emplace_back(Temporary{NewBuffer(bytes, step.span), step.is_steady});
      if (half >= 0) code_.body.buffers.back().half = half;
    }
    rows::Buffer& buffer = code_.body.buffers[best->buffer];
    buffer.bytes = std::max(buffer.bytes, bytes);
    best->holder = index;
    step.half = buffer.half;
    step.place = fmt::format("t{}", best->buffer);
    places_[step.place] = PlaceText(fmt::format("tile.Buffer<uint8_t>({})", best->buffer), step.span);
  }

  // With a barrier before it, if it meets a call since the last one.
  std::string Statement(const TileStep& step) {
    const size_t at = step.call.find('@');
    if (!step.name.empty() && at == std::string::npos)
      return fmt::format("const auto {} = {};\n", step.name, step.call);
    if (step.call == "@") return fmt::format("const Place& {} = {};\n", step.name, step.place);
    std::set<std::string> reads, writes = {step.place};
    for (const Reading& operand : step.operands) {
      if (operand.step >= 0) (step.changes_operands ? writes : reads).insert(steps_[operand.step].place);
    }
    const bool waits = std::ranges::any_of(reads, [&](const std::string& place) { return written_.contains(place); }) ||
                       std::ranges::any_of(writes, [&](const std::string& place) {
                         return written_.contains(place) || read_.contains(place);
                       });
    if (waits) read_ = written_ = {};
    read_.insert(reads.begin(), reads.end());
    written_.insert(writes.begin(), writes.end());

    rows::Phase& phase = code_.body.phases.back();
    if (!step.is_steady) phase.tile_cycles += waits ? 28 : 4;
    std::string call = step.call;
    if (at != std::string::npos)
      call = fmt::format("const auto {} = {};\n", step.name, call.replace(at, 1, step.place));
    return (waits ? "Barrier();\n" : "") + call;
  }

  std::string EndPhase() override {
    const int count = static_cast<int>(steps_.size());
    std::vector<int> last_use(count);
    int last_input_use = -1;
    for (int i = 0; i < count; ++i) {
      last_use[i] = i;
      for (const Reading& operand : steps_[i].operands) {
        if (operand.step < 0) continue;
        // What is steady must last from tile to tile.
        if (last_use[operand.step] < count)
          last_use[operand.step] = steps_[operand.step].is_steady && !steps_[i].is_steady ? count : i;
        if (steps_[operand.step].is_input && !steps_[i].is_steady) last_input_use = i;
      }
    }
    for (int i = 0; i < count; ++i) {
      if (steps_[i].place.empty() && steps_[i].call.find('@') != std::string::npos) Allocate(i, last_use);
    }

    std::string inputs, steady, kept, calls;
    for (int i = 0; i < count; ++i) {
      const TileStep& step = steps_[i];
      if (step.is_input) inputs += Statement(step);
      if (step.is_input || !step.is_steady) continue;
      steady += Statement(step);
      if (last_use[i] < count) continue;
      // Outside the block that makes it, it is known by its place.
      const bool is_block = step.call.starts_with("Spread");
      const std::string view = fmt::format("{}.As<{}>()", step.place, TypeName(step.dtype));
      kept += fmt::format("const auto {} = {};\n", step.name, is_block ? fmt::format("Everywhere({})", view) : view);
    }
    read_ = written_ = {};
    rows::Phase& phase = code_.body.phases.back();
    double reading = 0;
    double before_writing = -1;
    for (int i = 0; i < count; ++i) {
      const TileStep& step = steps_[i];
      if (step.is_input || step.is_steady) continue;
      if (before_writing < 0 && step.place.starts_with("output")) {
        calls += "tile.AwaitOutputs();\n";
        before_writing = phase.vector_cycles;
      }
      calls += Statement(step) + (i == last_input_use && i + 1 < count ? "tile.FreeInputs();\n" : "");
      const bool is_whole = step.span == rows::kWhole || step.span == rows::kPartials;
      if (is_whole && step.call.find('@') != std::string::npos) phase.vector_cycles += 1.1 * step.cycles;
      if (i <= last_input_use) reading = phase.vector_cycles;
    }
    if (phase.vector_cycles > 0) {
      phase.reading = reading / phase.vector_cycles;
      phase.writing = 1 - std::max(before_writing, 0.0) / phase.vector_cycles;
    }
    std::string text;
    for (const auto& [name, place] : places_) text += fmt::format("const Place {}{};\n", name, place);
    text += inputs + "Barrier();  // The last tile's calls may still be using the buffers.\n";
    if (!steady.empty())
      text += fmt::format("if (tile.has_new_columns()) {{\n{}  Barrier();\n}}\n{}", Indented(steady), kept);

    for (Temporary& temporary : temporaries_) temporary.holder = -1;
    read_ = written_ = {};
    steps_.clear();
    made_.clear();
    places_.clear();
    return text + calls;
  }

  std::vector<TileStep> steps_;
  std::map<std::tuple<NodeId, rows::Span, bool>, Reading> made_;  // By node, span, and whether it was made dense.
  std::map<std::string, std::string> places_;
  std::vector<Temporary> temporaries_;
  std::set<std::string> read_, written_;  // Since the last barrier.
};

}  // namespace

TileCode WriteFor910B(const Stage& stage, bool resident) { return Writer910B(stage, resident).Write(); }

}  // namespace aicsim::fuse
