"""How close an estimate comes to ship readings. docs/report.md defines every figure."""

from gravity_sr.evaluation.images import image_metrics
from gravity_sr.evaluation.scoring import score_grid, score_table
from gravity_sr.evaluation.statistics import METHODS, error_statistics
from gravity_sr.evaluation.summary import summarise

__all__ = ["METHODS", "error_statistics", "image_metrics", "score_grid", "score_table", "summarise"]
