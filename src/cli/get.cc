// The library stays off the network, so `get` is the Python package's.

#include "cli/hand_over.h"

namespace pdesc::cli {

Outcome RunGet(const Arguments& arguments) {
  return HandOver("pdesc._get.command",
                  "get needs pdesc's Python package: `pip install .` in its checkout",
                  {{"mirror", arguments.mirror},
                   {"digest", arguments.digest},
                   {"timeout", arguments.timeout},
                   {"retries", arguments.retries},
                   {"proxy", arguments.proxy},
                   {"force", arguments.force}},
                  {arguments.model, arguments.output});
}

}  // namespace pdesc::cli
