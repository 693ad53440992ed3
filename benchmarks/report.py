"""Measures pdesc beside its peers, and prints the tables. `scripts/bench` runs this."""

import argparse
import json
import os
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pdesc
import subjects
from processes import OUT, Command, measure

BUILD = Path(os.environ["PDESC_BUILD"])
PDESC = BUILD / "pdesc"
PEER = Path(__file__).resolve().with_name("with_paddle.py")
RUNNER = PEER.with_name("with_onnxruntime.py")

Row = Sequence[str]


def in_paddle(version: int) -> Command:
    return [Path(os.environ["PDESC_RUNTIMES"], f"paddle{version}", "bin/python"), PEER]


def exporter(name: str) -> Path:
    return Path(os.environ["PDESC_RUNTIMES"], "optional/exporters/bin", name)


def json_of(command: Command) -> Any:
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def path_of(model: pdesc.Model) -> Path:
    return model.path or pdesc.typing.unreached()


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def parsing(models: Sequence[pdesc.Model], _: argparse.Namespace) -> Iterator[Row]:
    yield ["Model", "Job", "ms", "Beside", "ms", "Times as fast"]
    flags = ["format=json", "repetitions=5", "min_time=0.1", "enable_random_interleaving=true"]
    for model in models:
        path = path_of(model)
        command: Command = [
            BUILD / "benchmarks/pdesc_benchmarks",
            *(f"--benchmark_{f}" for f in flags),
            path,
        ]
        runs = json_of(command)
        times = {
            run["name"].split()[0]: run["real_time"]
            for run in runs["benchmarks"]
            if run.get("aggregate_name") == "median"
        }
        times |= json_of([*in_paddle(3), "time", path])
        pir = [
            ("`ParseProgram`", "parse", "`nlohmann::json::parse`", "nlohmann"),
            ("`ParseProgram`", "parse", "simdjson's bare parse", "simdjson"),
            ("`LoadProgram`", "load", "Paddle's loader", "paddle"),
        ]
        legacy = [
            ("`ParseProgram`", "parse", "libprotobuf", "stock"),
            ("`ParseProgram`", "parse", "Paddle's `ProgramDesc`", "paddle"),
            ("`ParseProgram`", "parse", "upb", "upb"),
            ("without call stacks", "trimmed", "libprotobuf", "stock"),
            ("`ReadSignature`", "signature", "upb", "upb"),
            ("`ReadSignature`", "signature", "a bare walk", "walk"),
        ]
        for job, ours, peer, theirs in pir if model.program.is_pir else legacy:
            ratio = number(times[theirs] / times[ours])
            yield [path.parent.name, job, number(times[ours]), peer, number(times[theirs]), ratio]


def commands(models: Sequence[pdesc.Model], options: argparse.Namespace) -> Iterator[Row]:
    yield ["Model", "Command", "ms", "MiB", "Paddle ms", "MiB", "Times as fast", "Times as small"]
    for model in models:
        path = path_of(model)
        out = OUT / ("m.json" if model.program.is_pir else "m.pdmodel")
        position, slot, tensor = subjects.middle(model)
        name, dims = subjects.fixed_input(model)
        jobs: dict[str, tuple[Command, Command]] = {
            "inspect": ([], []),
            "reshape": ([f"{name}={dims}", "-o", out], [name, dims, out]),
            "extract": (["--outputs", tensor, "-o", out], [str(position), slot, out]),
        }
        for job, (words, peer_words) in jobs.items():
            peer = [*in_paddle(3 if model.program.is_pir else 2), job, path, *peer_words]
            try:
                ours, theirs = measure([PDESC, job, path, *words], peer, rounds=options.rounds)
            except RuntimeError as failure:
                yield [path.parent.name, job, f"failed: {str(failure).splitlines()[-1]}"]
                continue
            yield [
                path.parent.name,
                job,
                *map(
                    number,
                    (ours.milliseconds, ours.mebibytes, theirs.milliseconds, theirs.mebibytes),
                ),
                number(theirs.milliseconds / ours.milliseconds),
                number(theirs.mebibytes / ours.mebibytes),
            ]


def with_weights(model: pdesc.Model) -> Path:
    path = Path(path_of(model).parent.name, path_of(model).name)
    (model if model.has_weights else subjects.with_weights(model)).save(path, overwrite=True)
    return path


def paddle2onnx(path: Path, out: str | Path) -> Command:
    files = ["-mf", path.name, "-pf", path.with_suffix(".pdiparams").name]
    return [exporter("paddle2onnx"), "-m", path.parent, *files, "-s", out]


def onnx(_: Sequence[pdesc.Model], options: argparse.Namespace) -> Iterator[Row]:
    yield ["Model", "ms", "MiB", "Beside", "ms", "MiB", "Times as fast"]
    out = OUT / "m.onnx"
    for model in options.to_export:
        path = with_weights(model)
        lines = {"paddle2onnx": paddle2onnx(path, out)}
        if model.program.is_pir:
            lines["p2o"] = [exporter("p2o"), path, path.with_suffix(".pdiparams"), out]
        for peer, line in lines.items():
            # Short runs vary more, with whether the system has fresh memory at hand.
            rounds = options.rounds * (7 if peer == "p2o" else 1)
            ours, theirs = measure([PDESC, "convert", path, "-o", out], line, rounds=rounds)
            yield [
                path.parent.name,
                *map(number, (ours.milliseconds, ours.mebibytes)),
                peer,
                *map(number, (theirs.milliseconds, theirs.mebibytes)),
                number(theirs.milliseconds / ours.milliseconds),
            ]


def surgery(_: Sequence[pdesc.Model], options: argparse.Namespace) -> Iterator[Row]:
    """onnxslim takes what paddle2onnx writes with its own optimiser off."""
    yield [
        "Model",
        "Nodes",
        "onnxslim's nodes",
        "ms",
        "onnxslim's ms",
        "Times as fast",
        "Run ms",
        "onnxslim's run ms",
    ]
    for model in options.to_export:
        path = with_weights(model)
        subprocess.run(
            [*paddle2onnx(path, "raw.onnx"), "--optimize_tool=None"],
            capture_output=True,
            check=True,
        )
        lines: list[Command] = [
            [PDESC, "simplify", path, "-o", OUT / "ours.onnx"],
            [exporter("onnxslim"), "raw.onnx", OUT / "theirs.onnx"],
        ]
        ours, theirs = measure(*lines, rounds=options.rounds)
        subprocess.run(lines[0], capture_output=True, check=True)
        shape = subjects.fixed_input(model)[1]
        runs = json_of([exporter("python"), RUNNER, shape, OUT / "ours.onnx", OUT / "theirs.onnx"])
        yield [
            path.parent.name,
            *map(str, runs["nodes"]),
            *map(
                number,
                (ours.milliseconds, theirs.milliseconds, theirs.milliseconds / ours.milliseconds),
            ),
            *map(number, runs["milliseconds"]),
        ]


def weights(_: Sequence[pdesc.Model], options: argparse.Namespace) -> Iterator[Row]:
    yield ["Job", "ms", "MiB", "`cp` and `sync` ms", "Times as long"]
    subjects.save_weights(Path("large/m.pdmodel"), 64, options.mebibytes * 2**20 // 64 // 4)
    jobs: dict[str, Command] = {
        "Rewrite, after a rename": ["rename", "large", "w0=z", "-o", OUT / "m.pdmodel"],
        "Export": ["weights", "export", "large", "-o", OUT / "w.safetensors"],
    }
    copy = ["sh", "-c", f"cp --reflink=never large/m.pdiparams {OUT} && sync"]
    lines: list[Command] = [[PDESC, *words] for words in jobs.values()]
    peer, *costs = measure(copy, *lines, rounds=options.rounds)
    for job, cost in zip(jobs, costs, strict=True):
        ratio = cost.milliseconds / peer.milliseconds
        yield [
            f"{job}: {options.mebibytes:,} MiB",
            *map(number, (cost.milliseconds, cost.mebibytes, peer.milliseconds, ratio)),
        ]


def growth(
    label: str, paths: Sequence[Path], jobs: dict[str, Command], rounds: int
) -> Iterator[Row]:
    """In a job's words, "{}" is the model."""
    for job, words in jobs.items():
        lines: list[Command] = [
            [PDESC, *(str(word).format(path) for word in words)] for path in paths
        ]
        costs = measure(*lines, rounds=min(rounds, 3), statuses=(0, 1))
        steps = [
            getattr(costs[i + 1], unit) / getattr(costs[i], unit)
            for unit in ("milliseconds", "mebibytes")
            for i in range(len(costs) - 1)
        ]
        yield [label, job, number(costs[-1].milliseconds), *map(number, steps)]


def scaling(models: Sequence[pdesc.Model], options: argparse.Namespace) -> Iterator[Row]:
    yield [
        "Model",
        "Command",
        "ms at 100",
        "Time, 1 to 10",
        "10 to 100",
        "Memory, 1 to 10",
        "10 to 100",
    ]
    # The first of each format that can be repeated.
    chosen = {m.program.is_pir: m for m in reversed(models) if len(m.program.blocks) == 1}
    for is_pir, model in sorted(chosen.items()):
        ending = "json" if is_pir else "pdmodel"
        paths = [Path(f"x{times}/m.{ending}") for times in (1, 10, 100)]
        for path, times in zip(paths, (1, 10, 100), strict=True):
            subjects.repeated(model, times).save(path)
        name, dims = subjects.fixed_input(model)
        out: Command = ["-o", OUT / f"m.{ending}"]
        jobs: dict[str, Command] = {
            "inspect": ["inspect", "{}"],
            "check": ["check", "{}", "--target", "openvino"],
            "convert": ["convert", "{}", "--target", "paddle-2.6", "-o", OUT / "m.pdmodel"],
            "extract": ["extract", "{}", "--inputs", ",".join(model.program.input_names), *out],
            "rename": ["rename", "{}", f"{name}=renamed", *out],
            "reshape": ["reshape", "{}", f"{name}={dims}", *out],
            "strip": ["strip", "{}", *out],
            "simplify": ["simplify", "{}", *out],
            "diff": ["diff", "{}", "{}"],
            "draw": ["draw", "{}", "-o", OUT / "m.dot"],
        }
        if any(op.type.endswith("conv2d") for op in model.ops):
            jobs["set-attr"] = ["set-attr", "{}", "--op", "conv2d", "dilations=1,1", *out]
        yield from growth(path_of(model).parent.name, paths, jobs, options.rounds)

    paths = [Path(f"w{count}/m.pdmodel") for count in (200, 2000, 20000)]
    for path, count in zip(paths, (200, 2000, 20000), strict=True):
        subjects.save_weights(path, count, 16)
        pdesc.load(path).weights.export(f"{path}.safetensors")
    jobs = {
        "weights list": ["weights", "list", "{}"],
        "weights export": ["weights", "export", "{}", "-o", OUT / "w.safetensors"],
        "weights import": ["weights", "import", "{}", "{}.safetensors", "-o", OUT / "m.pdmodel"],
    }
    yield from growth("200 small weights", paths, jobs, options.rounds)


TABLES = {table.__name__: table for table in (parsing, commands, onnx, surgery, weights, scaling)}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description="Prints Markdown tables.")
    parser.add_argument("models", nargs="*", type=Path, help="default: four from $PDESC_CORPUS")
    parser.add_argument("--only", choices=TABLES, action="append", help="one table; repeatable")
    parser.add_argument("--rounds", type=int, default=5, help="runs of each whole command")
    parser.add_argument("--mebibytes", type=int, default=2048, help="size of the large weights")
    options = parser.parse_args()
    if not options.models and "PDESC_CORPUS" not in os.environ:
        parser.error("name some models, or set PDESC_CORPUS")
    usual = ("ppocr-v4-rec", "ppocr-v3-det", "slanet-ch-while", "pir1-ppocr-v5-server-det")
    exported = (
        "ppocr-v4-det",
        *(f"pir1-ppocr-v5-{n}" for n in ("mobile-det", "mobile-rec", "server-rec")),
    )

    def loaded(names: Sequence[str]) -> list[pdesc.Model]:
        paths = options.models or [Path(os.environ["PDESC_CORPUS"], name) for name in names]
        return [pdesc.load(path.resolve()) for path in paths]

    try:
        models, options.to_export = loaded(usual), loaded(exported)
    except pdesc.Error as error:
        parser.error(str(error))
    # Not in /tmp, which may be memory.
    with tempfile.TemporaryDirectory(dir=BUILD) as scratch:
        os.chdir(scratch)
        for name in options.only or TABLES:
            rows = TABLES[name](models, options)
            head = next(rows)
            title = name.upper() if name == "onnx" else name.capitalize()
            print(f"\n### {title}\n\n| {' | '.join(head)} |\n{'|---' * len(head)}|")
            for row in rows:
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
