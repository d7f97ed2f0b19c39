"""An edge of docs/reference/guarantees.md: KP003 can speak of a commit that no standby has."""

import ckpt_test
from psycopg import pq
from server import unhurried

ADVANCE = "SELECT ckpt.cursor_advance('cancelled', 0, 1, 1)"


def send_and_see_hang(node, connection, statement):
    connection.pgconn.send_query(statement.encode())
    wait_event = f"SELECT wait_event FROM pg_stat_activity WHERE pid = {connection.info.backend_pid}"
    ckpt_test.wait_until(lambda: node.value(wait_event) == "SyncRep", f"{statement} to wait for a standby")


def cancel_a_commit(node):
    """On a primary that is cut off from its standbys."""
    connection = ckpt_test.connect(unhurried(node.address))
    send_and_see_hang(node, connection, ADVANCE)
    node.value(f"SELECT pg_cancel_backend({connection.info.backend_pid})")
    statuses = [result.status for result in iter(connection.pgconn.get_result, None)]
    retry = ckpt_test.state_of(connection, ADVANCE)
    if (statuses, retry) != ([pq.ExecStatus.TUPLES_OK], "KP003"):
        raise AssertionError(f"the cancelled commit ended with {statuses}, and its retry with {retry}")
    # The manual's remedy: this write is not acknowledged, so a careful client does not trust the KP003.
    send_and_see_hang(node, connection, "SELECT ckpt.fence_check('cancelled', 1)")
    connection.close()


def shows_cancelled_commit(node):
    return node.value("SELECT EXISTS (SELECT FROM ckpt.cursor_get('cancelled'))")
