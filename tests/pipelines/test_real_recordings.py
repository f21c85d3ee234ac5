"""Floors on real recordings, set a little below the model card's figures."""

import numpy as np
import pytest

from multimodal_dialogue.data.simulation.acoustics import echo_of
from multimodal_dialogue.formats.event_table import read_table
from multimodal_dialogue.media.audio import read_audio
from multimodal_dialogue.metrics import DialogueEventMetric


def test_meetings_beat_the_timing_rule(data, detect):
    paths = sorted((data / "meetings").glob("*.flac"))
    references = [read_table(path.with_suffix(".events.csv")) for path in paths]
    figures = DialogueEventMetric().compute(
        predictions=detect([{"media": p, "channels": "mixed"} for p in paths]), references=references
    )
    assert figures["interruption"]["f1"] > 0.55
    assert figures["verbal_listening"]["f1"] > 0.55
    assert figures["speaker"]["accuracy"] > 0.7


def test_next_to_nothing_in_noise(data, detect):
    assert sum(map(len, detect(sorted((data / "noise").glob("*/*.opus"))))) <= 2


@pytest.mark.parametrize("echo", [-200, -15])
def test_next_to_nothing_from_one_real_voice(data, detect, echo):
    audio = read_audio(data / "calls/sales_call.mp3")
    turns = [line.split(",") for line in (data / "calls/sales_call.turns.csv").read_text().split()[1:]]
    own = [audio[int(float(a) * 16000) : int(float(b) * 16000)] for who, a, b in turns if who == "B"]
    alone = np.concatenate(own)
    assert len(detect({"raw": alone + echo_of(alone, 0.3, echo), "sampling_rate": 16000})) <= 2


def test_one_overlapped_word_is_no_evidence_of_an_echo(data, detect):
    found = detect(data / "meetings/ES2002a_01046.54_headsets.flac")
    assert [(e["label"], e["speaker"]) for e in found] == [("verbal_listening", "CHANNEL_1")]
    assert found.people["CHANNEL_2"]["talk_time"] > 6.5


def test_a_long_call_has_two_speakers(data, detect):
    people = detect(data / "calls/sales_call.mp3").people
    assert [round(person["talk_time"], -2) for person in people.values()] == [400, 100]
