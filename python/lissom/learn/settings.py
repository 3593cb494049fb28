"""What a training is told. The defaults are those of the preset `small`; docs/training.md lists the keys."""

from dataclasses import astuple, dataclass, field
from pathlib import Path
from typing import Annotated, Literal, TypeAlias

import yaml

from lissom.errors import InputError
from lissom.learn.keys import (
    Amount,
    Count,
    Positive,
    Share,
    Span,
    Whole,
    Within,
    changed,
    nodes_of,
    with_setting,
)
from lissom.values import choices

PRESETS = Path(__file__).parent / "presets"
Poisson: TypeAlias = Annotated[float, Within(-1, 0.5, is_open=True)]


@dataclass(frozen=True)
class Configuration:
    """Of the network. A file of weights records it."""

    head: Literal["corrector", "published", "capped"] = "corrector"
    width: Count = 48
    heads: Count = 3
    edge_width: Count = 16
    token_width: Count = 16
    surface: Literal["attention", "pooled", "off"] = "attention"  # pooled lacks the transformer block
    world_edges: Whole = 4  # the most that a cell has under the coupled law
    cap: Positive = 0.05  # on the published head's change of a cell's modes


@dataclass(frozen=True)
class Optimiser:
    rate: Positive = 3e-3
    final_rate: Amount = 3e-5
    warm_up: Whole = 100  # updates
    beta: Annotated[float, Within(0, 1, is_open=True)] = 0.99  # Adam's second
    weight_decay: Amount = 1e-6
    clip: Positive = 1.0


@dataclass(frozen=True)
class Jobs:
    batch: Count = 5  # in an update, on each rank
    pool: Count = 60  # from which batches are drawn, so that successive updates see other scenes
    stages: tuple[tuple[Count, Count], ...] = ((8, 4), (8, 8), (8, 16), (8, 32), (8, 64), (8, 128))
    epochs_per_stage: Count = 1
    most_queries: Count = 2048
    noise: Share = 0.25  # of the steps
    falls_back: bool = True
    cap_increments: Whole = 8


@dataclass(frozen=True)
class Mix:
    """How often each kind of scene is drawn. The first three have one body and no contact."""

    beams: Amount = 60
    blocks: Amount = 10
    shapes: Amount = 15
    voxel: Amount = 5
    planes: Amount = 5
    coupled: Amount = 5


@dataclass(frozen=True)
class Materials:
    young: Span[Positive] = (1e3, 1e6)
    poisson: Span[Poisson] = (0.2, 0.49)
    density: Span[Positive] = (100, 1e4)
    viscosity: Span[Positive] = (10, 1000)  # half of a scene's damping
    undamped: Share = 0.15


@dataclass(frozen=True)
class Carriers:
    """Of irregular bodies, but for the first two keys."""

    voxels: Share = 0.4  # of the lattices
    inversion_factor: Amount = 10
    energy: Literal["tets", "hex_at_tets"] = "tets"
    weight: Amount | None = None
    reset: bool = False
    tets_per_cell: Span[Positive] = (4, 10)


@dataclass(frozen=True)
class Contact:
    bodies: Span[Count] = (1, 2)
    sides: Span[Count] = (2, 4)
    irregular: Share = 0.5
    pinned: Share = 0.2
    resting: Share = 0.3
    walls: Share = 0.3
    obstacles: Span[Whole] = (0, 1)
    kappa: Span[Positive] | None = None  # over Young's modulus, at a depth of one cell
    radius: Positive | None = None  # in cells, under the plane laws
    tangential: bool = True
    final_rounds: Annotated[int, Within(0, 100)] = 3
    coupled_truncation: bool = True
    rebuilds_planes: bool = True  # after each query, and not just after a step's last
    self_contact: bool = True


@dataclass(frozen=True)
class Scenes:
    mix: Mix = field(default_factory=Mix)
    spacing: Positive = 0.025
    dt: Span[Positive] = (1 / 300, 1 / 300)
    gravity: Span[Positive] = (2, 40)
    beam_sides: Span[Count] = (2, 5)
    beam_length: Span[Count] = (3, 12)
    sides: Span[Count] = (2, 6)
    pinned: Share = 0.5  # of the blocks and shapes
    library: str | None = None
    materials: Materials = field(default_factory=Materials)
    carriers: Carriers = field(default_factory=Carriers)
    contact: Contact = field(default_factory=Contact)


@dataclass(frozen=True)
class Validation:
    states: Count = 48
    scenes: Count = 12
    steps: Count = 128
    queries: Count = 8


@dataclass(frozen=True)
class Settings:
    seed: Annotated[int, Within(0, 2**32)] = 1
    updates: Count | None = 60000
    minutes: Positive | None = None
    epochs: Count = 12
    loss: Literal["scale_free", "published"] = "scale_free"
    anchor_penalty: Amount = 0.0
    start: str | None = None  # a file of weights
    patience: Positive = 20  # seconds without progress after which a rank has hung
    network: Configuration = field(default_factory=Configuration)
    optimiser: Optimiser = field(default_factory=Optimiser)
    jobs: Jobs = field(default_factory=Jobs)
    scenes: Scenes = field(default_factory=Scenes)
    validation: Validation = field(default_factory=Validation)


def presets() -> list[str]:
    return sorted(file.stem for file in PRESETS.glob("*.yaml"))


def read_settings(name: str, changes: tuple[str, ...] = ()) -> Settings:
    """From a preset or a YAML file, and then from each KEY=VALUE."""
    settings = _read(name)
    for change in changes:
        settings = with_setting(settings, change)
    if problem := _contradiction_in(settings):
        raise InputError(f"{name}: {problem}")
    return settings


def _read(name: str) -> Settings:
    try:
        text = (PRESETS / f"{name}.yaml" if name in presets() else Path(name)).read_text("utf-8")
    except (OSError, UnicodeError) as error:
        reason = error.strerror if isinstance(error, OSError) else "it is not text"
        raise InputError(
            f"{name}: cannot be read ({reason}), and is no preset; {choices(name, presets())}"
        ) from None
    node, base = nodes_of(text, name), Settings()
    for entry in node.value if isinstance(node, yaml.MappingNode) else []:
        if entry[0].value == "preset":
            if (preset := entry[1].value) not in presets():
                raise InputError(f"{name}: preset: there is no '{preset}'; {choices(preset, presets())}")
            base = _read(preset)
            node.value.remove(entry)
            break
    return changed(base, node, name)


def _contradiction_in(settings: Settings) -> str | None:
    network, carriers = settings.network, settings.scenes.carriers
    if settings.updates is None and settings.minutes is None:
        return "the training would never end; give updates or minutes"
    if network.width % network.heads:
        return f"network.width is {network.width}; make it a multiple of network.heads, {network.heads}"
    if network.token_width % 2:
        return f"network.token_width is {network.token_width}; make it even, for two heads"
    if settings.jobs.batch > settings.jobs.pool:
        return f"jobs.batch is {settings.jobs.batch}; make jobs.pool at least as large"
    if not any(astuple(settings.scenes.mix)):
        return "scenes.mix is zero throughout; give some kind of scene a share"
    if carriers.reset and carriers.energy != "tets":
        return "scenes.carriers.reset would change the energy of hex_at_tets; take one or the other"
    for key in ("coupled_truncation", "rebuilds_planes"):
        if settings.jobs.falls_back and not getattr(settings.scenes.contact, key):
            return f"scenes.contact.{key} can be off only if jobs.falls_back is too"
    return None
