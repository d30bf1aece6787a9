"""PyIceberg, as a peer that reads and writes Iceberg tables."""

import importlib
import sqlite3  # noqa: F401  It needs a newer C++ library than the one that pyarrow would load first.
import sys

from devtools.toolchain import python_iceberg
from tests.helpers.peers import pa  # noqa: F401  PyIceberg reads data files with it.

sys.path.append(str(python_iceberg()))


def pyiceberg(module):
    """One of its modules, such as `transforms`."""
    return importlib.import_module(f"pyiceberg.{module}")


def sql_catalog(folder, **properties):
    """A catalog of PyIceberg's own, with the namespace `default`."""
    folder.mkdir(parents=True, exist_ok=True)
    places = {"uri": f"sqlite:///{folder}/catalog.db", "warehouse": f"file://{folder}"}
    catalog = pyiceberg("catalog.sql").SqlCatalog("peer", **places | properties)
    catalog.create_namespace_if_not_exists("default")
    return catalog


def static_table(metadata_location, **properties):
    return pyiceberg("table").StaticTable.from_metadata(metadata_location, properties)


def rows_of(table, **scan):
    """The rows that PyIceberg reads, as tuples."""
    return [tuple(row.values()) for row in table.scan(**scan).to_arrow().to_pylist()]
