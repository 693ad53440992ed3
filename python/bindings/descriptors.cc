#include "bindings/attributes.h"

namespace pdesc::python {
namespace {

template <typename Desc>
nb::class_<Desc> Comparable(nb::module_& module, const char* name) {
  return nb::class_<Desc>(module, name)
      .def("same_as", [](const Desc& a, const Desc& b) { return a == b; })
      .def("text", &Desc::ToString);
}

template <typename Desc>
nb::class_<Desc> WithAttributes(nb::class_<Desc> bound) {
  return bound.def(nb::init<const Desc&>())
      .def("attr_names", &Desc::AttrNames)
      .def("has_attr", [](const Desc& desc, const std::string& name) { return desc.HasAttr(name); })
      .def("attr",
           [](const Desc& desc, const std::string& name) { return ToPython(desc.GetAttr(name)); })
      .def("remove_attr", [](Desc& desc, const std::string& name) { desc.RemoveAttr(name); });
}

template <typename T>
std::optional<const T*> IfAny(const T* pointer) {
  return pointer ? std::optional(pointer) : std::nullopt;
}

void SetKind(VarDesc& var, const std::string& name) {
  VarKind kind = proto::VarType::LOD_TENSOR;
  if (!proto::VarType::Type_Parse(name, &kind) || IsDataType(kind))
    throw Error("there is no kind of variable called " + name);
  var.SetType(kind);
}

void BindVar(nb::module_& module) {
  WithAttributes(Comparable<VarDesc>(module, "VarDesc"))
      .def(nb::init<const std::string&>())
      .def_prop_rw("name", &VarDesc::Name, &VarDesc::SetName)
      .def_prop_rw(
          "kind", [](const VarDesc& var) { return proto::VarType::Type_Name(var.GetType()); },
          SetKind)
      .def_prop_ro("dtype", [](const VarDesc& var) { return NameOf(var.TryGetDataType()); })
      .def("set_dtype",
           [](VarDesc& var, const std::string& name) { var.SetDataType(TypeNamed(name)); })
      .def_prop_ro("shape",
                   [](const VarDesc& var) {
                     return var.Tensor() ? std::optional(var.GetShape()) : std::nullopt;
                   })
      .def("set_shape", &VarDesc::SetShape)
      .def_prop_rw("lod_level", &VarDesc::TryGetLoDLevel, &VarDesc::SetLoDLevel)
      .def_prop_rw("persistable", &VarDesc::Persistable, &VarDesc::SetPersistable)
      .def_prop_rw("is_parameter", &VarDesc::IsParameter, &VarDesc::SetIsParameter)
      .def_prop_rw("stop_gradient", &VarDesc::StopGradient, &VarDesc::SetStopGradient)
      .def_prop_rw("need_check_feed", &VarDesc::NeedCheckFeed, &VarDesc::SetNeedCheckFeed)
      .def_prop_ro("nbytes", &VarDesc::ByteSize)
      .def_prop_rw("shapes", &VarDesc::GetShapes, &VarDesc::SetShapes)
      .def_prop_rw("lod_levels", &VarDesc::GetLoDLevels, &VarDesc::SetLoDLevels)
      .def_prop_rw(
          "dtypes",
          [](const VarDesc& var) {
            Strings names;
            for (const DataType type : var.GetDataTypes()) names.emplace_back(DataTypeName(type));
            return names;
          },
          [](VarDesc& var, const Strings& names) {
            std::vector<DataType> types(names.size());
            std::transform(names.begin(), names.end(), types.begin(), TypeNamed);
            var.SetDataTypes(types);
          })
      .def("attr_type",
           [](const VarDesc& var, const std::string& name) {
             return proto::AttrType_Name(AttrTypeOf(var.GetAttr(name)).value_or(proto::INT));
           })
      .def("set_attr", [](VarDesc& var, const std::string& name, const std::string& type,
                          nb::handle value) { var.SetAttr(name, FromPython(type, value)); });
}

void SetOpAttr(OpDesc& op, const std::string& name, const std::string& type, nb::handle value) {
  const Attribute attribute = FromPython(type, value);
  const proto::OpDesc::Attr* old = op.FindAttr(name);
  if (old && old->pir().kind() == proto::PirSpelling::JSON)
    throw Error("the attribute " + name + " is kept as PIR's own JSON, and cannot be set");
  op.SetAttr(name, attribute);
}

void BindOp(nb::class_<OpDesc> bound) {
  bound.def(nb::init<const std::string&>())
      .def_prop_rw("type", &OpDesc::Type, &OpDesc::SetType)
      .def_prop_rw("is_target", &OpDesc::IsTarget, &OpDesc::SetIsTarget)
      .def("slots", [](const OpDesc& op,
                       bool outputs) { return outputs ? op.OutputNames() : op.InputNames(); })
      .def("slot",
           [](const OpDesc& op, bool outputs, const std::string& slot) {
             return Strings(outputs ? op.Output(slot) : op.Input(slot));
           })
      .def("set_slot",
           [](OpDesc& op, bool outputs, const std::string& slot, const Strings& names) {
             outputs ? op.SetOutput(slot, names) : op.SetInput(slot, names);
           })
      .def("remove_slot",
           [](OpDesc& op, bool outputs, const std::string& slot) {
             outputs ? op.RemoveOutput(slot) : op.RemoveInput(slot);
           })
      .def("attr_type",
           [](const OpDesc& op, const std::string& name) {
             return proto::AttrType_Name(op.GetAttrType(name));
           })
      .def("set_attr", SetOpAttr)
      .def("sub_block_ids", &OpDesc::SubBlockIds)
      .def("rename", &OpDesc::Rename)
      .def(
          "block", [](const OpDesc& op) { return IfAny(op.Block()); }, kBorrowed);
}

void BindBlock(nb::class_<BlockDesc> bound) {
  bound.def_prop_ro("index", &BlockDesc::ID)
      .def(
          "parent", [](const BlockDesc& block) { return IfAny(block.ParentBlock()); }, kBorrowed)
      .def(
          "forward", [](const BlockDesc& block) { return IfAny(block.ForwardBlock()); }, kBorrowed)
      .def("set_forward", &BlockDesc::SetForwardBlockID)
      .def(
          "vars", [](const BlockDesc& block) { return block.AllVars(); }, kBorrowed)
      .def(
          "find_var",
          [](const BlockDesc& block, const std::string& name) {
            return IfAny(block.FindVar(name));
          },
          kBorrowed)
      .def(
          "find_var_recursive",
          [](const BlockDesc& block, const std::string& name) {
            return IfAny(block.FindVarRecursive(name));
          },
          kBorrowed)
      .def(
          "add_var",
          [](BlockDesc& block, const VarDesc& var) { return &(*block.Var(var.Name()) = var); },
          kBorrowed)
      .def("rename_var", [](BlockDesc& block, const std::string& from,
                            const std::string& to) { block.RenameVar(from, to); })
      .def("remove_var", [](BlockDesc& block, const std::string& name) { block.RemoveVar(name); })
      .def("op_count", &BlockDesc::OpSize)
      .def(
          "ops", [](const BlockDesc& block) { return block.AllOps(); }, kBorrowed)
      .def(
          "op", [](const BlockDesc& block, size_t index) { return block.Op(index); }, kBorrowed)
      .def("position",
           [](const BlockDesc& block, const OpDesc& op) {
             const std::vector<const OpDesc*> ops = block.AllOps();
             return std::find(ops.begin(), ops.end(), &op) - ops.begin();
           })
      .def("insert_op", &BlockDesc::InsertOp, kBorrowed)
      .def("remove_op", &BlockDesc::RemoveOpInternal);
}

void BindProgram(nb::module_& module) {
  Comparable<ProgramDesc>(module, "ProgramDesc")
      .def(nb::init<>())
      .def(nb::init<const ProgramDesc&>())
      .def_prop_ro("is_pir", &ProgramDesc::IsPir)
      .def("block_count", &ProgramDesc::Size)
      .def("block", &ProgramDesc::Block, kBorrowed)
      .def("append_block", &ProgramDesc::AppendBlock, kBorrowed)
      .def("version",
           [](const ProgramDesc& program) {
             return program.HasVersion() ? std::optional(Version(program.Version()).ToString())
                                         : std::nullopt;
           })
      .def("set_version",
           [](ProgramDesc& program, const std::string& text) {
             program.SetVersion(OrRaise(Version::Parse(text)).number());
           })
      .def_prop_rw("op_versions", &ProgramDesc::OpVersionMap, &ProgramDesc::SetOpVersionMap)
      .def_prop_ro("input_names", &ProgramDesc::GetFeedTargetNames)
      .def_prop_ro("output_names", &ProgramDesc::GetFetchTargetNames)
      .def("add_input", &ProgramDesc::AddFeedTarget)
      .def("add_output", &ProgramDesc::AddFetchTarget);
}

}  // namespace

void BindDescriptors(nb::module_& module) {
  BindVar(module);
  const nb::class_<OpDesc> op = WithAttributes(Comparable<OpDesc>(module, "OpDesc"));
  BindBlock(Comparable<BlockDesc>(module, "BlockDesc"));
  BindOp(op);
  BindProgram(module);
}

}  // namespace pdesc::python
