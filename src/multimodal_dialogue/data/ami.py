"""The AMI Meeting Corpus (Carletta et al. 2005), from its manual annotations in their own NXT layout."""

import re
from pathlib import Path
from xml.etree import ElementTree

from ..errors import InputError
from ..timeline import Word
from .labelling import Act, ActWord, Meeting, find_spurts, label_meeting

NITE = "{http://nite.sourceforge.net/}"


def read_ami_meeting(folder: str | Path, name: str) -> Meeting:
    """Read and label one meeting.

    Args:
        folder: The unpacked `ami_public_manual_1.6.2`, which holds `words/`, `dialogueActs/` and `ontologies/`.
        name: A meeting such as `IS1008a`.
    """
    folder = Path(folder)
    word_files = sorted(folder.glob(f"words/{name}.*.words.xml"))
    if not word_files:
        raise InputError(f"{folder} has no words of the meeting {name}.")
    act_names = _ontology(folder / "ontologies/da-types.xml")
    pair_types = _pair_types(folder, name)
    words, vocal_sounds = [], []
    for path in word_files:
        speaker = path.name.split(".")[1]
        tokens = list(ElementTree.parse(path).getroot())
        acts = _acts(folder / f"dialogueActs/{name}.{speaker}.dialog-act.xml", tokens, act_names, pair_types)
        for index, token in enumerate(tokens):
            if "starttime" not in token.attrib or "endtime" not in token.attrib:
                continue
            start, end = float(token.attrib["starttime"]), float(token.attrib["endtime"])
            if token.tag == "w" and not token.get("punc"):
                words.append(ActWord(start, end, speaker, token.text or "", acts.get(index)))
            elif token.tag == "vocalsound" and end > start:
                vocal_sounds.append(Word(start, end, speaker, token.get("type", "other")))
    return label_meeting(name, find_spurts(words), vocal_sounds)


def _ids(link: ElementTree.Element) -> list[str]:
    return re.findall(r"id\((.*?)\)", link.attrib["href"])


def _pointers(element: ElementTree.Element) -> dict[str, str]:
    return {link.attrib["role"]: _ids(link)[0] for link in element.findall(f"{NITE}pointer")}


def _ontology(path: Path) -> dict[str, str]:
    return {node.attrib[f"{NITE}id"]: node.attrib["name"] for node in ElementTree.parse(path).iter()}


def _pair_types(folder: Path, name: str) -> dict[str, str]:
    """The type of adjacency pair that each responding act closes."""
    path = folder / f"dialogueActs/{name}.adjacency-pairs.xml"
    if not path.exists():
        return {}
    names = _ontology(folder / "ontologies/ap-types.xml")
    pairs = map(_pointers, ElementTree.parse(path).getroot())
    return {pair["target"]: names[pair["type"]] for pair in pairs if "target" in pair and "type" in pair}


def _acts(
    path: Path, tokens: list[ElementTree.Element], act_names: dict[str, str], pair_types: dict[str, str]
) -> dict[int, Act]:
    """The act of each token, by the token's position."""
    if not path.exists():
        return {}
    position = {token.attrib[f"{NITE}id"]: index for index, token in enumerate(tokens)}
    acts: dict[int, Act] = {}
    for element in ElementTree.parse(path).getroot():
        kind = act_names.get(_pointers(element).get("da-aspect", ""))
        pair = pair_types.get(element.attrib[f"{NITE}id"])
        ranges = map(_ids, element.findall(f"{NITE}child"))
        covered = [index for ids in ranges for index in range(position[ids[0]], position[ids[-1]] + 1)]
        if not kind or not covered:
            continue
        objects = pair == "NEG" or kind == "be.neg"
        act = Act(
            listens=kind in ("bck", "ass", "und") and not objects,
            contests=objects,
            supports=kind in ("und", "be.pos") or (kind == "ass" and pair in ("POS", None)),
            asks=kind in ("el.inf", "el.sug", "el.ass"),  # `el.und` only checks that the listener follows
            broken_off=tokens[covered[-1]].tag == "disfmarker",
        )
        acts.update(dict.fromkeys(covered, act))
    return acts
