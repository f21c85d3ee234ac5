import re

import pytest


@pytest.mark.parametrize(
    ("page", "shown"),
    [
        ("coding_conversations", r"\| whistle \| 4 \| new label \| (1\.00|0\.[89])"),
        ("analysing_calls", r"(?s)Skipped: .*missing\.wav.*SPEAKER_2"),
        ("training_models", r"(?s)'label': 'verbal_listening'.*trainable params"),
    ],
)
def test_the_tutorials_run(page, shown, root, practice, tuned, work, tmp_path, monkeypatch, capsys):
    (folder := tmp_path / "runs" / "tutorial" / "model").mkdir(parents=True)
    links = {tmp_path / "examples": root / "examples", folder.with_name("recordings"): practice}
    for link, target in (links | {folder / "features": work / "features"}).items():
        link.symlink_to(target)
    monkeypatch.chdir(tmp_path)
    text = (root / "docs" / "tutorials" / f"{page}.md").read_text(encoding="utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), {})
    assert re.search(shown, capsys.readouterr().out)


def test_the_map_of_the_papers_names_files_that_exist(root):
    named = re.findall(r"`([\w/]+\.py)`", (root / "docs" / "papers.md").read_text(encoding="utf-8"))
    assert len(named) > 20
    assert [name for name in named if not (root / "src" / "multimodal_dialogue" / name).is_file()] == []
