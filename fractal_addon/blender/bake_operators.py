"""The buttons that bake."""

from typing import Any

from bpy.props import EnumProperty, IntProperty

from ..baker import Steps, writing
from ..baker.job import Settings
from . import baking, delivering, gpu_bake
from .long_operator import LongOperator
from .operator import FileWriter


def _pixels(name: str, description: str, default: int) -> Any:
    """Without hard limits, so that a wrong size is refused and not silently changed."""
    return IntProperty(name=name, description=description, default=default, soft_min=1, soft_max=16384, subtype="PIXEL")


class BakeSettings:
    SEQUENCE_SIZE_HELP = "The shorter side of each frame, if a zoom is too deep to draw live and has to be baked"

    width: _pixels("Width", Settings.width.help, 2048)
    height: _pixels("Height", Settings.height.help, 2048)
    samples: IntProperty(
        name="Samples",
        description=f"{Settings.samples.help}. 0 antialiases as the pattern needs, and 1 takes pixel centers",
        soft_min=0,
        soft_max=int(Settings.samples.limits[1]),
    )
    file_format: EnumProperty(
        name="Format",
        description="How the pixels are stored",
        items=[(name, label, tip) for name, (_, _, label, tip) in baking.FORMATS.items()],
    )
    device: EnumProperty(
        name="Device",
        description="What computes the pixels",
        items=[
            ("AUTO", "Auto", "The GPU where it is real, passes a self-check and is precise enough; else the CPU"),
            ("GPU", "GPU", "The graphics card, in float32"),
            ("CPU", "CPU", "The processor, in float64 or finer"),
        ],
    )

    @property
    def settings(self) -> tuple[baking.Size, int | None, str, str]:
        return (self.width, self.height), self.samples or None, self.file_format, self.device


class FRACTAL_OT_bake(BakeSettings, LongOperator):
    """Bake the pattern at this frame to an image in the .blend, and show that in its place"""

    bl_idname = "fractal.bake"
    bl_label = "Bake"
    bl_options = {"UNDO"}

    def steps(self, context: Any) -> Steps:
        yield from baking.still(self.look(context), self.snapshot(context), *self.settings)


class FRACTAL_OT_bake_sequence(BakeSettings, LongOperator):
    """Bake every frame of the scene to a folder beside the .blend, and play that. A stopped bake resumes"""

    bl_idname = "fractal.bake_sequence"
    bl_label = "Bake Sequence"
    bl_options = {"UNDO"}

    def steps(self, context: Any) -> Steps:
        yield from baking.sequence(context, self.look(context), *self.settings)


class FRACTAL_OT_bake_texture_set(BakeSettings, LongOperator):
    """Bake color, emission, alpha, height and normal onto the mesh's own UVs, as a new material that exports"""

    bl_idname = "fractal.bake_texture_set"
    bl_label = "Bake Texture Set"
    bl_options = {"UNDO"}
    edits = False

    margin: IntProperty(
        name="Margin", description="Pixels to extend past each UV island", default=16, min=0, max=256, subtype="PIXEL"
    )

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return super().obstacle(context) or delivering.obstacle(cls.look(context), context)

    def steps(self, context: Any) -> Steps:
        yield from delivering.texture_set(
            context, self.look(context), self.snapshot(context), (self.width, self.height), self.samples, self.margin
        )


class FRACTAL_OT_bake_to_file(BakeSettings, FileWriter, LongOperator):
    """Bake the pattern at this frame to an image file, and leave the material as it is"""

    bl_idname = "fractal.bake_to_file"
    bl_label = "Bake to File"
    bl_options = set()
    edits = False

    map: EnumProperty(
        name="Map",
        items=[
            ("color", "Color", "The picture"),
            ("alpha", "Mask", "White on the set"),
            ("height", "Height", "From 0 in open space to 1 on the set"),
            ("normal", "Normal (OpenGL)", "Green points up, as in Blender, glTF, Godot and Unity"),
            ("normal_directx", "Normal (DirectX)", "Green points down, as in Unreal"),
        ],
    )

    @property
    def suffix(self) -> str:
        return baking.FORMATS[self.file_format][0]

    def execute(self, context: Any) -> Any:
        return self.start(context) if self.is_interactive else super().execute(context)

    def steps(self, context: Any) -> Steps:
        size, samples, file_format, device = self.settings
        job, path = baking.job(self.snapshot(context), size, samples, self.map, keep_alpha=True), self.path
        run_on, note = gpu_bake.choose([job], device)
        yield from writing(
            {"": job}, path, baking.FORMATS[file_format][1] if path.lower().endswith(self.suffix) else None, run_on
        )
        self.report({"INFO"}, f"Saved {path} ({note})")
