// Reading a picture inside a model, which no other ops can do.

#include "ops/families/family.h"

namespace pdesc::ops {

std::vector<OpDef> FileOps() {
  const auto bytes = [](const Call&) { return VarType::UINT8; };
  return {
      {.name = "read_file",
       .params = {Text("filename", ""),
                  Dtype("dtype", VarType::UINT8).With(Param::kPirOnly | Param::kFixed)},
       .pir = {{.name = "read_file", .operands = {}, .has_place = true}},
       .types = 0,
       .infer = [](Call& c) { c.Out({Dim::Size()}); },
       .type = bytes},
      {.name = "decode_jpeg",
       .params = {Input("X"), Text("mode", "unchanged").OneOf({"unchanged", "gray", "rgb"})},
       .pir = {{.name = "decode_jpeg", .has_place = true}},
       .types = 0,
       .infer =
           [](Call& c) {
             const std::string& mode = c.Text("mode");
             c.Out({mode == "unchanged" ? Dim::Size() : Dim(mode == "rgb" ? 3 : 1), Dim::Size(),
                    Dim::Size()});
           },
       .type = bytes},
  };
}

}  // namespace pdesc::ops
