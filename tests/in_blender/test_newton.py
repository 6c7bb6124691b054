"""Near its pole, Newton's method throws points almost out of float32's range."""

import stage
from comparing import assert_matches


def test_the_live_material_has_no_false_hole():
    look = stage.add_picture("newton")
    iterations = min(look.pattern.most_iterations, 200)
    view = {"zoom": 3.5 if iterations >= 60 else 2.3, "iterations": iterations, "speed": 0}
    stage.set_values(look.pattern, **view)
    assert_matches(stage.render("cycles"), stage.baked("newton", **view), f"newton at zoom {view['zoom']}")
