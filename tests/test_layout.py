import re
from pathlib import Path

import wikimatch

PACKAGE = Path(wikimatch.__file__).parent
LAYERS = [
    *("runtime", "io", "stats", "words", "corpus", "wikipedia", "features"),
    *("embedding", "matching", "experiments", "report", "cli"),
]


def test_every_module_is_in_a_layer():
    names = {path.relative_to(PACKAGE).parts[0] for path in PACKAGE.rglob("*.py")}
    assert names == {*LAYERS, "__init__.py", "__main__.py"}


def test_imports_point_only_up_the_layers():
    upward = [
        (path.name, imported)
        for position, layer in enumerate(LAYERS)
        for path in (PACKAGE / layer).rglob("*.py")
        for imported in re.findall(r"(?:from|import) wikimatch\b\.?(\w*)", path.read_text(encoding="utf-8"))
        if imported not in LAYERS[: position + 1]
    ]
    assert upward == []


def test_every_public_name_loads():
    assert all(callable(getattr(wikimatch, name)) for name in wikimatch.__all__)
