"""The parts of a recipe other than its layers. They say where and how its picture is shown."""

from ..parameters.configurable import Configurable
from ..parameters.kinds import Triple
from ..surface.finishes import Shading, SurfaceOverlay, VolumeShading, WorldOverlay, WorldShading
from ..surface.mappings import Mapping, WorldMapping


class World(Configurable):
    """The parameters of a world background: its mapping and its shading."""

    parts = (WorldMapping, WorldShading)


class Overlay(SurfaceOverlay):
    """The parameters of an overlay, on a material or on a world."""

    style = SurfaceOverlay.style.copy(among={**WorldOverlay.style.among, **SurfaceOverlay.style.among})


class Projector(Configurable):
    """The transform of a Projector mapping's Empty, from the middle of the object's bounds and along its axes."""

    location = Triple((0, 0, 0), "Where the projector is, in lengths of the object's longest side", section="")
    rotation = Triple((0, 0, 0), "The projector's turns about X, Y and Z, in degrees", section="")
    scale = Triple((1, 1, 1), "Half the size of the projector's box, in the same lengths", section="")


PARTS: dict[str, type[Configurable]] = {
    "mapping": Mapping,
    "projector": Projector,
    "finish": Shading,
    "overlay": Overlay,
    "world": World,
    "volume": VolumeShading,
}
