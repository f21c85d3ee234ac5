"""The review page, driven from the keyboard in headless Chromium."""

import base64
import json
import re
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.signal import correlate

from multimodal_dialogue import DialogueEvents
from multimodal_dialogue.formats.event_files import read_events
from multimodal_dialogue.media.audio import read_audio
from multimodal_dialogue.report.export import write_events
from multimodal_dialogue.report.pages import style_page
from multimodal_dialogue.report.timeline_plot import plot_timeline
from multimodal_dialogue.summary import summarize
from multimodal_dialogue.timeline import LABELS

ODD = "</script><img src=x onerror=alert(1)> & Zoë"


def result(count, gap=5.0):
    names = ["Ann", ODD, None]
    events = [
        {"label": LABELS[n % 3], "start": 4 + gap * n, "end": 5 + gap * n, "score": round(0.9 - n % 8 / 10, 1)}
        | {"speaker": names[n % 4 % 3], "addressee": names[(n % 4 + 1) % 3], "cue": None}
        for n in range(count)
    ]
    people = {name: {"talk_time": 20.0, "others_talk_time": 30.0, "turns": 4} for name in names[:2]}
    return DialogueEvents(events, LABELS[:3], 10 + gap * count, people, {LABELS[3]: "There is no video."})


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page of events, and afterwards checks that it raised no error and asked for nothing but itself."""
    context, faults = browser.new_context(offline=True), []
    page = context.new_page()
    page.set_default_timeout(20_000)
    page.on("pageerror", faults.append)
    page.on("dialog", faults.append)
    page.on("request", lambda sent: sent.url.startswith(("blob:", "data:", tmp_path.as_uri())) or faults.append(sent))

    def visit(events, *media, **options):
        write_events(events, tmp_path / "call.html", media, **options)
        page.goto((tmp_path / "call.html").as_uri())
        return page

    yield visit
    context.close()
    assert faults == []


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def downloaded(page, folder):
    with page.expect_download() as download:
        press(page, "d")
    download.value.save_as(path := folder / download.value.suggested_filename)
    assert path.name == "call.events.json"
    return read_events(path)


def count(page):
    return page.locator("#list tbody tr").count()


def test_correcting_from_the_keyboard_survives_a_reload(visit, sample, tmp_path):
    page = visit(original := result(5), sample)
    assert "There is no video." in page.inner_text("aside")
    press(page, "j")
    page.wait_for_function("() => 1 < sound.currentTime && sound.currentTime < 4 && !sound.paused")
    press(page, "a x 4 s . . j x k x u Space")
    page.evaluate("seek(30)")
    press(page, "n 3 s s t")
    page.evaluate("seek(31.5)")
    press(page, "o")
    page.reload()
    corrected = downloaded(page, tmp_path)
    assert [(e["label"], e["start"], e["end"], e["speaker"], e.get("review")) for e in corrected] == [
        (LABELS[0], 4, 5, "Ann", "accepted"),
        (LABELS[3], 14.2, 15.2, "Ann", "changed"),
        (LABELS[1], 24, 25, "Ann", None),
        (LABELS[2], 30, 31.5, ODD, "added"),
    ]
    assert (corrected[1]["cue"], corrected.people, corrected.not_analysed) == ("nod", original.people, {})


def test_the_pages_summary_is_the_librarys(visit):
    events = result(11)
    events.analysed += ["praise", "sneeze"]
    events[0]["label"], events[0]["addressee"] = "praise", ODD
    events[1]["label"], events[1]["addressee"] = "sneeze", None
    page = visit(events)
    shown = page.evaluate(
        "[...$('summary').rows].slice(2).map((row) => [...row.cells].map((cell) => cell.textContent))"
    )
    for cells, row in zip(shown, summarize(events), strict=True):
        columns = [name for name in row if name.endswith(("_made", "_received"))]
        rates = ("" if row[f"{name}_per_minute"] is None else f" ({row[f'{name}_per_minute']:.1f})" for name in columns)
        assert cells[0] == (row["person"] or "unknown")
        assert cells[3:] == [
            "" if row[n] is None else f"{row[n]}{rate}" for n, rate in zip(columns, rates, strict=True)
        ]


def test_two_thousand_events_and_the_filters(visit):
    page = visit(events := result(2000, 1.7))
    assert count(page) == 2000
    page.select_option("#show-label", LABELS[2])
    page.select_option("#show-person", label=ODD)
    page.fill("#show-score", "0.5")
    wanted = [e for e in events if (e["label"], e["speaker"]) == (LABELS[2], ODD) and e["score"] >= 0.5]
    assert count(page) == len(wanted) > 0
    press(page, "Enter j x x")
    assert page.inner_text("#progress") == "2 of 2000 checked"


def test_blind_coders_see_neither_the_model_nor_each_other(visit, sample, tmp_path):
    page = visit(result(5), sample)
    page.check("#blind")
    assert count(page) == 0
    press(page, "n 1")
    for name, expected in [("Kim", 1), ("Lee", 0), ("Kim", 1)]:
        page.fill("#coder", name)
        press(page, "Enter")
        assert len(downloaded(page, tmp_path)) == count(page) == expected
    page.uncheck("#blind")
    assert count(page) == 5
    assert visit(result(5), blind=True).is_disabled("#blind")
    assert '"score"' not in page.text_content("#data")


def test_a_coders_own_labels_and_people(visit, tmp_path):
    page = visit(DialogueEvents([], [], 10))
    for field, text in [("#new-label", "Shared laughter"), ("#new-person", "Cy")]:
        page.fill(field, text)
        press(page, "Enter")
    press(page, "n 8 s")
    coded = downloaded(page, tmp_path)
    assert (coded[0]["label"], coded[0]["speaker"], coded.analysed) == ("shared_laughter", "Cy", ["shared_laughter"])


def test_a_video_is_linked_and_follows_the_sound(visit, data, tmp_path):
    page = visit(result(5), shutil.copy(data / "video" / "interview.mp4", tmp_path / "a #1?.mp4"))
    press(page, "j j j")
    page.wait_for_function("() => !picture.hidden && picture.currentTime > 11")


def test_a_shot_of_the_style_page_plays(visit, sample, tmp_path):
    best = {"label": "explains", "score": 0.8}
    shot = {"start": 12.0, "end": 15.0, "text": ODD, "passage": 0, "weight": 0.2, "selected": ["audio"]}
    passage = {"start": 0.0, "end": 15.0, **best, "scores": [best]}
    explained = {"scores": [best], "duration": 15.0, "modalities": ["text"], "passages": [passage], "shots": [shot]}
    (path := tmp_path / "style.html").write_text(style_page(explained, path, [sample], ODD), encoding="utf-8")
    (page := visit(result(0))).goto(path.as_uri())
    assert page.inner_text("mark") == page.title() == ODD
    page.click("mark")
    page.wait_for_function("() => sound.currentTime > 12")


def test_the_sound_inside_keeps_the_clock(tmp_path, sample, sample_audio):
    write_events(result(1), tmp_path / "a.html", sample)
    media = json.loads(re.search(r'id="media"[^>]*>(.*?)<', (tmp_path / "a.html").read_text(encoding="utf-8"))[1])
    (tmp_path / "a.mp3").write_bytes(base64.b64decode(media["sound"]))
    lag = correlate(read_audio(tmp_path / "a.mp3"), sample_audio[320_000:400_000], "valid").argmax()
    assert np.abs(lag - 320_000) < 16


def test_the_timeline_plot():
    picture = ElementTree.fromstring(plot_timeline(result(6), 8, 20)._repr_svg_())
    texts = [node.text for node in picture.iterfind(".//{*}text")]
    assert {"Ann", "unknown", "0:10", "Not analysed: nonverbal listening"} <= set(texts)
    assert [node.text.split()[0] for node in picture.iterfind(".//{*}title")] == ["0:09.0", "0:14.0", "0:19.0"]
