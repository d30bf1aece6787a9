"""Hive's own metastores, on Derby in memory."""

from collections.abc import Sequence
from pathlib import Path

from devtools.cache import ROOT
from devtools.daemon import JAVA, Daemon, write_site
from devtools.lake import HERE
from devtools.loopback import free_ports, is_listening
from devtools.secured.kdc import REALM, Kdc
from devtools.toolchain import jars, python_peers


class Metastore(Daemon):
    """Of Hive 4.1.0, 3.1.3, or the 2.3.10 that Spark ships. With a KDC, Hive 4's demands Kerberos and encrypts.

    `settings` is what a client needs to find it. Only Hive 2's keeps locks.
    """

    def __init__(self, folder: Path, version: int = 4, kdc: Kdc | None = None) -> None:
        super().__init__(folder)
        self.version = version
        self.kdc = kdc
        [self.port] = free_ports(1)
        self.warehouse = folder / "warehouse"
        self.settings = {"hive.metastore.uris": f"thrift://localhost:{self.port}"}
        if kdc:
            self.settings["hive.metastore.sasl.enabled"] = "true"
            self.settings["hive.metastore.kerberos.principal"] = f"metastore/_HOST@{REALM}"

    def command(self) -> Sequence[str | Path]:
        settings: dict[str, object] = {
            "javax.jdo.option.ConnectionURL": "jdbc:derby:memory:metastore;create=true",
            "datanucleus.schema.autoCreateAll": "true",
            "hive.metastore.schema.verification": "false",
            "hive.metastore.warehouse.dir": f"file:{self.warehouse}",
            "metastore.thrift.bind.host": "127.0.0.1",
        }
        if self.version == 2:
            settings["datanucleus.connectionPoolingType"] = "HikariCP"
        if self.version == 3:
            settings["metastore.expression.proxy"] = "org.apache.hadoop.hive.metastore.DefaultPartitionExpressionProxy"
            settings["metastore.task.threads.always"] = "org.apache.hadoop.hive.metastore.events.EventCleanerTask"
        options = ["-Dlocks=true"] if self.version == 2 else []
        if self.kdc:
            settings["hive.metastore.sasl.enabled"] = "true"
            settings["hive.metastore.kerberos.principal"] = f"metastore/localhost@{REALM}"
            settings["hive.metastore.kerberos.keytab.file"] = self.kdc.add("metastore/localhost", "of Hive's", "1d")
            security = {"hadoop.security.authentication": "kerberos", "hadoop.rpc.protection": "privacy"}
            write_site(self.folder / "core-site.xml", security)
            settings["hive.metastore.execute.setugi"] = "false"
            options.append(f"-Djava.security.krb5.conf={self.kdc.configuration}")
        write_site(self.folder / "hive-site.xml", settings)
        if self.version == 4:
            path = jars("hive", ROOT / "devtools/hive/pom.xml")
            main = ["org.apache.hadoop.hive.metastore.HiveMetaStore", "-p"]
        else:
            path = (
                jars("metastore3", HERE / "metastore3.pom.xml")
                if self.version == 3
                else python_peers() / "pyspark/jars"
            )
            main = [str(HERE / "OldMetastore.java")]
        return [*JAVA, *options, "-cp", f".:{path}/*", *main, str(self.port)]

    def is_ready(self) -> bool:
        return is_listening(self.port)
