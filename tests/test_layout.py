import re
from pathlib import Path

import wikimatch

LAYERS = ["stats", "words", "corpus", "wikipedia", "features", "embedding", "matching", "experiments", "report", "cli"]


def test_imports_point_only_up_the_layers():
    package = Path(wikimatch.__file__).parent
    upward = [
        (path.name, imported)
        for position, layer in enumerate(LAYERS)
        for path in (package / layer).rglob("*.py")
        for imported in re.findall(r"(?:from|import) wikimatch\.(\w+)", path.read_text(encoding="utf-8"))
        if imported in LAYERS[position + 1 :]
    ]
    assert upward == []


def test_every_public_name_loads():
    assert all(callable(getattr(wikimatch, name)) for name in wikimatch.__all__)
