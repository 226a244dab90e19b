"""The `export` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import gravity_sr
from gravity_sr.cli.options import Output, Overwrite

PANEL = "Bouguer anomalies"
Density = Annotated[float, Option(help="kg/m³.", rich_help_panel=PANEL)]


def export(
    output: Output,
    file: Annotated[Path, Argument(help="A .nc or .tif to write.")],
    variable: Annotated[
        list[str] | None,
        Option(
            help="Any variable of the tiles, vgg (Eötvös), bouguer or mantle_bouguer. "
            "For an archive, give gravity,uncertainty.",
            show_default="gravity",
        ),
    ] = None,
    height_km: Annotated[float, Option(help="Continue upwards by this much.")] = 0.0,
    bathymetry: Annotated[
        list[str] | None,
        Option(
            help="A depth grid or catalog name. Repeat it to lay one over another.",
            show_default="the run's own",
            rich_help_panel=PANEL,
        ),
    ] = None,
    water_density: Density = 1030.0,
    crust_density: Density = 2670.0,
    mantle_density: Density = 3300.0,
    crust_km: Annotated[float, Option(help="The crust's thickness.", rich_help_panel=PANEL)] = 6.0,
    overwrite: Overwrite = False,
) -> None:
    """Join a run's tiles, or derive a grid from them, as NetCDF or cloud-optimised GeoTIFF."""
    written = gravity_sr.export(
        output,
        file,
        variable or "gravity",
        height_km=height_km,
        bathymetry=bathymetry or None,
        water_density=water_density,
        crust_density=crust_density,
        mantle_density=mantle_density,
        crust_km=crust_km,
        overwrite=overwrite,
    )
    print(f"Wrote {written}")
