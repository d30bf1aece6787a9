"""Each form of the release, installed as the manual says, and run with the checkout and the toolchain out of reach."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from devtools.broker import Kafka
from devtools.cache import ROOT
from devtools.conda import create
from devtools.lint import sources
from devtools.release.archive import build_archives
from devtools.release.install import conda_install, pip_install, unpack
from devtools.release.wheel import build_wheel
from devtools.sample import Orders
from devtools.server import Server
from tests.helpers.terminal import Terminal
from tests.helpers.web import Api

HIDDEN = [ROOT, os.environ["DIPPER_CACHE"], *Path("/usr/share").glob("zoneinfo")]
OUT_OF_REACH = "".join(f"mount -t tmpfs none {shlex.quote(str(folder))} && " for folder in HIDDEN) + 'exec "$@"'


def isolated(folder, *command):
    clean = ["env", "-i", "-C", folder, f"HOME={folder}", f"PATH={os.defpath}", "TERM=xterm"]
    return ["unshare", "--map-root-user", "--mount", "sh", "-c", OUT_OF_REACH, "sh", *clean, *command]


def run(*command, **options):
    return subprocess.check_output(command, text=True, **options)


@pytest.fixture(scope="module")
def demo():
    with Kafka() as broker:
        Orders(broker).load()
        yield broker


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """The oldest that the wheel takes."""
    prefix = tmp_path_factory.mktemp("python") / "env"
    create(prefix, "--channel", "conda-forge", "python=3.11")
    return prefix / "bin/python"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    return build_wheel(folder), *build_archives(folder)


@pytest.fixture(scope="module")
def archive(built, tmp_path_factory):
    return unpack(built[1], tmp_path_factory.mktemp("archive") / "it's anywhere")


@pytest.fixture(scope="module")
def conda(built, tmp_path_factory):
    return conda_install(built[2], tmp_path_factory.mktemp("conda") / "env")


@pytest.fixture(scope="module")
def from_wheel(built, python, tmp_path_factory):
    return pip_install(python, tmp_path_factory.mktemp("wheel"), built[0])


@pytest.fixture(scope="module")
def from_git(python, tmp_path_factory):
    """Of a repository with the files as they are now. It builds the program anew."""
    repository = tmp_path_factory.mktemp("repository")
    for name in sources():
        (repository / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, repository / name)
    git = ["git", "-C", repository, "-c", "user.name=Dipper", "-c", "user.email=dipper@example.com"]
    for step in ["init"], ["add", "."], ["commit", "-m", "The present files"]:
        run(*git, *step, stderr=subprocess.DEVNULL)
    return pip_install(python, tmp_path_factory.mktemp("git"), "--no-deps", f"git+file://{repository}")


@pytest.mark.parametrize("form", ["archive", "conda", "from_wheel", pytest.param("from_git", marks=pytest.mark.long)])
def test_the_readmes_query_and_the_console(request, demo, tmp_path, form):
    prefix = request.getfixturevalue(form)
    program = prefix / "bin/dipper"
    [(command, shown)] = re.findall(r"```console\n\$ (.*?')\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    _, *arguments = shlex.split(command.replace("localhost:9092", demo.servers))
    assert run(*isolated(tmp_path, program, "--outputformat=table", *arguments)) == shown

    with Server(isolated(tmp_path, program, "-b", demo.servers)) as server:
        assert "console.js" in server.page("/")
        assert Api(server).rows("SELECT count(*) FROM shops") == [[4]]
        loaded = set(re.findall(r"/.*\.so.*", Path(f"/proc/{server.process.pid}/maps").read_text()))
        systems = {Path(path).name.split(".")[0] for path in loaded if not Path(path).is_relative_to(prefix)}
        assert systems <= {"ld-linux-x86-64", "libc", "libdl", "libgcc_s", "libm", "libpthread", "libresolv", "librt"}

    assert (prefix / "share/man/man1/dipper.1").read_text().startswith(".TH DIPPER 1")
    assert (prefix / "share/doc/dipper/docs/console.md").exists()


@pytest.mark.parametrize("form", ["archive", "from_wheel"])
def test_orc_needs_no_time_zones_of_the_system(request, tmp_path, form):
    script = "CREATE TABLE t STORED AS ORC AS SELECT TIMESTAMP '2020-01-02 03:04:05' t; SELECT * FROM t"
    assert run(*isolated(tmp_path, request.getfixturevalue(form) / "bin/dipper", "-e", script)).endswith("03:04:05\n")


def test_every_library_has_its_licence(archive, from_wheel):
    [in_wheel] = from_wheel.glob("lib/*/site-packages/dipper-*.dist-info/licenses/third-party")
    for folder in archive / "share/doc/dipper/licences", in_wheel:
        listed = dict(re.findall(r"^\| (\S+) \| \d\S* \| (.*) \|$", (folder / "README.md").read_text(), re.MULTILINE))
        assert {"libduckdb", "librdkafka", "openssl", "libedit", "cpp-httplib", "uplot", "@codemirror/view"} <= set(
            listed
        )
        assert [name for name in listed if not any(path.is_file() for path in (folder / name).rglob("*"))] == [
            "libsqlite"
        ]  # It is in the public domain.
        assert [name for name, licence in listed.items() if re.match(r"A?GPL(?!.*exception)", licence)] == []
    assert (archive / "share/doc/dipper/licences/python").exists()


def test_the_shell_knows_its_terminal(archive, tmp_path):
    program = SimpleNamespace(command=lambda: isolated(tmp_path, archive / "bin/dipper"))
    with Terminal(program) as terminal:
        terminal.type("SELECT current_data\t")
        terminal.wait_for(r".*current_database\(")
        assert b"termcap" not in terminal.raw


def test_the_units_command_starts_on_an_empty_configuration(archive, tmp_path):
    unit = (archive / "share/doc/dipper/dipper.service").read_text()
    program, serve, *options = re.search(r"ExecStart=(.*)", unit)[1].split()
    assert (program, serve) == ("/opt/dipper/bin/dipper", "serve")
    options = [f"{tmp_path}{option}" if option.startswith("/") else option for option in options]
    variable = re.search(r"Environment=(.*)", unit)[1].replace("=", f"={tmp_path}")
    (tmp_path / "etc/dipper").mkdir(parents=True)
    with Server(isolated(tmp_path, variable, archive / "bin/dipper", *options)) as server:
        assert server.page("/healthz") == "ok\n"


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        ("--out", ["--outputformat"]),
        ("--outputformat js", ["json", "jsonl"]),
        ("se", ["serve"]),
        ("serve --pg", ["--pg-port"]),
        ("--pg", []),
    ],
)
def test_completions_for_bash(archive, words, offered):
    script = 'source "$0"; COMP_WORDS=("$@"); _dipper dipper "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"'
    completions = archive / "share/bash-completion/completions/dipper"
    assert run("bash", "-c", script, completions, "dipper", *words.split()).split() == offered


def test_the_man_page_and_the_other_completions_have_every_flag(archive):
    helps = run(archive / "bin/dipper", "--help") + run(archive / "bin/dipper", "serve", "--help")
    flags = set(re.findall(r"^ +(?:-\w, +)?--([\w-]+)", helps, re.MULTILINE))
    assert {"home", "pg-port"} <= flags
    for path in "man/man1/dipper.1", "zsh/site-functions/_dipper", "fish/vendor_completions.d/dipper.fish":
        text = (archive / "share" / path).read_text().replace("\\-", "-")
        assert [flag for flag in flags if flag not in text] == []
