"""What the tests of rigid bodies and grippers share."""

import numpy as np
from contact_scenes import SIDE, block, held, scene_of, whole

from validation_cases import DENSITY, GRAVITY

PAD = np.array([0.01, 0.06, 0.06])
CUBE = 0.04


def brick(name="brick", at=(0, 0, 0), size=(SIDE,) * 3, **keys):
    mass = {} if "mass" in keys else {"material": {"density": DENSITY}}
    shape = {"mesh": {"box": {"size": list(size)}}, "translate": list(at)}
    return {"name": name, "kind": "rigid", **shape, **mass, **keys}


def pinned(scene, body, *points, **fixture):
    return held(scene, "pivot", {"body": body, "points": [list(point) for point in points]}, **fixture)


def on_slide(scene, body, components=(None, 0, 0)):
    return held(scene, body + "_rail", whole(body), components=list(components))


def gripper(weight, force=1, gap=2e-4, lift=0, steps=100, **cube):
    """Two geared rigid pads close along x on a soft cube about the origin. Its weight comes later."""
    corner = -PAD / 2 - [CUBE / 2 + gap + PAD[0] / 2, 0, 0]
    pads = [
        brick("left", corner.tolist(), PAD.tolist()),
        brick("right", [CUBE / 2 + gap, *corner[1:].tolist()], PAD.tolist()),
    ]
    held_cube = block(at=[-CUBE / 2] * 3, size=[CUBE] * 3, cells=(2, 2, 2), **cube)
    scene = scene_of([held_cube, *pads], [], steps=steps, friction_mu=0.5) | {"body_force": [0, 0, 0]}
    for pad in ("left", "right"):
        scene = on_slide(scene, pad, (None, 0, lift))
    drive = {"body": "left", "mirror": "right", "direction": [1, 0, 0], "distance": "0.01*t"}
    return scene | {
        "drives": [drive | {"name": "grip", "max_force": force}],
        "loads": [{"body": "cube", "force": [0, 0, f"-{weight}*min(1, max(0, 5*(t - 0.2)))"]}],
        "sensors": [{"name": "wrist", "sum": ["left", "right"], "at": [0, 0, 0.1]}],
    }


def period_of(times, swing):
    """From the upward crossings of zero."""
    rising = np.flatnonzero((swing[:-1] < 0) & (swing[1:] >= 0))
    crossings = times[rising] - swing[rising] * np.diff(times)[rising] / np.diff(swing)[rising]
    return np.diff(crossings).mean()


def weight_of(size):
    return DENSITY * np.prod(size) * GRAVITY


def distortion(points):
    """The most that any distance between a body's points changes over the frames, over the largest."""
    distances = np.linalg.norm(points[:, :, None] - points[:, None], axis=-1)
    return np.ptp(distances, axis=0).max() / distances.max()
