"""pg-ckpt load: a file's claim, rows and rejects are one transaction."""

import hashlib
import itertools
import os
import queue
import stat
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass

import psycopg

from .._database import Connection, report, rows
from .._errors import OtherContent
from .._retry import Backoff, state_of
from .._signals import on_sigterm, terminated
from ._files import BLOCK_BYTES, MALFORMED_ROW, BadFile, Fault, Lines, Reading, format_of, opened, walk
from ._json import Value, json_lines, json_values, on_one_line, opens_an_array
from ._output import SET_ASIDE, BadData, Refusal, counted, describe, exit_code_of, note, result
from ._target import Destination, Target, session

# The look for copies reads all of the key's items, so it is done for many files at once.
_GROUP_FILES = 2000
_MOST_DEADLOCKS = 5

Piece = Lines | Fault | list[Value]


@dataclass
class File:
    path: str
    item: str
    digest: bytes
    stamp: tuple[int, int, int]
    copy_of: str | None = None


def _stamp(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_size, status.st_mtime_ns, status.st_ino


def _changed(file: File) -> BadData:
    return BadData(
        f'{file.path}: "{file.item}" was loaded before, with other content.\n'
        "If this is another file of that name, give --base. To load it anew, delete its rows and call "
        "ckpt.item_forget."
    )


def _ahead(pieces: Generator[Piece, None, None]) -> Generator[Piece, None, None]:
    """Reads the next piece while the server loads this one."""
    with closing(pieces), ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, pieces, None)
        while (piece := coming.result()) is not None:
            coming = reader.submit(next, pieces, None)
            yield piece


@contextmanager
def _progress(paths: Sequence[str]) -> Iterator[Callable[[int, int], None]]:
    """Yields a function that counts files and records."""
    if not sys.stderr.isatty():
        yield lambda files, records: None
        return
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        "files, {task.fields[records]:,} records",
        progress.TimeElapsedColumn(),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    )
    task = bar.add_task("", total=sum(1 for _ in walk(paths)), records=0)
    lock = threading.Lock()

    def advance(files: int, records: int) -> None:
        with lock:
            bar.update(task, advance=files, records=bar.tasks[0].fields["records"] + records)

    with bar:
        yield advance


@dataclass
class Load:
    destination: Destination
    reading: Reading
    key: str
    files: Sequence[str]
    max_rejects: int
    jobs: int
    base: str | None
    allow_copies: bool
    dsn: str
    as_json: bool

    def run(self) -> int:
        self.totals: Counter[str] = Counter()
        self.exit_code = 0
        self.last_error: Exception | None = None
        self.stopping, self.lock = threading.Event(), threading.Lock()
        self.connections: list[Connection] = []
        self.idle: queue.SimpleQueue[Connection] = queue.SimpleQueue()
        with ExitStack() as self.stack:
            self.stack.enter_context(on_sigterm(self._terminate))
            db = self.stack.enter_context(session(self.dsn))
            self.target = Target(db, self.key, self.destination)
            self.advance = self.stack.enter_context(_progress(self.files))
            found = self._found()
            while group := list(itertools.islice(found, _GROUP_FILES)):
                self._load_group(db, group)
        if self.last_error:
            report(self.dsn, self.key, None, error=BadData(describe(self.last_error)))
        self._summarise()
        return self.exit_code

    def _terminate(self) -> None:
        raise terminated()

    def _found(self) -> Iterator[File]:
        for path in walk(self.files):
            try:
                file = self._identify(path)
            except (OSError, Refusal) as error:
                self._failed(path, error)
                continue
            if file.stamp[0]:
                yield file
            else:
                self._done(path, "empty", "is empty, and was left for a later run")

    def _identify(self, path: str) -> File:
        item = os.path.relpath(path, self.base) if self.base else os.path.basename(path)
        if item.startswith(os.pardir + os.sep):
            raise Refusal(f"{path} is not below --base")
        if not item.isprintable() and any(c < " " or "\ud800" <= c <= "\udfff" for c in item):
            raise Refusal(f"{path!a}: a file's name must be UTF-8, without control characters")
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise Refusal(f"{path} is no regular file. It is read twice, first for its digest.")
        digest = hashlib.sha256()
        with open(path, "rb", buffering=0) as file:
            while block := file.read(1 << 16):
                digest.update(block)
        return File(path, item.replace(os.sep, "/"), digest.digest(), _stamp(status))

    def _unknown(self, db: Connection, group: list[File]) -> list[File]:
        """Only saves work: the claim decides."""
        query = (
            "SELECT item, digest FROM ckpt.items WHERE key = %s AND item = ANY (%b) AND expires_at IS NULL"
        )
        known = dict(rows(db, query, self.key, [file.item for file in group]))
        for file in group:
            if known.get(file.item) == file.digest:
                self._done(file.path, "known")
        return [file for file in group if known.get(file.item) != file.digest]

    def _mark_copies(self, db: Connection, group: list[File]) -> None:
        """Runs take turns from here to the transaction's end, or each could load one of two copies."""
        lock = hashlib.sha256(f"pg-ckpt load {self.key}".encode()).digest()[:8]
        rows(db, "SELECT pg_catalog.pg_advisory_xact_lock(%s::bigint)", int.from_bytes(lock, signed=True))
        query = """SELECT DISTINCT ON (digest) digest, item FROM ckpt.items
                   WHERE key = %s AND digest IN (SELECT unnest(%b::bytea[]))
                     AND (expires_at IS NULL OR expires_at > now())"""
        first = dict(rows(db, query, self.key, [file.digest for file in group]))
        for file in group:
            if first.setdefault(file.digest, file.item) != file.item:
                file.copy_of = first[file.digest]

    def _load_group(self, db: Connection, group: list[File]) -> None:
        if not (group := self._unknown(db, group)):
            return
        if not self.connections:
            self.target.advise_guard(db)
        with db.transaction(), ThreadPoolExecutor(self.jobs) as pool:
            db.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
            if not self.allow_copies:
                self._mark_copies(db, group)
            while len(self.connections) < min(self.jobs, len(group)):
                self.connections.append(self.stack.enter_context(session(self.dsn)))
                self.idle.put(self.connections[-1])
            loads = []
            try:
                loads += [pool.submit(self._load, file) for file in group]
                for ended in wait(loads, return_when="FIRST_EXCEPTION").done:
                    ended.result()
            except BaseException:
                self.stopping.set()
                pool.shutdown(wait=False, cancel_futures=True)
                for connection in self.connections:
                    with suppress(psycopg.Error):
                        connection.cancel()
                raise

    def _load(self, file: File) -> None:
        """A bad file fails alone. Any other error would also meet the next file, and ends the run."""
        db = self.idle.get()
        try:
            counts = self._load_patiently(db, file)
        except BadFile as error:
            self._failed(file.path, error.within(file.path))
        except OtherContent:
            self._failed(file.path, _changed(file))
        except (BadData, Refusal, OSError, psycopg.DataError, psycopg.IntegrityError) as error:
            self._failed(file.path, error)
        else:
            if counts is None:
                self._done(file.path, "known")
            else:
                aside = f", and set {counts[1]:,} aside" if counts[1] else ""
                self._done(file.path, "loaded", f"loaded {counted(counts[0], 'record')}{aside}", *counts)
        finally:
            self.idle.put(db)

    def _load_patiently(self, db: Connection, file: File) -> tuple[int, int] | None:
        backoff = Backoff()
        while True:
            try:
                with db.transaction():
                    return self._claim_and_load(db, file)
            except psycopg.Error as error:
                is_deadlock = state_of(error).startswith("40") and backoff.failures < _MOST_DEADLOCKS
                if self.stopping.is_set() or not (is_deadlock or state_of(error) == "KP006"):
                    raise
                time.sleep(backoff.delay_after(error))

    def _claim_and_load(self, db: Connection, file: File) -> tuple[int, int] | None:
        if not rows(db, "SELECT ckpt.item_claim(%s, %s, %b)", self.key, file.item, file.digest)[0][0]:
            return None
        self.target.order_dates(db)
        loaded = rejected = 0
        pieces = self._pieces(file.path)
        with closing(_ahead(pieces) if file.stamp[0] > BLOCK_BYTES // 8 else pieces) as pieces:
            for piece in pieces:
                if self.stopping.is_set():
                    raise terminated()
                good, bad = self._write(db, file, piece, self.max_rejects - rejected)
                loaded, rejected = loaded + good, rejected + bad
                self.advance(0, good)
        if _stamp(os.stat(file.path)) != file.stamp:
            raise BadFile("the file changed while it was read. Load it once it is finished.")
        return loaded, rejected

    def _pieces(self, path: str) -> Generator[Piece, None, None]:
        for piece in self._read(path):
            if isinstance(piece, Lines):
                self.target.check_dates(piece.data, piece.first.__add__)
            elif isinstance(piece, list):
                lines = "\n".join(on_one_line(text) for _, _, text in piece)
                self.target.check_dates(lines.encode(), [line for _, line, _ in piece].__getitem__)
            yield piece

    def _read(self, path: str) -> Iterator[Piece]:
        format = self.reading.format or format_of(path)
        if format == "parquet":
            from ._parquet import parquet_lines

            yield from parquet_lines(path, self.target)
            return
        with opened(path, self.reading.encoding) as stream:
            if format == "csv":
                from ._csv import CsvLines

                yield from CsvLines(stream, self.target, self.reading)
            elif format == "json" or opens_an_array(stream):
                yield from json_values(stream)
            else:
                yield from json_lines(stream)

    def _write(self, db: Connection, file: File, piece: Piece, most: int) -> tuple[int, int]:
        if file.copy_of:
            # Files without records, such as a bare header, are alike without being copies.
            if not isinstance(piece, Lines) or piece.data.strip():
                raise BadFile(f'it is a copy of "{file.copy_of}". To load it too, pass --allow-copies.')
            return 0, 0
        if isinstance(piece, Lines):
            return self.target.ingest_lines(db, piece.data, file.item, piece.first, most)
        if isinstance(piece, Fault):
            if not most:
                raise BadFile(f"{piece.message}\n{SET_ASIDE}", piece.line)
            reject = (f"{file.item}:{piece.line}", piece.record, MALFORMED_ROW, piece.message)
            rows(db, "SELECT ckpt.reject_put(%s, %s, %b, %s, %s)", self.key, *reject)
            return 0, 1
        # An array may be all on one line, and equal records with one origin would share a reject.
        origins = [f"{file.item}:{line}#{number}" for number, line, _ in piece]
        return self.target.ingest(db, [text.encode() for _, _, text in piece], origins, most)

    def _done(self, path: str, state: str, text: str = "", loaded: int = 0, rejected: int = 0) -> None:
        with self.lock:
            self.totals[state] += 1
            self.totals["records"] += loaded
            self.totals["rejects"] += rejected
            if self.as_json or text:
                result(
                    self.as_json, f"{path}: {text}", file=path, state=state, loaded=loaded, rejected=rejected
                )
                sys.stdout.flush()
        self.advance(1, 0)

    def _failed(self, path: str, error: Exception) -> None:
        message = describe(error)
        with self.lock:
            self.totals["failed"] += 1
            self.exit_code, self.last_error = max(self.exit_code, exit_code_of(error)), error
            note(message if os.path.basename(path) in message else f"{path}: {message}")
            if self.as_json:
                result(True, "", file=path, state="failed", loaded=0, rejected=0, error=message)
        self.advance(1, 0)

    def _summarise(self) -> None:
        totals = self.totals
        parts = [f"Loaded {counted(totals['records'], 'record')} from {counted(totals['loaded'], 'file')}."]
        if totals["known"]:
            parts.append(f"Skipped {counted(totals['known'], 'file')} loaded before.")
        if totals["rejects"]:
            parts.append(f"Set {counted(totals['rejects'], 'record')} aside: see pg-ckpt rejects.")
        if totals["failed"]:
            parts.append(f"Refused {counted(totals['failed'], 'file')}.")
        if not self.as_json:
            result(False, " ".join(parts))
