"""Read gravity models: ICGEM's .gfc and GeographicLib's .egm with its .egm.cof."""

import gzip
import io
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from gravity_sr.errors import GravityError

TEXT_SUFFIXES = (".gfc", ".gfc.gz")
BINARY_SUFFIXES = (".egm", ".egm.cof")
FORTRAN_EXPONENTS = bytes.maketrans(b"dD", b"ee")

LARGEST_COEFFICIENT = 1e-3
"""From degree 2 on, nothing in the Earth's field exceeds the flattening term, 4.8e-4."""


@dataclass(frozen=True)
class Coefficients:
    """A model of the potential: GM in m³/s², radius in m, 4π-normalised terms [order, degree]."""

    name: str
    gm: float
    radius: float
    cosine: np.ndarray
    sine: np.ndarray

    @property
    def degree(self) -> int:
        """The highest degree."""
        return self.cosine.shape[1] - 1

    @property
    def order(self) -> int:
        """The highest order."""
        return self.cosine.shape[0] - 1


def triangle(order: int, degree: int) -> np.ndarray:
    """Mark the entries of an [order, degree] array that exist: those with order <= degree."""
    return np.arange(order + 1)[:, None] <= np.arange(degree + 1)


def holds_coefficients(path: Path) -> bool:
    """Tell from its name whether a file is a spherical harmonic model."""
    return path.name.lower().endswith(TEXT_SUFFIXES + BINARY_SUFFIXES)


def reference_files(path: Path) -> list[Path]:
    """Return the files whose content defines the reference: .egm and .egm.cof go together."""
    if not path.name.lower().endswith(BINARY_SUFFIXES):
        return [path]
    pair = (
        [path.with_suffix(""), path]
        if path.suffix.lower() == ".cof"
        else [path, path.with_name(f"{path.name}.cof")]
    )
    for file in pair:
        if not file.is_file():
            raise GravityError(
                f"{file}: no such file; the model needs both {pair[0].name} and {pair[1].name}"
            )
    return pair


def read_coefficients(path: Path) -> Coefficients:
    """Read a .gfc, .gfc.gz, .egm or .egm.cof file to its full degree."""
    try:
        if path.name.lower().endswith(BINARY_SUFFIXES):
            model = _read_geographiclib(*reference_files(path))
        else:
            model = _read_icgem(path)
        _check_values(model)
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise GravityError(f"{path}: cannot read the gravity model: {error}") from error
    return model


def _check_values(model: Coefficients) -> None:
    if not (3.9e14 < model.gm < 4.1e14 and 6.3e6 < model.radius < 6.4e6):
        raise ValueError(f"GM {model.gm:g} and radius {model.radius:g} are not the Earth's, in SI")
    for terms in (model.cosine, model.sine):
        wrong = np.argwhere(~(np.abs(terms[:, 2:]) < LARGEST_COEFFICIENT))
        if len(wrong):
            order, degree = wrong[0]
            raise ValueError(
                f"degree {degree + 2}, order {order} is missing or impossibly large; "
                "the file is truncated or garbled"
            )


def _settings(header: bytes) -> dict[str, str]:
    lines = (line.split() for line in header.decode("utf-8-sig", "replace").splitlines())
    return {words[0]: words[1] for words in lines if len(words) > 1}


def _number(settings: dict[str, str], ending: str) -> float:
    values = [value for key, value in settings.items() if key.endswith(ending)]
    if not values:
        raise ValueError(f"the header gives no {ending}")
    return float(values[-1].lower().replace("d", "e"))


def _read_icgem(path: Path) -> Coefficients:
    """Read the static terms; those of a time-variable model are taken at their epoch."""
    with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
        header = b""
        while not (line := file.readline()).lstrip().startswith(b"end_of_head"):
            if not line or len(header) > 100_000:
                raise ValueError("no end_of_head line, so it is truncated or not an ICGEM file")
            header += line
        body = io.BytesIO(file.read().translate(FORTRAN_EXPONENTS))
    settings = _settings(header)
    if settings.get("norm") == "unnormalized":
        raise ValueError("its coefficients are unnormalized; use a fully_normalized model")
    columns = {"key": "category", "n": float, "m": float, "c": float, "s": float}
    rows = pd.read_csv(body, sep=r"\s+", names=list(columns), usecols=range(5), dtype=columns)
    rows = rows[rows.key.isin(["gfc", "gfct"])]
    degree = int(_number(settings, "max_degree"))
    if degree < 2 or rows.n.max() != degree or not rows.m.between(0, rows.n).all():
        raise ValueError(
            f"its rows do not fit max_degree {degree}; the file is truncated or garbled"
        )
    n, m = rows.n.to_numpy(int), rows.m.to_numpy(int)
    terms = np.where(triangle(m.max(), degree), np.nan, np.zeros((2, 1, 1)))
    terms[:, :, :2] = 0
    terms[:, m, n] = rows.c, rows.s
    gm, radius = _number(settings, "gravity_constant"), _number(settings, "radius")
    return Coefficients(settings.get("modelname", path.stem), gm, radius, terms[0], terms[1])


def _read_geographiclib(header: Path, binary: Path) -> Coefficients:
    settings = _settings(header.read_bytes())
    gm, radius = _number(settings, "ModelMass"), _number(settings, "ModelRadius")
    if settings.get("Normalization", "full").lower() != "full":
        raise ValueError("its coefficients are not fully normalised")
    content = binary.read_bytes()
    if len(content) < 16 or content[:8] != settings.get("ID", "").encode():
        raise ValueError(f"{binary.name} does not start with the ID given in {header.name}")
    degree, order = np.frombuffer(content, "<i4", 2, offset=8).tolist()
    cosines = (order + 1) * (2 * degree - order + 2) // 2
    count = 2 * cosines - (degree + 1)
    if not 0 <= order <= degree or degree < 2 or len(content) < 16 + 8 * count:
        raise ValueError(f"{binary.name} is truncated or garbled: it claims degree {degree}")
    values = np.frombuffer(content, "<f8", count, offset=16)
    present = triangle(order, degree)
    cosine, sine = np.zeros((2, *present.shape))
    cosine[present] = values[:cosines]
    sine[1:][present[1:]] = values[cosines:]
    return Coefficients(settings.get("Name", header.stem), gm, radius, cosine, sine)
