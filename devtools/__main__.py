"""The tasks of `./dev`."""

import argparse
import signal
import subprocess
import sys

from devtools import bench, build, demo, fuzz, lint, test


def main() -> None:
    parser = argparse.ArgumentParser("./dev", description="Builds, tests and shows Dipper. It installs what it needs.")
    tasks = parser.add_subparsers(required=True, metavar="TASK")

    task = tasks.add_parser("demo", help="start Kafka and run queries on it")
    task.set_defaults(run=lambda _: demo.run())

    task = tasks.add_parser("console", aliases=["kafka"], help="serve the demo's data and the console until Ctrl-C")
    task.add_argument("--port", type=int, default=9092, help="the broker's")
    task.add_argument("--web-port", type=int, default=10002)
    task.add_argument("--picture", action="store_true", help="only take the manual's picture of it")
    task.set_defaults(run=lambda given: demo.play(given.port, given.web_port, given.picture))

    task = tasks.add_parser("test", help="run the tests, or some parts of them")
    task.add_argument("names", nargs="*", choices=test.parts(), metavar="NAME", help=", ".join(test.parts()))
    task.add_argument("--preset", default="release", choices=build.PRESETS, help="the build to test")
    task.add_argument("--long", action="store_true", help="run many more rounds of the random tests")
    task.add_argument("--screenshots", metavar="DIR", help="save pictures of the console's pages there")
    task.add_argument("--record-home", action="store_true", help="add this version's home to the cases")
    task.set_defaults(run=test.run)

    task = tasks.add_parser("fuzz", help="run libFuzzer on the parsers, or on some of them")
    task.add_argument("targets", nargs="*", choices=fuzz.targets(), metavar="TARGET", help=", ".join(fuzz.targets()))
    task.add_argument("--seconds", type=int, default=300, help="for each target; 0 only replays its corpus")
    task.set_defaults(run=lambda given: fuzz.run(given.targets or fuzz.targets(), given.seconds))

    task = tasks.add_parser("build", help="build build/bin/dipper")
    task.add_argument("preset", nargs="?", default="release", choices=build.PRESETS)
    task.set_defaults(run=lambda given: build.build(given.preset))

    task = tasks.add_parser("package", help="build the archive, the conda package and the wheel into build/dist")
    task.set_defaults(run=lambda _: build.package())

    task = tasks.add_parser("wheel", help="build only the wheel")
    task.set_defaults(run=lambda _: build.wheel())

    task = tasks.add_parser("lint", help="run clang-format, ruff, mypy, Biome, tsc and clang-tidy")
    task.add_argument("parts", nargs="*", choices=lint.PARTS)
    task.add_argument("--fix", action="store_true", help="reformat the files")
    task.set_defaults(run=lambda given: lint.run(given.parts or list(lint.PARTS), given.fix))

    task = tasks.add_parser("bench", help="measure Dipper against other programs")
    task.add_argument("parts", nargs="*", choices=bench.PARTS)
    task.add_argument("--records", type=int, default=10_000_000)
    task.add_argument("--rounds", type=int, default=5)
    task.add_argument("--peers", action="store_true", help="in `search`, also run Spark, Flink and kcat")
    task.set_defaults(
        run=lambda given: bench.run(given.parts or list(bench.PARTS), given.records, given.rounds, given.peers)
    )

    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that brokers are stopped too.
    try:
        arguments.run(arguments)
    except subprocess.CalledProcessError as failure:
        sys.exit(f"dev: {failure.cmd[0]} failed")
    except KeyboardInterrupt:
        sys.exit(130)


main()
