import shutil
from pathlib import Path

import pytest

from multimodal_dialogue import DialogueEvents, InputError
from multimodal_dialogue.batches import Finder, read_manifest
from multimodal_dialogue.batches.finding import is_manifest
from multimodal_dialogue.batches.tasks import renamed

WORDS = "speaker,start,end,text\nA,1,2,audio file\n"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def make(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def found(find, *inputs):
    return sorted([path.as_posix() for path in job.paths()] for job in find(inputs))


def test_what_a_folder_holds(sample):
    blank = [
        "a.WAV",
        "a.vtt",
        "a.srt",
        "b.v2.mp4",
        "._a.wav",
        "zoom/video1.mp4",
        "zoom/Audio Record/audioAnn11.m4a",
        "x.docx",
    ]
    tables = {
        "a.words.csv": WORDS,
        "b.csv": WORDS,
        "a.events.csv": "",
        "index.csv": "file,topic\n",
        "deep/er/c.csv": "",
    }
    make({f"in/{name}": text for name, text in (dict.fromkeys(blank, "") | tables).items()})
    shutil.copy(sample, "in/no_extension")
    others = [["in/b.csv"], ["in/b.v2.mp4"], ["in/deep/er/c.csv"], ["in/no_extension"], ["in/zoom"]]
    assert found(find := Finder(), "in") == [["in/a.WAV"], *others]
    assert +find.passed_over == {".vtt": 1, ".srt": 1, ".csv": 3, ".docx": 1}
    assert found(Finder(pair=True), "in") == [["in/a.WAV", "in/a.vtt", "in/a.words.csv"], *others]
    assert found(Finder(), "in/**/c.*", "in/none*") == [["in/deep/er/c.csv"], ["in/none*"]]


@pytest.mark.parametrize(
    "text",
    [
        "recording,tracks,transcript,exclude,num_speakers,site\nv1,Zoë=a.wav|Bo=x/b.wav,t.vtt,1:00-1:35.5|5-9,2,Oslo\n",
        "Study\r\n\r\nRecording ID;Tracks;Transcripts;Leave out;Num speakers;site\r\n;;;;;\r\n"
        'v1;"Zoë = a.wav; Bo=x\\b.wav"'
        ";t.vtt;1:00 to 1:35,5, 5\u20139;2,0;Oslo\r\n",
        "recording\tperson\ttrack\ttranscript\texclude\tnum_speakers\tsite\nv1\tZoë\ta.wav\tt.vtt\t60-95.5\t2\tOslo\n"
        "V1\tBo\tx/b.wav\tt.vtt\t5-9\t\t\n",
    ],
)
def test_manifests_as_people_save_them(text):
    Path("study").mkdir()
    Path("study/list.csv").write_bytes(text.encode("utf-16"))
    (job,) = read_manifest("study/list.csv")
    assert is_manifest(Path("study/list.csv"))
    assert (job.name, job.columns) == ("v1", {"site": "Oslo"})
    assert job.given == {
        "tracks": {"Zoë": str(Path("study/a.wav")), "Bo": str(Path("study/x/b.wav"))},
        "transcript": [str(Path("study/t.vtt"))],
        "exclude": [(60, 95.5), (5, 9)],
        "num_speakers": 2,
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("clip,site\na.wav,x\n", "no header row"),
        ("media,site\n,x\n", "line 2: the recording has no media"),
        ("media,exclude\na.wav,02-Jan\n", "'Jan' is not a time"),
        ("media,exclude\na.wav,60,95\n", "more cells"),
        ("media,channels\na.wav,2\n", "separate or mixed"),
        ("media,num_speakers\na.wav,2.5\n", "whole number"),
        ("recording,media\nr,a.wav\nr,b.wav\n", "line 3: .* only one"),
        ("person,track\nAnn,a.wav\n", "needs a recording column"),
        ("tracks\nAnn=a.wav|ann=b.wav\n", "name of its own"),
        ("audio,video\na.wav,a.mp4\n", "name the one"),
    ],
)
def test_doubtful_manifests_name_the_cause(text, cause):
    make({"list.csv": text})
    with pytest.raises(InputError, match=cause):
        list(read_manifest("list.csv"))


def test_names_for_channels(caplog):
    make({"list.csv": 'media,roles\na.wav,"agent, customer"\n'})
    (job,) = read_manifest("list.csv")
    event = {"label": "x", "start": 1, "speaker": "CHANNEL_2", "addressee": "CHANNEL_1"}
    events = DialogueEvents([event], people={"CHANNEL_1": {"turns": 3}})
    named = renamed(events, job.names, "a.wav")
    assert (named[0]["speaker"], named[0]["addressee"], named.people) == ("customer", "agent", {"agent": {"turns": 3}})
    assert renamed(events, {"SPEAKER_1": "Ann"}, "a.wav") == events
    assert "no person SPEAKER_1" in caplog.text
