"""The recipes of the losses."""

from sweep.composites import ranked
from sweep.draft import Open, at
from sweep.recipes import fixed, indices, recipe


@recipe("kldiv_loss", "softmax_with_cross_entropy")
def loss(d, name):
    shape = ranked(d)
    x, axis, is_soft = d.tensor(shape), d.axis(len(shape)), d.chance(0.4)
    if name == "kldiv_loss":
        return {"X": x, "Target": d.tensor(shape)}
    sizes = [*shape]
    sizes[axis] = 1
    label = d.tensor(shape, values=(0, 1)) if is_soft else indices(d, sizes, shape[axis], False)
    args = {"Logits": x, "Label": label, "soft_label": is_soft, "use_softmax": True, "axis": axis}
    return args | {"ignore_index": d.choice([-100, 0]), "results": ["", "Loss"]}


@recipe("bce_loss", "sigmoid_cross_entropy_with_logits", "huber_loss", "log_loss")
def loss_of_each(d, name):
    shape = [d.size(), 1] if name == "log_loss" else ranked(d)
    x = d.tensor(shape, values=(0, 1) if name in ("bce_loss", "log_loss") else None)
    label = d.tensor(shape, values=d.choice([(0, 1), (0, 2)] if "logits" in name else [(0, 1)]))
    options = {"delta": d.choice([0.5, 1.0]), "epsilon": 1e-4, "ignore_index": d.choice([-100, 1])}
    return {"X": x, "Predicted": x, **dict.fromkeys(["Y", "Label", "Labels"], label), **options}


@recipe("nll_loss")
def likelihood(d, _):
    classes, batch, sides = d.randint(2, 5), d.size(), d.shape(d.choice([0, 2]))
    return {
        "X": d.tensor([batch, classes, *sides]),
        "Label": d.tensor([batch, *sides], "int64", (0, classes)),
        "Weight": d.tensor([classes], values="positive") if d.chance(0.5) else None,
        # For an ignored pixel, Paddle writes past the end of its result.
        "ignore_index": -100 if sides else d.choice([-100, 0]),
    }


@recipe("warpctc", "warprnnt")
def alignment(d, name):
    batch, frames, most, classes = d.size(1, 3), d.size(2, 6), d.size(1, 3), d.randint(3, 5)
    blank = d.choice([0, classes - 1])
    labels = d.tensor([batch, most], "int32", (blank == 0, classes - (blank > 0)))

    def lengths(size, low):
        """The first is the longest, as RNN-T requires."""
        return d.tensor(
            [batch],
            "int64" if name == "warpctc" else "int32",
            lambda run: [
                at(size, run),
                *(d.randint(low, at(size, run)) for _ in range(1, at(batch, run))),
            ],
        )

    if name == "warpctc":
        args = {"Logits": d.tensor([frames, batch, classes]), "Label": labels, "blank": blank}
        return args | {"LogitsLength": lengths(frames, 1), "LabelLength": lengths(most, 0)}
    places = Open(most[0] + 1, most[1] + 1) if isinstance(most, Open) else most + 1
    args = {"input": d.tensor([batch, frames, places, classes], values=(-4, 0)), "label": labels}
    args |= {"input_lengths": lengths(frames, 1), "label_lengths": lengths(most, 0)}
    return args | {"blank": blank, "fastemit_lambda": d.choice([0.0, 0.001, 0.5])}


@recipe("hierarchical_sigmoid")
def tree_of_classes(d, _):
    batch, features, classes = d.size(), fixed(d), d.randint(2, 9)
    args = {"X": d.tensor([batch, features]), "Label": d.tensor([batch, 1], "int64", (0, classes))}
    # Paddle subtracts two large numbers for a large logit, which leaves few digits of a small loss.
    args |= {"W": d.weight(classes - 1, features, values=(-0.5, 0.5)), "num_classes": classes}
    if d.chance(0.4):
        paths = [batch, fixed(d)]
        args["PathTable"] = d.tensor(paths, "int64", (-1, classes - 1))
        args["PathCode"] = d.tensor(paths, "int64", (0, 2))
    return args | {"Bias": d.weight(classes - 1, 1) if d.chance(0.6) else None}


@recipe("yolov3_loss")
def yolo_loss(d, _):
    batch, count, side, classes = d.size(1, 2), d.size(1, 4), d.size(1, 4), fixed(d)
    mask = d.sample(range(3), fixed(d, 1, 3))
    args = {"X": d.tensor([batch, len(mask) * (5 + classes), side, side], values=(-2, 2))}
    args |= {"GTBox": d.tensor([batch, count, 4], values=(0.02, 0.98)), "anchor_mask": mask}
    args |= {"GTLabel": d.tensor([batch, count], "int32", (0, classes)), "class_num": classes}
    args |= {"GTScore": d.tensor([batch, count], values=(0, 1)) if d.chance(0.5) else None}
    args |= {"anchors": [4, 6, 9, 8, 20, 16], "downsample_ratio": d.choice([8, 32])}
    return args | {"ignore_thresh": d.choice([0.2, 0.7]), "scale_x_y": d.choice([1.0, 1.2])}
