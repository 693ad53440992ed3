#include "rewrites/rewrites.h"

namespace pdesc::rewrites {

const Group& All() {
  static const auto* const all = [] {
    auto* joined = new Group;
    for (const Group& group : {Arithmetic(), Images(), Operands()}) {
      joined->mends.insert(joined->mends.end(), group.mends.begin(), group.mends.end());
      joined->tests.insert(joined->tests.end(), group.tests.begin(), group.tests.end());
    }
    return joined;
  }();
  return *all;
}

}  // namespace pdesc::rewrites
