from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from multimodal_dialogue import InputError, TNvEProcessor
from multimodal_dialogue.media.audio import SAMPLE_RATE, in_blocks
from multimodal_dialogue.media.shots import find_cuts, shot_pictures, shot_sounds
from multimodal_dialogue.media.video import VideoReader
from multimodal_dialogue.models.tnve.conversation import Conversation
from multimodal_dialogue.models.tnve.passages import divide, merge_shortest, words_of
from multimodal_dialogue.timeline import Span, Utterance

times = st.integers(0, 6000).map(lambda tenths: tenths / 10)
spans = st.tuples(times, times).map(lambda pair: Span(*sorted(pair)))
SAID = [{"speaker": "A", "start": 0.2, "end": 1.8, "text": "One two."}, {"start": 5.5, "end": 6.5, "text": "Three."}]


@given(st.lists(spans, max_size=30), st.lists(times, max_size=60), st.lists(spans, max_size=2), st.integers(1, 15))
def test_shots_tile_the_recording_and_keep_every_word_once(said, cuts, exclude, most):
    utterances = [Utterance(s.start, s.end, str(i % 2), f"a{i} b{i}.") for i, s in enumerate(sorted(said))]
    words = words_of(utterances, exclude)
    passages = divide(words, sorted(cuts), Span(0, 600), most, 120, exclude)
    shots = [shot for passage in passages for shot in passage]
    assert (shots[0].start, shots[-1].end) == (0, 600)
    assert all(before.start < before.end == after.start for before, after in pairwise(shots))
    assert all(len(passage) <= most and 60 <= passage[-1].end - passage[0].start <= 180 for passage in passages)
    assert sorted(word for shot in shots for word in shot.text.split()) == sorted(word.text for word in words)


def test_the_shortest_neighbours_are_merged():
    assert merge_shortest([0, 10, 11, 12, 30, 33], 3) == [0, 12, 30, 33]


@given(st.lists(st.integers(0, 5000), min_size=2, max_size=9), st.integers(1, 3000))
def test_a_shot_gets_its_own_samples(edges, size):
    sound, edges = np.arange(4000, dtype=np.float32), sorted(edges)
    wanted = list(zip(edges[::2], edges[1::2], strict=False))
    shots = [Span(first / SAMPLE_RATE, stop / SAMPLE_RATE) for first, stop in wanted]
    found = shot_sounds(in_blocks([sound], size), shots)
    assert [part.tolist() for part in found] == [sound[first:stop].tolist() for first, stop in wanted]


def test_cuts_and_pictures_of_a_made_video(make_video, tmp_path):
    video = make_video(tmp_path / "three.mp4", [2, 3, 2])
    assert find_cuts(VideoReader(video)) == pytest.approx([2, 5])
    shots = [[Span(0, 1)], [Span(1, 1.5), Span(3, 3.5)], [], [Span(9, 10)]]
    first, mixed, excluded, late = shot_pictures(VideoReader(video), shots, 2)
    assert np.abs(first[0].astype(int) - mixed[0]).mean() < 5 < np.abs(first[0].astype(int) - mixed[1]).mean()
    assert excluded == late == []


def test_the_callers_shots_in_seconds_or_as_transnet_writes_them(make_video, tmp_path):
    video, listed = make_video(tmp_path / "one.mp4", [7]), tmp_path / "one.mp4.scenes.txt"
    listed.write_text("0 29\n30 49\n50 69\n")

    def shots(given):
        conversation = Conversation.from_input({"media": video, "transcript": SAID, "shots": given})
        return [(shot.start, shot.text) for shot in TNvEProcessor().divide(conversation)[0]]

    assert shots(listed) == shots([(0, 3), (3, 5), (5, 7)]) == [(0, "One two."), (3, ""), (5, "Three.")]
    assert shots(None) == [(0, "One two."), (5.5, "Three.")]  # with no cut, it is split at the pause
    with pytest.raises(InputError, match="give them in seconds"):
        shots(np.array([[0, 29], [30, 49], [50, 69]]))
