#include "desc/pir_names.h"
#include "desc/ports.h"
#include "desc/var_type.h"
#include "passes/declare_shapes.h"
#include "passes/sound.h"
#include "pdesc/analysis/summary.h"
#include "pdesc/passes/edit.h"

namespace pdesc {
namespace {

// A declaration cannot say that the rank is unknown, so it keeps the one that it had.
void DeclareShape(const ops::Known& known, proto::VarType& type) {
  for (int i = 0; i < type.pir_elements_size(); ++i) {
    DeclareShape(static_cast<size_t>(i) < known.elements.size() ? known.elements[i] : ops::Known(),
                 *type.mutable_pir_elements(i));
  }
  const proto::VarType::TensorDesc* tensor = TensorOf(type);
  if (!tensor || !tensor->has_data_type()) return;
  VectorToRepeated(known.dims.value_or(ops::Dims(tensor->dims_size(), ops::kUnknown)),
                   MutableTensorOf(type)->mutable_dims());
}

}  // namespace

ProgramDesc WithShapes(const ProgramDesc& program, const Inference& inference,
                       const Inference* earlier) {
  const auto copy_with_shapes = [&](proto::ProgramDesc& message) {
    message = *program.Proto();
    for (const BlockDesc& block : program.Blocks()) {
      int index = 0;
      for (const VarDesc& var : block.Vars()) {
        proto::VarType& type =
            *message.mutable_blocks(block.ID())->mutable_vars(index++)->mutable_type();
        const auto found = inference.tensors.find(&var);
        if (found == inference.tensors.end()) continue;
        if (!earlier || !earlier->tensors.contains(&var) ||
            !(earlier->tensors.at(&var) == found->second))
          DeclareShape(found->second, type);
      }
    }
    return absl::OkStatus();
  };
  ProgramDesc shaped = ProgramDesc::Build(copy_with_shapes).value();
  BlockDesc& root = *shaped.MutableBlock(0);
  for (const Port& port : Ports(shaped, Side::kInput)) {
    const VarDesc* var = root.FindVar(port.variable);
    if (root.Op(port.op)->Type() == kPirData && var && var->Tensor())
      root.Op(port.op)->SetAttr("shape", var->GetShape());
  }
  return shaped;
}

absl::StatusOr<Model> Reshape(const Model& model, const std::map<std::string, Shape>& inputs,
                              const CustomOps& custom_ops, Report* report) {
  const ProgramDesc& program = model.program();
  RETURN_IF_ERROR(RequireSound(program, "the program cannot be reshaped"));
  const std::vector<Port> ports = Ports(program, Side::kInput);
  absl::flat_hash_map<const VarDesc*, ops::Dims> given;
  for (const auto& input : inputs) {
    const auto& [name, shape] = input;
    const auto port = std::find_if(ports.begin(), ports.end(), [&](const Port& candidate) {
      return candidate.name == input.first;
    });
    if (port == ports.end())
      return absl::NotFoundError(
          Cat("there is no input ", Quote(name),
              DidYouMeanOrList(name, program.GetFeedTargetNames(), "inputs")));
    for (const int64_t dim : shape.dims()) {
      if (dim == 0 || dim < Shape::kUnknown || dim > INT32_MAX)
        return Invalid("input ", Quote(name), " cannot have a dimension of ", dim,
                       "; give a size, or -1 for any");
    }
    given[program.Block(0).FindVar(port->variable)] = shape.dims();
  }
  const Inference inference = InferShapes(program, given, custom_ops);
  RETURN_IF_ERROR(inference.mismatch);
  ProgramDesc shaped = WithShapes(program, inference);
  RETURN_IF_ERROR(RequireSound(shaped, "the result would be faulty"));

  const Signature before = SignatureOf(program);
  const Signature after = SignatureOf(shaped);
  for (const auto& [label, side] :
       {std::pair("input ", &Signature::inputs), std::pair("output ", &Signature::outputs)}) {
    for (size_t i = 0; i < (after.*side).size(); ++i) {
      const TensorInfo& old_tensor = (before.*side)[i];
      Changed(report, Cat(label, Printable(old_tensor.name), ": ",
                          old_tensor.shape.value_or(Shape()).ToString(), " -> ",
                          (after.*side)[i].shape.value_or(Shape()).ToString()));
    }
  }
  for (const auto& [type, count] : inference.ops_without_rule) {
    Warn(report, Cat("there is no shape rule for ", Quote(type), " (", Counted(count, "op"),
                     "), so the shapes after it are unknown; --custom-ops can declare one"));
  }
  return model.WithProgram(std::move(shaped));
}

}  // namespace pdesc
