"""bench/stats against SciPy, and its intervals against simulated runs."""
import json

import numpy as np
import pytest
from scipy import stats

from common import HELPERS, run


def ask(*requests):
    done = run(HELPERS / "statistics", input="\n".join(json.dumps(r, default=np.ndarray.tolist) for r in requests))
    assert done.status == 0, done.errors
    return np.array([[float(word) for word in line.split()] for line in done.out.splitlines()])


def samples(seed, n, m, digits=9):
    random = np.random.default_rng(seed)
    return random.normal(2026, 15, n).round(digits), random.normal(2015, 25, m).round(digits)


@pytest.mark.parametrize("freedom", [1, 2, 5, 7.3, 35, 600, 20000])
@pytest.mark.parametrize("t", [0.01, 1, 2.5, 40])
def test_student(t, freedom):
    (found,) = ask(["student", [t, 1, freedom]])
    assert found[2] - t == pytest.approx(stats.t.ppf(0.975, freedom), rel=1e-6)
    assert found[3] == pytest.approx(2 * stats.t.sf(t, freedom), rel=1e-6)


@pytest.mark.filterwarnings("ignore:Precision loss")
@pytest.mark.parametrize("n", [2, 4, 10, 13, 60])
def test_trimmed_mean_and_yuens_error(n):
    a, _ = samples(n, n, 0)
    (found,) = ask(["trimmed", a])
    assert found[0] == pytest.approx(stats.trim_mean(a, 0.2))
    # Against a constant sample, Yuen's two-sample test is the one-sample one.
    yuen = stats.ttest_ind(a, np.zeros(n) + 2020, trim=0.2, equal_var=False)
    error = (found[0] - 2020) / yuen.statistic
    assert found[2] - found[0] == pytest.approx(error * stats.t.ppf(0.975, n - 2 * (n // 5) - 1))
    assert ask(["trimmed", a - 2020])[0][3] == pytest.approx(yuen.pvalue)


@pytest.mark.parametrize("n, m", [(2, 2), (3, 5), (30, 12)])
@pytest.mark.parametrize("kind, trim", [("welch", 0), ("yuen", 0.2)])
def test_two_samples(n, m, kind, trim):
    a, b = samples(n, n, m)
    (found,) = ask([kind, a, b])
    assert found[0] == pytest.approx(stats.trim_mean(b, trim) - stats.trim_mean(a, trim))
    assert found[3] == pytest.approx(stats.ttest_ind(a, b, equal_var=False, trim=trim).pvalue)


@pytest.mark.parametrize("n, m, digits", [(5, 6, 9), (10, 10, 9), (20, 7, 9), (12, 15, -1), (200, 200, 0), (40, 25, 9)])
def test_rank_test_shift_and_interval(n, m, digits):
    a, b = samples(n + m, n, m, digits)
    method = "exact" if digits == 9 and max(n, m) <= 20 else "asymptotic"
    ((shift, low, high, p),) = ask(["rank", a, b])
    assert p == pytest.approx(stats.mannwhitneyu(a, b, method=method).pvalue)
    assert shift == pytest.approx(np.median(np.subtract.outer(b, a)))
    if digits == 9:
        # The interval holds exactly the shifts that the test does not reject.
        for inside, outside in (low + 1e-7, low - 1e-7), (high - 1e-7, high + 1e-7):
            assert stats.mannwhitneyu(a + inside, b, method=method).pvalue > 0.05
            assert stats.mannwhitneyu(a + outside, b, method=method).pvalue <= 0.05


@pytest.mark.parametrize("launches", [10, 25])
def test_intervals_cover_95_percent_of_next_runs_under_drift_and_outliers(launches):
    random = np.random.default_rng(launches)
    shape = (800, launches, 16, 2)
    drift = np.cumsum(random.normal(0, 30, (shape[0], launches * 16)), axis=1).reshape(*shape[:3], 1)
    placement = random.normal(0, 4, (*shape[:2], 1, 2)) * np.where(random.random((*shape[:2], 1, 1)) < 0.05, 10, 1)
    outliers = (random.random(shape) < 0.04) * random.exponential(3000, shape)
    levels = 6000 + drift + placement + outliers + random.normal(0, 15, shape) + [0, 18]
    found = ask(*(["method", one.round(1)] for one in levels))
    assert 0.925 <= np.mean((found[:-1, 1] <= found[1:, 0]) & (found[1:, 0] <= found[:-1, 2])) <= 0.975
    assert np.mean(found[:, 0]) == pytest.approx(18, abs=0.4)


def steps_in(series):
    done = run(HELPERS / "statistics", input="\n".join(json.dumps(["steps", list(one)]) for one in series))
    return [[int(word) for word in line.split()] for line in done.out.splitlines()]


def test_a_step_of_three_deviations_is_placed_within_one_point():
    random = np.random.default_rng(1)
    places = random.integers(5, 26, 4000)
    found = steps_in(random.normal(300, 2, 30) + 6 * (np.arange(30) >= place) for place in places)
    assert np.mean([any(abs(step - place) <= 1 for step in steps) for steps, place in zip(found, places)]) >= 0.95


def steady(random, kind, count):
    noise = random.normal(0, 1, count)
    if kind == "outliers":
        noise += 8 * (random.random(count) < 0.07)
    if kind == "slow":
        for i in range(1, count):
            noise[i] += 0.5 * noise[i - 1]
    return 300 + noise


@pytest.mark.parametrize("count", [30, 200])
def test_steady_series_seldom_get_a_step_with_outliers_and_slow_noise_among_them(count):
    random = np.random.default_rng(2)
    found = steps_in(steady(random, kind, count) for kind in ("plain", "outliers", "slow") for _ in range(500))
    assert len(found) == 1500 and np.mean([bool(steps) for steps in found]) <= 0.05


@pytest.mark.parametrize("value, low, high, errors", [(10, 0, 30, 1), (10, 5, 11, 2), (-3, -4, 3, 0.5)])
def test_the_p_value_that_an_interval_implies(value, low, high, errors):
    """errors is how many half-widths the value lies from 0, by the side of the interval that faces 0."""
    (found,) = ask(["implied", [value, low, high]])
    assert found[3] == pytest.approx(2 * stats.norm.sf(errors * stats.norm.isf(0.025)))
