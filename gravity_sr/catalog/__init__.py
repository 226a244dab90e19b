"""Named data sources, their download, and the cache."""

from gravity_sr.catalog.names import Catalog

__all__ = ["Catalog"]
