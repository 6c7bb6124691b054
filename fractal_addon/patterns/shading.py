"""How a surface shows its picture."""

from .parameters import Choice, Configurable, Number


class Shading(Configurable):
    title = "Shading"

    shading = Choice(
        "emissive",
        "How the surface shows the picture",
        section="Surface",
        among={
            "emissive": "The picture glows, and needs no lamp",
            "lit": "The picture is paint under the scene's light",
        },
    )
    strength = Number(
        1, "How brightly the picture glows", section="Surface", limits=(0, 1e6), slider=(0, 20)
    ).shown_only_with("shading", "emissive")
    roughness = Number(0.4, "How blurred reflections are", section="Surface", limits=(0, 1)).shown_only_with(
        "shading", "lit"
    )
    metallic = Number(0, "How much the surface is a metal", section="Surface", limits=(0, 1)).shown_only_with(
        "shading", "lit"
    )
