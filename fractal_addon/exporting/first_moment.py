"""Readying a recipe for a shader, which holds one moment's values and plays the keys over them."""

from ..backends.source.bitmaps import MOST_TEXELS
from ..color import small_images
from ..errors import InputError
from ..parameters.kinds import Exponent
from ..recipes.recipe import Recipe

_FRACTION = 1e-4  # This makes a whole power fractional, so that its keys can change it.
_VIEW = ("zoom", "radius")


def first_moment(recipe: Recipe) -> tuple[Recipe, Recipe]:
    """Returns the recipe with the keys to play, and as it is at time 0. Raises InputError if it goes too deep."""
    moving = _with_smaller_images(_with_the_suns_keys(recipe))
    for layer in moving.layers:
        for time in sorted({0.0, *(time for name in _VIEW for time in _extremes(layer.animation.get(name, ())))}):
            if layer.at(time).outruns_float32:
                when = f" at {time:g} seconds" * bool(time)
                raise InputError(f"This view is too deep for a shader{when}, which would show blocks. Bake it instead.")
    still = moving.at(0)
    powers = {
        f"{number}.{name}": min(now.parameters[name] + _FRACTION, kind.limits[1] - _FRACTION)
        for number, (layer, now) in enumerate(zip(moving.layers, still.layers, strict=True), 1)
        for name, kind in layer.inputs.items()
        if isinstance(kind, Exponent) and name in layer.animation
    }
    return moving, still.replace(**powers)


def _extremes(keys: tuple[tuple[float, float], ...]) -> list[float]:
    """Returns the times of a number's least and greatest keys."""
    return [pick(keys, key=lambda key: key[1])[0] for pick in (min, max) if keys]


def _with_the_suns_keys(recipe: Recipe) -> Recipe:
    """Returns the recipe with the keys on its sun's place given to each planet that follows it."""
    sun = next((layer for layer in recipe.layers if layer.definition.is_a_light), None)
    tracks = (
        {name: keys for name, keys in sun.animation.items() if name in sun.definition.relayed_inputs} if sun else {}
    )
    planets = [number for number, layer in enumerate(recipe.layers, 1) if layer.parameters.get("follows_sun")]
    return recipe.animate(**{f"{number}.sun_{name}": keys for number in planets for name, keys in tracks.items()})


def _with_smaller_images(recipe: Recipe) -> Recipe:
    """Returns the recipe with its trap images scaled down, so that together they fit in a shader's source."""
    images = {number: layer.parameters.get("trap_image") for number, layer in enumerate(recipe.layers, 1)}
    held = {number: small_images.pixels_of(image) for number, image in images.items() if image}
    smaller = {number: small_images.as_text(pixels, MOST_TEXELS // len(held)) for number, pixels in held.items()}
    return recipe.replace(**{f"{number}.trap_image": image for number, image in smaller.items()})
