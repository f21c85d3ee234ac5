"""Make `sample_conversation.opus` and its events. Needs the `synthesis` extra.

The conversation is synthetic: a model-written script, spoken by Kokoro voices (Apache-2.0) that the shipped weights
were not trained on, in one of the simulator's rooms. The events follow from the script by the rule of `docs/labels.md`.
"""

import argparse
from pathlib import Path

import numpy as np

from multimodal_dialogue.data.labelling import Act, ActWord, find_spurts, label_meeting
from multimodal_dialogue.data.simulation.acoustics import Acoustics, Conditions
from multimodal_dialogue.data.simulation.signals import add_at, samples_in
from multimodal_dialogue.data.simulation.synthesis import Kokoro, phonemize
from multimodal_dialogue.data.simulation.voices import tightened
from multimodal_dialogue.media.audio import SAMPLE_RATE
from multimodal_dialogue.media.encoding import write_audio

SAYS, LISTENS, OBJECTS, SUPPORTS = Act(), Act(listens=True), Act(contests=True), Act(supports=True)
VOICES = {"A": "af_heart", "B": "am_michael"}
# Who speaks, how long after the last turn's end (before it, if negative), the act, and the words.
SCRIPT = [
    ("A", 0.5, SAYS, "So we went through all the feedback from the first round of testing last week."),
    ("B", -0.1, LISTENS, "Yeah."),
    ("A", 0.4, SAYS, "Most people liked the shape, but they could not find the volume buttons in the dark."),
    ("B", -0.2, LISTENS, "Right."),
    ("A", 0.4, SAYS, "My suggestion is that we light up every one of the buttons from behind, and then we could"),
    ("B", -1.3, OBJECTS, "No, hold on, that would drain the battery in a week, and we promised them a whole year."),
    ("A", -1.0, LISTENS, "Okay."),
    ("B", 0.35, SAYS, "What we could do is make those two buttons a different shape, so that you can feel which is"),
    ("A", -1.2, SUPPORTS, "Yes, exactly, so you never have to look down at the thing at all."),
    ("B", -0.1, LISTENS, "Yeah."),
    ("A", 0.45, SAYS, "Then I will ask the workshop for two new models, and we can try them on Friday."),
    ("B", -0.1, LISTENS, "Okay."),
    ("A", 0.45, SAYS, "If they are not ready by then, we will have to move the whole test to the week after."),
    ("B", 0.4, SAYS, "That works for me, so I will book the room and send everyone the new date this afternoon."),
]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--kokoro_voices", type=Path, help="Folder of Kokoro's .bin voice files, in place of the Hub's.")
kokoro, rng = Kokoro(parser.parse_args().kokoro_voices), np.random.default_rng(0)
tracks = {speaker: np.zeros(samples_in(60), np.float32) for speaker in VOICES}
words, said, turn_end = [], [], 0.0
for speaker, delay, act, text in SCRIPT:
    sound = tightened(kokoro.speak(kokoro.style(VOICES[speaker]), 1.0, phonemize(text), rng))
    add_at(tracks[speaker], sound, start := turn_end + delay)
    times = np.linspace(start, start + len(sound) / SAMPLE_RATE, len(text.split()) + 1)
    words += [ActWord(*times[index : index + 2], speaker, word, act) for index, word in enumerate(text.split())]
    said.append(f'{speaker},{start:.2f},{times[-1]:.2f},"{text}"\n')
    turn_end = turn_end if act is LISTENS else times[-1]

acoustics = Acoustics(conditions=Conditions(room=1, noise=0, echo=0, music=0, telephone=0, codec=0))
size, target = samples_in(turn_end + 0.5), Path(__file__).with_name("sample_conversation.opus")
write_audio(target, acoustics.record(acoustics.place([track[:size] for track in tracks.values()], rng), size, rng))
events = label_meeting("sample", find_spurts(words)).events
rows = [f"{event.label},{event.start:.2f},{event.end:.2f},{event.speaker},{event.addressee}\n" for event in events]
target.with_suffix(".events.csv").write_text("".join(["label,start,end,speaker,addressee\n", *rows]))
target.with_suffix(".transcript.csv").write_text("".join(["speaker,start,end,text\n", *said]))
