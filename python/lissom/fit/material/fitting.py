"""`lissom.fit_material`."""

import math
import os
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from lissom.errors import Doubt, InputError, warn
from lissom.fit.material.curves import Curve, Reader
from lissom.fit.material.laws import MODELS, MODULI, MOST_TERMS
from lissom.fit.material.outcome import MaterialFit
from lissom.fit.material.regression import best_law
from lissom.values import FileName, choices, finite_array

Test: TypeAlias = FileName | tuple[ArrayLike, ArrayLike]
Tests: TypeAlias = Test | Sequence[Test]
DENSITY = 1100.0  # of a usual rubber, in kg/m³


def fit_material(
    model: str = "yeoh",
    *,
    tension: Tests = (),
    compression: Tests = (),
    planar: Tests = (),
    equibiaxial: Tests = (),
    data: FileName | Sequence[FileName] = (),
    strain: str | Sequence[str] = (),
    stress: str | Sequence[str] = (),
    length: float | None = None,
    area: float | None = None,
    max_stretch: float | None = None,
    terms: int | None = None,
    density: float | None = None,
) -> MaterialFit:
    """Fits a rubber's law to tests. The arguments are the flags of `lissom fit`, with sizes in SI.

    A test is a table's file, or a pair of arrays: stretches and nominal stresses in Pa.
    """
    _check(model, terms, length=length, area=area, max_stretch=max_stretch, density=density)
    notes: list[str] = []
    doubts: list[Doubt] = []

    def doubt(kind: str, message: str) -> None:
        doubts.append(Doubt(kind=kind, time=0.0, body="", message=message))

    strain, stress = ([said] if isinstance(said, str) else said for said in (strain, stress))
    reader = Reader(strain, stress, length, area, max_stretch, notes.append, doubt)
    given = {"tension": tension, "compression": compression, "planar": planar, "equibiaxial": equibiaxial}
    curves = [curve for kind, tests in given.items() for curve in _curves_of(reader, kind, tests)]
    curves += [reader.read(None, file) for file in ([data] if isinstance(data, str | os.PathLike) else data)]
    if not curves:
        raise InputError(f"there is no test to fit; give a table as {', '.join(given)} or data")
    reader.refuse_unused()
    points = sum(len(np.setdiff1d(curve.stretches, 1)) for curve in curves)
    needed = len(MODULI[model]) if model in MODULI else 2 * (terms or 1)
    if points < needed:
        raise InputError(f"{model} has {needed} constants, but the tests have only {points} stretches")
    if density is None:
        notes.append(f"the density of {DENSITY:g} is that of a usual rubber; --density gives yours")
    law = best_law(model, curves, terms or min(MOST_TERMS, points // 2))
    fit = MaterialFit(law, curves, density or DENSITY, notes, doubts)
    for kind, message in fit.doubts():
        doubt(kind, message)
    warn(doubts)
    return fit


def _check(model: str, terms: int | None, **sizes: float | None) -> None:
    if model not in MODELS:
        raise InputError(f"no model '{model}' is fitted to tables; {choices(model, MODELS)}")
    if terms is not None and (model != "ogden" or terms not in range(1, MOST_TERMS + 1)):
        raise InputError(f"terms is {terms} with {model}; only ogden has terms, from 1 to {MOST_TERMS}")
    for name, size in sizes.items():
        least = int(name == "max_stretch")
        if size is not None and not least < size < math.inf:
            raise InputError(f"{name} is {size:g}, and must be above {least}")


def _is_file(test: object) -> bool:
    return isinstance(test, str | os.PathLike)


def _curves_of(reader: Reader, kind: str, tests: Any) -> Iterator[Curve]:
    is_one = _is_file(tests) or (len(tests) > 0 and not _is_file(tests[0]) and np.ndim(tests[0]) < 2)
    for i, test in enumerate([tests] if is_one else tests):
        if _is_file(test):
            yield reader.read(kind, test)
            continue
        name = f"{kind}[{i}]"
        if len(test) != 2 or not np.size(test[0]):
            raise InputError(f"{name} must be a file, or a pair of arrays: stretches and nominal stresses")
        stretches, stresses = (finite_array(name, values, (np.size(test[0]),)) for values in test)
        yield reader.checked(Curve(kind, name, stretches, stresses))
