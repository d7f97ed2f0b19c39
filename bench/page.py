"""Puts the figures of a run into the manual's page."""

import os
import re
import sys
import tempfile
import textwrap
from collections.abc import Sequence
from pathlib import Path

import chart
import ckpt_test
from page_tables import CHART, TABLES
from results import Row

PAGE = Path(__file__).parent.parent / "docs/reference/speed.md"


def machine() -> str:
    processor = Path("/proc/cpuinfo").read_text()
    model = re.findall(r"model name\s*: (.*)", processor) or [os.uname().machine]
    features = ", ".join(
        f"{'with' if re.search(flag, processor) else 'without'} {name}"
        for flag, name in ((r"\bavx2\b", "AVX2"), (r"\b(sha_ni|sha2)\b", "SHA instructions"))
    )
    virtual = "virtual " if re.search(r"\bhypervisor\b", processor) else ""
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    with ckpt_test.connect() as connection:
        server = ckpt_test.value(connection, "SHOW server_version")
    cores = f"{os.cpu_count()} {virtual}cores of {model[0]} ({features})"
    return f"PostgreSQL {server} on {cores}, with {memory:.0f} GiB of memory."


def require_rows(suite: str, rows: Sequence[Row]) -> None:
    """Fails if a whole run lacks a row of the page, which would otherwise vanish when it is renamed."""
    picks = [pick for table in TABLES[suite].values() for pick in table.picks()]
    if suite == "speed":
        picks += CHART
    if lacking := [pick for pick in picks if not pick.optional and not pick.among(rows)]:
        sys.exit(f"page_tables.py asks for rows that no benchmark gave: {lacking}")


def with_block(page: str, name: str, block: str) -> str:
    start = f"<!-- generated: {name} -->\n"
    before, rest = page.split(start)
    return f"{before}{start}{block}\n{rest[rest.index('<!-- end -->'):]}"


def write(suite: str, rows: Sequence[Row], setting: str, folder: Path) -> None:
    """Writes the page with these rows, and for "make bench" the chart. The setting says what they ran on."""
    page = with_block(
        PAGE.read_text(), f"{suite}-setting", textwrap.fill(setting, 120, break_on_hyphens=False)
    )
    for name, table in TABLES[suite].items():
        page = with_block(page, name, table.markdown(rows))
    (folder / "speed.md").write_text(page)
    if suite == "speed":
        (folder / "speed.svg").write_text(chart.svg([row for pick in CHART for row in pick.among(rows)]))


def save(suite: str, rows: Sequence[Row], setting: str, *, whole: bool, smoke: bool) -> None:
    """A smoke run only tries the writer, as its figures mean nothing."""
    if whole:
        require_rows(suite, rows)
    with tempfile.TemporaryDirectory() as scratch:
        write(suite, rows, setting, Path(scratch if smoke else os.environ["CKPT_OUT"]))
