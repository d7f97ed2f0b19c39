"""Commands that run a JVM. $CKPT_CLASSPATH has the Java library, its dependencies and the tests' programs."""

import os


def java(*arguments, classpath=None):
    classpath = classpath or os.environ["CKPT_CLASSPATH"]
    return ["java", "-Xmx1g", "-XX:-UsePerfData", "-XX:+UseSerialGC", "-cp", classpath, *arguments]


def short_lived(*arguments, classpath=None):
    """Spares the work of the optimising compiler."""
    return java("-XX:TieredStopAtLevel=1", *arguments, classpath=classpath)
