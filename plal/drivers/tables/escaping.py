"""Text that a spreadsheet would run as a formula, marked as text in a way that can be undone."""

import re

# Text that already starts with such a mark gets one more, so that undoing it is exact.
_FORMULA = re.compile(r"'*\s*[=+\-@]")


def escape(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def unescape(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
