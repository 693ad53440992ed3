"""Adds the installed Paddle's ops to data/paddle_ops.json. Run it in each Paddle's environment:

python -m targets.paddle_ops     (from the scripts folder)
"""

from targets.from_paddle import legacy_ops, pir_ops
from targets.regenerate import load, save


def main() -> None:
    known = load("paddle_ops")
    save("paddle_ops", {**known, "ops": sorted({*known["ops"], *legacy_ops()[0], *pir_ops()})})


if __name__ == "__main__":
    main()
