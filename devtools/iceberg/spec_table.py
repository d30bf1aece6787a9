"""Writes Iceberg tables straight from the specification, with what PyIceberg cannot write: deletes, version 3, and
manifests that are huge or wrong."""

import json
import struct
import uuid
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import fastavro

DATA, POSITION_DELETES, EQUALITY_DELETES = range(3)
PATH_ID, POSITION_ID = 2147483546, 2147483545
Entry = dict[str, Any]


def _field(number: int, name: str, kind: object, required: bool = True) -> dict[str, Any]:
    more = {"type": kind} if required else {"type": ["null", kind], "default": None}
    return {"field-id": number, "name": name, **more}


def _record(name: str, *fields: dict[str, Any]) -> dict[str, Any]:
    return {"type": "record", "name": name, "fields": list(fields)}


def _by_id(number: int, name: str, key: int, value: str) -> dict[str, Any]:
    pair = _record(f"k{key}", _field(key, "key", "int"), _field(key + 1, "value", value))
    return _field(number, name, {"type": "array", "logicalType": "map", "items": pair}, False)


def _entry_schema(partition: Sequence[dict[str, Any]]) -> dict[str, Any]:
    file = _record(
        "r2",
        _field(134, "content", "int"),
        _field(100, "file_path", "string"),
        _field(101, "file_format", "string"),
        _field(102, "partition", _record("r102", *partition)),
        _field(103, "record_count", "long"),
        _field(104, "file_size_in_bytes", "long"),
        _by_id(109, "value_counts", 119, "long"),
        _by_id(110, "null_value_counts", 121, "long"),
        _by_id(137, "nan_value_counts", 138, "long"),
        _by_id(125, "lower_bounds", 126, "bytes"),
        _by_id(128, "upper_bounds", 129, "bytes"),
        _field(131, "key_metadata", "bytes", False),
        _field(135, "equality_ids", {"type": "array", "element-id": 136, "items": "int"}, False),
        _field(143, "referenced_data_file", "string", False),
        _field(144, "content_offset", "long", False),
        _field(145, "content_size_in_bytes", "long", False),
    )
    numbers = (1, "snapshot_id"), (3, "sequence_number"), (4, "file_sequence_number")
    inherited = [_field(number, name, "long", False) for number, name in numbers]
    return _record("manifest_entry", _field(0, "status", "int"), *inherited, _field(2, "data_file", file))


_SUMMARY = _record(
    "r508",
    _field(509, "contains_null", "boolean"),
    _field(510, "lower_bound", "bytes", False),
    _field(511, "upper_bound", "bytes", False),
)
_LIST_SCHEMA = _record(
    "manifest_file",
    _field(500, "manifest_path", "string"),
    _field(501, "manifest_length", "long"),
    _field(502, "partition_spec_id", "int"),
    _field(517, "content", "int"),
    _field(515, "sequence_number", "long"),
    _field(516, "min_sequence_number", "long"),
    _field(503, "added_snapshot_id", "long"),
    *(_field(504 + n, f"{kind}_files_count", "int") for n, kind in enumerate(["added", "existing", "deleted"])),
    *(_field(512 + n, f"{kind}_rows_count", "long") for n, kind in enumerate(["added", "existing", "deleted"])),
    _field(507, "partitions", {"type": "array", "element-id": 508, "items": _SUMMARY}, False),
)


def by_id(values: Mapping[int, object]) -> list[dict[str, object]]:
    """A manifest's map from field ids."""
    return [{"key": key, "value": value} for key, value in values.items()]


def column(number: int, name: str, kind: object, **more: object) -> dict[str, Any]:
    named = {key.replace("_", "-"): value for key, value in more.items()}
    return {"id": number, "name": name, "type": kind, "required": False, **named}


def vector_blob(bitmap: bytes) -> bytes:
    """A deletion vector of one 32-bit Roaring bitmap."""
    body = b"\xd1\xd3\x39\x64" + struct.pack("<qi", 1, 0) + bitmap
    return struct.pack(">i", len(body)) + body + struct.pack(">I", zlib.crc32(body))


class SpecTable:
    """Spec 0 has no partitions, and spec 1 is the identity of the `int` column `partitioned_by`, if there is one.
    `location` is where the folder will be found, if not here."""

    def __init__(
        self,
        folder: Path,
        columns: Sequence[dict[str, Any]],
        version: int = 2,
        partitioned_by: int | None = None,
        location: str | None = None,
    ) -> None:
        for inner in "data", "metadata":
            (folder / inner).mkdir(parents=True, exist_ok=True)
        self.folder, self.location, self.version = folder, location or f"file:{folder}", version
        self.schemas = [list(columns)]
        key = {"name": "part", "transform": "identity", "source-id": partitioned_by, "field-id": 1000}
        self.specs = [[], [key]] if partitioned_by else [[]]
        self.properties: dict[str, str] = {}
        self.manifests: list[Entry] = []
        self.snapshots: list[Entry] = []
        self.metadata_location = ""

    def new_file(self, name: str) -> tuple[Path, str]:
        """Its path and its location."""
        folder, _, suffix = name.partition("/")
        inner = f"{folder}/{uuid.uuid4()}{suffix}"
        return self.folder / inner, f"{self.location}/{inner}"

    def path_of(self, location: str) -> Path:
        return self.folder / location.removeprefix(f"{self.location}/")

    @staticmethod
    def entry(location: str, records: int, size: int, **more: object) -> Entry:
        """`partition` is `{"part": value}` for spec 1."""
        file = {"file_path": location, "record_count": records, "file_size_in_bytes": size}
        return {"content": DATA, "file_format": "PARQUET", "partition": {}} | file | more

    def add_manifest(self, entries: Sequence[Entry]) -> None:
        """For the next snapshot. The entries must be of one spec, and all data or all deletes."""
        number, spec = len(self.snapshots) + 1, int(bool(entries[0]["partition"]))
        path, location = self.new_file("metadata/-m0.avro")
        with path.open("wb") as out:
            schema = _entry_schema([_field(1000, "part", "int", False)] * spec)
            fastavro.writer(out, schema, ({"status": 1, "data_file": each} for each in entries), "deflate")
        keys = {each["partition"].get("part") for each in entries}
        bounds: list[bytes | None] = [struct.pack("<i", key) for key in sorted(keys - {None})] or [None]
        self.manifests.append(
            {"manifest_path": location, "manifest_length": path.stat().st_size, "partition_spec_id": spec}
            | {"content": min(entries[0]["content"], 1), "added_snapshot_id": number}
            | {"sequence_number": number, "min_sequence_number": number}
            | {f"{kind}_{what}_count": 0 for kind in ("existing", "deleted") for what in ("files", "rows")}
            | {"added_files_count": len(entries), "added_rows_count": sum(each["record_count"] for each in entries)}
            | {
                "partitions": [{"contains_null": None in keys, "lower_bound": bounds[0], "upper_bound": bounds[-1]}]
                * spec
            }
        )

    def commit(self, *entries: Entry) -> str:
        """Adds a snapshot, whose id and sequence number count from 1, and returns the metadata file's location."""
        groups: dict[tuple[bool, bool], list[Entry]] = {}
        for each in entries:
            groups.setdefault((each["content"] == DATA, bool(each["partition"])), []).append(each)
        for group in groups.values():
            self.add_manifest(group)
        number = len(self.snapshots) + 1
        path, location = self.new_file("metadata/-list.avro")
        with path.open("wb") as out:
            fastavro.writer(out, _LIST_SCHEMA, self.manifests, "deflate")
        self.snapshots.append(
            {"snapshot-id": number, "sequence-number": number, "timestamp-ms": number * 1000, "manifest-list": location}
            | {"summary": {"operation": "overwrite"}, "schema-id": len(self.schemas) - 1}
            | ({"parent-snapshot-id": number - 1} if number > 1 else {})
        )
        return self.write_metadata()

    def write_metadata(self, **changes: object) -> str:
        last = len(self.snapshots)
        metadata = {
            "format-version": self.version,
            "table-uuid": str(uuid.uuid5(uuid.NAMESPACE_URL, self.location)),
            "location": self.location,
            "last-sequence-number": last,
            "last-updated-ms": last * 1000,
            "last-column-id": 100,
            "schemas": [{"type": "struct", "schema-id": n, "fields": each} for n, each in enumerate(self.schemas)],
            "current-schema-id": len(self.schemas) - 1,
            "partition-specs": [{"spec-id": n, "fields": each} for n, each in enumerate(self.specs)],
            "default-spec-id": len(self.specs) - 1,
            "last-partition-id": 1000,
            "sort-orders": [{"order-id": 0, "fields": []}],
            "default-sort-order-id": 0,
            "properties": self.properties,
            "current-snapshot-id": last or None,
            "snapshots": self.snapshots,
            "snapshot-log": [{key: each[key] for key in ("snapshot-id", "timestamp-ms")} for each in self.snapshots],
        } | ({"next-row-id": 0} if self.version == 3 else {})
        path, self.metadata_location = self.new_file("metadata/.metadata.json")
        path.write_text(json.dumps(metadata | changes))
        return self.metadata_location
