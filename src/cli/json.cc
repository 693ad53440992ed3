#include "cli/json.h"

#include "cli/terminal.h"

namespace pdesc::cli {

void PrintJson(const Json& value) {
  Print(value.dump(/*indent=*/-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace));
}

}  // namespace pdesc::cli
