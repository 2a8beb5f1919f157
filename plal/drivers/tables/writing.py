"""Rows out to CSV or xlsx, so that they read back unchanged and no text becomes a formula."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import TextIO

from plal.drivers.tables.escaping import escape
from plal.drivers.tables.files import write_atomically

# What XML cannot carry, and text that looks like the code by which xlsx carries it.
_NEEDS_CODE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def write_table(
    rows: Iterable[Mapping[str, object]],
    destination: Path | TextIO,
    *,
    headings: Sequence[str] | None = None,
) -> None:
    """A path that ends in .xlsx gets a workbook, one in .tsv gets tabs, and the rest CSV."""
    rows = list(rows)
    if headings is None:
        headings = list(dict.fromkeys(heading for row in rows for heading in row))
    table: list[Sequence[str | float | None]] = [headings]
    table += ([_plain(row.get(name)) for name in headings] for row in rows)
    if not isinstance(destination, Path):
        # A text stream turns each line's end into the platform's own.
        destination.write(_delimited(table, ",", "\n"))
    elif destination.suffix.casefold() == ".xlsx":
        write_atomically(destination, _workbook(table))
    else:
        separator = "\t" if destination.suffix.casefold() == ".tsv" else ","
        # Without the byte-order mark, Excel does not take the file for UTF-8.
        write_atomically(destination, _delimited(table, separator, "\r\n").encode("utf-8-sig"))


def _plain(value: object) -> str | float | None:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, date):
        return value.isoformat().replace("T", " ")
    return value if value is None or isinstance(value, int) else str(value)


def _delimited(table: Sequence[Sequence[str | float | None]], separator: str, end: str) -> str:
    lines = []
    for row in table:
        line = io.StringIO()
        # Ending in "\r\n" has cells with either character quoted. Excel in much of Europe splits
        # at semicolons, where quotes also keep what follows one from becoming a formula.
        has_semicolon = any(isinstance(cell, str) and re.search("[;\t]", cell) for cell in row)
        cells = (escape(cell) if isinstance(cell, str) else cell for cell in row)
        csv.writer(
            line,
            delimiter=separator,
            quoting=csv.QUOTE_NONNUMERIC if has_semicolon else csv.QUOTE_MINIMAL,
        ).writerow(cells)
        lines.append(line.getvalue().removesuffix("\r\n") + end)
    return "".join(lines)


def _workbook(table: Sequence[Sequence[str | float | None]]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import Cell, WriteOnlyCell
    from openpyxl.utils import get_column_letter

    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet("samples")
    sheet.freeze_panes = "A2"
    for column, heading in enumerate(table[0], 1):
        sheet.column_dimensions[get_column_letter(column)].width = max(len(str(heading)) + 2, 12)

    def typed(value: str | float) -> Cell:
        is_text = isinstance(value, str)
        # Typed by hand: openpyxl would round floats to 16 digits, and make "=..." a formula.
        text = _NEEDS_CODE.sub(lambda match: f"_x{ord(match[0]):04X}_", str(value))
        cell = WriteOnlyCell(sheet, text)
        cell.data_type = "s" if is_text else "n"
        return cell

    for row in table:
        sheet.append([None if value is None else typed(value) for value in row])
    content = io.BytesIO()
    workbook.save(content)
    return content.getvalue()
