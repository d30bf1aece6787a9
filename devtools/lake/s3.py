"""SeaweedFS, as an S3 server that checks signatures."""

import json
import urllib.request
from collections.abc import Sequence
from pathlib import Path

from devtools.conda import environment
from devtools.daemon import Daemon
from devtools.lake import HERE
from devtools.loopback import free_ports, is_listening

BUCKET = "lake"
ACCESS_KEY = "writer"
SECRET_KEY = "s3cr3t/of+the+writer"


class S3(Daemon):
    """`reader`, with the same secret, may only read and list. A bucket is also served as `<bucket>.localhost`."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.ports = dict(zip(("s3", "master", "volume", "filer"), free_ports(4), strict=True))
        self.port = self.ports["s3"]
        self.root = f"s3a://{BUCKET}"
        self.settings = {
            "fs.s3a.endpoint": f"http://127.0.0.1:{self.port}",
            "fs.s3a.path.style.access": "true",
            "fs.s3a.access.key": ACCESS_KEY,
            "fs.s3a.secret.key": SECRET_KEY,
        }

    def command(self) -> Sequence[str | Path]:
        identities = [
            {"name": name, "credentials": [{"accessKey": name, "secretKey": SECRET_KEY}], "actions": actions}
            for name, actions in {ACCESS_KEY: ["Admin"], "reader": ["Read", "List"]}.items()
        ]
        (self.folder / "identities.json").write_text(json.dumps({"identities": identities}))
        flags = ["-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.ip.bind=127.0.0.1", "-master.telemetry=false"]
        flags += ["-s3", "-s3.config=identities.json", "-s3.domainName=localhost", "-s3.port.iceberg=0"]
        flags += ["-master.volumeSizeLimitMB=1024", "-volume.max=100", "-volume.minFreeSpace=100MiB"]
        flags.append("-master.peers=none")
        for (name, port), calls in zip(self.ports.items(), free_ports(4), strict=True):
            flags += [f"-{name}.port={port}", f"-{name}.port.grpc={calls}"]
        return [environment("seaweedfs", HERE / "environment.yml") / "bin/weed", "server", *flags]

    def is_ready(self) -> bool:
        """A first file makes the bucket, and shows that there is room."""
        url = f"http://127.0.0.1:{self.ports['filer']}/buckets/{BUCKET}/ready"
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            opener.open(urllib.request.Request(url, b"ready", method="PUT"), timeout=60).close()
        except OSError:
            return False
        return is_listening(self.port)
