import numpy as np
import pytest

from multimodal_dialogue.data.simulation.acoustics import echo_of
from multimodal_dialogue.data.simulation.signals import rms
from multimodal_dialogue.media.echo import cancel_echo, with_context


def cleaned(samples):
    return np.concatenate([cancel_echo(sound)[-size:] for sound, size in with_context(np.array_split(samples, 7))])


@pytest.mark.parametrize("delay", [0.1, 0.27, 0.5])
def test_most_of_an_echo_is_removed(sample_audio, delay):
    echo = echo_of(sample_audio, delay, -15)
    assert rms(cleaned(sample_audio + echo) - sample_audio) < 0.4 * rms(echo)


def test_speech_without_echo_is_left_alone(sample_audio):
    assert rms(cleaned(sample_audio) - sample_audio) < 0.02 * rms(sample_audio)


@pytest.mark.parametrize("samples", [np.zeros(50000), np.ones(50000), np.sin(np.arange(90000) / 5), np.ones(3)])
def test_degenerate_sound_stays_finite(samples):
    result = cleaned(samples.astype(np.float32))
    assert result.shape == samples.shape
    assert np.abs(result).max() < 4
