"""How long the command takes to start, to go through many short clips, and to find that a large batch is done.

python benchmarks/batch_speed.py [RECORDING] [--files 100000]
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import row

COMMAND = [sys.executable, "-m", "multimodal_dialogue_cli"]
SAMPLE = Path(__file__).parents[1] / "examples" / "sample_conversation.opus"
CLIPS, CLIP_SECONDS = 200, 10
CUT = """
import sys, numpy as np
from scipy.io import wavfile
from multimodal_dialogue.media.audio import read_audio
source, folder, count, seconds = *sys.argv[1:3], *map(int, sys.argv[3:])
clips = np.resize((read_audio(source).clip(-1, 1) * 32767).astype(np.int16), (count, seconds * 16000))
wavfile.write(f"{folder}/whole.wav", 16000, clips.ravel())
wavfile.write(f"{folder}/short.wav", 16000, clips[0, :16000])
for number, clip in enumerate(clips):
    wavfile.write(f"{folder}/clips/{number}.wav", 16000, clip)
"""  # run apart, as a child's peak memory starts from its parent's


def measure(*arguments):
    """Seconds, peak MiB and what was printed."""
    began = time.perf_counter()
    child = subprocess.Popen([*COMMAND, *map(str, arguments)], stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    printed = child.stdout.read().decode()
    usage = os.wait4(child.pid, 0)[2]
    return time.perf_counter() - began, usage.ru_maxrss / 1024, printed


def finished_batch(folder, clip, count):
    """One recording is analysed. The others are copies of it, with copies of its output and record."""
    inputs, outputs = folder / f"in{count}", folder / f"out{count}"
    inputs.mkdir()
    shutil.copy2(clip, inputs / "0.wav")
    measure("events", inputs, "-o", outputs)
    records = outputs / ".multimodal-dialogue"
    record, result = json.loads((records / "0.json.record").read_text()), (outputs / "0.json").read_bytes()
    for number in range(1, count):
        (inputs / f"{number}.wav").symlink_to("0.wav")
        (outputs / f"{number}.json").write_bytes(result)
        (records / f"{number}.json.record").write_text(json.dumps(record | {"source": f"../in{count}/{number}.wav"}))
    return inputs, outputs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording", nargs="?", default=SAMPLE)
    parser.add_argument("--files", type=int, default=100_000)
    parser.add_argument("--only", choices=["start", "clips", "resume"])
    arguments = parser.parse_args()
    if arguments.only in (None, "start"):
        for work, words in (("`--help`", ["--help"]), ("A usage error", ["events", "--threshold", "2"])):
            row(work, "", f"{min(measure(*words) for _ in range(5))[0]:.2f} s")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "clips").mkdir()
        subprocess.run(
            [sys.executable, "-c", CUT, arguments.recording, name, str(CLIPS), str(CLIP_SECONDS)], check=True
        )
        if arguments.only in (None, "clips"):
            inputs = ("short.wav", "clips", "whole.wav")
            start, apart, whole = (
                measure("events", folder / given, "-o", folder / f"out-{given[:4]}")[0] for given in inputs
            )
            result, detail = f"{apart / whole:.2f} times the time", f"{apart:.1f} s, {start:.1f} s of it start-up"
            row(f"{CLIPS} clips of {CLIP_SECONDS} s, as a folder", "one recording as long", result, detail)
        for count in (arguments.files // 100, arguments.files) if arguments.only in (None, "resume") else ():
            inputs, outputs = finished_batch(folder, folder / "short.wav", count)
            figures = measure("events", inputs, "-o", outputs)
            assert f"{count} already done" in figures[-1], figures[-1]
            row(f"Resuming a finished batch of {count:,} files", "", f"{figures[0]:.1f} s", f"{figures[1]:.0f} MiB")


if __name__ == "__main__":
    main()
