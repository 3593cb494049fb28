"""The held-out scenes without contact. They are fixed, so that any two networks meet the same ones."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lissom.learn.cases import Case
from lissom.learn.scenes import Drawer
from lissom.learn.settings import Materials, Scenes
from lissom.learn.shapes import UNSEEN_CUTS
from lissom.learn.trajectories import Proposer
from lissom.values import Floats

USUAL = Scenes(materials=Materials(undamped=0), pinned=1)
WIDER = Materials((1e3 / 3, 3e6), (0.1, 0.495), (100 / 3, 3e4), (10 / 3, 3000), undamped=0)

# The presets `small` and `small_published` train on scenes like those of `usual` and `free` alone.
SETS = {
    "usual": ("beams", USUAL),
    "larger": ("beams", replace(USUAL, beam_sides=(6, 6), beam_length=(13, 16))),
    "longer": ("beams", replace(USUAL, beam_sides=(2, 4), beam_length=(16, 24))),
    "materials": ("beams", replace(USUAL, materials=WIDER)),
    "shapes": ("shapes", replace(USUAL, sides=(4, 8))),
    "free": ("blocks", replace(USUAL, pinned=0)),
}


class Plan(NamedTuple):
    networks: dict[str, Proposer]
    sets: list[str] | None
    laws: list[str]
    fixes: list[str]
    library: str | None
    scenes: int
    steps: int
    queries: int
    seed: int
    falls_back: bool

    @property
    def proposers(self) -> dict[str, Proposer]:
        return {**self.networks, "analytic": "analytic", "lbfgs": "lbfgs"}

    def draw(self, kind: str, settings: Scenes) -> list[Case]:
        drawer = Drawer(replace(settings, library=self.library), "test", [self.seed], UNSEEN_CUTS)
        return [drawer.draw(kind) for _ in range(self.scenes)]


def distance(first: Floats, second: Floats) -> float:
    """The root mean square over the vertices. It is infinite for a run that has blown up."""
    return float(
        np.nan_to_num(np.sqrt(np.mean(np.sum((first - second) ** 2, axis=1))), nan=np.inf, posinf=np.inf)
    )


def cells_of(cases: list[Case]) -> int:
    """The median."""
    carriers = [[body.carrier for body in case.scene.bodies.values()] for case in cases]
    return int(np.median([sum(len(one.cells) for one in own if one) for own in carriers]))
