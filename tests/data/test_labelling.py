import csv

import pytest

from multimodal_dialogue.data.corpora import read_corpus
from multimodal_dialogue.data.labelling import Act, ActWord, find_spurts, label_meeting
from multimodal_dialogue.data.splits import SPLITS

PLAIN = Act()


def say(speaker, start, end, text, act=PLAIN):
    words = text.split()
    step = (end - start) / len(words)
    return [ActWord(start + i * step, start + (i + 1) * step, speaker, word, act) for i, word in enumerate(words)]


@pytest.mark.parametrize(
    ("holder", "newcomer", "label"),
    [
        (PLAIN, (2, 2.4, "Mm-hmm", None), "verbal_listening"),
        (PLAIN, (6.4, 6.8, "fine", Act(listens=True)), "verbal_listening"),
        (PLAIN, (6.6, 7, "yeah", None), None),
        (Act(asks=True), (4.8, 5.2, "yeah", None), None),
        (Act(asks=True), (2, 2.4, "yeah", None), "verbal_listening"),
        (PLAIN, (2, 4, "no it is not", Act(contests=True, supports=True)), "competitive_interruption"),
        (PLAIN, (2, 4, "and it is cheap", Act(supports=True)), "cooperative_interruption"),
        (Act(broken_off=True), (4, 7, "what about the case", PLAIN), "competitive_interruption"),
        (Act(broken_off=True), (2, 4, "what about the case", PLAIN), "interruption"),
        (PLAIN, (2, 4, "um uh so we", PLAIN), "unscored"),
        (PLAIN, (0.5, 4, "what about the case", PLAIN), "unscored"),
        (PLAIN, (4.8, 7, "what about the case", PLAIN), "unscored"),
        (PLAIN, (5.1, 7, "what about the case", PLAIN), None),
    ],
)
def test_the_rule(holder, newcomer, label):
    words = say("A", 0, 5, "we could make the buttons larger", holder) + say("B", *newcomer)
    found = [(event.label, event.speaker, event.addressee) for event in label_meeting("m", find_spurts(words)).events]
    assert found == ([(label, "B", "A")] if label else [])


@pytest.mark.parametrize("asks", [False, True])
def test_a_prompt_answer_is_no_likely_interruption(asks):
    words = say("A", 0, 5, "is that the new case", Act(asks=asks)) + say("B", 4.8, 7, "it is the old one")
    assert label_meeting("m", find_spurts(words)).events[0].likely_interruption is not asks


@pytest.mark.parametrize("corpus", SPLITS)
def test_the_recipes_give_the_reference_events(data, corpora, corpus):
    with (data / corpus / "dev_events.csv").open() as file:
        expected = {(m, label, float(a), float(b), s, to) for m, label, a, b, s, to in list(csv.reader(file))[1:]}
    found = {
        (meeting.name, e.label, round(e.start, 3), round(e.end, 3), e.speaker, e.addressee)
        for meeting in read_corpus(corpus, corpora, SPLITS[corpus]["dev"])
        for e in meeting.events
    }
    assert found == expected


def test_no_reported_meeting_is_trained_on(data):
    with (data / "meetings/index.csv").open() as file:
        reported = {row["meeting"] for row in csv.DictReader(file)}
    for corpus, split in SPLITS.items():
        assert split["train"] == sorted((data / corpus / "train.txt").read_text().split())
        assert not set(split["train"]) & (reported | set(split["dev"]))
