"""Ops on complex numbers. A runtime's inputs and outputs are real, so each comes in a chain."""

from sweep.composites import ranked
from sweep.neighbours import CHAINS, chain
from sweep.recipes import END, fixed, recipe


def reals(d, shape, values="any"):
    if "complex" in d.dtype:
        d.dtype = "float64" if d.chance(0.15) else "float32"
    return d.tensor(shape, values=values)


def joined(d, shape, values="any"):
    if d.chance(0.3):
        return d.op("as_complex", reals(d, [*shape, 2], values))
    return d.op("complex", reals(d, shape, values), Y=reals(d, shape, values))


def parted(d, z):
    ways = [["real", "imag"], ["as_real"], ["abs"], ["imag"]]
    return [d.op(name, z) for name in d.choice(ways)]


def transform(name):
    def draw(d):
        shape = ranked(d, 1, 4)
        axes = sorted(d.sample(range(len(shape)), d.randint(1, min(len(shape), 3))))
        for axis in axes:
            shape[axis] = d.size(2, 9)
        options = {
            "axes": axes[::-1] if d.chance(0.2) else axes,
            "normalization": d.choice(["backward", "forward", "ortho"]),
            "forward": d.chance(0.5),
        }
        if name == "fft_r2c":
            return parted(d, d.op(name, reals(d, shape), onesided=d.chance(0.7), **options))
        if name == "fft_c2c":
            return parted(d, d.op(name, joined(d, shape), **options))
        half = shape[options["axes"][-1]] = d.randint(2, 6)
        size = d.choice([0, 2 * half - 2, 2 * half - 1])
        return [d.op(name, joined(d, shape), last_dim_size=size, **options)]

    return draw


def taken_apart(name):
    return lambda d: [d.op(name, joined(d, d.shape()))]


CHAINS |= {name: transform(name) for name in ("fft_r2c", "fft_c2c", "fft_c2r")}
CHAINS |= {name: taken_apart(name) for name in ("real", "imag", "as_real")}
CHAINS["as_complex"] = lambda d: parted(d, d.op("as_complex", reals(d, [*d.shape(), 2])))
CHAINS["complex"] = lambda d: parted(
    d, d.op("complex", reals(d, shape := d.shape()), Y=reals(d, shape[d.randint(0, len(shape)) :]))
)


@chain
def complex_arithmetic(d):
    d.dtype = "float32"
    shape = ranked(d, 2, 4)
    z, axis = joined(d, shape), d.randrange(len(shape))
    if d.chance(0.1):
        return [d.op("angle", z)]

    def other():
        part = shape[d.randint(0, len(shape) - 1) :]
        if d.chance(0.3):
            return d.op("cast", reals(d, part, "positive"), out_dtype="complex64")
        return joined(d, part, "positive")

    steps = [
        *(lambda k=kind: d.op(f"elementwise_{k}", z, Y=other()) for kind in ("add", "sub", "mul")),
        lambda: d.op("elementwise_div", z, Y=other()),
        lambda: d.op("matmul_v2", z, Y=joined(d, [shape[-1], 3])),
        lambda: d.op("scale", z, scale=1.5, bias=d.choice([0.0, 0.5])),
        lambda: d.op(d.choice(["conj", "exp"]), z),
        lambda: d.op("transpose2", z, axis=d.sample(range(len(shape)), len(shape))),
        lambda: d.op("reshape2", z, shape=[0, -1]),
        lambda: d.op("unsqueeze2", z, axes=[axis]),
        lambda: d.op("slice", Input=z, axes=[axis], starts=[d.choice([0, -1])], ends=[END]),
        lambda: d.op(d.choice(["concat", "stack"]), X=[z, joined(d, shape)], axis=axis),
        lambda: d.op("roll", z, shifts=[1], axis=[axis]),
        lambda: d.op(d.choice(["reduce_sum", "reduce_mean"]), z, dim=[axis]),
        lambda: d.op("pad", z, paddings=[d.randint(0, 2) for _ in 2 * shape], pad_value=0.0),
    ]
    return parted(d, d.choice(steps)())


@recipe("frame", "overlap_add")
def in_frames(d, name):
    axis, others = d.choice([0, -1]), d.shape(min(d.rank, 2))
    own = [d.size(5, 12)] if name == "frame" else [d.size(1, 4), fixed(d, 2, 5)]
    return {
        "X": d.tensor(own + others if axis == 0 else others + own[::-1]),
        "frame_length": d.randint(1, 5),
        "hop_length": d.randint(1, 4),
        "axis": axis,
    }
