#include "ops/op_def.h"

#include <array>

#include <absl/container/flat_hash_map.h>

#include "ops/families/family.h"

namespace pdesc::ops {
namespace {

struct Index {
  Index() {
    for (const auto family :
         {ActivationOps, ArithmeticOps, ConstantOps,  DetectionOps,  ImageOps,     IndexingOps,
          JoiningOps,    LayerOps,      LayoutOps,    QuantizingOps, ReductionOps, SequenceOps,
          AlgebraOps,    ArrangingOps,  FunctionOps,  LogicOps,      MakingOps,    OrderingOps,
          PickingOps,    RegionOps,     StatisticOps, WindowOps,     CountingOps,  FusedOps,
          LossOps,       RandomOps,     SpecialOps,   SignalOps}) {
      for (OpDef& def : family()) all.push_back(std::move(def));
    }
    for (const OpDef& def : all) {
      legacy[def.name] = &def;
      for (const Spelling& spelling : def.pir) pir[spelling.name] = {&def, &spelling};
    }
  }

  std::vector<OpDef> all;
  absl::flat_hash_map<std::string_view, const OpDef*> legacy;
  absl::flat_hash_map<std::string_view, std::pair<const OpDef*, const Spelling*>> pir;
};

const Index& TheIndex() {
  static const auto* const index = new Index;
  return *index;
}

template <typename Map>
typename Map::mapped_type FoundIn(const Map& map, std::string_view name) {
  const auto found = map.find(name);
  return found == map.end() ? typename Map::mapped_type() : found->second;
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

const std::vector<OpDef>& AllOps() { return TheIndex().all; }

const OpDef* FindOp(std::string_view legacy_name) {
  return FoundIn(TheIndex().legacy, legacy_name);
}

std::pair<const OpDef*, const Spelling*> FindPirOp(std::string_view name) {
  return FoundIn(TheIndex().pir, name);
}

}  // namespace pdesc::ops
