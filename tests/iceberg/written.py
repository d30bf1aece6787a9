"""What the tests of reading Iceberg share: tables that another program wrote, and Dipper's rows as Python's values."""

import itertools

from devtools.iceberg.spec_table import (
    EQUALITY_DELETES,
    PATH_ID,
    POSITION_DELETES,
    POSITION_ID,
    SpecTable,
    by_id,
    vector_blob,
)
from tests.helpers.iceberg import pyiceberg
from tests.helpers.peers import pa, pq, read_folder

# isort: split
from pyroaring import BitMap

__all__ = ["Written", "define", "pyiceberg", "values_of"]
NAMES = {PATH_ID: "file_path", POSITION_ID: "pos"}
NUMBERS = itertools.count()


def define(metadata_location, name="t"):
    return f"""DROP TABLE IF EXISTS {name}; CREATE EXTERNAL TABLE {name} STORED BY ICEBERG
               TBLPROPERTIES ('metadata_location'='{metadata_location}');"""


def values_of(dipper, query, before=""):
    """A query's rows, which pass through a folder of Parquet files and so keep their types."""
    name = f"result{next(NUMBERS)}"
    dipper.answers(f"{before} CREATE TABLE {name} STORED AS PARQUET AS {query}")
    return read_folder(dipper.home / "warehouse" / name)


class Written(SpecTable):
    """Each method writes one file, and returns its entry for `commit`. `part` is its partition."""

    def data(self, columns, part=(), group_rows=None, **more):
        """`columns` has arrays by their field ids, or by names for a file without ids."""
        fields = [
            pa.field(NAMES.get(key, f"c{key}"), array.type, metadata={"PARQUET:field_id": str(key)})
            if isinstance(key, int)
            else pa.field(key, array.type)
            for key, array in zip(columns, map(pa.array, columns.values()), strict=True)
        ]
        rows = pa.Table.from_arrays([pa.array(values) for values in columns.values()], schema=pa.schema(fields))
        path, location = self.new_file("data/.parquet")
        pq.write_table(rows, path, row_group_size=group_rows, store_schema=False)
        return self.entry(location, len(rows), path.stat().st_size, partition=self._partition(part), **more)

    def position_deletes(self, pairs, part=(), with_bounds=True, **more):
        paths, positions = zip(*sorted(pairs), strict=True)
        if with_bounds:
            more |= {"lower_bounds": by_id({PATH_ID: paths[0].encode()})}
            more |= {"upper_bounds": by_id({PATH_ID: paths[-1].encode()})}
        return self.data({PATH_ID: paths, POSITION_ID: positions}, part, content=POSITION_DELETES, **more)

    def equality_deletes(self, columns, part=(), **more):
        return self.data(columns, part, **{"content": EQUALITY_DELETES, "equality_ids": list(columns)} | more)

    def deletion_vector(self, data, positions, damage=bytes):
        bitmap = BitMap(positions)
        bitmap.run_optimize()
        blob = damage(vector_blob(bitmap.serialize()))
        path, location = self.new_file("data/.puffin")
        path.write_bytes(b"PFA1" + blob + b"PFA1")
        place = {"referenced_data_file": data["file_path"], "content_offset": 4, "content_size_in_bytes": len(blob)}
        kind = {"content": POSITION_DELETES, "file_format": "PUFFIN", "partition": data["partition"]}
        return self.entry(location, len(bitmap), len(blob) + 8, **kind, **place)

    @staticmethod
    def _partition(part):
        return {} if part == () else {"part": part}
