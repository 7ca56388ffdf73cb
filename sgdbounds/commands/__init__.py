"""The command line: thin shells over the public API. Each command imports its work only when it runs."""

import gc
import logging
import sys

import typer

from sgdbounds.commands import audit, catalogue, check, examples, plan, terminal, verify
from sgdbounds_bounds.errors import InputError

_INTERRUPTED = 130  # what Typer returns after Ctrl-C

app = typer.Typer(
    help="Plan iteration counts, verify theorems and check proofs in stochastic optimisation.",
    epilog="To start: sgdbounds example tumours && sgdbounds plan tumours.toml --observe",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("plan")(plan.plan)
app.command("eval")(plan.evaluate)
app.command("list")(catalogue.list_claims)
app.command("show")(catalogue.show)
app.command("simulate")(verify.simulate)
app.command("verify")(verify.verify)
app.command("audit")(audit.audit)
app.command("check", context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})(
    check.check
)
app.command("compare")(verify.compare)
app.command("report")(verify.report)
app.command("example")(examples.example)


def run_process() -> int:
    """The `sgdbounds` program."""
    # Most of a short command is imports, whose objects all live on; looking for cycles among them is wasted.
    gc.set_threshold(500_000, 20, 50)
    # Dask logs tracebacks when its scheduler dies, ahead of our one line.
    logging.getLogger("distributed.client").disabled = True
    sys.stdout = terminal.forgiving(sys.stdout)
    status = main()
    gc.freeze()  # Python then exits without collecting them.
    return status


def main(arguments: list[str] | None = None) -> int:
    """Run one command and return its exit status."""
    arguments = sys.argv[1:] if arguments is None else arguments
    if arguments == ["--version"]:
        from sgdbounds import __version__

        print(f"sgdbounds {__version__}")
        return 0
    try:
        status = int(app(arguments or ["--help"], prog_name="sgdbounds", standalone_mode=False) or 0)
        if status == _INTERRUPTED:
            print("sgdbounds: interrupted", file=sys.stderr)
        return status
    except InputError as error:
        message = str(error)
    except typer.TyperException as error:
        message = f"{error.format_message().rstrip('.')} (see sgdbounds --help)"
    except OSError as error:
        message = f"{error.filename or 'the output'}: {error.strerror or error}"
    print("sgdbounds: error: " + " ".join(message.split()), file=sys.stderr)
    return 2
