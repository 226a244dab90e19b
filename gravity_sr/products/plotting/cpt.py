"""GMT's colour palette tables."""

import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path

import numpy as np
from matplotlib.colors import hsv_to_rgb, rgb_to_hsv

from gravity_sr.errors import GravityError

MOST_BYTES = 4_000_000


@dataclass(frozen=True)
class Table:
    """Slices of colour: `z` is (n, 2) and increasing, and `colours` is RGBA (n, 2, 4) in 0..1.

    With `in_hsv`, the colours are HSVA and blend as such. `beyond` holds RGBA under B, F and N.
    """

    z: np.ndarray
    colours: np.ndarray
    in_hsv: bool
    beyond: dict[str, np.ndarray]
    hinge: float | None
    cyclic: bool

    @property
    def ends(self) -> tuple[float, float]:
        """The lowest and highest z."""
        return float(self.z[0, 0]), float(self.z[-1, 1])

    @property
    def is_master(self) -> bool:
        """Whether z is normalised, and so is meant to be stretched over the data."""
        return self.ends in ((0, 1), (-1, 1))

    def __call__(self, z: np.ndarray) -> np.ndarray:
        """Return RGBA (n, 4) for z (n,)."""
        low, high = self.ends
        if self.cyclic:
            z = low + (z - low) % (high - low)
        index = np.clip(np.searchsorted(self.z[:, 0], z, "right") - 1, 0, None)
        (start, stop), (first, last) = self.z[index].T, self.colours[index].swapaxes(0, 1)
        colours = first + np.clip((z - start) / (stop - start), 0, 1)[:, None] * (last - first)
        if self.in_hsv:
            colours[:, :3] = hsv_to_rgb(colours[:, :3])
        return colours


def read_cpt(path: Path) -> Table:
    """Read a master table or the output of makecpt, from GMT 4 on."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        text = file.read(MOST_BYTES + 1)
    if len(text) > MOST_BYTES:
        raise GravityError(f"{path}: too large to be a palette")
    model = "".join(re.findall(r"(?m)^#\s*COLOR_MODEL\s*=\s*(\S+)", text)[:1])
    in_hsv, stated_hsv = model in ("hsv", "+HSV", "+hsv"), "hsv" in model.lower()
    z, colours, beyond = [], [], {}
    for number, line in enumerate(text.splitlines(), 1):
        if line.lstrip().startswith("#") or not (words := line.partition(";")[0].split()):
            continue
        try:
            if words[0] in ("B", "F", "N"):
                beyond[words[0]] = _colour(words[1:], stated_hsv, False)
                continue
            words = words[:-1] if words[-1] in ("L", "U", "B") else words
            if len(words) == 2:
                raise ValueError("a palette of categories cannot colour a grid")
            if len(words) not in (4, 8, 10):
                raise ValueError("expected z, a colour, z and a colour")
            ends = words[: len(words) // 2], words[len(words) // 2 :]
            z.append([float(end[0]) for end in ends])
            if not (z[-2][1] if z[1:] else -np.inf) <= z[-1][0] <= z[-1][1] < np.inf:
                raise ValueError("z must increase")
            pair = ends[0][1:], ends[0 if ends[1][1] == "-" else 1][1:]
            colours.append([_colour(colour, stated_hsv, in_hsv) for colour in pair])
        except ValueError as error:
            raise GravityError(f"{path}, line {number}: not a GMT palette: {error}") from error
    wide = [stop > start for start, stop in z]
    if not any(wide):
        raise GravityError(f"{path}: not a GMT palette: it holds no slice of colour")
    hinge = re.search(r"(?m)^#\s*(?:HARD_HINGE|HINGE\s*=\s*([-+]?\d+\.?\d*))", text)
    return Table(
        np.array(z)[wide],
        np.array(colours)[wide],
        in_hsv,
        beyond,
        float(hinge[1] or 0) if hinge else None,
        bool(re.search(r"(?m)^#\s*CYCLIC", text)),
    )


@cache
def _names() -> dict[str, str]:
    text = (files(__package__) / "colour_names.txt").read_text()
    return dict(re.findall(r"(\w+):([0-9a-f]{6})", text))


def _colour(words: list[str], stated_hsv: bool, as_hsv: bool) -> np.ndarray:
    """Return RGBA, or HSVA, in 0..1 for any of GMT's ways to write a colour."""
    text, _, transparency = "/".join(words).lower().partition("@")
    if text == "-":
        text, transparency = "white", "100"
    if name := _names().get(text.replace("grey", "gray")):
        text = f"#{name}"
    is_hsv = False
    if re.fullmatch("#[0-9a-f]{6}", text):
        colour = np.array(list(bytes.fromhex(text[1:]))) / 255
    elif re.fullmatch(r"[\d.]+(([/-][\d.]+){2,3})?", text):
        parts = np.array(re.split("[/-]", text), float)
        is_hsv = len(parts) == 3 and ("-" in text or (stated_hsv and max(parts[1:]) <= 1))
        if len(parts) == 4:
            colour = np.clip(1 - (parts[:3] + parts[3]) / 100, 0, None)
        else:
            colour = parts / [360, 1, 1] if is_hsv else np.resize(parts, 3) / 255
    else:
        raise ValueError(f"{text[:40]!r} is not a colour")
    alpha = 1 - float(transparency or 0) / 100
    if colour.max() > 1 or not 0 <= alpha <= 1:
        raise ValueError(f"the colour {text[:40]} is out of range")
    if is_hsv != as_hsv:
        colour = rgb_to_hsv(colour) if as_hsv else hsv_to_rgb(colour)
    return np.append(colour, alpha)
