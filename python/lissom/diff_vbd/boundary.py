"""Boundary conditions from selectors."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from lissom import _core
from lissom.diff_vbd.records import BoundaryConditions, DirichletSpec, RigidRegionSpec
from lissom.errors import InputError
from lissom.setup import SelectorVertexMembership
from lissom.values import Floats, Indices, choices

Memberships: TypeAlias = Mapping[str, SelectorVertexMembership] | Iterable[SelectorVertexMembership]


def assemble_boundary_conditions(
    rest_positions: ArrayLike,
    selector_memberships: Memberships,
    dirichlet_specs: Iterable[DirichletSpec] = (),
    rigid_selector_names: Iterable[str] = (),
) -> BoundaryConditions:
    if not isinstance(selector_memberships, Mapping):
        selector_memberships = {one.selector_name: one for one in selector_memberships}
    picks = {name: np.asarray(one.vertex_indices, np.int32) for name, one in selector_memberships.items()}
    return conditions_of(
        np.array(rest_positions, float), picks, tuple(dirichlet_specs), tuple(rigid_selector_names)
    )


def assemble_dirichlet_boundary_conditions(
    rest_positions: ArrayLike, selector_memberships: Memberships, dirichlet_specs: Iterable[DirichletSpec]
) -> BoundaryConditions:
    return assemble_boundary_conditions(rest_positions, selector_memberships, dirichlet_specs)


def conditions_of(
    rest: Floats, picks: Mapping[str, Indices], specs: tuple[DirichletSpec, ...], rigid_names: tuple[str, ...]
) -> BoundaryConditions:
    names = [spec.selector_name for spec in specs] + list(rigid_names)
    owners = np.full(len(rest), -1, np.int32)
    for index, name in enumerate(names):
        if name not in picks:
            raise InputError(f"there is no selector '{name}'; {choices(name, picks)}")
        if (other := owners[picks[name]].max(initial=-1)) >= 0:
            raise InputError(
                f"the selectors '{names[other]}' and '{name}' share a vertex; shrink one of them"
            )
        owners[picks[name]] = index
    held = np.where(owners < len(specs), owners, -1).astype(np.int32)
    rigid = np.where(owners >= len(specs), owners - len(specs), -1).astype(np.int32)
    centers = {name: rest[picks[name]].mean(axis=0) for name in rigid_names}
    regions = tuple(
        RigidRegionSpec(name, picks[name], rest[picks[name]] - at, at) for name, at in centers.items()
    )
    return BoundaryConditions(held >= 0, held, rest, specs, rigid, regions)


def travel_of(spec: DirichletSpec, time: float, dt: float) -> Floats:
    """The displacement at that time. A velocity is summed over the steps before it, at their starts."""
    if spec.mode not in ("position", "velocity"):
        raise InputError(
            f"the mode of '{spec.selector_name}' is {spec.mode!r}; give 'position' or 'velocity'"
        )
    if spec.mode == "position":
        times, weight = np.array([time], float), 1.0
    else:
        times, weight = dt * np.arange(round(time / dt), dtype=float), dt
    return np.array([weight * _core.evaluate(str(part), times).sum() for part in spec.components])


def evaluate_dirichlet_targets(
    boundary_conditions: BoundaryConditions, time_value: float, dt: float
) -> tuple[Floats, Floats]:
    """The positions at `time_value + dt` and the velocities of that step; rest and 0 for free vertices."""
    time, dt = float(time_value), float(dt)
    positions = np.array(boundary_conditions.reference_positions, float)
    velocities = np.zeros_like(positions)
    for index, spec in enumerate(boundary_conditions.dirichlet_specs):
        rows = np.asarray(boundary_conditions.dirichlet_group_indices) == index
        travel = travel_of(spec, time + dt, dt)
        positions[rows] += travel
        velocities[rows] = (travel - travel_of(spec, time, dt)) / dt
    return positions, velocities
