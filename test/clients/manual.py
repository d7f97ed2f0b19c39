"""The code in the manual's pages, for tests to run."""

import pathlib
import re


def code_blocks(page, language):
    blocks = re.findall(
        rf"^```{language}\n(.*?)^```", pathlib.Path(page).read_text(), re.MULTILINE | re.DOTALL
    )
    assert blocks, f"{page} has no {language}"
    return blocks
