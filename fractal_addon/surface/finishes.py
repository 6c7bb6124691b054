"""How a surface, or the world, shows its picture."""

from typing import NamedTuple

from ..graph import Complex, Real, Value, Vector, traced_inputs
from ..graph.maths import minimum, mix, normalized, sqrt
from ..parameters.configurable import Configurable
from ..parameters.kinds import Choice, Color, Number

_LIT = tuple(("style", name) for name in ("lit", "relief", "inlay", "decal"))
_INLAID = (("style", "inlay"),)


class Shaded(NamedTuple):
    """What a style is given."""

    color: Vector
    surface: Vector  # the pattern's tilt, then its mask
    across: Vector  # the picture's axes and the surface's normal, in the world
    up: Vector
    normal: Vector
    seen: Real  # 1 for a ray from the camera, else 0

    @classmethod
    def inputs(cls) -> "Shaded":
        return cls(**traced_inputs(cls))


class Finish(Configurable):
    def shader(self, given: Shaded) -> tuple[str, dict[str, Value]]:
        """A shader node, and what feeds its sockets."""
        raise NotImplementedError


class Shading(Finish):
    title = "Shading"

    style = Choice(
        "emissive",
        "How the surface shows the picture",
        section="Surface",
        among={
            "emissive": "The picture glows, and needs no lamp",
            "lit": "The picture is paint under the scene's light",
            "relief": "Lit, with the set raised from the surface",
            "inlay": "Lit relief, with the mask inlaid in metal",
            "decal": "Lit, and cut out by the mask",
        },
    )
    strength = Number(
        1,
        "How brightly the picture glows",
        section="Surface",
        limits=(0, 1e6),
        slider=(0, 20),
        only_with=(("style", "emissive"),),
    )
    roughness = Number(0.35, "How blurred reflections are", section="Surface", limits=(0, 1), only_with=_LIT)
    metallic = Number(0, "How much the surface is a metal", section="Surface", limits=(0, 1), only_with=_LIT)
    glow = Number(
        0, "Light that the picture gives off too", section="Surface", limits=(0, 1e6), slider=(0, 5), only_with=_LIT
    )
    metal_color = Color("#ffd98c", "The color of the inlay", section="Surface", label="Metal", only_with=_INLAID)
    metal_roughness = Number(
        0.25,
        "How blurred the inlay's reflections are",
        section="Surface",
        label="Metal Blur",
        limits=(0, 1),
        only_with=_INLAID,
    )

    @property
    def wants_slope(self) -> bool:
        return self.style in ("relief", "inlay")

    def tilt(self, given: Shaded) -> Complex:
        """An inlay is polished flat. The set's finest slopes would make metal sparkle."""
        tilt = Complex.join(given.surface.x, given.surface.y)
        return tilt * (1 - given.surface.z) if self.style == "inlay" else tilt

    def shader(self, given: Shaded) -> tuple[str, dict[str, Value]]:
        if self.style == "emissive":
            return "ShaderNodeEmission", {"Color": given.color, "Strength": self.strength}
        tilt, mask = self.tilt(given), given.surface.z
        x, y = tilt.x, tilt.y
        paint = Vector.join(*(minimum(part, 1) for part in (given.color.x, given.color.y, given.color.z)))
        sockets: dict[str, Value] = {
            "Base Color": paint,
            "Roughness": self.roughness,
            "Metallic": self.metallic,
            "Emission Color": given.color,
            "Emission Strength": self.glow,
        }
        if self.wants_slope:
            sockets["Normal"] = normalized(
                given.across * x + given.up * y + given.normal * (sqrt(1 - x * x - y * y) + 0.01)
            )
        if self.style == "inlay":
            sockets["Base Color"] = mix(paint, self.metal_color, mask)
            sockets["Roughness"] = mix(self.roughness, self.metal_roughness, mask)
            sockets["Metallic"] = mix(self.metallic, Real.of(1), mask)
            sockets["Emission Strength"] = self.glow * (1 - mask)
        if self.style == "decal":
            sockets["Alpha"] = mask
        return "ShaderNodeBsdfPrincipled", sockets


class WorldShading(Finish):
    title = "Sky Light"

    strength = Number(
        1, "How bright the sky looks to the camera", section="Light", label="Look", limits=(0, 1e6), slider=(0, 10)
    )
    light = Number(
        1, "How strongly it lights the scene and shows in reflections", section="Light", limits=(0, 1e6), slider=(0, 20)
    )

    def shader(self, given: Shaded) -> tuple[str, dict[str, Value]]:
        return "ShaderNodeBackground", {"Color": given.color, "Strength": mix(self.light, self.strength, given.seen)}
