"""The buttons that bake."""

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty

from ...baker import Steps, at_progress, plan, writing
from ...baker.image.job import Job, JobSettings
from ...errors import InputError
from ...formats import paper as paper_sizes
from ...patterns.base import SOLID
from ...recipes.picture import COLOR, EQUIRECT
from ...recipes.picture_finish import FINISHED_ON_BLACK
from ..bpy_types import Context, Event
from ..cache import color_images, gpu_bake, sequences, sync, videos
from ..cache.tasks import running
from ..data import curves
from ..data.blocks import with_uid
from ..delivery import material_graph, texture_sets
from ..model import framing, recipes, sampling
from ..model.stack import Layer
from ..scene import mapping_fit
from .base import FileWriter, LayerOperator, Result
from .context import shows_world
from .long_operator import LongOperator

_FORMAT_ITEMS = [(name, label, tip) for name, (_, _, label, tip) in color_images.FORMATS.items()]


def _size_property(name: str, description: str, default: int) -> Any:
    """Declares a size in pixels. It has no hard limits, so that a wrong size is refused and not silently changed."""
    return IntProperty(
        name=name,
        description=description,
        default=default,
        soft_min=1,
        soft_max=16384,
        subtype="PIXEL",
        options={"SKIP_SAVE"},
    )


class BakeSettings:
    """The properties that the bake operators share with the Output panel."""

    SEQUENCE_SIZE_HELP = "The shorter side of each frame, if a zoom is too deep to draw live and has to be baked"

    width: _size_property("Width", JobSettings.width.help, 2048)
    height: _size_property("Height", JobSettings.height.help, 2048)
    samples: IntProperty(
        name="Samples",
        description=f"{JobSettings.samples.help}. 0 antialiases as the pattern needs, and 1 takes pixel centers",
        soft_min=0,
        soft_max=int(JobSettings.samples.limits[1]),
        options={"HIDDEN"},  # the Output panel sets it by name
    )
    file_format: EnumProperty(
        name="Format",
        description="How the pixels are stored",
        items=_FORMAT_ITEMS,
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

    def settings(self, layer: Layer) -> tuple[color_images.Size, int | None, str, str]:
        """Returns the size, samples, format and device. A panorama is 2:1, unless both of its sides are given."""
        width, height, is_given = self.width, self.height, self.properties.is_property_set  # type: ignore[attr-defined]
        if framing.projection(layer) == EQUIRECT:
            if not is_given("width"):
                width = 2 * height
            elif not is_given("height"):
                height = max(width // 2, 1)
        return (width, height), self.samples or None, self.file_format, self.device


class PaperSettings:
    """The properties that To File shares with the Output panel."""

    paper: StringProperty(
        name="Paper",
        description="For To File, a size on paper in place of the pixels: such as A4, 53x53cm or 8x10in",
        options={"SKIP_SAVE"},
    )
    dpi: FloatProperty(
        name="DPI",
        description=paper_sizes.DPI.help,
        default=paper_sizes.DPI.default,
        precision=0,
        soft_min=72,
        soft_max=1200,
        step=100,
        options={"SKIP_SAVE"},
    )


class FRACTAL_OT_refresh(LayerOperator):
    """Show the pattern as it is now: live if a shader can draw it, and else baked, as a sequence if it moves"""

    bl_options = {"UNDO"}

    def edit(self, layer: Layer) -> None:
        """Changes nothing, as the sync that follows does the work."""


class _ShownBake(BakeSettings, LongOperator):
    """A bake that is shown in the pattern's place."""

    bl_options = {"UNDO"}
    operation = "bake"

    @classmethod
    def layer_obstacle(cls, layer: Layer) -> str | None:
        if layer.stack.is_limited and layer.stack.layers[1:]:
            return "One image cannot hold the Where of several layers. Use Texture Set"
        if any(each.varies for each in layer.stack.layers) and mapping_fit.users_of(layer.owner, bpy.context)[1:]:
            return "One image cannot vary from object to object. Use Texture Set"
        return "One image cannot stand in for a solid pattern. Use Texture Set" if layer.space == SOLID else None


class FRACTAL_OT_bake(_ShownBake):
    """Bake the pattern at this frame to an image in the .blend, and show that in its place"""

    def steps(self, context: Context) -> Steps:
        layer = self.selected(context)
        now = recipes.snapshot(layer.stack, context.active_object)
        yield from color_images.bake(layer.stack, now, *self.settings(layer))


class FRACTAL_OT_bake_sequence(_ShownBake):
    """Bake every frame of the scene to a folder beside the .blend, and play that. A stopped bake resumes"""

    def steps(self, context: Context) -> Steps:
        layer, frames = self.selected(context), curves.scene_frames(context.scene)
        identity, settings = layer.identity, self.settings(layer)
        obj = context.view_layer.objects.active if recipes.depends_on_object(layer.stack) else None
        recipes.snapshot(layer.stack)  # A refusal should come at once.
        sampled = sampling.over_frames(layer, frames, lambda now, at: recipes.snapshot(now.stack, at), obj)
        shots = yield from at_progress(0.0, sampled)
        yield from sequences.bake_colors(Layer.find(identity), shots, *settings)


class FRACTAL_OT_bake_texture_set(BakeSettings, LongOperator):
    """Bake color, emission, alpha, height and normal onto each selected object, as new materials that export"""

    bl_options = {"UNDO"}
    edits, operation = False, "texture_set"

    margin: IntProperty(
        name="Margin", description="Pixels to extend past each UV island", default=16, min=0, max=256, subtype="PIXEL"
    )

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        # Any selected object may hold the materials, so the sidebar's own matters only for the reason.
        if running.steps or shows_world(context) or not texture_sets.sources(context):
            return super().obstacle(context) or "Select an object that has a Fractal material"
        return None

    def steps(self, context: Context) -> Steps:
        materials = {each for obj in texture_sets.sources(context) for each in texture_sets.materials(obj, context)}
        view_dependent = sorted(each.name for each in filter(material_graph.changes_with_the_view, materials))
        for uid in [material.session_uid for material in materials]:  # Cycles bakes what is shown.
            yield from at_progress(0.0, sync.preview(with_uid(bpy.data.materials, uid), is_gradual=False))
        size = self.width, self.height
        yield from texture_sets.texture_sets(bpy.context, size, self.samples, self.margin, self.is_interactive)
        for name in view_dependent:
            self.report({"WARNING"}, f"'{name}' changes with the view. Its textures show its front, seen head-on.")


class _FileBake(FileWriter, LongOperator):
    """A bake to a file, which leaves the material as it is."""

    file_format: Any

    @property
    def suffix(self) -> str:
        return color_images.FORMATS[self.file_format][0]

    @property
    def depth(self) -> int | None:
        """The bits to a channel. It is None, for the default, if the name ends in another format's suffix."""
        return color_images.FORMATS[self.file_format][1] if self.path.lower().endswith(self.suffix) else None


class FRACTAL_OT_bake_to_file(BakeSettings, PaperSettings, _FileBake):
    """Bake what the surface shows at this frame, before any lamp, to an image file. The material stays as it is"""

    bl_label = "Bake to File"

    map: EnumProperty(
        name="Map",
        items=[
            ("color", "Color", "The picture"),
            ("alpha", "Mask", "White on the set"),
            ("height", "Height", "From 0 in open space to 1 on the set"),
            ("normal", "Normal (OpenGL)", "Green points up, as in Blender, glTF, Godot and Unity"),
            ("normal_directx", "Normal (DirectX)", "Green points down, as in Unreal"),
            ("depth", "Depth", "A solid's distance from the eye, in its formula's units. It needs an EXR"),
        ],
    )

    def steps(self, context: Context) -> Steps:
        layer, path = self.selected(context), self.path
        read = recipes.finished if self.map == COLOR or layer.host.exports_finish else recipes.snapshot
        now = read(layer.stack, context.active_object)
        size, samples, _, device = self.settings(layer)
        dpi = paper_sizes.DPI.parse(self.dpi) if self.paper.strip() else None
        size = paper_sizes.pixels(paper_sizes.millimetres(self.paper), dpi) if dpi else size
        job = now.file_job(size, samples, self.map)
        run_on, note = gpu_bake.choose([job], device)
        yield from writing({"": job}, path, self.depth, run_on, dpi=dpi)
        self.report({"INFO"}, f"Saved {path} ({note})")


class FRACTAL_OT_bake_video(BakeSettings, _FileBake):
    """Bake every frame of the scene to a video, with the scene's sound. The material stays as it is"""

    container: EnumProperty(
        name="Format",
        items=[
            (".mp4", "MP4", "H.264, which plays anywhere. It has no alpha"),
            (".mov", "MOV", "ProRes, or Animation before Blender 4.5, for editors and VJ programs. It keeps alpha"),
            (".webm", "WebM", "VP9, for the web. It keeps alpha"),
        ],
        options={"SKIP_SAVE"},
    )
    cutout: BoolProperty(
        name="Transparent",
        description="Cut the pattern's shape out, so that the video has alpha",
        options={"SKIP_SAVE"},
    )

    @property
    def suffix(self) -> str:
        return ".mov" if self.cutout and self.container == ".mp4" else self.container

    def invoke(self, context: Context, event: Event) -> Result:
        if self.selected(context).stack.is_cut_out and not self.properties.is_property_set("container"):
            self.container = ".mov"
        return super().invoke(context, event)

    def check(self, context: Context) -> bool:
        before, self.container = self.filepath, self.suffix
        if (path := Path(self.filepath)).suffix.lower() in videos.FORMATS:
            self.filepath = str(path.with_suffix(self.suffix))
        return bool(super().check(context) or before != self.filepath)

    def draw(self, context: Context) -> None:
        self.layout.use_property_split = True
        for name in ("container", "cutout", "width", "height", "device"):
            self.layout.prop(self, name)

    def steps(self, context: Context) -> Steps:
        layer, path = self.selected(context), self.path
        if Path(path).suffix.lower() not in videos.FORMATS:
            raise InputError(f"Cannot write '{path}': its name must end in {', '.join(videos.FORMATS)}.")
        size, samples, _, device = self.settings(layer)
        yield from videos.bake(layer, path, size, samples, device, self.cutout)
        self.report({"INFO"}, f"Saved {path}")


class FRACTAL_OT_bake_sky(_FileBake):
    """Save all that is round the camera at this frame, as the shot shows it: the world, or a volume"""

    projection: EnumProperty(
        name="Projection",
        items=[
            ("EQUIRECT", "Panorama", "One image, twice as wide as it is high"),
            ("CUBE", "Cube", "Six square images"),
            ("CROSS", "Cross", "The six faces of a cube, in one image"),
        ],
    )
    size: _size_property("Size", "Pixels across a quarter of the horizon", 1024)
    file_format: EnumProperty(name="Format", items=_FORMAT_ITEMS, default="HDR")

    operation = "sky"

    def steps(self, context: Context) -> Steps:
        layer, path = self.selected(context), self.path
        now = layer.host.whole_sky(context.active_object, recipes.finished)
        across, up = {"EQUIRECT": (4, 2), "CUBE": (1, 1), "CROSS": (4, 3)}[self.projection]
        size = self.size * across, self.size * up
        images = plan(now.recipe, self.projection, size=size, time=now.time, finishing=FINISHED_ON_BLACK)
        jobs = [each for each in images.values() if isinstance(each, Job)]
        yield from writing(images, path, self.depth, gpu_bake.choose(jobs, "AUTO" if jobs else "CPU")[0])
        self.report({"INFO"}, f"Saved {path}")
