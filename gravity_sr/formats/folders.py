"""Telling data from the headers, documents and pictures that come with it."""

import os
import re
from itertools import product
from pathlib import Path, PurePath

_HEADERS = (".h77", ".h77t")
_COMPANIONS = (".prj", ".tfw", ".dfn", ".aux.xml")
_COMPRESSED = r"(\.gz|\.bz2|\.xz)?"
_NOT_DATA = re.compile(
    r"(?i)(.*\.(pdf|docx?|rtf|odt|md|rst|html?|xml|json|ya?ml|toml|png|jpe?g|gif|svg|e?ps|kml|kmz"
    r"|cpt|prj|tfw|ovr|aux|e77|md5|sha\d*|py|sh|m|r|ipynb|bak|swp|tmp|part|lock|ini|db|h77t?|dfn|des|met|gi)"
    r"|(.*[-_ .])?read[-_ ]?me.*|(licen[cs]e|copying|citations?|terms|manifest|tagmanifest|bagit"
    r"|bag-info|checksums?|md5sums?|sha\d*sums?|notes|changelog|r2r_grav_format)([-_.].*)?"
    r"|gmt\.(history|conf)|~\$.*|.*~)" + _COMPRESSED
)


def is_header(path: PurePath) -> bool:
    """Tell whether this is an MGD77 or MGD77T header file."""
    return _plain(path).suffix.lower() in _HEADERS and not _is_hidden(path.name)


def is_companion(path: PurePath) -> bool:
    """Tell whether this file only says how to read the data file beside it."""
    return is_header(path) or (
        path.name.lower().endswith(_COMPANIONS) and not _is_hidden(path.name)
    )


def _plain(path: PurePath) -> PurePath:
    return path.with_suffix("") if path.suffix.lower() in (".gz", ".bz2", ".xz") else path


def file_stem(path: PurePath | str) -> str:
    """Return the file's name without its folder, its suffix or a compressor's suffix."""
    return _plain(PurePath(path)).stem


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name in ("__MACOSX", "__pycache__")


def is_ship_file(relative: PurePath) -> bool:
    """Tell by its name whether a file within a folder or an archive may hold readings."""
    return not any(map(_is_hidden, relative.parts)) and not _NOT_DATA.fullmatch(relative.name)


def find_ship_files(folder: Path | str) -> list[Path]:
    """Return the files in and below the folder that may hold readings, sorted."""
    found, seen = [], set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := Path(parent).resolve()) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not _is_hidden(name))
        found += [Path(parent, name) for name in names if is_ship_file(PurePath(name))]
    return sorted(path for path in found if path.is_file())


def sidecars(path: Path | str) -> list[Path]:
    """Return the files beside a data file, of its stem in either case, that are read with it."""
    path = Path(path)
    if is_header(path):
        return []
    stem = file_stem(path)
    endings = [case + gz for end in _HEADERS for case in (end, end.upper()) for gz in ("", ".gz")]
    endings += [case for end in _COMPANIONS[:-1] for case in (end, end.upper())]
    endings += [f"{path.suffix}.aux.xml"] + [""] * (path.suffix.lower() == ".ers")
    found: list[Path] = []
    for name in product((stem, stem.lower(), stem.upper()), endings):
        header = path.parent / "".join(name)
        if header.is_file() and not any(map(header.samefile, found)):
            found.append(header)
    return found
