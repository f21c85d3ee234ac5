import json
from collections import Counter
from dataclasses import astuple

import pympi
import pytest
from praatio import textgrid

from multimodal_dialogue import InputError
from multimodal_dialogue.formats.transcripts import is_transcript, read_transcript

TALK = [(62.5, 65.0, "Zoë", "So, as I said."), (64.0, 64.5, "Bo Li", "Mm-hmm.")]
RECORDS = [dict(zip(("start", "end", "speaker", "text"), row, strict=True)) for row in TALK]
SAME_TALK = {
    "plain.csv": 'speaker,start,end,text\nZoë,62.5,65,"So, as I said."\nBo Li,64,64.5,Mm-hmm.\n',
    "sheet.CSV": "Call 7;;;\n\nSpeaker;Start (s);End;Text\n"
    "Bo  Li ;64;64,5;Mm-hmm.\n;;;\nZoë;1:02,5;1:05;So, as I said.\n",
    "ms.tsv": "who\tonset_ms\tduration_ms\tword\nZoë\t62500\t2500\tSo, as I said.\nBo Li\t64000\t500\tMm-hmm.\n",
    "tags.csv": 'speaker,start,end,text\nZoë,62.5,65,"<UNIN/> So, <UNSURE>as I</UNSURE> said [laughs]."\n'
    "Bo Li,64,64.5,(coughs) Mm-hmm\nbo li,64.5,64.5,.\nZOË,70,71,[door slams]\nZoë,72,73,\n",
    "jefferson.csv": 'speaker,start,end,text\nZoë,62.5,65,"So, (0.4) as [I said]."\nBo Li,64,64.5,[Mm-hmm.] ((nods))\n',
    "zoom.vtt": "WEBVTT\n\n1\n00:01:02.500 --> 00:01:05.000\nZoë: So, as I said.\n"
    "2\n01:04.000 --> 01:04.500\nBo Li: Mm-hmm.",
    "teams.vtt": "WEBVTT\n\nNOTE x\n\nab/1-0\n0:1:2.500 --> 0:1:5.0 align:start\n"
    "<v Zo&#235;>So,\nas <i>I</i> said.</v>\n\n"
    "NOTE later\n\nab/2-0\n0:1:4.0 --> 0:1:4.500\n<v Bo Li>Mm-hmm.</v>\n",
    "a.srt": "1\n00:01:02,500 --> 00:01:05,000\n[Zoë]: So, as I said.\n\n"
    "2\n00:01:04,000 --> 00:01:04,500\nBo Li: Mm-hmm.\n",
    "whisperx.json": json.dumps({"segments": RECORDS}, ensure_ascii=False),
    "elan.txt": "tx\tZoë\t00:01:02.500\t62.5\t00:01:05.000\t65.0\t00:00:02.500\t2.5\tSo, as I said.\n"
    "Bo Li\t\t00:01:04.000\t64.0\t00:01:04.500\t64.5\t00:00:00.500\t0.5\tMm-hmm.\n"
    "notes\t\t00:00:01.000\t1.0\t00:00:02.000\t2.0\t00:00:01.000\t1.0\tstarts late\n",
    "elan_ms.txt": "Zoë\t62500\t65000\tSo, as I said.\nBo Li\t64000\t64500\tMm-hmm.\n",
    "elan_columns.txt": "Begin Time - msec\tEnd Time - msec\tZoë\tBo Li\n62500\t65000\tSo, as I said.\t\n"
    "64000\t64500\t\tMm-hmm.\n",
}


def rows(source):
    return [astuple(utterance) for utterance in read_transcript(source).utterances]


def saved(folder, name, text):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def grid(path, tiers, form="long_textgrid"):
    document = textgrid.Textgrid()
    for name, entries in tiers.items():
        document.addTier(textgrid.IntervalTier(name, entries, 0, 100))
    document.save(str(path), form, includeBlankSpaces=True)
    return path


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-16", "\r\n"), ("cp1252", "\r")])
@pytest.mark.parametrize("name", SAME_TALK)
def test_every_form_gives_the_same_talk(tmp_path, name, encoding, newline):
    (tmp_path / name).write_text(SAME_TALK[name], encoding=encoding, newline=newline)
    assert is_transcript(name)
    assert rows(tmp_path / name) == TALK == rows(RECORDS)


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
def test_a_persons_other_tiers_are_not_people(tmp_path, form):
    tiers = {
        "Ann": [(1, 3, 'Say "item [1]"')],
        "Ann - words": [(1, 2, "Say"), (2, 3, '"item"'), (3, 4, "sil")],
        "Ann - phones": [(1, 2, "s")],
        "Bo": [(2, 3, "Yes")],
        "Bo - interruption": [(2, 3, "cooperative_interruption")],
    }
    path = grid(tmp_path / "a.TextGrid", tiers, form)
    assert rows(path) == [(1, 2, "Ann", "Say"), (2, 3, "Ann", '"item"'), (2, 3, "Bo", "Yes")]
    path.write_text(path.read_text()[:-200])
    with pytest.raises(InputError, match="cut short"):
        read_transcript(path)


def test_a_tier_that_says_who_speaks(tmp_path):
    tiers = {"speaker": [(0, 2, "Ann"), (2, 3, "Bo")], "text": [(0, 1, "So"), (2, 3, "Yes"), (5, 6, "Well")]}
    assert [row[2:] for row in rows(grid(tmp_path / "a.TextGrid", tiers))] == [
        ("Ann", "So"),
        ("Bo", "Yes"),
        (None, "Well"),
    ]


def test_eaf_with_dependent_tiers(tmp_path):
    document = pympi.Eaf()
    document.add_linguistic_type("linked", "Symbolic_Association", timealignable=False)
    document.add_tier("ref@Zoë")
    document.add_tier("Bo Li")
    document.add_annotation("ref@Zoë", 62500, 65000, "001")
    document.add_annotation("Bo Li", 64000, 64500, "Mm-hmm.")
    for name, parent, text in [("tx@Zoë", "ref@Zoë", "So, as I said."), ("Dutch", "Bo Li", "Ja hoor.")]:
        document.add_tier(name, "linked", parent)
        document.add_ref_annotation(name, parent, 64100, text)
    document.to_file(str(tmp_path / "a.eaf"))
    assert rows(tmp_path / "a.eaf") == TALK


def test_files_with_one_tier_name_are_different_people(tmp_path):
    paths = [grid(tmp_path / f"v1_{who}_final.TextGrid", {"Speaker": [(1, 2, who)]}) for who in ("doctor", "donor")]
    assert [row[2:] for row in rows(paths)] == [("doctor", "doctor"), ("donor", "donor")]
    assert [row[2] for row in rows({"Ann": paths[0], "Bo": paths[1]})] == ["Ann", "Bo"]


def test_two_copies_of_one_transcript_are_not_two_people(tmp_path):
    with pytest.raises(InputError, match="the same talk"):
        read_transcript([saved(tmp_path, name, SAME_TALK[name]) for name in ("zoom.vtt", "plain.csv")])


def test_untimed_words_and_split_tags(tmp_path):
    words = [
        {"word": "in", "start": 1, "end": 2},
        {"word": "20"},
        {"word": "24"},
        {"word": "[door", "start": 4, "end": 5},
    ]
    content = {"segments": [{"start": 1, "end": 7, "speaker": "A", "words": [*words, {"word": "slams]"}]}]}
    assert rows(saved(tmp_path, "a.json", json.dumps(content))) == [
        (1, 2, "A", "in"),
        (2, 3, "A", "20"),
        (3, 4, "A", "24"),
    ]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.tsv", "start\tend\ttext\n0\t2500\tHello there\n", [(0, 2.5, None, "Hello there")]),
        ("a.tsv", 'start\tend\ttext\n0\t2\t"No", he said\n', [(0, 2, None, '"No", he said')]),
        ("a.rttm", "SPEAKER x 1 1.5 2 <NA> <NA> s1 <NA> <NA>\n", [(1.5, 3.5, "s1", "")]),
        ("a.srt", "0:00 --> 0:01\nSo\n\n0:01 --> 0:02\nNote: no\n", [(0, 1, None, "So"), (1, 2, None, "Note: no")]),
        ("a.srt", "0:00 --> 0:02\nA: ab\nB: cd\n", [(0, 1, "A", "ab"), (1, 2, "B", "cd")]),
    ],
)
def test_particular_forms(tmp_path, name, text, expected):
    assert rows(saved(tmp_path, name, text)) == expected


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "", "no header row"),
        ("a.csv", "speaker,start,text\nA,1,Hi\n", "no end column"),
        ("a.csv", "speaker,start,end,text\nA,1,,Hi\n", "line 2: a time is missing"),
        ("a.csv", "speaker,start,end,text\nA,1000,1400,Hi\n", "milliseconds"),
        ("a.csv", 'speaker,start,end,text\nA,999.5,"1,001",Hi\n', "thousands or decimals"),
        ("a.csv", "label,start,end,speaker\nnod,1,2,A\n", "holds events"),
        ("a.csv", "file,speaker,start,end\na,A,1,2\nb,A,1,2\n", "2 recordings"),
        ("a.rttm", "SPEAKER x 1 1 2 <NA> <NA> s <NA> <NA>\nSPEAKER y 1 1 2 <NA> <NA> s <NA> <NA>", "2 recordings"),
        ("a.txt", "Ann\tP1\tn/a\t2.0\tHi\nAnn\tP1\t3.0\t4.0\tSo\nAnn\tP1\t5.0\t6.0\tNo", "'n/a' is not a time"),
        ("a.csv", "id,who,from,to,said\nu1,Ann,1.0,2.0,Hi\n", "no header row"),
        ("a.vtt", "WEBVTT\n", "no timed speech"),
        ("a.vtt", "WEBVTT\n\n0:05 --> 0:04\nHi\n", "line 3: .* before its start"),
        ("a.json", '{"text": "Hi"}', "not a transcript"),
        ("a.eaf", '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "DOCTYPE"),
        ("a.docx", "", "not a transcript"),
    ],
)
def test_doubtful_transcripts_name_the_cause(tmp_path, name, text, cause):
    with pytest.raises(InputError, match=cause):
        read_transcript(saved(tmp_path, name, text))


def test_a_huge_transcript_is_refused_unread(tmp_path):
    with (tmp_path / "a.vtt").open("wb") as file:
        file.truncate(201 * 10**6)
    with pytest.raises(InputError, match="limit of 200 MB"):
        read_transcript(tmp_path / "a.vtt")


@pytest.mark.parametrize(
    ("pattern", "speakers"),
    [
        ("eaf/example.eaf", {"s001": 3}),
        ("eaf/file02.eaf", {"A": 4, "B": 4}),
        ("elan_tsv/*", {"P001": 8}),
        ("rttm/sample.rttm", {"speaker90": 5, "speaker91": 5}),
        ("srt/dosparlants.srt", {"SPEAKER_00": 8, "SPEAKER_01": 6}),
        ("teams_vtt/*", {"Speaker A": 7, "Speaker B": 5, None: 1}),
        ("textgrid/mary.TextGrid", {None: 4}),
        ("textgrid/consultations/*02_*", {"doctor": 72, "patient": 50}),
        ("whisper_json/gossos.words.json", {None: 65}),
    ],
)
def test_other_tools_files(data, pattern, speakers):
    assert Counter(row[2] for row in rows(sorted((data / "formats").glob(pattern)))) == speakers
