"""A clip saved in every untidy way keeps at least three in four of its confident events within 0.3 s."""

import io
from fractions import Fraction

import av
import numpy as np
import pytest
import soxr
from av.stream import Disposition

from multimodal_dialogue import InputError
from multimodal_dialogue.data.simulation.music import compose
from multimodal_dialogue.media.audio import AudioReader, read_audio
from multimodal_dialogue.media.video import VideoReader
from multimodal_dialogue.timeline import family_of

RATE = 16_000
CONFIDENT = 0.6


class Pipe:
    """Like a browser's recorder, it cannot go back to write the duration."""

    def __init__(self):
        self.data = b""

    def write(self, data):
        self.data += data
        return len(data)


def encoded(form, codec, *streams, rate=RATE, layout="mono", picture=None, start=0.0, hole=(0, 0), target=None):
    """A file's bytes, with an audio stream for each array of samples at `RATE`."""
    with av.open(target := target or io.BytesIO(), "w", format=form) as output:
        tracks = [output.add_stream(codec, rate=rate, layout=layout) for _ in streams]
        if picture:
            picture(output, start + np.shape(streams[0])[-1] / RATE)
        for track, samples in zip(tracks, streams, strict=True):
            samples = np.atleast_2d(soxr.resample(np.float32(samples).T, RATE, rate).T)
            for at in range(0, samples.shape[1], rate):
                frame = av.AudioFrame.from_ndarray(samples[:, at : at + rate].copy(), "fltp", layout)
                frame.sample_rate, frame.time_base, frame.pts = rate, Fraction(1, rate), round(start * rate) + at
                output.mux([p for p in track.encode(frame) if not hole[0] < p.pts * p.time_base < hole[1]])
            output.mux(track.encode(None))
    return target.data if isinstance(target, Pipe) else target.getvalue()


def film(steps=(1.0,), rotation=0, codec="mpeg4", cover=False):
    """Adds a grey picture whose frames last `steps` seconds in turn."""

    def add(output, duration):
        track = output.add_stream(codec, rate=10, width=64, height=48, pix_fmt="yuvj420p" if cover else "yuv420p")
        if rotation:
            track.set_display_rotation(rotation)
        if cover:
            track.disposition = Disposition.attached_pic
        times = np.cumsum([0, *steps * round(duration)])
        for time in times[:1] if cover else times[times < duration]:
            frame = av.VideoFrame.from_ndarray(np.full((48, 64, 3), 128, np.uint8))
            frame.pts = round(10 * time)
            output.mux(track.encode(frame))
        output.mux(track.encode(None))

    return add


def damaged(data):
    at = len(data) // 10
    return data[:at] + np.random.default_rng(0).bytes(len(data) // 30) + data[at + len(data) // 30 :]


def wav(samples, **options):
    return encoded("wav", options.pop("codec", "pcm_s16le"), samples, **options)


def two_rates(x):
    half = len(x) // 2
    return encoded("adts", "aac", x[:half], rate=32_000) + encoded("adts", "aac", x[half:], rate=22_050)


# The file's name says what is untidy; a number is by how many seconds the talk is delayed.
CASES = {
    "index at the end.mp4": (0, lambda x: encoded("mp4", "aac", x)),
    "no duration.webm": (0, lambda x: encoded("webm", "libopus", x, rate=48_000, target=Pipe())),
    "really flac.MP3": (0, lambda x: encoded("flac", "flac", x)),
    "late sound.mp4": (2.5, lambda x: encoded("mp4", "aac", x, start=2.5, picture=film())),
    "lost packets.mka": (0, lambda x: encoded("matroska", "aac", x, hole=(2, 3.5))),
    "two rates.aac": (0, two_rates),
    "variable frame rate.mp4": (0, lambda x: encoded("mp4", "aac", x, picture=film((0.1, 0.7, 2.0)))),
    "rotated.mov": (0, lambda x: encoded("mov", "aac", x, picture=film(rotation=90))),
    "cover art.mp3": (0, lambda x: encoded("mp3", "libmp3lame", x, picture=film(codec="mjpeg", cover=True))),
    "silent first stream.mkv": (0, lambda x: encoded("matroska", "flac", 0 * x, x)),
    "5.1.wav": (0, lambda x: wav(np.outer([0.3, 0.3, 1, 0, 0.1, 0.1], x), layout="5.1")),
    "opposite phase.wav": (0, lambda x: wav([x, -x], layout="stereo")),
    "dead channel.wav": (0, lambda x: wav([0 * x, x], layout="stereo")),
    "telephone.wav": (0, lambda x: wav(x, codec="pcm_mulaw", rate=8000)),
    "96 kHz float.wav": (0, lambda x: wav(x, codec="pcm_f32le", rate=96_000)),
    "very quiet.wav": (0, lambda x: wav(x * 0.01)),
    "clipped.wav": (0, lambda x: wav(np.clip(x * 4, -1, 1))),
    "silence first.wav": (63.7, lambda x: wav(np.r_[np.zeros(round(63.7 * RATE)), x])),
    "music first.wav": (31.3, lambda x: wav(np.r_[x.std() * music(31.3), x])),
    "cut short.mp3": (0, lambda x: (data := encoded("mp3", "libmp3lame", np.r_[x, x]))[: len(data) // 2]),
    "cut short.wav": (0, lambda x: (data := wav(np.r_[x, x]))[: len(data) // 2]),
    "damaged.mp3": (0, lambda x: damaged(encoded("mp3", "libmp3lame", x))),
    "damaged.m4a": (0, lambda x: damaged(encoded("mp4", "aac", x))),
}


def music(seconds):
    samples = compose(seconds, np.random.default_rng(0))
    return samples / samples.std()


@pytest.fixture(scope="module")
def clip(root, sample, detect):
    """A minute of a real meeting where the real recordings are at hand, and otherwise the synthetic sample."""
    real = root.parent / "shared" / "data" / "meetings" / "ES2002a_00120.00_mixgaps.flac"
    samples = read_audio(real)[530 * RATE : 590 * RATE] if real.exists() else read_audio(sample)
    samples /= 1.2 * np.abs(samples).max()
    confident = [event for event in detect({"raw": samples, "sampling_rate": RATE}) if event["score"] >= CONFIDENT]
    assert len(confident) >= 4
    return samples, confident


@pytest.mark.parametrize("name", CASES)
def test_events_stay_in_place(tmp_path, detect, clip, caplog, name):
    (samples, confident), (delay, make) = clip, CASES[name]
    (tmp_path / name).write_bytes(make(samples))
    found = [(family_of(event["label"]), event["start"] - delay) for event in detect(tmp_path / name)]
    kept = [any(family_of(e["label"]) == kind and abs(e["start"] - at) <= 0.3 for kind, at in found) for e in confident]
    assert np.mean(kept) >= 0.75
    assert ("has no sound for" in caplog.text) == name.startswith(("lost", "cut", "damaged"))


def test_smiles_stay_in_place_in_a_rotated_video_with_a_variable_frame_rate(tmp_path, detect, data):
    clean, untidy = data / "video" / "expressions.mp4", tmp_path / "phone.mp4"
    with av.open(untidy, "w") as output:
        track = output.add_stream("mpeg4", rate=1000, bit_rate=10**6)
        track.set_display_rotation(90)
        for number, frame in enumerate(VideoReader(clean)):
            if number % 3 == 0 or frame.start > 5:
                pixels = np.rot90(frame.pixels(320), -1).copy()
                if not number:
                    track.height, track.width = pixels.shape[:2]
                turned = av.VideoFrame.from_ndarray(pixels)
                turned.pts = round(1000 * frame.start)
                output.mux(track.encode(turned))
        output.mux(track.encode(None))
    before, after = ([e["start"] for e in detect(path) if e["cue"] == "smile"] for path in (clean, untidy))
    assert after == pytest.approx(before, abs=0.3)
    assert before


def test_the_stream_is_named_and_can_be_picked(tmp_path, caplog):
    tone = np.sin(np.arange(RATE))
    (path := tmp_path / "a.mkv").write_bytes(encoded("matroska", "flac", 0 * tone, tone / 2, tone / 4))
    peaks = [np.abs(np.concatenate(list(AudioReader(path, stream)))).max() for stream in (None, 1, 3)]
    assert peaks == pytest.approx([0.5, 0, 0.25], abs=0.01)
    assert [record.getMessage().split("; ")[1][:8] for record in caplog.records] == ["stream 2"]
    with pytest.raises(InputError, match="no audio stream 4; it has 3"):
        list(AudioReader(path, 4))


def test_a_tag_between_joined_mp3s_takes_no_time(tmp_path):
    part = encoded("mp3", "libmp3lame", np.sin(np.arange(3 * RATE)) / 2)
    tag = b"ID3\x03\x00\x00\x00\x01\x00\x00" + bytes(2**14)
    (tmp_path / "a.mp3").write_bytes(part + tag + part)
    assert len(read_audio(tmp_path / "a.mp3")) / RATE == pytest.approx(6, abs=0.3)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: wav(np.zeros(RATE), codec="pcm_f32le")[:-4] + np.float32("nan").tobytes(), "NaN"),
        (lambda: encoded("mp4", "aac", np.zeros(RATE))[:-900], "index is lost"),
        (lambda: encoded("matroska", "flac", np.zeros(RATE), start=25 * 3600, picture=film((30_000,))), "24 hours"),
    ],
)
def test_refused_files(tmp_path, make, cause):
    (tmp_path / "a").write_bytes(make())
    with pytest.raises(InputError, match=cause):
        read_audio(tmp_path / "a")
