"""What the tests of bonds share."""

import numpy as np
from contact_scenes import FLOOR, WEIGHTLESS, held, scene_of

WIDTH, THICKNESS, YOUNG, TOUGHNESS = 0.025, 80e-6, 2e9, 380
PET = {"young": YOUNG, "poisson": 0.3, "density": 1400, "thickness": THICKNESS}
LIFT = 1e-4  # of a tape's middle above what it is glued to
SIDE = 0.02


def box(body, low=(-9, -9, -9), high=(9, 9, 9)):
    return {"body": body, "box": {"min": list(low), "max": list(high)}}


def sheet(name, size, cells, at=(0, 0, 0), **material):
    mesh = {"sheet": {"size": list(size), "cells": list(cells)}}
    return {"name": name, "kind": "film", "mesh": mesh, "translate": list(at), "material": PET | material}


def kendall(degrees):
    lever, stiffness = 1 - np.cos(np.radians(degrees)), YOUNG * THICKNESS
    return WIDTH * stiffness * (np.sqrt(lever**2 + 2 * TOUGHNESS / stiffness) - lever)


def peel(degrees, edge=1e-3, strength=2e5, glued=0.025, arm=0.04, peeled=0.015, across=1, to="floor"):
    """A tape, glued where x < 0. Its free arm is raised in the first second, and peels it in the next two.

    The force ripples as the front passes each row, so a step takes it on by a share of an edge that meets
    every phase of that. Wide cells would take the compression in the fold for wrinkles.
    """
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    stretch = kendall(degrees) / (WIDTH * YOUNG * THICKNESS)
    advance = f"{peeled / 2}*max(0, t - 1)"
    along = f"({advance}*{1 + stretch} + {stretch * arm}*min(1, max(0, 4*(t - 1))))"
    raised = f"{min(degrees, 176)}*sin(pi/2*min(t, 1))**2"
    wrinkling = "auto" if across * edge > 0.9 * WIDTH else "never"
    cells, dt = [round((glued + arm) / edge), across], 0.618 * edge / (peeled / 2)
    tape = sheet("tape", (glued + arm, WIDTH), cells, (-glued, 0, LIFT), wrinkling=wrinkling)
    return {
        "bodies": [tape],
        "selectors": {"glued": box("tape", high=(0, 9, 9)), "grip": box("tape", low=(arm, -9, -9))},
        "dirichlet": [
            {
                "selector": "grip",
                "rotate": {"axis": [0, -1, 0], "center": [0, 0, LIFT], "degrees": raised},
                "components": [f"{cosine}*{along} - {advance}", 0, f"{sine}*{along}"],
            }
        ],
        "bonds": [
            {"name": "glue", "selector": "glued", "to": to, "toughness": TOUGHNESS, "strength": strength}
        ],
        "contact": {"colliders": [FLOOR] if to == "floor" else []},
        "body_force": [0, 0, 0],
        "solver": {"dt": dt, "integrator": "euler"},
        "simulation": {"steps": round(3 / dt)},
    }


def t_peel(**sizes):
    """Two tapes that are glued to each other, and pulled apart."""
    scene = peel(90, to="other", **sizes)
    scene["bodies"].append(
        scene["bodies"][0] | {"name": "other", "translate": [scene["bodies"][0]["translate"][0], 0, 0]}
    )
    scene["selectors"]["other_grip"] = scene["selectors"]["grip"] | {"body": "other"}
    upper = scene["dirichlet"][0]
    x, _, z = upper["components"]
    turn = upper["rotate"] | {"axis": [0, 1, 0], "center": [0, 0, 0]}
    scene["dirichlet"].append({"selector": "other_grip", "rotate": turn, "components": [x, 0, f"-({z})"]})
    return scene


def trousers(edge=1e-3, strength=1e7, leg=0.015, seam=0.02, width=0.004, torn=0.016, toughness=2e4):
    """A strip with a seam down its middle. Where x < 0 that is a slit, which parts two legs.

    They are bent apart in the first second, and pulled apart in the next two.
    """
    cells, dt = (round((leg + seam) / edge), 2 * round(width / edge)), 0.618 * edge / (torn / 2)
    pull, turn = f"{torn / 2}*max(0, t - 1)", "90*sin(pi/2*min(t, 1))**2"
    film = sheet("film", (leg + seam, 2 * width), cells, (-leg, -width, 0), young=8e8, thickness=50e-6)
    lines = {"slit": box("film", (-9, 0, -9), (0, 0, 9)), "line": box("film", (0, 0, -9), (9, 0, 9))}
    ends = {"up": box("film", (-9, edge, -9), (-leg, 9, 9)), "down": box("film", high=(-leg, -edge, 9))}
    return {
        "bodies": [film],
        "selectors": lines | ends,
        "dirichlet": [
            {
                "selector": name,
                "rotate": {"axis": [0, side, 0], "degrees": turn},
                "components": [pull, 0, f"{side}*{pull}"],
            }
            for name, side in [("up", 1), ("down", -1)]
        ],
        "bonds": [
            {"selector": "slit", "seam": True, "toughness": 0},
            {"name": "seam", "selector": "line", "seam": True, "toughness": toughness, "strength": strength},
        ],
        "body_force": [0, 0, 0],
        "solver": {"dt": dt, "integrator": "euler"},
        "simulation": {"steps": round(3 / dt)},
    }


def glued(scene, selector, to, toughness=TOUGHNESS, strength=1e5):
    bond = {"name": "glue", "selector": "glued", "to": to, "toughness": toughness, "strength": strength}
    return scene | {"selectors": scene.get("selectors", {}) | {"glued": selector}, "bonds": [bond]}


def label(lift=LIFT, collider=FLOOR, **scene):
    """A square of film that is glued all over."""
    film = sheet("label", (SIDE, SIDE), (4, 4), (-SIDE / 2, -SIDE / 2, lift))
    return glued(scene_of([film], [collider], **scene), {"body": "label"}, collider["name"]) | WEIGHTLESS


def seamed(scene, line, toughness=2e4, strength=2e7):
    bond = {"name": "seam", "selector": "line", "seam": True, "toughness": toughness, "strength": strength}
    return scene | {"selectors": scene.get("selectors", {}) | {"line": line}, "bonds": [bond]}


def strip(cells=(8, 8), components=(0, 0, 0), steps=1):
    """Held at x = 0 and at x = 2 SIDE."""
    scene = scene_of([sheet("film", (2 * SIDE, SIDE), cells, poisson=0)], [], dt=1 / steps, steps=steps)
    scene = held(scene, "clamp", box("film", high=(0, 9, 9))) | WEIGHTLESS
    return held(scene, "grip", box("film", low=(2 * SIDE, -9, -9)), components=list(components))


ACROSS = box("film", (SIDE, -9, -9), (SIDE, 9, 9))
