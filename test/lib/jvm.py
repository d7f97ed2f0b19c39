"""Commands that run a JVM. $CKPT_CLASSPATH has the Java library, its dependencies and the tests' programs."""

import os


def java(*arguments: object, classpath: str | None = None) -> list[str]:
    classpath = classpath or os.environ["CKPT_CLASSPATH"]
    return ["java", "-Xmx1g", "-XX:-UsePerfData", "-XX:+UseSerialGC", "-cp", classpath, *map(str, arguments)]


def short_lived(*arguments: object, classpath: str | None = None) -> list[str]:
    """Spares the work of the optimising compiler."""
    return java("-XX:TieredStopAtLevel=1", *arguments, classpath=classpath)
