"""The loop of updates, with its schedules."""

import math
import os
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch

from lissom import _core
from lissom.errors import InputError, RunError
from lissom.learn.folder import Folder
from lissom.learn.jobs import Pool
from lissom.learn.network import Network
from lissom.learn.ranks import Ranks
from lissom.learn.settings import Settings
from lissom.learn.validation import Validator
from lissom.learn.weights import load_weights, save_weights

LOG_EVERY = 100  # updates
MOST_SKIPS = 100  # in a row


@dataclass
class Progress:
    """The same on every rank."""

    updates: int = 0
    seconds: float = 0
    processor_seconds: float = 0  # of the busiest rank
    epochs: int = 0
    cap_increments: int = 0
    last_ratio: float = math.inf
    best: tuple[float, float] = (math.inf, math.inf)  # lost scenes and residual, of the full validation
    commands: list[str] = field(default_factory=list)


class Trainer:
    def __init__(self, settings: Settings, ranks: Ranks, folder: Folder | None, command: str) -> None:
        """Only the first rank has a folder."""
        self.settings, self.ranks, self.folder, self.progress = settings, ranks, folder, Progress()
        torch.manual_seed(settings.seed)
        self.network = Network(settings.network).to(ranks.device)
        options = settings.optimiser
        self.optimiser = torch.optim.AdamW(self.network.parameters(), fused=True)
        if state := ranks.gather(folder and folder.saved_state())[0]:
            self._take_weights(state["configuration"], state["network"], "the training to resume")
            self.optimiser.load_state_dict(state["optimiser"])
            self.progress = Progress(**state["progress"])
        elif settings.start:
            start = load_weights(settings.start)
            self._take_weights(asdict(start.configuration), start.state_dict(), settings.start)
            self.progress.cap_increments = settings.jobs.cap_increments
        self.optimiser.param_groups[0].update(betas=(0.9, options.beta), weight_decay=options.weight_decay)
        self.progress.commands.append(command)
        self.replica = ranks.replicate(self.network)
        self.pool = Pool(settings, [settings.seed, ranks.rank, self.progress.updates], ranks.tick)
        self.validator = Validator(settings, ranks)
        self._skips = 0

    @property
    def share(self) -> float:
        """Of the budget that is spent: of the updates or of the time, whichever is further on."""
        settings, progress = self.settings, self.progress
        of_updates = progress.updates / (settings.updates or math.inf)
        of_time = progress.seconds / 60 / (settings.minutes or math.inf)
        return min(1.0, max(of_updates, of_time))

    def epochs(self) -> Iterator[dict[str, float]]:
        """Trains to the end of the budget. Yields the figures of each epoch, once that is saved."""
        if self.share == 1:
            raise InputError("the training has spent its budget; give more with --minutes or --set updates=N")
        if self.folder:
            self.folder.open(self.settings, self.progress.updates)
        self._began = time.monotonic() - self.progress.seconds
        self._processor_began = time.process_time() - self.progress.processor_seconds
        try:
            while self.share < 1:
                yield self._epoch()
        finally:
            if self.folder:
                self.folder.close()

    def _take_weights(self, configuration: dict[str, Any], tensors: dict[str, Any], source: str) -> None:
        for key, value in asdict(self.settings.network).items():
            if key != "cap" and configuration[key] != value:
                raise InputError(
                    f"network.{key} is {value}, but {configuration[key]} in {source}; make them equal"
                )
        self.network.load_state_dict(tensors)

    def _epoch(self) -> dict[str, float]:
        settings, progress, jobs = self.settings, self.progress, self.settings.jobs
        self.pool.limits = jobs.stages[min(progress.epochs // jobs.epochs_per_stage, len(jobs.stages) - 1)]
        if settings.network.head != "corrector" and jobs.cap_increments:
            share = min(1.0, progress.cap_increments / jobs.cap_increments)
            self.network.cap = settings.network.cap * (1 - 0.9 * (1 - share))
        tally: defaultdict[str, list[float]] = defaultdict(list)
        losses, epoch = [], int(self.share * settings.epochs)
        has_ended = False
        while not has_ended:
            self._update(tally)
            progress.seconds = self.ranks.largest(time.monotonic() - self._began)
            has_ended = int(self.share * settings.epochs) > epoch
            if has_ended or progress.updates % LOG_EVERY == 0:
                losses += tally["loss"]
                self._log("training", {name: float(np.mean(row)) for name, row in tally.items() if row})
                tally.clear()
        replaced = sum(self.ranks.gather(self.pool.failures.total()))
        self._log("replaced", {"all_ranks": replaced, **self.pool.failures})
        self.pool.failures.clear()
        return self._validate_and_save() | {"loss": float(np.mean(losses or math.nan)), "replaced": replaced}

    def _update(self, tally: dict[str, list[float]]) -> None:
        options, device = self.settings.optimiser, self.ranks.device
        features = {name: torch.from_numpy(values).to(device) for name, values in self.pool.ask().items()}
        output = self.replica(features)
        slopes = self.pool.answer(output.detach().cpu().numpy(), tally)
        self.optimiser.zero_grad()
        self.ranks.backward(output, torch.from_numpy(slopes).to(device))
        group = self.optimiser.param_groups[0]
        norm = float(torch.nn.utils.clip_grad_norm_(group["params"], options.clip, foreach=True))
        fall = options.rate - options.final_rate
        rate = options.final_rate + fall * (1 + math.cos(math.pi * self.share)) / 2
        self.progress.updates += 1
        rate *= min(1.0, self.progress.updates / max(options.warm_up, 1))
        tally["rate"].append(rate)
        tally["skipped"].append(not math.isfinite(norm))
        if math.isfinite(norm):
            tally["gradient_norm"].append(norm)
            group["lr"], self._skips = rate, 0
            self.optimiser.step()
            return
        self._skips += 1
        if self._skips == MOST_SKIPS:
            raise RunError(
                f"the gradient was not finite in {MOST_SKIPS} updates in a row; lower optimiser.rate"
            )

    def _validate_and_save(self) -> dict[str, float]:
        progress = self.progress
        with tempfile.TemporaryDirectory() as scratch:
            save_weights(self.network, file := Path(scratch) / "weights.safetensors", {})
            figures = self.validator(_core.Weights(os.fsencode(file)))
        progress.epochs += 1
        progress.cap_increments += figures["ratio"] <= progress.last_ratio
        progress.last_ratio = figures["ratio"]
        is_best = (figures["lost"], figures["residual"]) <= progress.best
        if is_best:
            progress.best = figures["lost"], figures["residual"]
        progress.seconds = self.ranks.largest(time.monotonic() - self._began)
        progress.processor_seconds = self.ranks.largest(time.process_time() - self._processor_began)
        self._log("validation", figures | {"cap": self.network.cap})
        if self.folder:
            provenance = {
                "command": " && ".join(progress.commands),
                "seed": self.settings.seed,
                "seconds": round(progress.seconds, 1),
                "processor_seconds": round(progress.processor_seconds, 1),
                "updates": progress.updates,
                "ranks": self.ranks.count,
                "lissom": _core.version,
            }
            for file in [self.folder.last] + [self.folder.best] * is_best:
                save_weights(self.network, file, provenance)
            self.folder.save_state(
                {
                    "configuration": asdict(self.settings.network),
                    "network": self.network.state_dict(),
                    "optimiser": self.optimiser.state_dict(),
                    "progress": asdict(progress),
                }
            )
        return figures | {"is_best": is_best}

    def _log(self, group: str, figures: dict[str, float]) -> None:
        if self.folder:
            self.folder.log(group, figures, self.progress.updates)
