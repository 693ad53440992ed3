#include "ops/op_def.h"

#include <array>
#include <deque>

#include <absl/container/flat_hash_map.h>

#include "ops/families/family.h"

namespace pdesc::ops {
namespace {

struct Index {
  explicit Index(std::initializer_list<std::vector<OpDef> (*)()> makers) {
    for (const auto make : makers) {
      for (const OpDef& def : families.emplace_back(make())) {
        legacy[def.name] = &def;
        for (const Spelling& spelling : def.pir) pir[spelling.name] = {&def, &spelling};
      }
    }
  }

  std::deque<std::vector<OpDef>> families;
  absl::flat_hash_map<std::string_view, const OpDef*> legacy;
  absl::flat_hash_map<std::string_view, std::pair<const OpDef*, const Spelling*>> pir;
};

const Index& Basics() {
  static const auto* const index = new Index{
      ActivationOps, ArithmeticOps, ConstantOps, DetectionOps,  ImageOps,     IndexingOps,
      JoiningOps,    LayerOps,      LayoutOps,   QuantizingOps, ReductionOps, SequenceOps};
  return *index;
}

// Apart, since making the entries is a twentieth of a short command, and most models need none.
const Index& Composites() {
  static const auto* const index = new Index{
      AlgebraOps, ArrangingOps, FunctionOps,  LogicOps,    MakingOps,    OrderingOps, PickingOps,
      RegionOps,  StatisticOps, WindowOps,    CountingOps, FusedOps,     LossOps,     RandomOps,
      SpecialOps, SignalOps,    AlignmentOps, YoloLossOps, AttentionOps, FileOps,     OneDnnOps};
  return *index;
}

template <typename Map>
typename Map::mapped_type FoundIn(Map Index::*table, std::string_view name) {
  for (const auto index : {Basics, Composites}) {
    const Map& map = index().*table;
    if (const auto found = map.find(name); found != map.end()) return found->second;
  }
  return {};
}

}  // namespace

std::vector<std::string> TypeNames(unsigned types) {
  constexpr auto kNames = std::to_array<std::pair<unsigned, const char*>>({{kBool, "bool"},
                                                                           {kComplex, "complex128"},
                                                                           {kComplex, "complex64"},
                                                                           {kFloat32, "float32"},
                                                                           {kFloat64, "float64"},
                                                                           {kInt16, "int16"},
                                                                           {kInts, "int32"},
                                                                           {kInts, "int64"},
                                                                           {kInt8, "int8"},
                                                                           {kUint8, "uint8"}});
  std::vector<std::string> names;
  for (const auto& [set, name] : kNames) {
    if ((types & set) != 0) names.emplace_back(name);
  }
  return names;
}

Number Param::Saturated(const Number& number) const {
  if (!Is(kBound) || !(std::abs(number.real()) > INT32_MAX)) return number;
  return number.real() < 0 ? -INT32_MAX : INT32_MAX;
}

std::string Param::WhyNot(std::string_view word) const {
  if (words.empty() || std::ranges::count(words, word) > 0) return "";
  return Cat("its ", name, " is one of ", QuoteList({words.begin(), words.end()}, words.size()),
             ", not ", Quote(word));
}

const Param* OpDef::Find(std::string_view param) const {
  for (const Param& candidate : params) {
    if (candidate.name == param) return &candidate;
  }
  return nullptr;
}

OpDefs AllOps() {
  OpDefs all;
  for (const auto index : {Basics, Composites}) {
    for (const std::vector<OpDef>& family : index().families)
      all.insert(all.end(), family.begin(), family.end());
  }
  return all;
}

const OpDef* FindOp(std::string_view legacy_name) { return FoundIn(&Index::legacy, legacy_name); }

std::pair<const OpDef*, const Spelling*> FindPirOp(std::string_view name) {
  return FoundIn(&Index::pir, name);
}

}  // namespace pdesc::ops
