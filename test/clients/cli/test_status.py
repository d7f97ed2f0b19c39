from ckpt_test import value
from cli_case import CliCase


class Status(CliCase):
    def pipeline(self, name, end, error=None):
        key = f"{self.key}/{name}"
        token = value(self.db, "SELECT ckpt.lease_acquire(%s, 'worker', '1 h')", key)
        self.db.execute("SELECT ckpt.cursor_advance(%s, 0, 10, %s)", (key, token))
        self.db.execute("SELECT ckpt.status_report(%s, %s, %s)", (key, token, end))
        if error:
            self.db.execute("SELECT ckpt.status_report(%s, %s, error => %s)", (key, token, error))

    def test_the_worst_come_first(self):
        self.pipeline("a", 10)
        self.pipeline("behind", 5010)
        self.pipeline("broken", 11, "[red]\x1b[2J")
        self.db.execute("SELECT ckpt.item_claim(%s, 'not covered')", (self.key + "_other",))
        self.db.execute("SELECT ckpt.manifest_put(%s, 'monday', '{}')", (self.key + "/backup",))
        [found] = self.results("status", self.key)
        self.assertEqual(
            [
                (row["key"].split("/")[-1], row["state"], row["lag"], row["rate"])
                for row in found["pipelines"]
            ],
            [("broken", "failing", 1, None), ("behind", "running", 5000, 0), ("a", "running", 0, 0)],
        )
        self.assertEqual([row["latest_restorable"] for row in found["backups"]], [None])

        text = self.command("status", self.key, "--limit=2").stdout
        for wanted in "5k  ████████", "[red]\\x1b[2J", "none is proven", "Only the worst 2 keys":
            self.assertIn(wanted, text)
        self.assertNotIn(f"{self.key}/a", text)
