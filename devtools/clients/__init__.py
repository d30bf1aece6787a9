"""The real clients that the server is tested and measured with, and an LDAP server."""

import importlib
import subprocess
import sys
from pathlib import Path
from types import ModuleType

from devtools.cache import cached
from devtools.conda import environment
from devtools.toolchain import artifact, jars, python_packages

HERE = Path(__file__).parent
JDBC_DRIVERS = {
    "hive-4.1.0": "org.apache.hive:hive-jdbc:4.1.0:jar:standalone",
    "hive-3.1.3": "org.apache.hive:hive-jdbc:3.1.3:jar:standalone",
    "postgresql": "org.postgresql:postgresql:42.7.15",
}


def postgres_tools() -> Path:
    """An environment with psql, psqlODBC, and a Python that has pyodbc."""
    return environment("clients", HERE / "environment.yml")


def python_drivers() -> Path:
    """A folder for Python's path."""
    return python_packages(
        "drivers", "impyla==0.24.*", "psycopg[binary]==3.3.*", "pyhive[hive_pure_sasl]==0.7.*", "sqlalchemy==2.0.*"
    )


def python_driver(module: str) -> ModuleType:
    if (folder := str(python_drivers())) not in sys.path:
        sys.path.append(folder)
    return importlib.import_module(module)


def jdbc_command(drivers: list[str], program: str, *options: str) -> list[str]:
    """Runs one of the Java programs in this folder."""
    sources = sorted(HERE.glob("*.java"))

    def compile_all(folder: Path) -> None:
        subprocess.run(["javac", "-encoding", "UTF-8", "-d", folder, *sources], check=True, stdout=sys.stderr)

    classes = cached("jdbc-programs", "".join(source.read_text() for source in sources), compile_all)
    path = [classes, *(artifact(JDBC_DRIVERS[driver]) for driver in drivers)]
    if "hive-3.1.3" in drivers:
        path.append(jars("beeline", HERE / "pom.xml") / "*")  # Over HTTP, its Kerberos needs Hadoop.
    return ["java", *options, "-cp", ":".join(map(str, path)), program]


def beeline_command() -> list[str]:
    path = f"{jars('beeline', HERE / 'pom.xml')}/*:{artifact(JDBC_DRIVERS['hive-3.1.3'])}"
    return ["java", "-Dfile.encoding=UTF-8", "-cp", path, "org.apache.hive.beeline.BeeLine"]
