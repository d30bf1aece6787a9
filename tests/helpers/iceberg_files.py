"""What PyIceberg finds in the folder of a table that Dipper keeps."""

from pathlib import Path

from tests.helpers.iceberg import static_table


def metadata_location(dipper, table):
    return dipper.rows(f"SHOW TBLPROPERTIES {table} ('metadata_location')")[0][-1]


def peer_table(dipper, table):
    return static_table(metadata_location(dipper, table))


def local_path(location):
    return Path(location.removeprefix("file://").removeprefix("file:"))


def needed_files(table):
    """The manifest lists, manifests and live files of all of a table's snapshots."""
    manifests = {each.manifest_path: each for snapshot in table.snapshots() for each in snapshot.manifests(table.io)}
    files = {entry.data_file.file_path for each in manifests.values() for entry in each.fetch_manifest_entry(table.io)}
    return set(map(local_path, files | manifests.keys() | {snapshot.manifest_list for snapshot in table.snapshots()}))


def stored_files(table):
    """The same kinds of file, as they lie in the table's folder."""
    return {path for path in local_path(table.location()).rglob("*") if path.suffix in (".avro", ".parquet")}


def commit_as_peer(dipper, name, catalog, change):
    """Lets PyIceberg change a table of Dipper's home, and points the home at the result."""
    table = catalog.register_table("default.borrowed", metadata_location(dipper, name))
    change(table)
    location = catalog.load_table("default.borrowed").metadata_location
    catalog.drop_table("default.borrowed")
    dipper.answers(f"ALTER TABLE {name} SET TBLPROPERTIES ('metadata_location'='{location}')")
