#include "builder/op_form.h"

#include "analysis/data_files.h"

namespace pdesc {
namespace {

// "X", with "*" after a list and then "?" if it may be left out.
absl::Status ReadSlots(Json json, std::vector<OpForm::Slot>& slots) {
  std::vector<std::string> spellings;
  RETURN_IF_ERROR(FromJson(json, spellings));
  for (const std::string& spelling : spellings) {
    slots.push_back({spelling.substr(0, spelling.find_first_of("*?")),
                     spelling.find('*') != std::string::npos, spelling.ends_with('?')});
  }
  return absl::OkStatus();
}

// A type, and the default if there is one.
absl::Status ReadAttribute(const std::string& name, Json json, OpForm& form) {
  RETURN_IF_ERROR(FromJson(json.at(0).value(), form.attributes[name]));
  if (json.at(1).error()) return absl::OkStatus();
  ASSIGN_OR_RETURN(form.defaults[name], TypedValue(json));
  return absl::OkStatus();
}

absl::Status ReadForm(Json json, OpForm& form) {
  const auto attribute = [&](std::string_view name, Json value) {
    return ReadAttribute(std::string(name), value, form);
  };
  return JsonFields()
      .AddReader("inputs", [&](Json slots) { return ReadSlots(slots, form.inputs); })
      .AddReader("outputs", [&](Json slots) { return ReadSlots(slots, form.outputs); })
      .Add("data_types", form.data_types)
      .AddReader("attributes", [&](Json all) { return ForEachMember(all, attribute); })
      .Read(json);
}

}  // namespace

const OpForm::Slot* OpForm::FindInput(std::string_view name) const {
  for (const Slot& slot : inputs) {
    if (slot.name == name) return &slot;
  }
  return nullptr;
}

const std::map<std::string, OpForm, std::less<>>& OpForms() {
  static const auto* const forms = [] {
    auto* read = new std::map<std::string, OpForm, std::less<>>;
    ReadBuiltInOps("op_forms.json", [&](Json ops) {
      return ForEachMember(ops, [&](std::string_view type, Json form) {
        return ReadForm(form, (*read)[std::string(type)]);
      });
    });
    return read;
  }();
  return *forms;
}

}  // namespace pdesc
