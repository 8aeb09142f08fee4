"""Each expression that a contract takes gives what Spark gives: value, type and failure."""

import itertools
import json
import math
import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import cleave
from expression_cases import CASES, IN_QUERIES
from spark_session import start_session

ZONE = "America/New_York"


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    session = start_session(
        tmp_path_factory.mktemp("spark"),
        "local[1]",
        **{
            "spark.sql.ansi.enabled": "true",
            "spark.sql.variable.substitute": "false",
            "spark.sql.codegen.wholeStage": "false",
            "spark.sql.codegen.factoryMode": "NO_CODEGEN",
            "spark.sql.subexpressionElimination.enabled": "false",
            "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
        },
    )
    add_try(session)
    yield session
    session.stop()


def add_try(spark):
    """Spark has the expression that TRY stands for, but no name for it."""
    jvm = spark._jvm
    catalyst = jvm.org.apache.spark.sql.catalyst
    try_eval = jvm.java.lang.Class.forName("org.apache.spark.sql.catalyst.expressions.TryEval")
    made = catalyst.analysis.FunctionRegistryBase.build(
        "try", jvm.scala.Option.empty(), jvm.scala.reflect.ClassTag.apply(try_eval)
    )
    registry = spark._jsparkSession.sessionState().functionRegistry()
    registry.createOrReplaceTempFunction("try", made._2(), "scala_udf")


def in_spark(expression):
    """The one stated difference: these two give null for bad text, as their try_ twins do."""
    return re.sub(r"\b(to_date|to_timestamp)\(", r"try_\1(", expression)


def plain_type(kind):
    if pa.types.is_timestamp(kind):
        return pa.timestamp("us")
    if pa.types.is_map(kind):
        return pa.map_(plain_type(kind.key_type), plain_type(kind.item_type))
    if pa.types.is_list(kind):
        return pa.list_(plain_type(kind.value_type))
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, plain_type(field.type)) for field in kind])
    return kind


def outcomes(column):
    """For each row, the value as text, which tells -0.0 from 0.0, or that it failed."""
    kind = plain_type(column.type)
    column = column.cast(kind)
    if pa.types.is_temporal(kind.value_type):
        column = column.cast(pa.list_(pa.string()))
    return ["fails" if boxed is None else repr(boxed[0]) for boxed in column.to_pylist()]


def is_next_double(ours, theirs):
    return "None" not in (ours, theirs) and math.nextafter(float(ours), float(theirs)) == float(
        theirs
    )


RUNS = [(name, None) for name in CASES]
RUNS += [(name, ZONE) for name in CASES if name.startswith(("times", "epochs", "literals"))]


@pytest.mark.parametrize(("name", "zone"), RUNS)
def test_a_contract_computes_what_spark_does(spark, feed, tmp_path, name, zone):
    columns, expressions = CASES[name].columns, CASES[name].expressions
    rows = itertools.product(*([*values, None] for _, values in columns.values()))
    rows = [dict(zip(columns, row, strict=True)) for row in rows]
    feed.put("inbox/a.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    # The array tells a null from a failure.
    derive = {f"value_{at}": f"TRY(array({text}\n))" for at, text in enumerate(expressions)}
    feed.call(
        schema=[{"name": column, "type": kind} for column, (kind, _) in columns.items()],
        format={"type": "jsonl", "keep_empty_rows": True} | ({"timezone": zone} if zone else {}),
        derive={key: text.replace("${", "$${") for key, text in derive.items()},
    )
    ours = feed.table()
    assert len(ours) == len(rows)

    pq.write_table(ours.select(list(columns)), tmp_path / "inputs.parquet")
    spark.conf.set("spark.sql.session.timeZone", zone or "UTC")
    schema = ", ".join(f"{column} {kind}" for column, (kind, _) in columns.items())
    spark.read.schema(schema).parquet(str(tmp_path / "inputs.parquet")).selectExpr(
        *(f"{in_spark(text)} AS {key}" for key, text in derive.items())
    ).write.parquet(str(tmp_path / "theirs"))
    theirs = pq.read_table(tmp_path / "theirs")

    differences = []
    for key, expression in zip(derive, expressions, strict=True):
        types = [plain_type(table[key].type) for table in (ours, theirs)]
        if types[0] != types[1]:
            differences.append(f"{expression}: {types[0]}, but {types[1]} in Spark")
        differences += [
            f"{expression} of {row}: {mine}, but {sparks} in Spark"
            for row, mine, sparks in zip(
                rows, outcomes(ours[key]), outcomes(theirs[key]), strict=True
            )
            # Java and C may round the last bit of a power or a logarithm differently.
            if mine != sparks and not (name == "logarithms" and is_next_double(mine, sparks))
        ][:4]
    assert not differences, "\n".join(differences)


@pytest.mark.parametrize("zone", [None, ZONE])
def test_queries_have_sparks_functions_too(spark, tmp_path, zone):
    items = ", ".join(f"{text} AS value_{at}" for at, text in enumerate(IN_QUERIES))
    query = f"""SELECT {items} FROM (SELECT 'a=1,b=2' AS s, '2024-03-10 01:30:00' AS text,
        DATE '2024-01-31' AS d, TIMESTAMP '2024-03-10 01:30:00' AS t, CAST(2 AS INT) AS n)"""
    spark.conf.set("spark.sql.session.timeZone", zone or "UTC")
    spark.sql(query).write.parquet(str(tmp_path / "theirs"))

    def values(table):
        columns = [column.cast(plain_type(column.type))[0].as_py() for column in table.columns]
        return dict(zip(IN_QUERIES, columns, strict=True))

    assert values(cleave.sql(query, timezone=zone)) == values(pq.read_table(tmp_path / "theirs"))


def test_every_function_is_compared_and_documented(root):
    source = (root / "src/sql/spark/functions.cc").read_text().split("kFunctions[] =")[1]
    names = set(" ".join(re.findall(r'^    (?:built\(|\{)"([^"]+)"', source, re.M)).split())
    cases = " ".join(text for each in CASES.values() for text in each.expressions)
    page = (root / "docs/expressions.md").read_text().split("## Functions")[1].split("\n## ")[0]
    assert names - set(re.findall(r"(\w+)\(", cases)) == {"try"}  # It is around every case.
    assert names == {name.lower() for name in re.findall(r"`(\w+)`", page)}
