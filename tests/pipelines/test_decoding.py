import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from multimodal_dialogue import MixerConfig
from multimodal_dialogue.data.window_examples import window_targets
from multimodal_dialogue.pipelines.decoding import Calibration, decode_onsets
from multimodal_dialogue.pipelines.scoring import NEVER, Scores

CONFIG = MixerConfig()


def scores_of(talk, onsets=None):
    activity = np.zeros((1000, 3), np.float32)
    for slot, start, end, level in talk:
        activity[round(start * 50) : round(end * 50), slot] = level
    return Scores(activity, np.full((200, 3, 3), NEVER) if onsets is None else onsets, 10, np.zeros((20, 3, 3)))


def decode(scores, **fit):
    return list(decode_onsets(scores, CONFIG, dict.fromkeys(CONFIG.families, Calibration(**fit)), 20))


def test_an_event_lasts_through_short_pauses():
    scores = scores_of([(0, 0, 6, 1), (1, 5.05, 7, 1), (1, 7.3, 9, 1), (1, 9.6, 12, 1)])
    scores.onsets[50, 1] = np.log([1, 3, 2])
    (event,) = decode(scores)
    assert (event["label"], event["score"], event["type_score"]) == ("cooperative_interruption", 0.8, 0.75)
    assert [event["start"], event["end"], event["overlap"]] == pytest.approx([5.05, 9, 0.95], abs=0.02)


def test_calibration_comes_before_the_threshold():
    scores = scores_of([(0, 0, 9, 1), (1, 5, 5.4, 0.3)])
    scores.onsets[50, 1, 2] = 1
    assert decode(scores, slope=2, intercept=-2, threshold=0.5)[0]["score"] == 0.5
    assert decode(scores, slope=2, intercept=-2, threshold=0.51) == []


def test_no_event_for_a_slot_that_is_silent():
    scores = scores_of([(0, 0, 9, 1)])
    scores.onsets[50, 1, 2] = 9
    assert decode(scores) == []


@given(st.floats(1, 18), st.sampled_from(CONFIG.labels), st.integers(0, 2))
def test_training_targets_decode_to_their_event(start, label, slot):
    event = {"label": label, "start": start, "end": start + 1, "slot": slot, "likely": False}
    ends = np.array([5, 10, 15, 20])
    targets = [window_targets([event], ends, np.full(4, s), CONFIG)["frame_labels"].reshape(200, 3) for s in range(3)]
    onsets = special.logit(np.stack(targets, axis=1).clip(1e-6, 0.99))
    (found,) = decode(scores_of([(slot, start, start + 1, 1)], onsets))
    assert (found["label"], found["start"]) == (label, pytest.approx(start, abs=0.06))


@pytest.mark.parametrize(("level", "count"), [(0.4, 1), (0.9, 2)])
def test_a_faint_voice_in_two_slots_is_one_event(level, count):
    scores = scores_of([(0, 0, 9, 1), (1, 5, 5.4, level), (2, 5.1, 5.5, level)])
    scores.onsets[50, 1, 2], scores.onsets[51, 2, 2] = 1, 2
    assert len(decode(scores)) == count


def test_overlap_elsewhere_makes_an_event_likelier():
    def score(*more):
        scores = scores_of([(0, 0, 20, 1), (1, 5, 5.4, 0.7), *more])
        scores.onsets[50, 1, 2] = 3
        return decode(scores, liveliness_slope=0.5, threshold=0)[0]["score"]

    assert score((2, 12, 14, 1)) > score((2, 5.4, 5.9, 1)) == score()
