"""The constants of Blender's hash (Bob Jenkins' lookup3) and Perlin noise."""

MIX_ROTATIONS = (4, 6, 8, 16, 19, 4)
FINAL_ROTATIONS = (14, 11, 25, 16, 4, 14, 24)
AMPLITUDES = {3: 0.9820, 4: 0.8344}  # factors that keep the noise within -1 to 1, by number of dimensions


def salt(words: int) -> int:
    """Returns lookup3's initial state for hashing this many 32-bit words."""
    return 0xDEADBEEF + 4 * words + 13


def gradients(dimensions: int) -> list[list[int]]:
    """Returns Perlin noise's gradient for each value of a hash's low bits.

    Each gradient is 0 along one axis, and the bits give the signs of its other components.
    """
    if dimensions == 3:
        axes = [(0, 1)] * 4 + [(0, 2)] * 4 + [(1, 2)] * 4 + [(1, 0), (1, 2)] * 2
        return [_signed(index, chosen, 3) for index, chosen in enumerate(axes)]
    return [_signed(index, ((0, 1, 2), (0, 1, 3), (0, 2, 3), (1, 2, 3))[index // 8], 4) for index in range(32)]


def _signed(bits: int, axes: tuple[int, ...], dimensions: int) -> list[int]:
    """Returns a vector that is 1 or -1 along each of `axes`, as the matching bit says, and 0 along the others."""
    signs = {axis: -1 if bits >> place & 1 else 1 for place, axis in enumerate(axes)}
    return [signs.get(axis, 0) for axis in range(dimensions)]
