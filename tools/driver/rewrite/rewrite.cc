#include "tools/driver/rewrite/rewrite.h"

#include <algorithm>
#include <cstdint>
#include <map>

#include "tools/driver/rewrite/host_names.h"
#include "tools/driver/rewrite/pointer_locations.h"
#include "tools/driver/rewrite/tokens.h"

namespace aicsim::rewrite {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view kScope = "::aicsim::isa::VectorScope aicsim_scope;";
constexpr int kMaxTemplateTokens = 4096;
constexpr size_t kMaxPragmaBytes = 4096;
constexpr int kMaxMacroDepth = 16;

// As isa/api/language/keywords.h spells them for the pass.
std::string Mark(const std::string& word) { return " __attribute__((annotate(\"aicsim." + word + "\"))) "; }
std::string Section(const std::string& word) { return " __attribute__((section(\"aicsim." + word + "\"))) "; }

// The isa::Space that a qualifier names, if it is one of the cube's.
const char* CubeMemoryOf(const Token& word) {
  constexpr std::pair<const char*, const char*> kMemories[] = {{"__cbuf__", "kL1"},      {"__ca__", "kL0A"},
                                                               {"__cb__", "kL0B"},       {"__cc__", "kL0C"},
                                                               {"__fbuf__", "kFixpipe"}, {"__biasbuf__", "kBias"}};
  const auto found = std::ranges::find_if(kMemories, [&](const auto& memory) { return word == memory.first; });
  return found != std::end(kMemories) ? found->second : nullptr;
}

class Rewriter {
 public:
  Rewriter(std::string_view text, const Options& options)
      : t_(text), options_(options), next_id_(static_cast<uint32_t>(std::hash<std::string_view>{}(text))) {}

  std::string Run() {
    for (const Directive& directive : t_.directives()) ReadDirective(directive);
    for (int i = 0; i < t_.size(); ++i) {
      const Token& token = t_[i];
      if (token == "<<" && t_[i + 1] == "<" && t_[i - 1] != "operator") Launch(i);
      if (!token.is_word()) continue;
      if (token.In({"block_local", "aicore"})) Attribute(i);
      if (token.In({"for", "while"})) Loop(i);
      if (token == "extern" && t_[i + 1] == "\"C\"") CLinkage(i);
      if (token == "constexpr" && options_.preprocessed) Constexpr(i);
      if (token == "MakeMemPtr") StateLocation(t_, i);
      if (token == "KERNEL_TASK_TYPE_DEFAULT" || token == "__aicsim_task_type") TaskType(i);
      if (token == "annotate" && t_[i + 3] == "\"kernel\"" && macros_.contains("HAVE_WORKSPACE")) ImpliedWorkspace(i);
      if (token.text.starts_with("__")) i = Keyword(i);
    }
    if (!tiling_struct_.empty()) {
      for (const int use : tiling_uses_) t_.Replace(use, tiling_struct_);
    }
    if (options_.preprocessed) RenameHostTwins(t_);
    return t_.Edited();
  }

 private:
  // Returns the last token that it has dealt with.
  int Keyword(int at) {
    const Token& keyword = t_[at];
    int last = at;
    if (keyword.In({"__ubuf__", "__local_mem__"})) {
      UbDeclaration(at);
    } else if (const char* memory = CubeMemoryOf(keyword)) {
      UbDeclaration(at, memory);
    } else if (keyword == "__ssbuf__") {
      RefuseBlock(at, "SSBuffer (__ssbuf__)");
    } else if (keyword == "__VEC_SCOPE__") {
      t_.InsertBefore(at, "if (" + std::string(kScope) + " true)");
      vector_end_ = std::max(vector_end_, StatementEnd(at + 1));
    } else if (keyword.In({"__simd_vf__", "__simd_callee__"})) {
      t_.InsertBefore(at, Mark(keyword == "__simd_vf__" ? "vector_entry" : "vector"));
      if (const int body = Body(at); body >= 0) {
        if (keyword == "__simd_vf__") t_.InsertAfter(body, kScope);
        vector_end_ = std::max(vector_end_, t_[body].partner);
      }
    } else if (keyword == "__cube__" && options_.mixed) {
      if (const int body = Body(at); body >= 0) t_.InsertAfter(body, "::aicsim::isa::aicsim_state_group(1, 0);");
    } else if (keyword == "__kfc_workspace__") {
      MarkedWorkspace(at);
    } else if (keyword == "__cube__") {
      t_.InsertBefore(at, Mark("device"));
      last = RefuseBody(at);
    } else if (keyword == "__mix__" && t_[at + 1] == "(" && t_[at + 1].partner >= 0) {
      last = Mix(at);
    } else if (keyword == "__aicsim_register_tiling") {
      last = t_.After(at + 1) - 1;
      tiling_struct_ = t_.Spell(at + 2, last);
      t_.Blank(at + 1, std::min(last + 1, t_.size()));
    } else if (keyword == "__default_tiling_struct") {
      tiling_uses_.push_back(at);
      return at;
    } else if (keyword == "__bf16" && t_[at - 1].In({"<", ","}) && t_[at + 1].In({">", ","})) {
      t_.InsertBefore(at, " ::bfloat16_t");
    } else {
      return at;
    }
    t_.Blank(at, at + 1);
    return last;
  }

  void ReadDirective(const Directive& directive) {
    const bool defines = directive.text.starts_with("#define ") || directive.text.starts_with("#undef ");
    if (options_.preprocessed && defines) {
      const std::string_view rest = directive.text.substr(directive.text.find(' ') + 1);
      const std::string_view name = rest.substr(0, rest.find(' '));
      macros_[name] = rest.substr(name.size());
      t_.Blank(directive.text);
    } else if (options_.preprocessed && directive.text.starts_with("#include")) {
      t_.Blank(directive.text);
    } else if (directive.text.find("unroll") != std::string_view::npos) {
      const Tokens words(directive.text.substr(1));
      if (words[0] != "pragma" || !words[1].In({"unroll", "nounroll"})) return;
      const std::string count = words[1] == "nounroll" ? "1" : Expand(words.Spell(2, words.size()), kMaxMacroDepth);
      unrolls_[directive.next_token] = "::aicsim::isa::Unrolled(" + count + ")";
      t_.Blank(directive.text);
    }
  }

  // Compilers leave the macros in a pragma that they do not know unexpanded.
  std::string Expand(std::string text, int depth) const {
    for (; depth > 0 && text.size() < kMaxPragmaBytes; --depth) {
      Tokens words(text);
      size_t added_bytes = 0;
      for (int i = 0; i < words.size(); ++i) {
        const auto macro = macros_.find(words[i].text);
        if (macro == macros_.end() || macro->second.empty()) continue;
        if ((added_bytes += macro->second.size()) < kMaxPragmaBytes) words.Replace(i, macro->second);
      }
      if (added_bytes == 0) break;
      text = words.Edited();
    }
    const Tokens words(text);
    return words.Spell(0, words.size());
  }

  // The vendor's device code has no C library, so a kernel may have C linkage and the name of one of its functions.
  void CLinkage(int at) {
    int open = t_.Find(at, {"(", "{", ";"});
    while (t_[open - 1] == "__attribute__") open = t_.Find(t_.After(open), {"(", "{", ";"});
    if (t_[open] != "(" || t_[open - 2] != "void") return;
    if (t_[open - 1].In({"abs",   "acos",  "acosh",     "asin",  "asinh",  "atan",     "atan2",     "atanh",
                         "ceil",  "cos",   "cosh",      "div",   "erf",    "erfc",     "exp",       "exp2",
                         "expm1", "floor", "fmod",      "index", "lgamma", "log",      "log10",     "log1p",
                         "log2",  "pow",   "remainder", "rint",  "round",  "select",   "sin",       "sinh",
                         "sqrt",  "tan",   "tanh",      "trunc", "cbrt",   "copysign", "fma",       "fmax",
                         "fmin",  "gamma", "hypot",     "isinf", "isnan",  "ldexp",    "nextafter", "random"})) {
      t_.Blank(at, at + 2);
    }
  }

  // [[block_local]], and [aicore], for which __aicore__ once stood.
  void Attribute(int at) {
    if (t_[at - 1] != "[" || t_[at + 1] != "]") return;
    const int brackets = t_[at - 2] == "[" && t_[at + 2] == "]" ? 2 : 1;
    if (brackets == 1 && !t_[at + 2].is_word()) return;  // A subscript.
    t_.Blank(at - brackets, at + brackets + 1);
    t_.InsertBefore(at, t_[at] == "aicore" ? Mark("device") : Section("block_local"));
  }

  // Device code may call a constexpr function that has no keyword, and the pass could not tell that it is one.
  void Constexpr(int at) {
    if (t_[at - 1].In({"if", ")", "mutable"})) return;
    if (t_[t_.Find(at, {"(", "operator", "=", ";", "{"})].In({"(", "operator"})) t_.InsertAfter(at, Mark("anywhere"));
  }

  // The brace that opens the function which the keyword at `at` qualifies; -1 for a mere declaration.
  int Body(int at) const {
    const int brace = t_.Find(at, {"{", ";"});
    return t_[brace] == "{" && t_[brace].partner >= 0 ? brace : -1;
  }

  int StatementEnd(int begin) const {
    const int end = t_.Find(begin, {"{", ";"});
    return t_.After(end) - 1;
  }

  int RefuseBody(int at) {
    const int body = Body(at);
    if (body < 0 || t_[body - 1].is_word() || t_[t_.After(body)].In({",", "{"})) return at;  // A constructor's list.
    for (int i = at + 1; i < body; ++i) {
      if (t_[i] == "constexpr") return at;  // Other code may need its value.
    }
    for (int i = at + 1; i < body; ++i) {
      if (t_[i].In({"__ubuf__", "__local_mem__", "__simd_callee__"})) t_.Blank(i, i + 1);
    }
    t_.Blank(body + 1, t_[body].partner);
    t_.InsertAfter(body, "::aicsim::isa::NotModelled(\"cube code (__cube__)\", ::aicsim::isa::Site::Here());");
    return t_[body].partner;
  }

  // Run on vector cores alone, a kernel with cube cores would lose its cube branch, and perhaps half its blocks.
  static std::string RefusalOfCubeCores(const std::string& condition, const std::string& type) {
    return "((" + condition + ") ? ::aicsim::isa::NotModelled(\"a kernel that has cube cores (" + type +
           ")\", ::aicsim::isa::Site::Here()) : void())";
  }

  // The parameter comes to point past the part that the vendor's library keeps.
  void SplitWorkspace(int name, int body) {
    if (!t_[name].is_word()) return;
    const std::string pointer(t_[name].text);
    t_.InsertAfter(body, "::SetSysWorkSpacePtr((uint8_t*)" + pointer + "); " + pointer + " = (decltype(" + pointer +
                             "))::AscendC::GetUserWorkspace((uint8_t*)" + pointer + ");");
  }

  void MarkedWorkspace(int at) {
    const int open = t_[at].enclosing;
    const int body = t_[open] == "(" && t_[open].partner >= 0 ? Body(t_[open].partner + 1) : -1;
    const int name = body < 0 ? at : std::min(t_.Find(at, {",", ")"}), t_[open].partner) - 1;
    if (name > at) SplitWorkspace(name, body);
  }

  // With HAVE_WORKSPACE it is every kernel's last parameter, or with HAVE_TILING too the one before.
  void ImpliedWorkspace(int mark) {
    const int body = Body(t_[mark - 2].partner + 1);
    if (body < 0 || t_[body - 1] != ")") return;
    std::vector<int> names;
    for (int i = t_[body - 1].partner + 1; i < body; i = t_.After(i)) {
      if (t_[i] == "__kfc_workspace__") return;
      if (t_[i].In({",", ")"})) names.push_back(i - 1);
    }
    const size_t from_end = macros_.contains("HAVE_TILING") ? 2 : 1;
    if (names.size() >= from_end && t_[names.front()] != "void") SplitWorkspace(names[names.size() - from_end], body);
  }

  // Stops the kernel where it enters the block of statements that holds this token, if one does.
  void RefuseBlock(int at, const std::string& what) {
    while (at >= 0 && t_[at] != "{") at = t_[at].enclosing;
    if (at < 0 || !t_[at - 1].In({")", "const", "else", "do", ";", "}"})) return;
    t_.InsertAfter(at, "::aicsim::isa::NotModelled(\"" + what + "\", ::aicsim::isa::Site::Here());");
  }

  int Mix(int at) {
    const int close = t_[at + 1].partner;
    if (const int body = Body(close + 1); body >= 0) {
      t_.InsertAfter(body,
                     options_.mixed
                         ? "::aicsim::isa::aicsim_state_group" + t_.Spell(at + 1, close + 1) + ";"
                         : RefusalOfCubeCores(t_.Spell(at + 2, t_.Find(at + 2, {","})), t_.Spell(at, close + 1)) + ";");
    }
    t_.Blank(at + 1, close + 1);
    return close;
  }

  // A tiling key's own type beats the default.
  void TaskType(int at) {
    const int close = t_[at + 1].partner;
    if (t_[at + 1] != "(" || close < 0) return;
    int body = at;
    for (int open = t_[at].enclosing; open >= 0; open = t_[open].enclosing) {
      if (t_[open - 1] == ")") body = open;
    }
    const bool is_default = t_[at] != "__aicsim_task_type";
    std::string condition = is_default ? "true" : t_.Spell(at + 2, close - 2);
    for (int i = body; is_default && i < t_[body].partner; ++i) {
      if (t_[i] == "__aicsim_task_type") condition += " && !(" + t_.Spell(i + 2, t_[i + 1].partner - 2) + ")";
    }
    const std::string type(t_[close - 1].text);
    if (body != at && options_.mixed) {
      t_.InsertBefore(
          at, "((" + condition + ") ? ::aicsim::isa::StateGroup(::aicsim::isa::GroupOf(" + type + ")) : void())");
    } else if (body != at && type.find("_AIC_") != std::string::npos)
      t_.InsertBefore(at, RefusalOfCubeCores(condition, type));
    t_.Blank(at, close + 1);
  }

  // The other end of the template argument list that begins or ends at `at`; -1 if there is none.
  int MatchAngle(int at) const {
    const int step = t_[at] == "<" ? 1 : -1;
    int depth = 0;
    for (int i = at, seen = 0; seen < kMaxTemplateTokens && !t_[i].In({";", ""}); i += step, ++seen) {
      if (t_[i].partner >= 0) {
        if ((t_[i].partner - i) * step < 0) break;
        i = t_[i].partner;
      }
      depth += step * ((t_[i] == "<") - (t_[i] == ">"));
      if (depth == 0) return i;
    }
    return -1;
  }

  struct Callee {
    int begin = -1;
    std::string_view name = "kernel";
  };

  // The expression that ends before `end`: a qualified name or template-id, a member, an element, or in parentheses.
  Callee CalleeBefore(int end) const {
    Callee callee;
    for (int i = end - 1;;) {
      if (t_[i] == ")") return {t_[i].partner, t_[i - 1].is_word() ? t_[i - 1].text : callee.name};
      while (t_[i] == "]" && t_[i].partner >= 0) i = t_[i].partner - 1;
      if (t_[i] == ">") i = MatchAngle(i) - 1;
      if (!t_[i].is_word() || t_[i].In({"return", "else", "do"})) return callee;
      if (callee.begin < 0) callee.name = t_[i].text;
      if (t_[i - 1] == "template") --i;
      callee.begin = i;
      if (!t_[i - 1].In({"::", ".", "->"})) return callee;
      callee.begin = i - 1;
      i -= 2;
      if (t_[i] == ")") return callee;
    }
  }

  void Launch(int open) {
    const Callee callee = CalleeBefore(open);
    int close = t_.Find(open + 2, {">", ";"});
    while (t_[close] == ">" && !(t_[close + 1] == ">" && t_[close + 2] == ">" && t_[close + 3] == "(")) {
      close = t_.Find(close + 1, {">", ";"});
    }
    const int arguments = close + 3;
    if (callee.begin < 0 || t_[close] != ">" || t_[arguments].partner < 0) return;

    const char* sync = !options_.auto_sync ? "kUnset" : *options_.auto_sync ? "kOn" : "kOff";
    const char* fusion = !options_.vf_fusion ? "" : *options_.vf_fusion ? ", false, true" : ", false, false";
    const std::string launch = macros_.contains("AICSIM_PURE_SIMT") ? "ThreadLaunch" : "KernelLaunch";
    t_.InsertBefore(callee.begin, " ::aicsim::sim::" + launch + "({\"" + std::string(callee.name) + "\", " +
                                      std::to_string(options_.arch) + ", ::aicsim::sim::AutoSync::" + sync + fusion +
                                      "}, [&]([[maybe_unused]] auto&... aicsim_args) { ");
    t_.Blank(open, open + 2);
    t_.Blank(close, arguments);
    t_.InsertBefore(close, ")");
    if (CanForward(arguments)) {
      t_.InsertBefore(open, "(aicsim_args...); }, ");
    } else {
      t_.InsertBefore(open, t_.Spell(arguments, t_.After(arguments)) + "; }, ");
      t_.Blank(arguments + 1, t_[arguments].partner);
    }
  }

  // A null pointer constant or a braced list loses its meaning on the way through a template.
  bool CanForward(int arguments) const {
    for (int i = arguments + 1; i < t_[arguments].partner; i = t_.Find(i, {","}) + 1) {
      if (t_[i] == "{" || (t_[i].In({"0", "NULL", "__null"}) && t_[i + 1].In({",", ")"}))) return false;
    }
    return true;
  }

  // Binds each object of a statement such as `static __ubuf__ T a[n], b[m];` to UB, or to one of the cube's memories.
  // Pointers need nothing.
  void UbDeclaration(int at, const std::string& cube_memory = "") {
    int begin = at;
    while (t_[begin - 1].is_word() || t_[begin - 1] == "::") --begin;
    const bool follows_attribute =
        t_[begin - 1] == ")" && t_[t_[begin - 1].partner - 1].In({"alignas", "__attribute__"});
    if (t_[t_[at].enclosing] == "(" || !(follows_attribute || t_[begin - 1].In({";", "{", "}", ":", ""}))) return;
    if (t_[begin] == "typedef") return;

    int name = at;
    while (t_[name + 1].is_word() || t_[name + 1].In({"::", "<"})) {
      if (t_[name + 1].In({"__attribute__", "alignas"})) break;
      name = t_[name + 1] == "<" ? MatchAngle(name + 1) : name + 1;
      if (name < 0) return;
    }
    while (name > at && t_[name].is_word() && t_[name + 1].In({"[", ",", ";"})) {
      const int end = t_.Find(name, {",", ";", "=", "{"});
      if (!t_[end].In({",", ";"})) return;
      const bool is_dynamic = t_[name + 2] == "]";
      if (!cube_memory.empty() && (is_dynamic || !IsInFunction(at))) {
        return t_.InsertBefore(begin,
                               "static_assert(false, \"an array in one of the cube's memories is modelled only with a "
                               "size, inside a function\");");
      }
      if (!IsInFunction(at)) return UbVariable(at, is_dynamic ? name + 1 : -1, begin);
      t_.InsertBefore(name, "(&");
      t_.InsertAfter(name, ")");
      const std::string binder = is_dynamic            ? "sim::DynamicUbArray<"
                                 : cube_memory.empty() ? "isa::UbArray<"
                                                       : "isa::CubeArray<::aicsim::isa::Space::" + cube_memory + ", ";
      t_.InsertBefore(end, " = ::aicsim::" + binder + "decltype(" + std::string(t_[name].text) +
                               (is_dynamic ? ")>()" : ")>([] {})"));
      for (; begin < name; ++begin) {
        if (t_[begin].In({"static", "extern"})) t_.Blank(begin, begin + 1);
      }
      if (t_[end] == ";") return;
      name = end + 1;
    }
  }

  bool IsInFunction(int at) const {
    const int brace = t_[at].enclosing;
    if (brace < 0 || t_[brace - 1] == "\"C\"") return false;
    int head = brace - 1;
    while (t_[head] != "namespace" && (t_[head].is_word() || t_[head] == "::")) --head;
    return t_[head] != "namespace";
  }

  // Outside a function the pass does the binding. `unsized` is the bracket of an array in the launch's dynamic UB.
  void UbVariable(int at, int unsized, int begin) {
    t_.InsertBefore(at, Section(unsized >= 0 ? "dynamic_ub" : "ub"));
    if (unsized < 0) return;
    t_.InsertAfter(unsized, "1");
    for (; begin < unsized; ++begin) {
      if (t_[begin] == "extern") t_.Replace(begin, "static");
    }
  }

  // Outside vector code, a uint16_t counter marks a loop of a function that vector code may call.
  void Loop(int at) {
    const int open = at + 1;
    const int close = t_[open].partner;
    if (t_[open] != "(" || close < 0) return;
    const bool is_for = t_[at] == "for";
    if (at > vector_end_ && !(is_for && t_[open + 1] == "uint16_t")) return;
    if (!is_for && t_[close + 1] == ";") return;  // The tail of a do-while, which macros use as a mere block.

    const int before = is_for ? t_.Find(open + 1, {";"}) : open;
    const int after = t_.Find(before + 1, {";", "="});
    if (before >= close || after == before + 1 || after > close || t_[after] != (is_for ? ";" : ")")) return;

    std::string mode = unrolls_.contains(at) ? unrolls_[at] : "0";
    if (!is_for || !IsHardwareLoop(open, before, after)) mode += " | ::aicsim::isa::LoopMode::kSoftware";
    t_.InsertAfter(before, "::aicsim::isa::LoopTest(static_cast<bool>(");
    t_.InsertBefore(after, "), " + NewId() + ", " + mode + ")");
  }

  // The documented form: a uint16_t counter from 0 in steps of 1, and no jump in the body. The vendor's compiler is
  // assumed to remove branches that do not depend on the counter.
  bool IsHardwareLoop(int open, int first_semicolon, int second_semicolon) const {
    const int close = t_[open].partner;
    const int start = t_.Find(open + 1, {"=", "{", "(", ";"});
    const std::string_view counter = t_[start - 1].text;
    if (!t_[start - 2].In({"uint16_t", "("}) || start >= first_semicolon) return false;
    for (int i = start + 1, end = t_.Find(start, {",", ";"}); i < end; ++i) {
      const bool is_zero = t_[i].text.find_first_not_of("0uUlL") == std::string_view::npos;
      if (t_[i].kind != Token::Kind::kSymbol && !is_zero && !t_[i].In({"uint16_t", "static_cast"})) return false;
    }

    const int step = second_semicolon + 1;
    std::string increment = t_.Spell(step, t_.Find(step, {","}));
    std::erase(increment, ' ');
    const std::string i(counter);
    if (!Token{.text = increment}.In({"++" + i, i + "++", i + "+=1", i + "=" + i + "+1"})) return false;

    int branch_end = 0;
    int last_use = 0;
    for (int at = close + 1, end = StatementEnd(at); at < end; ++at) {
      if (t_[at].In({"break", "continue", "return", "goto"})) return false;
      if (t_[at].In({"if", "switch"})) branch_end = t_[at + 1].partner;
      if (t_[at].In({";", ",", "=", "{"})) last_use = 0;
      if (t_[at] == counter) last_use = at;
      if (last_use > 0 && (last_use < branch_end || t_[at] == "?")) return false;
    }
    return true;
  }

  // Ids start from a hash of the text, so that files which are rewritten apart do not share them.
  std::string NewId() { return std::to_string(next_id_++) + "U"; }

  Tokens t_;
  const Options& options_;
  uint32_t next_id_;
  int vector_end_ = -1;                 // The last token of the vector code that the scan is in.
  std::map<int, std::string> unrolls_;  // By the loop's first token.
  std::map<std::string_view, std::string_view> macros_;
  std::string tiling_struct_;
  std::vector<int> tiling_uses_;
};

}  // namespace

std::string Rewrite(std::string_view text, const Options& options) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  return Rewriter(text, options).Run();
}

}  // namespace aicsim::rewrite
