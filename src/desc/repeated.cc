#include "pdesc/desc/repeated.h"

namespace pdesc {

Names::Names() : Names(std::vector<std::string>()) {}

Names::Names(std::vector<std::string>&& names)
    : names_(std::make_shared<const std::vector<std::string>>(std::move(names))) {}

}  // namespace pdesc
