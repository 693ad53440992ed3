#include "passes/adapt/adaptation.h"

#include "graph/dead_code.h"
#include "support/strings.h"

namespace pdesc {
namespace {

constexpr const char* kMendAdvice = "converting for this target mends it";

}  // namespace

Place Adaptation::PlaceOf(const OpDesc& op, int position) const {
  const auto found = origins.find(&op);
  return found == origins.end() ? Place{op.Block()->ID(), position} : found->second;
}

void Adaptation::ForEachOp(absl::FunctionRef<void(OpDesc&, const Place&)> visit) {
  for (BlockDesc& block : program.Blocks()) {
    int position = 0;
    for (OpDesc& op : block.Ops()) visit(op, PlaceOf(op, position++));
  }
}

void Adaptation::Adopt(Editor& editor, const Graph& graph) {
  absl::flat_hash_map<const OpDesc*, Place> places;
  editor.Commit([&](const OpDesc& op, int block, int position) {
    places[&op] = PlaceOf(*graph.program().Block(block).Op(position), position);
  });
  RemoveDead(editor.program(), Dead::kConstants);
  origins = std::move(places);
  program = std::move(editor.program());
}

void Adaptation::Mended(std::string code, Place place, std::string_view message) {
  findings
      .Add(Severity::kError, std::move(code), std::move(place), Cat(target.runtime, " ", message),
           kMendAdvice)
      .mendable = true;
}

void Adaptation::Stuck(std::string code, Place place, std::string_view message,
                       std::string_view advice) {
  findings
      .Add(Severity::kError, std::move(code), std::move(place), Cat(target.runtime, " ", message),
           Cat("converting cannot mend it; ", advice))
      .mendable = false;
}

void Adaptation::Unsure(std::string code, Place place, std::string_view message, bool mended) {
  findings
      .Add(Severity::kWarning, std::move(code), std::move(place), Cat(target.runtime, " ", message),
           mended ? kMendAdvice : "converting leaves it as it is; try the model there")
      .mendable = mended;
}

void Adaptation::LacksOp(Place place, const OpDesc& op) {
  const auto says_so = [&](const Quirk& quirk) {
    return quirk.certain && quirk.applies_always() && quirk.op_type == op.Type();
  };
  if (std::ranges::any_of(target.quirks, says_so) || undefinable.contains(op.Type())) return;
  Stuck("target-op", std::move(place), Cat("has no op ", Quote(op.Type())),
        "cut it off, or register it there as a custom op");
}

}  // namespace pdesc
