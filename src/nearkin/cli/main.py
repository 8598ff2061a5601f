"""The entry point. It turns every mistake of the user's into one line and exit status 2."""

import gc
import logging
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated

import typer

import nearkin
from nearkin.cli.audit import audit
from nearkin.cli.cluster import cluster
from nearkin.cli.compare import compare
from nearkin.cli.demo import demo
from nearkin.cli.duplicates import duplicates
from nearkin.cli.fit import fit
from nearkin.cli.grouping import with_groups
from nearkin.cli.label import label
from nearkin.cli.predict import predict
from nearkin.cli.progress import showing_progress
from nearkin.cli.reduce import reduce
from nearkin.cli.reporting import held_warnings, say
from nearkin.cli.signals import caught, end_promptly
from nearkin.cli.stream import stream

app = typer.Typer(
    rich_markup_mode=None, pretty_exceptions_enable=False, context_settings={"help_option_names": ["-h", "--help"]}
)
for command in (demo, fit, predict, label, audit, duplicates, reduce, cluster, stream, compare):
    app.command()(with_groups(command))


@app.callback(invoke_without_command=True)
def _before(
    context: typer.Context, version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False
) -> None:
    """Labels, confidence and the rows that justify them, from a table's nearest neighbours."""
    if version or context.invoked_subcommand is None:
        print(f"nearkin {nearkin.__version__}" if version else context.get_help())
        raise typer.Exit


class _CompileNotice(logging.Handler):
    said = False

    def emit(self, record: logging.LogRecord) -> None:
        if not self.said:
            self.said = True
            say("Compiling for this processor. This takes some seconds, and later runs reuse the result.")


def _fail(message: str) -> int:
    say(f"nearkin: {' '.join(message.splitlines())}")
    return 2


def run(arguments: Sequence[str]) -> int:
    """Run one command line and return its exit status."""
    log, notice = logging.getLogger("nearkin.compile"), _CompileNotice()
    log.setLevel(logging.INFO)
    quiet = "--json" in arguments and not sys.stderr.isatty()  # a program is reading: give it JSON alone
    if not quiet:
        log.addHandler(notice)
    try:
        with warnings.catch_warnings(), showing_progress():
            warnings.showwarning = lambda message, *_, **__: held_warnings.append(str(message))
            return int(app(list(arguments), prog_name="nearkin", standalone_mode=False) or 0)
    except typer.TyperException as error:
        return _fail(f"{error.format_message()} See --help.")
    except BrokenPipeError:  # the reader, such as `head`, has what it wanted
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except ValueError as error:
        return _fail(str(error))
    except MemoryError:
        return _fail("there is not enough memory for this; try fewer rows or columns")
    except (KeyboardInterrupt, typer.Abort):
        return 130
    finally:
        held_warnings.clear()
        log.removeHandler(notice)


def main() -> None:
    end_promptly()
    # Searching the libraries' objects for cycles, as they load and at exit, would take much of a short run.
    gc.set_threshold(200_000)
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(128 + caught[0] if caught else status)
