"""MJCF, through MuJoCo's own compiler. src/lissom/io/robot/mjcf.cpp reads what `describe` gives.

All places and directions are in the world's frame, with each joint at its `ref`.
"""

import json
import os
import sys
import threading
from collections import defaultdict
from typing import Any, TypeAlias

import numpy as np

Entry: TypeAlias = dict[str, Any]

SHAPES = ("sphere", "capsule", "ellipsoid", "cylinder", "box", "mesh")
# Arrays with a row for each joint, tendon and so on, which change its law unless they are zero. Older
# releases of MuJoCo lack some.
UNREAD_LAWS = {
    "gravity compensation": ("body_gravcomp",),
    "nonlinear springs and dampers": (
        "jnt_stiffnesspoly",
        "dof_dampingpoly",
        "tendon_stiffnesspoly",
        "tendon_dampingpoly",
        "actuator_dampingpoly",
    ),
    "actuators' delays, damping and armature": ("actuator_delay", "actuator_damping", "actuator_armature"),
    "margins of contact and of limits": ("geom_margin", "jnt_margin", "tendon_margin"),
    "adhesion and surface velocities": ("geom_adhesion", "geom_surfacevel"),
}
UNREAD_COUNTS = {"sensor": "nsensor", "key": "nkey", "pair": "npair", "flex": "nflex", "plugin": "nplugin"}

_HANDLER_LOCK = threading.Lock()  # a process has one handler of MuJoCo's warnings


def describe(file: str | bytes) -> str:
    """The robot as JSON, or else an `error`."""
    try:
        import mujoco
    except ModuleNotFoundError as error:
        return json.dumps({"error": f"MJCF needs {error.name}; install the package's extra, lissom[mjcf]"})
    warnings: list[str] = []
    with _HANDLER_LOCK:
        previous = mujoco.get_mju_user_warning()
        mujoco.set_mju_user_warning(warnings.append)  # or it prints them, and writes a log
        try:
            robot = _Reader(mujoco, mujoco.MjModel.from_xml_path(os.fsdecode(file))).read()
        except (ValueError, mujoco.FatalError) as error:
            return json.dumps({"error": "MuJoCo says: " + " ".join(str(error).split())})
        finally:
            mujoco.set_mju_user_warning(previous)
    robot["notes"] += [f"MuJoCo says: {' '.join(warning.split())}" for warning in warnings]
    return json.dumps(robot, default=lambda array: array.tolist())


def _word(enumeration: Any, value: int) -> str:
    """As MJCF spells it: mjGEOM_BOX is box."""
    return str(enumeration(int(value)).name).partition("_")[2].lower()


def _free_name(name: str, entries: list[Entry]) -> str:
    taken = {entry["name"] for entry in entries}
    while name in taken:
        name += "_"
    return name


class _Reader:
    def __init__(self, mujoco: Any, model: Any) -> None:
        self.mujoco, self.model, self.data = mujoco, model, mujoco.MjData(model)
        model.opt.disableflags = int(mujoco.mjtDisableBit.mjDSBL_CONTACT)
        mujoco.mj_fwdPosition(model, self.data)
        self.links: list[Entry] = []
        self.joints: list[Entry] = []
        # From MuJoCo's numbers to ours.
        self.link_of: dict[int, int] = {}
        self.joint_of: dict[int, int] = {}
        self.coupling_of: dict[int, int] = {}
        self.passed: defaultdict[str, list[str]] = defaultdict(list)
        self.notes: list[str] = []

    def read(self) -> Entry:
        model = self.model
        for body in range(model.nbody):
            self._add_body(body)
        for tendon in range(model.ntendon):
            self._add_tendon(tendon)
        for equality in range(model.neq):
            self._add_equality(equality)
        actuators = [found for i in range(len(model.actuator_trntype)) if (found := self._actuator(i))]
        self._set_efforts(actuators)
        return {
            "links": self.links,
            "joints": self.joints,
            "actuators": actuators,
            "excluded": [
                [self.link_of[pair >> 16], self.link_of[pair & 0xFFFF]]
                for pair in model.exclude_signature.tolist()
            ],
            "notes": self._all_notes(),
        }

    def _name(self, kind: str, index: int) -> str:
        number = getattr(self.mujoco.mjtObj, f"mjOBJ_{kind.upper()}")
        return str(self.mujoco.mj_id2name(self.model, number, index) or f"{kind}_{index}")

    def _add_joint(self, name: str, kind: str, **keys: Any) -> int:
        self.joints.append({"name": _free_name(name, self.joints), "kind": kind, **keys})
        return len(self.joints) - 1

    def _add_body(self, body: int) -> None:
        """With several joints it hangs on a chain of links that are nothing else."""
        model, data, name = self.model, self.data, self._name("body", body)
        parent = self.link_of.get(int(model.body_parentid[body]), 0)
        joints = range(model.body_jntadr[body], model.body_jntadr[body] + model.body_jntnum[body])
        for joint in joints:
            self._add_moving_joint(joint, parent, child := len(self.links))
            if joint != joints[-1]:
                self.links.append({"name": f"{name}_{self._name('joint', joint)}", "shapes": []})
            parent = child
        if body > 0 and not joints:
            self._add_joint(f"{name}_weld", "weld", parent=parent, child=len(self.links), at=data.xpos[body])
        axes = data.ximat[body].reshape(3, 3)
        geoms = range(model.body_geomadr[body], model.body_geomadr[body] + model.body_geomnum[body])
        self.link_of[body] = len(self.links)
        self.links.append(
            {
                "name": name,
                "mass": model.body_mass[body],
                "axes": data.xmat[body].reshape(3, 3).T,
                "center": data.xipos[body],
                "inertia": axes * model.body_inertia[body] @ axes.T,
                "shapes": [shape for geom in geoms if (shape := self._shape(geom))],
            }
        )

    def _add_moving_joint(self, joint: int, parent: int, child: int) -> None:
        model, name = self.model, self._name("joint", joint)
        kind = _word(self.mujoco.mjtJoint, model.jnt_type[joint])
        dof, coordinate = model.jnt_dofadr[joint], model.jnt_qposadr[joint]
        laws = {
            "stiffness": model.jnt_stiffness[joint],
            "damping": model.dof_damping[dof],
            "friction": model.dof_frictionloss[dof],
            "armature": model.dof_armature[dof],
        }
        if kind in ("ball", "free"):
            if any(laws.values()) or model.jnt_limited[joint]:
                self.passed["the limits, springs, damping and armature of ball and free joints"].append(name)
            laws = {}
        else:
            laws |= {
                "axis": self.data.xaxis[joint],
                "position": model.qpos0[coordinate],
                "rest": model.qpos_spring[coordinate],
                "range": model.jnt_range[joint] if model.jnt_limited[joint] else None,
            }
            if model.jnt_actfrclimited[joint]:
                laws["effort"] = np.abs(model.jnt_actfrcrange[joint]).max()
            self.joint_of[joint] = len(self.joints)
        self._add_joint(name, kind, parent=parent, child=child, at=self.data.xanchor[joint], **laws)

    def _shape(self, geom: int) -> Entry | None:
        model, name = self.model, self._name("geom", geom)
        kind = _word(self.mujoco.mjtGeom, model.geom_type[geom])
        if not (model.geom_contype[geom] or model.geom_conaffinity[geom]):
            return None
        if kind not in SHAPES:
            self.passed[f"geoms of type {kind}, for which the scene has colliders"].append(name)
            return None
        shape = {
            "kind": kind,
            "size": model.geom_size[geom],
            "at": self.data.geom_xpos[geom],
            "axes": self.data.geom_xmat[geom].reshape(3, 3).T,
            "type": int(model.geom_contype[geom]) & 0xFFFFFFFF,
            "affinity": int(model.geom_conaffinity[geom]) & 0xFFFFFFFF,
        }
        return shape | self._hull(int(model.geom_dataid[geom])) if kind == "mesh" else shape

    def _hull(self, mesh: int) -> Entry:
        """A mesh's graph has two counts, two numbers a vertex, the lists of neighbours, and the faces."""
        model = self.model
        if model.mesh_graphadr[mesh] < 0:
            faces = model.mesh_face[model.mesh_faceadr[mesh] :][: model.mesh_facenum[mesh]]
        else:
            graph = model.mesh_graph[model.mesh_graphadr[mesh] :]
            faces = graph[2 + 3 * graph[0] + 3 * graph[1] :][: 3 * graph[1]]
        used, corners = np.unique(faces, return_inverse=True)
        vertices = model.mesh_vert[model.mesh_vertadr[mesh] + used]
        return {"vertices": vertices, "triangles": corners.reshape(-1, 3)}

    def _add_tendon(self, tendon: int) -> None:
        model, name = self.model, self._name("tendon", tendon)
        wraps = range(model.tendon_adr[tendon], model.tendon_adr[tendon] + model.tendon_num[tendon])
        if _word(self.mujoco.mjtWrap, model.wrap_type[wraps[0]]) != "joint":
            self.passed["spatial tendons"].append(name)
            return
        slack = model.tendon_lengthspring[tendon]
        if slack[0] != slack[1] and model.tendon_stiffness[tendon]:
            self.passed["the dead bands of springs"].append(name)
        self.coupling_of[tendon] = self._add_joint(
            name,
            "coupling",
            of=[[self.joint_of[model.wrap_objid[wrap]], model.wrap_prm[wrap], 0] for wrap in wraps],
            position=self.data.ten_length[tendon],
            range=model.tendon_range[tendon] if model.tendon_limited[tendon] else None,
            stiffness=model.tendon_stiffness[tendon],
            rest=slack.mean(),
            damping=model.tendon_damping[tendon],
            friction=model.tendon_frictionloss[tendon],
            armature=model.tendon_armature[tendon],
            effort=np.abs(model.tendon_actfrcrange[tendon]).max() or None,
        )

    def _add_equality(self, equality: int) -> None:
        model, name = self.model, self._name("equality", equality)
        kind = _word(self.mujoco.mjtEq, model.eq_type[equality])
        ends = int(model.eq_obj1id[equality]), int(model.eq_obj2id[equality])
        if not model.eq_active0[equality]:
            self.passed["equalities that are not active"].append(name)
        elif kind in ("connect", "weld"):
            self._close_loop(equality, name, kind, ends)
        elif kind not in ("joint", "tendon") or not self._gear(
            name, ends, self.joint_of if kind == "joint" else self.coupling_of, model.eq_data[equality]
        ):
            self.passed[
                "equalities that are no connect, weld or linear tie of joints or fixed tendons"
            ].append(name)

    def _close_loop(self, equality: int, name: str, kind: str, ends: tuple[int, int]) -> None:
        model, data = self.model, self.data
        if _word(self.mujoco.mjtObj, model.eq_objtype[equality]) == "site":
            bodies, at = model.site_bodyid[list(ends)].tolist(), data.site_xpos[ends[0]]
        else:
            bodies, holder = list(ends), ends[kind == "weld"]  # a weld's anchor is on its second body
            at = data.xpos[holder] + data.xmat[holder].reshape(3, 3) @ model.eq_data[equality, :3]
        rows = (data.efc_type == int(self.mujoco.mjtConstraint.mjCNSTR_EQUALITY)) & (data.efc_id == equality)
        if (gap := np.linalg.norm(data.efc_pos[rows])) > 1e-4 * model.stat.extent:
            self.notes.append(f"equality '{name}' is off by {gap:.3g} at the start; it holds its bodies so")
        child, parent = (self.link_of[body] for body in bodies)
        kind = "ball" if kind == "connect" else kind
        self._add_joint(name, kind, parent=parent, child=child, at=at, closes_loop=True)

    def _gear(self, name: str, ends: tuple[int, int], numbers: dict[int, int], polynomial: Any) -> bool:
        """y - y0 = a0 + a1 (x - x0). Where y cannot simply follow x, y - a1 x is held between two stops."""
        if ends[0] not in numbers or ends[1] not in (*numbers, -1) or polynomial[2:5].any():
            return False
        y = self.joints[numbers[ends[0]]]
        ratio = polynomial[1] if ends[1] >= 0 else 0
        x = self.joints[numbers[ends[1]]] if ratio else y
        offset = y["position"] + polynomial[0] - ratio * x["position"]
        if ratio and numbers is self.joint_of and "follows" not in y:
            y["follows"] = [numbers[ends[1]], ratio, offset]
            return True
        shares = [
            [joint, factor * share, 0]
            for end, factor in zip(ends, (1, -ratio), strict=True)
            if factor
            for joint, share, _ in self.joints[numbers[end]].get("of", [[numbers[end], 1, 0]])
        ]
        self._add_joint(name, "coupling", of=shares, range=[offset, offset])
        return True

    def _actuator(self, actuator: int) -> Entry | None:
        model, mujoco, name = self.model, self.mujoco, self._name("actuator", actuator)
        numbers = {"joint": self.joint_of, "jointinparent": self.joint_of, "tendon": self.coupling_of}
        target = int(model.actuator_trnid[actuator, 0])
        joint = numbers.get(_word(mujoco.mjtTrn, model.actuator_trntype[actuator]), {}).get(target)
        bias_kind = _word(mujoco.mjtBias, model.actuator_biastype[actuator])
        dynamics = _word(mujoco.mjtDyn, model.actuator_dyntype[actuator])
        gain = model.actuator_gainprm[actuator, 0]
        bias = model.actuator_biasprm[actuator, :3] * (bias_kind == "affine")
        # In later releases an actuator may have several controls and outputs.
        control, output = (
            getattr(model, f"actuator_{kind}adr", range(model.nu))[actuator] for kind in ("ctrl", "out")
        )
        is_affine = (
            _word(mujoco.mjtGain, model.actuator_gaintype[actuator]) == "fixed"
            and bias_kind in ("none", "affine")
            and dynamics in ("none", "filter", "filterexact")
        )
        if joint is None or not is_affine or not gain * model.actuator_gear[output, 0] or bias[1:].max() > 0:
            self.passed["actuators that are no motor or servo of a hinge, slide or fixed tendon"].append(name)
            return None
        if dynamics != "none":
            self.passed["the filters of actuators"].append(name)
        low, high = model.actuator_forcerange[output]
        controls = model.actuator_ctrlrange[control] if model.actuator_ctrllimited[control] else None
        if is_limited := model.actuator_forcelimited[output]:
            if not bias[1:].any():  # a motor's limit is one on its control
                limits = np.sort((np.array([low, high]) - bias[0]) / gain)
                controls = limits if controls is None else np.clip(controls, *limits)
            elif low != -high:
                self.passed["the lesser side of a forcerange"].append(name)
        return {
            "name": name,
            "joint": joint,
            "gear": model.actuator_gear[output, 0],
            "gain": gain,
            "bias": bias,
            "controls": controls,
            "most_force": max(-low, high) if is_limited else None,
        }

    def _set_efforts(self, actuators: list[Entry]) -> None:
        """A joint that is driven by its own name may exert what all the actuators that move it can."""
        sums: defaultdict[int, float] = defaultdict(float)
        for actuator in actuators:
            most = actuator["most_force"] or np.inf
            if actuator["controls"] is not None and not actuator["bias"].any():
                most = np.abs(actuator["gain"] * actuator["controls"]).max()
            joint = actuator["joint"]
            for index, ratio, _ in [[joint, 1, 0], *self.joints[joint].get("of", ())]:
                sums[index] += most * abs(actuator["gear"] * ratio) if ratio else 0
        own = sums.copy()
        for index, joint in enumerate(self.joints):
            if "follows" in joint:
                leader, ratio, _ = joint["follows"]
                sums[leader] += own[index] * abs(ratio)
                sums[index] += own[leader] / abs(ratio)
        for index, most in sums.items():
            if 0 < most < (self.joints[index].get("effort") or np.inf):
                self.joints[index]["effort"] = most

    def _all_notes(self) -> list[str]:
        model = self.model
        touches = (model.geom_contype | model.geom_conaffinity) != 0
        others = ["<option>, solref and solimp"]
        if not touches.all():
            others.append(f"{np.count_nonzero(~touches)} geoms that touch nothing")
        if touches.any():
            values = ", ".join(f"{value:g}" for value in np.unique(model.geom_friction[touches, 0]))
            others.append(f"the geoms' friction ({values}), for which there is 'friction_mu'")
        others += [f"{n} <{tag}>" for tag, count in UNREAD_COUNTS.items() if (n := getattr(model, count))]
        others += [
            law for law, keys in UNREAD_LAWS.items() if any(np.any(getattr(model, k, 0)) for k in keys)
        ]
        named = [f"passed over {what}: {', '.join(names)}" for what, names in self.passed.items()]
        return [*self.notes, *named, "passed over: " + "; ".join(others)]


if __name__ == "__main__":
    print(describe(sys.argv[1]))
