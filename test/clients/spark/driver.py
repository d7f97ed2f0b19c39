"""A Spark driver in a process of its own: driver.py MASTER KEY FOLDER [FAULT]"""

import pathlib
import signal
import sys
import time

from pg_ckpt.spark import _executor, sink
from pg_ckpt.spark._sink import Sink
from spark_case import run_query, stream_of
from spark_session import new_session

master, key, folder, *faults = sys.argv[1:]


def copy_then_misbehave(*arguments):
    """On the executors. A first attempt commits its rows, and then fails or lags."""
    from pg_ckpt.spark._executor import _copy
    from pyspark import TaskContext

    results, task = list(_copy(*arguments)), TaskContext.get()
    assert results
    pathlib.Path(folder, f"attempt.{task.partitionId()}.{task.attemptNumber()}").touch()
    if task.attemptNumber() == 0 and task.partitionId() == 0:
        raise RuntimeError("a task fails after its COPY")
    if task.attemptNumber() == 0 and task.partitionId() == 3:
        time.sleep(600)
    while task.partitionId() == 3 and not pathlib.Path(folder, "attempt.3.0").exists():
        time.sleep(0.05)
    yield from results


def freeze_then_publish(*arguments, publish=Sink.publish):
    signal.raise_signal(signal.SIGSTOP)
    publish(*arguments)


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


if "tasks" in faults:
    _executor._copy = copy_then_misbehave
if "freeze" in faults:
    Sink.publish = freeze_then_publish

session = new_session(master, speculation() if "tasks" in faults else {})
orders = stream_of(session, folder)
run_query(orders.repartition(4) if "tasks" in faults else orders, sink("user=loader", key, "orders"), folder)
session.stop()
