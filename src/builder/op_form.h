#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "pdesc/desc/attribute.h"

namespace pdesc {

// What Paddle 2.6 registers for an op of the op table. From data/op_forms.json.
struct OpForm {
  struct Slot {
    std::string name;
    bool is_list = false;
    bool is_optional = false;
  };

  const Slot* FindInput(std::string_view name) const;

  std::vector<Slot> inputs;
  std::vector<Slot> outputs;
  std::vector<std::string> data_types;  // That have a CPU kernel. Empty if that is not known.
  std::map<std::string, proto::AttrType, std::less<>> attributes;
  AttributeMap defaults;
};

const std::map<std::string, OpForm, std::less<>>& OpForms();

}  // namespace pdesc
