"""MuJoCo's intersection-free contact on a drape or on the cubes of contact_cases.py, on one thread."""

import time
import warnings
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from film_cases import sheet
from harness import Scene
from validation_cases import grid

SKIN = 2.5e-4  # the cloth's half thickness, and the radius that MuJoCo gives the cubes' surfaces


def add(parent: Element, tag: str, **values: object) -> Element:
    texts = {key: " ".join(map(str, np.ravel(np.array(value)))) for key, value in values.items()}
    return SubElement(parent, tag, texts)


def add_cloth(holder: Element, name: str, body: Scene) -> Element:
    """Its shells have no rigidity of their own, so the plate is as thick as gives ours."""
    material, shape = body["material"], body["mesh"]["sheet"]
    points, triangles = sheet(shape["size"], shape["cells"])
    poisson, tension = material["poisson"], material["young"] * material["thickness"]
    thickness = np.sqrt(12 * (1 - poisson**2) * material["bending"] / tension)
    mass = material["density"] * material["thickness"] * np.prod(shape["size"])
    flex = add(holder, "flexcomp", name=name, dim=2, point=points, element=triangles, mass=mass)
    retardation = material["damping"] * 2 * (1 + poisson) / material["young"]
    law = {"young": tension / thickness, "poisson": poisson, "thickness": thickness, "damping": retardation}
    add(flex, "elasticity", elastic2d="both", **law)
    return flex


def add_cube(holder: Element, name: str, body: Scene) -> Element:
    """Its IPC takes no plain tets, so trilinear cells on the same vertices bear the load."""
    material, shape = body["material"], body["mesh"]["box"]
    points, tets = grid(shape["cells"])
    lattice = {"dof": "trilinear", "cellcount": shape["cells"], "point": points * shape["size"]}
    mass = material["density"] * np.prod(shape["size"])
    flex = add(holder, "flexcomp", name=name, dim=3, element=tets, mass=mass, **lattice)
    add(flex, "elasticity", young=material["young"], poisson=material["poisson"])
    return flex


def document(scene: Scene) -> str:
    root, friction = Element("mujoco"), scene["contact"]["friction_mu"]
    has_cloth = scene["bodies"][0].get("kind") == "film"
    solver = {"solver": "CG", "iterations": 400, "tolerance": 1e-6} if has_cloth else {}  # its fastest
    add(root, "size", memory="2G")
    add(root, "option", timestep=scene["solver"]["dt"], integrator="discrete", **solver)
    world = add(root, "worldbody")
    for collider in scene["contact"]["colliders"]:
        if collider["kind"] == "sphere":
            add(world, "geom", size=collider["radius"], pos=collider["center"], friction=friction)
            continue
        normal = np.array(collider.get("normal", [0, 0, 1]))
        place = collider.get("offset", 0) * normal
        add(world, "geom", type="plane", size=[1, 1, 1], zaxis=normal, pos=place, friction=friction)
    for index, body in enumerate(scene["bodies"]):
        turn = body.get("rotate", {"axis": [0, 0, 1], "degrees": 0})
        pose = {"pos": body["translate"], "axisangle": [*turn["axis"], turn["degrees"]]}
        holder = add(world, "body", name=f"holder{index}", **pose)
        flex = (add_cloth if has_cloth else add_cube)(holder, f"flex{index}", body)
        flex.attrib |= {"type": "direct", "radius": str(SKIN)}
        add(flex, "contact", ipc="true", friction=friction, selfcollide="auto" if has_cloth else "none")
    return tostring(root, "unicode")


def mean_seconds(scene: Scene) -> float:
    """Of `mj_step`. It reports no residual, so only a step that has diverged is an error."""
    import mujoco

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # it takes an elastic solid for one without forces
        model = mujoco.MjSpec.from_string(document(scene)).compile()
    state, steps = mujoco.MjData(model), scene["simulation"]["steps"]
    began = time.perf_counter()
    mujoco.mj_step(model, state, steps)
    seconds = time.perf_counter() - began
    if state.warning[mujoco.mjtWarning.mjWARN_BADQACC].number > 0:
        raise RuntimeError("MuJoCo's run has diverged")
    return float(seconds / steps)
