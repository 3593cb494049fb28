"""The environments, against Gymnasium's checker and its own vector of single ones."""

import os
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from numpy.testing import assert_allclose, assert_array_equal
from small_scenes import beam, pushed_puck
from touch_scenes import AREA, GAP, SIZE, G, gel, on_plate, slab, squeezed

import lissom
from lissom.gymnasium import Env, VectorEnv

LID = "contact.colliders.lid.motion.translate.2"
YOUNG = "bodies.0.material.young"
LIFT = "dirichlet.0.components.2"


def pressing(**changes):
    return {
        "scene": squeezed((1, 1, 1)),
        "overrides": {"simulation.static": True, "solver.tolerance": 1e-4},
        "actions": {LID: (-5e-4 - GAP, -1e-4)},
        "pads": {"tip": lissom.Pad("face", (2, 3), points=12)},
        "observations": [
            "force/lid",
            "time",
            *(f"touch/tip/{part}" for part in ("pressure", "forces", "count")),
        ],
        "reward": lambda step: -abs(step.observation["force/lid"][2] - 2),
        "randomize": {YOUNG: (5e4, 2e5)},
        "threads": 1,
    } | changes


def lifting(**changes):
    return {
        "scene": beam((1, 1, 1)),
        "overrides": {"simulation.static": True},
        "actions": {LIFT: (-0.01, 0.03)},
        "observations": ["displacement/clamp", "force/clamp"],
        "reward": lambda step: step.report["displacement/clamp"][2],
        "threads": 1,
    } | changes


@pytest.mark.filterwarnings("error::UserWarning", "ignore:.*observation space m..imum value is -?infinity")
def test_it_passes_the_checker():
    task = pressing(terminated=lambda step: step.report.touch["tip"].force[2] < -6)
    check_env(gymnasium.make("lissom/Scene-v0", **task).unwrapped)


def test_the_pressure_follows_the_modulus_that_was_drawn():
    env, youngs = Env(**pressing()), []
    for seed in (1, None, 1):
        youngs.append(env.reset(seed=seed)[1]["parameters"][YOUNG])
        observation, reward, *_ = env.step(np.array([-1], np.float32))
        stretch = 1 - 5e-4 / SIZE[2]
        pressure = youngs[-1] / 2 * (1 / stretch - stretch)
        assert_allclose(observation["touch/tip/pressure"], np.full((2, 3), pressure), rtol=0.02)
        assert reward == pytest.approx(-abs(observation["touch/tip/pressure"].mean() * AREA - 2), abs=1e-4)
    assert youngs[0] == youngs[2] == np.random.default_rng(1).uniform(5e4, 2e5) != youngs[1]
    env.reset(options={"parameters": {YOUNG: 1e4}})
    assert env.simulation.scene[YOUNG] == 1e4


def test_friction_and_mass_are_drawn():
    """A plate is pulled from under a block, which rubs on it with mu m g."""
    scene = on_plate(slab("block", [0.01] * 3, [0.02, 0, 0]))
    scene["dirichlet"][0] |= {"mode": "velocity", "components": [0.3, 0, 0]}
    env = Env(
        scene,
        actions={"dirichlet.stand.components.0": (0.3, 0.3)},
        observations=["force/plate/block"],
        reward=lambda step: 0,
        randomize={
            "contact.friction_mu": (0.1, 0.3),
            "bodies.block.mass": lambda random: 0.1 * 3 ** random.random(),
        },
        settle=3,
        threads=1,
    )
    for seed in (0, 1):
        friction, mass = env.reset(seed=seed)[1]["parameters"].values()
        force = env.step(np.zeros(1))[0]["force/plate/block"]
        assert_allclose(force[[0, 2]], [-friction * mass * G, -mass * G], rtol=0.02)


def test_an_action_is_scaled_clipped_repeated_and_limited_in_its_rate():
    env = Env(**lifting())
    env.reset()
    assert [env.step([action])[1] for action in (-1, 0, 0.5, 7)] == pytest.approx([-0.01, 0.01, 0.02, 0.03])
    env = Env(**lifting(actions={LIFT: (-0.01, 0.03, 0.4)}, repeat=3, settle=2))
    assert env.reset()[1]["time"] == pytest.approx(0.02)
    _, lifts, _, truncated, infos = zip(*(env.step([action]) for action in (1, 0)), strict=True)
    assert lifts == pytest.approx((0.012, 0.01)) and truncated == (False, True)
    assert infos[1]["time"] == pytest.approx(0.08)


def test_a_rate_counts_from_where_the_scene_has_left_the_control():
    env = Env(**lifting(actions={LIFT: (-0.01, 0.03, 0.1)}, settle=2, overrides={LIFT: "0.5*t"}))
    env.reset()
    assert env.step([-1])[1] == pytest.approx(0.009)


def test_a_vector_control_has_an_action_for_each_axis_that_is_held():
    task = lifting(actions={"dirichlet.0.components": ([0, -0.002], [0.004, 0.002], 10)})
    env = Env(**task | {"overrides": {"dirichlet.0.components": [0, None, 0]}})
    env.reset()
    assert env.action_space.shape == (2,)
    assert_allclose(env.step([0, 1])[0]["displacement/clamp"][[0, 2]], [0.002, 0.002], rtol=1e-6)


def test_a_term_has_its_controls_and_read_outs_under_any_name():
    scene = pushed_puck((1, 1, 1))
    scene["drives"][0]["name"] = "ram: 1"
    names = ["drive_distance/ram: 1", "force/beam/puck"]
    task = {"actions": {"drives.ram: 1.distance": (-0.002, 0)}, "observations": names}
    env = Env(scene, **task, reward=lambda step: 0, overrides={"bodies.puck.translate.0": 0.21}, repeat=3)
    env.reset()
    observation = env.step([0])[0]
    assert observation[names[0]] == pytest.approx([-0.001], rel=0.05)
    assert_array_equal(observation[names[1]], [0, 0, 0])


def test_a_step_that_fails_truncates_the_episode():
    env = Env(**pressing(actions={LID: (-1, 0)}, overrides={}))
    first, _ = env.reset(seed=0)
    with pytest.warns(lissom.LissomWarning, match="failed"):
        observation, reward, terminated, truncated, info = env.step([-1])
    assert (reward, terminated, truncated, info["failed"]) == (0, False, True, True)
    assert data_equivalence(observation, first, exact=True)


@pytest.mark.parametrize("mode", list(AutoresetMode))
def test_the_vector_is_gymnasiums_own_of_single_ones(mode):
    task = lifting(
        terminated=lambda step: step.action[0] > 0.5,
        randomize={"bodies.0.material.density": (500, 2000), "body_force": ([-1, 0, -9], [1, 0, -8])},
        episode_steps=3,
    )
    ours = gymnasium.make_vec("lissom/Scene-v0", 3, autoreset_mode=mode, **task)
    theirs = SyncVectorEnv([lambda: Env(**task)] * 3, autoreset_mode=mode)
    assert isinstance(ours, VectorEnv) and ours.metadata["autoreset_mode"] == mode
    assert (ours.action_space, ours.observation_space) == (theirs.action_space, theirs.observation_space)
    assert data_equivalence(ours.reset(seed=5), theirs.reset(seed=5), exact=True)
    ours.action_space.seed(0)
    ends = np.zeros(2, int)
    for _ in range(9):
        actions = ours.action_space.sample()
        outcome = ours.step(actions)
        assert data_equivalence(outcome, theirs.step(actions), exact=True)
        assert outcome[0] in ours.observation_space
        ends += np.sum(outcome[2:4], axis=1)
        if mode == AutoresetMode.DISABLED and (mask := outcome[2] | outcome[3]).any():
            with pytest.raises(ResetNeeded, match="reset_mask"):
                ours.step(actions)
            both = [env.reset(options={"reset_mask": mask}) for env in (ours, theirs)]
            assert data_equivalence(*both, exact=True)
    assert ends.all()


def test_the_package_needs_no_gymnasium_and_names_its_extra():
    code = (
        "import sys; sys.modules['gymnasium'] = None; import lissom; print('whole'); import lissom.gymnasium"
    )
    environment = os.environ | {"PYTHONPATH": str(Path(lissom.__file__).parents[1])}
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, env=environment)
    assert done.stdout == "whole\n" and "its extra, lissom[gymnasium]" in done.stderr


def test_a_step_needs_a_reset_and_a_finite_action():
    env, envs = Env(**lifting()), VectorEnv(num_envs=2, **lifting())
    for one, action in ((env, np.zeros(1)), (envs, np.zeros((2, 1)))):
        with pytest.raises(ResetNeeded):
            one.step(action)
        one.reset()
        with pytest.raises(lissom.InputError, match="not finite"):
            one.step(action * np.nan)
        with pytest.raises(lissom.InputError, match="has the shape"):
            one.step(np.zeros(5))
        with pytest.raises(lissom.InputError, match="no option 'colour'"):
            one.reset(options={"colour": 1})
        with pytest.raises(lissom.PathError, match="only paths of `randomize`"):
            one.reset(options={"parameters": {YOUNG: 1}})


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"actions": {}}, "actions must map controls to ranges"),
        ({"actions": {YOUNG: (0, 1)}}, "cannot change during a simulation"),
        ({"actions": {LIFT: 1}}, r"give \(low, high\)"),
        ({"actions": {LIFT: (1, 0)}}, "the lower first"),
        ({"actions": {LIFT: ([0, 0], 1)}}, "has 1 parts that move"),
        ({"actions": {LIFT: (0, 1, 0)}}, "the rate of"),
        ({"actions": {LIFT: (0, 1), "dirichlet.clamp.components": (0, 1)}}, "set the same thing"),
        ({"observations": "time"}, "give a list"),
        ({"observations": ["force/clam"]}, "did you mean 'force/clamp'"),
        ({"scene": on_plate(gel()), "observations": ["force/gel/plate"]}, "'force/plate/gel'"),
        ({"reward": 1}, "must be functions"),
        ({"reward": lambda step: step.report["force/clamp"]}, "must return one finite number"),
        ({"randomize": {YOUNG: 3}}, "or a function of a generator"),
        ({"randomize": {"bodies.0.material.yuong": (1, 2)}}, "yuong"),
        ({"settle": 7}, "steps is 6; raise that"),
        ({"repeat": 0}, "repeat is 0"),
        ({"render_mode": "human"}, "draws no pictures"),
    ],
)
def test_a_bad_task_is_refused(changes, message):
    with pytest.raises(lissom.InputError, match=message):
        env = Env(**lifting(**changes))
        env.reset()
        env.step([0])
