"""What the tests of Iceberg tables' definitions share."""

from tests.helpers.iceberg import rows_of, static_table


def pointer(dipper, name="t"):
    [[_, location]] = dipper.rows(f"SHOW TBLPROPERTIES {name}('metadata_location')")
    return location


def seen_by_peer(dipper, name="t"):
    """The table as PyIceberg opens it from the metadata file that Dipper's catalog names."""
    return static_table(pointer(dipper, name))


def peer_rows(dipper, name="t"):
    return sorted(rows_of(seen_by_peer(dipper, name)), key=repr)


def properties(dipper, name="t"):
    return dict(dipper.rows(f"SHOW TBLPROPERTIES {name}"))


def spec_of(table):
    return [
        (field.name, str(field.transform), table.schema().find_column_name(field.source_id))
        for field in table.spec().fields
    ]


def notices(dipper, script):
    done = dipper.call("-e", script)
    assert done.returncode == 0, done.stderr
    return done.stderr
