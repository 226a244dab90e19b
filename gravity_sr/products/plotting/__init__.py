"""Maps. Drawing needs no network, no screen and no pyplot."""

from gravity_sr.products.plotting.maps import draw_map

__all__ = ["draw_map"]
