"""Manuals from Debian's packages. They are unpacked in build/, and nothing is installed."""

import shutil
import subprocess
import sys
from pathlib import Path

_FOLDER = Path(__file__).parents[1] / "build" / "debian"


def unpacked(package: str) -> Path:
    """The package's usr/share."""
    if not (root := _FOLDER / package).is_dir():
        if not shutil.which("apt-get"):
            sys.exit(f"This needs Debian's package {package}, unpacked in {root}.")
        _FOLDER.mkdir(parents=True, exist_ok=True)
        subprocess.run(["apt-get", "download", "-qq", package], cwd=_FOLDER, check=True)
        [archive] = _FOLDER.glob(f"{package}_*.deb")
        subprocess.run(["dpkg-deb", "--extract", archive, root], check=True)
        archive.unlink()
    return root / "usr" / "share"


def libreoffice_help(lang: str) -> Path:
    """The folder of pages for a label such as en-US or ja."""
    return unpacked(f"libreoffice-help-{lang.lower()}") / "libreoffice" / "help" / lang / "text"
