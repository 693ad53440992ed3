"""For scripts/page-times."""

import os
import statistics
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager

from browser import chromium, find, opened
from helpers import CORPUS, ROOT, pdesc, program, unary, var

NEXT_FRAME = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
seconds = defaultdict(dict)


@contextmanager
def timed(job, name):
    start = time.perf_counter()
    yield
    seconds[job][name] = time.perf_counter() - start


def measure(browser, model, name, pictures):
    with timed("write .html", name):
        pdesc("draw", model, "-o", "m.html", "--force")
    for ending in pictures:
        with timed(f"write {ending}", name):
            pdesc("draw", model, "-o", f"m{ending}", "--force")
    with opened(browser, "m.html") as page:
        seconds["open"][name] = page.evaluate(f"{NEXT_FRAME}.then(() => performance.now())") / 1000
        if page.locator(".closed").count():
            with timed("unfold", name):
                page.locator(".closed").last.dispatch_event("click")
                page.evaluate(NEXT_FRAME)


def report(title):
    print(title)
    for job, times in seconds.items():
        slowest = max(times, key=times.get)
        median = statistics.median(times.values())
        print(f"  {job}: median {median:.2f} s, at most {times[slowest]:.2f} s ({slowest})")
    seconds.clear()


def take_screenshot(browser):
    pdesc("strip", CORPUS / "ppocr-v2.0-cls", "-o", "cls/")  # Its call stacks name a person.
    pdesc("draw", "cls", "-o", "m.html", "--force")
    with opened(browser, "m.html") as page:
        find(page, "conv5_se_2_weights")
        page.keyboard.press("o")
        page.locator("#search").fill("")
        page.locator("#canvas").focus()
        page.screenshot(path=ROOT / "docs/page.png")


with tempfile.TemporaryDirectory() as scratch, chromium() as started:
    os.chdir(scratch)
    take_screenshot(started)
    folders = [
        one
        for place in ("corpus", "published", "zoo")
        for one in sorted((CORPUS.parent / place).glob("*/"))
    ]
    drawn = [
        one
        for one in folders
        if not pdesc("draw", one, "-o", "m.dot", "-f", status=(0, 2)).returncode
    ]
    for folder in drawn:
        measure(started, folder, folder.name, [".svg", ".png"])
    others = sorted(one.name for one in set(folders) - set(drawn))
    report(f"{len(drawn)} models; {others} have no graph")
    names = ["x", *(f"t{i}" for i in range(1, 50_000)), "y"]
    kinds = [("relu", "tanh", "exp")[i * i % 101 % 3] for i in range(50_000)]
    measure(started, program(*map(var, names), *map(unary, kinds, names, names[1:])), "chain", [])
    report("50,000 ops")
