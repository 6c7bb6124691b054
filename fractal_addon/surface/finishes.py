"""The finishes, which turn a picture into the shader of a surface, a volume or the world, or into an overlay on one."""

from typing import ClassVar, NamedTuple

from ..graph import Complex, Real, Value, Vector, traced_inputs
from ..graph.maths import clamp, greatest_part, maximum, minimum, mix, norm, normalized, select, sqrt
from ..parameters.configurable import Configurable
from ..parameters.kinds import Choice, Color, Number, Switch
from . import regions

SECTION = "Finish"
EMISSION, PRINCIPLED, BACKGROUND = "ShaderNodeEmission", "ShaderNodeBsdfPrincipled", "ShaderNodeBackground"


def _styles(*names: str) -> tuple[tuple[str, str], ...]:
    """Builds an `only_with` condition that holds for these choices of `style`."""
    return tuple(("style", name) for name in names)


GLOWING = ("emissive", "veil", "glow")  # the styles that need no lamp
IN_FRONT = "in_front"  # the style of a world's overlay that acts as the blend mode of that name does
BEVELLED_STYLES = ("inlay", "engrave")  # the styles that cut the mask's shape into a surface
_LIT = _styles("lit", "relief", "inlay", "decal")
_OPAQUE = _styles("emissive", "lit", "relief", "inlay")
# An overlay's inlay is only this metallic, as pure metal would be black wherever it has nothing bright to reflect.
_INLAY_METALLIC = 0.9
_GROOVE_SHADE = 0.25  # the brightness of an engraved groove, relative to the uncut surface


class FinishInputs(NamedTuple):
    """The values that a finish reads from the picture and from the renderer."""

    color: Vector
    surface: Vector  # the pattern's tilt in X and Y, and its mask in Z
    height: Real
    across: Vector  # the picture's axes and the surface's normal, in the world
    up: Vector
    normal: Vector
    reach: Real  # 0 where the mapping puts no picture
    seen: Real  # 1 for a ray from the camera, else 0

    @classmethod
    def inputs(cls) -> "FinishInputs":
        """Returns an instance whose fields are all inputs of the graph."""
        return cls(**traced_inputs(cls))

    @property
    def tilt(self) -> Complex:
        return Complex.join(self.surface.x, self.surface.y)

    @property
    def mask(self) -> Real:
        return self.surface.z

    @property
    def paint(self) -> Vector:
        """Returns the colour clamped to 1, so that it is valid as a base colour."""
        return Vector.join(*(minimum(part, 1) for part in (self.color.x, self.color.y, self.color.z)))

    def leaning(self, tilt: Complex) -> Vector:
        """Converts a tilt along the picture's axes to a normal in world space."""
        return normalized(self.across * tilt.x + self.up * tilt.y + self.normal * sqrt(maximum(1 - norm(tilt), 1e-4)))


class Finish(Configurable):
    """The last stage of a material, which chooses a shader node and computes its inputs from the picture."""

    def shader(self, given: FinishInputs) -> tuple[str, dict[str, Value]]:
        """Returns the type of a Blender shader node, and the values for its sockets by name."""
        raise NotImplementedError

    def limited(self, given: FinishInputs, where: Real) -> FinishInputs:
        """Returns the inputs with the picture taken away where `where` is 0, which leaves black and no mask."""
        return given._replace(color=given.color * where, surface=given.surface * where, height=given.height * where)

    @property
    def wants_slope(self) -> bool:
        """Tells whether the pattern must compute its tilt for this finish."""
        return False

    @property
    def reads_surface(self) -> bool:
        """Tells whether the finish needs the mask or the tilt, besides the colour."""
        return False


def _share(default: float, help: str, **settings: object) -> Number:
    """Declares a finish's parameter that runs from 0 to 1."""
    return Number(default, help, section=SECTION, limits=(0, 1), **settings)  # type: ignore[arg-type]


class Shading(Finish):
    """The finish that makes the picture a surface's whole shader."""

    title = "Shading"
    context: ClassVar = {"is_bevelled": False}  # whether the patterns give the mask a flat top and a bevel

    style = Choice(
        "emissive",
        "How the surface shows the picture",
        section=SECTION,
        among={
            "emissive": "The picture glows, and needs no lamp",
            "lit": "The picture is paint under the scene's light",
            "relief": "Lit, with the set raised from the surface",
            "inlay": "Lit relief, with the mask inlaid in metal",
            "decal": "Lit, and cut out by the mask",
            "veil": "The picture glows, and what is behind shows through its dark parts",
        },
    )
    strength = Number(
        1,
        "How brightly the picture glows",
        section=SECTION,
        limits=(0, 1e6),
        slider=(0, 20),
        only_with=_styles("emissive", "veil"),
    )
    roughness = _share(0.35, "How blurred reflections are", only_with=_LIT)
    metallic = _share(0, "How much the surface is a metal", only_with=_LIT)
    coat = _share(0, "A smooth, clear glaze over the relief", only_with=_LIT)
    sheen = _share(0, "The soft light that cloth has at a low angle", only_with=_LIT)
    glow = Number(
        0,
        "How brightly the picture glows, in addition to being lit",
        section=SECTION,
        limits=(0, 1e6),
        slider=(0, 5),
        only_with=_LIT,
    )
    metal_color = Color("#ffd98c", "The color of the inlay", section=SECTION, label="Metal", only_with=_styles("inlay"))
    metal_roughness = _share(
        0.25, "How blurred the inlay's reflections are", label="Metal Blur", only_with=_styles("inlay")
    )
    displace = Switch(False, "Move the surface itself by the pattern's height. It needs a fine mesh", section=SECTION)
    displacement = Number(
        0.05,
        "How far the set stands out, in the object's own units",
        section=SECTION,
        label="Distance",
        limits=(-1000, 1000),
        slider=(-0.5, 0.5),
        only_with=(("displace", True),),
    )
    elsewhere = Choice(
        "ground",
        "What the surface shows where the layers do not",
        section=regions.SECTION,
        rank=1,
        among={"ground": "The color of the pattern's own open ground", "color": "A plain color that you choose"},
        only_with=_OPAQUE,
    )
    bare_color = Color(
        "#000000",
        "The color of the surface where the layers do not show",
        section=regions.SECTION,
        label="Color",
        rank=1,
        only_with=_OPAQUE,
    )

    def limited(self, given: FinishInputs, where: Real) -> FinishInputs:
        """Returns the inputs with a plain colour where the picture is taken away, unless the style is clear there."""
        left, bare = super().limited(given, where), 1 - where * Real.input("coverage")
        return left._replace(color=left.color + self.bare_color * bare) if self.has_effect("bare_color") else left

    @property
    def wants_slope(self) -> bool:
        return self.style in ("relief", "inlay")

    @property
    def reads_surface(self) -> bool:
        return self.wants_slope or self.style == "decal"

    def tilt(self, given: FinishInputs) -> Complex:
        """Returns the tilt for the shading normal. Without a bevel an inlay is flat, or its metal would sparkle."""
        is_flat = self.style == "inlay" and not self.options["is_bevelled"]
        return given.tilt * (1 - given.mask) if is_flat else given.tilt

    def shader(self, given: FinishInputs) -> tuple[str, dict[str, Value]]:
        if self.style == "emissive":
            return EMISSION, {"Color": given.color, "Strength": self.strength}
        if self.style == "veil":
            alpha = clamp(greatest_part(given.color))
            unlit: dict[str, Value] = {"Base Color": Vector.of(0), "Specular IOR Level": Real.of(0), "Alpha": alpha}
            return PRINCIPLED, unlit | {"Emission Color": given.color * (1 / alpha), "Emission Strength": self.strength}
        sockets: dict[str, Value] = {
            "Base Color": given.paint,
            "Roughness": self.roughness,
            "Metallic": self.metallic,
            "Coat Weight": self.coat,
            "Sheen Weight": self.sheen,
            "Emission Color": given.color,
            "Emission Strength": self.glow,
        }
        if self.wants_slope:
            sockets["Normal"] = given.leaning(self.tilt(given))
        if self.style == "inlay":
            sockets["Base Color"] = mix(given.paint, self.metal_color, given.mask)
            sockets["Roughness"] = mix(self.roughness, self.metal_roughness, given.mask)
            sockets["Metallic"] = mix(self.metallic, Real.of(1), given.mask)
            sockets["Emission Color"] = given.color * (1 - given.mask)
        if self.style == "decal":
            sockets["Alpha"] = given.mask
        return PRINCIPLED, sockets


class WorldShading(Finish):
    """The finish of a world, with separate strengths for what the camera sees and for lighting the scene."""

    title = "Sky Light"

    strength = Number(
        1, "How bright the sky looks to the camera", section="Light", label="Look", limits=(0, 1e6), slider=(0, 10)
    )
    light = Number(
        1,
        "How strongly the sky lights the scene and shows in reflections",
        section="Light",
        limits=(0, 1e6),
        slider=(0, 20),
    )

    def shader(self, given: FinishInputs) -> tuple[str, dict[str, Value]]:
        return BACKGROUND, {"Color": given.color, "Strength": mix(self.light, self.strength, given.seen)}


class VolumeShading(Finish):
    """The finish of a volume. It converts emission and extinction per object radius to values per metre."""

    title = "Volume"

    strength = Number(1, "How brightly the volume glows", section=SECTION, limits=(0, 1e6), slider=(0, 10))
    opacity = Number(1, "How much the volume hides what is behind it", section=SECTION, limits=(0, 1000), slider=(0, 3))

    def shader(self, given: FinishInputs) -> tuple[str, dict[str, Value]]:
        scale = Vector.input("scale")
        per_metre = (scale.x * scale.y * scale.z) ** (-1 / 3)
        return "ShaderNodeVolumePrincipled", {
            "Color": Vector.of(0),
            "Density": given.mask * self.opacity * per_metre,
            "Emission Color": given.color,
            "Emission Strength": self.strength * per_metre,
        }


class Overlay(Finish):
    """A finish whose shader is mixed into the user's own shader by its `share`, or added to it if it glows."""

    style: Choice
    opacity = _share(1, "How strongly the overlay shows", rank=1)
    masked = Switch(
        True, "Show the overlay only within the pattern's mask", section=SECTION, label="Within Mask", rank=1
    )

    @property
    def glows(self) -> bool:
        return self.style == "glow"

    @property
    def reads_surface(self) -> bool:
        return True

    def limited(self, given: FinishInputs, where: Real) -> FinishInputs:
        """Returns the inputs with the overlay taken away where `where` is 0, so that the material below shows."""
        return given._replace(reach=given.reach * where)

    def share(self, given: FinishInputs) -> Real:
        """Returns the overlay's mix factor, from its opacity, the mapping's reach and the mask."""
        return self.opacity * given.reach * (given.mask if self.masked else 1)


OVERLAY_STYLES = {
    "paint": "Paint the pattern's colors on the material",
    "glow": "Add the pattern's light to the material",
    "inlay": "Set the pattern into the material, in polished metal",
    "engrave": "Cut the pattern into the material",
}


class SurfaceOverlay(Overlay):
    """An overlay that paints, lights, inlays or engraves the pattern on an existing material."""

    title = "Overlay"
    # The alpha is connected only if the material has holes, because any alpha slows EEVEE down, even an alpha of 1.
    context: ClassVar = {"has_holes": False, **Shading.context}

    style = Choice("paint", "What the layer does to the material", section=SECTION, among=OVERLAY_STYLES)
    strength = Shading.strength.copy(default=2, only_with=_styles("glow"))
    cut_color = Color(
        "#808080", "The color of the material that is cut", section=SECTION, label="Color", only_with=_styles("engrave")
    )
    roughness = Shading.roughness.copy(only_with=_styles("paint", "engrave"))
    metallic = Shading.metallic.copy(only_with=_styles("paint", "engrave"))
    metal_color = Shading.metal_color.copy()
    metal_roughness = Shading.metal_roughness.copy(default=0.38)
    coat = Shading.coat.copy(only_with=_styles("paint", "inlay"))
    under_alpha = Number(
        1,
        "The alpha of the material underneath. Where the material is cut away, so is the layer",
        section="",
        limits=(0, 1),
    )

    def share(self, given: FinishInputs) -> Real:
        # The overlay's own shader applies the alpha here, so that soft edges stay equally soft.
        if self.options["has_holes"] and not self.glows:
            return super().share(given) * select(self.under_alpha > 0, 1.0, 0.0)
        return super().share(given) * self.under_alpha

    @property
    def wants_slope(self) -> bool:
        return self.style == "engrave" or (self.style == "inlay" and self.options["is_bevelled"])

    def shader(self, given: FinishInputs) -> tuple[str, dict[str, Value]]:
        if self.glows:
            return EMISSION, {"Color": given.color, "Strength": self.strength * self.share(given)}
        return PRINCIPLED, self._lit(given) | ({"Alpha": self.under_alpha} if self.options["has_holes"] else {})

    def _lit(self, given: FinishInputs) -> dict[str, Value]:
        """Returns the Principled BSDF's sockets for the styles that do not glow."""
        sockets: dict[str, Value] = {"Roughness": self.roughness, "Metallic": self.metallic}
        if self.style == "engrave":
            return sockets | {"Base Color": self.cut_color * _GROOVE_SHADE, "Normal": given.leaning(given.tilt * -0.7)}
        if self.style == "inlay":
            sockets = {
                "Base Color": self.metal_color,
                "Roughness": self.metal_roughness,
                "Metallic": Real.of(_INLAY_METALLIC),
            }
            sockets |= {"Normal": given.leaning(given.tilt)} if self.wants_slope else {}
        return {"Base Color": given.paint, "Coat Weight": self.coat} | sockets


class WorldOverlay(Overlay):
    """An overlay that covers an existing sky with the pattern, or adds the pattern's light to it."""

    title = "Sky Overlay"

    style = Choice(
        "glow",
        "What the layer does to the sky",
        section=SECTION,
        among={
            "paint": "Cover the sky with the pattern",
            "glow": "Add the pattern's light to the sky",
            IN_FRONT: "Add the pattern's light, and hide the sky behind its shape",
        },
    )
    strength = WorldShading.strength.copy()
    light = WorldShading.light.copy()

    def shader(self, given: FinishInputs) -> tuple[str, dict[str, Value]]:
        strength = mix(self.light, self.strength, given.seen)
        if self.style == IN_FRONT:  # The mix multiplies all by the cover, so this keeps a glow round the shape whole.
            strength /= self._cover(given)
        return BACKGROUND, {"Color": given.color, "Strength": strength * self.share(given) if self.glows else strength}

    def has_effect(self, name: str) -> bool:
        return super().has_effect(name) and not (name == "masked" and self.style == IN_FRONT)

    def share(self, given: FinishInputs) -> Real:
        return self.opacity * self._cover(given) if self.style == IN_FRONT else super().share(given)

    @staticmethod
    def _cover(given: FinishInputs) -> Real:
        return maximum(given.mask, 0.002)
