"""The rows of `speed.py` that are about events in sound.

python benchmarks/events_speed.py RECORDING... [--hours 0.1 1 10] [--device cpu]

The first recording is also cut and repeated to other lengths, and so is any whose channels each hold a person.
"""

import argparse
import subprocess
import sys
import tempfile
import wave
from pathlib import Path
from unittest import mock

import av
import numpy as np
import peer
import torch
import transformers
from timing import row, seconds

from multimodal_dialogue import MixerForDialogueEvents, checkpoint, paper_config, write_events
from multimodal_dialogue.media.audio import SAMPLE_RATE, AudioReader, read_audio
from multimodal_dialogue.media.encoding import audio_frame

CLIPS, CLIP = 200, 10 * SAMPLE_RATE
# Each length runs in a fresh interpreter, after a warm-up. Linux reports the peak in KiB.
LONG = """import sys, time, multimodal_dialogue as md, transformers
detect = transformers.pipeline("dialogue-event-detection", md.checkpoint("events"), device=sys.argv[3])
detect(sys.argv[2]); began = time.perf_counter(); detect(sys.argv[1])
print(time.perf_counter() - began, open("/proc/self/status").read().split("VmHWM:")[1].split()[0])"""


def write_wave(path, samples, size):
    with wave.open(str(path), "wb") as file:
        file.setparams((samples[0].size, 2, SAMPLE_RATE, 0, "NONE", ""))
        for left in range(size, 0, -len(samples)):
            file.writeframes((np.clip(samples[:left], -1, 1) * 32767).astype("<i2").tobytes())
    return path


@torch.inference_mode()
def paper_window():
    """Seconds for the paper's encoders and Mixer on one window, which it takes once a second. Weights are random."""
    large = {"hidden_size": 1024, "num_hidden_layers": 24, "num_attention_heads": 16}
    audio = transformers.Wav2Vec2Model(transformers.Wav2Vec2Config(**large, intermediate_size=4096)).eval()
    text = transformers.OPTModel(transformers.OPTConfig(**large, ffn_dim=4096, word_embed_proj_dim=512)).eval()
    video = transformers.CLIPVisionModelWithProjection(transformers.CLIPVisionConfig()).eval()
    mixer = MixerForDialogueEvents(paper_config("mixer", ["interruption"])).eval()
    streams = {name: torch.randn(1, s["tokens"], s["size"]) for name, s in mixer.config.streams.items()}
    sound, words, frames = torch.randn(1, 5 * SAMPLE_RATE), torch.ones(1, 70).long(), torch.randn(12, 3, 224, 224)
    return seconds(lambda: (audio(sound), text(words), video(frames), mixer(**streams)), 2)


def write_stereo(path, samples):
    """As a phone or a meeting app saves it."""
    with av.open(path, "w") as output:
        stream = output.add_stream("aac", 48_000, {"aac_coder": "fast"}, layout="stereo")
        output.mux([*stream.encode(audio_frame(samples)), *stream.encode(None)])
    return path


def against_the_peer(work, given, samples):
    """The peer is given its samples, while the pipeline has to decode them. The two take turns."""
    rounds = [(seconds(lambda: detect(given), 1), seconds(lambda: peer.segment(samples, 1), 1)) for _ in range(3)]
    (taken, base), duration = np.min(rounds, axis=0), len(samples) / SAMPLE_RATE
    speeds = f"{duration / taken:.0f} times real time, against {duration / base:.0f}"
    row(work, "the segmentation model at a 1 s step", f"{base / taken:.1f} times as fast", speeds)
    return duration / taken


def in_proportion(kind, samples, folder):
    short, first = write_wave(folder / "short.wav", samples, CLIP), None
    for hours in arguments.hours:
        path = write_wave(folder / "long.wav", samples, round(hours * 3600 * SAMPLE_RATE))
        command = [sys.executable, "-c", LONG, path, short, arguments.device]
        taken, peak = map(float, subprocess.run(command, check=True, capture_output=True).stdout.split())
        first = first or (taken / hours, peak)
        ratios = f"{taken / hours / first[0]:.2f} times the time per hour, {peak / first[1]:.2f} times the memory"
        row(f"{hours:g} h of {kind}", f"{arguments.hours[0]:g} h", ratios, f"{taken:.1f} s, {peak / 1024:.0f} MiB")


def clips(samples):
    whole = np.resize(samples, CLIPS * CLIP)
    parts = [{"raw": clip, "sampling_rate": SAMPLE_RATE} for clip in whole.reshape(CLIPS, CLIP)]
    apart, joined = (seconds(lambda x=x: detect(x), 2) for x in (parts, {"raw": whole, "sampling_rate": SAMPLE_RATE}))
    row(
        "200 clips of 10 s, as a list",
        "one recording as long",
        f"{apart / joined:.2f} times the time",
        f"{apart:.1f} s",
    )


def exports(path, folder):
    events, base = detect(path), seconds(lambda: detect(path), 1)
    for work, suffixes in (("All six event files", "json csv eaf TextGrid txt vtt"), ("The review page", "html")):
        files = [folder / f"events.{suffix}" for suffix in suffixes.split()]
        taken = seconds(lambda files=files: [write_events(events, file, path) for file in files])
        row(work, "finding the events", f"{taken / base:.2f} times the time", f"{len(events)} events, {taken:.2f} s")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("recordings", type=Path, nargs="+")
parser.add_argument("--hours", type=float, nargs="*", default=[0.1, 1, 10], help="Lengths to repeat a recording to.")
parser.add_argument("--device", default="cpu")
arguments = parser.parse_args()

detect = transformers.pipeline("dialogue-event-detection", checkpoint("events"), device=arguments.device)
results = {path: detect(path) for path in arguments.recordings}
separate = [path for path, events in results.items() if "CHANNEL_1" in events.people]
first, samples, speeds = arguments.recordings[0], read_audio(arguments.recordings[0]), {}
for path, events in results.items():
    kind = "a channel each" if path in separate else "a mixed recording"
    work = f"Events with speakers from {kind}, {len(events) / events.duration * 60:.1f} a minute"
    speeds[path] = against_the_peer(work, path, read_audio(path))
with tempfile.TemporaryDirectory() as name:
    against_the_peer("The first, as 48 kHz stereo AAC", write_stereo(Path(name, "stereo.m4a"), samples), samples)
    minute = samples[: 60 * SAMPLE_RATE]
    against_the_peer("Its first minute", write_wave(Path(name, "minute.wav"), minute, len(minute)), minute)
    with mock.patch("multimodal_dialogue.encoders.loaded.prefers_bfloat16", return_value=False):
        against_the_peer("The first, without bfloat16", first, samples)
    paper = paper_window()
    row(
        "The first",
        "the paper's recipe",
        f"{paper * speeds[first]:.0f} times as fast",
        f"{1 / paper:.2f} times real time",
    )
    clips(samples)
    exports(max(results, key=lambda path: len(results[path])), Path(name))
    in_proportion("one mix", samples, Path(name))
    for path in separate:
        in_proportion("a channel each", np.concatenate(list(AudioReader(path).channels()), axis=1).T, Path(name))
