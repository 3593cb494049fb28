"""Small URDF and MJCF files, and MuJoCo's runs of robots."""

from xml.etree import ElementTree

import numpy as np

import lissom

CUBE = np.array([[x, y, z] for x in (0, 1) for y in (0, 1) for z in (0, 1)], dtype=float)
QUADS = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
FACES = np.array([face for a, b, c, d in QUADS for face in ([a, b, c], [a, c, d])])


def words(values):
    return " ".join(map(str, np.ravel(values)))


def obj_of(points, faces=FACES):
    return "".join(f"v {words(p)}\n" for p in points) + "".join(f"f {words(f + 1)}\n" for f in faces)


def collision(shape='<box size="0.2 0.02 0.02"/>', xyz="0.1 0 0", rpy="0 0 0"):
    return f'<collision><origin xyz="{xyz}" rpy="{rpy}"/><geometry>{shape}</geometry></collision>'


def inertial(mass=0.5, xyz="0.1 0 0", rpy="0 0 0", moments=(4e-5, 1.7e-3, 1.7e-3)):
    x, y, z = moments
    return (
        f'<inertial><origin xyz="{xyz}" rpy="{rpy}"/><mass value="{mass}"/>'
        f'<inertia ixx="{x}" iyy="{y}" izz="{z}" ixy="0" ixz="0" iyz="0"/></inertial>'
    )


def link(name, within=None):
    return f'<link name="{name}">{inertial() + collision() if within is None else within}</link>\n'


def joint(name, parent, child, kind="revolute", xyz="0.25 0 0", rpy="0 0 0", axis="0 1 0", **keys):
    low, high = keys.get("limits", (-2, 2))
    limit = (
        f'lower="{low}" upper="{high}" effort="{keys.get("effort", 50)}" velocity="{keys.get("speed", 20)}"'
    )
    return (
        f'<joint name="{name}" type="{kind}"><parent link="{parent}"/><child link="{child}"/>'
        f'<origin xyz="{xyz}" rpy="{rpy}"/><axis xyz="{axis}"/>'
        f"{'' if kind == 'fixed' else f'<limit {limit}/>'}{keys.get('more', '')}</joint>\n"
    )


def urdf(*elements):
    return f'<?xml version="1.0"?>\n<robot name="made_up">\n{"".join(elements)}</robot>\n'


def arm(first="shoulder", second="elbow", **keys):
    """`keys` are those of the second joint."""
    links = map(link, ("base", "upper", "lower"))
    return urdf(*links, joint(first, "base", "upper"), joint(second, "upper", "lower", **keys))


def mjcf(bodies, more=""):
    return f'<mujoco><compiler angle="radian"/><worldbody>{bodies}</worldbody>{more}</mujoco>'


def scene_with(path, steps=20, dt=0.01, scene=None, **keys):
    """The robot is named `r`."""
    robots = [{"name": "r", "path": path} | keys]
    return lissom.load(
        {"robots": robots, "solver": {"dt": dt}, "simulation": {"steps": steps}} | (scene or {})
    )


def points_of(scene, name):
    return scene.rest_positions[scene.bodies[f"r/{name}"].vertices]


def excluded(scene):
    return {frozenset(name.removeprefix("r/") for name in pair) for pair in scene["contact.exclude"]}


def mujoco_model(path):
    """Without contact, and with equalities and limits as stiff as its short step allows.

    A URDF loses its shapes, and its mimic joints become equalities.
    """
    import mujoco

    root, mimics = ElementTree.parse(path).getroot(), []
    if root.tag == "robot":
        for element in root:
            if (mimic := element.find("mimic")) is not None:
                mimics.append((element.get("name"), mimic.attrib))
            for child in [*element]:
                if child.tag in ("visual", "collision", "mimic"):
                    element.remove(child)
        spec = mujoco.MjSpec.from_string(ElementTree.tostring(root, encoding="unicode"))
    else:
        spec = mujoco.MjSpec.from_file(str(path))
    for name, mimic in mimics:
        spec.joint(name).limited = mujoco.mjtLimited.mjLIMITED_FALSE
        tie = spec.add_equality(type=mujoco.mjtEq.mjEQ_JOINT, name1=name, name2=mimic["joint"])
        tie.data[:5] = [float(mimic.get("offset", 0)), float(mimic.get("multiplier", 1)), 0, 0, 0]
    model = spec.compile()
    model.opt.timestep, model.opt.integrator = 2e-5, mujoco.mjtIntegrator.mjINT_EULER
    model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_CONTACT)
    for reference in (model.eq_solref, model.jnt_solref, model.dof_solref, model.tendon_solref_lim):
        reference[:] = 2e-4, 1
    for impedance in (model.eq_solimp, model.jnt_solimp, model.dof_solimp, model.tendon_solimp_lim):
        impedance[:, :2] = 0.9999
    return model


def mujoco_positions(model, times, drive=None):
    """Of each hinge and slide, by name. `drive(data)` is called before each step."""
    import mujoco

    data, rows = mujoco.MjData(model), []
    for time in times:
        while data.time < time - model.opt.timestep / 2:
            if drive:
                drive(data)
            mujoco.mj_step(model, data)
        rows.append(data.qpos[model.jnt_qposadr])
    columns = zip(map(model.joint, range(model.njnt)), np.transpose(rows), strict=True)
    return {one.name: column for one, column in columns if one.type[0] >= int(mujoco.mjtJoint.mjJNT_SLIDE)}


def deviation(result, expected):
    """The largest, as a share of the joint's own travel, or of a tenth of the longest if that is more."""
    longest = max(np.ptp(values) for values in expected.values())
    return max(
        np.abs(result[f"joint_position/r/{name}"] - values).max() / max(np.ptp(values), longest / 10)
        for name, values in expected.items()
    )


def opening(result):
    """The most that a hinge or a ball has opened, as a share of the size of its child."""
    from scipy.spatial.transform import Rotation

    scene = result.scene

    def path_of(at, name):
        turns = Rotation.from_quat(np.roll(result[f"orientation/{name}"], -1, axis=1))
        return result[f"position/{name}"] + turns.apply(at - scene[f"bodies.{name}.center_of_mass"])

    return max(
        np.linalg.norm(path_of(one["at"], one["child"]) - path_of(one["at"], one["parent"]), axis=1).max()
        / np.linalg.norm(np.ptp(scene.rest_positions[scene.bodies[one["child"]].vertices], axis=0))
        for one in scene["joints"]
        if one["kind"] in ("hinge", "ball")
    )
