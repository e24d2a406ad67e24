import sys

import pytest
from hypothesis import settings

from wikimatch.cli.app import main

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


class Command:
    """Runs `wikimatch` in this process, in an empty folder."""

    def __init__(self, monkeypatch, capsys):
        self._monkeypatch, self._capsys = monkeypatch, capsys

    def __call__(self, *arguments, status=0):
        self._monkeypatch.setattr(sys, "argv", ["wikimatch", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        output = self._capsys.readouterr()
        assert stopped.value.code == status, output.err
        return output

    def error(self, *arguments):
        """The one message of a command that must fail on bad input."""
        output = self(*arguments, status=2)
        assert output.out == ""
        [message] = [line for line in output.err.splitlines() if line.startswith("Error")]
        return message


@pytest.fixture
def wikimatch(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    return Command(monkeypatch, capsys)
