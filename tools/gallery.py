"""Writes the parameter reference, and renders the presets' thumbnails and the pictures of them in the docs.

gallery.py [reference] [thumbnails] [objects] [solids] [close_ups] [sheet]. It does all but the last unless some are
named. All but the reference need the Blender of tools/test. The sheet, of every preset on seven objects, goes to
out/sheet.
"""

import json
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont
from PIL.PngImagePlugin import PngInfo

ROOT = Path(__file__).parents[1]
sys.path[:0] = [str(ROOT), str(ROOT / "tests")]

from fractal_addon import bake_to_file, presets  # noqa: E402
from fractal_addon.digests import digest  # noqa: E402
from fractal_addon.formats.recipes import THUMBNAIL_SIDE, THUMBNAILS, preset_kinds  # noqa: E402
from fractal_addon.parameters.configurable import Configurable  # noqa: E402
from fractal_addon.parameters.kinds import Choice, Input  # noqa: E402
from fractal_addon.patterns import PATTERNS  # noqa: E402
from fractal_addon.recipes.picture_finish import FINISHED_ON_BLACK  # noqa: E402
from fractal_addon.surface.blend_modes import Blending  # noqa: E402
from fractal_addon.surface.finishes import Shading, SurfaceOverlay, VolumeShading, WorldOverlay, WorldShading  # noqa: E402
from fractal_addon.surface.mappings import Mapping, WorldMapping  # noqa: E402
from fractal_addon.surface.transforms import TRANSFORMS, Transforms  # noqa: E402

CELL, CAPTION, COLUMNS, BACKDROP = 224, 26, 8, "#1c1d21"
SHOWN_ON_OBJECTS = ("porcelain", "lacquer", "jade", "julia")


def stamp(name: str) -> str:
    """Returns a digest that changes whenever the preset does."""
    return digest(json.loads((THUMBNAILS.parent / f"{name}.json").read_bytes()), is_flat(name))


def is_flat(name: str) -> bool:
    """Tells whether the thumbnail is the picture itself.

    Materials and solids are shown lit, on a ball or as themselves.
    """
    return name not in (*preset_kinds()["Materials"], *preset_kinds()["Solids"])


def flat_picture(name: str) -> Image.Image:
    with tempfile.TemporaryDirectory() as folder:
        bake_to_file(presets()[name], Path(folder, "flat.png"), size=(2 * CELL,) * 2, finishing=FINISHED_ON_BLACK)
        return Image.open(Path(folder, "flat.png")).copy()


def rendered(names: Sequence[str], objects: str, side: int, samples: int) -> dict[str, Image.Image]:
    from blenders import COMMANDS, Blender

    with tempfile.TemporaryDirectory() as folder:
        blender = Blender(next(iter(COMMANDS)), Path(folder))
        for start in range(0, len(names), 4):  # software OpenGL runs out of addresses after a few shaders
            blender.script(ROOT / "tools/render_presets.py", folder, side, samples, objects, *names[start : start + 4])
        return {name: Image.open(Path(folder, f"{name}.png")).copy() for name in names}


def sheet(pictures: dict[str, Image.Image], columns: int) -> Image.Image:
    width, height = next(iter(pictures.values())).size
    page = Image.new("RGB", (columns * width, -(-len(pictures) // columns) * (height + CAPTION)), BACKDROP)
    for index, (name, picture) in enumerate(pictures.items()):
        left, top = index % columns * width, index // columns * (height + CAPTION)
        page.paste(picture, (left, top), picture)
        ImageDraw.Draw(page).text(
            (left + width / 2, top + height + 2), name, "#d8dae0", ImageFont.load_default(15), "ma"
        )
    return page


def thumbnails() -> None:
    """Renders the thumbnails that are missing, or whose preset has changed."""
    paths = {name: THUMBNAILS / f"{name}.png" for name in presets()}
    stale = [
        name for name, path in paths.items() if not path.exists() or Image.open(path).info["preset"] != stamp(name)
    ]
    lit = rendered([name for name in stale if not is_flat(name)], "sphere", CELL, 16)
    for name, picture in (lit | {name: flat_picture(name) for name in filter(is_flat, stale)}).items():
        notes = PngInfo()
        notes.add_text("preset", stamp(name))
        picture.resize((THUMBNAIL_SIDE,) * 2, Image.Resampling.LANCZOS).save(paths[name], optimize=True, pnginfo=notes)
    pictures = {name: Image.open(path) for name, path in paths.items()}
    sheet(pictures, COLUMNS).save(ROOT / "docs/images/gallery.jpg", quality=92, subsampling=0)


def objects() -> None:
    sheet(rendered(SHOWN_ON_OBJECTS, "all", CELL, 16), 1).save(
        ROOT / "docs/images/objects.jpg", quality=88, subsampling=0
    )


def solids() -> None:
    names = [name for name in preset_kinds()["Solids"] if presets()[name].definition.has_shape]
    sheet(rendered(names, "sphere", 320, 8), 4).save(ROOT / "docs/images/solids.jpg", quality=90, subsampling=0)


def close_ups() -> None:
    from blenders import COMMANDS, Blender

    with tempfile.TemporaryDirectory() as folder:
        Blender(next(iter(COMMANDS)), Path(folder)).script(ROOT / "tools/render_close_ups.py", folder)
        titles = "mandelbulb at 10 times", "mandelbulb at 100 times", "menger", "inside the citadel"
        pictures = {title: Image.open(Path(folder, f"{number}.png")).copy() for number, title in enumerate(titles)}
    sheet(pictures, 2).save(ROOT / "docs/images/close_ups.jpg", quality=90, subsampling=0)


def whole_sheet() -> None:
    names, folder = list(presets()), ROOT / "out/sheet"
    folder.mkdir(parents=True, exist_ok=True)
    for start in range(0, len(names), 8):
        sheet(rendered(names[start : start + 8], "all", 180, 6), 1).save(folder / f"{start // 8 + 1}.png")


def _table(kind: Configurable, names: list[str]) -> list[str]:
    rows = ["| Name | Panel | Default | Takes | Keyable | Meaning |", "|---|---|---|---|---|---|"]
    for name in names:
        parameter = kind.parameters[name]
        takes = (
            "; ".join(f"`{value}`" + f": {tip.lower()}" * bool(tip) for value, tip in parameter.among.items())
            if isinstance(parameter, Choice)
            else parameter.expects
        )
        default = str(parameter.to_json(kind.default_values[name])).lower().replace("'", "")
        cells = (
            f"`{name}`",
            parameter.section,
            f"`{default}`",
            takes,
            "yes" * isinstance(parameter, Input),
            parameter.help,
        )
        rows.append("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")
    return rows


def reference() -> str:
    lines = [
        "# Parameters",
        "",
        "`tools/gallery.py` writes this page from the declarations. Those from Mapping on exist only in Blender.",
    ]
    seen: dict[object, str] = {}
    for heading, kind in [
        *((f"`{name}`", kind()) for name, kind in PATTERNS.items()),
        ("Every layer", Blending()),
        *((f"{kind.title} transform", Transforms({"transforms": (name,)})) for name, kind in TRANSFORMS.items()),
        *(
            (kind.title, kind())
            for kind in (Mapping, Shading, SurfaceOverlay, WorldMapping, WorldShading, WorldOverlay, VolumeShading)
        ),
    ]:
        keys = {
            name: ((name, parameter.help, parameter.expects), str(kind.default_values[name]))
            for name, parameter in kind.parameters.items()
        }
        keys = {name: key for name, key in keys.items() if not (isinstance(kind, Transforms) and key in seen)}
        lines += ["", f"## {heading}", ""]
        for earlier in dict.fromkeys(seen[key] for key in keys.values() if key in seen):
            lines += [
                f"As for {earlier}: "
                + ", ".join(f"`{name}`" for name, key in keys.items() if seen.get(key) == earlier)
                + ".",
                "",
            ]
        if new := [name for name, key in keys.items() if key not in seen]:
            lines += _table(kind, new)
        seen |= {keys[name]: heading for name in new}
    return "\n".join(lines).replace("\n\n\n", "\n\n").rstrip() + "\n"


def write_reference() -> None:
    (ROOT / "docs/parameters.md").write_text(reference())


if __name__ == "__main__":
    jobs = {
        "reference": write_reference,
        "thumbnails": thumbnails,
        "objects": objects,
        "solids": solids,
        "close_ups": close_ups,
        "sheet": whole_sheet,
    }
    for job in sys.argv[1:] or list(jobs)[:-1]:
        jobs[job]()
