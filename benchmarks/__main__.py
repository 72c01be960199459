"""`python -m benchmarks [PART ...] [--seed N]`. Without a seed, every run draws new parameters."""

import argparse
import warnings
from importlib import import_module

import numpy as np

from benchmarks.timing import print_header

PARTS = ("families", "minuit", "models", "regression", "overheads", "slider_peers", "functions", "budgets")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", help=f"any of: {', '.join(PARTS)}")
parser.add_argument("--seed", type=int, default=np.random.default_rng().integers(10**6))
arguments = parser.parse_args()
if unknown := set(arguments.parts) - set(PARTS):
    parser.error(f"unknown part {unknown.pop()!r}")

warnings.simplefilter("ignore")
print(f"Seed {arguments.seed}\n")
print_header()
for part in arguments.parts or PARTS:
    import_module(f"benchmarks.{part}").run_benchmarks(np.random.default_rng(arguments.seed))
