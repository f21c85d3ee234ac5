"""Simulated traces of one face: gestures at the times of real ones, among the movements that resemble them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from ...encoders.face_traces import FACE_RATE, MOUTH, ROLL, SIZE, SMILE, YAW, X, Y
from ...timeline import Span
from ..head_gestures import Conduct
from . import head_movements as moves
from .face_camera import Camera
from .head_movements import FINE_RATE, POSE, between, drift, plateau, swings

SECONDS = 30
COUNT = SECONDS * FINE_RATE


@dataclass(frozen=True)
class FaceScene:
    """A trace's values, and when each cue is under way. A speaker's smile is one; a speaker's nod is not."""

    values: np.ndarray
    cues: dict[str, list[Span]]


class FaceScenes:
    """Draws scenes.

    Args:
        people: Whose gestures and talk set the times.
        motions: Recorded head motion, from `read_head_motion`, to mix in.
    """

    def __init__(self, people: Sequence[Conduct], motions: dict[str, np.ndarray]) -> None:
        self.people, self.motions = people, motions

    def draw(self, rng: np.random.Generator) -> FaceScene:
        person = self.people[int(rng.integers(len(self.people)))]
        near_nod = person.nods and rng.random() < 0.7
        middle = person.nods[rng.integers(len(person.nods))].start if near_nod else rng.uniform(0, person.duration)
        actor = Actor(rng, person, middle - rng.uniform(0, SECONDS), self.motions)
        values = actor.camera.film(actor.perform())
        first, stop = 0, len(values)
        if rng.random() < 0.3:  # a short clip, or a shot between two cuts
            length = round(between(rng, 1.5, 12) * FACE_RATE)
            stop = (first := int(rng.integers(len(values) - length))) + length
        cues = {"nod": actor.nods, "smile": actor.smiles}
        seen = {kind: _within(spans, first / FACE_RATE, (stop - first) / FACE_RATE) for kind, spans in cues.items()}
        return FaceScene(values[first:stop], seen)


def _within(spans: Sequence[Span], start: float, seconds: float) -> list[Span]:
    stretch = Span(start, start + seconds)
    return [Span(max(s.start - start, 0), min(s.end - start, seconds)) for s in spans if s.overlaps(stretch)]


class Actor:
    """One person for `SECONDS`, from `start` in their meeting."""

    def __init__(self, rng: np.random.Generator, person: Conduct, start: float, motions: dict[str, np.ndarray]) -> None:
        self.rng, self.person, self.start, self.motions = rng, person, start, motions
        self.camera, self.values = Camera(rng), np.zeros((COUNT, MOUTH + 1))
        self.lever = between(rng, 0.35, 2.0)
        self.restless = between(rng, 0.03, 2.0)
        self.turns = [span for span in self.own(person.turns) if span.duration >= 1]
        self.nods: list[Span] = []
        self.smiles: list[Span] = []
        self.busy: list[Span] = []

    def own(self, spans: Sequence[Span]) -> list[Span]:
        return _within(spans, self.start, SECONDS)

    def perform(self) -> np.ndarray:
        """A row of `MEASURES` at `FINE_RATE`, with x and y in face widths and the size as its log."""
        self.replay()
        self.nod()
        self.shake()
        self.shift()
        self.fidget()
        self.smile()
        self.talk()
        return self.values

    def add(self, start: float, rows: np.ndarray, column: int = 0) -> None:
        first, rows = round(start * FINE_RATE), rows.reshape(len(rows), -1)
        rows, first = rows[max(-first, 0) : max(COUNT - first, 0)], max(first, 0)
        self.values[first : first + len(rows), column : column + rows.shape[1]] += rows

    def claim(self, span: Span) -> bool:
        """Reserve the head for one gesture."""
        free = not any(other.overlaps(Span(span.start - 0.3, span.end + 0.3)) for other in self.busy)
        self.busy += [span] * free
        return free

    def sometimes(self, usual: float, shortest: float, longest: float) -> Iterator[Span]:
        """Spans at random times, `usual` to a scene on average."""
        for _ in range(self.rng.poisson(usual * self.rng.exponential())):
            seconds = between(self.rng, shortest, longest)
            start = self.rng.uniform(-seconds / 2, SECONDS - seconds / 2)
            yield Span(start, start + seconds)

    def listens(self, span: Span) -> bool:
        return not any(turn.overlaps(span) for turn in self.turns)

    def replay(self) -> None:
        for name, motion in self.motions.items():
            for wish in self.sometimes(0.2, 3, 20):
                pose = moves.replay(self.rng, motion, wish.duration)
                span = Span(wish.start, wish.start + len(pose) / FINE_RATE)
                if self.listens(span) and self.claim(span):
                    self.add(span.start, pose - pose[0])
                    self.add(span.end, np.tile(pose[-1] - pose[0], (COUNT, 1)))
                    self.nods += [span] * (name == "nodding")

    def nod(self) -> None:
        rng = self.rng
        least = max(1.3, 2.5 * self.camera.noise, 1.3 * self.restless)
        for wish in [*self.sometimes(0.25, 2, 40), *self.own(self.person.nods), *self.sometimes(1.5, 0.35, 2.5)]:
            span = Span(wish.start, wish.start + max(wish.duration, rng.uniform(0.3, 0.5)))
            if not (self.listens(span) and self.claim(span)):
                continue
            pace = between(rng, 0.45 if span.duration > 3.5 else 1.0, 3.8)
            pace = max(pace, 1.6 / span.duration) if span.duration > 1.15 else pace  # one slow dip is a glance
            shallowest = least * max(1, 2 / pace) ** 1.3
            depth = between(rng, shallowest, max(min(45 / pace, 60 * span.duration), 1.5 * shallowest))
            up_first = rng.random() < (0.15 if span.duration * pace < 1.5 else 0.35)
            curve = swings(rng, span.duration, pace) * depth * (-1 if up_first else 1)
            self.add(span.start, moves.nod(rng, curve, self.lever))
            if rng.random() < 0.5:  # the head comes to rest somewhere else
                settling = plateau(span.duration, rng.uniform(0, 5), 4) * depth * rng.normal(0, 0.2)
                self.add(span.start, moves.nod(rng, settling, self.lever))
            self.nods.append(span)

    def shake(self) -> None:
        rng = self.rng
        for span in [*self.own(self.person.shakes), *self.sometimes(1.0, 0.5, 3), *self.sometimes(0.4, 3, 30)]:
            if self.claim(span):
                pace = between(rng, 0.3 if span.duration > 3 else 1, 3.5)
                curve = swings(rng, max(span.duration, 0.4), pace) * between(rng, 4, 70 / max(pace, 0.8))
                axis = YAW if rng.random() < 0.85 else ROLL
                self.add(span.start, moves.sideways(rng, curve * rng.choice([-1, 1]), self.lever, axis))
        for span in self.sometimes(0.3, 1, 8):  # rocking, or the bounce of a chair
            if self.claim(span):
                curve = swings(rng, span.duration, between(rng, 0.4, 3)) * between(rng, 0.02, 0.2)
                self.add(span.start, moves.lean(rng, curve))

    def shift(self) -> None:
        """Glances down or up, turns and leans: away, a stay, and back. Only slow ones go on during another gesture."""
        rng = self.rng
        for stay in self.sometimes(5, 0.6, 12):
            rise = between(rng, 0.2, 1.6)
            fall, kind = rise * between(rng, 0.7, 1.5), rng.choice(3, p=[0.45, 0.35, 0.2])
            hold = stay.duration if kind == 0 and rise < 0.9 else stay.duration - 0.6
            back = stay.start + rise + hold
            edges = Span(stay.start, stay.start + rise), Span(back, back + fall)
            if rise < 1.2 and any(other.overlaps(edge) for other in self.busy for edge in edges):
                continue
            self.busy += edges
            curve = plateau(rise, hold, fall)
            if kind == 0:
                depth = between(rng, 2.5, 30) * rng.choice([1, 1, -1])
                self.add(stay.start, moves.nod(rng, curve * depth, self.lever))
            elif kind == 1:
                curve *= between(rng, 5, 50) * rng.choice([-1, 1])
                self.add(stay.start, moves.sideways(rng, curve, self.lever, rng.choice([YAW, YAW, YAW, ROLL])))
            else:
                self.add(stay.start, moves.lean(rng, curve * between(rng, 0.05, 0.5)))

    def fidget(self) -> None:
        rng = self.rng
        angles = drift(rng, COUNT, between(rng, 0.2, 0.8), 3) + drift(rng, COUNT, between(rng, 1, 2), 3) * 0.25
        angles += drift(rng, COUNT, 5, 3) * rng.uniform(0, 0.1)
        self.values[:, :POSE] += moves.about_neck(angles * self.restless * (1, between(rng, 0.7, 3), 0.7), self.lever)
        self.values[:, [X, Y, SIZE]] += drift(rng, COUNT, 0.6, 3) * self.restless * between(rng, 0.002, 0.02)

    def smile(self) -> None:
        rng = self.rng
        cheerful = rng.random() < 0.25
        rest = rng.uniform(0.2, 0.9) if cheerful else between(rng, 0.002, 0.12)
        smile = rest + drift(rng, COUNT, between(rng, 0.3, 1.5))[:, 0] * min(rest, 0.2) * rng.uniform(0, 0.45)
        laughs = [Span(laugh.start - 0.3, laugh.end + 1) for laugh in self.own(self.person.laughs)]
        for span in [*laughs, *self.sometimes(1.2, 0.9, 9), *self.sometimes(0.05, 10, 24)] if rest < 0.5 else []:
            if any(other.overlaps(Span(span.start - 1, span.end + 1)) for other in self.smiles):
                continue
            rise, fall = (min(between(rng, 0.15, longest), 0.4 * span.duration) for longest in (1, 1.5))
            curve = plateau(rise, span.duration - rise - fall, fall)
            curve *= 1 - np.abs(drift(rng, len(curve), 1.5)[:, 0]) * rng.uniform(0, 0.2)
            self.add(span.start, curve * (rng.uniform(rest + 0.33, 1) - rest), SMILE)
            self.add(span.start, curve * rng.choice([0, rng.uniform(0, 0.12)]), MOUTH)
            self.smiles.append(Span(span.start + 0.35 * rise, span.end - 0.35 * fall))
        for span in self.sometimes(1.5, 0.3, 4):  # pressed lips and other twitches
            third = span.duration / 3
            self.add(span.start, plateau(third, third, third) * rng.uniform(0.03, 0.22), SMILE)
        for span in self.sometimes(1.5, 0.1, 0.4):
            self.add(span.start, plateau(span.duration / 2, 0, span.duration / 2) * rng.uniform(0.1, 0.6), SMILE)
        self.values[:, SMILE] += smile

    def talk(self) -> None:
        rng, speaking = self.rng, np.zeros(COUNT)
        for span in self.own([*self.person.turns, *self.person.acknowledgements]):
            speaking[round(span.start * FINE_RATE) : round(span.end * FINE_RATE)] = span.duration > 1 or rng.random()
        speaking = ndimage.uniform_filter1d(speaking, 5)
        lips = (drift(rng, COUNT, rng.uniform(6, 11))[:, 0] + rng.uniform(0.3, 1.5)).clip(0) * speaking
        self.values[:, MOUTH] += lips * between(rng, 0.01, 0.045)
        self.values[:, SMILE] += (drift(rng, COUNT, 4)[:, 0] - 0.7).clip(0) * speaking * rng.uniform(0, 0.3)
        self.values[:, MOUTH] += np.abs(drift(rng, COUNT, 0.7)[:, 0]) * between(rng, 0.0003, 0.02)
        for span in self.sometimes(0.7, 0.3, 3):  # a breath, a lick of the lips
            self.add(span.start, plateau(0.2, span.duration, 0.2) * between(rng, 0.005, 0.08), MOUTH)
        for turn in self.turns:
            count = round(turn.duration * FINE_RATE)
            angles = drift(rng, count, between(rng, 1.5, 5), 3) * between(rng, 0.2, 3) * (1, 0.8, 0.5)
            fade = np.minimum(np.minimum(np.arange(count), np.arange(count)[::-1]) / (0.3 * FINE_RATE), 1)
            self.add(turn.start, moves.about_neck(angles * fade[:, None], self.lever))
        for span in [*self.own(self.person.bobs), *self.sometimes(8, 0.3, 3)]:
            if any(turn.start < span.start and span.end < turn.end for turn in self.turns):
                curve = swings(rng, max(span.duration, 0.3), between(rng, 1, 3.5)) * between(rng, 2, 14)
                self.add(span.start, moves.nod(rng, curve, self.lever))
