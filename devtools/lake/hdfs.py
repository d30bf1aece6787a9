"""HDFS with two name nodes, from Hadoop's own cluster for tests."""

from collections.abc import Sequence
from pathlib import Path

from devtools.daemon import JAVA, Daemon, write_site
from devtools.lake import HERE
from devtools.loopback import free_ports, wait_until
from devtools.secured.kdc import REALM, Kdc
from devtools.secured.stores import make_stores
from devtools.toolchain import jars


class Hdfs(Daemon):
    """Its root is open to all, and `dipper` may act for anyone. With a KDC it demands Kerberos, and serves TLS too.

    `settings` is what a client needs to find it.
    """

    def __init__(self, folder: Path, kdc: Kdc | None = None) -> None:
        super().__init__(folder)
        self.kdc = kdc
        *self.ports, tls_port, other_tls_port = free_ports(6)
        self.web_ports = self.ports[1::2]
        self.root = "hdfs://lake"
        self.settings = {"dfs.nameservices": "lake", "dfs.ha.namenodes.lake": "nn0,nn1"}
        for node, port in enumerate(self.web_ports):
            self.settings[f"dfs.namenode.http-address.lake.nn{node}"] = f"localhost:{port}"
        for node, port in enumerate([tls_port, other_tls_port]):
            self.settings[f"dfs.namenode.https-address.lake.nn{node}"] = f"localhost:{port}"
        if kdc:
            self.settings["hadoop.security.authentication"] = "kerberos"
            self.settings["dipper.hdfs.ca.location"] = str(folder / "ca.pem")

    def command(self) -> Sequence[str | Path]:
        settings = {
            "hdfs.minidfs.basedir": self.folder / "data",
            "hadoop.tmp.dir": self.folder / "temporary",
            "hadoop.proxyuser.dipper.hosts": "*",
            "hadoop.proxyuser.dipper.users": "*",
            "hadoop.security.group.mapping": "org.apache.hadoop.security.NullGroupsMapping",
            "dfs.namenode.fs-limits.min-block-size": 0,
            "dfs.client.block.write.locateFollowingBlock.initial.delay.ms": 5,
            "dfs.client.block.write.locateFollowingBlock.retries": 12,
            "dfs.blocksize": 4 << 20,
        }
        options = ["-Dorg.slf4j.simpleLogger.defaultLogLevel=error"]
        if self.kdc:
            settings |= self._kerberos_settings(self.kdc) | self._tls_settings()
            options.append(f"-Djava.security.krb5.conf={self.kdc.configuration}")
        for name in "core-site.xml", "hdfs-site.xml":
            write_site(self.folder / name, settings)
        path = f".:{jars('hdfs', HERE / 'hdfs.pom.xml')}/*"
        return [*JAVA, *options, "-cp", path, HERE / "Cluster.java", *map(str, self.ports)]

    def is_ready(self) -> bool:
        return "Done." in self.log()

    def order(self, *words: str | Path | int) -> None:
        """Cluster.java takes `activate NODE`, `upload HERE THERE`, `download THERE HERE` and `reserve THERE USER`."""
        before = self.log().count("Done.")
        assert self.process.stdin
        self.process.stdin.write("\t".join(map(str, words)).encode() + b"\n")
        self.process.stdin.flush()
        wait_until(lambda: self.is_running() and self.log().count("Done.") > before, f"HDFS had obeyed {words}")

    def _tls_settings(self) -> dict[str, str]:
        make_stores(self.folder, "of-stores", "of-keys")
        store = {"location": self.folder / "node.p12", "type": "pkcs12", "password": "of-stores"}
        write_site(
            self.folder / "ssl-server.xml", {f"ssl.server.keystore.{key}": value for key, value in store.items()}
        )
        addresses = {key: value for key, value in self.settings.items() if "https-address" in key}
        return {"dfs.http.policy": "HTTP_AND_HTTPS", "dfs.datanode.https.address": "127.0.0.1:0", **addresses}

    @staticmethod
    def _kerberos_settings(kdc: Kdc) -> dict[str, object]:
        own, web = (kdc.add(f"{service}/localhost", "of the cluster", "1d") for service in ("hdfs", "HTTP"))
        return {
            "hadoop.security.authentication": "kerberos",
            "hadoop.http.authentication.type": "kerberos",
            "hadoop.http.authentication.kerberos.principal": f"HTTP/localhost@{REALM}",
            "hadoop.http.authentication.kerberos.keytab": web,
            "hadoop.http.filter.initializers": "org.apache.hadoop.security.AuthenticationFilterInitializer",
            "dfs.namenode.kerberos.principal": f"hdfs/localhost@{REALM}",
            "dfs.namenode.keytab.file": own,
            "dfs.datanode.kerberos.principal": f"hdfs/localhost@{REALM}",
            "dfs.datanode.keytab.file": own,
            "dfs.web.authentication.kerberos.principal": f"HTTP/localhost@{REALM}",
            "dfs.web.authentication.kerberos.keytab": web,
            "dfs.block.access.token.enable": "true",
            "ignore.secure.ports.for.testing": "true",
        }
