"""Runs Python in a Spark session. Each line of input is a request, and the answer is pickled to a pipe."""

import importlib
import json
import os
import pickle
import sys
import traceback
from typing import Any


def plain(value: Any) -> Any:
    """A value without PySpark's classes, which the parent cannot load. A struct becomes a dict."""
    if hasattr(value, "asDict"):
        return plain(value.asDict())
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, tuple):
        return tuple(plain(item) for item in value)
    return bytes(value) if isinstance(value, bytearray) else value


def main() -> None:
    builder = importlib.import_module("pyspark.sql").SparkSession.builder
    spark = builder.config(map=json.loads(sys.argv[2])).getOrCreate()
    names = {"spark": spark, "jvm": spark._jvm}
    with os.fdopen(int(sys.argv[1]), "wb") as answers:
        for line in sys.stdin:
            code, values = json.loads(line)
            try:
                names |= values
                exec(code, names)
                answer = pickle.dumps((None, plain(names.pop("result", None))))
            except Exception:
                answer = pickle.dumps((traceback.format_exc(), None))
            answers.write(answer)
            answers.flush()


if __name__ == "__main__":
    main()
