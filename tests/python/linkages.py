"""Chains of bars, as scenes and as MuJoCo's models of the same."""

import numpy as np

import lissom

G = 9.81


def bar(name, start, length=0.3, mass=0.5, width=0.02, **keys):
    """Along x from a point on its centre line."""
    corner = np.subtract(start, [0, width / 2, width / 2])
    mesh = {"box": {"size": [length, width, width]}}
    return {"name": name, "kind": "rigid", "mesh": mesh, "translate": corner, "mass": mass} | keys


def joint(name, child, at, axis=(0, 1, 0), kind="hinge", **keys):
    entry = {"name": name, "kind": kind, "child": child, "at": list(at)} | keys
    return entry | {"axis": list(axis)} if kind in ("hinge", "slide") else entry


def scene_of(bodies, joints, steps=100, dt=0.01, **keys):
    solver = {"dt": dt} | keys.pop("solver", {})
    simulation = {"steps": steps} | keys.pop("simulation", {})
    return lissom.load(
        {"bodies": bodies, "joints": joints, "solver": solver, "simulation": simulation} | keys
    )


def numbers(values):
    return " ".join(map(str, np.ravel(values)))


def mjcf_of(bodies, joints, more=""):
    """Every body's frame is the world's at rest. A second joint on a child closes a loop, at its point."""
    first = {one["child"]: one for one in reversed(joints) if "child" in one}

    def written(body):
        own, half = first[body["name"]], np.divide(body["mesh"]["box"]["size"], 2)
        laws = {"stiffness": "stiffness", "rest": "springref", "damping": "damping", "armature": "armature"}
        keys = "".join(f' {theirs}="{own[ours]}"' for ours, theirs in laws.items() if ours in own)
        return (
            f'<body name="{body["name"]}"><joint name="{own["name"]}" type="{own["kind"]}" '
            f'pos="{numbers(own["at"])}" axis="{numbers(own.get("axis", [0, 0, 1]))}"{keys}/>'
            f'<geom type="box" size="{numbers(half)}" pos="{numbers(body["translate"] + half)}" '
            f'mass="{body["mass"]}" contype="0"/>{children_of(body["name"])}</body>'
        )

    def children_of(name):
        return "".join(written(body) for body in bodies if first[body["name"]].get("parent") == name)

    loops = "".join(
        f'<connect body1="{one["child"]}" body2="{one.get("parent", "world")}" '
        f'anchor="{numbers(one["at"])}"/>'
        for one in joints
        if "child" in one and one is not first[one["child"]]
    )
    return (
        '<mujoco><compiler angle="radian"/><option timestep="5e-5" integrator="RK4"/>'
        '<default><equality solref="2e-4 1" solimp="0.9999 0.9999 1e-3"/></default>'
        f"<worldbody>{children_of(None)}</worldbody><equality>{loops}</equality>{more}</mujoco>"
    )


def mujoco_run(xml, times, controls=None):
    """Each joint's coordinates and each body's centre at those times, by name."""
    import mujoco

    model = mujoco.MjModel.from_xml_string(xml)
    data = mujoco.MjData(model)
    rows = {}
    for time in times:
        while data.time < time - model.opt.timestep / 2:
            if controls:
                data.ctrl = controls(data.time + model.opt.timestep / 2)
            mujoco.mj_step(model, data)
        mujoco.mj_kinematics(model, data)
        for i in range(model.njnt):
            rows.setdefault(model.joint(i).name, []).append(data.joint(i).qpos[0])
        for i in range(1, model.nbody):
            rows.setdefault(model.body(i).name, []).append(data.xipos[i].copy())
    return {name: np.array(values) for name, values in rows.items()}


def opening(result, entry):
    """The farthest that a joint's point on its child has been from that on its parent.

    The bodies are taken as exactly rigid, so their own strain counts too.
    """
    from scipy.spatial.transform import Rotation

    scene = result.scene

    def path_on(name):
        if name is None:
            return np.array(entry["at"])
        centre = scene.rest_positions[scene.bodies[name].vertices].mean(0)
        turns = Rotation.from_quat(np.roll(result[f"orientation/{name}"], -1, axis=1))
        return result[f"position/{name}"] + turns.apply(entry["at"] - centre)

    return np.linalg.norm(path_on(entry["child"]) - path_on(entry.get("parent")), axis=1).max()
