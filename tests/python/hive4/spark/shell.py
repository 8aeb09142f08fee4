"""Answers as Shell.java does, from a Spark session with Hive support."""

import base64
import sys

from pyspark.sql import SparkSession
from pyspark.sql.functions import coalesce, col, lit

session = SparkSession.builder.enableHiveSupport().getOrCreate()


def rows(statement):
    frame = session.sql(statement)
    frame = frame.toDF(*(f"c{at}" for at in range(len(frame.columns))))
    texts = [coalesce(col(name).cast("string"), lit("NULL")) for name in frame.columns]
    return ["\t".join(row) for row in frame.select(texts).collect()]


with open(sys.argv[1], "wb", buffering=0) as replies:
    for line in sys.stdin:
        try:
            status, text = b"ok ", "\n".join(rows(base64.b64decode(line).decode()))
        except Exception as failure:
            status, text = b"failed ", str(failure)
        replies.write(status + base64.b64encode(text.encode()) + b"\n")
