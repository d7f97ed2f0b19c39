"""Puts the figures of a run into the manual's page."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

import ckpt_test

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


def with_blocks(blocks: Mapping[str, str]) -> str:
    """The page, with each of these texts between the marks of its name."""
    text = PAGE.read_text()
    for name, block in blocks.items():
        start, end = f"<!-- {name}: written by the benchmark -->\n", f"<!-- end of {name} -->\n"
        before, rest = text.split(start)
        text = f"{before}{start}{block}\n{rest[rest.index(end):]}"
    return text
