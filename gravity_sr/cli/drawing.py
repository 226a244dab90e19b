"""The `plot` command."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import gravity_sr
from gravity_sr.cli.options import Overwrite


def _each(text: str, metavar: str, *names: str) -> Any:
    return Option(*names, help=text, metavar=metavar, show_default=False)


def plot(
    output: Annotated[Path, Argument(help="A run's output folder, or a grid file.")],
    file: Annotated[Path, Argument(help="A .png, .pdf, .svg or .jpg to write.")],
    title: Annotated[str | None, Option(help='The heading; "" for none.')] = None,
    variable: Annotated[
        list[str] | None,
        _each(
            "Any that `export` takes, difference, sdrl-satellite or a grid file. "
            "Repeat it for more panels.",
            "NAME",
            "--variable",
            "-v",
        ),
    ] = None,
    region: Annotated[str | None, _each("The part to draw.", "W/E/S/N", "--region", "-R")] = None,
    limits: Annotated[list[str] | None, _each("The colour range.", "LOW/HIGH")] = None,
    palette: Annotated[list[str] | None, _each("Matplotlib's, or a GMT .cpt.", "NAME")] = None,
    shade: Annotated[list[str] | None, _each("The strength of the shading.", "0..1")] = None,
    azimuth: Annotated[float, Option(help="Where the light comes from, in degrees.")] = 315,
    contours: Annotated[list[str] | None, _each("Draw contours this far apart.", "STEP")] = None,
    label: Annotated[list[str] | None, _each("The colour bar's label.", "TEXT")] = None,
    tracks: Annotated[bool | None, Option(help="Ship tracks on every panel, or none.")] = None,
    scale_bar: Annotated[bool, Option("--scale-bar", help="Draw a scale bar.")] = False,
    colour_bar: Annotated[bool, Option(help="Draw colour bars.")] = True,
    size: Annotated[str | None, _each("The figure's size in cm.", "WIDTH[/HEIGHT]")] = None,
    dpi: Annotated[float, Option(help="Pixels per inch.")] = 300,
    columns: Annotated[int | None, Option(help="Panels in a row.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Draw a map. Example: gravity-sr plot out ridge.pdf -v gravity --contours 20 --size 8.5.

    Give --limits, --palette, --shade, --contours or --label once for the panels like the first, or
    once for each panel, where `auto` keeps the default.
    """
    written = gravity_sr.plot(
        output,
        file,
        title,
        variable=variable,
        region=region,
        limits=limits,
        palette=palette,
        shade=shade,
        azimuth=azimuth,
        contours=contours,
        label=label,
        tracks=tracks,
        scale_bar=scale_bar,
        colour_bar=colour_bar,
        size=size,
        dpi=dpi,
        columns=columns,
        overwrite=overwrite,
    )
    print(f"Wrote {written}")
