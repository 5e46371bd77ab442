import numpy as np
import pytest
from scipy import stats

from searchbench.scoring import statistics


def sample(size, seed=1):
    return np.random.RandomState(seed).normal(0.2, 1, size)


@pytest.mark.parametrize(("wins", "losses"), [(6, 0), (9, 4), (20, 9), (140, 110)])
def test_sign_flips_of_wins_and_losses_are_the_binomial_test(wins, losses):
    differences = np.array([1.0] * wins + [-1.0] * losses + [0.0] * 7)
    expected = stats.binomtest(wins, wins + losses).pvalue
    assert statistics.sign_flip_p(differences) == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("size", [8, 16])
def test_sign_flips_agree_with_scipy_in_any_order_and_unit(size):
    values = sample(size)
    expected = stats.permutation_test(
        (values,), np.mean, permutation_type="samples", n_resamples=np.inf
    ).pvalue
    assert statistics.sign_flip_p(values) == pytest.approx(expected, abs=0.01)
    assert statistics.sign_flip_p(values[::-1] * 2**30) == statistics.sign_flip_p(values)


@pytest.mark.parametrize("size", [2, 5, 6, 40, 900])
def test_the_quick_interval_is_students(size):
    values = sample(size)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert statistics.quick_mean_interval(values) == pytest.approx(tuple(expected), abs=0.003)


@pytest.mark.parametrize("rounding", [0, 6])
def test_resampled_and_quick_intervals_agree_on_many_tasks(rounding):
    before = np.round(sample(600) + 6, rounding)
    after = np.round(before / 2 + sample(600, 2) / 3, rounding)
    assert statistics.mean_interval(after) == pytest.approx(statistics.quick_mean_interval(after), abs=0.005)
    quick = statistics.quick_ratio_interval(after, before)
    assert statistics.ratio_interval(after, before) == pytest.approx(quick, abs=0.001)


def test_one_task_has_no_interval():
    one = np.array([1.0])
    assert statistics.mean_interval(one) is statistics.ratio_interval(one, one) is None
    assert statistics.quick_mean_interval(one) is statistics.quick_ratio_interval(one, one) is None


def test_rank_correlation_is_spearmans_with_ties():
    one, other = np.round(sample(50)), np.round(sample(50) + sample(50, 2))
    assert statistics.rank_correlation(one, other) == pytest.approx(stats.spearmanr(one, other).statistic)
    assert statistics.rank_correlation(one, np.ones(50)) is None


def test_holm():
    assert statistics.holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_tasks_needed_and_detectable_gain_are_inverses():
    assert statistics.tasks_to_detect(0.11, 0.5) == 162
    assert statistics.detectable_gain(162, 0.5) == pytest.approx(0.11, abs=1e-4)
