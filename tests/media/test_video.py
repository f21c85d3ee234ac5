import io
from fractions import Fraction
from types import SimpleNamespace

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from multimodal_dialogue import InputError
from multimodal_dialogue.media.audio import read_audio
from multimodal_dialogue.media.video import VideoReader, _on_screen, has_video


def grey(level, width=64, height=48):
    return np.full((height, width, 3), level, np.uint8)


def write(path, pictures, codec="libx264", prepare=None, sound_from=None, options=None):
    """Encode `(time, pixels)` pairs. The sound, if any, is silent for a second and then loud."""
    with av.open(path, "w", options=options) as output:
        height, width, _ = pictures[0][1].shape
        stream = output.add_stream(codec, rate=25, width=width, height=height, time_base=Fraction(1, 1000))
        sound = None if sound_from is None else output.add_stream("aac", rate=16000, layout="mono")
        if prepare:
            prepare(stream)
        for time, pixels in pictures:
            frame = av.VideoFrame.from_ndarray(pixels)
            frame.pts, frame.time_base = round(time * 1000), Fraction(1, 1000)
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
        if sound:
            samples = np.sin(np.arange(32000) / 5, dtype=np.float32) * (np.arange(32000) >= 16000)
            frame = av.AudioFrame.from_ndarray(samples[None], "fltp", "mono")
            frame.sample_rate, frame.time_base, frame.pts = 16000, Fraction(1, 16000), round(sound_from * 16000)
            output.mux([*sound.encode(frame), *sound.encode(None)])
    return path


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_sampling_shows_what_is_on_screen_at_a_variable_frame_rate(tmp_path, name):
    times = [0, 0.04, 0.08, 0.5, 0.52, 2.0, 2.25, 2.6, 2.64]
    reader = VideoReader(write(tmp_path / name, [(time, grey(25 * index)) for index, time in enumerate(times)]))
    seen = [(time, round(frame.pixels().mean() / 25)) for time, frame in reader.sampled(2)]
    assert seen[:6] == [(0, 0), (0.5, 3), (1, 4), (1.5, 4), (2, 5), (2.5, 6)]
    assert reader.duration == pytest.approx(2.68, abs=0.5)


@pytest.mark.parametrize("name", ["a.mkv", "a.ts"])
def test_picture_and_sound_share_their_zero(tmp_path, name):
    pictures = [(100.4 + index / 25, grey(200 * (index >= 15))) for index in range(40)]
    path = write(tmp_path / name, pictures, sound_from=100)
    flash = next(frame.start for frame in VideoReader(path) if frame.pixels().mean() > 100)
    assert flash == pytest.approx(np.argmax(np.abs(read_audio(path)) > 0.5) / 16000, abs=0.01)


@pytest.mark.parametrize(("degrees", "mirrored"), [(0, False), (90, False), (180, False), (-90, False), (0, True)])
def test_frames_are_upright(tmp_path, degrees, mirrored):
    stored = grey(0)
    stored[:16, :32] = 255
    pictures = [(0, stored), (0.04, stored)]
    path = write(tmp_path / "a.mp4", pictures, prepare=lambda stream: stream.set_display_rotation(degrees, mirrored))
    shown = np.rot90(stored, degrees // 90)[:, :: -1 if mirrored else 1]
    assert np.array_equal(next(iter(VideoReader(path))).pixels() > 128, shown > 128)


def test_pixels_are_square_and_shrink_on_request(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)

    frame = next(iter(VideoReader(write(tmp_path / "a.mp4", [(0, grey(9)), (0.04, grey(9))], prepare=widen))))
    assert frame.pixels().shape == frame.pixels(500).shape == (48, 96, 3)
    assert frame.pixels(32, "gray").shape == (16, 32)


def test_cover_art_and_plain_sound_are_no_video(tmp_path, sample):
    def as_cover(stream):
        stream.pix_fmt, stream.disposition = "rgb24", av.stream.Disposition.attached_pic.value

    cover = write(tmp_path / "a.mp4", [(0, grey(9))], "png", as_cover, sound_from=0)
    assert av.open(cover).streams.video
    assert not has_video(cover) and not has_video(sample)
    with pytest.raises(InputError, match="has no video track"):
        list(VideoReader(cover))


def test_an_open_file_can_be_read_again(tmp_path):
    file = io.BytesIO(write(tmp_path / "a.mp4", [(index / 25, grey(9)) for index in range(5)]).read_bytes())
    assert has_video(file)
    assert len(list(VideoReader(file))) == len(list(VideoReader(file))) == 5


def test_a_cut_file_keeps_what_decodes_and_says_what_was_lost(tmp_path, caplog):
    noise = np.random.default_rng(0).integers(0, 255, (100, 48, 64, 3), np.uint8)
    pictures = [(index / 10, pixels) for index, pixels in enumerate(noise)]
    path = write(tmp_path / "a.mp4", pictures, options={"movflags": "faststart"})
    assert len(list(VideoReader(path))) == 100 and not caplog.text
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    reader = VideoReader(path)
    assert 40 < len(list(reader)) < 55
    assert float(caplog.text.split("about ")[1].split()[0]) == pytest.approx(10 - reader.duration, abs=0.3)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.flv"])
def test_a_hole_shows_no_picture_and_is_reported(tmp_path, caplog, name):
    noise = np.random.default_rng(0).integers(0, 255, (200, 48, 64, 3), np.uint8)
    path = write(tmp_path / name, [(index / 10, pixels) for index, pixels in enumerate(noise)])
    content = bytearray(path.read_bytes())
    sixth = len(content) // 6
    content[2 * sixth : 3 * sixth] = bytes(sixth)
    path.write_bytes(content)
    times = [time for time, _ in VideoReader(path).sampled(1)]
    assert times[:6] == [0, 1, 2, 3, 4, 5] and 8 not in times and times[-1] == 19
    assert 3 <= float(caplog.text.split("about ")[1].split()[0]) <= 20 - len(times) + 1


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.flv"])
def test_a_still_picture_or_one_that_ends_before_the_sound_is_no_damage(tmp_path, caplog, name):
    for times in ([100, 100.04, 100.08], [100, 100.04, 100.08, 105, 105.04, 105.08]):
        reader = VideoReader(write(tmp_path / name, [(time, grey(9)) for time in times], sound_from=100))
        assert sum(frame.end - frame.start for frame in reader) >= times[-1] - times[0]
    assert not caplog.text


def test_input_past_the_limits_is_refused_before_any_frame(tmp_path):
    long = write(tmp_path / "long.mkv", [(0, grey(9)), (1, grey(9)), (25 * 3600, grey(9))])
    with pytest.raises(InputError, match="24 hours"):
        next(iter(VideoReader(long)))
    with av.open(tmp_path / "large.mkv", "w") as output:
        stream = output.add_stream("mpeg4", width=8190, height=8190)
        packet = av.Packet(b"not decoded")
        packet.stream, packet.pts, packet.time_base = stream, 0, Fraction(1, 25)
        output.mux(packet)
    with pytest.raises(InputError, match="8K"):
        next(iter(VideoReader(tmp_path / "large.mkv")))


def test_one_of_several_streams_is_read(data, caplog):
    frames = list(VideoReader(data / "video/nasa_many_streams.mp4"))
    assert len(frames) == 390 and frames[0].pixels().shape == (270, 480, 3)
    assert "2 video tracks" in caplog.text


def on_screen(stamps):
    frames = [SimpleNamespace(time=stamp, duration=None) for stamp in stamps]
    return [(round(start, 6), round(end, 6)) for start, end, _ in _on_screen(frames, 0.0, 0.5)]


def test_corrupt_missing_and_restarted_stamps():
    assert on_screen([0, 1, 900, 3, -70, 5]) == [(0, 1), (1, 3), (3, 5), (5, 5.5)]
    assert on_screen([None, None]) == [(0, 0.5), (0.5, 1)]
    assert on_screen([0, 4, 8, 0, 1]) == [(0, 4), (4, 8), (8, 8.5), (8.5, 9.5), (9.5, 10)]


@given(st.lists(st.none() | st.integers(-50, 200).map(lambda stamp: stamp / 10), min_size=1))
def test_frames_follow_one_another_whatever_their_stamps(stamps):
    starts, ends = zip(*on_screen(stamps), strict=True)
    assert starts[0] >= 0 and starts[1:] == ends[:-1]
    assert all(start < end for start, end in zip(starts, ends, strict=True))
