"""Folders on each kind of store, as another program reads and writes them."""

import importlib
import itertools
import os
import shutil

from devtools.lake.s3 import ACCESS_KEY, BUCKET, SECRET_KEY
from tests.helpers.peers import read_folder

fs = importlib.import_module("pyarrow.fs")
# So that no test takes the keys of whoever runs it.
NO_AWS = {name: "" for name in os.environ if name.startswith("AWS_")} | {"AWS_EC2_METADATA_DISABLED": "true"}
NO_AWS |= {"AWS_SHARED_CREDENTIALS_FILE": os.devnull, "AWS_CONFIG_FILE": os.devnull}
NUMBERS = itertools.count()


def losing_first_answers():
    """For a proxy. Each request is carried out, but the first answer from each URL is lost."""
    seen = set()

    def answer(request):
        reply, is_first = request.send(), request.url not in seen
        seen.add(request.url)
        return None if is_first else reply

    return answer


class Place:
    """A new folder with an awkward name. `dipper` has it as its warehouse, and no trash."""

    def __init__(self, dipper, root, settings=None, **environment):
        self.path = f"/é {next(NUMBERS)}+%41"
        self.uri = root + self.path
        self.scratch = dipper.home.parent
        own = {"hive.metastore.warehouse.dir": self.uri, "fs.trash.interval": 0}
        self.dipper = dipper.given(own | (settings or {}), **environment)

    def copy(self, inner=""):
        """A folder here with all that one of its folders holds now."""
        target = self.scratch / f"download{next(NUMBERS)}"
        self.download(f"{self.path}/{inner}".rstrip("/"), target)
        return target

    def rows(self, inner):
        return sorted(read_folder(self.copy(inner)))


class LocalPlace(Place):
    def __init__(self, dipper):
        self.root = dipper.home.parent / "lake"
        super().__init__(dipper, f"file:{self.root}")

    def upload(self, folder, inner):
        shutil.copytree(folder, f"{self.root}{self.path}/{inner}", dirs_exist_ok=True)

    def download(self, path, target):
        if os.path.exists(f"{self.root}{path}"):
            shutil.copytree(f"{self.root}{path}", target)


class S3Place(Place):
    def __init__(self, dipper, server):
        super().__init__(dipper, server.root, server.settings, **NO_AWS)
        login = {"access_key": ACCESS_KEY, "secret_key": SECRET_KEY, "region": "us-east-1", "allow_delayed_open": True}
        self.files = fs.S3FileSystem(endpoint_override=server.settings["fs.s3a.endpoint"], **login)

    def upload(self, folder, inner):
        for file in folder.rglob("*"):
            if file.is_file():
                with self.files.open_output_stream(
                    f"{BUCKET}{self.path}/{inner}/{file.relative_to(folder)}", None
                ) as out:
                    out.write(file.read_bytes())

    def download(self, path, target):
        for entry in self.files.get_file_info(fs.FileSelector(BUCKET + path, allow_not_found=True, recursive=True)):
            if entry.is_file:
                copy = target / entry.path.removeprefix(f"{BUCKET}{path}/")
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(self.files.open_input_file(entry.path).read())


class HdfsPlace(Place):
    def __init__(self, dipper, cluster):
        self.cluster = cluster
        login, environment = {}, {"HADOOP_USER_NAME": "dipper"}
        if cluster.kdc:
            login = {"dipper.kerberos.keytab": cluster.kdc.folder / "dipper.keytab"}
            environment = {"KRB5_CONFIG": str(cluster.kdc.configuration)}
        super().__init__(dipper, cluster.root, cluster.settings | login, **environment)
        cluster.order("reserve", self.path, "dipper")

    def upload(self, folder, inner):
        self.cluster.order("upload", folder, f"{self.path}/{inner}")

    def download(self, path, target):
        self.cluster.order("download", path, target)
