#include "io/binary_program.h"

#include <climits>

#include "desc/var_type.h"
#include "io/memory_budget.h"
#include "io/wire.h"
#include "support/status.h"

namespace pdesc {
namespace {

// proto2 files an enum value that it does not know under the unknown fields.
template <typename Message>
std::optional<uint64_t> StrayNumber(const Message& message, int field_number) {
  const auto& unknown = message.unknown_fields();
  for (int i = 0; i < unknown.field_count(); ++i) {
    const auto& field = unknown.field(i);
    if (field.number() == field_number &&
        field.type() == google::protobuf::UnknownField::TYPE_VARINT)
      return field.varint();
  }
  return std::nullopt;
}

absl::Status FromNewerPaddle(std::string_view what, uint64_t value) {
  return Unsupported(what, " has type ", value,
                     ", which comes from a newer Paddle than this pdesc knows");
}

absl::Status CheckVar(const proto::VarDesc& var) {
  if (StrayNumber(var, proto::VarDesc::kTypeFieldNumber)) {
    return Unsupported(
        "the program uses the pre-2018 schema, which today's Paddle cannot read either; export the "
        "model again with a later Paddle");
  }
  const proto::VarType& type = var.type();
  std::optional<uint64_t> stray = StrayNumber(type, proto::VarType::kTypeFieldNumber);
  const auto look = [&](const proto::VarType::TensorDesc& tensor) {
    if (!stray) stray = StrayNumber(tensor, proto::VarType::TensorDesc::kDataTypeFieldNumber);
  };
  if (const auto* tensor = TensorOf(type)) look(*tensor);
  for (const auto& entry : type.reader().lod_tensor()) look(entry.tensor());
  for (const auto& attr : var.attrs()) {
    if (!stray) stray = StrayNumber(attr, proto::VarDesc::Attr::kTypeFieldNumber);
  }
  return stray ? FromNewerPaddle(Cat("variable ", Quote(var.name())), *stray) : absl::OkStatus();
}

absl::Status CheckAttr(const proto::OpDesc& op, const proto::OpDesc::Attr& attr) {
  std::optional<uint64_t> stray;
  if (!attr.has_type()) stray = StrayNumber(attr, proto::OpDesc::Attr::kTypeFieldNumber);
  if (!stray && attr.has_scalar())
    stray = StrayNumber(attr.scalar(), proto::Scalar::kTypeFieldNumber);
  for (const proto::Scalar& scalar : attr.scalars()) {
    if (!stray) stray = StrayNumber(scalar, proto::Scalar::kTypeFieldNumber);
  }
  if (!stray) return absl::OkStatus();
  return FromNewerPaddle(Cat("attribute ", Quote(attr.name()), " of op ", Quote(op.type())),
                         *stray);
}

}  // namespace

absl::Status ParseBinary(std::string_view bytes, const ReadOptions& options,
                         proto::ProgramDesc& out) {
  if (bytes.size() > INT_MAX || WouldExceedMemory(bytes, options.limits.max_memory_bytes)) {
    RETURN_IF_ERROR(LocateDamage(bytes, options.limits.max_memory_bytes));
    return TooMuchMemory(options.limits);
  }
  const std::string trimmed = options.keep_call_stacks ? "" : WithoutCallStacks(bytes);
  const std::string_view input = options.keep_call_stacks ? bytes : trimmed;
  if (!out.ParsePartialFromArray(input.data(), static_cast<int>(input.size()))) {
    RETURN_IF_ERROR(LocateDamage(bytes, options.limits.max_memory_bytes));
    return Damaged("the program is damaged; download or copy it again");
  }
  for (const proto::BlockDesc& block : out.blocks()) {
    for (const proto::VarDesc& var : block.vars()) RETURN_IF_ERROR(CheckVar(var));
    for (const proto::OpDesc& op : block.ops()) {
      for (const auto& attr : op.attrs()) {
        if (!attr.has_type() || attr.type() >= proto::SCALAR) RETURN_IF_ERROR(CheckAttr(op, attr));
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace pdesc
