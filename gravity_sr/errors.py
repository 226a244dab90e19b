"""The one exception that users are meant to see, and their names made fit to show."""


class GravityError(Exception):
    """Bad input or settings. The message names the file or setting, and the cause."""


def printable(text: object) -> str:
    """Return the text with control characters replaced, so a terminal or figure only shows it."""
    return "".join(letter if letter.isprintable() else " " for letter in str(text))
