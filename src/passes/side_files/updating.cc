#include "passes/side_files/updating.h"

#include <absl/container/flat_hash_set.h>

#include "model/locate.h"
#include "model/model_access.h"
#include "passes/reporting.h"
#include "passes/side_files/preprocessing.h"
#include "passes/side_files/yaml.h"
#include "pdesc/analysis/summary.h"
#include "support/status.h"

namespace pdesc {
namespace {

using TensorInfos = std::vector<TensorInfo>;

class ConfigUpdater {
 public:
  ConfigUpdater(Signature before, Signature after, const InterfaceChange& change)
      : before_(std::move(before)), after_(std::move(after)), change_(change) {}

  bool has_work() const { return before_ != after_ || change_.repeats_steps || change_.ending; }

  // The sizes that PaddleX has TensorRT prepare for. Says whether it changed any.
  bool UpdateShapeTables(Yaml& yaml) const {
    const YamlNode* backends = FindPath(yaml.root(), {"Hpi", "backend_configs"});
    absl::flat_hash_set<YamlNode*> seen = {nullptr};
    bool has_changed = false;
    for (YamlNode* backend : backends ? backends->items : std::vector<YamlNode*>()) {
      for (const std::string_view key :
           {"trt_dynamic_shapes", "dynamic_shapes", "trt_dynamic_shape_input_data",
            "dynamic_shape_input_data"}) {
        YamlNode* table = backend->Find(key);
        if (seen.insert(table).second && table->kind == YamlNode::kMap)
          has_changed |= UpdateTable(*table, key.ends_with("shapes"), yaml);
      }
    }
    return has_changed;
  }

  // What is now wrong in a file that has these parts.
  std::vector<std::string> Outdated(const std::string& file, YamlNode* root,
                                    bool has_new_ending) const {
    std::vector<std::string> remarks;
    const bool prepares =
        FindSteps(root) || root->Find("Transforms") || FindPath(root, {"Deploy", "transforms"});
    if (prepares && change_.repeats_steps)
      remarks.emplace_back("its preprocessing may repeat steps that the model now takes");
    for (const TensorInfo& input : prepares && !change_.ending ? after_.inputs : TensorInfos()) {
      const TensorInfo* old = Earlier(before_.inputs, input.name);
      if (!old) {
        remarks.push_back(Cat("its preprocessing does not give the new input ", Quote(input.name)));
      } else if (IsNarrower(input, *old) && !change_.reordered.contains(input.name)) {
        remarks.push_back(Cat("its preprocessing may not give ", Quote(input.name), " the shape ",
                              input.shape->ToString()));
      }
    }
    const auto is_same = [&](const TensorInfo& old, const TensorInfo& now) {
      return NewName(old.name) == now.name;
    };
    const bool finishes = root->Find("PostProcess") || root->Find("arch") ||
                          root->Find("_Attributes") || root->Find("Deploy");
    if (finishes && !has_new_ending &&
        (change_.ending || !std::ranges::equal(before_.outputs, after_.outputs, is_same)))
      remarks.emplace_back("its postprocessing is for other outputs");
    const auto is_renamed = [&](const TensorInfo& tensor) {
      return NewName(tensor.name) != tensor.name;
    };
    if (file == "model.yml" && (std::ranges::any_of(before_.inputs, is_renamed) ||
                                std::ranges::any_of(before_.outputs, is_renamed)))
      remarks.emplace_back("it has the old names of inputs and outputs");
    return remarks;
  }

 private:
  std::string NewName(const std::string& name) const {
    const auto found = change_.renames.find(name);
    return found == change_.renames.end() ? name : found->second;
  }

  const TensorInfo* Earlier(const TensorInfos& old, const std::string& name) const {
    const auto found =
        std::ranges::find_if(old, [&](const TensorInfo& one) { return NewName(one.name) == name; });
    return found == old.end() ? nullptr : &*found;
  }

  // Apart from its batch, it takes less than it did, or something else.
  static bool IsNarrower(const TensorInfo& now, const TensorInfo& old) {
    if (!now.shape || !old.shape) return false;
    if (now.shape->rank() != old.shape->rank()) return true;
    for (size_t axis = 2; axis < now.shape->rank(); ++axis) {
      if ((*now.shape)[axis] > 0 && (*now.shape)[axis] != (*old.shape)[axis]) return true;
    }
    return false;
  }

  bool UpdateTable(YamlNode& table, bool holds_shapes, Yaml& yaml) const {
    std::vector<YamlNode*> items;
    for (size_t i = 0; i + 1 < table.items.size(); i += 2) {
      YamlNode* key = table.items[i];
      YamlNode* value = table.items[i + 1];
      // A table also lists tensors inside the model, which stay.
      const auto old = std::ranges::find(before_.inputs, key->text, &TensorInfo::name);
      if (NewName(key->text) != key->text)
        key = yaml.Add({.text = NewName(key->text), .style = YamlNode::kQuoted});
      const auto now = std::ranges::find(after_.inputs, key->text, &TensorInfo::name);
      if (old != before_.inputs.end() && now == after_.inputs.end()) continue;
      if (old != before_.inputs.end() && holds_shapes && now->shape && *now != *old)
        value = Reshaped(*value, *now, yaml);
      if (value) items.insert(items.end(), {key, value});
    }
    return std::exchange(table.items, items) != items;
  }

  // The smallest, the usual and the largest shape. Null if they are of another rank.
  YamlNode* Reshaped(YamlNode shapes, const TensorInfo& input, Yaml& yaml) const {
    const auto order = change_.reordered.find(input.name);
    for (YamlNode*& shape : shapes.items) {
      if (shape->items.size() != input.shape->rank()) return nullptr;
      const YamlNode* old = std::exchange(shape, yaml.Add(*shape));
      for (size_t axis = 0; axis < input.shape->rank(); ++axis) {
        const int64_t size = (*input.shape)[axis];
        shape->items[axis] =
            size > 0 ? yaml.Add({.text = Cat(size)})
                     : old->items[order == change_.reordered.end() ? axis : order->second[axis]];
      }
    }
    return yaml.Add(std::move(shapes));
  }

  const Signature before_;
  const Signature after_;
  const InterfaceChange& change_;
};

// The inference.yml of the model that now gives the outputs, if that says what to do with them.
std::optional<Yaml> ConfigOfEnding(const Model* ending) {
  const SideFiles files = ending ? ending->ReadSideFiles().value_or(SideFiles()) : SideFiles();
  const auto found = files.find("inference.yml");
  absl::StatusOr<Yaml> yaml = Yaml::Parse(found == files.end() ? Blob() : found->second);
  return yaml.ok() && yaml->root()->Find("PostProcess") ? std::optional(*std::move(yaml))
                                                        : std::nullopt;
}

}  // namespace

Model WithSideFile(const Model& model, const std::string& name, Blob content) {
  Belongings belongings = ModelAccess::BelongingsOf(model);
  belongings.side_files.insert_or_assign(name, SideFile{.as_loaded = std::move(content)});
  Model edited = model;
  ModelAccess::SetBelongings(edited, std::move(belongings));
  return edited;
}

absl::StatusOr<Model> WithSideFilesUpdated(const Model& before, const Model& after,
                                           const InterfaceChange& change, Report* report) {
  const std::optional<Yaml> ending = ConfigOfEnding(change.ending);
  if (!ending && ModelAccess::BelongingsOf(after).side_files.empty()) return after;
  const ConfigUpdater updater(SignatureOf(before.program()), SignatureOf(after.program()), change);
  if (!updater.has_work()) return after;
  // One that cannot be read is for the save to report.
  SideFiles files = after.ReadSideFiles().value_or(SideFiles());
  files.erase(std::string(kInfoEnding));
  if (ending) files.try_emplace("inference.yml", std::string("{}"));
  Model updated = after;
  for (const auto& [name, content] : files) {
    absl::StatusOr<Yaml> yaml = Yaml::Parse(content);
    if (!yaml.ok()) {
      Warn(report, Cat(name, " may be outdated, and cannot be read: ", MessageOf(yaml.status())));
      continue;
    }
    YamlNode* root = yaml->root();
    const bool has_new_shapes = updater.UpdateShapeTables(*yaml);
    if (has_new_shapes) Changed(report, name + ": updated the names and shapes of the inputs");
    const bool has_new_ending = ending && name == "inference.yml" && root->kind == YamlNode::kMap;
    if (has_new_ending) {
      root->Erase("PostProcess");
      root->style = 0;
      root->items.insert(root->items.end(),
                         {yaml->Add({.text = "PostProcess"}), ending->root()->Find("PostProcess")});
      Changed(report, name + ": took the postprocessing from that of the second model");
    }
    for (const std::string& remark : updater.Outdated(name, root, has_new_ending))
      Warn(report, Cat(name, " is outdated: ", remark));
    if (!has_new_shapes && !has_new_ending) continue;
    ASSIGN_OR_RETURN(Blob text, At(name, yaml->Serialize()));
    updated = WithSideFile(updated, name, std::move(text));
  }
  return updated;
}

}  // namespace pdesc
