"""The real sky, measured from pixels, agrees with PyEphem."""

import math
import random
from datetime import UTC, datetime, timedelta

import ephem
import numpy as np
import pytest
from ephem.stars import stars as KNOWN

from fractal_addon import InputError, bake, load
from fractal_addon.backends.arrays import Program
from fractal_addon.backends.source.bitmaps import MOST_TEXELS
from fractal_addon.graph import Op, Vector, in_order
from fractal_addon.graph.maths import norm
from fractal_addon.patterns.sky.night import catalogue
from fractal_addon.patterns.sky.night.ephemeris import Epoch, direction_at
from fractal_addon.recipes.picture import Picture

_BY_PLACE = {(round(star._ra, 3), round(star._dec, 3)): name for name, star in KNOWN.items()}  # Some have two names.
BRIGHTEST = sorted(_BY_PLACE.values(), key=lambda name: ephem.star(name, "2000").mag)[:50]
CLEAR = load("night_sky", light_pollution=0, milky_way=0)


def occasion(seed):
    chance = random.Random(seed)
    years = (0, 200)[seed] if seed < 2 else chance.uniform(0, 200)
    moment = datetime(1900, 1, 1, tzinfo=UTC) + timedelta(minutes=round(years * 525_960))
    return {"date": moment.isoformat(), "latitude": chance.uniform(-70, 70), "longitude": chance.uniform(-180, 180)}


def seen(body, date, latitude, longitude):
    """Returns a body's bearing and elevation in degrees, with no refraction."""
    observer = ephem.Observer()
    observer.lat, observer.lon, observer.pressure = math.radians(latitude), math.radians(longitude), 0
    observer.date = datetime.fromisoformat(date)
    body.compute(observer)
    return math.degrees(body.az), math.degrees(body.alt)


def looking(recipe, bearing, elevation, view=2, side=48):
    return bake(recipe.replace(bearing=bearing, elevation=elevation, view_angle=view), (side, side))[..., 1]


def off_middle(weights, view=2):
    """Returns how far the centroid is from the picture's middle, in degrees."""
    rows, columns = np.indices(weights.shape) + 0.5 - len(weights) / 2
    return math.hypot(np.average(rows, weights=weights), np.average(columns, weights=weights)) * view / len(weights)


def test_the_fifty_brightest_stars_are_where_the_ephemeris_has_them():
    errors = {}
    for seed in range(7):
        recipe = CLEAR.replace(**occasion(seed), moonlight=0, size=8)
        for name in BRIGHTEST:
            bearing, elevation = seen(ephem.star(name), **occasion(seed))
            if elevation > 3 and (seed < 2 or name not in errors):
                picture = looking(recipe, bearing, elevation, side=32)
                assert picture.max() > 0.5, name
                errors[name] = max(errors.get(name, 0), off_middle(picture * (picture > picture.max() * 0.3)))
    print(f"measured stars: at most {max(errors.values()):.3f} degrees off")
    assert len(errors) == 50
    assert max(errors.values()) < 0.1, errors


def test_the_moon_has_its_place_and_its_phase():
    errors = []
    for seed in range(24):
        bearing, elevation = seen(moon := ephem.Moon(), **occasion(seed))
        if elevation > 5:
            picture = looking(CLEAR.replace(**occasion(seed), brightness=0), bearing, elevation, side=96)
            without_glow = picture - looking(
                CLEAR.replace(**occasion(seed), brightness=0, moonlight=0), bearing, elevation, side=96
            )
            errors.append(off_middle(without_glow * (without_glow > without_glow.max() * 0.3)))
            lit = (picture > 0.22).mean() * 4 / (math.pi * math.degrees(moon.radius) ** 2)
            assert lit == pytest.approx(moon.moon_phase, abs=0.12)
    print(f"measured the moon's light: at most {max(errors):.2f} degrees off, on {len(errors)} dates")
    assert len(errors) >= 8
    assert max(errors) < 0.5


def test_the_moons_lit_side_is_toward_the_sun():
    dusk = {"date": "2027-04-11T19:30Z", "latitude": 46, "longitude": 8}
    (bearing, elevation), (sun_bearing, sun_elevation) = seen(ephem.Moon(), **dusk), seen(ephem.Sun(), **dusk)
    assert (sun_bearing > bearing, sun_elevation < elevation) == (True, True)
    picture = looking(CLEAR.replace(**dusk, brightness=0, moon_size=20), bearing, elevation, 14)
    assert picture[24:, 24:].sum() > 5 * picture[:24, :24].sum()


def test_a_world_has_north_at_y_and_east_at_x():
    recipe = CLEAR.replace(moonlight=0)
    bearing, elevation = seen(
        ephem.star("Sirius"), *(recipe.parameters[name] for name in ("date", "latitude", "longitude"))
    )
    picture = bake(recipe, (240, 120), projection="equirect")[..., 1]
    row, column = np.unravel_index(picture.argmax(), picture.shape)
    assert (90 - (row + 0.5) * 1.5, (column + 0.5) * 1.5 - 90) == pytest.approx((elevation, bearing), abs=0.8)


def test_hours_a_time_lapse_and_a_later_date_agree():
    sky = CLEAR.replace(view_angle=12)
    later = bake(sky.replace(date="2027-01-14T23:30+01:00"), (96, 96))
    for same in (bake(sky.replace(hours=3), (96, 96)), bake(sky.replace(time_lapse=1.5), (96, 96), time=2)):
        assert abs(same - later).max() < 0.02 < abs(bake(sky, (96, 96)) - later).max()


@pytest.mark.parametrize("star", ["sirius", "polaris", "capella"])
def test_a_picture_can_face_a_star(star):
    picture = bake(CLEAR.replace(face=star, view_angle=2, size=8), (48, 48))[..., 1]
    assert picture.max() > 1
    assert off_middle(picture * (picture > picture.max() * 0.3)) < 0.03


def test_a_trail_lies_where_its_star_has_been():
    recipe = CLEAR.replace(trails=True, exposure=2, moonlight=0, size=8)
    found = []
    for date in ("2027-01-14T17:00Z", "2027-01-14T18:30Z", "2027-01-14T20:00Z"):
        found.append(looking(recipe, *seen(ephem.star("Rigel"), date, 46.5, 8))[22:26, 22:26].max())
    assert found[1] > 10 * max(found[0], found[2])


def test_the_milky_way_lies_along_the_galaxys_plane():
    recipe = load("desert_night", brightness=0, moonlight=0)
    where = [recipe.parameters[name] for name in ("date", "latitude", "longitude")]

    def light(longitude, latitude):
        spot, fixed = (
            ephem.FixedBody(),
            ephem.Equatorial(ephem.Galactic(math.radians(longitude), math.radians(latitude))),
        )
        spot._ra, spot._dec = fixed.ra, fixed.dec
        return looking(recipe, *seen(spot, *where), view=3, side=8).mean()

    assert light(1, -4) > light(-71, -1) > 3 * light(-30, 50)
    assert light(-58.5, -1) < 0.5 * light(-71, -1), "The Coalsack is dark."


def test_a_city_hides_the_faint_stars_and_lights_the_horizon():
    desert, city = (looking(CLEAR.replace(light_pollution=each, moonlight=0), 150, 30, 60, 256) for each in (0, 1))

    def count(picture):
        return (picture[1:] - picture[:-1] > 0.01)[:200].sum()

    assert count(desert) > 4 * count(city) > 0
    assert np.median(city[240]) > 4 * np.median(city[10]) > 20 * np.median(desert[10])


def test_nearly_every_star_of_the_catalogue_is_listed_in_its_own_cell():
    stars = catalogue._catalogue(0)
    directions = direction_at(stars.ascensions, stars.declinations).T
    for listing, least in ((catalogue.BRIGHT, 1), (catalogue.FAINT, 0.98)):
        chosen = (listing.brightest < stars.magnitudes) & (stars.magnitudes <= listing.faintest)
        near = listing.near(Vector.input("direction"), Epoch(0))
        misses = {str(index): norm(star.offset) + 1 - presence for index, (star, presence) in enumerate(near)}
        found = Program.of(misses, ["direction"]).evaluate({"direction": directions[:, chosen]})
        is_listed = np.min(list(found.values()), 0) < math.radians(0.04) ** 2
        print(f"measured stars listed: {is_listed.sum()} of {chosen.sum()}")
        assert is_listed.mean() >= least


@pytest.mark.parametrize("preset", ["night_sky", "star_trails"])
def test_the_tables_fit_in_a_shaders_source(preset):
    nodes = in_order(value.node for value in Picture(load(preset)).outputs.values())
    assert (
        1000 < sum(len(table.numbers) for table in {node.attr for node in nodes if node.op is Op.ENTRY}) <= MOST_TEXELS
    )


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        (" 2027-01-14 21:30 ", "2027-01-14T21:30Z"),
        ("2027-01-14t21:30:15z", "2027-01-14T21:30:15Z"),
        ("2027-01-14 21:30 -05:00", "2027-01-14T21:30-05:00"),
        ("1900-01-01", "1900-01-01T00:00Z"),
    ],
)
def test_a_date_is_read_as_people_type_it(typed, stored):
    assert load("night_sky", date=typed).parameters["date"] == stored


@pytest.mark.parametrize(
    "bad",
    [
        {"date": "2027-02-30"},
        {"date": "01/02/2027"},
        {"date": "0900-01-01"},
        {"date": ""},
        {"latitude": 91},
        {"longitude": "east"},
    ],
)
def test_a_bad_date_or_place_is_refused(bad):
    with pytest.raises(InputError, match=f"'{next(iter(bad))}' must be"):
        load("night_sky", **bad)
