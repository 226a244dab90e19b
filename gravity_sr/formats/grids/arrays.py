"""An xarray object dressed as an open NetCDF file, so that both are read by the same rules."""

from typing import Any

import numpy as np

from gravity_sr.errors import GravityError


class _Labelled:
    """Gives the entries of `attrs` as attributes, as the NetCDF library does."""

    attrs: dict[str, Any]

    def __getattr__(self, name: str) -> Any:
        try:
            return vars(self)["attrs"][name]
        except KeyError:
            raise AttributeError(name) from None

    def ncattrs(self) -> list[str]:
        """Return the names of the attributes."""
        return list(self.attrs)


class _Variable(_Labelled):
    def __init__(self, name: str, variable: Any) -> None:
        self.name, self.values = name, variable
        self.dimensions = tuple(map(str, variable.dims))
        self.shape, self.ndim, self.size = variable.shape, variable.ndim, variable.size
        self.dtype = variable.dtype if isinstance(variable.dtype, np.dtype) else np.dtype(object)
        self.attrs = {"grid_mapping": variable.encoding.get("grid_mapping", ""), **variable.attrs}

    def __getitem__(self, key: Any) -> np.ndarray:
        return self.values[key].values


class ArrayFile(_Labelled):
    """A DataArray or a Dataset. Lazy values stay lazy, and are computed a window at a time."""

    def __init__(self, array: Any, source: str) -> None:
        import xarray as xr

        if isinstance(array, xr.DataArray):
            if sum(size > 1 for size in array.shape) > 2:
                raise GravityError(
                    f"{source}: a grid has two dimensions, but this has {dict(array.sizes)}; "
                    "select one layer"
                )
            name = "z" if array.name is None or array.name in array.coords else str(array.name)
            extra = [key for key, coordinate in array.coords.items() if coordinate.ndim > 1]
            array = array.drop_vars(extra).to_dataset(name=name, promote_attrs=True)
        array = array.copy()
        for variable in array.variables.values():
            for key in variable.attrs:  # Decoding refuses a key that is in both.
                variable.encoding.pop(key, None)
        decoded = xr.decode_cf(array, decode_times=False, decode_timedelta=False)
        self.attrs = dict(array.attrs)
        self.variables = {
            str(name): _Variable(str(name), variable)
            for name, variable in decoded.variables.items()
        }

    def __getitem__(self, name: str) -> _Variable:
        return self.variables[name]
