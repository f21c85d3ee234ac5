"""The table of `docs/performance.md`, with each peer timed in the same run. Run it on an idle Linux machine.

python benchmarks/speed.py --audio CALL... --video TALK --faces FOLDER --annotated FOLDER

A row whose data is not given is left out. Each part runs in a process of its own, and can be run by itself.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from timing import row

IMPORT = """import time, torch
from transformers import pipeline
began = time.perf_counter()
import multimodal_dialogue
print(time.perf_counter() - began)"""

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--audio", nargs="+", default=[None], help="Conversations; the first about ten minutes, and mixed.")
parser.add_argument("--video", help="A video of English talk.")
parser.add_argument("--faces", help="A folder whose grid/ holds four clips of one speaker each.")
parser.add_argument("--annotated", help="A folder of annotated recordings, with a label of your own.")
parser.add_argument("--hours", nargs="*", default=["0.1", "1", "10"])
parser.add_argument("--device", default="cpu", help="For the rows of events in sound.")
arguments = parser.parse_args()

row("Work", "Compared with", "Result", "Detail")
row(*["---"] * 4)
added = min(float(subprocess.check_output([sys.executable, "-c", IMPORT])) for _ in range(3))
row("`import multimodal_dialogue`", "torch and `transformers.pipeline`", f"{added:.2f} s more")
for script, *options in (
    ("events_speed.py", *arguments.audio, "--device", arguments.device, "--hours", *arguments.hours),
    ("faces_speed.py", arguments.faces),
    ("style_speed.py", arguments.video),
    ("training_speed.py", arguments.annotated),
    ("batch_speed.py", arguments.audio[0]),
):
    if all(options):
        subprocess.run([sys.executable, Path(__file__).with_name(script), *options], check=True)
