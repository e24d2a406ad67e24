"""Manuals from Debian's packages. They are unpacked in build/, and nothing is installed."""

import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

_FOLDER = Path(__file__).parents[1] / "build" / "debian"


def unpacked(package: str) -> Path:
    """The package's usr/share."""
    if not (root := _FOLDER / package).is_dir():
        if not shutil.which("apt-get"):
            sys.exit(f"This needs Debian's package {package}, unpacked in {root}.")
        _FOLDER.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=_FOLDER) as scratch:
            subprocess.run(["apt-get", "download", "-qq", package], cwd=scratch, check=True)
            subprocess.run(["dpkg-deb", "--extract", *Path(scratch).glob("*.deb"), package], cwd=scratch, check=True)
            with suppress(OSError):  # another process has unpacked it meanwhile
                Path(scratch, package).rename(root)
    return root / "usr" / "share"


def libreoffice_help(lang: str) -> Path:
    """The folder of pages for a label such as en-US or ja."""
    return unpacked(f"libreoffice-help-{lang.lower()}") / "libreoffice" / "help" / lang / "text"
