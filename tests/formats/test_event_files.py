import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from multimodal_dialogue import DialogueEvents, InputError
from multimodal_dialogue.formats.event_json import is_replaceable, read_json, write_json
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


@given(st.lists(st.tuples(st.integers(0, 10**6), st.integers(0, 999), st.none() | st.sampled_from(["Zoë", "=B"]))))
def test_json_round_trip(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("json") / "a.json"
    found = [
        {"label": "verbal_listening", "start": a / 100, "end": (a + b) / 100, "speaker": who, "addressee": None}
        for a, b, who in rows
    ]
    write_json(written := DialogueEvents(found, ["verbal_listening"], 12.5), path)
    read = read_json(path)
    assert (read, vars(read)) == (written, vars(written))
    assert is_replaceable(path)


@pytest.mark.parametrize(
    ("change", "cause"), [({"format_version": 2}, "upgrade"), ({"events": 3}, "events"), ({"events": [3]}, "no label")]
)
def test_bad_json_names_the_cause(tmp_path, change, cause):
    write_json(DialogueEvents(), path := tmp_path / "a.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    assert not is_replaceable(path)
    with pytest.raises(InputError, match=cause):
        read_json(path)
