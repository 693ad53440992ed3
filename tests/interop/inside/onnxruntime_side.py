from collections import Counter

import onnx


def _nodes(graph):
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from _nodes(attribute.g)


def _ends(infos):
    return [
        (info.name, [d.dim_param or d.dim_value for d in info.type.tensor_type.shape.dim])
        for info in infos
    ]


def describe(path):
    model = onnx.load(path, load_external_data=False)
    constants = {"", *(tensor.name for tensor in model.graph.initializer)}
    return {
        "opset": model.opset_import[0].version,
        "has_lowest_ir": model.ir_version
        == onnx.helper.find_min_ir_version_for(model.opset_import),
        "inputs": _ends(model.graph.input),
        "outputs": _ends(model.graph.output),
        "nodes": Counter(node.op_type for node in _nodes(model.graph)),
        "of_constants": {n.op_type for n in _nodes(model.graph) if constants.issuperset(n.input)},
        "metadata": {entry.key: entry.value for entry in model.metadata_props},
    }
