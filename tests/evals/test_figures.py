import pytest

from evals.quality.figures import average, grouped_share, share, wilson


def test_wilson_matches_the_textbook():
    figure = wilson(8, 10)
    assert (figure.low, figure.high) == pytest.approx((0.4902, 0.9433), abs=1e-4)


def test_no_cases_make_no_figure():
    assert [str(f([])) for f in (share, average, grouped_share)] == ["-"] * 3


def test_the_bootstrap_is_repeatable_and_near_the_normal_interval():
    figure = average(range(100))
    assert figure == average(range(100))
    assert (figure.low, figure.high) == pytest.approx((43.8, 55.2), abs=0.6)


def test_outcomes_of_one_unit_are_not_taken_for_independent():
    assert grouped_share([(50, 50), (0, 50)] * 2).low < wilson(100, 200).low - 0.2


def test_a_perfect_score_on_few_units_stays_uncertain():
    assert grouped_share([(9, 9)] * 3) == wilson(3, 3)
