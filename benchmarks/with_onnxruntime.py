"""with_onnxruntime.py SHAPE FILE...: prints the nodes of each model, and the time of one run."""

import json
import statistics
import sys
import time

import numpy as np
import onnxruntime

import onnx

ROUNDS = 41


def main() -> None:
    shape, *paths = sys.argv[1:]
    image = np.random.default_rng(0).random([int(size) for size in shape.split(",")], np.float32)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    sessions = [onnxruntime.InferenceSession(path, options) for path in paths]
    times: list[list[float]] = [[] for _ in paths]
    for _ in range(ROUNDS):
        for session, own in zip(sessions, times, strict=True):
            start = time.perf_counter()
            session.run(None, {session.get_inputs()[0].name: image})
            own.append(1000 * (time.perf_counter() - start))
    nodes = [len(onnx.load(path).graph.node) for path in paths]
    print(json.dumps({"nodes": nodes, "milliseconds": list(map(statistics.median, times))}))


if __name__ == "__main__":
    main()
