"""Every public function and command on a small and a large input, and how its time and memory grow.

`python -m benchmarks.functions PATTERN [--seed N]` runs only the rows whose labels match a regular expression.
"""

import argparse
import re
import tracemalloc
import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from benchmarks.commands import COMMANDS, measure_command
from benchmarks.function_cases import build_cases, build_constant_cases
from benchmarks.timing import time_call

SMALL_SIZE, LARGE_SIZE, MAX_SIZE = 50, 20_000, 200_000
MIN_SECONDS = 0.1  # in a shorter call, fixed overhead can hide a quadratic term
# For ten times the work. Sorting and cache misses push linear code above 10; quadratic code approaches 100.
MAX_TIME_RATIO, MAX_MEMORY_RATIO = 20, 12
QUADRATIC_CASES = {"corrected by jackknife"}  # n refits of n - 1 observations


def measure_peak_megabytes(function: Callable[[], Any]) -> float:
    """Return the peak of the memory that Python and NumPy allocate during the call."""
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1] / 2**20
    finally:
        tracemalloc.stop()


def format_growth(label: str, seconds: list[float], megabytes: list[float]) -> str:
    """Return the last four cells of a row. Each list holds the measurements for some work and for ten times as much."""
    time_ratio, memory_ratio = seconds[1] / seconds[0], megabytes[1] / megabytes[0]
    is_fast_enough = time_ratio <= MAX_TIME_RATIO * (10 if label in QUADRATIC_CASES else 1)
    verdict = "met" if is_fast_enough and memory_ratio <= MAX_MEMORY_RATIO else "MISSED"
    return f"{megabytes[1]:,.1f} | {time_ratio:.1f} | {memory_ratio:.1f} | {verdict}"


def _report_functions(seed: int, pattern: str) -> None:
    get_cases = cache(lambda n: build_cases(n, seed))
    time_case = cache(lambda label, n: time_call(get_cases(n)[label])[0])
    print(f"\n| Function | n = {SMALL_SIZE}, ms | n = {LARGE_SIZE:,}, ms | Largest n | Peak there, MB", end="")
    print(" | Time over that at n / 10 | Memory, likewise | |\n" + "| --- " * 8 + "|")
    for label in filter(re.compile(pattern).search, get_cases(SMALL_SIZE)):
        times = " | ".join(f"{1e3 * time_case(label, n):,.1f}" for n in (SMALL_SIZE, LARGE_SIZE))
        largest_size = MAX_SIZE if time_case(label, LARGE_SIZE) < MIN_SECONDS else LARGE_SIZE
        sizes = largest_size // 10, largest_size
        seconds = [time_case(label, n) for n in sizes]
        megabytes = [measure_peak_megabytes(get_cases(n)[label]) for n in sizes]
        print(f"| {label} | {times} | {largest_size:,} | {format_growth(label, seconds, megabytes)} |", flush=True)

    print("\n| Function whose input has no size | ms |\n| --- | --- |")
    for label, function in build_constant_cases(seed).items():
        if re.search(pattern, label):
            print(f"| {label} | {1e3 * time_call(function)[0]:,.1f} |", flush=True)


def _report_commands(pattern: str) -> None:
    print("\n| Command | Small, s | Large, s | Peak, MB | Time ratio | Memory ratio | |\n" + "| --- " * 7 + "|")
    for name, (unit, size, _) in COMMANDS.items():
        label = f"`mlecourse {name}`, {size} and {10 * size} {unit}"
        if re.search(pattern, label):
            seconds, megabytes = zip(measure_command(name, size), measure_command(name, 10 * size), strict=True)
            growth = format_growth(label, seconds, megabytes)
            print(f"| {label} | {seconds[0]:.1f} | {seconds[1]:.1f} | {growth} |", flush=True)


def run_benchmarks(rng: np.random.Generator, pattern: str = "") -> None:
    _report_functions(int(rng.integers(2**32)), pattern)
    _report_commands(pattern)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern")
    parser.add_argument("--seed", type=int)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    run_benchmarks(np.random.default_rng(options.seed), options.pattern)
