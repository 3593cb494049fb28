"""What the command prints: progress, notes and warnings to stderr, and the summary to stdout."""

import sys
import time

from lissom.fit.parameters import Parameter
from lissom.fit.search import Search, Trial
from lissom.fit.verdict import Verdict
from lissom.values import Floats


class Console:
    def __init__(self, parameters: list[Parameter], steps: int, is_quiet: bool) -> None:
        self._parameters, self._steps, self._is_quiet = parameters, steps, is_quiet
        self._is_live = sys.stderr.isatty() and not is_quiet
        self._began = time.monotonic()
        self.kinds: list[str] = []  #: of the warnings so far

    def _say(self, line: str) -> None:
        print("\r\x1b[K" * self._is_live + line, file=sys.stderr, flush=True)

    def note(self, message: str) -> None:
        if not self._is_quiet:
            self._say(f"note: {message}")

    def warn(self, kind: str, message: str) -> None:
        self.kinds.append(kind)
        self._say(f"warning ({kind}): {message}")

    def on_step(self, step: int) -> None:
        if self._is_live:
            print(f"\r\x1b[Kstep {step} of {self._steps}\r", end="", file=sys.stderr, flush=True)

    def on_trial(self, number: int, point: Floats, outcome: Trial | str) -> None:
        pairs = zip(self._parameters, point, strict=True)
        values = "  ".join(f"{_short_name(one)} {one.value(at):<11.6g}" for one, at in pairs).rstrip()
        if isinstance(outcome, str):
            self.warn("failed_run", f"run {number}, at {' '.join(values.split())}, is set aside: {outcome}")
        elif not self._is_quiet:
            error, seconds = 100 * outcome.error, time.monotonic() - self._began
            verb = "probe" if outcome.gradient is None else "run"
            self._say(f"{verb:<5} {number:>3}  {seconds:5.0f} s  misfit {error:8.3f} %  {values}")

    def summarise(self, search: Search, verdict: Verdict, files: dict[str, object]) -> None:
        lines = [
            *(f"{parameter}: {value}" for parameter, value in verdict.values()),
            f"misfit: {100 * search.best.error:.3g} %, from {100 * search.first.error:.3g} %",
            f"rows: {len(search.misfit.rows)} of {len(search.misfit.abscissa.values)}",
            f"runs: {search.runs}",
            f"settled: {'yes' if search.is_settled else 'NO'}",
            *(f"{name}: {file}" for name, file in files.items()),
        ]
        if self.kinds:
            lines.append(f"warnings: {len(self.kinds)} ({', '.join(dict.fromkeys(self.kinds))})")
        print("\n".join(lines))


def _short_name(parameter: Parameter) -> str:
    *others, last = parameter.paths[0].split(".")
    return f"{others[-1]}.{last}" if last.isdecimal() else last
