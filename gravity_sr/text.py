"""Users' names, made fit to show."""


def printable(text: object) -> str:
    """Return the text with control characters replaced, so a terminal or figure only shows it."""
    return "".join(letter if letter.isprintable() else " " for letter in str(text))
