"""The pages that open offline: report.html on a run's grid, and cruises.html on its ships."""
