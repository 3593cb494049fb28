"""`lissom view`: what its pages show in a real browser."""

import json
import shutil

import numpy as np
import pytest
from browser import Browser
from view_results import FRAMES, SAG, bar, with_box, with_carrier, with_sheet

from lissom import Result

HOSTILE = "</script><!--<script><img src=x onerror=\"document.title='taken'\"> & {{data}} 'é中😀"


def number(text):
    return float(text.replace("\N{MINUS SIGN}", "-"))


def legend(page):
    title, *ticks, _ = page.text("#legend").splitlines()
    return title, number(ticks[-1]), number(ticks[0])


def readings(page, card):
    return [
        number(text) for text in page.evaluate(f"[...{card}.querySelectorAll('b')].map(b => b.innerText)")
    ]


def solid(page):
    """Where the canvas shows a body: the grid and the shadow are translucent."""
    return page.canvas()[..., 3] == 1


def middle(mask):
    """(down, across), as shares of the picture."""
    return np.argwhere(mask).mean(axis=0) / mask.shape


def probe(page, down, across):
    page.call("Input.dispatchMouseEvent", type="mouseMoved", **page.point("canvas", across, down))
    page.until("true")
    return page.text("#probe")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        pytest.skip("Chromium is not installed")
    browser = Browser(program, tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def view(lissom, browser, tmp_path):
    """Opens the page of some arrays or of a file. No page may log an error or fetch anything."""
    page = tmp_path / "page.html"

    def show(result, fragment="playing=0", *flags, **options):
        if isinstance(result, dict):
            np.savez(tmp_path / "result.npz", **result)
        lissom("view", "result.npz" if isinstance(result, dict) else result, "--out", page, *flags)
        browser.open(page, fragment, **options)
        return browser

    browser.problems.clear()
    yield show
    assert browser.problems == []
    assert [url for url in browser.requests if not url.startswith("data:")] == [page.as_uri()]


def test_the_slider_moves_the_body_and_the_plots(view):
    page = view(bar(), "frame=0&fixtures=0")
    before, cursor = solid(page), float(page.element("#reaction .cursor", "getAttribute('x1')"))
    assert 0.05 < before.mean() < 0.5
    assert readings(page, "reaction") == [0, 0, -2]
    assert page.text("#health") == "Every step converged"
    assert page.text("#scale-badge") == ""

    page.click("#slider", across=0.999)
    assert page.text("#time") == "t = 2.1"
    assert middle(solid(page))[0] > middle(before)[0] + 0.03
    assert float(page.element("#reaction .cursor", "getAttribute('x1')")) > cursor + 200
    assert readings(page, "reaction") == [0, 0, -42]
    assert readings(page, "energy") == [0, 7]


def test_a_notebooks_cell_plays_a_result(browser, tmp_path):
    cell = Result({name: np.asarray(array) for name, array in bar().items()})._repr_html_()
    (tmp_path / "notebook.html").write_text(f'<meta charset="utf-8"><body data-status="ready">{cell}')
    browser.problems.clear()
    browser.open(tmp_path / "notebook.html")
    player = "document.querySelector('iframe').contentDocument"
    browser.until(f"{player}.body.dataset.status")
    assert browser.evaluate(f"{player}.body.dataset.status") == "ready"
    browser.until(f"{player}.querySelector('#slider').value > 0")
    assert browser.problems == []


def test_plots_keys_and_play_move_the_slider(view):
    page = view(bar(), "frame=10")
    halfway = page.point("#energy .cursor")
    page.press("End")
    assert page.text("#frame") == "frame 20 / 20"
    page.drag(page.point("#energy svg", 0.9), halfway)
    assert page.element("#slider", "value") == "10"
    page.press("ArrowLeft")
    assert page.element("#slider", "value") == "9"
    page.press(" ")
    page.until("slider.value != 9")
    page.click("#play")
    paused = page.element("#slider", "value")
    page.evaluate("new Promise(done => setTimeout(done, 300))")
    assert page.element("#slider", "value") == paused


def test_torque_and_force_against_displacement(view):
    page = view(bar(), "plot=torque")
    assert readings(page, "reaction") == [0, 84, 0]
    page.choose("#reaction select", "travel")
    assert page.element("[aria-label=Displacement]", "selectedOptions[0].text") == "core z"
    # The fixture moves down, so the last frame is at the left.
    page.click("#reaction svg", across=0.99)
    assert page.element("#slider", "value") == "0"


def test_the_legend_and_the_colours_follow_the_field(view):
    page = view(bar(), "fixtures=0")

    def yellow_end():
        red, green, blue, _ = page.canvas().transpose(2, 0, 1)
        return middle(solid(page) & (red > 2 * blue) & (green > 2 * blue))[1]

    assert legend(page) == ("Displacement", 0, SAG)
    assert yellow_end() > 0.55
    page.choose("#field", "von_mises")
    assert legend(page) == ("Von Mises stress", 0, 1000)
    assert yellow_end() < 0.3
    page.choose("#slider", "0")
    page.click("#legend button")
    assert legend(page) == ("Von Mises stress", 0, pytest.approx(1000 / FRAMES, rel=2e-3))
    page.evaluate("location.hash = 'frame=-1&field=strain&range=all'")
    page.until("slider.value == 20")
    assert legend(page) == ("Principal strain", -0.2, 0.2)
    page.choose("#field", "body")
    assert page.text("#legend").split() == ["Body", "bar"]


def test_the_camera_orbits_pans_zooms_and_resets(view):
    page = view(bar(), "fixtures=0")
    home, centre = solid(page), page.point("canvas")
    page.drag(centre, page.point("canvas", 0.5, 0.6), button="right")
    assert middle(solid(page)) - middle(home) == pytest.approx([0.1, 0], abs=0.02)
    page.call("Input.dispatchMouseEvent", type="mouseWheel", **centre, deltaX=0, deltaY=300)
    page.until("true")
    small = solid(page)
    assert small.mean() < 0.6 * home.mean()
    for kind, gap in (("touchStart", 40), ("touchMove", 60), ("touchEnd", 60)):
        fingers = [{"x": centre["x"] + side * gap, "y": centre["y"], "id": side + 1} for side in (-1, 1)]
        page.call("Input.dispatchTouchEvent", type=kind, touchPoints=fingers)
    page.until("true")
    assert solid(page).mean() / small.mean() == pytest.approx(1.5**2, rel=0.1)
    page.press("r")
    page.drag(centre, page.point("canvas", 0.3))
    assert np.mean(solid(page) != home) > 0.05
    page.click("#reset")
    assert np.array_equal(solid(page), home)


def test_each_toggle_draws_something(view):
    page = view(bar(), "fixtures=0")
    assert page.text("#labels") == ""
    for toggle in ("#ghost", "#wireframe", "#fixtures"):
        before = page.canvas()
        page.click(toggle)
        assert np.sum(np.abs(page.canvas() - before).max(axis=2) > 0.04) > 100, toggle
    assert page.text("#labels").split() == ["clamp", "core"]


def test_tiny_motion_far_from_the_origin_is_magnified_and_labelled(view):
    wide = (1300, 700)  # the tools stay on one line, so both pages have the same room
    large = solid(view(bar(sag=0.5), "fixtures=0", size=wide))
    arrays = bar(sag=1e-6)
    for name in ("positions", "rest_positions", "tet_positions"):
        arrays[name] += 1e6
    page = view(arrays, "fixtures=0", size=wide)
    assert page.text("#scale-badge") == "Deformation shown \N{MULTIPLICATION SIGN} 500000"
    assert legend(page) == ("Displacement", 0, 1e-6)
    assert np.mean(solid(page) != large) < 1e-3
    page.click("#magnify")
    assert page.text("#scale-badge") == ""
    assert np.mean(solid(page) != large) > 0.01


def test_one_body_keeps_its_micrometres_beside_the_flight_of_another(view):
    arrays = bar()
    rest = arrays["rest_positions"]
    both = np.vstack([rest, rest + np.array([0, 10, 0])])
    moved = np.vstack([np.tile([0, 3e-6, 0], (8, 1)), np.tile([0, 50, 0], (8, 1))])
    arrays = {name: arrays[name] for name in ("faces", "metadata_json")} | {
        "time": [1.0],
        "rest_positions": both,
    }
    arrays |= {"positions": [both + moved], "faces": np.vstack([arrays["faces"], arrays["faces"] + 8])}
    arrays["positions"][0][0, 1] -= 6e-6  # so that the first body has a range to round within
    page = view(arrays | {"body_names": ["near", "far"], "vertex_body": [0] * 8 + [1] * 8}, "yaw=0&pitch=0")
    spot = middle(solid(page))
    assert number(probe(page, *spot)) == 3e-6
    assert probe(page, 0.95, 0.5) == ""
    page.choose("#field", "body")
    assert probe(page, *spot) == "near"


def test_up_is_against_gravity(view):
    upright = solid(view(bar(), "fixtures=0"))
    arrays = bar(gravity=[0, -9.81, 0])
    for name in ("positions", "rest_positions", "tet_positions"):
        arrays[name] = arrays[name][..., [0, 2, 1]] * [1, 1, -1]
    assert np.mean(solid(view(arrays, "fixtures=0")) != upright) < 1e-3


def test_trouble_is_shown(view):
    warning = {"kind": "inverted", "time": 0.5, "body": "bar", "message": "2 tets are inside out"}
    arrays = bar(warnings=[warning], stopped="the state is not finite")
    arrays["converged"][[4, 9]] = False
    arrays["residual"][[4, 9]] = 0.1, np.nan
    arrays["positions"][-1, 0] = np.nan
    page = view(arrays)
    assert "the state is not finite" in page.text("#stopped")
    assert "1 of the frames hold positions that are not finite" in page.text("#notes")
    assert "2 tets are inside out" in page.text("#warnings")
    assert page.element("#residual .flagged", "getAttribute('d')").count("M") == 2
    assert page.text("#unconverged-badge") == ""
    below = page.point("#residual circle")["y"]
    page.click("#warnings button")
    assert page.text("#time") == "t = 0.5"
    assert page.text("#unconverged-badge") != ""
    # 1e-6, the tolerance of 1e-4 and 0.1 are two and three decades apart.
    limit, above = (page.point(f"#residual {part}")["y"] for part in (".limit", "circle"))
    assert (below - limit) / (limit - above) == pytest.approx(2 / 3, rel=0.02)


def test_users_words_stay_text(view):
    warning = {"kind": HOSTILE, "time": 0.1, "body": HOSTILE, "message": HOSTILE}
    arrays = bar(warnings=[warning], stopped=HOSTILE, notes=[HOSTILE], method=HOSTILE)
    arrays = {
        name.replace("clamp", HOSTILE).replace("strain", HOSTILE): value for name, value in arrays.items()
    }
    page = view(arrays | {"body_names": [HOSTILE]}, "field=body")
    for place in ("#stopped", "#warnings", "#notes", "#facts", "#labels", "#legend", "#field", "#reaction"):
        assert HOSTILE in page.element(place, "textContent"), place
    assert page.evaluate("[document.images.length, document.scripts.length]") == [0, 2]
    assert page.evaluate("document.title") == "result · Lissom"


@pytest.mark.parametrize("frames", [0, 1])
def test_the_shortest_results(view, frames):
    page = view(bar(frames), "")
    assert solid(page).mean() > 0.05
    assert page.element("#play", "disabled")
    assert page.text("#time") == ["at rest", "t = 0.1"][frames]


def test_frames_are_thinned_but_plots_are_not(view):
    arrays = bar(1001)
    arrays["force/clamp"][333, 0] = 5000
    page = view(arrays, "frame=333", "--frame-megabytes", 0.00177)  # 11 frames of 160 bytes
    assert "11 of the 1001 frames" in page.text("#notes")
    assert "frame 300" in page.text("#frame-badge")
    assert readings(page, "reaction")[0] == 5000
    assert page.element("#reaction .curve", "getBBox().height") > 50


def test_a_phone_needs_no_sideways_scrolling(view):
    page = view(bar(), size=(375, 700))
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert page.point("#reaction", down=0)["y"] > page.point("#slider")["y"]
    assert solid(page).mean() > 0.03


def test_plots_work_without_webgl(view, browser):
    source = "HTMLCanvasElement.prototype.getContext = () => null"
    script = browser.call("Page.addScriptToEvaluateOnNewDocument", source=source)
    try:
        page = view(bar())
    finally:
        browser.call("Page.removeScriptToEvaluateOnNewDocument", **script)
    assert "WebGL" in page.text("#no-webgl")
    page.press("r")
    page.press("Home")
    assert readings(page, "reaction") == [0, 0, -2]


def orange(page):
    red, _, blue, opacity = page.canvas().transpose(2, 0, 1)
    return (red > blue + 0.4) & (opacity > 0.2)


def test_a_carriers_edges_follow_the_frames_and_have_a_switch(view):
    page = view(bar(sag=0), "fixtures=0&field=body")
    assert page.text("#carriers") == "" and not orange(page).any()
    assert page.evaluate("document.querySelector('#carrier, #contact')") is None

    page = view(with_carrier(bar(sag=0)), "fixtures=0&field=body&frame=0&yaw=0&pitch=0")
    lines = orange(page)
    # From the front: three uprights and two rails, each near and far, and no diagonal between them.
    down = int(middle(lines)[0] * len(lines))
    above_bar = np.flatnonzero(lines.any(axis=1))[0] * 3 // 4 + down // 4
    assert np.count_nonzero(np.diff(lines[above_bar].astype(int)) == 1) == 6
    page.press("End")
    assert middle(orange(page))[0] < middle(lines)[0] - 0.1
    page.press("h")
    assert not orange(page).any()
    page.click("#carriers")
    assert orange(page).any()
    page.evaluate("location.hash = 'carriers=0'")
    page.until("carriers.ariaPressed == 'false'")
    assert not orange(page).any()


def test_a_carriers_read_outs_are_plotted(view):
    page = view(with_carrier(bar()))
    assert readings(page, "carrier") == [1.25, 2]
    page.choose("#carrier select", "inverted")
    assert readings(page, "carrier") == [0, 2]
    assert readings(page, "contact") == [0.5, 0.125]


def test_a_carriers_frames_take_room_and_may_be_broken(view):
    arrays = with_carrier(bar())
    arrays["carrier/bar/positions"][-1, 0] = np.inf
    page = view(arrays, "frame=-1", "--frame-megabytes", 0.00177)  # 6 frames of 160 + 120 bytes
    assert "6 of the 21 frames" in page.text("#notes")
    assert "1 of the frames hold carrier/bar/positions that are not finite" in page.text("#notes")


def test_a_real_run(lissom, view, tmp_path):
    scene = {
        "bodies": [
            {
                "name": "post",
                "mesh": {"box": {"size": [0.1, 0.1, 0.5], "cells": [2, 2, 6]}},
                "material": {"young": 1e6, "poisson": 0.3, "density": 1000},
            }
        ],
        "selectors": {"foot": {"box": {"min": [0, 0, 0], "max": [1, 1, 0]}}},
        "dirichlet": [{"selector": "foot", "mode": "position", "components": [0, 0, 0]}],
        "body_force": [0, 0, -10],
        "solver": {"dt": 0.5},
        "simulation": {"steps": 2, "static": True},
    }
    (tmp_path / "post.json").write_text(json.dumps(scene))
    lissom("run", "post.json", "--out", "post.npz")
    page = view("post.npz", "field=von_mises")
    assert readings(page, "reaction") == pytest.approx([0, 0, -50], abs=0.05)  # its weight
    assert legend(page)[0] == "Von Mises stress"
    assert page.text("#labels") == "foot"
    assert page.text("#health") == "Every step converged"
    assert solid(page).mean() > 0.02


@pytest.mark.parametrize("scene", ["cantilever_beam", "two_blocks", "block_on_plane"])
def test_results_of_diff_vbd(corpus, view, scene):
    path = corpus / "diff-vbd" / scene / "diffvbd_3steps.npz"
    arrays = np.load(path)
    page = view(path)
    peak = np.linalg.norm(arrays["positions"] - arrays["rest_positions"], axis=2).max()
    assert legend(page) == ("Displacement", 0, pytest.approx(peak, rel=5e-3))
    assert solid(page).mean() > 0.05
    assert page.text("#health") == "Convergence not recorded"


def test_colliders_are_drawn_named_and_plotted(view):
    page = view(with_box(bar(), [5, 0, -1], [6, 1, 1], True), "fixtures=0&fixture=floor&plot=friction_force")
    assert page.text("#labels").split() == ["floor", "box"]
    assert readings(page, "reaction") == [3, 0, 0]
    shown, opacity = solid(page), page.canvas()[..., 3].mean()
    page.press("o")
    assert page.text("#labels") == ""
    assert solid(page).sum() < 0.8 * shown.sum() and middle(solid(page))[1] < middle(shown)[1]
    assert page.canvas()[..., 3].mean() < 0.7 * opacity


@pytest.mark.parametrize("name", ["box", "floor"])
def test_a_collider_follows_its_poses(view, name):
    """The body rests, and the collider rises from a start that is far from its rest shape."""
    rise = np.outer(np.linspace(0, 0.9, FRAMES), [0, 0, 1])
    half_turn = np.array([0, 0, 0, 1.0])
    arrays = with_box(bar(sag=0), [94, -1, -1], [95, 0, 0], True) | {
        f"collider/{name}/start_position": np.array([100.0, 0, 0]),
        f"collider/{name}/start_orientation": half_turn,
        f"position/{name}": rise + np.array([100, 0, 0]),
        f"orientation/{name}": np.tile(half_turn, (FRAMES, 1)),
    }
    page = view(arrays, "fixtures=0&frame=0&yaw=0&pitch=5")
    assert name in page.text("#labels")
    before = page.canvas()[..., 3]
    page.press("End")
    change = page.canvas()[..., 3] - before
    gained, lost = middle(change > 0.2), middle(change < -0.2)
    assert gained[0] < lost[0] - 0.1
    assert name == "floor" or gained[1] > 0.6
    assert readings(page, "pose") == [100, 0, 0.9]
    page.choose("#pose select", "orientation")
    assert readings(page, "pose") == [0, 0, 0, 1]


def test_a_container_does_not_hide_the_body(view):
    page = view(with_box(bar(), [-1, -1, -1], [5, 2, 2], False), "fixtures=0")
    contained = page.canvas()
    page.press("o")
    body = solid(page)
    assert 0 < np.median(np.abs(page.canvas() - contained)[body][:, :3]) < 0.1


def test_a_film_looks_the_same_from_both_sides_and_alone_has_a_tension(view):
    colours = []
    for yaw in (0, 180):
        page = view(with_sheet(bar()), f"field=tension&yaw={yaw}&pitch=0")
        assert legend(page) == ("Tension", -0.001, 30)
        pixels = page.canvas()[..., :3]
        coloured = solid(page) & (np.ptp(pixels, axis=-1) > 0.2)
        assert 0.2 < coloured.sum() / solid(page).sum() < 0.7  # the bar is grey
        assert number(probe(page, *middle(coloured))) == 30
        colours.append(np.median(pixels[coloured], axis=0))
    assert colours[0] == pytest.approx(colours[1], abs=0.03)
