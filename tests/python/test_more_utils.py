"""Pictures, datasets, custom ops' sources, print-outs and aliases."""

import io
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import pdesc
from helpers import findings, op, program, refused, var
from pdesc import utils
from pdesc.utils import cpp_extension, data, decorator_utils, gpu_utils, image_util

PIXELS = np.arange(3 * 4 * 6, dtype="uint8").reshape(3, 4, 6)


def test_pictures_are_read_upright_and_in_the_asked_colours():
    exif = Image.Exif()
    exif[0x0112] = 6  # Turned by a quarter.
    Image.new("CMYK", (6, 4), (0, 255, 255, 0)).save("a.jpg", exif=exif)
    assert np.allclose(image_util.load_image("a.jpg"), np.full((6, 4, 3), (255, 0, 0)), atol=2)
    Image.fromarray(np.full((2, 2), 0x8000, "uint16")).save("deep.png")
    assert np.asarray(image_util.load_image("deep.png", is_color=False)).tolist() == [[128] * 2] * 2
    buffer = io.BytesIO()
    Image.new("RGB", (6, 4), (0, 0, 255)).save(buffer, "JPEG")
    assert np.allclose(image_util.decode_jpeg(buffer.getvalue()).mean((1, 2)), (0, 0, 255), atol=2)
    assert image_util.resize_image(Image.new("L", (60, 40)), 10).size == (15, 10)
    with pytest.raises(pdesc.InvalidError, match="cannot be read as a picture"):
        image_util.decode_jpeg(buffer.getvalue()[:50])


def test_crops():
    assert np.array_equal(image_util.crop_img(PIXELS, 2), PIXELS[:, 1:3, 2:4])
    assert np.array_equal(
        image_util.crop_img(PIXELS[0], 6, color=False), np.pad(PIXELS[0], [(1, 1), (0, 0)])
    )
    np.random.seed(0)
    rows = {tuple(image_util.crop_img(PIXELS, 4, test=False)[0, 0]) for _ in range(99)}
    assert rows == {tuple(range(left, left + 4))[::step] for left in range(3) for step in (1, -1)}
    np.savez("meta.npz", data_mean=PIXELS[:, :, :4].ravel())
    mean = image_util.load_meta("meta.npz", 4, 2)
    assert image_util.preprocess_img(PIXELS, mean, 2, is_train=False).tolist() == [1] * 12


def test_the_transformer_leaves_its_input():
    picture = PIXELS.transpose(1, 2, 0).astype("float32")
    found = image_util.ImageTransformer((2, 0, 1), (2, 1, 0), np.array([1, 2, 3])).transformer(
        picture
    )
    assert np.array_equal(found, PIXELS[::-1] - np.array([1, 2, 3]).reshape(3, 1, 1))
    image_util.ImageTransformer((2, 0, 1), mean=np.ones(3)).transformer(picture)
    assert picture[0, 0, 0] == 0


class Indexed:
    def __len__(self):
        return 5

    def __getitem__(self, index):
        return {"x": [index, index], "more": (np.float32(index), "text")}


def test_batches_of_anything_that_indexes_or_iterates():
    loader = data.DataLoader(Indexed(), batch_size=2)
    assert [batch["x"][:, 0].tolist() for batch in loader] == [[0, 1], [2, 3], [4]]
    first = next(iter(loader))["more"]
    assert (len(loader), first[0].dtype, first[1]) == (3, "float32", ["text"] * 2)
    assert [x.tolist() for x in data.DataLoader(iter(range(5)), 2, drop_last=True)] == [
        [0, 1],
        [2, 3],
    ]
    (shuffled,) = data.DataLoader(range(9), 9, shuffle=True)
    assert sorted(shuffled) == list(range(9)) != shuffled.tolist()
    rows = data.TensorDataset([np.arange(3), np.arange(3) * 2])
    joined = data.ConcatDataset([rows, [], data.Subset(rows, [2])])
    assert list(data.ChainDataset([joined, iter([7])])) == [(0, 0), (1, 2), (2, 4), (2, 4), 7]
    for wrong in ([np.ones(1), np.ones(2)], [{"a": 1}, {"b": 1}]):
        with pytest.raises(pdesc.InvalidError):
            list(data.DataLoader(wrong, 2))


SOURCE = r"""
#include "paddle/extension.h" /* and
PD_BUILD_OP(after_an_include) */
int small = 1'0; PD_BUILD_STATIC_OP(one).Inputs({}).Outputs({"A"});
PD_BUILD_OP(no_outputs).Inputs({"A"}).Outputs({});
#define MINE(name) \
  PD_BUILD_OP(in_a_macro).Outputs({"A"});
// PD_BUILD_OP(in_a_comment)
const char* text = "PD_BUILD_OP(in_a_string) \" /*"; char quote = '"'; int big = 1'000;
auto raw = R"x(PD_BUILD_OP(raw) )" )x";
PD_BUILD_OP(relu2)  /* 激活 */
    .Inputs({"X"}).Outputs({"Out"})
    .Attrs({"alpha: float", "axes: " "std::vector<int64_t>",})
    .SetKernelFn(PD_KERNEL(Relu<float, (1)>));
PD_BUILD_GRAD_OP(relu2).Inputs({paddle::Grad("Out")}).Outputs({paddle::Grad("X")})
    .SetInferShapeFn(PD_INFER_SHAPE(Shape));
PD_BUILD_OP(add_all).Inputs({"X", paddle::Optional(paddle::Vec("Y"))}).Outputs({"Out"})
    .SetInplaceMap({{"X", "Out"}});
"""


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-16", "\r\n"), ("gbk", "\r\n")]
)
def test_custom_ops_from_their_source(encoding, newline):
    Path("op.cc").write_text(SOURCE, encoding, newline=newline)
    Path("kernel.cu").write_text("__global__ void Relu() {}")
    path = cpp_extension.load("mine", ["op.cc", "kernel.cu"], build_directory="built", verbose=True)
    assert json.loads(path.read_text()) == {
        "relu2": {
            "inputs": ["X"],
            "outputs": {"Out": {"follows": "X"}},
            "attributes": {"alpha": "FLOAT", "axes": "LONGS"},
        },
        "static_op_one": {"inputs": [], "outputs": {"A": {}}, "attributes": {}},
        "relu2_grad": {"inputs": ["Out@GRAD"], "outputs": {"X@GRAD": {}}, "attributes": {}},
        "add_all": {
            "inputs": ["X", "Y@VECTOR@OPTIONAL"],
            "outputs": {"Out": {"follows": "X"}},
            "attributes": {},
        },
    }
    model = program(var("x", [-1]), var("y", [-1]), op("add_all", {"X": "x"}, {"Out": "y"}))
    for declared in (path, "op.cc"):
        assert findings(model, "--custom-ops", declared) == []
    assert pdesc.load(model).reshape({"x": [7]}, ["op.cc", "kernel.cu"]).outputs[0].shape == (7,)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("PD_BUILD_OP(a)\n#if A\n.Attrs({})\n#else\n.Attrs({});", "Attrs twice"),
        ("int main() {}", "no PD_BUILD_OP"),
        ("\nPD_BUILD_OP(a).Inputs(names);", "op 'a': line 2, column 23: expected a string"),
        ('PD_BUILD_OP(a).Outputs({"A"}).Attrs({"b: char"});', "'b: char' has no type"),
        ('PD_BUILD_OP(a).Outputs({"A"}).SetKernelFn((', "not the end"),
        ('PD_BUILD_OP(a).Outputs({"A"}); PD_BUILD_OP(a).Outputs({"B"});', "twice"),
    ],
)
def test_a_source_that_cannot_be_read(source, words):
    Path("op.cc").write_text(source)
    assert words in refused("check", program(var("x"), outputs=["x"]), "--custom-ops", "op.cc")


def printed(dtype, shape, values):
    lines = {"dtype": dtype, "shape": shape, "numel": int(np.prod(shape)), "data ": values}
    return "".join(f"[TensorDebug] {name} : {value}\n" for name, value in lines.items())


def test_a_print_out_from_a_launcher():
    lines = printed("INT64", [2, 1], "\n[[1],\n [2]]").splitlines()
    log = "\n".join(f"[rank0]: {line}" for line in lines)
    assert pdesc.utils.gpu_utils.parse_tensor(log).tolist() == [[1], [2]]


def test_print_outs():
    log = "start [0]\n" + "a line between [1, 2]\n".join(
        [
            printed("FLOAT16", [2, 2], "\n[[1, -inf],\n [nan, 1e-03]]"),
            printed("INT64", [], 2**62 + 1),
            printed("BOOL", [2], "\n[True, False]"),
            printed("BFLOAT16", [0, 3], "[]"),
        ]
    )
    wanted = [
        np.array([[1, -np.inf], [np.nan, 1e-3]], "float16"),
        np.array(2**62 + 1),
        np.array([True, False]),
        np.zeros((0, 3), "float32"),
    ]
    for found, array in zip(
        gpu_utils.parse_tensors(log.replace("\n", "\r\n")), wanted, strict=True
    ):
        np.testing.assert_array_equal(found, array, strict=True)
    for wrong in (
        "",
        log,
        printed("INT8", [1], "[300]"),
        printed("INT8", [2], "[1]"),
        printed("INT8", [2], "[1, 2"),
        printed("X", [], 1),
    ):
        with pytest.raises(pdesc.InvalidError):
            gpu_utils.parse_tensor(wrong)


def test_the_builder_takes_either_name_for_an_axis():
    b = pdesc.Builder()
    x = b.input("x", [2, 3])
    assert b.op("concat", [x, x], dim=1).shape == b.op("concat", [x, x], axis=1).shape == (2, 6)
    assert b.op("reduce_sum", x, dim=1).shape == b.op("reduce_sum", x, axis=1).shape == (2,)
    assert b.op("reduce_sum", x, dim=0, keepdim=True).shape == (1, 3)
    assert b.op("unsqueeze2", x, dim=0).shape == (1, 2, 3)
    assert (x.dim(dim=1), x.transpose(dims=[1, 0]).shape) == (3, (3, 2))
    with pytest.raises(pdesc.InvalidError, match="'dim' and 'axis' mean the same"):
        b.op("concat", [x, x], dim=0, axis=1)
    with pytest.raises(pdesc.InvalidError, match="no attribute or input 'dim'"):
        b.op("relu", x, dim=0)


def test_a_decorator_of_ones_own():
    class Doubling(decorator_utils.DecoratorBase):
        def process(self, args, kwargs):
            return tuple(2 * arg for arg in args), kwargs

    assert Doubling()(max)(1, 4) == 8 and Doubling()(max).__name__ == "max"


def test_kinds_of_leaves():
    class Boxes:
        def __init__(self, *parts):
            self.parts = parts

    utils.register_composite(Boxes, lambda one: (one.parts, None), lambda _, parts: Boxes(*parts))
    b, spec = pdesc.Builder(), pdesc.TensorSpec([1])
    x = b.input("x", [1])
    values = [x, b.parameter("w", [1.0]), Boxes(spec), Boxes(x), spec, np.ones(1)]
    found = [
        [i for i, value in enumerate(values) if test(value)]
        for test in (utils.is_tensor, utils.is_variable, utils.is_type_spec)
    ]
    assert found == [[0, 1], [1], [2]]
    assert utils.layers_utils.flatten is utils.flatten
