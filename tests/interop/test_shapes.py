"""Each dimension that reshape works out, against the one that Paddle has at run time."""

import pytest

from helpers import needs_corpus, pdesc, pdesc_json, shapes_of
from interop.inside.op_cases import ARRAYS, CASES, feed_of
from interop.models import PUBLISHED, op_case
from interop.runtimes import PADDLE3, assert_agree
from interop.subjects import RUNNABLE, Subject, subject

# Ops whose result has a size that depends on the values of a tensor that is known only then.
DEPENDS_ON_DATA = {"multiclass_nms3", "sequence_pool", "while"}
# The cases in which an input's elements give a size.
SIZED_BY_DATA = {
    "arange",
    "bilinear_interp/list",
    "concat/tensor",
    "expand/tensor",
    "full_with_tensor",
    "full_with_tensor/value",
    "multiclass_nms3",
    "nearest_interp/list",
    "nearest_interp/tensor",
    "pad3d/tensor",
    "reshape/tensor",
    "slice/tensor",
    "strided_slice/from",
    "tile/tensor",
    "topk/tensor",
    *("distribute_fpn_proposals", "generate_proposals", "masked_select", "matrix_nms", "nms"),
    *(
        "nonzero",
        "repeat_interleave_with_tensor_index",
        "sequence_mask",
        "unique",
        "viterbi_decode",
    ),
    *("bincount", "unique_consecutive"),
}
# Their first axis is open, and is no batch.
MIX_SAMPLES = {"roll/tensor", "histogram", "median", "reshape/list"}


def after_data_dependence(model):
    tainted = set()
    for op in pdesc_json("inspect", model, "--ops")["ops"]:
        reads = {name for names in op["inputs"].values() for name in names}
        if op["type"].removeprefix("pd_op.") in DEPENDS_ON_DATA or reads & tainted:
            tainted.update(name for names in op["outputs"].values() for name in names)
    return tainted


def warnings_of(*arguments):
    return [line for line in pdesc(*arguments).stderr.splitlines() if "warning" in line]


def fits(inferred, actual):
    return len(inferred) == len(actual) and all(
        a in (-1, b) for a, b in zip(inferred, actual, strict=True)
    )


@needs_corpus
@pytest.mark.parametrize("name", [*RUNNABLE, *PUBLISHED, "unet", "yolo", "lstm", "transformer"])
def test_every_dimension_is_the_one_at_run_time(name, record_property):
    model = subject(name)
    out = "out/m.json" if model.is_pir else "out/m.pdmodel"
    said = warnings_of("reshape", model.path, *model.shapes(), "--no-params", "-o", out)
    assert [text for text in said if "yml is outdated" not in text] == []
    inferred, exported, names = shapes_of(out), shapes_of(model.path), model.inner_names()
    for tensor, shape in zip(names, model.tensors(names, only_shapes=True), strict=True):
        if shape == () and exported[tensor] != []:
            # The export gives this scalar another rank, which stays: runtimes go by it. Paddle did
            # so before 2.5, and does for the stand-in that starts a loop variable.
            assert len(inferred[tensor]) == len(exported[tensor])
            names = [other for other in names if other != tensor]
            continue
        assert fits(inferred[tensor], shape), f"{tensor} is {shape}, not {inferred[tensor]}"
    unknown = {tensor for tensor in names if -1 in inferred[tensor]}
    record_property("resolved", f"{len(names) - len(unknown)} of {len(names)}")
    assert unknown <= after_data_dependence(model.path)


@pytest.mark.parametrize("name", sorted(ARRAYS))
def test_shapes_after_a_tensor_array(name):
    model = Subject(op_case(name), feed_of(name))
    assert warnings_of("reshape", model.path, *model.shapes(), "-o", "m.json") == []
    [wanted] = PADDLE3.run(model.path, model.feed)
    assert_agree(PADDLE3.run("m.json", model.feed), [wanted], 0)
    for output, array in zip(pdesc_json("inspect", "m.json")["outputs"], wanted, strict=True):
        assert fits(output["shape"], array.shape) and -1 not in output["shape"][1:]


@pytest.mark.parametrize("name", [name for name in CASES if name not in ARRAYS])
def test_each_rule_in_both_spellings(name):
    model = Subject(op_case(name), feed_of(name))
    [wanted] = PADDLE3.run(model.path, model.feed)
    pdesc("convert", model.path, "-o", "legacy/m.pdmodel")
    for source, out in ((model.path, "a/m.json"), ("legacy", "b/m.pdmodel")):
        said = warnings_of("reshape", source, *model.shapes(), "-o", out)
        assert all(name in MIX_SAMPLES and "not stay apart" in text for text in said), said
        shapes = [output["shape"] for output in pdesc_json("inspect", out)["outputs"]]
        assert all(fits(*pair) for pair in zip(shapes, [o.shape for o in wanted], strict=True)), (
            shapes
        )
        assert any(-1 in shape for shape in shapes) == (name in SIZED_BY_DATA), shapes
    assert_agree(PADDLE3.run("a/m.json", model.feed), [wanted], 0)
