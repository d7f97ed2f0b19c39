"""A Spark driver in a process of its own: driver.py MASTER KEY FOLDER [FAULT]"""

import pathlib
import signal
import sys
import time

from pg_ckpt.spark import _sink, _table, sink
from spark_case import run_query, stream_of
from spark_session import new_session

master, key, folder, *faults = sys.argv[1:]


def misbehave(pieces):
    """On the executors. A first attempt gives its rows, and then fails or lags."""
    from pyspark import TaskContext

    yield from pieces
    task = TaskContext.get()
    pathlib.Path(folder, f"attempt.{task.partitionId()}.{task.attemptNumber()}").touch()
    if task.attemptNumber() == 0 and task.partitionId() == 0:
        raise RuntimeError("a task fails after its rows")
    if task.attemptNumber() == 0 and task.partitionId() == 3:
        time.sleep(600)
    while task.partitionId() == 3 and not pathlib.Path(folder, "attempt.3.0").exists():
        time.sleep(0.05)


def freezing(function):
    def freeze_then_call(*arguments):
        signal.raise_signal(signal.SIGSTOP)
        return function(*arguments)

    return freeze_then_call


def speculation():
    java = pathlib.Path(folder, "bin/java")
    java.parent.mkdir()
    java.symlink_to(pathlib.Path(__file__).with_name("own-host"))
    return {
        "spark.speculation": "true",
        "spark.speculation.quantile": "0.75",
        "spark.speculation.multiplier": "1",
        "spark.executorEnv.JAVA_HOME": folder,
    }


if "freeze" in faults:
    _sink.with_rows = freezing(_sink.with_rows)
if "freeze in copy" in faults:
    _table.csv_of = freezing(_table.csv_of)

session = new_session(master, speculation() if "tasks" in faults else {})
orders = stream_of(session, folder)
if "tasks" in faults:
    orders = orders.repartition(4).mapInArrow(misbehave, orders.schema)
run_query(orders, sink("user=loader", key, "orders"), folder)
session.stop()
