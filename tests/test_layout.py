import re
from graphlib import TopologicalSorter
from pathlib import Path

import wikimatch

PACKAGE = Path(wikimatch.__file__).parent
LAYERS = [
    *("runtime", "io", "stats", "words", "corpus", "wikipedia", "features"),
    *(
        "embedding",
        "preparation",
        "matching",
        "alignment",
        "sentences",
        "results.py",
        "groups.py",
        "status.py",
        "matcher.py",
    ),
    *("experiments", "report", "cli"),
]


def modules_of(layer):
    return [PACKAGE / layer] if layer.endswith(".py") else list((PACKAGE / layer).rglob("*.py"))


def test_no_module_imports_itself_through_others():
    imports = {
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): re.findall(
            r"^from (wikimatch\.[\w.]+) import", path.read_text(encoding="utf-8"), re.MULTILINE
        )
        for layer in LAYERS
        for path in modules_of(layer)
    }
    assert len(list(TopologicalSorter(imports).static_order())) >= len(imports)  # A circle raises CycleError.


def test_every_module_is_in_a_layer():
    names = {path.relative_to(PACKAGE).parts[0] for path in PACKAGE.rglob("*.py")}
    assert names == {*LAYERS, "__init__.py", "__main__.py"}


def test_imports_point_only_up_the_layers():
    upward = [
        (path.name, imported)
        for position, layer in enumerate(LAYERS)
        for path in modules_of(layer)
        for imported in re.findall(r"(?:from|import) wikimatch\b\.?(\w*)", path.read_text(encoding="utf-8"))
        if imported not in [name.removesuffix(".py") for name in LAYERS[: position + 1]]
    ]
    assert upward == []


def test_every_public_name_loads():
    assert all(callable(getattr(wikimatch, name)) for name in wikimatch.__all__)
