"""Search a .frm for an entry, be asked for a missing formula, and dive with Deeper."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))
import bpy
import user
from journey import LEFT, add, card, look, module, portrait, start, value


def journey():
    module("blender.cache.stills").SIDES = (96,)
    yield from start("Shape")
    yield from card()
    yield from add("mandelbrot")

    yield from user.click("fractal.find_deeper(", LEFT)
    yield from user.screenshot("deeper")
    yield from user.press("RET")
    yield from user.until(lambda: value("zoom") >= 100 and look().pattern.description.is_baked)
    yield from portrait("found")
    yield from user.undo()
    assert value("zoom") == 0

    (many := user.FOLDER / "many.frm").write_text(
        "".join(f"Power{n} {{ z = pixel: z = z^{n % 7 + 2} + pixel + p1, |z| < 4 + {n} }}\n" for n in range(700))
    )
    yield from user.move(400, 700)  # The list opens under the cursor.
    with user.in_viewport():
        bpy.ops.fractal.import_file("INVOKE_DEFAULT", filepath=str(many))
    yield from user.settle(10)
    yield from user.write("power613")
    yield from user.until(lambda: look().owner.name == "Power613")
    assert look().pattern.options["formula"].endswith("escape norm(z) >= 4 + 613")
    yield from user.screenshot("imported")

    (lost := user.FOLDER / "lost.par").write_text("a { type=formula formulafile=gone.frm formulaname=gone }")
    with user.in_viewport():
        bpy.ops.fractal.import_file("INVOKE_DEFAULT", filepath=str(lost))
    windows = bpy.context.window_manager.windows
    yield from user.until(lambda: any(area.type == "FILE_BROWSER" for each in windows for area in each.screen.areas))
    yield from user.screenshot("asking")
    with user.in_viewport():
        bpy.ops.ed.undo()
    assert look().owner.name == "Mandelbrot Set"  # The question made no undo step.


user.run(journey())
