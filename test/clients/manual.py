"""The code in the manual's pages, for tests to run."""

import pathlib
import re
import tempfile


def code_blocks(page, language):
    blocks = re.findall(
        rf"^```{language}\n(.*?)^```", pathlib.Path(page).read_text(), re.MULTILINE | re.DOTALL
    )
    assert blocks, f"{page} has no {language}"
    return blocks


def save_program(page, language):
    """The path of a file with the page's one program in that language."""
    [program] = code_blocks(page, language)
    path = pathlib.Path(tempfile.mkdtemp(), {"python": "main.py", "java": "Main.java"}[language])
    path.write_text(program)
    return path
