import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from riskglass.data.schema import Variable
from riskglass.model.explain.bedside import dial, trials
from riskglass.model.reference import Box, Reference

NUMBER = Variable(name="x", kind="numeric")


def dial_of(*ranges, target=1, extremes=True):
    boxes = [ends and Box(low=ends[0], q1=ends[0], median=ends[0], q3=ends[1], high=ends[1]) for ends in ranges]
    reference = Reference(groups=tuple("abcd"[: len(ranges)]), extremes=extremes, boxes={"x": tuple(boxes)})
    return dial(reference, NUMBER, target)


def test_the_glaucoma_papers_gauge():
    gauge = dial_of((64, 170), (0, 155))
    assert gauge.zones == ((0, 64, "target"), (64, 155, "both"), (155, 170, "others"))
    assert gauge.position(86) == pytest.approx(86 / 170)


def test_ranges_that_do_not_meet_leave_a_neutral_gap():
    assert [zone.side for zone in dial_of((0, 20), (30, 50)).zones] == ["others", "neither", "target"]


def test_one_class_can_hold_both_ends():
    assert [zone.side for zone in dial_of((20, 30), (0, 50)).zones] == ["target", "both", "target"]


def test_a_grade_that_every_control_has_is_in_both_ranges():
    assert dial_of((0, 0), (0, 3)).zones == ((-0.5, 0.5, "both"), (0.5, 3.5, "target"))


def test_a_value_off_the_dial_is_pinned_and_flagged():
    gauge = dial_of((64, 170), (0, 155))
    assert [(gauge.position(value), gauge.is_off(value)) for value in (-5, 170, 600)] == [(0, 1), (1, 0), (1, 1)]
    assert np.isnan(gauge.position(np.nan))
    assert not gauge.is_off(np.nan)


def test_groups_too_small_to_describe_have_no_dial():
    assert dial_of(None, None) is None


def test_a_category_has_a_zone_for_each_level():
    reference = Reference(groups=("a", "b"), shares={"x": ((0.5, 0.5, 0), (0, 0.5, 0.5))})
    gauge = dial(reference, Variable(name="x", kind="ordinal", levels=("low", "mid", "high")), 1)
    assert [zone.side for zone in gauge.zones] == ["others", "both", "target"]
    assert gauge.typical == [0.5, 1.5]


@given(st.lists(st.lists(st.integers(-999, 999), min_size=2, max_size=2).map(sorted), min_size=2, max_size=4))
def test_zones_tile_the_dial_and_hold_each_median(ranges):
    gauge = dial_of(*[(low / 10, high / 10) for low, high in ranges], extremes=False)
    assert all(zone.low < zone.high for zone in gauge.zones)
    assert [zone.low for zone in gauge.zones[1:]] == [zone.high for zone in gauge.zones[:-1]]
    middle = sum(ranges[1]) / 20
    assert {"target", "both"} & {zone.side for zone in gauge.zones if zone.low <= middle <= zone.high}


@pytest.mark.parametrize(("own", "ends"), [(50.5, (40, 70)), (95, (40, 95)), (600, (40, 70)), (np.nan, (40, 70))])
def test_a_what_if_curve_goes_on_to_a_value_that_the_model_can_vouch_for(own, ends):
    box = Box(low=40, q1=50, median=55, q3=60, high=70)
    reference = Reference(groups=("a", "b"), boxes={"x": (box, box)})
    values = trials(Variable(name="x", kind="numeric", low=10, high=100), reference).around(own)
    assert (values[0], values[-1]) == ends
    assert (own in values) == (own <= 100)
    assert np.diff(values).max() < 3.2


def test_a_grade_is_tried_at_whole_numbers_alone():
    box = Box(low=0, q1=0, median=1, q3=2, high=3)
    reference = Reference(groups=("a", "b"), boxes={"x": (box, box)})
    assert trials(Variable(name="x", kind="numeric", low=0, high=6), reference).around(5).tolist() == [0, 1, 2, 3, 4, 5]
