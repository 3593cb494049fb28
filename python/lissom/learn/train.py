"""`lissom train`: trains the network of `method: learned`."""

import argparse
import os
import shlex
import sys
import time
from pathlib import Path

from lissom.errors import InputError
from lissom.flags import Parser, count
from lissom.learn.settings import Settings, presets, read_settings


def main(arguments: list[str]) -> int:
    parser = Parser("train", description="Trains the network of method: learned.")
    add = parser.add_argument
    add("config", metavar="CONFIG", help=f"a YAML file, or a preset: {', '.join(presets())}")
    add(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="change one key, as in network.width=96",
    )
    add("--out", type=Path, metavar="FOLDER", help="for weights, state and logs; by default training/NAME")
    add("--resume", action="store_true", help="go on from the folder's last epoch")
    add("--minutes", metavar="N", help="train for this long in all, in place of a number of updates")
    add("--device", choices=["auto", "cpu", "cuda"], default="auto", help="by default a GPU, if there is one")
    add("--threads", type=count, default=1, metavar="N", help="of PyTorch, in each process (1)")
    add("--processes", type=count, default=1, metavar="N", help="that train together on this machine (1)")
    options = parser.parse_args(arguments)
    budget = ["updates=null", f"minutes={options.minutes}"] if options.minutes is not None else []
    settings = read_settings(options.config, (*budget, *options.set))
    started = int(os.environ.get("WORLD_SIZE", "1"))
    if started == 1 and options.processes > 1:
        from lissom.learn.meeting import run_ranks

        return run_ranks(options.processes, ["train", *arguments])
    if options.processes not in (1, started):
        raise InputError(f"--processes is {options.processes}, but {started} were started; leave it out")
    _train(settings, options, shlex.join(["lissom", "train", *arguments]))
    return 0


def _train(settings: Settings, options: argparse.Namespace, command: str) -> None:
    # An OpenBLAS under PyTorch has threads of its own, and reads their number as it loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", str(options.threads))
    # PyTorch takes seconds to load, which --help and a slip in the settings need not wait for.
    import torch

    from lissom.learn.folder import Folder
    from lissom.learn.ranks import joined_ranks
    from lissom.learn.trainer import Trainer

    torch.set_num_threads(options.threads)
    path = options.out or Path("training") / Path(options.config).stem
    with joined_ranks(options.device, settings.patience, _abandon) as ranks:
        folder = Folder(path, options.resume) if ranks.rank == 0 else None
        trainer = Trainer(settings, ranks, folder, command)
        for number, figures in enumerate(trainer.epochs()):
            if folder is None:
                continue
            if number == 0:
                print("epoch  updates  minutes     loss  replaced     ratio  residual  survivors  rejected")
            progress, scenes = trainer.progress, settings.validation.scenes
            survivors = f"{scenes - int(figures['lost'])} of {scenes}"
            print(
                f"{progress.epochs:5} {progress.updates:8} {progress.seconds / 60:8.1f} "
                f"{figures['loss']:8.4f} {figures['replaced']:9} {figures['ratio']:9.2e} "
                f"{figures['residual']:9.2e} {survivors:>10} {figures['rejected']:9.1%}"
                + "  best"
                * bool(figures["is_best"]),
                flush=True,
            )
    if folder:
        print(f"The best weights are {folder.best}")


def _abandon(reason: str) -> None:
    """The main thread may be in a collective call, which nothing interrupts."""
    print(f"error: {reason}", file=sys.stderr, flush=True)
    if not reason.startswith(f"rank {os.environ['RANK']} "):
        time.sleep(3)  # a launcher blames the rank that ends first
    os._exit(3)
