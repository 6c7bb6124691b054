"""Draws the presets' thumbnails and the gallery in the docs, and writes the parameter reference."""

import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT))

from fractal_addon import bake, presets  # noqa: E402
from fractal_addon.color import srgb  # noqa: E402
from fractal_addon.formats.recipes import THUMBNAIL_SIDE, THUMBNAILS  # noqa: E402
from fractal_addon.parameters.configurable import Configurable  # noqa: E402
from fractal_addon.parameters.kinds import Choice, Input  # noqa: E402
from fractal_addon.patterns import PATTERNS  # noqa: E402
from fractal_addon.surface.blending import Blending  # noqa: E402
from fractal_addon.surface.finishes import Shading, WorldShading  # noqa: E402
from fractal_addon.surface.mappings import Mapping, WorldMapping  # noqa: E402
from fractal_addon.surface.transforms import TRANSFORMS, Transforms  # noqa: E402

CELL, CAPTION, GAP, COLUMNS = 320, 28, 6, 5


def picture(name: str, side: int) -> Image.Image:
    linear = bake(presets()[name], (side, side), time=0.3 if name == "julia_classic" else 0)[..., :3]
    return Image.fromarray(np.rint(srgb.encode(linear.clip(0, 1), np.where) * 255).astype(np.uint8))


def gallery() -> Image.Image:
    rows = -(-len(presets()) // COLUMNS)
    sheet = Image.new("RGB", (COLUMNS * (CELL + GAP) + GAP, rows * (CELL + CAPTION + GAP) + GAP), "#16171b")
    for index, name in enumerate(presets()):
        left, top = GAP + index % COLUMNS * (CELL + GAP), GAP + index // COLUMNS * (CELL + CAPTION + GAP)
        sheet.paste(picture(name, CELL), (left, top))
        ImageDraw.Draw(sheet).text((left + 4, top + CELL + 5), name, "#d8dae0", ImageFont.load_default(16))
    return sheet


def _table(kind: Configurable, names: list[str]) -> list[str]:
    rows = ["| Name | Panel | Default | Takes | Keyable | Meaning |", "|---|---|---|---|---|---|"]
    for name in names:
        parameter = kind.parameters[name]
        takes = (
            "; ".join(f"`{value}`: {tip.lower()}" for value, tip in parameter.among.items())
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
        "`tools/gallery.py` writes this page from the declarations. Mapping and shading exist only in Blender.",
    ]
    seen: dict[object, str] = {}
    for heading, kind in [
        *((f"`{name}`", kind()) for name, kind in PATTERNS.items()),
        ("Every layer", Blending()),
        *((f"{kind.title} transform", Transforms({"transforms": (name,)})) for name, kind in TRANSFORMS.items()),
        *((kind.title, kind()) for kind in (Mapping, Shading, WorldMapping, WorldShading)),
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


if __name__ == "__main__":
    THUMBNAILS.mkdir(exist_ok=True)
    for preset in presets():
        picture(preset, THUMBNAIL_SIDE).save(THUMBNAILS / f"{preset}.png", optimize=True)
    gallery().save(ROOT / "docs/images/gallery.jpg", quality=90, subsampling=0)
    (ROOT / "docs/parameters.md").write_text(reference())
