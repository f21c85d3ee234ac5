import re

import pytest


@pytest.mark.parametrize("page", ["README.md", "docs/usage.md"])
def test_the_python_examples_run(root, page, monkeypatch, capsys):
    monkeypatch.chdir(root)
    for example in re.findall(r"```python\n(.*?)```", (root / page).read_text(encoding="utf-8"), re.DOTALL):
        exec(example, {})
    assert "verbal_listening" in capsys.readouterr().out
