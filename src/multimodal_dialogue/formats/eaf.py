"""ELAN's annotation files.

They are read with ElementTree: pympi-ling fails on some nested tiers and on files with no schema location.
"""

import mimetypes
import re
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from ..errors import InputError
from .annotations import filled_times, normal_name, parse_seconds, parse_span
from .files import read_text, seen_from
from .tiers import Annotation, Tier

SCHEMA = {
    "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
}


def read_eaf(path: Path) -> list[Tier]:
    text = read_text(path).lstrip()
    if "<!DOCTYPE" in text:
        raise InputError(f"{path} has a DOCTYPE, which ELAN never writes and which can define entities; remove it.")
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise InputError(f"{path} is not valid XML ({error}).") from error
    if root.tag != "ANNOTATION_DOCUMENT":
        raise InputError(f"{path} is not an ELAN file.")
    try:
        return _tiers(root, path)
    except KeyError as error:
        raise InputError(f"{path} is damaged: it refers to {error}, which it does not define.") from error


def _tiers(root: Element, path: Path) -> list[Tier]:
    slots = {
        slot.get("TIME_SLOT_ID"): parse_seconds(value, str(path)) / 1000 if (value := slot.get("TIME_VALUE")) else None
        for slot in root.iter("TIME_SLOT")
    }
    spans, links, elements = {}, dict[str | None, str | None](), root.findall("TIER")
    for element in elements:
        where, aligned = f"{path}, tier {element.get('TIER_ID')!r}", list(element.iter("ALIGNABLE_ANNOTATION"))
        order = list(dict.fromkeys(node.get(f"TIME_SLOT_REF{side}") for node in aligned for side in (1, 2)))
        slots |= zip(order, filled_times([slots[slot] for slot in order], range(len(order)), where), strict=True)
        for node in aligned:
            start, end = (slots[node.get(f"TIME_SLOT_REF{side}")] for side in (1, 2))
            spans[node.get("ANNOTATION_ID")] = parse_span(start, end, where)
        links |= {node.get("ANNOTATION_ID"): node.get("ANNOTATION_REF") for node in element.iter("REF_ANNOTATION")}

    def span(name: str | None) -> tuple[float, float]:
        for _ in elements:  # a chain of references is no longer than the list of tiers
            name = links.get(name, name)
        return spans[name]

    tiers = {}
    for element in elements:
        annotations = [
            Annotation(*span(node.get("ANNOTATION_ID")), node.findtext("ANNOTATION_VALUE", "").strip())
            for node in element.iterfind("ANNOTATION/*")
        ]
        name, timed = element.get("TIER_ID", ""), element.find("ANNOTATION/REF_ANNOTATION") is None
        tiers[name] = Tier(name, annotations, normal_name(element.get("PARTICIPANT")), timed=timed)
    parents = {element.get("TIER_ID", ""): element.get("PARENT_REF") for element in elements}
    for name, tier in tiers.items():
        top = name
        for _ in elements:
            top = parents[top] or top
        tier.parent = tiers[top] if top != name and not parents[top] else None
    return list(tiers.values())


def tiers_as_eaf(tiers: Sequence[Tier], media: Sequence[Path], folder: Path) -> str:
    """A document that links `media`, by their full paths and as seen from the `folder` that it is saved in."""
    # The schema demands a date. A fixed one keeps the file the same from run to run.
    root = Element("ANNOTATION_DOCUMENT", SCHEMA, AUTHOR="", DATE="1970-01-01T00:00:00Z", FORMAT="3.0", VERSION="3.0")
    header, order = SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds"), SubElement(root, "TIME_ORDER")
    for file in map(Path.absolute, media):
        kind = "audio/x-wav" if file.suffix.lower() == ".wav" else mimetypes.guess_type(file)[0] or "unknown"
        link = SubElement(header, "MEDIA_DESCRIPTOR", MEDIA_URL=file.as_uri(), MIME_TYPE=kind)
        link.set("RELATIVE_MEDIA_URL", re.sub(r"^(?!\.\./)", "./", seen_from(folder, file)))
    times: list[tuple[int, Element, str]] = []
    for tier in tiers:
        element = SubElement(root, "TIER", LINGUISTIC_TYPE_REF="event", TIER_ID=tier.name)
        if tier.participant:
            element.set("PARTICIPANT", tier.participant)
        for start, end, text in tier.annotations:
            name = f"a{len(times) // 2 + 1}"
            node = SubElement(SubElement(element, "ANNOTATION"), "ALIGNABLE_ANNOTATION", ANNOTATION_ID=name)
            SubElement(node, "ANNOTATION_VALUE").text = text
            times += [(round(start * 1000), node, "TIME_SLOT_REF1"), (round(end * 1000), node, "TIME_SLOT_REF2")]
    for number, (time, node, side) in enumerate(sorted(times, key=lambda entry: entry[0]), 1):
        SubElement(order, "TIME_SLOT", TIME_SLOT_ID=f"ts{number}", TIME_VALUE=str(time))
        node.set(side, f"ts{number}")
    SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId").text = str(len(times) // 2)
    SubElement(root, "LINGUISTIC_TYPE", GRAPHIC_REFERENCES="false", LINGUISTIC_TYPE_ID="event", TIME_ALIGNABLE="true")
    ElementTree.indent(root, "    ")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'
