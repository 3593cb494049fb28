"""What has no meaning on some kind of body is refused."""

from dataclasses import dataclass

import pytest
from kinds import GLUE, KINDS, LOADS, PUSH, SEAM, cells, expect_refusal, scene_of

pytestmark = pytest.mark.filterwarnings("error::lissom.LissomWarning", "ignore:mesh")


@dataclass
class Refusal:
    applies: object
    blocks: dict
    reason: str


REFUSALS = {
    "mark": Refusal(lambda kind: not kind.is_rigid, {"loads": [LOADS["force_on_mark"].entry]}, "rigid"),
    "pressure_on_mark": Refusal(
        lambda kind: kind.is_rigid, {"loads": [{"selector": "mark", "pressure": 1}]}, "no boundary face"
    ),
    "pressure_on_vertex": Refusal(
        lambda kind: True, {"loads": [{"selector": "corner", "pressure": 1}]}, "no boundary face"
    ),
    "pressure_with_force": Refusal(
        lambda kind: True, {"loads": [{"body": "it", "pressure": 1, **PUSH}]}, "force"
    ),
    "drive": Refusal(
        lambda kind: not kind.is_rigid,
        {"drives": [{"body": "it", "direction": [1, 0, 0], "distance": 0, "max_force": 1}]},
        "is a soft body",
    ),
    "sensor": Refusal(lambda kind: not kind.is_rigid, {"sensors": [{"name": "s", "sum": ["it"]}]}, "'it'"),
    "seam": Refusal(lambda kind: not kind.is_film, {"bonds": [SEAM]}, "only a film can have a seam"),
    "seam_on_region": Refusal(lambda kind: kind.is_film and kind.region, {"bonds": [SEAM]}, "move as one"),
    "glue_on_attached": Refusal(
        lambda kind: kind.has_cap, {"bonds": [{"selector": "end", "to": "cap", **GLUE}]}, "move as one"
    ),
    "glue_on_vertex": Refusal(
        lambda kind: True,
        {
            "bonds": [{"selector": "corner", "to": "floor", **GLUE}],
            "contact": {"colliders": [{"name": "floor"}]},
        },
        "no area to bond",
    ),
    "learned": Refusal(lambda kind: "carrier" not in kind.body, {"method": "learned"}, "carrier"),
    "voxel_law": Refusal(lambda kind: "carrier" not in kind.body, {"contact": {"law": "voxel"}}, "has none"),
    "region_of_rigid": Refusal(lambda kind: kind.is_rigid, {"rigid": ["clamp"]}, "no vertex of a soft body"),
    "region_of_carried": Refusal(lambda kind: "carrier" in kind.body, {"rigid": ["clamp"]}, "with a bond"),
    "statics_without_hold": Refusal(lambda kind: True, {"dt": "static"}, "nothing holds"),
}


@pytest.mark.parametrize(
    ("kind", "refusal"), cells(KINDS, REFUSALS, unless=lambda kind, refusal: not refusal.applies(kind))
)
def test_what_has_no_meaning_is_refused(program, tmp_path, kind, refusal):
    expect_refusal(program, tmp_path, scene_of(kind, **refusal.blocks), refusal.reason)
