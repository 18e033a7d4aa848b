import io

import pytest


@pytest.fixture
def piped(cli, monkeypatch, tmp_path):
    """Consult a rule file, or rules given as text, with these lines on standard input."""

    def consult(rules, lines, *arguments):
        if isinstance(rules, str):
            (tmp_path / "r.rules").write_text(rules, encoding="utf-8")
            rules = "r.rules"
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        return cli("consult", rules, *arguments)

    return consult
