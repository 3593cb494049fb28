"""Local changes to the tets that would fold, or be flat, once their nodes lie on the surface.

fTetWild chamfers a sharp edge here and there, and lays two faces of one tet on a round patch. No placing
of the nodes cures either, so edges are collapsed or split, tets peeled off and vertices moved.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from lissom import _core
from lissom.mesh.jacobian import measures
from lissom.mesh.patches import Patches
from lissom.mesh.shapes import Shape, compact, six_nodes
from lissom.quadratic import with_middles
from lissom.values import Floats, Indices

GOOD_JACOBIAN, GOOD_QUALITY = 0.3, 0.08  # as `measures` gives them
MOST_ROUNDS = 6
WORST = -100.0  # below any tet's score
CENTRE = np.array([-1, -1, -1, 4, 4, 4]) / 9  # of a face, by its six nodes

Tet = tuple[int, ...]


@dataclass(frozen=True)
class Change:
    old: set[Tet]
    new: set[Tet]
    moved: dict[int, Floats] = field(default_factory=dict)
    split: tuple[int, int] | None = None  #: the edge on which the next vertex is made


def _scores(nodes: Floats) -> Floats:
    """A tet is good from 1."""
    evenness, quality = measures(nodes)
    return np.minimum(np.maximum(evenness / GOOD_JACOBIAN, -1), quality / GOOD_QUALITY)


def _with(tet: Tet, old: int, new: int) -> Tet:
    return tuple(new if corner == old else corner for corner in tet)


def _rows(tets: set[Tet]) -> Indices:
    return np.array(sorted(tets), np.int32).reshape(-1, 4)


class _Mender:
    def __init__(self, solid: Shape, patches: Patches, reach: float) -> None:
        self.patches, self.reach = patches, reach
        #: Places at which every straight tet has a volume, to fall back on.
        self.sound = list(solid.vertices)
        self.tets = set(map(tuple, solid.elements.tolist()))
        self.around: list[set[Tet]] = [set() for _ in self.sound]
        for tet in self.tets:
            for corner in tet:
                self.around[corner].add(tet)
        vertices = solid.vertices.copy()
        outer = np.unique(_core.boundary_faces(vertices, solid.elements))
        self.pinned = set(patches.draw_to_corners(vertices, outer, reach).tolist())
        self.places = list(vertices)

    def bad_tets(self) -> list[Tet]:
        """Puts the vertices on the surface. The worst come first."""
        vertices, rows = np.array(self.places), _rows(self.tets)
        _, tets, ends = with_middles(vertices, rows)
        nodes, _ = self.patches.place(vertices, _core.boundary_faces(vertices, rows), ends, self.reach)
        self.places = list(nodes[: len(vertices)])
        scores = _scores(nodes[tets])
        return [tuple(rows[k].tolist()) for k in np.argsort(scores, kind="stable") if scores[k] < 1]

    def improve(self, tet: Tet) -> bool:
        """Makes the change that raises the worst of the tets that it touches most, if any does."""
        best, gain = None, 0.02
        if tet not in self.tets or (own := self._score(Change({tet}, {tet}))) >= 1:
            return False
        for change in self._changes(tet):
            if (score := self._score(change)) - own <= gain:
                continue
            best, gain = change, score - own
            if score >= 1:
                break
        if best is not None:
            self._make(best)
        return best is not None

    def _outer_neighbours(self, vertex: int) -> set[int]:
        """Along the boundary. Faces inside belong to two tets."""
        once: set[frozenset[int]] = set()
        for tet in self.around[vertex]:
            once ^= set(map(frozenset, itertools.combinations(set(tet) - {vertex}, 2)))
        return set().union(*once)

    def _changes(self, tet: Tet) -> Iterator[Change]:
        """The mildest first. Each keeps the mesh's topology."""
        outer = {corner: self._outer_neighbours(corner) for corner in tet}
        near = {corner: set().union(*self.around[corner]) - {corner} for corner in tet}
        for corner, share in itertools.product(sorted(set(tet) - self.pinned), (0.5, 1)):
            middle = np.mean([self.places[one] for one in sorted(outer[corner] or near[corner])], axis=0)
            place = self.places[corner] + share * (middle - self.places[corner])
            yield Change(self.around[corner], self.around[corner], {corner: place})
        for a, b in itertools.combinations(tet, 2):
            c, d = set(tet) - {a, b}
            # Without the one tet at a boundary edge, the opposite edge takes its place.
            if len(self.around[a] & self.around[b]) == 1 and d not in outer[c]:
                yield Change({tet}, set())
        for a, b in itertools.permutations(tet, 2):
            shell = self.around[a] & self.around[b]
            if a in self.pinned or (outer[a] and (b not in outer[a] or len(outer[a] & outer[b]) != 2)):
                continue
            if near[a] & near[b] == set().union(*shell) - {a, b}:
                yield Change(set(self.around[a]), {_with(one, a, b) for one in self.around[a] - shell})
        for a, b in itertools.combinations(tet, 2):
            shell, made = self.around[a] & self.around[b], len(self.places)
            between = [a, b] if b in outer[a] else sorted(set().union(*shell))
            place = np.mean([self.places[one] for one in between], axis=0)
            yield Change(
                shell, {_with(one, end, made) for one in shell for end in (a, b)}, {made: place}, (a, b)
            )

    def _sound_place(self, vertex: int, change: Change) -> Floats:
        if change.split and vertex == len(self.sound):
            return np.asarray((self.sound[change.split[0]] + self.sound[change.split[1]]) / 2)
        return np.asarray(self.sound[vertex])

    def _score(self, change: Change) -> float:
        """Of the worst tet that the change makes, or lays bare."""
        judged = change.new or {
            other
            for tet in change.old
            for corner in tet
            for other in self.around[corner]
            if len({*tet} & {*other}) == 3
        }
        inner = set().union(*judged)
        nearby = set().union(*(self.around[one] for one in inner if one < len(self.around))) - change.old
        rows = np.vstack([_rows(judged), _rows(nearby - judged)])
        used, inverse = np.unique(rows, return_inverse=True)
        local = inverse.reshape(-1, 4).astype(np.int32)
        corners = np.array([self._sound_place(one, change) for one in used.tolist()])[local[: len(judged)]]
        sides = corners[:, 1:] - corners[:, :1]
        if not judged or (np.linalg.det(sides) <= 1e-3 * (sides**2).sum(axis=(1, 2)) ** 1.5 / 27).any():
            return WORST
        vertices = np.array(
            [change.moved[one] if one in change.moved else self.places[one] for one in used.tolist()]
        )
        _, tets, ends = with_middles(vertices, local)
        # All tets at an inner vertex are here, so the free faces at it are the mesh's own.
        faces = _core.boundary_faces(vertices, local)
        faces = faces[np.isin(used, list(inner))[faces].any(axis=1)]
        nodes, strays = self.patches.place(vertices, faces, ends, self.reach)
        tets = tets[: len(judged)]
        if np.isin(strays, tets).any():
            return WORST
        # Between its nodes, too, a face must follow the surface: to a tenth of the reach, it is good.
        faces = six_nodes(faces[np.isin(faces, tets).all(axis=1)], ends, len(vertices))
        gaps = self.patches.distances(CENTRE @ nodes[faces], self.reach) / (self.reach / 10)
        return float(min(_scores(nodes[tets]).min(), 1 / gaps.max(initial=0.1)))

    def _make(self, change: Change) -> None:
        if change.split:
            self.sound.append(self._sound_place(len(self.sound), change))
            self.places.append(self.sound[-1])
            self.around.append(set())
        for vertex, place in change.moved.items():
            self.places[vertex] = place
        gone, made = change.old - change.new, change.new - change.old
        self.tets.difference_update(gone)
        self.tets.update(made)
        for tet in gone | made:
            for corner in tet:
                self.around[corner] ^= {tet}


def mend(solid: Shape, patches: Patches, reach: float) -> tuple[Shape, Floats]:
    """The changed tets, at places where each straight one has a volume; and their vertices on the surface."""
    mender = _Mender(solid, patches, reach)
    for _ in range(MOST_ROUNDS):
        if not sum(map(mender.improve, mender.bad_tets())):
            break
    rows = _rows(mender.tets)
    return compact(np.array(mender.sound), rows), compact(np.array(mender.places), rows).vertices
