"""The page, as a user works it."""

import os
import re
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest

import pdesc as api
from browser import chromium, find, opened
from helpers import (
    BUILD,
    CASES,
    CORPUS,
    ROOT,
    SAMPLES,
    needs_corpus,
    pdesc,
    pdesc_json,
    program,
    run,
    unary,
    var,
)

BOXES = ".item:not(.open)"


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def draw(browser):
    with ExitStack() as stack:

        def open_page(model, *options, **settings):
            pdesc("draw", model, *options, "-o", "m.html", "--force")
            return stack.enter_context(opened(browser, "m.html", **settings))

        yield open_page


def network(blocks=30, scoped=True, last="tanh"):
    b = api.Builder()
    x = b.input("x", [None, 4, 8, 8])
    for index in range(blocks):
        with ExitStack() as stack:
            for name in [f"stage{index // 10}", f"block{index}"] if scoped else []:
                stack.enter_context(b.scope(name))
            x = b.op("relu", x + b.conv2d(x, 4, 1 + index // 10 * 2, padding=index // 10))
    wide = b.parameter("wide", np.arange(-4, 8 * 999 - 4, dtype="float32").reshape(8, 999))
    return b.finish(b.op(last, x @ wide, name="scores"))


def saved(model, path="m/model.pdmodel"):
    model.save(path)
    return path


def titles(page, selector=BOXES):
    return page.locator(f"{selector} > text.title").all_text_contents()


def details(page):
    return page.locator("#details").inner_text()


def is_in_sight(page):
    box = page.locator(".item.selected > text.title").bounding_box()
    canvas = page.locator("#canvas").bounding_box()
    return all(
        0 <= box[at] - canvas[at] < canvas[size] for at, size in (("x", "width"), ("y", "height"))
    )


def test_it_opens_folded_by_scopes_and_a_click_unfolds(draw):
    page = draw(saved(network()))
    assert titles(page, ".open") == [f"▾ stage{i}" for i in range(3)] and len(titles(page)) <= 36
    page.get_by_text("▸ block0", exact=True).click()
    assert titles(page)[1:5] == ["conv2d", "elementwise_add", "elementwise_add", "relu"]
    page.get_by_text("▾ stage0", exact=True).click()
    assert titles(page)[:3] == ["x", "▸ stage0", "▸ block10"]
    page.get_by_text("Reset").click()
    assert titles(page)[1] == "▸ block0"


def test_without_scopes_it_folds_what_repeats(draw):
    page = draw(saved(network(scoped=False)))
    assert [title[2:6] for title in titles(page, ".item") if " \u00d7 " in title] == [
        "10 \u00d7"
    ] * 3


@pytest.mark.parametrize("name", ["m.pdmodel", "m.json"])
def test_a_loop_is_a_fold(draw, name):
    b = api.Builder()
    start = [b.input("n", [], "int64"), b.input("x", [2])]
    model = b.finish(
        b.while_loop(lambda n, x: n > 0, lambda n, x: (n - 1, b.op("tanh", x)), start)[1]
    )
    page = draw(saved(model, name))
    page.get_by_text("▾ while").click()
    assert "tanh" not in titles(page)
    find(page, "tanh")
    assert (
        "tanh" in titles(page, ".selected") and page.locator("#details button.small").count() == 0
    )


def test_edges_have_names_and_inferred_shapes(draw):
    page = draw(
        program(
            var("x", [-1, 6]),
            var("t", [-1, -1]),
            var("y"),
            unary("relu", "x", "t"),
            unary("exp", "t", "y"),
        )
    )
    assert page.locator(".wire text").all_text_contents() == [
        text for name in "xty" for text in (name, "?\u00d76")
    ]


def test_the_panel_of_an_op(draw):
    page = draw(saved(network()))
    find(page, "wide")
    assert is_in_sight(page)
    for fact in (
        r"^matmul_v2",
        r"Parameters\s+7,992",
        r"Multiply-adds\s+256 k",
        r"trans_x\s+false",
        r"-4\s+7987",
    ):
        assert re.search(fact, details(page)), details(page)
    heights = page.locator(".histogram rect").evaluate_all(
        "all => all.map(bar => bar.height.baseVal.value)"
    )
    assert len(heights) == 32 and min(heights) > 0.98


def test_the_line_of_python_that_made_it(draw):
    stack = [
        '  File "net.py", line 7, in forward',
        "    y = F.relu(x)",
        '  File "/lib/site-packages/paddle/nn.py", line 1, in relu',
        "    add()",
    ]
    page = draw(program(var("x"), var("y"), unary("relu", "x", "y", op_callstack=stack)))
    find(page, "relu")
    assert (
        page.locator("#details pre").inner_text()
        == 'File "net.py", line 7, in forward\ny = F.relu(x)'
    )


def test_search_finds_ops_tensors_and_weights(draw):
    page = draw(saved(network()))
    for name, title in (
        ("TANH", "tanh"),
        ("block17/conv2d_0.w_0", "conv2d"),
        ("/stage2/block21/", "conv2d"),
        ("block3/relu_0.tmp_0", "stage0/block3/relu_0.tmp_0"),
    ):
        find(page, name)
        assert details(page).splitlines()[0] == title
    find(page, "no such thing")
    assert "Nothing has that name" in page.locator("#matches").inner_text()


def test_pan_zoom_and_keys(draw):
    page = draw(saved(network()))

    def first():
        return page.locator(BOXES).first.bounding_box()

    start = first()
    page.mouse.move(30, 300)
    page.mouse.down()
    page.mouse.move(90, 340, steps=3)
    page.mouse.up()
    assert (first()["x"] - start["x"], first()["y"] - start["y"]) == pytest.approx((60, 40), abs=1)
    page.keyboard.press("+")
    assert first()["width"] == pytest.approx(start["width"] * 1.25, rel=0.05)
    page.keyboard.press("0")
    assert page.locator(BOXES).last.bounding_box()["y"] < 720
    for key in ["ArrowDown"] * 3 + ["ArrowRight"] * 2:
        page.keyboard.press(key)
    assert titles(page, ".selected") == ["conv2d"] and is_in_sight(page)
    page.keyboard.press("ArrowLeft")
    assert titles(page, ".selected") == ["▸ block0"]


@pytest.mark.parametrize(("colour", "hottest"), [("params", "matmul_v2"), ("macs", "matmul_v2")])
def test_colours(draw, colour, hottest):
    page = draw(saved(network()))
    page.select_option("#colour", colour)
    assert titles(page, '.item:has(> rect[style*="100%"])') == [hottest]
    assert "x" in titles(page, '.item:has(> rect[style*=" 0%"])')
    assert (
        "7.99 k parameters" if colour == "params" else "256 k multiply-adds"
    ) in page.inner_text("#legend")
    find(page, "tanh")
    assert titles(page, ".selected") == ["tanh"]


@pytest.mark.parametrize("name", ["m.pdmodel", "m.json"])
def test_findings_sit_on_each_of_their_ops(draw, name):
    b = api.Builder()
    x = b.input("x", [2, 3, 4])
    for _ in range(2):
        x = b.op("tanh", b.op("softsign", b.op("exp", x)))
    text = (ROOT / "data/targets/paddle-2.6.json").read_text()
    Path("target.json").write_text(text.replace('"tanh"', '"not_tanh"'))
    page = draw(saved(b.finish(x), name), "--target", "target.json")
    assert titles(page, ".marked.error") == ["tanh"] * 2 and "incompatible" in page.inner_text(
        "#lists"
    )
    places = []
    for _ in range(2):
        page.locator("#lists button", has_text="tanh").click()
        assert titles(page, ".selected") == ["tanh"] and "has no op 'tanh'" in details(page)
        places.append(re.search(r"op \d+ of", details(page))[0])
    assert places[0] != places[1]


@pytest.mark.parametrize("name", ["a.pdmodel", "a.json"])
def test_differences(draw, name):
    other = network(last="exp")
    weight = "stage1/block12/conv2d_0.w_0"
    other.weights[weight] = other.weights[weight] + 1
    page = draw(saved(network(), name), "--against", saved(other))
    page.locator("#lists button", has_text="removed tanh").click()
    assert titles(page, ".selected.marked") == ["tanh"]
    page.locator("#lists button", has_text=weight).click()
    assert titles(page, ".selected.marked") == ["conv2d"] and is_in_sight(page)


@pytest.mark.parametrize("name", ["my model's/m.pdmodel", "m.json"])
def test_the_command_cuts_where_was_chosen(draw, name):
    page = draw(saved(network(), name), permissions=["clipboard-read", "clipboard-write"])
    find(page, "block3/conv2d_0.w_0")
    page.keyboard.press("i")
    find(page, "wide")
    page.locator("#details button", has_text="out").last.click()
    page.get_by_text("Copy", exact=True).click()
    page.get_by_text("Copied").wait_for()
    command = page.evaluate("navigator.clipboard.readText()")
    run("sh", "-c", command, env={"PATH": f"{BUILD}:{os.environ['PATH']}"})
    cut = api.load("cut")
    assert [op.type.endswith("conv2d") for op in cut.ops].count(True) == 27
    assert [cut.inputs[0].shape, cut.outputs[0].shape] == [(-1, 4, 8, 8), (-1, 4, 8, 999)]


def cut_at(page, key="o"):
    page.keyboard.press(key)
    return page.inner_text("#cut pre")


@pytest.mark.parametrize("name", ["m.pdmodel", "m.json"])
def test_keys_mark_the_data_of_an_op(draw, name):
    b = api.Builder()
    x = b.input("x", [1, 4, 2, 2])
    slots = ("Scale", "Bias", "Mean", "Variance")
    weights = {slot: b.parameter(slot, np.ones(4, "float32")) for slot in slots}
    normal = b.op("batch_norm", x, **weights, is_test=True)
    halves = b.op_results("split", normal, num=2, axis=1)
    page = draw(saved(b.finish(halves[0] * halves[1]), name))
    for op, shape in (("batch_norm", (1, 4, 2, 2)), ("split", (1, 2, 2, 2))):
        find(page, op)
        run("sh", "-c", cut_at(page) + " -f", env={"PATH": f"{BUILD}:{os.environ['PATH']}"})
        assert [output.shape for output in api.load("cut").outputs] == [shape]
        page.get_by_text("Clear", exact=True).click()


def test_a_fold_can_be_cut_out(draw):
    page = draw(saved(network()))
    find(page, "block12")
    page.keyboard.press("i")
    assert "--inputs stage1/block11/relu_0.tmp_0 --outputs stage1/block12/relu_0.tmp_0" in cut_at(
        page
    )


def test_the_command_of_an_edited_model_names_no_file(browser):
    api.load(saved(network())).reshape({"x": [2, 4, 8, 8]}).draw("e.html")
    with opened(browser, "e.html") as page:
        find(page, "tanh")
        assert cut_at(page).startswith("pdesc extract MODEL ") and "Save it" in page.inner_text(
            "#cut"
        )


def test_an_added_op_is_at_the_op_that_reads_it(draw):
    def chain(*kinds):
        b = api.Builder()
        x = b.op("relu", b.input("x", [2]))
        for kind in kinds:
            x = b.op(kind, x)
        return b.finish(x)

    page = draw(
        saved(chain("exp", "abs"), "a/m.pdmodel"),
        "--against",
        saved(chain("exp", "sin", "cos", "abs")),
    )
    page.locator("#lists button", has_text="added sin").click()
    assert titles(page, ".selected") == ["abs"]


def test_text_from_a_model_stays_text(draw):
    name = '</script><img src=x onerror=alert(1)>\'$(touch ran)", "FACTS" <!-- \u202e\n模'
    step = unary(name, "x", name, op_namescope=name, op_callstack=[f'File "{name}"'], note=name)
    page = draw(
        program(var("x"), var(name), var("y"), step, unary("exp", name, "y")), "--target", "onnx"
    )
    find(page, "<img")
    assert "<img src=x" in details(page) and "\u202e" not in page.inner_text("body")
    assert page.locator("img").count() == 0
    page.keyboard.press("o")
    run("bash", "-c", page.inner_text("#cut pre"), env={"PATH": f"{BUILD}:{os.environ['PATH']}"})
    assert pdesc_json("inspect", "cut")["outputs"][0]["name"] == name and not Path("ran").exists()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_it_can_be_read_on_a_small_laptop(draw, scheme):
    page = draw(saved(network()), color_scheme=scheme, viewport={"width": 1024, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") == 1024

    def lightness(selector, part):
        colour = page.locator(selector).first.evaluate(f"one => getComputedStyle(one).{part}")
        return sum(map(int, re.findall(r"\d+", colour)[:3])) / 765

    ground, text = lightness("body", "backgroundColor"), lightness("text.title", "fill")
    assert abs(ground - text) > 0.7 and (ground < text) == (scheme == "dark")


def test_fifty_thousand_ops(draw):
    kinds = np.random.default_rng(0).choice(["relu", "tanh", "exp", "abs"], 50_000).tolist()
    names = ["x", *(f"t{i}" for i in range(1, len(kinds))), "y"]
    page = draw(program(*map(var, names), *map(unary, kinds, names, names[1:])))
    assert len(titles(page)) <= 36
    find(page, "t43210")
    assert (
        "t43210" in page.locator(".wire text, .end text").all_text_contents()
        and len(titles(page)) < 150
    )


def test_a_notebook_shows_the_same_page(browser):
    Path("book.html").write_text("<meta charset=utf-8>" + network()._repr_html_())
    with opened(browser, "book.html") as page:
        frame = page.frame_locator("iframe")
        frame.get_by_text("▸ block0", exact=True).click()
        assert frame.locator("#details h2").inner_text() == "block0"


def test_python_writes_the_commands_page():
    model = api.load(CASES / "two-layers")
    model.draw("a.html", against=model)
    pdesc("draw", model.path, "--against", model.path, "-o", "b.html")
    assert Path("a.html").read_text() == Path("b.html").read_text() == model.to_html(against=model)
    assert "For onnx: no known obstacle" in model.to_html(target="onnx")


def test_a_lite_model_and_a_selection(draw):
    assert "fc" in titles(draw(SAMPLES / "lite/arm-int8.nb"))
    page = draw(saved(network()), "--scope", "block5")
    assert titles(page) == ["conv2d", "elementwise_add", "elementwise_add", "relu"]
    ends = {text.split("/")[1] for text in page.locator(".end text").all_text_contents()}
    assert ends == {"block4", "block5"}


@needs_corpus
@pytest.mark.parametrize(
    "name",
    [
        "../published/pir1-doclayout-l-rtdetr",
        "slanet-ch-while",
        "pir1-slanet-while-if",
        "fluid2019-resnet50",
        "train2019-feed-big-join",
        "v2.1-blazeface",
    ],
)
def test_walking_into_a_real_model(draw, name):
    page = draw(CORPUS / name)
    assert 4 < len(titles(page)) <= 48
    for _ in range(10):
        page.keyboard.press("ArrowDown")
        page.keyboard.press("ArrowRight")
        assert is_in_sight(page)
