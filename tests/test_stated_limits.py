"""What a parameter says that it takes is what it takes."""

import re

import pytest

from fractal_addon.baker.image.job import JobSettings
from fractal_addon.parameters.kinds import Parameter
from fractal_addon.patterns import PATTERNS
from fractal_addon.surface.mappings import Mapping


def is_parameter(member):
    return isinstance(member, Parameter)


@pytest.mark.parametrize("owner", [*PATTERNS.values(), Mapping, JobSettings], ids=lambda owner: owner.__name__)
def test_the_stated_limits_are_the_real_ones(owner):
    members = owner.declared().values() if hasattr(owner, "declared") else filter(is_parameter, vars(owner).values())
    for parameter in members:
        if stated := re.search(r"from (\S+) to (\S+)$", parameter.expects):
            limits = tuple(float(text.replace(",", "")) for text in stated.groups())
            assert limits == parameter.limits, parameter.name
