"""Speed, as a ratio to the published segmentation model alone at pyannote's 1 s step, and peak memory.

python benchmarks/speed.py RECORDING
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import wave
from pathlib import Path

import numpy as np
import peer
from transformers import pipeline

from multimodal_dialogue import checkpoint
from multimodal_dialogue.media.audio import SAMPLE_RATE, read_audio

COMMAND = Path(sys.executable).with_name("multimodal-dialogue")
# A child's peak memory counts its parent's at the fork, so a small interpreter stands in between.
MEASURE = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("recording", type=Path)
parser.add_argument("--hours", type=float, nargs="*", default=[0.1, 1], help="Lengths to repeat the recording to.")
arguments = parser.parse_args()


def seconds(work, repeats=3):
    """The best of several runs, which leaves out warming up."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


detect = pipeline("dialogue-event-detection", checkpoint("events"), device="cpu")
samples = read_audio(arguments.recording)
duration = len(samples) / SAMPLE_RATE
clips = [{"raw": clip, "sampling_rate": SAMPLE_RATE} for clip in np.array_split(samples, max(duration // 10, 1))]
base = seconds(lambda: peer.segment(read_audio(arguments.recording), 1))
print(f"{duration:.0f} s of audio on {os.cpu_count()} cores.\n\n| Work, warm | Times real time | Times the peer |")
print(f"|---|---|---|\n| the peer | {duration / base:.0f} | 1 |")
for name, work in {
    "pipeline": lambda: detect(arguments.recording),
    "pipeline, with Whisper features": lambda: detect(arguments.recording, streams=["activity", "audio"]),
    "pipeline, as a list of 10 s clips": lambda: detect(clips),
}.items():
    taken = seconds(work)
    print(f"| {name} | {duration / taken:.0f} | {base / taken:.1f} |", flush=True)

print("\n| Command line, start-up included | Seconds | Times the peer | Peak memory |\n|---|---|---|---|")
print(f"| `--help` | {seconds(lambda: subprocess.run([COMMAND, '--help'], capture_output=True)):.2f} | | |")
for hours in arguments.hours:
    with tempfile.TemporaryDirectory() as folder:
        path, size = Path(folder, "long.wav"), round(hours * 3600 * SAMPLE_RATE)
        with wave.open(str(path), "wb") as file:
            file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
            for left in range(size, 0, -len(samples)):
                file.writeframes((np.clip(samples[:left], -1, 1) * 32767).astype("<i2").tobytes())
        began = time.perf_counter()
        command = [sys.executable, "-c", MEASURE, COMMAND, "events", path, "--device", "cpu", "-o", folder]
        peak = int(subprocess.run(command, check=True, capture_output=True).stdout) / 1024  # Linux counts in KiB
        taken = time.perf_counter() - began
    print(f"| {hours:g} h | {taken:.1f} | {base * hours * 3600 / duration / taken:.1f} | {peak:.0f} MiB |", flush=True)
