#include <nanobind/stl/function.h>

#include "bindings/common.h"

namespace pdesc::python {
namespace {

// Python holds a variable as its descriptor.
using Descs = std::vector<const VarDesc*>;
using Item = std::variant<int64_t, double, std::string, const VarDesc*>;
// Each with whether it was a list.
using Listed = std::map<std::string, std::pair<std::vector<Item>, bool>>;

Variable VariableOf(const VarDesc* desc) {
  if (!desc) throw Error("None is not a variable");
  return Variable(*desc);
}

Variables VariablesOf(const Descs& descs) {
  Variables variables;
  for (const VarDesc* desc : descs) variables.push_back(VariableOf(desc));
  return variables;
}

Descs DescsOf(const Variables& variables) {
  Descs descs;
  for (const Variable variable : variables) descs.push_back(&variable.desc());
  return descs;
}

Arguments ArgumentsOf(const Listed& listed) {
  Arguments arguments;
  for (const auto& [name, given] : listed) {
    Argument& argument = arguments[name];
    argument.is_list = given.second;
    for (const Item& item : given.first) {
      if (const auto* whole = std::get_if<int64_t>(&item)) argument.items.emplace_back(*whole);
      if (const auto* number = std::get_if<double>(&item)) argument.items.emplace_back(*number);
      if (const auto* word = std::get_if<std::string>(&item)) argument.items.emplace_back(*word);
      if (const auto* desc = std::get_if<const VarDesc*>(&item))
        argument.items.emplace_back(VariableOf(*desc));
    }
  }
  return arguments;
}

// A descriptor that went to a callback directly would be copied, so these go as borrowed objects.
using Borrowed = nb::typed<nb::list, VarDesc>;

Borrowed Lend(const Variables& variables) {
  return nb::borrow<Borrowed>(nb::cast(DescsOf(variables), kBorrowed));
}

Descs While(Builder& b, const Descs& initial,
            const std::function<const VarDesc*(Borrowed)>& condition,
            const std::function<Descs(Borrowed)>& body, const std::vector<Dims>& dims) {
  return DescsOf(b.While(
      VariablesOf(initial),
      [&](const Variables& state) { return VariableOf(condition(Lend(state))); },
      [&](const Variables& state) { return VariablesOf(body(Lend(state))); },
      std::vector<Shape>(dims.begin(), dims.end())));
}

Descs If(Builder& b, const VarDesc& condition, const std::function<Descs()>& if_true,
         const std::function<Descs()>& if_false) {
  return DescsOf(b.If(
      Variable(condition), [&] { return VariablesOf(if_true()); },
      [&] { return VariablesOf(if_false()); }));
}

}  // namespace

void BindBuilder(nb::module_& module) {
  nb::class_<UniqueNames>(module, "UniqueNames")
      .def(nb::init<std::string>())
      .def("generate",
           [](UniqueNames& names, const std::string& key) { return names.Generate(key); });
  nb::class_<Builder>(module, "Builder")
      .def(nb::init<>())
      .def(nb::init<const Model&>())
      .def(
          "input",
          [](Builder& b, const std::string& name, const Dims& dims, const std::string& type) {
            return &b.Input(name, Shape(dims), TypeNamed(type)).desc();
          },
          kBorrowed)
      .def(
          "parameter",
          [](Builder& b, const std::string& name, const Weight& data) {
            return &b.Parameter(name, data).desc();
          },
          kBorrowed)
      .def(
          "constant",
          [](Builder& b, const Dims& dims, const std::vector<double>& values,
             const std::string& type) {
            return &b.Constant(Shape(dims), values, TypeNamed(type)).desc();
          },
          kBorrowed)
      .def(
          "op",
          [](Builder& b, const std::string& type, const Descs& operands, const Listed& arguments,
             const std::string& name) {
            return DescsOf(b.OpResults(type, VariablesOf(operands), ArgumentsOf(arguments), name));
          },
          kBorrowed)
      .def(
          "append",
          [](Builder& b, const OpDesc& op, const Descs& results) {
            std::vector<VarDesc> copies;
            for (const Variable result : VariablesOf(results)) copies.push_back(result.desc());
            return DescsOf(b.Append(op, copies));
          },
          kBorrowed)
      .def("atomically",
           [](Builder& b, const std::function<void()>& build) { b.Atomically(build); })
      .def("cond", If, kBorrowed)
      .def("while_loop", While, kBorrowed)
      .def(
          "output",
          [](Builder& b, const VarDesc& value, const std::string& name) {
            return &b.Output(Variable(value), name).desc();
          },
          kBorrowed)
      .def("clear_outputs", &Builder::ClearOutputs)
      .def(
          "inputs", [](const Builder& b) { return DescsOf(b.inputs()); }, kBorrowed)
      .def(
          "outputs", [](const Builder& b) { return DescsOf(b.outputs()); }, kBorrowed)
      .def_prop_rw("scope", &Builder::scope,
                   [](Builder& b, const std::string& scope) { b.SetScope(scope); })
      .def("unique_name", [](Builder& b, const std::string& key) { return b.UniqueName(key); })
      .def(
          "find", [](const Builder& b, const std::string& name) { return &b.Find(name).desc(); },
          kBorrowed)
      .def("program", &Builder::program, kBorrowed)
      .def("finish", &Builder::Finish);
  module.def("argument_names",
             [](const std::string& type) { return Builder::ArgumentNames(type); });
}

}  // namespace pdesc::python
