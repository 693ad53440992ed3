#include "rewrites/rewrites.h"

#include "graph/spelling.h"
#include "ops/term.h"

namespace pdesc::rewrites {

std::optional<Call> MadeBy(const Operand* tensor, std::string_view type) {
  const Node* producer = static_cast<const Value*>(tensor)->producer;
  if (!producer || !producer->def || producer->def->name != type) return std::nullopt;
  return CallOf(*producer);
}

const Operand* AsDefined(Call& c, Emit& emit) {
  if (!c.def().define) ops::Refuse("no other ops do the same");
  ForgetUnreadResults(c);
  return ops::ByDefinition(c, emit);
}

const Group& All() {
  static const auto* const all = [] {
    auto* joined = new Group;
    for (const Group& group :
         {Arithmetic(), Axes(), Boxes(), Images(), Layers(), Neighbours(), Recurrent(),
          Reductions(), Resizing(), Slices(), Types(), Versions()}) {
      joined->mends.insert(joined->mends.end(), group.mends.begin(), group.mends.end());
      joined->tests.insert(joined->tests.end(), group.tests.begin(), group.tests.end());
    }
    return joined;
  }();
  return *all;
}

}  // namespace pdesc::rewrites
