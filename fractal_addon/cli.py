"""The `fractal` command."""

import argparse
import contextlib
import re
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

from .baker import Progress, bake_to_file
from .baker.job import COLOR, DEFAULT_SIZE, Settings
from .errors import FractalError, InputError, known_name, quoted
from .formats import recipes
from .patterns.palette import built_in_palettes
from .recipe import Recipe

_BAR_WIDTH = 30


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns 0 on success, 2 for bad input and 1 for other failures."""
    try:
        options = _parser().parse_args(arguments)
        options.run(options)
    except InputError as error:
        return _fail(str(error), 2)
    except (FractalError, OSError) as error:
        return _fail(str(error), 1)
    except MemoryError:
        return _fail("Out of memory.", 1)
    except KeyboardInterrupt:
        return _fail("Cancelled.", 1)
    except SystemExit:  # argparse, after printing help
        pass
    return 0


def _fail(message: str, status: int) -> int:
    print(f"fractal: {message}", file=sys.stderr)
    return status


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See '{self.prog} --help'.")

    def _check_value(self, action: argparse.Action, value: Any) -> None:
        if action.dest == "command":
            known_name("command", value, action.choices or ())
        super()._check_value(action, value)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="fractal", description="Bake fractal and starfield textures.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, run: Callable[[argparse.Namespace], None], summary: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary)
        added.set_defaults(run=run)
        return added

    command("list", _list, "list the presets")
    show = command("show", _show, "print a whole recipe as JSON")
    describe = command("parameters", _parameters, "describe the parameters that --set can change")
    bake = command("bake", _bake, "bake a picture to a file")
    for reader in (show, describe, bake):
        reader.add_argument("source", metavar="SOURCE", help="a preset's name or a recipe file")
        reader.add_argument(
            "--set", action="append", default=[], metavar="NAME=VALUE", help="change a parameter; pairs are -0.8,0.156"
        )
        reader.add_argument("--palette", metavar="NAME", help=", ".join(built_in_palettes()))
    bake.add_argument("-o", "--output", required=True, metavar="FILE", help="a .png, .exr or .npy file")
    bake.add_argument("--size", default="{}x{}".format(*DEFAULT_SIZE), metavar="WxH", help="default: %(default)s")
    bake.add_argument("--time", default=Settings.time.default, metavar="SECONDS", help="default: %(default)s")
    bake.add_argument("--depth", type=int, metavar="8|16|32", help="bits per channel; default: 8 for PNG, 32 for EXR")
    bake.add_argument("--map", default=COLOR, metavar="NAME", help="color (default) or iterations")
    bake.add_argument("--samples", metavar="N", help="N by N per pixel, 1 for pixel centres; default: antialiased")
    bake.add_argument("--threads", metavar="N", help="default: one per processor")
    return parser


def _recipe(options: argparse.Namespace) -> Recipe:
    recipe = recipes.load(options.source)
    for setting in options.set:
        name, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"--set takes NAME=VALUE, not {quoted(setting)}.")
        recipe = recipe.replace(**{name: value})
    return recipe if options.palette is None else recipe.replace(palette=options.palette)


def _list(_: argparse.Namespace) -> None:
    width = max(map(len, recipes.presets()))
    for name, recipe in recipes.presets().items():
        print(f"{name:{width}}  {recipe.description}")


def _show(options: argparse.Namespace) -> None:
    print(recipes.dumps(_recipe(options)), end="")


def _parameters(options: argparse.Namespace) -> None:
    for name, parameter in _recipe(options).definition.parameters().items():
        print(f"{name}\n    {parameter.help}.\n    Takes {parameter.expects}.")


def _bake(options: argparse.Namespace) -> None:
    recipe = _recipe(options)
    size = re.fullmatch(r"\s*(-?\d+)\s*(?:[x\N{MULTIPLICATION SIGN}]\s*(-?\d+)\s*)?", options.size, re.IGNORECASE)
    if not size:
        raise InputError(f"--size takes WIDTHxHEIGHT, such as 1920x1080, not {quoted(options.size)}.")
    settings = {name: getattr(options, name) for name in ("map", "time", "samples", "threads", "depth")}
    with _progress_bar() as progress, _cancelled_by_termination():
        bake_to_file(recipe, options.output, size=(size[1], size[2] or size[1]), progress=progress, **settings)


@contextlib.contextmanager
def _cancelled_by_termination() -> Iterator[None]:
    """So that a render farm's SIGTERM leaves no partial file."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before or signal.SIG_DFL)


@contextlib.contextmanager
def _progress_bar() -> Iterator[Progress | None]:
    began = time.monotonic()
    shown = ""

    def draw(share: float) -> None:
        nonlocal shown
        line = f"\r[{'#' * int(share * _BAR_WIDTH):-<{_BAR_WIDTH}}] {share:4.0%}  {time.monotonic() - began:.1f} s"
        if line != shown:
            print(shown := line, end="", file=sys.stderr, flush=True)

    try:
        yield draw if sys.stderr.isatty() else None
    finally:
        if shown:
            print(file=sys.stderr)
