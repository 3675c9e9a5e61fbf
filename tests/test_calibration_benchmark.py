"""The generator of studies knows its own truth, and its report can show a fault."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from benchmarks import calibration
from benchmarks.calibration_questions import QUESTIONS, SUMS
from benchmarks.calibration_studies import FACTORS, RESPONSES, draw_levels


def test_a_seed_gives_the_same_study_again():
    one, again, other = (calibration.draw_study(seed, rows=60) for seed in (3, 3, 4))
    pd.testing.assert_frame_equal(one.X, again.X)
    assert np.array_equal(one.y, again.y) and not np.array_equal(one.y, other.y)


def test_every_level_occurs_and_can_be_fixed():
    drawn = pd.DataFrame(draw_levels(seed, list(QUESTIONS), {}) for seed in range(600))
    for name, levels in (FACTORS | {"response": RESPONSES, "question": QUESTIONS}).items():
        assert set(drawn[name]) == set(levels)
        for level in levels:
            assert draw_levels(0, list(QUESTIONS), {name: level})[name] == level
    with pytest.raises(ValueError, match="no serial='weeks'"):
        calibration.draw_study(0, serial="weeks")


@pytest.mark.parametrize("name", [k for k, r in RESPONSES.items() if r.questions is None])
def test_each_response_has_the_mean_that_it_states(name):
    rng, response, n = np.random.default_rng(0), RESPONSES[name], 10_000
    X = pd.DataFrame({"a": rng.choice([-1.0, 1.0], n), "years": 1.0})
    y = response.draw(rng, np.full(n, 0.7), rng.random(n), X)
    assert abs(y.mean() - response.mean(np.array(0.7))) < 4 * y.std() / np.sqrt(n)


def test_the_true_contrast_is_what_least_squares_finds_from_the_true_terms():
    plain = dict.fromkeys(["groups", "serial", "missing", "weights"], "none")
    design = {"treatment": "binary", "confounding": "products", "effect": "constant"}
    study = calibration.draw_study(1, rows=400, **plain | design)
    X = study.X
    terms = np.column_stack([X["t"], X["z"] * X["w"], X["a"], X["b"] ** 2, np.ones(400)])
    assert_allclose(np.linalg.lstsq(terms, study.eta)[0][0], SUMS["contrast"](study).truth(study))


def test_the_report_finds_a_pair_of_levels_that_fails():
    table = pd.DataFrame(draw_levels(seed, list(QUESTIONS), {}) for seed in range(600))
    is_bad = (table["overlap"] == "poor") & (table["treatment"] == "binary")
    estimate = 10.0 * is_bad
    table = table.assign(
        covered=~is_bad, truth=0.0, estimate=estimate, low=estimate - 1, high=estimate + 1
    )
    worst = calibration.worst_pairs(table, 30).iloc[0].tolist()
    assert worst == ["treatment: binary", "overlap: poor", is_bad.sum(), 0]
    assert calibration.figures(table)["far_misses"] == is_bad.mean()
    assert calibration.by_level(table).loc[("overlap", "good"), "coverage"] == 1


def test_the_command_fixes_levels_and_stores_its_rows(tmp_path, capsys):
    path = tmp_path / "run.csv"
    calibration.main(["rows=60", "serial=none", "--studies", "3", "--store", str(path)])
    stored = pd.read_csv(path)
    assert stored["seed"].tolist() == [0, 1, 2] and set(stored["rows"]) == {60}
    assert "coverage" in capsys.readouterr().out
