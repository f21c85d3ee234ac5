import socket
from fractions import Fraction
from types import SimpleNamespace

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from multimodal_dialogue import InputError
from multimodal_dialogue.media.audio import AudioReader, in_blocks, read_audio
from multimodal_dialogue.media.clock import on_clock


def beep(rate, at=1.5, duration=3.0):
    time = np.arange(round(duration * rate)) / rate
    return (0.5 * np.sin(2 * np.pi * 440 * time) * ((time >= at) & (time < at + 0.2))).astype(np.float32)


def onsets(samples):
    loud = np.flatnonzero(np.abs(samples) > 0.3 * np.abs(samples).max())
    return (loud[np.diff(loud, prepend=-9999) > 1600] / 16000).tolist()


def write(path, codec, rate, pieces, layout="mono", container=None, video=False):
    """Encode `(start in seconds, samples by channel)` pieces."""
    with av.open(path, "w", format=container) as output:
        sound = output.add_stream(codec, rate=rate, layout=layout)
        if video:
            picture = output.add_stream("mpeg4", rate=5, width=32, height=32)
            for index in range(20):
                frame = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))
                frame.pts = index
                output.mux(picture.encode(frame))
            output.mux(picture.encode(None))
        for start, samples in pieces:
            for offset in range(0, np.shape(samples)[-1], 960):
                part = np.ascontiguousarray(np.atleast_2d(samples)[:, offset : offset + 960])
                frame = av.AudioFrame.from_ndarray(part, "fltp", layout)
                frame.sample_rate, frame.time_base, frame.pts = rate, Fraction(1, rate), round(start * rate) + offset
                output.mux(sound.encode(frame))
        output.mux(sound.encode(None))
    return path


@pytest.mark.parametrize(
    ("name", "codec", "rate"),
    [
        ("a.wav", "pcm_mulaw", 8000),
        ("a.wav", "pcm_f32le", 96000),
        ("a.wav", "pcm_u8", 11025),
        ("a.flac", "flac", 22050),
        ("a.mp3", "libmp3lame", 44100),
        ("a.m4a", "aac", 48000),
        ("a.ogg", "libopus", 48000),
        ("a.webm", "libopus", 48000),
        ("a.aiff", "pcm_s16be", 32000),
    ],
)
def test_containers_and_rates_keep_the_time(tmp_path, name, codec, rate):
    samples = read_audio(write(tmp_path / name, codec, rate, [(0, beep(rate))]))
    assert onsets(samples) == pytest.approx([1.5], abs=0.02)
    assert len(samples) / 16000 == pytest.approx(3, abs=0.06)


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "aac"), ("a.mkv", "flac"), ("a.ts", "mp2")])
def test_sound_that_starts_after_the_picture(tmp_path, name, codec):
    path = write(tmp_path / name, codec, 48000, [(1, beep(48000))], video=True)
    assert onsets(read_audio(path)) == pytest.approx([2.5], abs=0.03)


def test_one_corrupt_time_stamp_shifts_nothing():
    frames = [SimpleNamespace(time=index / 50, samples=320, sample_rate=16000) for index in range(300)]
    frames[40].time += 11
    frames[200].time -= 0.5
    assert list(on_clock(frames, 0)) == [(0, frame) for frame in frames]


def test_a_gap_in_the_packets_is_silence(tmp_path, caplog):
    path = write(tmp_path / "a.mka", "pcm_s16le", 48000, [(0, beep(48000)), (15, beep(48000))])
    assert onsets(read_audio(path)) == pytest.approx([1.5, 16.5], abs=0.01)
    assert "no sound for 12 s" in caplog.text


def test_a_rate_that_changes_midway(tmp_path):
    parts = [write(tmp_path / f"{rate}.aac", "aac", rate, [(0, beep(rate))]).read_bytes() for rate in (48000, 32000)]
    (tmp_path / "joined.aac").write_bytes(b"".join(parts))
    assert onsets(read_audio(tmp_path / "joined.aac")) == pytest.approx([1.5, 4.5], abs=0.12)


def test_a_wrong_extension_and_a_name_like_a_protocol(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "a.flac", "flac", 16000, [(0, beep(16000))]).rename("pipe:0 ü.MP3")
    assert onsets(read_audio("pipe:0 ü.MP3")) == pytest.approx([1.5], abs=0.01)


@pytest.mark.parametrize(
    ("layout", "gains"), [("stereo", [1, -1]), ("stereo", [0, 1]), ("5.1", [0, 0, 1, 0, 0, 0]), ("7.1", [1] * 8)]
)
def test_no_channel_cancels_another(tmp_path, layout, gains):
    channels = np.outer(gains, beep(16000)).astype(np.float32)
    samples = read_audio(write(tmp_path / "a.wav", "pcm_s16le", 16000, [(0, channels)], layout))
    assert np.abs(samples).max() > 0.08
    assert onsets(samples) == pytest.approx([1.5], abs=0.01)


def test_a_file_cut_short_keeps_what_decodes(tmp_path):
    noisy = beep(16000, duration=20) + np.random.default_rng(0).normal(0, 0.01, 320000).astype(np.float32)
    path = write(tmp_path / "a.flac", "flac", 16000, [(0, noisy)])
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    samples = read_audio(path)
    assert len(samples) / 16000 == pytest.approx(10, abs=1)
    assert onsets(samples) == pytest.approx([1.5], abs=0.01)


@pytest.mark.parametrize(
    "form",
    [
        lambda x: x.astype(np.float64),
        lambda x: x.tolist(),
        lambda x: np.stack([x, x]),
        lambda x: np.stack([x, -x], axis=1),
        lambda x: (x * 32767).astype(np.int16),
        lambda x: (x * 127 + 128).astype(np.uint8),
    ],
)
def test_arrays(form):
    samples = read_audio({"raw": form(beep(44100)), "sampling_rate": 44100})
    assert len(samples) == 48000
    assert np.abs(samples).max() == pytest.approx(0.5, abs=0.02)
    assert onsets(samples) == pytest.approx([1.5], abs=0.01)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ({"raw": np.zeros(9)}, "sampling_rate"),
        ({"raw": np.zeros(9), "sampling_rate": 16}, "sampling_rate"),
        ({"raw": np.full(9000, np.nan), "sampling_rate": 16000}, "NaN"),
        ({"raw": np.zeros((2, 2, 2)), "sampling_rate": 16000}, "by frame and channel"),
        ({"raw": "call.wav", "sampling_rate": 16000}, "numbers"),
        ({"raw": np.broadcast_to(np.int8(0), 25 * 3600 * 8000), "sampling_rate": 8000}, "24 hours"),
    ],
)
def test_bad_arrays(source, cause):
    with pytest.raises(InputError, match=cause):
        next(iter(AudioReader(source)))


def test_a_playlist_opens_nothing_else(tmp_path):
    write(tmp_path / "other.wav", "pcm_s16le", 16000, [(0, beep(16000))])
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        playlists = {
            "a.m3u8": f"#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n{url}\n#EXT-X-ENDLIST\n",
            "a.ffconcat": "ffconcat version 1.0\nfile other.wav\n",
        }
        for name, text in playlists.items():
            (tmp_path / name).write_text(text)
            with pytest.raises(InputError, match=name):
                read_audio(tmp_path / name)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@given(st.lists(st.integers(0, 30)), st.integers(1, 12))
def test_blocks_keep_every_sample(sizes, size):
    whole = np.arange(sum(sizes))
    blocks = list(in_blocks(np.split(whole, np.cumsum(sizes, dtype=int)), size))
    assert [value for block in blocks for value in block] == whole.tolist()
    assert all(len(block) == size for block in blocks[:-1])
    assert all(0 < len(block) <= size for block in blocks)
