"""The rows of `speed.py` that are about events in sound.

python benchmarks/events_speed.py RECORDING [--hours 0.1 1 10]
"""

import argparse
import subprocess
import sys
import tempfile
import wave
from pathlib import Path

import numpy as np
import peer
import torch
import transformers
from timing import row, seconds

from multimodal_dialogue import MixerForDialogueEvents, checkpoint, paper_config
from multimodal_dialogue.media.audio import SAMPLE_RATE, read_audio

CLIPS, CLIP = 200, 10 * SAMPLE_RATE
# Each length runs in a fresh interpreter, after a warm-up. Linux reports the peak in KiB.
LONG = """import sys, time, multimodal_dialogue as md, transformers
detect = transformers.pipeline("dialogue-event-detection", md.checkpoint("events"), device="cpu")
detect(sys.argv[2]); began = time.perf_counter(); detect(sys.argv[1])
print(time.perf_counter() - began, open("/proc/self/status").read().split("VmHWM:")[1].split()[0])"""


def write_wave(path, samples, size):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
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


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("recording", type=Path)
parser.add_argument("--hours", type=float, nargs="*", default=[0.1, 1, 10], help="Lengths to repeat the recording to.")
arguments = parser.parse_args()

detect = transformers.pipeline("dialogue-event-detection", checkpoint("events"), device="cpu")
samples = read_audio(arguments.recording)
duration = len(samples) / SAMPLE_RATE
taken, base = seconds(lambda: detect(arguments.recording)), seconds(lambda: peer.segment(samples, 1), 2)
speeds = f"{duration / taken:.0f} times real time, against"
work = "Events with speakers from a mixed recording"
row(
    work, "the segmentation model at a 1 s step", f"{base / taken:.1f} times as fast", f"{speeds} {duration / base:.0f}"
)
paper = paper_window()
row("The same", "the paper's recipe", f"{paper * duration / taken:.0f} times as fast", f"{speeds} {1 / paper:.2f}")

with tempfile.TemporaryDirectory() as folder:
    whole = np.resize(samples, CLIPS * CLIP)
    clips = [{"raw": clip, "sampling_rate": SAMPLE_RATE} for clip in whole.reshape(CLIPS, CLIP)]
    apart, joined = (seconds(lambda x=x: detect(x), 1) for x in (clips, {"raw": whole, "sampling_rate": SAMPLE_RATE}))
    row(
        "200 clips of 10 s, as a list",
        "one recording as long",
        f"{apart / joined:.2f} times the time",
        f"{apart:.1f} s",
    )

    short, first = write_wave(Path(folder, "short.wav"), samples, CLIP), None
    for hours in arguments.hours:
        path = write_wave(Path(folder, "long.wav"), samples, round(hours * 3600 * SAMPLE_RATE))
        printed = subprocess.run([sys.executable, "-c", LONG, path, short], check=True, capture_output=True).stdout
        taken, peak = map(float, printed.split())
        first = first or (taken / hours, peak)
        ratios = f"{taken / hours / first[0]:.2f} times the time per hour, {peak / first[1]:.2f} times the memory"
        row(
            f"{hours:g} hours of sound",
            f"{arguments.hours[0]:g} hours",
            ratios,
            f"{taken:.1f} s, {peak / 1024:.0f} MiB",
        )
