"""The one exception that users are meant to see."""


class GravityError(Exception):
    """Bad input or settings. The message names the file or setting, and the cause."""
