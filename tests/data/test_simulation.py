import numpy as np
import pytest

from multimodal_dialogue import MixerConfig
from multimodal_dialogue.data.features import slot_of
from multimodal_dialogue.data.labelling import ActWord, find_spurts, label_meeting
from multimodal_dialogue.data.scenes import SimulatedScenes
from multimodal_dialogue.data.simulation import acoustics
from multimodal_dialogue.data.simulation.music import compose
from multimodal_dialogue.data.simulation.signals import rms
from multimodal_dialogue.data.window_examples import window_targets
from multimodal_dialogue.timeline import Event

CLEAN = acoustics.Conditions(0, 0, 0, 0, 0, 0)


@pytest.fixture(scope="module")
def meeting():
    """Every 10 s: A talks for 5 s, and B says "yeah" just after."""
    words = [ActWord(t + i / 4, t + (i + 1) / 4, "A", "word") for t in range(0, 200, 10) for i in range(20)]
    return label_meeting("m", find_spurts(words + [ActWord(t + 5.5, t + 6, "B", "yeah") for t in range(0, 200, 10)]))


def test_a_seed_fixes_the_scene(meeting, voices):
    scenes = SimulatedScenes(
        [meeting], voices, acoustics.Acoustics(voices[0].clips["speech"], acoustics.Conditions(*[1] * 6))
    )
    for seed in range(8):
        first, again, other = (scenes.scene([key], 4).audio for key in (seed, seed, seed + 99))
        assert (first.shape, first.dtype) == ((64000,), np.float32)
        assert np.abs(first).max() < 1
        assert np.array_equal(first, again)
        assert not np.array_equal(first, other)


def test_the_sound_is_where_the_labels_say(meeting, voices):
    scenes = SimulatedScenes([meeting], voices, acoustics.Acoustics([], CLEAN), {2: 1})
    contrasts = []
    for seed in range(12):
        scene = scenes.scene([seed], 20)
        frames, talk = scene.audio.reshape(-1, 320), scene.talk()
        quiet = rms(frames[talk["A"] + talk["B"] == 0]) + 1e-9
        contrasts.append([rms(frames[talk[person] > 0]) / quiet for person in "AB"])
        assert all(talk["B"][round(e.start * 50) + 1] for e in scene.events if 0 <= e.start < 19.9)
    assert (np.median(contrasts, axis=0) > 3).all()


@pytest.mark.parametrize("people", [0, 1])
def test_a_monologue_has_nothing_to_find(meeting, voices, people):
    scene = SimulatedScenes([meeting], voices, acoustics.Acoustics(), {people: 1}).scene([0], 20)
    assert (len(scene.talk()), scene.events) == (people, [])


def test_the_telephone_cuts_the_band():
    spectrum = np.abs(np.fft.rfft(acoustics.telephone(np.random.default_rng(0).standard_normal(16000, np.float32))))
    assert max(spectrum[:80].mean(), spectrum[4100:].mean()) < 0.05 * spectrum[500:3000].mean()


@pytest.mark.parametrize("seed", range(4))
def test_rooms_and_codecs_keep_the_time(sample_audio, seed):
    rng, clip = np.random.default_rng(seed), sample_audio[:80000]
    for changed in (acoustics.through_codec(clip, rng), acoustics.filtered(clip, acoustics.room_response(0.4, rng))):
        lag = np.fft.irfft(np.fft.rfft(changed) * np.fft.rfft(clip).conj()).argmax()
        assert min(lag, len(clip) - lag) < 160


def test_music_fills_its_length():
    assert [rms(compose(3, np.random.default_rng(seed))) for seed in range(10)] == pytest.approx([1] * 10, abs=1e-3)


def test_an_event_goes_to_its_speakers_slot_or_an_idle_one():
    talk = {"A": np.ones(200), "B": np.r_[np.zeros(100), np.ones(20), np.zeros(80)]}
    event = Event(2, 2.4, "verbal_listening", "B")
    assert slot_of(event, talk, np.stack([np.zeros(200), talk["A"], 0.3 * talk["B"]], 1)) == 2
    assert slot_of(event, talk, np.stack([talk["A"], np.zeros(200), np.zeros(200)], 1)) != 0


@pytest.mark.parametrize(
    ("label", "likely", "target", "weighed"),
    [
        ("competitive_interruption", False, [1, 0, 0], [1, 1, 1]),
        ("interruption", False, [0.5, 0.5, 0], [1, 1, 1]),
        ("unscored", True, [0.44, 0.44, 0], [1, 1, 0]),
        ("unscored", False, [0, 0, 0], [0, 0, 0]),
    ],
)
def test_targets(label, likely, target, weighed):
    event = {"label": label, "start": 2.55, "end": 3, "slot": 1, "likely": likely}
    made = window_targets([event], np.array([5, 5]), np.array([1, 0]), MixerConfig())
    assert made["frame_labels"][0, 25].tolist() == made["labels"][0].tolist() == pytest.approx(target)
    assert (made["frame_label_weights"][0, 25] > 0).tolist() == weighed
    assert not made["frame_labels"][1].any()
