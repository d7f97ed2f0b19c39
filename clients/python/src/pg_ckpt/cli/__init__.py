"""The command pg-ckpt. It needs the extra cli, and consume also the extra kafka."""

import logging
import os
import sys

from ._output import Notes, describe, exit_code_of, note

_EXTRAS = {"click": "cli", "pyarrow": "cli", "rich": "cli", "ruamel": "cli", "confluent_kafka": "cli,kafka"}


def main() -> None:
    """Exits with 0, with 1 for bad data, and with 2 for anything else."""
    logging.getLogger("pg_ckpt").addHandler(Notes())
    try:
        from ._arguments import run

        code = run()
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 2
    except KeyboardInterrupt:
        code = 2
    except Exception as error:
        extra = isinstance(error, ModuleNotFoundError) and _EXTRAS.get(str(error.name).split(".")[0])
        note(f"{error}: install pg-ckpt[{extra}]" if extra else describe(error))
        code = exit_code_of(error)
    sys.exit(code)
