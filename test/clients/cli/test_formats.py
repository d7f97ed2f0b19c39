"""Files as people save them give the clean file's rows, or a message that names the cause."""

import gzip
import io
import json
import random
from csv import writer
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow
import pyarrow.parquet
from ckpt_test import value
from cli_case import CliCase

COLUMNS = "id integer, note text, total numeric, day date"
ROWS = [(1, "café, noir", Decimal("1234.5"), date(2026, 2, 1)), (2, None, None, None)]
CSV = 'id,note,total,day\n1,"café, noir",1234.5,2026-02-01\n2,,,\n'
TSV = "id\tnote\ttotal\tday\n1\tcafé, noir\t1234.5\t2026-02-01\n2\t\t\t\n"
RECORDS = [{"id": 1, "note": "café, noir", "total": 1234.5, "day": "2026-02-01"}, {"id": 2}]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


def parquet(**columns):
    pyarrow.parquet.write_table(pyarrow.table(columns), file := io.BytesIO())
    return file.getvalue()


class Formats(CliCase):
    def assert_give_the_rows(self, files, *options):
        self.create(COLUMNS)
        results = self.load(files, "--allow-copies", *options)
        self.assertEqual({name: r["loaded"] for name, r in results.items()}, dict.fromkeys(files, 2))
        self.assertEqual(self.rows(), [row for row in ROWS for _ in files])

    def test_ordinary_forms(self):
        self.assert_give_the_rows(
            {
                "clean.csv": CSV,
                "bom.CSV": "\ufeff" + CSV.replace("\n", "\r\n"),
                "mac.csv": CSV.replace("\n", "\r"),
                "unended.csv": CSV.strip(),
                "tabs.tsv": TSV.encode("utf-16"),
                "semicolons.csv": "sep=;\n" + TSV.replace("\t", ";"),
                "pipes.csv": TSV.replace("\t", "| "),
                "header.csv": CSV.replace("id,note", ' ID ,"Note\xa0"'),
                "title.csv": "Orders, March\n\n" + CSV,
                "empty rows.csv": CSV.replace("\n", "\n\n,,,\n  \n"),
                "trailing.csv": CSV.replace("\n", ",\n"),
                "pandas.csv": CSV.replace("\n1,", "\n1.0,"),
                "a[1]*.csv.gz": gzip.compress(CSV.encode()),
                "clean.jsonl": LINES,
                "windows.ndjson": "\ufeff" + LINES.replace("\n", "\r\n\r\n").strip(),
                "wide.jsonl": LINES.encode("utf-16"),
                "packed.jsonl.zst": pyarrow.compress(LINES.encode(), "zstd", asbytes=True),
                "members.jsonl.gz": b"".join(map(gzip.compress, LINES.encode().splitlines(True))),
                "array.json": json.dumps(RECORDS, indent=2),
                "lines.json": LINES,
                "array.jsonl": json.dumps(RECORDS, indent=2),
                "mac.jsonl": LINES.replace("\n", "\r"),
                "typed.parquet": parquet(**dict(zip(("ID", "note", "total", "day"), zip(*ROWS)))),
            }
        )

    def test_options_say_how_to_read(self):
        german = "id;note;total;day\n1;café, noir;1.234,5;01.02.2026\n2;;;\n".encode("cp1252")
        self.assert_give_the_rows({"de.csv": german}, "--decimal=comma", "--dates=dmy", "--encoding=cp1252")
        american = CSV.replace("1234.5,2026-02-01", '"1,234.5",2/1/26')
        self.assert_give_the_rows({"us.csv": american}, "--decimal=point", "--dates=mdy")

    def test_doubtful_and_damaged_files(self):
        self.create(COLUMNS)
        cases = {
            "date.csv": (
                CSV + "3,,,01/02/2026\n",
                'date.csv:4: "01/02/2026" in the column "day" needs --dates',
            ),
            "date.jsonl": (LINES + '{"day": "1.2.26"}\n', "date.jsonl:3: "),
            "date.json": ('[{"day":\n"01/02/2026"}]', "--dates"),
            "epoch.jsonl": ('{"day": 1700000101}\n', "is a number"),
            "epoch.csv": ("day\n1700000101\n", "is a number"),
            "comma.csv": (
                'id,total\n1,2\n2,"1,5"\n',
                'comma.csv:3: "1,5" in the column "total" needs --decimal',
            ),
            "points.csv": ("id;total\n1;1.234\n", "--decimal"),
            "latin.csv": (CSV.encode("cp1252"), "--encoding"),
            "headless.csv": ("1,tea\n2,note\n", "needs a header"),
            "extra.csv": ("id,colour\n1,red\n", 'no column for "colour"'),
            "twice.csv": ("id,ID\n1,2\n", "named twice"),
            "unnamed.csv": ("id,\n1,x\n", "without a name"),
            "quote.csv": ('id,note\n1,a\n2,"b\n3,c\n', "quote.csv:3: a quote"),
            "cut.csv": (CSV + "3,te", "cut short"),
            "cut.jsonl": (LINES + '{"id": 3', "cut.jsonl:3: "),
            "cut.json": (json.dumps(RECORDS)[:-1], "cut short"),
            "cut.csv.gz": (gzip.compress(CSV.encode())[:-4], "cut short"),
            "cut.jsonl.zst": (pyarrow.compress(LINES.encode(), "zstd", asbytes=True)[:-3], "cut short"),
            "cut.parquet": (parquet(id=[1])[:-9], "Parquet"),
            "long.jsonl.gz": (gzip.compress(b"{}\n" + b"x" * (70 << 20), 1), "long.jsonl.gz:2: this record"),
        }
        self.assert_refused(cases, "--max-rejects=100")

    def test_text_and_lines_survive_the_edges_of_blocks(self):
        chance = random.Random(1)
        pieces = ["\n", "\r\n", '"', ",", "\\", "é", "\x01", "\\.", "x" * 300, "end"]
        notes = ["n" + "".join(chance.choices(pieces, k=20)) for _ in range(7000)]
        text, line, wanted, origins = io.StringIO(), 2, [], []
        (rows := writer(text)).writerow(["id", "note"])
        for number, note in enumerate(notes):
            row = {0: ["bad", note], 1: [number, note, "more"]}.get(number % 97, [number, note])
            rows.writerow(row)
            wanted += [(number, note)] * (number % 97 > 1)
            origins += [f"a.csv:{line}"] * (number % 97 <= 1)
            line += 1 + note.count("\n")
        array = json.dumps([{"id": number, "note": note} for number, note in wanted])
        self.load({"a.csv": text.getvalue(), "a.json": array}, "--max-rejects=1000")
        self.assertTrue(self.rows() == [row for row in wanted for _ in "ab"])
        self.assertEqual(self.origins(), sorted(origins))

    def test_uneven_rows_keep_their_lines_and_text(self):
        text = 'id,note\n1\n2,"a\nb"\n3,"c\nd",e\n,,\nx,f\n4\n5,g\n6,h,i'
        self.assert_refused({"a.csv": (text, "a.csv:2: the row"), "b.csv": ("id,note\nx,\n1\n", "b.csv:2: ")})
        self.load({"a.csv": text, "c.csv": "id,note\n7\n"}, "--max-rejects=5")
        self.assertEqual(self.rows(), [(2, "a\nb"), (5, "g")])
        kept = self.db.execute("SELECT origin, record FROM ckpt.rejects WHERE key = %s", (self.key,))
        wanted = {
            "a.csv:2": b"1",
            "a.csv:5": b'3,"c\nd",e',
            "a.csv:8": b'{"id":"x","note":"f"}',
            "a.csv:9": b"4",
            "a.csv:11": b"6,h,i",
            "c.csv:2": b"7",
        }
        self.assertEqual(dict(kept.fetchall()), wanted)

    def test_a_cell_of_json_stays_in_its_column(self):
        self.create("id integer, doc jsonb")
        self.load({"a.csv": 'id,doc\n1,"{""a"":\n0.10}"\n2,"1, ""id"": 9"\n3,\n'}, "--max-rejects=1")
        self.assertEqual(self.rows("id, doc::text"), [(1, '{"a": 0.10}'), (3, None)])
        self.assertEqual(self.origins(), ["a.csv:4"])

    def test_parquets_types(self):
        self.create("id bigint, x float8, at timestamptz, raw bytea, tags text[], doc jsonb")
        at = datetime(2026, 2, 1, 3, 4, 5, 6, UTC)
        stamps = pyarrow.array([at], pyarrow.timestamp("ns", "UTC"))
        columns = {
            "x": [float("-inf")],
            "raw": [b"\0\xff"],
            "tags": [["a", None]],
            "doc": [{"n": Decimal("0.10")}],
        }
        self.load({"a.parquet": parquet(id=[2**62 + 1], at=stamps, **columns)})
        wanted = (2**62 + 1, float("-inf"), at, b"\0\xff", ["a", None], '{"n": 0.10}')
        self.assertEqual(self.rows("id, x, at, raw, tags, doc::text"), [wanted])

    def test_parquets_repeated_texts_are_sent_in_small_blocks(self):
        self.create("id integer, note text, call timestamptz DEFAULT statement_timestamp()")
        notes = pyarrow.array(["x" * 100_000] * 200)
        files = {
            "a.parquet": parquet(id=range(200), note=notes),
            "b.parquet": parquet(id=range(200, 400), note=notes.dictionary_encode()),
            "none.parquet": parquet(note=notes[:0]),
        }
        self.load(files)
        self.assertEqual(self.rows("id, length(note)"), [(number, 100_000) for number in range(400)])
        self.assertLess(value(self.db, "SELECT count(*) FROM sink GROUP BY call ORDER BY 1 DESC LIMIT 1"), 50)

    def test_whole_documents(self):
        self.create("doc jsonb")
        self.assert_refused({"title.csv": ("Orders\na;b\n1;2\n", "a title")}, "--doc-column=doc")
        self.load({"a.json": '[{"n": 0.12345678901234567890}, 7]', "a.csv": "A;b\n1;\n"}, "--doc-column=doc")
        wanted = {"7", '{"n": 0.12345678901234567890}', '{"A": "1", "b": null}'}
        self.assertEqual({text for text, in self.rows("doc::text")}, wanted)
