"""Writes and reads values with other people's Avro and Protobuf code."""

import io
import subprocess

import fastavro
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory


def record(name, *fields, **more):
    """An Avro record. A field is a (name, type) pair, or a whole dictionary."""
    members = [field if isinstance(field, dict) else {"name": field[0], "type": field[1]} for field in fields]
    return {"type": "record", "name": name, "fields": members, **more}


def logical(base, name, **more):
    return {"type": base, "logicalType": name, **more}


def to_avro(schema, datum):
    out = io.BytesIO()
    fastavro.schemaless_writer(out, schema, datum)
    return out.getvalue()


def from_avro(schema, value):
    return fastavro.schemaless_reader(io.BytesIO(value), schema)


def frame(schema_id, value):
    return b"\0" + schema_id.to_bytes(4) + value


def compile_proto(folder, files):
    """Saves `.proto` files, of which the last is the main one, with `set.desc` beside them. Gives classes by name."""
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    command = ["protoc", "--include_imports", "--descriptor_set_out=set.desc", list(files)[-1]]
    subprocess.run(command, cwd=folder, check=True)
    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString((folder / "set.desc").read_bytes()).file:
        pool.Add(file)
    return lambda name: message_factory.GetMessageClass(pool.FindMessageTypeByName(name))
