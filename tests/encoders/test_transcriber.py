import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from multimodal_dialogue import InputError
from multimodal_dialogue.data.simulation.music import compose
from multimodal_dialogue.encoders.transcriber import Transcriber
from multimodal_dialogue.encoders.whisper_decoding import without_loop
from multimodal_dialogue.media.audio import SAMPLE_RATE, in_blocks


@pytest.fixture(scope="module")
def transcriber(detect):
    return Transcriber(**detect.processor.speech_encoder, segment=detect.processor.encoders.segment)


def test_each_clip_of_a_batch_gets_its_words_times_and_language(transcriber, sample_audio):
    opening = sample_audio[: 5 * SAMPLE_RATE]
    late = np.r_[np.zeros(12 * SAMPLE_RATE, np.float32), opening / 300]
    first, nothing, second = transcriber.transcribe([opening, opening[:0], late])
    assert (nothing.utterances, nothing.language) == ([], None)
    for result, start in ((first, 0.5), (second, 12.5)):
        assert result.language == "en"
        assert "feedback from the first round" in " ".join(utterance.text for utterance in result.utterances)
        assert result.utterances[0].start == pytest.approx(start, abs=0.6)


def test_silence_noise_and_music_hold_no_words(transcriber):
    rng = np.random.default_rng(0)
    clips = [np.zeros(10 * SAMPLE_RATE), rng.normal(0, 0.1, 10 * SAMPLE_RATE), compose(10, rng), compose(10, rng)]
    assert [result.utterances for result in transcriber.transcribe(clips)] == [[]] * 4


def test_a_stream_is_cut_into_clips_without_losing_words(transcriber, sample_audio):
    said = [u for result in transcriber.stream(in_blocks([sample_audio], 7001)) for u in result.utterances]
    text = " ".join(utterance.text for utterance in said).lower()
    assert all(words in text for words in ("feedback", "battery", "different shape", "friday", "this afternoon"))
    assert [utterance.start for utterance in said] == sorted(utterance.start for utterance in said)
    assert said[-1].end == pytest.approx(len(sample_audio) / SAMPLE_RATE, abs=2)


def test_an_unknown_language_is_refused(transcriber, sample_audio):
    with pytest.raises(InputError, match="'english'"):
        transcriber.transcribe([sample_audio[:SAMPLE_RATE]], language="english")


@given(st.lists(st.integers(0, 999), min_size=3, max_size=20, unique=True))
def test_a_loop_is_cut_back_and_mere_repetition_is_not(phrase):
    assert without_loop([-1, *phrase * 4]) == [-1, *phrase]
    assert without_loop(phrase * 3) == phrase * 3
    assert without_loop(phrase[:1] * 6) == phrase[:1] * 6
