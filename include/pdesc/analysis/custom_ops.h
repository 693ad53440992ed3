#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "pdesc/framework.pb.h"

namespace pdesc {

// An op that is not Paddle's own. In a PIR program its slots are "0", "1" and so on.
struct CustomOp {
  struct Output {
    // The input slot whose shape it has; empty if there is none.
    std::string follows;
    // If not empty, its dimensions, with nothing for one that it takes from that input.
    std::vector<std::optional<int64_t>> shape = {};
    friend bool operator==(const Output&, const Output&) = default;
  };

  std::vector<std::string> inputs;
  std::map<std::string, Output> outputs;
  std::map<std::string, proto::AttrType> attributes = {};
  friend bool operator==(const CustomOp&, const CustomOp&) = default;
};

// By op type.
using CustomOps = std::map<std::string, CustomOp, std::less<>>;

// From JSON such as:
//
//   {"gap": {"inputs": ["X"],
//            "outputs": {"Out": {"follows": "X", "shape": [null, null, 1, 1]}},
//            "attributes": {"test_attr2": "INT"}}}
absl::StatusOr<CustomOps> ParseCustomOps(std::string_view json);
// From a file of that, or from the PD_BUILD_OP declarations in a .cc, .cpp or .cu file.
absl::StatusOr<CustomOps> LoadCustomOps(const std::filesystem::path& path);

// Finds "gap" for PIR's "custom_op.gap" too. Null if it is not declared.
const CustomOp* FindCustomOp(const CustomOps& ops, std::string_view type);

}  // namespace pdesc
