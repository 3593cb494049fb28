"""A scene means the same after PyYAML has read and written it."""

import math
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from small_scenes import beam

import lissom

EXAMPLES = sorted((Path(__file__).resolve().parents[2] / "examples").glob("*.yaml"))
STYLES = [{}, {"canonical": True}, {"default_style": '"'}, {"default_flow_style": True, "width": 20}]


@pytest.mark.parametrize("style", STYLES, ids=["block", "canonical", "quoted", "flow"])
@pytest.mark.parametrize("example", [path for path in EXAMPLES if "sensors:" in path.read_text()])
def test_an_example_with_sensors_survives(example, style, tmp_path):
    example = Path(shutil.copytree(example.parent, tmp_path / "examples"), example.name)
    expected = lissom.load(example).to_dict()
    example.write_text(yaml.safe_dump(yaml.safe_load(example.read_text()), sort_keys=False, **style))
    assert lissom.load(example).to_dict() == expected


@pytest.mark.parametrize("style", STYLES, ids=["block", "canonical", "quoted", "flow"])
def test_none_frees_an_axis_and_infinity_lifts_a_bound(style, tmp_path):
    finite = beam(dirichlet=[{"selector": "clamp", "components": [0, None, 0]}])
    infinite = beam(
        selectors={"clamp": {"box": {"min": [-math.inf] * 3, "max": [0, math.inf, math.inf]}}},
        dirichlet=[{"selector": "clamp", "components": [0, None, 0], "until": math.inf}],
    )
    (tmp_path / "dumped.yaml").write_text(yaml.safe_dump(infinite, **style))
    expected = lissom.run(finite)["positions"]
    for scene in (tmp_path / "dumped.yaml", infinite):
        assert np.array_equal(lissom.run(scene)["positions"], expected)


def test_infinity_is_refused_elsewhere(tmp_path):
    (tmp_path / "scene.yaml").write_text(yaml.safe_dump(beam(solver={"dt": math.inf})))
    with pytest.raises(lissom.InputError, match=r"solver\.dt.*can be infinite"):
        lissom.load(tmp_path / "scene.yaml")
