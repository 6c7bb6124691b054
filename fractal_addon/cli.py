"""The `fractal` command."""

import argparse
import contextlib
import itertools
import logging
import re
import signal
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NoReturn

from .baker import PROJECTIONS, Progress, bake_to_file, endings
from .baker.film.ffmpeg import CODECS
from .baker.film.sequences import Timing, bake_sequence, frame_path, frame_range, is_video
from .baker.image.job import JobSettings
from .baker.solid.prints import PrintSettings, mesh_to_file
from .baker.time_estimate import TimeEstimate
from .color.palette import built_in_palettes
from .errors import FractalError, InputError, known_name, plain_name, quoted
from .exporting.targets import FORMATS, SHADER_PROJECTIONS, export
from .formats import palettes, recipes
from .formats.files import refuse_inputs, resolved, with_ending, write_text
from .formats.frm.files import MissingFormulaError
from .formats.images import writer_for
from .formats.paper import DPI
from .formats.sources import holds_entries, names_a_palette_file, names_an_image_file
from .loader import find, fit_colors, load_with_notes, react
from .patterns.solid.shape import RESOLUTION
from .recipes.parts import PARTS
from .recipes.picture import COLOR
from .recipes.recipe import Recipe
from .search import swatches
from .search.minibrots import PAST

_BAR_WIDTH = 30


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs the command, and returns its exit status: 0 on success, 2 for bad input and 1 for other failures."""
    try:
        options = _build_parser().parse_args(arguments)
        options.notes = []
        options.run(options)
        for note in options.notes:
            _print_note(note)
    except InputError as error:
        return _fail(f"{error}{' Use --formulas FILE.' * isinstance(error, MissingFormulaError)}", 2)
    except (FractalError, OSError) as error:
        return _fail(str(error), 1)
    except MemoryError:
        return _fail("Out of memory.", 1)
    except KeyboardInterrupt:
        return _fail("Cancelled.", 1)
    except SystemExit:  # argparse exits after printing help.
        pass
    return 0


def _print_note(note: str) -> None:
    print(f"fractal: note: {note}", file=sys.stderr)


def _fail(message: str, status: int) -> int:
    print(f"fractal: {message}", file=sys.stderr)
    return status


class _ArgumentParser(argparse.ArgumentParser):
    """An argument parser that raises InputError instead of exiting, and suggests a fix for a mistyped command."""

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See '{self.prog} --help'.")

    def _check_value(self, action: argparse.Action, value: Any) -> None:
        if action.dest == "command":
            known_name("command", value, action.choices or ())
        super()._check_value(action, value)


def _build_parser() -> argparse.ArgumentParser:
    parser = _ArgumentParser(prog="fractal", description="Bake, export and mesh fractals, skies and solids.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add_command(name: str, run: Callable[[argparse.Namespace], None], summary: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary)
        added.set_defaults(run=run)
        return added

    add_command("list", _run_list, "list the presets")
    show = add_command("show", _run_show, "print a whole recipe as JSON")
    describe = add_command("parameters", _run_parameters, "describe the parameters that --set can change")
    bake = add_command("bake", _run_bake, "bake a picture to a file")
    shader = add_command("export", _run_export, "write a shader that draws the picture or its whole material")
    mesh = add_command("mesh", _run_mesh, "write a solid as a closed mesh, or a flat pattern as a plaque")
    finder = add_command("find", _run_find, "print a recipe centred on the nearest minibrot")
    finder.add_argument("--julia", action="store_true", help="stop on the way down, at its embedded Julia set")
    finder.add_argument("--past", metavar="ZOOM", help=PAST.help.lower())
    for reader in (show, describe, bake, shader, mesh, finder):
        reader.add_argument("source", metavar="SOURCE", help="a preset's name, or a recipe, location or .frm file")
        reader.add_argument(
            "--set", action="append", default=[], metavar="NAME=VALUE", help="change a parameter; pairs are -0.8,0.156"
        )
        reader.add_argument(
            "--layer",
            action="append",
            default=[],
            metavar="SOURCE",
            help="add a layer on top; --set 2.NAME=VALUE sets the second",
        )
        reader.add_argument("--formulas", metavar="FILE_OR_FOLDER", help="where to find a .par entry's formula")
        reader.add_argument("--fit-colors", action="store_true", help="spread the palette over the view")
        reader.add_argument(
            "--colors", metavar="COLORS", help="recolour from 2 to 5 hex codes, as in '#c8102e,#0b3d2e', or a .png"
        )
        reader.add_argument("--palette", metavar="NAME_OR_FILE", help=", ".join(built_in_palettes()))
    palette = add_command("palette", _run_palette, "print the stops of a palette file")
    palette.add_argument("file", metavar="FILE", help=", ".join(palettes.SUFFIXES))
    for reader in (show, describe, bake, shader, mesh, finder, palette):
        reader.add_argument("--entry", metavar="NAME", help="the entry of a file that holds several")
    bake.add_argument(
        "-o",
        "--output",
        required=True,
        metavar="FILE",
        help="a .png, .exr, .hdr or .npy file, or a .mp4, .mov, .mkv or .webm",
    )
    bake.add_argument("--size", metavar="WxH", help="default: 1024 pixels high")
    bake.add_argument("--paper", metavar="WxH", help="the size on paper, in place of --size: 210x297, 53x53cm or A4")
    bake.add_argument("--dpi", metavar="N", help=f"{DPI.help.lower()}; default with --paper: {DPI.default}")
    mesh.add_argument("-o", "--output", required=True, metavar="FILE", help="a .ply, .stl or .3mf file")
    mesh.add_argument(
        "--resolution",
        metavar="N",
        help=f"{RESOLUTION.help.lower()}; default: {RESOLUTION.default}, or what --triangles allows",
    )
    for name, setting in PrintSettings.declared().items():
        mesh.add_argument(
            f"--{name}", metavar="N", help=(setting.help[0].lower() + setting.help[1:]).replace("%", "%%")
        )
    mesh.add_argument(
        "--printable", action="store_true", default=None, help="drop loose crumbs and cavities, as --size does"
    )
    for maker, most in ((bake, "32 and to one per GB of memory"), (mesh, "8")):
        maker.add_argument("--time", metavar="SECONDS", help=f"default: {JobSettings.time.default}")
        maker.add_argument("--threads", metavar="N", help=f"default: one per processor, up to {most}")
    bake.add_argument("--depth", type=int, metavar="8|16|32", help="bits per channel; default: 8 for PNG, 32 for EXR")
    for maker in (bake, shader):
        maker.add_argument(
            "--map",
            default=COLOR,
            metavar="NAME",
            help="color (default), alpha, height, normal, normal_directx, iterations or depth",
        )
    for maker, names in ((bake, PROJECTIONS), (shader, SHADER_PROJECTIONS)):
        maker.add_argument(
            "--projection", metavar="NAME", help=f"{', '.join(names)}; default: flat, or equirect for a world"
        )
    shader.add_argument("--format", required=True, metavar="NAME", help=", ".join(FORMATS))
    shader.add_argument("-o", "--output", metavar="FILE", help="default: print it")
    bake.add_argument("--samples", metavar="N", help="N by N per pixel, 1 for pixel centres; default: antialiased")
    bake.add_argument(
        "--frames", metavar="A:B", help="a sequence, B included, to a video or a FILE with #### in its name"
    )
    for player in (show, bake):
        player.add_argument("--fps", default=Timing.fps.default, metavar="F", help="default: %(default)s")
        player.add_argument("--sound", metavar="FILE", help="move to this sound, which starts at the first frame")
    bake.add_argument("--codec", metavar="NAME", help=f"{', '.join(CODECS)}; default: one that suits the file")
    bake.add_argument("--dask", metavar="ADDRESS", help="compute on the cluster of this Dask scheduler")
    return parser


def _load_recipe(options: argparse.Namespace) -> Recipe:
    """Loads the recipe that the options name, with their extra layers, parameter changes and colours."""
    changes = {}
    for setting in options.set + [f"palette={options.palette}"] * (options.palette is not None):
        name, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"--set takes NAME=VALUE, not {quoted(setting)}.")
        changes[plain_name(name)] = value
    if options.layer:
        own_entry = options.entry if holds_entries(options.source) else None  # Otherwise it is the palette's.
        recipe = load_with_notes(options.source, own_entry, {}, options.notes, options.formulas)
        for source in options.layer:
            recipe = recipe.with_layer(load_with_notes(source, None, {}, options.notes, options.formulas))
        recipe = load_with_notes(recipe, None if own_entry else options.entry, changes, options.notes)
    else:
        recipe = load_with_notes(options.source, options.entry, changes, options.notes, options.formulas)
    preset = recipes.presets().get(plain_name(options.source))
    recipe = fit_colors(recipe, preset, changes) if options.fit_colors else recipe
    return recipe if options.colors is None else swatches.recolor(recipe, options.colors)


def _input_files(options: argparse.Namespace) -> list[str]:
    """Returns the files that the picture may be read from, so that the output does not overwrite one.

    A palette counts as a file only if it has a suffix, and a preset wins over a file of the same name.
    """
    settings = (setting.partition("=") for setting in options.set)
    changes = [("palette", options.palette), *((name, value) for name, _, value in settings)]
    inputs = [value for name, value in changes if names_a_palette_file(name, value) or names_an_image_file(name, value)]
    inputs += [source for source in (options.source, *options.layer) if plain_name(source) not in recipes.presets()]
    if Path(options.source).suffix.lower() == ".par" and resolved(options.output).suffix.lower() in (".map", ".frm"):
        inputs.append(options.output)  # An entry may take its colours or its formula from any such file.
    inputs += [options.colors] * swatches.names_a_file(options.colors or "")
    return inputs + [each for each in (options.formulas, getattr(options, "sound", None)) if each]


def _run_palette(options: argparse.Namespace) -> None:
    print(*palettes.read(options.file, options.entry, options.notes).lines(), sep="\n")


def _run_list(_: argparse.Namespace) -> None:
    width = max(map(len, recipes.presets()))
    for name, recipe in recipes.presets().items():
        print(f"{name:{width}}  {recipe.description}")


def _run_show(options: argparse.Namespace) -> None:
    recipe = _load_recipe(options)
    print(recipes.dumps(recipe if options.sound is None else react(recipe, options.sound, options.fps)), end="")


def _run_find(options: argparse.Namespace) -> None:
    given = [plain_name(setting.partition("=")[0]) for setting in options.set]
    like = recipes.presets().get(plain_name(options.source))
    print(recipes.dumps(fit_colors(find(_load_recipe(options), options.julia, options.past), like, given)), end="")


def _run_parameters(options: argparse.Namespace) -> None:
    declared = {name: each for layer in _load_recipe(options).layers for name, each in layer.declared.items()}
    declared |= {f"{part}.{name}": each for part, kind in PARTS.items() for name, each in kind.declared().items()}
    for name, parameter in declared.items():
        print(f"{name}\n    {parameter.help}.\n    Takes {parameter.expects}.")


def _run_export(options: argparse.Namespace) -> None:
    source = export(_load_recipe(options), options.format, options.map, options.projection)
    if options.output is None:
        print(source, end="")
    else:
        refuse_inputs([options.output], _input_files(options))
        write_text(options.output, source)


def _run_mesh(options: argparse.Namespace) -> None:
    recipe = _load_recipe(options)
    settings = {name: getattr(options, name) for name in ("printable", "threads", "time", *PrintSettings.declared())}
    refuse_inputs([options.output], _input_files(options))
    with _progress_bar() as progress, _cancelled_by_termination(), _warnings_as_notes():
        mesh_to_file(recipe, options.output, options.resolution, progress=progress, **settings)


def _parse_size(text: str | None) -> tuple[str, str] | None:
    """Splits the text of --size into a width and a height. A single number means a square."""
    if text is None:
        return None
    size = re.fullmatch(r"\s*(-?\d+)\s*(?:[x\N{MULTIPLICATION SIGN}]\s*(-?\d+)\s*)?", text, re.IGNORECASE)
    if not size:
        raise InputError(f"--size takes WIDTHxHEIGHT, such as 1920x1080, not {quoted(text)}.")
    return size[1], size[2] or size[1]


def _run_bake(options: argparse.Namespace) -> None:
    recipe = _load_recipe(options)
    settings = {name: getattr(options, name) for name in ("map", "dask", "samples", "threads", "depth", "projection")}
    if options.frames is not None and (options.time is not None or options.frames.count(":") != 1):
        raise InputError("--frames takes FIRST:LAST, such as 1:48, and sets the time itself.")
    frames = None if options.frames is None else options.frames.split(":")
    if frames and (options.paper or options.dpi):
        raise InputError("--paper and --dpi are for one picture, and not for --frames.")
    paths = [options.output]
    if not is_video(options.output):
        paths = [frame_path(options.output, frame) for frame in frame_range(*frames)] if frames else paths
        writer_for(options.output)
    elif not frames:
        raise InputError("A video needs --frames, such as --frames 1:240.")
    refuse_inputs(
        itertools.starmap(with_ending, itertools.product(paths, endings(options.projection))), _input_files(options)
    )
    if options.codec and not is_video(options.output):
        raise InputError("Only a video has a codec.")
    if options.sound is not None:
        recipe = react(recipe, options.sound, options.fps, frames[0] if frames else Timing.frame.default)
    with _progress_bar() as progress, _cancelled_by_termination(), _warnings_as_notes():
        settings |= {"size": _parse_size(options.size), "progress": progress}
        if frames:
            bake_sequence(
                recipe, options.output, frames, options.fps, sound=options.sound, codec=options.codec, **settings
            )
        else:
            settings |= {"paper": options.paper, "dpi": options.dpi}
            bake_to_file(recipe, options.output, time=options.time or JobSettings.time.default, **settings)


@contextlib.contextmanager
def _cancelled_by_termination() -> Iterator[None]:
    """Treats SIGTERM like Ctrl+C within the block, so that a job stopped by a render farm leaves no partial file."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before or signal.SIG_DFL)


@contextlib.contextmanager
def _warnings_as_notes() -> Iterator[None]:
    """Disables logging within the block, and prints each warning as a one-line note.

    Dask would otherwise log a traceback for each broken connection, where we report the failure in one line.
    """
    logging.disable()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", UserWarning)
            warnings.showwarning = lambda message, *_, **__: _print_note(" ".join(str(message).split()))
            yield
    finally:
        logging.disable(logging.NOTSET)


@contextlib.contextmanager
def _progress_bar() -> Iterator[Progress | None]:
    """Yields a callback that draws a progress bar on stderr, or None if stderr is not a terminal."""
    pace, shown = TimeEstimate(), ""

    def draw(share: float) -> None:
        nonlocal shown
        bar = f"{'#' * int(share * _BAR_WIDTH):-<{_BAR_WIDTH}}"
        line = f"\r[{bar}] {share:4.0%}  {pace.elapsed_seconds:.1f} s  {pace.left(share):16}"
        if line != shown:
            print(shown := line, end="", file=sys.stderr, flush=True)

    try:
        yield draw if sys.stderr.isatty() else None
    finally:
        if shown:
            print(file=sys.stderr)
