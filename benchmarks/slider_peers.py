"""A live slider beside `interact` with pyplot."""

import numpy as np

from benchmarks.sliders import measure_latencies
from benchmarks.timing import report_comparison


def run_benchmarks(rng: np.random.Generator) -> None:
    times = measure_latencies()
    report_comparison("A live slider, input to paint", "`interact` with pyplot", times["explore"], times["interact"], 2)
    report_comparison("A static slider, input to paint", "one frame of 16 ms", times["static"], 0.016, 1)
