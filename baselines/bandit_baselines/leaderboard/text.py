"""Users' text, kept as text wherever it is shown."""


def printable(text: str) -> str:
    """With control characters spelled out, so that they cannot act on a terminal or break a row."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def for_spreadsheet(text: str) -> str:
    """With an apostrophe before what a spreadsheet would take for a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
