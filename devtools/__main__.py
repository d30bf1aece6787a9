"""The tasks of `./dev`."""

import argparse
import signal
import subprocess
import sys

from devtools import bench, build, demo, lint, test


def main() -> None:
    parser = argparse.ArgumentParser("./dev", description="Builds, tests and shows Dipper. It installs what it needs.")
    tasks = parser.add_subparsers(required=True, metavar="TASK")

    task = tasks.add_parser("demo", help="start Kafka and run queries on it")
    task.set_defaults(run=lambda _: demo.run())

    task = tasks.add_parser("test", help="run the tests, or some parts of them")
    task.add_argument("names", nargs="*", choices=test.parts(), metavar="NAME", help=", ".join(test.parts()))
    task.add_argument("--preset", choices=build.PRESETS, help="run every part on this build")
    task.add_argument("--long", action="store_true", help="run many more rounds of the random tests")
    task.set_defaults(run=lambda given: test.run(given.names or test.parts(), given.preset, given.long))

    task = tasks.add_parser("build", help="build build/bin/dipper")
    task.add_argument("preset", nargs="?", default="release", choices=build.PRESETS)
    task.set_defaults(run=lambda given: build.build(given.preset))

    task = tasks.add_parser("wheel", help="build the Python package into build/dist")
    task.set_defaults(run=lambda _: build.wheel())

    task = tasks.add_parser("lint", help="run clang-format, ruff, mypy and clang-tidy")
    task.add_argument("parts", nargs="*", choices=lint.PARTS)
    task.add_argument("--fix", action="store_true", help="reformat the files")
    task.set_defaults(run=lambda given: lint.run(given.parts or list(lint.PARTS), given.fix))

    task = tasks.add_parser("bench", help="measure Dipper against other programs")
    task.add_argument("parts", nargs="*", choices=bench.PARTS)
    task.add_argument("--records", type=int, default=10_000_000)
    task.add_argument("--rounds", type=int, default=5)
    task.add_argument(
        "--peers", action="store_true", help="in `search`, also run Spark, Flink and kcat, and draw the chart"
    )
    task.set_defaults(
        run=lambda given: bench.run(given.parts or list(bench.PARTS), given.records, given.rounds, given.peers)
    )

    task = tasks.add_parser("kafka", help="run a local broker with sample data until Ctrl-C")
    task.add_argument("--port", type=int, default=9092)
    task.set_defaults(run=lambda given: demo.play(given.port))

    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that brokers are stopped too.
    try:
        arguments.run(arguments)
    except subprocess.CalledProcessError as failure:
        sys.exit(f"dev: {failure.cmd[0]} failed")
    except KeyboardInterrupt:
        sys.exit(130)


main()
