"""What a failure says."""

import pytest

from tests.tuning.results.result_samples import (
    ROWS,
    block,
    failing,
    only,
    run,
)
from tollint.rules.model import Tolerance
from tollint.tuning.results.model import Element, Errors, FailedOutput, Failure

pytestmark = pytest.mark.usefixtures("project")

OUTPUT = FailedOutput("Add_0::Z", "half", Tolerance(0.001, 0.01))


def failure_of(*messages):
    return only(run(failing("S.bad", *messages))).failures["S.bad"]


def test_a_block_gives_its_worst_elements():
    elements = (Element(0.5, 0.2), Element(1, 0.4), Element(4, 0.5))
    assert failure_of(block()) == Failure(1, {}, {OUTPUT: Errors(elements, 0.1, 0.04)})


def test_nothing_is_unlisted_if_every_mismatch_is_printed():
    errors = failure_of(block([("-1.5e+00", "2.5e-03")], 1)).comparisons[OUTPUT]
    assert errors == Errors((Element(1.5, 0.0025),), 0, 0.005)


@pytest.mark.parametrize(
    ("message", "symptom"),
    [
        (block([], 0), "nan"),
        (block([(1, "inf")], 1), "nan"),
        (block().replace("impl=7", "impl=-nan(ind)", 1), "nan"),
        (block() + "    Non-finite:     2 elements\n", "nan"),
        (block(tolerance="relative RMS <= 0.01"), "rms"),
        (block([]), "no-numbers"),
        (block(ROWS[1:]), "no-numbers"),
        (block([(1, "0,5")], 1), "no-numbers"),
        (block([(1, "1e999")], 1), "no-numbers"),
        (block(tolerance="some"), "no-numbers"),
        ("Expected: true\nMismatch found in tensor 2", "no-numbers"),
        ("Failed\nEngine failed on bundle b", "engine-error"),
        ("Failed\nUnverifiable: no reference", "unverifiable"),
        ("Failed\nCLAIM_BROKEN for b", "broken-claim"),
        ("Expected: 1 == 2", "other"),
    ],
)
def test_a_symptom_shows_alone_and_beside_a_measurable_block(message, symptom):
    assert list(failure_of(message).symptoms) == [symptom]
    both = failure_of(block(tensor="W"), message)
    assert list(both.symptoms) == [symptom]
    assert both.comparisons[OUTPUT._replace(tensor="W")].unlisted == 0.1


def test_noise_after_a_block_is_no_symptom():
    assert failure_of(block() + "[solver] the limit is inf\n").symptoms == {}


def test_a_symptom_keeps_200_characters_of_its_line():
    assert failure_of("Failed\n" + "é" * 500).symptoms == {"other": "é" * 200}


def test_the_worst_of_several_runs_is_kept():
    runs = only(run(failing("S.bad")) + run(failing("S.bad", block([(0.25, 0.45)], 1))))
    errors = Errors((Element(0.25, 0.45), Element(4, 0.5)), 0.1, 0.04)
    assert (runs.count, runs.failures) == (2, {"S.bad": Failure(2, {}, {OUTPUT: errors})})


def test_many_elements_give_way_to_fewer_that_are_as_bad():
    rows = [(size, size * size) for size in range(1, 200)]
    elements = failure_of(*(block([row], 1) for row in rows)).comparisons[OUTPUT].elements
    assert len(elements) == 50
    assert all(any(kept.ref <= ref and kept.diff >= diff for kept in elements) for ref, diff in rows)
