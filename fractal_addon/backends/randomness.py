"""The constants of Blender's hash (Bob Jenkins' lookup3) and Perlin noise."""

MIX_ROTATIONS = (4, 6, 8, 16, 19, 4)
FINAL_ROTATIONS = (14, 11, 25, 16, 4, 14, 24)
AMPLITUDES = {3: 0.9820, 4: 0.8344}  # by dimensions; they bring the noise within -1 to 1


def salt(words: int) -> int:
    return 0xDEADBEEF + 4 * words + 13


def gradients(dimensions: int) -> list[list[int]]:
    """The gradient that each value of a hash's low bits picks: one axis is left out, and the bits sign the rest."""
    if dimensions == 3:
        axes = [(0, 1)] * 4 + [(0, 2)] * 4 + [(1, 2)] * 4 + [(1, 0), (1, 2)] * 2
        return [_signed(index, chosen, 3) for index, chosen in enumerate(axes)]
    return [_signed(index, ((0, 1, 2), (0, 1, 3), (0, 2, 3), (1, 2, 3))[index // 8], 4) for index in range(32)]


def _signed(bits: int, axes: tuple[int, ...], dimensions: int) -> list[int]:
    signs = {axis: -1 if bits >> place & 1 else 1 for place, axis in enumerate(axes)}
    return [signs.get(axis, 0) for axis in range(dimensions)]
