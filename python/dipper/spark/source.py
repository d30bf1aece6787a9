"""The scan behind `spark.read.format("dipper")`.

Spark tells a source in Python nothing of the columns that a query needs. `java/DipperSource.java` learns those and the
filters, and then makes one of these.
"""

import datetime
import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import pyarrow as pa
from pyspark.sql.datasource import DataSource, DataSourceReader, InputPartition
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import StructType

import dipper
from dipper.result import Result
from dipper.spark.encryption import UNENCRYPTED, protects_tasks
from dipper.spark.task import Task
from dipper.values import quoted

# The types whose values Hive and Spark compare alike, each with a reader of Java's text for one.
COMPARABLE: dict[str, Callable[[str], object]] = {
    **dict.fromkeys(("tinyint", "smallint", "int", "bigint"), int),
    "boolean": lambda text: text == "true",
    "date": datetime.date.fromisoformat,
    "decimal": Decimal,
    "string": str,
    "timestamp": datetime.datetime.fromisoformat,
}
SIGNS = {"EqualTo": "=", "GreaterThan": ">", "GreaterThanOrEqual": ">=", "LessThan": "<", "LessThanOrEqual": "<="}
PATTERNS = {"StringContains": "%{}%", "StringEndsWith": "%{}", "StringStartsWith": "{}%"}


@dataclass
class Condition:
    """Spark applies its filters again, so a condition may let more rows pass, and TRUE stands for any that it lacks."""

    sql: str = "TRUE"
    parameters: tuple[object, ...] = ()

    @classmethod
    def joined(cls, word: str, parts: list["Condition"]) -> "Condition":
        sql = f" {word} ".join(f"({part.sql})" for part in parts)
        return cls(sql or "TRUE", tuple(value for part in parts for value in part.parameters))

    @classmethod
    def of(cls, test: dict[str, Any], types: Mapping[str, str]) -> "Condition":
        kind = test["kind"]
        if kind in ("And", "Or"):
            return cls.joined(kind, [cls.of(part, types) for part in test["parts"]])
        if test.get("column") not in types:
            return cls()
        column = quoted(test["column"])
        if kind in ("IsNull", "IsNotNull"):
            return cls(f"{column} IS {'NULL' if kind == 'IsNull' else 'NOT NULL'}")
        read = COMPARABLE.get(types[test["column"]].partition("(")[0])
        if read is None or not test["values"]:
            return cls()
        values = tuple(map(read, test["values"]))
        if kind in PATTERNS:
            literal = test["values"][0].replace("\\", "\\\\").replace("%", "\\%").replace("_", "\\_")
            return cls(f"{column} LIKE ?", (PATTERNS[kind].format(literal),))
        if kind == "In":
            return cls(f"{column} IN ({', '.join('?' * len(values))})", values)
        return cls(f"{column} {SIGNS[kind]} ?", values)


class Reader(DataSourceReader):
    def __init__(self, parts: list[tuple[str, bytes]], schema: StructType) -> None:
        [self.fragment], self.batches, self.splits = (
            [data for kind, data in parts if kind.endswith(wanted)] for wanted in ("fragment", "batch", "split")
        )
        self.schema = to_arrow_schema(schema, timezone="UTC")

    def partitions(self) -> list[InputPartition]:
        return list(map(InputPartition, self.splits))

    def read(self, partition: InputPartition) -> Iterator[pa.RecordBatch]:
        with Task(self.fragment, partition.value) as task:
            for batch in self.batches:
                task.add(batch)
            for rows in task.rows():
                yield rows.rename_columns(self.schema.names).cast(self.schema)


class Scan(DataSource):
    @classmethod
    def name(cls) -> str:
        return "dipper-scan"

    def schema(self) -> StructType:
        with self._connect() as connection:
            return from_arrow_schema(self._describe(connection).schema, prefer_timestamp_ntz=True)

    def reader(self, schema: StructType) -> Reader:
        with self._connect() as connection:
            described = self._describe(connection)
            types = dict(zip(described.schema.names, described.types, strict=True))
            tests = json.loads(self.options["spark-filters"])
            where = Condition.joined("AND", [Condition.of(test, types) for test in tests])
            sql = f"SELECT {', '.join(map(quoted, schema.names))} FROM {self._table()} WHERE {where.sql}"
            result = Result(connection, sql, where.parameters, slots=int(self.options["spark-slots"]))
            parts = [(row["kind"], row["bytes"]) for batch in result.batches() for row in batch.to_pylist()]
        if "secret fragment" in dict(parts) and not protects_tasks(json.loads(self.options["spark-settings"])):
            raise dipper.OperationalError(*UNENCRYPTED)
        return Reader(parts, schema)

    def _describe(self, connection: dipper.Connection) -> Result:
        return Result(connection, f"SELECT * FROM {self._table()} LIMIT 0", ())

    def _table(self) -> str:
        if topic := self.options.get("topic"):
            return f"kafka.{quoted(topic)}"
        if table := self.options.get("table") or self.options.get("path"):
            return ".".join(map(quoted, table.split(".", 1)))
        raise dipper.ProgrammingError("the source has nothing to read", "give it the option `table` or `topic`")

    def _connect(self) -> dipper.Connection:
        options = dict(self.options)
        return dipper.connect(
            options.get("home"),
            registry=options.get("registry"),
            client={key.removeprefix("kafka."): value for key, value in options.items() if key.startswith("kafka.")},
            settings={key: value for key, value in options.items() if key.startswith(("dipper.", "hive."))}
            | {"hive.execution.engine": "local", "hive.variable.substitute": "false"},
        )
