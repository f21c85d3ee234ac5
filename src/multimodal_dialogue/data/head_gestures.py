"""What the face simulator takes from people: AMI's head gestures in their talk, and recorded head motion."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from scipy import ndimage

from ..errors import InputError
from ..timeline import Span
from .corpora import read_corpus

MOTIONS = ("nodding", "turning", "stationary")
HELD_BACK = 0.4  # the end of each recorded motion, which never trains
NOSE_REACH = 0.7  # from between the ears to the tip of the nose, in heights of the face's box
FRAME_SHAPE = 4 / 3


@dataclass(frozen=True)
class Conduct:
    """What one person did in one meeting.

    Attributes:
        nods: Nods that AMI's annotators marked as agreement.
        bobs: Movements that they marked as emphasis.
        turns, acknowledgements: The person's spurts of talk.
    """

    duration: float
    nods: list[Span]
    bobs: list[Span]
    shakes: list[Span]
    turns: list[Span]
    acknowledgements: list[Span]
    laughs: list[Span]


def read_conduct(folder: Path, meetings: Sequence[str]) -> Iterator[list[Conduct]]:
    """The people of each of these AMI meetings whose head gestures were annotated."""
    files = sorted(folder.rglob("*.head.xml"))
    names = [name for name in meetings if any(path.name.startswith(f"{name}.") for path in files)]
    if not names:
        raise InputError(f"{folder} holds none of AMI's head gesture annotations (headGesture/*.head.xml).")
    for meeting in read_corpus("ami", folder, names):
        people = []
        for path in (path for path in files if path.name.startswith(f"{meeting.name}.")):
            speaker, gestures = path.name.split(".")[1], ElementTree.parse(path).getroot()
            spurts = [spurt for spurt in meeting.spurts if spurt.speaker == speaker]
            people.append(
                Conduct(
                    meeting.duration,
                    nods=_spans(gestures, "[@type='concord_signal'][@form='nod']"),
                    bobs=_spans(gestures, "[@type='emphasis_signal']"),
                    shakes=_spans(gestures, "[@form='shake']"),
                    turns=[spurt for spurt in spurts if not spurt.is_acknowledgement],
                    acknowledgements=[spurt for spurt in spurts if spurt.is_acknowledgement],
                    laughs=[one for one in meeting.vocal_sounds if (one.speaker, one.text) == (speaker, "laugh")],
                )
            )
        yield people


def _spans(gestures: ElementTree.Element, condition: str) -> list[Span]:
    found = gestures.findall(f"head{condition}")
    return [Span(float(one.attrib["starttime"]), float(one.attrib["endtime"])) for one in found]


def read_head_motion(path: Path, held_back: bool = False) -> dict[str, np.ndarray]:
    """Each of `MOTIONS` in nodding-pigeon's key points, as rows of pitch, yaw, roll, x, y and log size.

    Angles are in degrees, and x and y in face widths. The frames have no time stamps.

    Args:
        path: An `.npz` with a face box and six key points for each frame of each motion.
        held_back: Read the end of each motion, in place of the part that trains.
    """
    motions = {}
    with np.load(path) as stored:
        for name in MOTIONS:
            rows = ndimage.gaussian_filter1d(stored[name], 1, axis=0)
            size = ndimage.gaussian_filter1d(rows[:, 3], 20)[:, None]
            points = np.stack([rows[:, 4:10] * FRAME_SHAPE, rows[:, 10:]], axis=-1)  # eyes, nose, mouth, ears
            yaw, pitch = np.arcsin(((points[:, 2] - points[:, 4:].mean(1)) / size / NOSE_REACH).clip(-1, 1)).T
            roll = np.arctan2(*(points[:, 1] - points[:, 0]).T[::-1])
            place = (np.diff(points[:, :3].mean(1), axis=0, prepend=points[:1, :3].mean(1)) / size).cumsum(0)
            motion = np.column_stack([*np.degrees([pitch, yaw, roll]), place, np.log(size)])
            motions[name] = np.split(motion, [round(len(motion) * (1 - HELD_BACK))])[held_back]
    return motions
