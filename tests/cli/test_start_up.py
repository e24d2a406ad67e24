"""A command imports no slow library that it has no use for."""

import json
import subprocess
import sys

TEXTS = {
    "en": ["The Loire is a river of 1006 km in France.", "Victor Hugo was a French writer who was born in 1802."],
    "fr": ["La Loire est un fleuve de 1006 km en France.", "Victor Hugo est un écrivain français né en 1802."],
}


def packages_imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "wikimatch", *map(str, arguments)]
    lines = subprocess.run(command, capture_output=True, check=True).stderr.decode(errors="replace").splitlines()
    modules = [line.rpartition("|")[2].strip() for line in lines if line.startswith("import time")]
    return {module.partition(".")[0] for module in modules}


def test_align_imports_no_library_for_models_tables_or_plots(tmp_path):
    for lang, texts in TEXTS.items():
        rows = [json.dumps({"id": f"{lang}{number}", "text": text}) for number, text in enumerate(texts)]
        (tmp_path / f"{lang}.jsonl").write_text("\n".join(rows))
    packages = packages_imported_by("align", tmp_path / "en.jsonl", tmp_path / "fr.jsonl", "-o", tmp_path / "pairs.csv")
    assert "numba" in packages
    assert not packages & {"sklearn", "pandas", "matplotlib", "nltk"}
