import csv
import json

import pympi
import pytest
import webvtt
from hypothesis import given
from hypothesis import strategies as st
from praatio import textgrid

from multimodal_dialogue import DialogueEvents, InputError
from multimodal_dialogue.formats.event_files import events_as_text, read_events
from multimodal_dialogue.formats.event_table import read_table

EXPECTED = [{"label": "verbal_listening", "start": 62.5, "end": 63.0, "speaker": "Zoë", "addressee": None}]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "label,start,end,speaker\nverbal_listening,62.5,63,Zoë\n",
        '"label";"start_s";"end (sec.)";"speaker"\n"verbal_listening";62.5;63;"Zoë"\n',
        "Label;Start;End;Speaker\r\nVerbal listening;62,5;63;Zoë\r\n;;;\r\n",
        'Coding, round 2\n\nSPEAKER\tEnd time\tStart (s)\tLabel\n\nZoë\t0:01:03\t1:02.5\t"verbal-listening"\n',
        "label,start,end,speaker\nverbal_listening,62.5,63,Zoë\nTotal,62.5,63,\n",
        'label, start, end, speaker, note\rverbal_listening, "62,5", 63 s, Zoë, "so, so"\r',
    ],
)
def test_tables_as_people_save_them(tmp_path, text, encoding):
    (tmp_path / "a.csv").write_bytes(text.encode(encoding))
    assert read_table(tmp_path / "a.csv") == EXPECTED


@pytest.mark.parametrize("name", ["Noë Növî-Naçtôgî", "Вири", "윽젖", "Vevo 👨‍🔬 ✅", "83 µm № 48"])
def test_names_keep_their_letters(tmp_path, name):
    (tmp_path / "a.csv").write_bytes(f"label,start,speaker\nx,1,{name}\ny,2,B\n".encode())
    assert read_table(tmp_path / "a.csv")[0]["speaker"] == name


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no header row"),
        ("label,start\nx,soon\n", "line 2: 'soon' is not a time"),
        ("label,start\nx,-1\n", "not a time"),
        ("label,start,end\nx,5,4\n", "before its start"),
        ("label,start,end\nx,1,5,2,5\n", "more cells"),
        ("label,start,start\nx,1,2\n", "more than one column"),
        ('label,start,note\nx,1,"oh\nx,2,b\n', "stray quote"),
        ("label,start\n,1\n", "no label"),
        ("meeting,label,start\na,x,1\nb,x,1\n", "2 recordings"),
    ],
)
def test_doubtful_tables_name_the_cause(tmp_path, text, cause):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_table(tmp_path / "a.csv")


def saved(events, path, media=()):
    path.write_bytes(events_as_text(events, path, media).encode())
    return path


def essence(events, *more):
    return sorted((e["label"], e["start"], e["end"], *(e[name] or "" for name in more)) for e in events)


NAMES = st.sampled_from([None, "Zoë Ng", "=1+1", "'@b", 'A "B" <&>, ;', "Al - Bo (2)", "李", "Nan", "7", "-3"])
LABELS = st.sampled_from(["competitive_interruption", "cooperative_interruption", "verbal_listening", "laughter"])


@st.composite
def results(draw):
    rows = draw(st.lists(st.tuples(LABELS, st.integers(0, 9000), st.integers(1, 4000), NAMES, NAMES), max_size=12))
    found = [
        {"label": label, "start": a / 1000, "end": (a + b) / 1000, "speaker": who, "addressee": whom, "score": 0.5}
        for label, a, b, who, whom in rows
    ]
    return DialogueEvents(
        found, ["verbal_listening"], 12.5, {"Zoë Ng": {"talk_time": 3.0}}, {"nod": "No video."}, "timing"
    )


@given(results())
def test_json_keeps_everything(tmp_path_factory, written):
    read = read_events(saved(written, tmp_path_factory.mktemp("json") / "a.json"))
    assert (read, vars(read)) == (written, vars(written))


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".txt", ".eaf", ".TextGrid"])
@given(written=results())
def test_round_trips(tmp_path_factory, suffix, written):
    kept = ["speaker"] if suffix in (".eaf", ".TextGrid") else ["speaker", "addressee"]
    read = read_events(saved(written, tmp_path_factory.mktemp("trip") / f"a{suffix}"))
    assert essence(read, *kept) == essence(written, *kept)


@given(results())
def test_praatio_and_pympi_read_every_event_and_nothing_else(tmp_path_factory, written):
    folder = tmp_path_factory.mktemp("tiers")
    grid = textgrid.openTextgrid(str(saved(written, folder / "a.TextGrid")), False, "error")
    assert sorted((label, a, b) for tier in grid.tiers for a, b, label in tier.entries) == essence(written)
    eaf = pympi.Eaf(str(saved(written, folder / "a.eaf", [folder / "a b.wav"])))
    held = (entry for tier in eaf.tiers for entry in eaf.get_annotation_data_for_tier(tier))
    assert sorted((label, a / 1000, b / 1000) for a, b, label in held) == essence(written)
    assert eaf.media_descriptors[0]["RELATIVE_MEDIA_URL"] == "./a b.wav"


@given(results())
def test_webvtt_reads_back(tmp_path_factory, written):
    cues = webvtt.read(str(saved(written, tmp_path_factory.mktemp("cues") / "a.vtt")))
    assert [(cue.start, cue.end, cue.text.split()[0]) for cue in cues] == [
        (f"00:00:{e['start']:06.3f}", f"00:00:{e['end']:06.3f}", e["label"]) for e in written
    ]


def test_a_name_stays_text_in_a_spreadsheet(tmp_path):
    events = DialogueEvents([{"label": "x", "start": 1, "end": 1, "speaker": "=cmd()", "addressee": "+Zoë"}])
    with saved(events, tmp_path / "a.csv").open(encoding="utf-8-sig") as file:
        assert list(csv.reader(file))[1][3:5] == ["'=cmd()", "'+Zoë"]
    assert essence(read_events(saved(events, tmp_path / "a.TextGrid"))) == [("x", 1, 1.001)]


def test_tiers_that_a_coder_made(tmp_path):
    eaf = pympi.Eaf()
    for tier, text in [("Ann", "Verbal listening"), ("Bo - nods", "nod"), ("laughter", ""), ("tx@Bo", "Hello there")]:
        eaf.add_tier(tier)
        eaf.add_annotation(tier, 1000, 2000, text)
    eaf.to_file(str(path := tmp_path / "a.eaf"))
    assert [(e["tier"], e["speaker"], e["label"]) for e in read_events(path)][:3] == [
        ("Ann", "Ann", "verbal_listening"),
        ("Bo - nods", "Bo", "nod"),
        ("laughter", None, "laughter"),
    ]
    assert [e["label"] for e in read_events(path, labels=[])] == ["verbal_listening", "nonverbal_listening", "laughter"]
    path.write_text(path.read_text().replace(">Hello there<", ">interruption<").replace(">nod<", ">x<"))
    assert [e["speaker"] for e in read_events(path, labels=["laughter"])] == ["Ann", None, "Bo"]


def test_audacitys_own_files(data):
    events = read_events(data / "formats" / "audacity" / "spinetail.txt")
    assert (len(events), essence(events)[0]) == (18, ("crer", 0.506924, 3.041545))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 2}, "upgrade"),
        ({"events": 3}, "events"),
        ({"events": [3]}, "no label"),
        ({"people": {"A": 3}}, "people"),
    ],
)
def test_bad_json_names_the_cause(tmp_path, change, cause):
    path = saved(DialogueEvents(), tmp_path / "a.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=cause):
        read_events(path)
