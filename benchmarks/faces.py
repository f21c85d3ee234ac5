"""Accuracy of nods and smiles, on photographs and on video rendered from real faces.

python benchmarks/faces.py FOLDER

The folder holds `grid/` (clips of one speaker each), `smiles/` (photographs and `labels.csv`) and `head_motion.npz`.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
from faces_scripts import NODS, OTHERS, SLOT, Performer, smile_auc
from transformers import pipeline

from multimodal_dialogue import checkpoint
from multimodal_dialogue.data.head_gestures import read_head_motion
from multimodal_dialogue.data.simulation.face_video import gallery
from multimodal_dialogue.media.encoding import write_video
from multimodal_dialogue.media.video import VideoReader
from multimodal_dialogue.metrics.matching import pair_onsets

PIECE = 64  # frames of recorded motion in a clip

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--model", default=checkpoint("events"))
parser.add_argument("--cache", type=Path, default=Path("runs/faces"), help="Where rendered video is kept.")
parser.add_argument("--seed", type=int, default=0)
arguments = parser.parse_args()
detect, rng = pipeline("dialogue-event-detection", arguments.model), np.random.default_rng(arguments.seed)
performers = [Performer(clip) for clip in sorted(arguments.folder.glob("grid/*.mpg"))]


def rendered(name, pictures, rate=25):
    path = arguments.cache / f"{arguments.seed}-{name}.mp4"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_video(path.with_suffix(".unfinished.mp4"), pictures, rate).rename(path)
    return path


def tiled(name, paths, rate=25, size=(1280, 720)):
    frames = zip(*map(VideoReader, paths), strict=True)
    return rendered(name, (gallery([frame.pixels() for frame in tiles], *size) for tiles in frames), rate)


def nods(path, faces=1):
    """The onsets of each face's nods."""
    events = [event for event in detect(path) if event["cue"] == "nod"]
    return [[event["start"] for event in events if event["speaker"] == f"FACE_{n + 1}"] for n in range(faces)]


def print_scripted(name, found, scripts):
    hits, alarms, true = Counter(), Counter(), Counter()
    for onsets, script in zip(found, scripts, strict=True):
        acts, starts = zip(*((act, start) for act, start in script if act in NODS), strict=True)
        pairs = pair_onsets(onsets, starts)
        true.update(acts)
        hits.update(acts[index] for index in pairs.values())
        alarms.update(script[int(onset // SLOT)][0] for index, onset in enumerate(onsets) if index not in pairs)
    f1 = 2 * hits.total() / (hits.total() + alarms.total() + true.total())
    cells = [name, f"{f1:.2f}", *(f"{hits[act]} of {true[act]}" for act in NODS), str(dict(alarms) or 0)]
    print("| " + " | ".join(cells) + " |", flush=True)


print(f"Smile AUC on photographs: {smile_auc(arguments.folder / 'smiles'):.3f}\n")
print("| Scripted video | F1 | " + " | ".join(NODS) + " | False alarms |\n" + "|---" * 6 + "|")
paths, scripts = [], []
for number, performer in enumerate(performers):
    acts = rng.permutation([*NODS * 3, *OTHERS]).tolist()
    pictures, starts = performer.play(acts, rng)
    paths.append(rendered(f"script-{number}", pictures))
    scripts.append(list(zip(acts, starts, strict=True)))
print_scripted("alone", [nods(path)[0] for path in paths], scripts)
print_scripted("720p gallery", nods(tiled("gallery", paths), len(paths)), scripts)
print_scripted("faces 32 pixels wide", nods(tiled("small", paths, size=(300, 160)), len(paths)), scripts)

print("\n| Held-back motion | Frames a second | Clips with a nod, alone | In a gallery |\n|---|---|---|---|")
for name, motion in read_head_motion(arguments.folder / "head_motion.npz", held_back=True).items():
    pieces = np.split((motion - np.median(motion, 0))[: len(motion) // PIECE * PIECE, :3], len(motion) // PIECE)
    alone, together = {30: [], 15: []}, {30: [], 15: []}
    for index, piece in enumerate(pieces):
        puppets = [performer.puppet(performer.rest) for performer in performers]
        sources = [
            rendered(f"{name}-{index}-{n}", (one.posed(*row) for row in piece), 30) for n, one in enumerate(puppets)
        ]
        for rate in alone:
            paths = [
                rendered(f"{path.stem}-at-{rate}", (f.pixels() for f in VideoReader(path)), rate) for path in sources
            ]
            alone[rate] += [any(event["cue"] == "nod" for event in detect(path)) for path in paths]
            together[rate] += map(bool, nods(tiled(f"{name}-{index}-{rate}", paths, rate, (960, 540)), len(paths)))
    for rate, own in alone.items():
        print(f"| {name} | {rate} | {sum(own)} of {len(own)} | {sum(together[rate])} of {len(own)} |", flush=True)
