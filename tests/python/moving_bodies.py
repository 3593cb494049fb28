"""What the tests of motion share."""

import warnings

import pytest

import lissom
from motion_cases import DENSITY, box

RUBBER = {"young": 1e6, "poisson": 0.4, "density": DENSITY}
CUBE = {"name": "cube", "mesh": box([0.1] * 3, [1, 1, 1])}
RIGID = CUBE | {"kind": "rigid", "mass": 1}
KINDS = {
    "rigid": RIGID,
    "solid": CUBE | {"material": RUBBER},
    "film": CUBE | {"kind": "film", "material": RUBBER | {"thickness": 1e-3}},
}


def full(*values):
    return pytest.param(*values, marks=pytest.mark.full)


def run(scene, **keys):
    """The meshes are coarse on purpose. Any other warning is a fault."""
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", "^mesh")
        return lissom.run(scene, **keys)


def energy_of(result):
    return result["kinetic_energy"] + result["stored_energy"]
