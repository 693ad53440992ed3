"""From trials to a target's evidence: the traits that ran rightly, and the sets that did not."""

import json
from collections import Counter, defaultdict
from itertools import combinations

from helpers import ROOT

EVIDENCE = ROOT / "data/evidence"
MOST_TRAITS = 3  # In a set that is looked for.
REAL_WEIGHT = 1000  # A needless warning on a real export, beside one on a drawn form.


class Passes:
    """The uses of one op in programs that ran rightly. Each is a bit."""

    def __init__(self):
        self._uses = set()
        self._with = defaultdict(int)
        self.own = set()
        self._weights = Counter()

    def add(self, own, context, weight):
        traits = frozenset(own + context)
        self._weights[traits] += weight
        if traits not in self._uses:
            for trait in traits:
                self._with[trait] |= 1 << len(self._uses)
            self._uses.add(traits)
            self.own.update(own)

    def count(self, traits):
        uses = -1
        for trait in traits:
            uses &= self._with.get(trait, 0)
        return uses.bit_count()

    def cost(self, traits):
        """Of warning of them: the weight of the passes that have them all."""
        return sum(weight for use, weight in self._weights.items() if use.issuperset(traits))

    def surprise(self, traits):
        """How many passes would have had them all, if that made no difference."""
        expected = len(self._uses)
        for trait in traits:
            expected *= (self.count([trait]) + 1) / (len(self._uses) + 1)
        return expected


def _suspects(nodes, passes):
    """The smallest sets of traits that no pass has."""
    uses = {(op, tuple(sorted(own + context))) for op, own, context in nodes}
    uses = sorted(use for use in uses if not passes[use[0]].count(use[1]))
    for size in range(1, MOST_TRAITS + 1):
        found = {
            (op, part)
            for op, traits in uses
            for part in combinations(traits, size)
            if not passes[op].count(part)
        }
        # A larger set may explain more failures than one that is unseen by chance.
        if size > 1 and found:
            return found
    return set(uses)


def _is_explained(trial, passes, failed):
    return any(code != "target-untried" for code, _ in trial.doubts) or any(
        not passes[op].own.issuperset(own) or any(map({*own, *context}.issuperset, failed[op]))
        for op, own, context in trial.nodes
    )


def learn(trials, earlier):
    """Gives the evidence, and the failures that no trait tells from a pass. They add to what the
    evidence `earlier` holds."""
    failed = defaultdict(list, {op: facts.get("failed", []) for op, facts in earlier.items()})
    passes = defaultdict(Passes)
    for op, facts in earlier.items():
        for subject, values in facts["seen"].items():
            passes[op].own.update(f"{subject}: {value}" for value in values.split(" | "))
    ran = [trial for trial in trials if not trial.refusal]
    for trial in ran:
        for op, own, context in [] if trial.failure else trial.nodes:
            passes[op].add(own, context, 1 if trial.case.startswith("form/") else REAL_WEIGHT)
    failures = [t for t in ran if t.failure and not _is_explained(t, passes, failed)]
    explains, puzzles = defaultdict(set), []
    for index, trial in enumerate(failures):
        suspects = _suspects(trial.nodes, passes)
        if not suspects:
            puzzles.append(trial)
            op, own, context = min(trial.nodes, key=lambda n: passes[n[0]].cost(n[1] + n[2]))
            suspects = {(op, tuple(sorted(own + context)))}
        for suspect in suspects:
            explains[suspect].add(index)
    surprise = {(op, part): passes[op].surprise(part) for op, part in explains}
    while explains:
        best = max(explains, key=lambda s: (len(explains[s]), surprise[s], s))
        failed[best[0]].append(list(best[1]))
        done = explains[best]
        explains = {s: left for s, indices in explains.items() if (left := indices - done)}
    evidence = {}
    for op in sorted(op for op in passes if passes[op].own):
        seen = defaultdict(list)
        for trait in sorted(passes[op].own):
            subject, value = trait.split(": ", 1)
            seen[subject].append(value)
        evidence[op] = {"seen": {subject: " | ".join(values) for subject, values in seen.items()}}
        evidence[op] |= {"failed": sorted(failed[op])} if failed[op] else {}
    return evidence, puzzles


def load(target):
    return json.loads((EVIDENCE / f"{target}.json").read_text())


def save(target, evidence):
    """One op to a line, which the library goes by."""
    lines = (f"{json.dumps(op)}: {json.dumps(facts)}" for op, facts in evidence.items())
    (EVIDENCE / f"{target}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
