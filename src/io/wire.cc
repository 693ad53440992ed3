#include "io/wire.h"

#include <array>
#include <deque>
#include <vector>

#include <absl/container/flat_hash_set.h>
#include <google/protobuf/descriptor.h>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "desc/ports.h"
#include "pdesc/framework.pb.h"
#include "support/status.h"

namespace pdesc {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using protozero::pbf_reader;
using protozero::pbf_wire_type;

// Lists double as they grow, and the arena keeps what they leave behind.
constexpr uint64_t kListEntryCost = 32;
constexpr uint64_t kStringCost = 64;
constexpr uint64_t kMessageCost = sizeof(proto::OpDesc::Attr);
// Above the cost of the worst input, a run of two-byte empty attributes, for each of its bytes.
constexpr uint64_t kWorstCostPerByte = kMessageCost + kListEntryCost;

pbf_reader ReaderOf(std::string_view bytes) { return {bytes.data(), bytes.size()}; }

std::string_view ViewOf(protozero::data_view view) { return {view.data(), view.size()}; }

bool IsDelimited(const pbf_reader& reader) {
  return reader.wire_type() == pbf_wire_type::length_delimited;
}

// The schema in a form that is quick to walk.
struct Layout {
  struct Field {
    const Layout* message = nullptr;
    bool is_text = false;
  };
  uint64_t cost = 0;
  std::vector<Field> fields;  // By number.
};

const Layout* Compile(const Descriptor& type, std::deque<Layout>& layouts) {
  Layout& layout = layouts.emplace_back();
  const auto* prototype =
      google::protobuf::MessageFactory::generated_factory()->GetPrototype(&type);
  // A block, a variable and an op also get a wrapper and a place in an index.
  const bool wrapped =
      &type == proto::VarDesc::descriptor() || &type == proto::OpDesc::descriptor();
  layout.cost = prototype->SpaceUsedLong() + (&type == proto::BlockDesc::descriptor() ? 256
                                              : wrapped                               ? 96
                                                                                      : 0);
  layout.fields.resize(32);
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor& field = *type.field(i);
    const auto number = static_cast<size_t>(field.number());
    if (number >= layout.fields.size()) continue;
    layout.fields[number].is_text = field.cpp_type() == FieldDescriptor::CPPTYPE_STRING;
    if (field.message_type())
      layout.fields[number].message = Compile(*field.message_type(), layouts);
  }
  return &layout;
}

const Layout& ProgramLayout() {
  static auto* const layouts = new std::deque<Layout>;
  static const Layout* const root = Compile(*proto::ProgramDesc::descriptor(), *layouts);
  return *root;
}

// Recursion follows the schema, which has no cycle among the fields that Compile keeps.
struct Walk {
  uint64_t budget;
  uint64_t cost = 0;
  const char* at = nullptr;  // The field being read.

  void Message(pbf_reader reader, const Layout& layout) {
    cost += layout.cost;
    while (cost <= budget && (at = reader.data().data(), reader.next())) {
      cost += kListEntryCost;
      if (!IsDelimited(reader)) {
        reader.skip();
        continue;
      }
      const Layout::Field field =
          reader.tag() < layout.fields.size() ? layout.fields[reader.tag()] : Layout::Field();
      const protozero::data_view content = reader.get_view();
      if (field.message) {
        Message(pbf_reader(content), *field.message);
      } else {
        // What is not text may be packed numbers, of one byte each, or a message that we skip.
        cost += kStringCost + content.size() * (field.is_text ? 1 : kWorstCostPerByte);
      }
    }
  }
};

// Copies `message`, leaving out the call stacks that lie `path` below it.
void CopyWithoutCallStacks(std::string_view message, absl::Span<const uint32_t> path,
                           protozero::pbf_writer& out, std::string& buffer) {
  pbf_reader reader = ReaderOf(message);
  for (const char* start = message.data(); reader.next(); start = reader.data().data()) {
    if (reader.tag() != path[0] || !IsDelimited(reader)) {
      reader.skip();
    } else if (const std::string_view content = ViewOf(reader.get_view()); path.size() == 1) {
      if (content.starts_with("\x0a\x0cop_callstack")) continue;
    } else if (!content.empty()) {
      protozero::pbf_writer inner(out, path[0]);
      CopyWithoutCallStacks(content, path.subspan(1), inner, buffer);
      continue;
    }
    buffer.append(start, reader.data().data());
  }
}

// Shows `visit` the content of each field of that number.
template <typename Visit>
void ForEachField(std::string_view message, uint32_t number, const Visit& visit) {
  for (pbf_reader reader = ReaderOf(message); reader.next(number, pbf_wire_type::length_delimited);)
    visit(ViewOf(reader.get_view()));
}

// The last, which is the one that a parse keeps.
std::string_view TextField(std::string_view message, uint32_t number) {
  std::string_view text;
  ForEachField(message, number, [&](std::string_view content) { text = content; });
  return text;
}

void CopyPorts(std::string_view block, protozero::pbf_writer out) {
  using proto::BlockDesc;
  using proto::OpDesc;
  absl::flat_hash_set<std::string_view> names = {""};  // An empty slot means that name.
  const auto note_names = [&](std::string_view slot) {
    ForEachField(slot, OpDesc::Var::kArgumentsFieldNumber,
                 [&](std::string_view name) { names.insert(name); });
  };
  out.add_int32(BlockDesc::kIdxFieldNumber, 0);
  out.add_int32(BlockDesc::kParentIdxFieldNumber, -1);
  ForEachField(block, BlockDesc::kOpsFieldNumber, [&](std::string_view op) {
    const std::string_view type = TextField(op, OpDesc::kTypeFieldNumber);
    if (!IsPortType(type, Side::kInput) && !IsPortType(type, Side::kOutput)) return;
    out.add_message(BlockDesc::kOpsFieldNumber, op.data(), op.size());
    ForEachField(op, OpDesc::kInputsFieldNumber, note_names);
    ForEachField(op, OpDesc::kOutputsFieldNumber, note_names);
  });
  ForEachField(block, BlockDesc::kVarsFieldNumber, [&](std::string_view var) {
    if (names.contains(TextField(var, proto::VarDesc::kNameFieldNumber)))
      out.add_message(BlockDesc::kVarsFieldNumber, var.data(), var.size());
  });
}

}  // namespace

std::string OnlyPorts(std::string_view bytes) {
  std::string buffer;
  try {
    ForEachField(bytes, proto::ProgramDesc::kBlocksFieldNumber, [&](std::string_view block) {
      if (!buffer.empty()) return;
      std::string ports;
      CopyPorts(block, protozero::pbf_writer(ports));
      protozero::pbf_writer(buffer).add_message(proto::ProgramDesc::kBlocksFieldNumber, ports);
    });
  } catch (const protozero::exception&) {
    return {};
  }
  return buffer;
}

bool WouldExceedMemory(std::string_view bytes, uint64_t limit) {
  if (bytes.size() * kWorstCostPerByte <= limit) return false;
  Walk walk{.budget = limit};
  try {
    walk.Message(ReaderOf(bytes), ProgramLayout());
  } catch (const protozero::exception&) {
    // Protobuf may get further than we did, as it does into a block that is cut short.
    const auto unread = static_cast<uint64_t>(bytes.data() + bytes.size() - walk.at);
    return walk.cost + unread * kWorstCostPerByte > limit;
  }
  return walk.cost > limit;
}

absl::Status LocateDamage(std::string_view bytes, uint64_t memory_limit) {
  Walk walk{.budget = memory_limit};
  try {
    walk.Message(ReaderOf(bytes), ProgramLayout());
  } catch (const protozero::exception&) {
    const auto offset = static_cast<size_t>(walk.at - bytes.data());
    try {
      for (pbf_reader top = ReaderOf(bytes); top.next();) top.skip();
    } catch (const protozero::end_of_buffer_exception&) {
      return Damaged("the program is truncated or damaged: the file ends at byte ", bytes.size(),
                     ", inside a part that starts at byte ", offset, "; download or copy it again");
    } catch (const protozero::exception&) {  // NOLINT(bugprone-empty-catch): reported below.
    }
    return Damaged("the program is damaged at byte ", offset, "; download or copy it again");
  }
  return absl::OkStatus();
}

std::string WithoutCallStacks(std::string_view bytes) {
  constexpr std::array<uint32_t, 3> kPathToAttrs = {proto::ProgramDesc::kBlocksFieldNumber,
                                                    proto::BlockDesc::kOpsFieldNumber,
                                                    proto::OpDesc::kAttrsFieldNumber};
  std::string buffer;
  try {
    protozero::pbf_writer out(buffer);
    CopyWithoutCallStacks(bytes, kPathToAttrs, out, buffer);
  } catch (const protozero::exception&) {
    return std::string(bytes);
  }
  return buffer;
}

}  // namespace pdesc
