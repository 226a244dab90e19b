"""The parts of an output folder that both its writer and its readers must know."""

import logging
from pathlib import Path

PRIVATE = ".gravity-sr"
MODEL = "model"
CRUISE_PAGE = "cruises.html"
EARLIER_MODELS = "earlier_models"
UNFINISHED = "unfinished"
"""The subfolder in which new products wait until they can replace the result whole."""

OUT_OF_DATE = "OUT_OF_DATE.md"
REPLACING = f"{PRIVATE}/replacing"
"""Exists while the whole new result in `UNFINISHED` is being put in the place of the old."""

log = logging.getLogger(__name__)


def whole_result(output: Path) -> Path:
    """Return the folder to read: `output`, unless a run was killed while replacing its result."""
    return output / UNFINISHED if (output / REPLACING).exists() else output


def is_out_of_date(output: Path) -> bool:
    """Tell whether a run with other inputs or settings has begun since the result was made."""
    return (whole_result(output) / OUT_OF_DATE).exists()


def for_reading(output: Path) -> Path:
    """Return `whole_result`, with a warning if it is out of date."""
    if is_out_of_date(output):
        log.warning("Warning: the result in %s is out of date; see %s there", output, OUT_OF_DATE)
    return whole_result(output)
