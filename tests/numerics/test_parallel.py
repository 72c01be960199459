import os
import subprocess
import sys
import warnings

import numpy as np
import pytest
from scipy import stats

import mlecourse as mle
from mlecourse.numerics.parallel import map_chunks
from tests.examples import to_vector

CHUNKS = [slice(first, first + 1) for first in range(6)]


def set_cpu_count(monkeypatch, count):
    monkeypatch.setattr(os, "process_cpu_count", lambda: count)


def test_fit_many_does_not_depend_on_thread_count(monkeypatch):
    model, samples = mle.from_scipy(stats.fisk, ["c", "scale"]), np.random.default_rng(0).weibull(2, (700, 100))
    results, filters = [], list(warnings.filters)
    for count in (1, 3):
        set_cpu_count(monkeypatch, count)
        results.append(to_vector(mle.fit_many(model, samples).estimate))
    assert np.array_equal(*results)
    assert warnings.filters == filters


def test_map_chunks_keeps_order_and_floating_point_state(monkeypatch):
    set_cpu_count(monkeypatch, 3)
    with np.errstate(divide="ignore"):
        actual = map_chunks(lambda chunk: (chunk.start, np.geterr()["divide"]), CHUNKS)
    assert actual == [(first, "ignore") for first in range(6)]


def test_map_chunks_raises_exception_from_thread(monkeypatch):
    set_cpu_count(monkeypatch, 3)
    with pytest.raises(ZeroDivisionError):
        map_chunks(lambda chunk: 1 / (chunk.start - 4), CHUNKS)


def test_progress_appears_only_after_delay():
    program = """
import sys, numpy as np, mlecourse as mle
from mlecourse.numerics import progress
x = np.arange(1.0, 2001)
for progress.DELAY_SECONDS in (1000, 0):
    mle.fit(mle.Gamma(), x).corrected("jackknife")
    print("END", file=sys.stderr)
"""
    environment = {name: value for name, value in os.environ.items() if name != "TQDM_DISABLE"}
    process = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, env=environment)
    quick, slow, _ = process.stderr.split("END")
    assert quick == ""
    assert "evaluations" in slow
    assert "/2000" in slow
