// The field numbers are those of onnx.proto. No schema is linked, so none clashes with a program's
// own copy of ONNX.

#include "export/write.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>
#include <protozero/pbf_writer.hpp>

#include "io/file.h"

namespace pdesc::onnx {
namespace {

using protozero::pbf_writer;

// A runtime needs the smaller ones, such as shapes, before it reads any other file.
constexpr uint64_t kMostInlineBytes = 1024;
constexpr uint64_t kDataAlignment = 64;

// The lowest that has the opset.
int64_t IrVersion(int opset) {
  constexpr auto kFirstOpsets = std::to_array({11, 12, 15, 19, 21, 23, 24, 25});
  return 5 + (std::ranges::upper_bound(kFirstOpsets, opset) - kFirstOpsets.begin());
}

// A nested pbf_writer would drop a message that stays empty, as the shape of a scalar does.
std::string Message(absl::FunctionRef<void(pbf_writer&)> fill) {
  std::string bytes;
  pbf_writer writer(bytes);
  fill(writer);
  return bytes;
}

std::string Entry(const std::string& key, const std::string& value) {
  return Message([&](pbf_writer& entry) { entry.add_string(1, key), entry.add_string(2, value); });
}

// What comes before a field of this length.
std::string FieldStart(uint32_t number, uint64_t length) {
  std::string bytes;
  protozero::add_varint_to_buffer(&bytes, number << 3 | 2);
  protozero::add_varint_to_buffer(&bytes, length);
  return bytes;
}

void AddValue(pbf_writer& out, int64_t value) { out.add_int64(3, value), out.add_enum(20, 2); }
void AddValue(pbf_writer& out, double value) {
  out.add_float(2, static_cast<float>(value)), out.add_enum(20, 1);
}
void AddValue(pbf_writer& out, const std::string& value) {
  out.add_string(4, value), out.add_enum(20, 3);
}

void AddValue(pbf_writer& out, const Ints& values) {
  for (const int64_t value : values) out.add_int64(8, value);
  out.add_enum(20, 7);
}

void AddValue(pbf_writer& out, const std::vector<std::string>& values) {
  for (const std::string& value : values) out.add_string(9, value);
  out.add_enum(20, 8);
}

struct HashOfDim {
  size_t operator()(const Dim& dim) const { return absl::Hash<uint64_t>()(dim.Hash()); }
};

class Writer {
 public:
  Writer(const Model& model, std::string_view data_file) : model_(model), data_file_(data_file) {
    for (const Tensors* ends : {&model.root.inputs, &model.root.outputs}) {
      for (const Tensor* end : *ends) taken_.insert(names_[end] = end->name);
    }
  }

  Files Run(const std::map<std::string, std::string>& metadata) && {
    std::vector<Blob> graph = {Blob(BodyMessage(model_.root, "main"))};
    for (const Tensor* initializer : initializers_) AddInitializer(*initializer, graph);
    std::string start = Message([&](pbf_writer& out) {
      out.add_int64(1, IrVersion(model_.opset));
      out.add_string(2, "pdesc");
      out.add_string(3, PDESC_VERSION);
    });
    graph.insert(graph.begin(), Blob(start + FieldStart(7, TotalSize(graph))));
    graph.emplace_back(Message([&](pbf_writer& out) {
      out.add_message(8, Message([&](pbf_writer& set) {
                        set.add_string(1, ""), set.add_int64(2, model_.opset);
                      }));
      for (const auto& [key, value] : metadata) out.add_message(14, Entry(key, value));
    }));
    return {std::move(graph), std::move(data_)};
  }

 private:
  std::string Unique(const std::string& wanted, absl::flat_hash_set<std::string>& taken) {
    std::string name = wanted;
    while (!taken.insert(name).second) name = Cat(wanted, "_", ++suffixes_[wanted]);
    return name;
  }

  std::string NameOf(const Tensor* tensor) {
    if (!tensor) return "";
    const auto [entry, is_new] = names_.try_emplace(tensor);
    if (!is_new) return entry->second;
    if (!tensor->producer && !tensor->input_of) initializers_.push_back(tensor);
    const std::string_view kind = tensor->producer   ? tensor->producer->type
                                  : tensor->input_of ? "state"
                                                     : "constant";
    return entry->second =
               Unique(tensor->name.empty() ? std::string(kind) : Printable(tensor->name), taken_);
  }

  // Sizes have one name only if they are proved equal. It is that of the first axis to have one.
  std::string NameOfSize(const Dim& size, const Tensor& tensor, size_t axis) {
    std::string& known = sizes_[size];
    if (!known.empty()) return known;
    std::string name = Cat(tensor.name, "_", axis);
    std::ranges::replace_if(
        name, [](unsigned char c) { return !absl::ascii_isalnum(c); }, '_');
    if (absl::ascii_isdigit(static_cast<unsigned char>(name[0]))) name.insert(0, "_");
    return known = Unique(name, size_names_);
  }

  std::string InfoMessage(const Tensor& tensor, bool has_shape, bool names_sizes) {
    const auto add_shape = [&](pbf_writer& shape) {
      size_t axis = 0;
      for (const Dim& size : ops::Call::DimsOf(&tensor)) {
        shape.add_message(1, Message([&](pbf_writer& dim) {
                            if (size.fixed()) return dim.add_int64(1, size.declared());
                            if (names_sizes) dim.add_string(2, NameOfSize(size, tensor, axis));
                          }));
        ++axis;
      }
    };
    const auto nested = [](uint32_t number, const std::string& inner) {
      return FieldStart(number, inner.size()) + inner;
    };
    std::string type = nested(1, Message([&](pbf_writer& out) {
                                out.add_int64(1, ElementType(tensor.fact.type));
                                if (has_shape && tensor.fact.dims && !tensor.is_sequence)
                                  out.add_message(2, Message(add_shape));
                              }));
    if (tensor.is_sequence) type = nested(4, nested(1, type));
    return nested(1, NameOf(&tensor)) + nested(2, type);
  }

  std::string NodeMessage(const Operation& operation) {
    return Message([&](pbf_writer& out) {
      for (const Tensor* input : operation.inputs) out.add_string(1, NameOf(input));
      for (const Tensor* output : operation.outputs) out.add_string(2, NameOf(output));
      const std::string name = Cat(operation.type, "_", nodes_++);
      out.add_string(3, name);
      out.add_string(4, operation.type.data(), operation.type.size());
      for (const auto& attribute : operation.attributes) {
        pbf_writer inner(out, 5);
        inner.add_string(1, attribute.first.data(), attribute.first.size());
        std::visit([&](const auto& value) { AddValue(inner, value); }, attribute.second);
      }
      for (size_t i = 0; i < operation.bodies.size(); ++i) {
        const char* role = operation.type == "Loop" ? "body"
                           : i == 0                 ? "then_branch"
                                                    : "else_branch";
        const std::string body = BodyMessage(*operation.bodies[i], Cat(name, "_", role));
        pbf_writer inner(out, 5);
        inner.add_string(1, role), inner.add_message(6, body), inner.add_enum(20, 5);
      }
    });
  }

  std::string BodyMessage(const Body& body, const std::string& name) {
    return Message([&](pbf_writer& out) {
      for (const Operation* operation : body.operations)
        out.add_message(1, NodeMessage(*operation));
      out.add_string(2, name);
      for (const Tensor* input : body.inputs)
        out.add_message(11, InfoMessage(*input, true, !body.owner));
      for (const Tensor* output : body.outputs)
        out.add_message(12, InfoMessage(*output, !body.owner, true));
    });
  }

  void AddInitializer(const Tensor& tensor, std::vector<Blob>& graph) {
    const Array& array = *tensor.array;
    const uint64_t size = array.data.size();
    const bool is_apart = !data_file_.empty() && size > kMostInlineBytes;
    std::string start = Message([&](pbf_writer& out) {
      for (const int64_t dim : array.dims) out.add_int64(1, dim);
      out.add_int64(2, ElementType(array.type));
      out.add_string(8, NameOf(&tensor));
      if (!is_apart) return;
      out.add_message(13, Entry("location", std::string(data_file_)));
      out.add_message(13, Entry("offset", Cat(data_bytes_)));
      out.add_message(13, Entry("length", Cat(size)));
      out.add_enum(14, 1);
    });
    if (!is_apart) start += FieldStart(9, size);
    graph.emplace_back(FieldStart(5, start.size() + (is_apart ? 0 : size)) + start);
    if (!is_apart) return graph.push_back(array.data);
    const uint64_t gap = (kDataAlignment - size % kDataAlignment) % kDataAlignment;
    data_.insert(data_.end(), {array.data, Blob(std::string(gap, '\0'))});
    data_bytes_ += size + gap;
  }

  const Model& model_;
  std::string_view data_file_;
  std::vector<Blob> data_;
  uint64_t data_bytes_ = 0;
  absl::flat_hash_map<const Tensor*, std::string> names_;
  absl::flat_hash_set<std::string> taken_;
  absl::flat_hash_map<std::string, int64_t> suffixes_;
  absl::flat_hash_map<Dim, std::string, HashOfDim> sizes_;
  absl::flat_hash_set<std::string> size_names_;
  std::vector<const Tensor*> initializers_;
  int64_t nodes_ = 0;
};

}  // namespace

Files Write(const Model& model, const std::map<std::string, std::string>& metadata,
            std::string_view data_file) {
  return Writer(model, data_file).Run(metadata);
}

}  // namespace pdesc::onnx
