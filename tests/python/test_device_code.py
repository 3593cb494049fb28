"""Elements and laws compile as CUDA device code."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2] / "src"
# Each kernel uses its result, so that nothing is optimised away before it is checked.
PROGRAM = """
#include "lissom/energy/barrier.hpp"
#include "lissom/energy/cohesion.hpp"
#include "lissom/energy/element.hpp"
#include "lissom/energy/friction.hpp"
#include "lissom/energy/laws.hpp"
#include "lissom/energy/membrane_law.hpp"
#include "lissom/terms/bending/hinge.hpp"
using namespace lissom;

template <class Element>
__global__ void element(Nodes<double, Element::nodes>* x, Parameters<Element, double> p, double* out) {
  *out = hessian_of<Element>(*x, p)[1];
  *x = residual_of<Element>(*x, p);
}

template <class Law>
__device__ double elastic(Law law, double x) {
  const Moduli<double> moduli = moduli_of<double>(law, x, x, {});
  const Matrix3<double> deformation = Matrix3<double>::diagonal(x);
  return elastic_response(law, moduli, deformation, cofactor(deformation), x).stress.x.x;
}

__global__ void laws(double* x, Law law, Nodes<double, 4>* corners, PlaneTensor<double> strain) {
  x[0] = with_law(law, [&](auto one) { return elastic(one, x[0]); });
  x[1] = Barrier{x[0], x[1], x[2] > 0, std::uint8_t(x[3])}.at(x[4]).curvature;
  x[2] = Friction<>{x[0], x[1]}.at(x[2]).value + Friction<>{x[0], x[1]}.secant(x[2]);
  x[3] = Cohesion<>::of(x[0], x[1], x[2], x[3]).energy(x[4]);
  x[4] = DampedMembrane<double>::at(strain, strain, x[0], StressFloor<double>{x[1]}, x[2]).energy +
         membrane_state(strain, x[0], StrainCaps<double>{x[1], x[2]}).stress.mean;
  *corners = HingeShape<double>(*corners, {x[0], x[1]}).slopes(x[2], x[3]);
}
"""


def compile_for_the_device(text, folder):
    nvcc = shutil.which("nvcc") or pytest.skip("nvcc is not installed")
    (folder / "check.cu").write_text(text)
    flags = ["-std=c++20", "--expt-relaxed-constexpr", "-Werror", "cross-execution-space-call", "-ptx"]
    command = [nvcc, *flags, "-diag-error=20011,20014", f"-I{SOURCE}", "check.cu"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.mark.full
def test_every_element_and_law_compiles(tmp_path):
    text, count = PROGRAM, 0
    for header in sorted(SOURCE.glob("lissom/terms/*/element.hpp")):
        text += f'#include "{header}"\n'
        for name in re.findall(r"struct (\w+) \{\n  static constexpr int nodes", header.read_text()):
            text += (
                f"auto* const kernel_{name} = element<{name}>;\nvoid* keep_{name} = (void*)kernel_{name};\n"
            )
            count += 1
    done = compile_for_the_device(text, tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    assert (tmp_path / "check.ptx").read_text().count(".entry") == count + 1 > 1


@pytest.mark.full
def test_an_element_for_the_host_alone_is_an_error(tmp_path):
    element = """
struct Host {
  static constexpr int nodes = 1, parameters = 1;
  template <class S>
  static S energy(const Nodes<S, 1>& x, const std::array<S, 1>& p) { return p[0] * x[0].x; }
};
void* keep = (void*)element<Host>;
"""
    done = compile_for_the_device(PROGRAM + element, tmp_path)
    assert done.returncode != 0 and "__host__ function" in done.stdout + done.stderr
