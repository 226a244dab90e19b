"""report.html: one page, opening offline, that says how good a run's grid is."""

from gravity_sr.products.report.page import write_report

__all__ = ["write_report"]
