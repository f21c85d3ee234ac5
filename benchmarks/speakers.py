"""How many speakers are found in one mixed recording, and the share of its talk that goes to the right one.

python benchmarks/speakers.py RECORDING TURNS

TURNS is an RTTM file, or a table with the columns speaker, start and end.
"""

import argparse

import numpy as np
from scipy.optimize import linear_sum_assignment
from transformers import pipeline

from multimodal_dialogue import checkpoint
from multimodal_dialogue.formats.transcripts import read_transcript
from multimodal_dialogue.pipelines.conversation import Analysis
from multimodal_dialogue.recording import Recording
from multimodal_dialogue.turns import covered, talk_of

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("recording")
parser.add_argument("turns")
parser.add_argument("--model", default=checkpoint("events"))
arguments = parser.parse_args()

detect = pipeline("dialogue-event-detection", arguments.model)
recording = Recording.from_input({"media": arguments.recording, "channels": "mixed"})
spurts, turns = (
    Analysis(recording, detect.model, detect.processor).conversation().spurts,
    read_transcript(arguments.turns),
)
found, true = talk_of(spurts), talk_of(turns.utterances)
shared = np.array([[covered(voice, person).sum() for person in true.values()] for voice in found.values()])
right = shared[linear_sum_assignment(shared, maximize=True)].sum() / covered(spurts, turns.utterances).sum()
print(f"{len(found)} speakers found, of {len(true)}; {right:.2f} of the talk went to the right one")
