"""The command's entry: picks a subcommand, and turns its outcome into output and an exit code."""

import argparse
import io
import json
import os
import re
import sys
from collections.abc import Iterator, Sequence
from typing import NoReturn

from pathplugin.cli import map_arguments, route, tune
from pathplugin.cli.output import printable

_FELL_SHORT, _BAD_INPUT, _INTERRUPTED = 1, 2, 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see '{self.prog} --help')")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line, by default the program's own, and return its exit code."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack a name's letters
    try:
        words = sys.argv[1:] if arguments is None else arguments
        options = _parser().parse_args([*_guarded(words)])
        outcome = options.run(options)
        print(json.dumps(outcome.data) if options.json else outcome.text, flush=True)
    except BrokenPipeError:  # as after `| head`; without this, Python complains as it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _FELL_SHORT
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except (ImportError, TypeError, ValueError) as error:
        return _fail(map_arguments.in_flags(str(error)))
    except MemoryError:
        return _fail("there is not enough memory for this map")
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 0 if outcome.succeeded else _FELL_SHORT


def _guarded(words: Sequence[str]) -> Iterator[str]:
    """The same words, such that a negative cell or legend key is not taken for a flag."""
    rest = iter(words)
    for word in rest:
        if word == "--legend":
            yield f"{word}={next(rest, '')}"
        else:
            yield re.sub(r"^-[\d.]+,", r" \g<0>", word)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="pathplugin",
        description="Try pathplugin on a map of your own.",
        epilog="Exit codes: 0 for success, 1 for a partial route or when no budget fits, "
        "2 for bad input.",
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, module in (("route", route), ("tune", tune)):
        command = commands.add_parser(name, help=module.SUMMARY, description=module.SUMMARY)
        map_arguments.add_to(command)
        module.add_arguments(command)
        command.add_argument("--json", action="store_true", help="print one JSON object")
        command.set_defaults(run=module.run)
    return parser


def _fail(message: str) -> int:
    print(f"pathplugin: error: {printable(message)}", file=sys.stderr)
    return _BAD_INPUT
