#include "tools/driver/rewrite/host_names.h"

#include <algorithm>
#include <map>
#include <set>

namespace aicsim::rewrite {
namespace {

// A macro's annotation is the pieces "aicsim." and "device".
bool MarksDeviceCode(const Tokens& t, int at) {
  if (t[at] == "\"aicsim.\"") return t[at + 1].In({"\"device\"", "\"kernel\"", "\"thread_entry\""});
  return t[at].In({"__simd_vf__", "__simd_callee__"});
}

// The types of the parameters, without their names and defaults.
std::string ParameterTypes(const Tokens& t, int open) {
  std::string types;
  for (int begin = open + 1; begin < t[open].partner; begin = t.Find(begin, {","}) + 1) {
    int end = t.Find(begin, {",", "="});
    const bool is_named = end - begin > 1 && t[end - 1].is_word() && t[end - 2] != "::" &&
                          !t[end - 1].In({"int", "char", "short", "long", "double"}) &&
                          !(end - begin == 2 && t[begin] == "const");
    for (end -= is_named; begin < end; ++begin) {
      if (!t[begin].In({"__ubuf__", "__local_mem__"})) types.append(t[begin].text).append(" ");
    }
    types += ",";
  }
  return types;
}

class Twins {
 public:
  explicit Twins(Tokens& tokens) : t_(tokens) { ReadScope(0, t_.size(), "", false); }

  void Rename() {
    std::map<std::string_view, Declaration> twins;
    for (const auto& [signature, host] : host_) {
      if (host.is_defined && device_.contains(signature)) twins.try_emplace(t_[host.name].text, host);
    }
    auto skipped = device_code_.begin();
    for (int i = 0; i < t_.size() && !twins.empty(); ++i) {
      if (skipped != device_code_.end() && i == skipped->first) i = (skipped++)->second;
      const auto twin = twins.find(t_[i].text);
      if (twin == twins.end() || i < twin->second.name || t_[i - 2] == "std") continue;
      if (t_[i - 1].In({".", "->"}) && !twin->second.is_member) continue;
      t_.InsertAfter(i, "_on_host");
    }
  }

 private:
  struct Declaration {
    int name;  // Of the first.
    bool is_member;
    bool is_defined = false;
  };

  void ReadScope(int begin, int end, const std::string& scope, bool is_class) {
    while (begin < end) {
      const int stop = t_.Find(begin, {"{", ";"});
      const int next = t_.After(stop);
      int open = t_.Find(begin, {"(", "{", ";"});
      while (open < stop && t_[open - 1].In({"__attribute__", "alignas", "decltype", "__mix__"})) {
        open = t_.Find(t_.After(open), {"(", "{", ";"});
      }
      if (open < stop) {
        ReadFunction(begin, open, stop, scope, is_class);
      } else if (t_[stop] == "{" && t_[stop].partner >= 0) {
        const int word = t_.Find(begin, {"namespace", "extern", "{"});
        const int name = std::min(t_.Find(begin, {":", "{"}), stop) - 1;
        const bool is_named = t_[name].is_word() && name != word;
        ReadScope(stop + 1, next - 1, is_named ? scope + std::string(t_[name].text) + "::" : scope, word == stop);
      }
      begin = next;
    }
  }

  void ReadFunction(int begin, int open, int stop, const std::string& scope, bool is_class) {
    int first = open - 1;
    while (t_[first - 1] == "::" && t_[first - 2].is_word()) first -= 2;
    const std::string signature =
        scope + t_.Spell(first, open) + ParameterTypes(t_, open) + (t_[t_.After(open)] == "const" ? "const" : "");
    bool is_device = false;
    bool is_constexpr = false;
    for (int i = begin; i < open; ++i) {
      is_device |= MarksDeviceCode(t_, i);
      is_constexpr |= t_[i] == "constexpr";
    }
    if (is_device) {
      device_code_.emplace(begin, t_.After(stop) - 1);
      if (t_[stop] == "{") device_.insert(signature);
    } else if (!is_constexpr && t_[open - 1].is_word() && !scope.ends_with(std::string(t_[open - 1].text) + "::")) {
      host_.try_emplace(signature, open - 1, is_class || first < open - 1).first->second.is_defined |= t_[stop] == "{";
    }
  }

  Tokens& t_;
  std::set<std::string> device_;  // Signatures.
  std::map<std::string, Declaration> host_;
  std::map<int, int> device_code_;  // From the first token to the last.
};

}  // namespace

void RenameHostTwins(Tokens& tokens) { Twins(tokens).Rename(); }

}  // namespace aicsim::rewrite
