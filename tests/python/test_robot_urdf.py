"""What is made of a URDF."""

import base64
import json
import re
import subprocess

import numpy as np
import pytest
from robot_files import (
    CUBE,
    FACES,
    arm,
    collision,
    deviation,
    excluded,
    inertial,
    joint,
    link,
    mujoco_model,
    mujoco_positions,
    obj_of,
    points_of,
    scene_with,
    urdf,
    words,
)

import lissom

BRICK = CUBE * [0.1, 0.2, 0.3]


@pytest.fixture
def load(tmp_path):
    def loaded(text, file="robot.urdf", **keys):
        path = tmp_path / file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return scene_with(path, **keys)

    return loaded


def notes_of(scene):
    return "\n".join(scene.notes)


def with_mesh(address, scale="1 1 1"):
    return urdf(link("a", inertial() + collision(f'<mesh filename="{address}" scale="{scale}"/>', "0 0 0")))


def bounds_of(scene, name="a"):
    return np.array([points_of(scene, name).min(0), points_of(scene, name).max(0)])


def volume_of(scene):
    return np.linalg.det(scene.rest_positions[scene.faces]).sum() / 6


@pytest.mark.parametrize(
    ("shape", "size", "volume"),
    [
        ('<box size="0.1 0.2 0.3"/>', [0.1, 0.3, 0.2], 0.006),
        ('<cylinder radius="0.1" length="0.5"/>', [0.2, 0.5, 0.2], np.pi * 0.005),
        ('<sphere radius="0.1"/>', [0.2, 0.2, 0.2], np.pi * 0.004 / 3),
    ],
)
def test_a_primitive_lies_in_its_origin(load, shape, size, volume):
    scene = load(urdf(link("a", collision(shape, "1 2 3", f"{np.pi / 2} 0 0"))))
    assert bounds_of(scene) == pytest.approx(np.add([1, 2, 3], np.outer([-0.5, 0.5], size)))
    assert volume_of(scene) == pytest.approx(volume, rel=0.02)
    assert scene["bodies.0.mass"] == pytest.approx(1000 * volume_of(scene))
    assert "get that of their shapes in water: a" in notes_of(scene)


def test_an_inertia_is_in_the_frame_of_its_own_origin(load):
    turned = inertial(2, "0.1 0 0", f"0 0 {np.pi / 2}", (0.002, 0.003, 0.004))
    scene = load(urdf(link("a", turned + collision())), rotate={"axis": [1, 0, 0], "degrees": 90})
    assert scene["bodies.0.inertia"] == pytest.approx([0.003, 0, 0, 0.004, 0, 0.002])


def test_fixed_joints_merge_links_unless_the_scene_names_them(load):
    text = urdf(
        link("world", ""),
        link("a"),
        link("b", inertial(1.5) + collision()),
        joint("bolted", "world", "a", "fixed", "0 0 0"),
        joint("cell", "a", "b", "fixed", "0.4 0 0"),
    )
    scene = load(text)
    assert list(scene.bodies) == ["r/a"]
    assert scene["bodies.0.center_of_mass"] == pytest.approx([0.4, 0, 0])
    assert scene["bodies.0.inertia"][3] == pytest.approx(2 * 1.7e-3 + 0.5 * 0.3**2 + 1.5 * 0.1**2)
    sensed = load(text, steps=3, scene={"sensors": [{"name": "s", "sum": ["r/cell"]}]})
    assert list(sensed.bodies) == ["r/a", "r/b"]
    result = lissom.run(sensed, threads=1)
    assert result["force/s"][-1] == pytest.approx([0, 0, -1.5 * 9.81], abs=0.01)
    assert result["torque/s"][-1] == pytest.approx([0, 0.15 * 9.81, 0], abs=0.001)


def test_a_mesh_is_scaled_and_may_be_mirrored(load, tmp_path):
    (tmp_path / "brick.obj").write_text(obj_of(1000 * BRICK))
    scene = load(with_mesh("brick.obj", "0.001 -0.001 0.002"))
    assert bounds_of(scene) == pytest.approx(np.array([[0, -0.2, 0], [0.1, 0, 0.6]]))
    assert volume_of(scene) == pytest.approx(0.012)
    assert "winding" not in notes_of(scene)


def test_collada_has_its_unit_and_its_nodes_but_no_up_axis(load, tmp_path):
    (tmp_path / "brick.DAE").write_text(f"""<?xml version="1.0"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit meter="0.001"/><up_axis>Z_UP</up_axis></asset>
<library_geometries><geometry id="g"><mesh>
<source id="p"><float_array id="a" count="24">{words(1000 * BRICK)}</float_array><technique_common>
<accessor source="#a" count="8" stride="3">{"".join(f'<param name="{n}" type="float"/>' for n in "XYZ")}
</accessor></technique_common></source><vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
<triangles count="12"><input semantic="VERTEX" source="#v" offset="0"/><p>{words(FACES)}</p></triangles>
</mesh></geometry></library_geometries><library_visual_scenes><visual_scene id="s">
<node id="n"><translate>0 0 500</translate><instance_geometry url="#g"/></node>
</visual_scene></library_visual_scenes><scene><instance_visual_scene url="#s"/></scene></COLLADA>""")
    scene = load(with_mesh("brick.DAE"))
    assert bounds_of(scene) == pytest.approx(np.array([[0, 0, 0.5], [0.1, 0.2, 0.8]]), abs=1e-6)
    assert len(scene.rest_positions) == 8


def test_gltf_has_y_up(load, tmp_path):
    data = BRICK[FACES].astype("<f4").tobytes()
    corners = {"count": 36, "min": [0, 0, 0], "max": [0.1, 0.2, 0.3]}
    model = {
        "asset": {"version": "2.0"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0, "translation": [1, 0, 0]}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "type": "VEC3"} | corners],
        "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
        "buffers": [
            {
                "byteLength": len(data),
                "uri": "data:application/octet-stream;base64," + base64.b64encode(data).decode(),
            }
        ],
    }
    (tmp_path / "brick.gltf").write_text(json.dumps(model))
    scene = load(with_mesh("brick.gltf"))
    assert bounds_of(scene) == pytest.approx(np.array([[1, -0.3, 0], [1.1, 0, 0.2]]), abs=1e-6)
    assert volume_of(scene) == pytest.approx(0.006, rel=1e-5)


def test_packages_are_found_by_folder_manifest_or_key(load, tmp_path):
    for folder in ("src/parts", "kit-main", "far/away"):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "brick.obj").write_text(obj_of(BRICK))
    (tmp_path / "kit-main/package.xml").write_text("<package><name>kit</name></package>")
    for address, file, keys in [
        ("package://parts/brick.obj", "src/hand/urdf/a.urdf", {}),
        ("package://kit/brick.obj", "kit-main/urdf/a.urdf", {}),
        ("package://other/brick.obj", "a.urdf", {"packages": {"other": tmp_path / "far/away"}}),
        (f"file://{tmp_path}/far/away/brick.obj", "a.urdf", {}),
        ("far\\away\\brick.obj", "a.urdf", {}),
    ]:
        assert volume_of(load(with_mesh(address), file, **keys)) == pytest.approx(0.006)


def test_what_is_passed_over_is_named_and_may_be_broken(load):
    visual = '<visual><geometry><mesh filename="package://lost/fine.dae"/></geometry><material/></visual>'
    scene = load(urdf(link("a", inertial() + visual), "<gazebo/><transmission/><gazebo/>"))
    assert "passed over: 2 <gazebo>, 1 <transmission>, 1 <visual>" in notes_of(scene)
    assert "they touch nothing and are not drawn: a" in notes_of(scene)


def test_joints_start_at_the_nearest_limit_and_mimics_with_their_leader(load):
    mimic = '<mimic joint="shoulder" multiplier="-2" offset="0.1"/>'
    text = urdf(
        *map(link, ("base", "upper", "lower")),
        joint("shoulder", "base", "upper", limits=(0.5, 1)),
        joint("elbow", "upper", "lower", limits=(0, 1), more=mimic),
    )
    scene = load(text, targets={"shoulder": "0.5 + t"})

    def along(angle):
        return np.array([np.cos(angle), 0, -np.sin(angle)])

    centre = [0.25, 0, 0] + 0.25 * along(0.5) + 0.1 * along(0.5 - 0.9)
    assert scene["bodies.r/lower.center_of_mass"] == pytest.approx(centre)
    result = lissom.run(scene, threads=1)
    assert result["joint_position/r/elbow"] == pytest.approx(0.1 - 2 * (0.5 + result["time"]), abs=1e-3)


def test_a_chain_of_every_kind_follows_mujoco(load, tmp_path):
    pytest.importorskip("mujoco")
    damping = '<dynamics damping="0.05"/>'
    text = urdf(
        *map(link, ("base", "a", "b")),
        link("c", inertial(0.3, "0.05 0.02 0", "0.3 0.5 0.7", (1e-3, 2e-3, 2.5e-3))),
        link("tool", inertial(0.1, "0 0.05 0")),
        joint("turn", "base", "a", "continuous", rpy="0.2 0.1 0.4", more=damping),
        joint("reach", "a", "b", "prismatic", axis="2 0 -1", more='<dynamics damping="8"/>'),
        joint("wrist", "b", "c", rpy="0.5 0 0", axis="0 1 1", more=damping),
        joint("flange", "c", "tool", "fixed", "0.1 0 0", "0 1 0"),
    )
    result = lissom.run(load(text, steps=50, scene={"contact": {"enabled": False}}), threads=1)
    assert deviation(result, mujoco_positions(mujoco_model(tmp_path / "robot.urdf"), result["time"])) < 0.01


def test_a_planar_joint_slides_and_turns_in_its_plane(load):
    scene = load(arm(kind="planar", axis="0 1 0"), targets={"shoulder": 0})
    result = lissom.run(scene, threads=1)
    fall = result["position/r/lower"][-1] - scene["bodies.r/lower.center_of_mass"]
    assert fall == pytest.approx([0, 0, -9.81 * 0.2**2 / 2], abs=1e-3)
    assert "these links have no mass, and get 0.0005 each" in notes_of(scene)


def test_only_neighbours_and_links_that_start_in_each_other_pass_through(load):
    text = urdf(
        *map(link, ("base", "upper", "lower", "twin")),
        link("cross", ""),
        joint("pitch", "base", "cross"),
        joint("yaw", "cross", "upper", xyz="0 0 0", axis="0 0 1"),
        joint("elbow", "upper", "lower"),
        joint("back", "base", "twin", xyz="0.55 0.005 0"),
    )
    scene = load(text)
    pairs = [("base", "upper"), ("upper", "lower"), ("base", "twin"), ("lower", "twin")]
    assert excluded(scene) == set(map(frozenset, pairs))
    assert "overlap at the start, and so pass through each other: lower and twin" in notes_of(scene)
    assert not scene.warnings


def test_a_block_rests_on_a_shelf_whose_end_is_sunk_into_a_wall(load):
    wall, shelf = (
        collision('<box size="0.1 0.3 0.3"/>', "-0.05 0 0"),
        collision('<box size="0.3 0.1 0.1"/>', "0.14 0 -0.05"),
    )
    block = {
        "name": "block",
        "mesh": {"box": {"size": [0.04, 0.04, 0.02], "cells": [2, 2, 1]}},
        "translate": [0.01, -0.02, 0.002],
        "material": {"young": 1e5, "poisson": 0.3, "density": 1000, "damping": 50},
    }
    scene = load(urdf(link("a", inertial() + wall + shelf)), scene={"bodies": [block]})
    result = lissom.run(scene, threads=1)
    assert result["converged"].all()
    assert result["force/r/a"][-1, 2] == pytest.approx(-0.032 * 9.81, rel=0.01)
    assert 0 < result["positions"][-1, scene.bodies["block"].vertices, 2].min() < 1e-5


def test_a_fine_mesh_is_coarsened_unless_contact_must_not_simplify(load, tmp_path):
    from scipy.spatial import ConvexHull

    points = np.random.default_rng(0).normal(size=(6000, 3))
    points *= 0.1 / np.linalg.norm(points, axis=1, keepdims=True)
    (tmp_path / "ball.obj").write_text(obj_of(points, ConvexHull(points).simplices))
    coarse, whole = (load(with_mesh("ball.obj"), scene={"contact": {"simplify": on}}) for on in (True, False))
    assert len(coarse.rest_positions) < len(whole.rest_positions) / 2 == 3000
    assert volume_of(coarse) == pytest.approx(volume_of(whole), rel=0.01)
    assert "are coarsened" in notes_of(coarse)


def test_an_impossible_inertia_and_empty_limits_are_mended_with_a_note(load):
    flawed = link("b", inertial(moments=(1e-3, 1e-3, 5e-3)) + collision())
    scene = load(urdf(link("a"), flawed, joint("j", "a", "b", limits=(0, 0), effort=0)), targets={"j": "t"})
    for remark in ("that no body has, and get a possible one: b", "so they have none: j", "no limit: j"):
        assert remark in notes_of(scene)
    assert lissom.run(scene, threads=1)["joint_position/r/j"][-1] == pytest.approx(0.2, abs=1e-4)


def test_a_joint_keeps_a_name_that_a_link_has_too(load):
    scene = load(arm("upper", "root"))
    assert [one["name"] for one in scene["joints"]] == ["r/root_joint", "r/upper", "r/root"]
    assert "r/upper_link" in scene.bodies


def test_the_command_checks_a_file_without_a_scene(program, tmp_path):
    (tmp_path / "arm.URDF").write_text(arm())
    done = subprocess.run([program, "check", tmp_path / "arm.URDF"], capture_output=True, text=True)
    assert "robot: mass 1.5, links (base, upper, lower), joints (root, shoulder, elbow)" in done.stdout


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace('"1.0"?>', '"1.0" encoding="windows-1252"?>').encode("cp1252"),
        lambda text: text.replace('"0.25 0 0"', '" 0.25\t0\n 0 "').replace('"0.5"', '"5E-01 "'),
        lambda text: "\n" + text.replace("<joint", "<!-- ${old} -->\n<joint"),
    ],
)
def test_a_file_as_it_is_saved_reads_like_a_clean_one(load, saved):
    clean, other = load(arm("épaule")), load(saved(arm("épaule")))
    assert other["joints"] == clean["joints"]
    assert other["bodies.2.mass"] == 0.5
    assert np.array_equal(other.rest_positions, clean.rest_positions)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (arm().replace("</robot>", ""), "this is not the XML"),
        ("<sdf/>", "robot.urdf:1: it begins with <sdf>"),
        (urdf(link("a"), '<xacro:finger side="left"/>'), "robot.urdf:4: this is a xacro template; expand it"),
        (arm(xyz="${reach} 0 0"), "xacro"),
        (arm(xyz="0,25 0 0"), "no valid URDF"),
        (arm().replace('<child link="lower"', '<child link="lost"'), "[lost]"),
        (urdf(link("a", inertial("heavy") + collision())), "heavy"),
        (urdf(link("a", inertial(-1))), "link 'a': its mass is -1"),
        (urdf(link("a", collision('<cone radius="1"/>'))), "cone"),
        (urdf(link("a", collision('<box size="1 0 1"/>'))), "link 'a': a <collision> has the size 0"),
        (urdf(link("a", "")), "no link has a mass"),
        (arm(axis="0 0 0"), "joint 'elbow': its axis"),
        (arm(more='<mimic joint="knee"/>'), "mimics 'knee'"),
        (arm(more='<mimic joint="elbow"/>'), "'elbow' follows itself"),
        (arm().replace("</robot>", joint("loop", "base", "lower") + "</robot>"), "child of two joints"),
        (with_mesh("package://kit/a.stl"), "'packages: {kit: FOLDER}'"),
        (with_mesh("lost.stl"), "lost.stl: no such file"),
        (with_mesh("lost.dae"), "lost.dae"),
        (with_mesh("part.step"), "use STL, OBJ, PLY, DAE or glTF"),
    ],
)
def test_bad_input_is_refused_without_printing(load, capfd, text, message):
    with pytest.raises(lissom.InputError, match=re.escape(message)) as caught:
        load(text)
    assert "robots.r" in str(caught.value)
    assert capfd.readouterr() == ("", "")
