"""Spark on loopback, with no web interface."""

import os
import pathlib
import tempfile

import pyspark
from pyspark.sql import SparkSession


def new_session(master, settings):
    # The workers of a local cluster write in SPARK_HOME.
    scratch = tempfile.mkdtemp(prefix="spark.")
    for name in "bin", "jars", "python":
        pathlib.Path(scratch, name).symlink_to(pathlib.Path(pyspark.__file__).with_name(name))
    os.environ.update(SPARK_HOME=scratch, SPARK_LOCAL_DIRS=scratch, SPARK_LOCAL_IP="127.0.0.1")
    defaults = {
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "OFF",
        "spark.sql.shuffle.partitions": "2",
        "spark.driver.extraJavaOptions": f"-XX:-UsePerfData -Djava.io.tmpdir={scratch}",
    }
    return SparkSession.builder.master(master).config(map=defaults | settings).getOrCreate()
