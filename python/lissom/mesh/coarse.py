"""Curved 10-node tets, as few as the shape allows."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from lissom.mesh.curve import curve, gap_to_boundary
from lissom.mesh.fill import Filling, Settings, fill, volume_error, volume_to_fill
from lissom.mesh.jacobian import curved_volume
from lissom.mesh.patches import Patches
from lissom.mesh.shapes import Shape, compact, least_dihedral_angle, mean_edge

VOLUME_TOLERANCE = 0.5  # in percent
MOST_ENVELOPES = 3


def coarse_edge(surface: Shape) -> float:
    """Three times a wall's thickness, which is 2 volume / area, or half a chunky part's width."""
    corners = (surface.vertices - surface.vertices.mean(axis=0))[surface.elements]
    areas = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1)
    # The second moments of the area, whose axes turn with the shape.
    points = np.concatenate([corners, corners.sum(axis=1, keepdims=True)], axis=1)
    centre = areas @ corners.mean(axis=1) / areas.sum()
    moments = np.einsum("t,tki,tkj->ij", areas / areas.sum() / 12, points, points) - np.outer(centre, centre)
    # Across a square bar, they are a sixth of the width's square.
    width = math.sqrt(6 * max(np.linalg.eigvalsh(moments)[1], 0))
    return min(6 * volume_to_fill(surface) / float(surface.facts["area"]), width / 2)


def fill_curved(
    surface: Shape, edge: float, settings: Settings, on_retry: Callable[[Filling], None]
) -> Filling:
    """Unless the envelope is given, it starts wide, and is halved while that brings the mesh nearer."""
    patches = Patches(surface)
    depth = volume_to_fill(surface) / surface.facts["area"]
    # Curved edges win back what a wide envelope loses of a round face. On flat ones it only blunts the edges.
    envelope = settings.envelope or min(edge / 6, depth / 3) / (1 if patches.is_curved else 6)

    def miss(filling: Filling) -> float:
        """At most 1 if it is near enough."""
        facts = filling.statistics
        volume = abs(volume_error(facts)) if facts["source_volume"] else 0
        return float(max(volume / VOLUME_TOLERANCE, facts["gap"] / (depth / 5), 2 * facts["held_back"]))

    best = finer = _curved(surface, patches, edge, replace(settings, envelope=envelope))
    for halvings in range(1, 1 if settings.envelope or surface.facts["open_edges"] else MOST_ENVELOPES):
        if miss(best) <= 1:
            break
        on_retry(finer)
        finer = _curved(surface, patches, edge, replace(settings, envelope=envelope / 2**halvings))
        if miss(finer) <= max(1, 0.8 * miss(best)):
            best = finer
    return best


def _curved(surface: Shape, patches: Patches, edge: float, settings: Settings) -> Filling:
    linear = fill(surface, edge, settings)
    reach = 3 * linear.statistics["envelope"]
    if linear.statistics["decimated_triangles"] < len(surface.elements):
        # The nodes go to the surface as it was given, which the reduced one has left.
        reach = max(reach, linear.statistics["mean_edge"] / 4)
    made = curve(linear.solid, patches, reach)
    solid = compact(made.nodes, made.tets[:, :4])
    statistics = linear.statistics | {
        "order": 2,
        "vertices": len(solid.vertices),
        "tets": len(solid.elements),
        "nodes": len(made.nodes),
        "mean_edge": mean_edge(solid),
        "volume": curved_volume(made.nodes[made.tets]),
        "least_dihedral_angle": least_dihedral_angle(solid),
        "least_jacobian": made.least_jacobian,
        "gap": gap_to_boundary(made, surface.vertices),
        "held_back": made.held_back,
    }
    return Filling(Shape(made.nodes, made.tets), statistics)
