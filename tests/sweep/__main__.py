"""The sweep's command. scripts/sweep prepares for it, and passes its arguments on."""

import argparse
import multiprocessing
import os
import pickle
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from sweep import cases, defaults, judge, learn, tables
from sweep.tool import entries


def own_target(trial):
    """An export that fails is judged on the target that starts its name, and on ONNX."""
    return (
        not trial.case.startswith("failing/")
        or trial.target == "onnx"
        or trial.case.startswith(f"failing/{trial.target}--")
    )


def main():
    parser = argparse.ArgumentParser(prog="scripts/sweep")
    parser.add_argument("--only", default="", help="a pattern for the names of the cases")
    parser.add_argument("--targets", default=",".join(judge.TARGETS))
    parser.add_argument("--seed", type=int, default=0, help="0 draws the forms of the evidence")
    parser.add_argument("--every", type=int, default=1, help="take each Nth case")
    parser.add_argument("--opset", type=int, default=17, help="for the target onnx")
    parser.add_argument("--defaults", action="store_true", help="find the attributes to fill in")
    parser.add_argument("--learn", action="store_true", help="rewrite data/evidence")
    parser.add_argument("--keep", action="store_true", help="add to the evidence that is there")
    parser.add_argument("--table", action="store_true", help="rewrite the manual's tables")
    options = parser.parse_args()
    targets = options.targets.split(",")
    names = cases.drawn_names(options.seed)
    names += (
        [] if options.seed else cases.layer_names() + cases.exported_names() + cases.real_names()
    )
    names += [] if options.seed else cases.whole_names()
    names = [name for name in names if re.search(options.only, name)][:: options.every]
    with ProcessPoolExecutor(os.cpu_count() + 1, multiprocessing.get_context("spawn")) as pool:
        if options.defaults:
            drawn = dict.fromkeys(name.split("/")[1] for name in names if name.startswith("form/"))
            legacy = [target for target in targets if target not in judge.RAISED]
            return defaults.regenerate_for(pool, legacy, [op for op in drawn if op in entries()])
        each = pool.map(
            partial(judge.trials, targets=targets, opset=options.opset), names, chunksize=4
        )
        trials = []
        for done, some in enumerate(each, 1):
            trials += some
            if done % 500 == 0:
                print(f"{done:,} of {len(names):,}", file=sys.stderr, flush=True)
    (cases.store() / "trials.pickle").write_bytes(pickle.dumps(trials))
    for group in dict.fromkeys(trial.case.split("/")[0] for trial in trials):
        text = tables.outcomes(
            [t for t in trials if t.case.startswith(f"{group}/") and own_target(t)]
        )
        print(f"{group}\n{text}")
        if group == "form" and options.table and options.seed:
            tables.write("unseen", text)
    if any(trial.case.startswith("zoo/") for trial in trials):
        print(text := tables.families(trials))
        if options.table:
            tables.write("families", text)
    if not options.learn:
        faults = [trial for trial in trials if trial.is_fault]
        for trial in faults:
            print(
                f"{trial.target} {trial.case}: {trial.label}\n  {trial.failure or trial.warnings}"
            )
        return bool(faults) and not options.seed
    for target in dict.fromkeys(map(judge.runtime_of, targets)):
        earlier = learn.load(target) if options.keep else {}
        own = [trial for trial in trials if judge.runtime_of(trial.target) == target]
        evidence, puzzles = learn.learn(own, earlier)
        learn.save(target, evidence)
        for trial in puzzles:
            print(f"{target}: no trait explains {trial.case}: {trial.label}\n  {trial.failure}")
    return False


if __name__ == "__main__":
    sys.exit(main())
