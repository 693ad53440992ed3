#include "ops/rewrites/rewrite.h"

#include <map>

namespace pdesc::ops {
namespace {

std::string Only(Names names, std::string_view slot) {
  if (names.size() != 1) throw NoRule{Cat("its slot ", slot, " does not hold one variable")};
  return names[0];
}

}  // namespace

const Rewrite* FindRewrite(std::string_view name) {
  static const auto* const all = [] {
    auto* rewrites = new std::map<std::string_view, Rewrite>;
    for (const auto group : {ArithmeticRewrites, ImageRewrites, OperandRewrites}) {
      for (const Rewrite& rewrite : group()) rewrites->emplace(rewrite.name, rewrite);
    }
    return rewrites;
  }();
  const auto found = all->find(name);
  return found == all->end() ? nullptr : &found->second;
}

std::string InputOf(const OpDesc& op, std::string_view slot) {
  return Only(op.InputOrEmpty(slot), slot);
}

std::string OutputOf(const OpDesc& op, std::string_view slot) {
  return Only(op.OutputOrEmpty(slot), slot);
}

}  // namespace pdesc::ops
