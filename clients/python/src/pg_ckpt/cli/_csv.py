"""CSV as JSON Lines. pyarrow parses it, and this keeps count of lines and refuses to guess at numbers."""

import csv
import io
from collections.abc import Iterator
from functools import reduce
from typing import Any

import pyarrow
import pyarrow.compute as compute
import pyarrow.csv

from ._columns import Array, Records, bytes_of, column_for, fields_for
from ._files import LARGEST_RECORD, BadFile, Fault, Lines, Reading, block_of, too_long
from ._output import counted
from ._scalars import EMPTY, NO_TEXT, TRUE
from ._target import Target

_LINES_ABOVE_HEADER = 20
_LONGEST_HEADER = 1 << 17

_WITH_COMMA = r"^\s*[-+]?[\d. ]*\d,\d[\d,.]*\s*$"
_POINT_OR_THOUSANDS = r"^\s*[-+]?[1-9]\d{0,2}\.\d{3}\s*$"
_GROUPED = r"^\s*[-+]?[1-9]\d{0,2}([%s \x{a0}\x{202f}']\d{3})+([%s]\d*)?\s*$"


class CsvLines:
    def __init__(self, stream: io.BufferedReader, target: Target, reading: Reading) -> None:
        self.file = io.TextIOWrapper(stream, "utf-8", newline="")
        self.target, self.reading = target, reading
        self.line = 1
        self.separator, self.is_spaced = ",", False
        self.fields: list[str] = []

    def _split(self, text: str) -> list[str]:
        try:
            dialect = csv.Sniffer().sniff(text.strip("\r\n")[:1000], self.reading.separator or ",;\t|")
            self.separator = dialect.delimiter
        except csv.Error:
            self.separator = self.reading.separator or ","  # a single column
        self.is_spaced = 0 < text.count(self.separator + " ") == text.count(self.separator)
        return next(csv.reader([text], delimiter=self.separator, skipinitialspace=True))

    def _read_header(self) -> None:
        """It is the first line that names a column. A line above it must be too narrow to be a row."""
        above: list[tuple[int, list[str]]] = []
        while len(above) < _LINES_ABOVE_HEADER and (text := self.file.readline(_LONGEST_HEADER)):
            if len(text) == _LONGEST_HEADER:
                raise BadFile("this line is too long for a header", self.line)
            names = self._split(text)
            self.line += 1
            filled = [name for name in names if name.strip()]
            if not filled or text.lower().startswith("sep="):
                continue
            if not self.target.columns and len(filled) == 1 and not self.reading.separator:
                message = "this is a title, or the only column's name. Remove it, or give --separator."
                raise BadFile(message, self.line - 1)
            if not self.target.columns or any(column_for(name, self.target) for name in filled):
                if any(len(cells) >= len(filled) for _, cells in above):
                    break
                self.fields = fields_for(names, self.target, self.line - 1)
                return
            above.append((self.line - 1, filled))
        if above:
            line, names = max(above, key=lambda found: len(found[1]))
            fields_for(names, self.target, line)

    def __iter__(self) -> Iterator[Lines | Fault]:
        self._read_header()
        held = b""
        while self.fields and (text := block_of(self.file, self.line)):
            block = held + text.encode()
            is_ended = block.endswith((b"\n", b"\r"))
            first = self.line
            yield from self._rows_of(block if is_ended else block + b"\n", is_ended)
            held = b"".join(block.splitlines(True)[self.line - first :]) if b'"' in block else b""
            if len(held) > LARGEST_RECORD:
                raise too_long(self.line)
        if held:
            raise BadFile("a quote in this row is never closed. Is the file cut short?", self.line)

    def _rows_of(self, block: bytes, is_ended: bool) -> Iterator[Lines | Fault]:
        """Leaves out a last row whose quote is still open. It swallows the line that is added here."""
        uneven: list[Any] = []

        def set_aside(row: Any) -> str:
            uneven.append(row)
            return "skip"

        names = [str(number) for number in range(len(self.fields))]
        # pyarrow drops a byte order mark at the start, which here would be part of a value.
        data = b"\xef\xbb\xbf" + block + b"end\n"
        table = pyarrow.csv.read_csv(
            pyarrow.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
            pyarrow.csv.ParseOptions(
                delimiter=self.separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pyarrow.string()),
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        )
        count = table.num_rows + len(uneven) - 1
        skipped = {row.number - 1: row for row in uneven if row.number <= count}
        if skipped:
            # An empty row stands in for each, so that the block is converted at once however many there are.
            kept = iter(range(count))
            places = [None if place in skipped else next(kept) for place in range(count)]
            table = table.take(pyarrow.array(places, pyarrow.int32()))
        if count:
            yield from self._records(table.slice(0, count), skipped, is_ended)

    def _records(self, table: Any, skipped: dict[int, Any], is_ended: bool) -> Iterator[Lines | Fault]:
        columns = [column.combine_chunks() for column in table.columns]
        heights = _heights(columns, skipped)

        def line_of(row: int) -> int:
            return self.line + (row if heights is None else compute.sum(heights[:row], min_count=0).as_py())

        def refuse(found: Array, values: Array, message: str) -> None:
            if (row := compute.index(found, TRUE).as_py()) >= 0:
                raise BadFile(f'"{values[row].as_py()[:60]}" {message}', line_of(row))

        records = Records(self.target)
        for place, row in skipped.items():
            if row.text.strip(self.separator + " \t\x1a"):
                message = f"the row has {counted(row.actual_columns, 'field')}, and the header {len(columns)}"
                if place == table.num_rows - 1 and not is_ended and row.actual_columns < len(columns):
                    raise BadFile(f"{message}. Is the file cut short?", line_of(place))
                records.faults[place] = message, row.text
        for place, (field, values) in enumerate(zip(self.fields, columns)):
            sort = self.target.columns.get(field, "text")
            if not field:
                if not self.target.ignores_extra_fields:
                    message = "is in a column without a name. Name it, or pass --extra-fields ignore."
                    refuse(compute.invert(_is_blank(values)), values, message)
                continue
            if self.is_spaced and place:
                refuse(compute.starts_with(values, ' "'), values, "has a space before its quote. Remove it.")
                values = _without(values, compute.equal(values, " "))
                values = compute.replace_substring_regex(values, "^ ", "", max_replacements=1)
            if sort != "text":
                values = compute.ascii_trim_whitespace(values) if b" " in bytes_of(values) else values
                values = _without(values, compute.equal(values, EMPTY))
            if sort in ("integer", "number"):
                if doubt := self._doubtful_numbers(bytes_of(values)):
                    message = f'in the column "{field}" needs --decimal comma or --decimal point'
                    refuse(compute.match_substring_regex(values, doubt), values, message)
                values = self._plain_numbers(values, sort)
            records.add_text(field, values)
        yield from records.lines(self.line, heights, _blank_rows(columns))
        self.line = line_of(table.num_rows)

    def _doubtful_numbers(self, data: bytes) -> str | None:
        if self.reading.decimal:
            return None
        if self.separator == ";":  # as spreadsheets save it where the comma is the decimal mark
            return f"{_WITH_COMMA}|{_POINT_OR_THOUSANDS}"
        return _WITH_COMMA if b"," in data else None

    def _plain_numbers(self, values: Array, sort: str) -> Array:
        if self.reading.decimal:
            marks = (".", ",") if self.reading.decimal == "comma" else (",", ".")
            bare = compute.replace_substring_regex(values, r"[%s \x{a0}\x{202f}']" % marks[0], "")
            values = compute.if_else(compute.match_substring_regex(values, _GROUPED % marks), bare, values)
            values = compute.replace_substring(values, marks[1], ".")
        if sort == "integer" and b"." in bytes_of(values):
            values = compute.replace_substring_regex(values, r"\.00?$", "")
        return values


def _heights(columns: list[Array], skipped: dict[int, Any]) -> Array:
    """The lines that each row takes, or None if that is one for all."""
    breaks = [
        compute.count_substring_regex(column, r"\r\n|\r|\n").fill_null(0)
        for column, data in zip(columns, map(bytes_of, columns))
        if b"\n" in data or b"\r" in data
    ]
    if skipped:
        more = {place: max(0, len(row.text.encode().splitlines()) - 1) for place, row in skipped.items()}
        breaks.append(pyarrow.array([more.get(row, 0) for row in range(len(columns[0]))], pyarrow.int32()))
    return reduce(compute.add, breaks, 1) if breaks else None


def _without(values: Array, unwanted: Array) -> Array:
    return compute.if_else(unwanted, NO_TEXT, values) if unwanted.true_count else values


def _is_blank(values: Array) -> Array:
    return compute.equal(compute.ascii_trim_whitespace(values), EMPTY).fill_null(TRUE)


def _blank_rows(columns: list[Array]) -> Array:
    blank = TRUE
    for values in columns:
        blank = compute.and_(blank, _is_blank(values))
        if not compute.any(blank).as_py():
            return None
    return blank
