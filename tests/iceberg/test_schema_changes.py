"""ALTER TABLE on an Iceberg table's columns, as PyIceberg then reads the table."""

import itertools
import json
import random

from tests.helpers.iceberg import pyiceberg, sql_catalog
from tests.iceberg.definitions import peer_rows, seen_by_peer

NESTED = """CREATE TABLE t (n INT, s STRUCT<a:INT, b:STRING>, l ARRAY<STRUCT<x:FLOAT>>, m MAP<STRING,STRUCT<y:DECIMAL(4,1)>>)
            STORED BY ICEBERG"""


def test_changes_at_every_depth(dipper):
    dipper.answers(
        f"""{NESTED};
            INSERT INTO t SELECT 1, named_struct('a', 2, 'b', 'old'), array(named_struct('x', float(0.5))), map('k', named_struct('y', 1.5));
            ALTER TABLE t CHANGE s.a wide BIGINT COMMENT 'widened' AFTER b;
            ALTER TABLE t DROP COLUMN s.b; ALTER TABLE t DROP COLUMN IF EXISTS s.b;
            ALTER TABLE t ADD COLUMNS (s.b STRING, l.element.z INT);
            ALTER TABLE t RENAME COLUMN m.value.y TO price;
            ALTER TABLE t CHANGE m m MAP<STRING,STRUCT<more:INT, price:DECIMAL(20,1)>> FIRST;
            ALTER TABLE t CHANGE l l ARRAY<STRUCT<x:DOUBLE, z:INT>>;
            ALTER TABLE t REPLACE COLUMNS (s STRUCT<wide:BIGINT, b:STRING>, l ARRAY<STRUCT<x:DOUBLE, z:INT>>,
              m MAP<STRING,STRUCT<more:INT, price:DECIMAL(20,1)>>)"""
    )
    assert dipper.rows("SELECT * FROM t") == [
        ['{"wide":2,"b":null}', '[{"x":0.5,"z":null}]', '{"k":{"more":null,"price":1.5}}']
    ]
    [(s, items, [(key, value)])] = peer_rows(dipper)
    assert (s, items, key, value) == (
        {"wide": 2, "b": None},
        [{"x": 0.5, "z": None}],
        "k",
        {"more": None, "price": 1.5},
    )
    assert seen_by_peer(dipper).schema().find_field("s.wide").doc == "widened"


def test_refused_changes(dipper):
    dipper.answers(NESTED)
    for change, message in {
        "CHANGE n n STRING": "cannot change from int to string",
        "CHANGE m.value.y y DECIMAL(9,2)": "cannot change from decimal(4,1) to decimal(9,2)",
        "CHANGE s s STRUCT<c:INT, b:STRING>": "drops `a` and adds `c`",
        "CHANGE m m MAP<INT,STRUCT<y:DECIMAL(4,1)>>": "cannot change from string to int",
        "CHANGE n n INT AFTER n": "no column or field `n`",
        "CHANGE n n INT NOT NULL": "cannot become NOT NULL",
        "ADD COLUMNS (k INT NOT NULL)": "cannot become NOT NULL",
        "ADD COLUMNS (k INT, s.A INT)": "two columns are named `a`",
        "ADD COLUMNS (l.x INT)": "`l` is not a struct",
        "RENAME COLUMN n TO s": "two columns are named `s`",
        "RENAME COLUMN l.element TO item": "`l` is not a struct",
        "DROP COLUMN l.element.x": "would have no fields",
        "DROP COLUMN s.c": "no column or field `c`",
    }.items():
        assert message in dipper.error(f"ALTER TABLE t {change}"), change
    assert len(seen_by_peer(dipper).schemas()) == 1


def test_what_another_engine_said_of_the_columns_is_kept(dipper, tmp_path):
    types = pyiceberg("types")
    fields = [("Key", types.LongType()), ("u", types.UUIDType()), ("rank", types.LongType()), ("a", types.LongType())]
    schema = pyiceberg("schema").Schema(
        *(types.NestedField(id, name, type, required=id == 1) for id, (name, type) in enumerate(fields, 1)),
        identifier_field_ids=[1],
    )
    sorting = pyiceberg("table.sorting")
    order = sorting.SortOrder(sorting.SortField(3, pyiceberg("transforms").IdentityTransform()))
    mapping = json.dumps([{"field-id": id, "names": [name]} for id, (name, _) in enumerate(fields, 1)])
    own = {"write.metadata.metrics.column.a": "full", "schema.name-mapping.default": mapping}
    table = sql_catalog(tmp_path).create_table("default.p", schema, sort_order=order, properties=own)
    dipper.answers(
        f"""CREATE TABLE t STORED BY ICEBERG TBLPROPERTIES ('metadata_location'='{table.metadata_location}');
            ALTER TABLE t CHANGE key key BIGINT COMMENT 'c'; ALTER TABLE t CHANGE u u2 STRING;
            ALTER TABLE t RENAME COLUMN a TO b; ALTER TABLE t ADD COLUMNS (a BIGINT, c INT)"""
    )
    assert "is sorted by it" in dipper.error("ALTER TABLE t DROP COLUMN rank")
    assert "is keyed by it" in dipper.error("ALTER TABLE t DROP COLUMN key")
    after = seen_by_peer(dipper)
    assert [(field.name, str(field.field_type), field.required) for field in after.schema().fields[:2]] == [
        ("Key", "long", True),
        ("u2", "uuid", False),
    ]
    assert (after.schema().identifier_field_ids, after.sort_order()) == ([1], table.sort_order())
    assert [key for key in after.properties if "metrics" in key] == ["write.metadata.metrics.column.b"]
    names = {entry.field_id: entry.names for entry in after.name_mapping()}
    assert names == {1: ["Key"], 2: ["u", "u2"], 3: ["rank"], 4: ["a", "b"], 6: ["c"]}


class Node:
    """A field of the model. `values` has a leaf's value for each row that was written while it existed."""

    def __init__(self, name, children=None):
        self.name, self.children, self.type, self.values = name, children, "INT", {}

    def declared(self):
        if self.children is None:
            return self.type
        return f"STRUCT<{', '.join(f'{child.name}:{child.declared()}' for child in self.children)}>"

    def write(self, row, numbers):
        if self.children is None:
            self.values[row] = next(numbers)
            return f"CAST({self.values[row]} AS {self.type})"
        self.values[row] = True
        return f"named_struct({', '.join(f'{child.name!r}, {child.write(row, numbers)}' for child in self.children)})"

    def read(self, row):
        if self.children is None or row not in self.values:
            return self.values.get(row)
        return {child.name: child.read(row) for child in self.children}

    def structs(self, path=""):
        yield path, self
        for child in self.children:
            if child.children is not None:
                yield from child.structs(f"{path}{child.name}.")


def random_change(root, chance):
    """Changes the model, and returns the clause that does the same. Names are used again on purpose."""
    path, parent = chance.choice(list(root.structs()))
    free = chance.choice(
        [name for name in "abcdefghijklmnopqrstuvwxyz" if all(c.name != name for c in parent.children)][:3]
    )
    child = chance.choice(parent.children)
    action = chance.choice(["add", "add", "drop", "change", "change"])
    if action == "add":
        parent.children.append(Node(free, chance.choice([None, None, [Node("a"), Node("b")]])))
        return f"ADD COLUMNS ({path}{free} {parent.children[-1].declared()})"
    # A struct keeps one field that every row has, by which a reader can tell whether the struct is NULL.
    if action == "drop" and any(
        each is not child and each.values.keys() >= parent.values.keys() and not each.children
        for each in parent.children
    ):
        parent.children.remove(child)
        return f"DROP COLUMN {path}{child.name}"
    old, child.name, child.type = child.name, chance.choice([child.name, free]), chance.choice([child.type, "BIGINT"])
    parent.children.remove(child)
    parent.children.insert(place := chance.randrange(len(parent.children) + 1), child)
    where = f"AFTER {parent.children[place - 1].name}" if place else "FIRST"
    return f"CHANGE {path}{old} {child.name} {child.declared()} {where}"


def test_random_changes_keep_each_value_with_its_field(dipper, rounds):
    for seed in range(3 * rounds):
        chance, numbers = random.Random(seed), itertools.count()
        root = Node("", [Node("a"), Node("b", [Node("a")])])
        script = ["DROP TABLE IF EXISTS t PURGE", "CREATE TABLE t (a INT, b STRUCT<a:INT>) STORED BY ICEBERG"]
        for row in range(6):
            root.values[row] = True
            script.append(f"INSERT INTO t SELECT {', '.join(child.write(row, numbers) for child in root.children)}")
            script += [f"ALTER TABLE t {random_change(root, chance)}" for _ in range(4)]
        expected = sorted((tuple(root.read(row).values()) for row in range(6)), key=repr)
        own = dipper.rows(";".join([*script, "SELECT * FROM t"]))
        assert (
            sorted((tuple(json.loads(cell.replace("NULL", "null")) for cell in row) for row in own), key=repr)
            == expected
        )
        assert peer_rows(dipper) == expected, script
