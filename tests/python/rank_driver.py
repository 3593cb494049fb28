"""Runs torchrun on the loopback alone, or is one of its ranks: `lissom train`, with a twist for rank 1.
A rank that loads a pickle fails.

Usage: rank_driver.py TWIST TRAIN_ARGUMENTS...
"""

import os
import pickle
import signal
import socket
import sys
import time
from functools import partial


def launch():
    from torch.distributed import run
    from torch.distributed.elastic.rendezvous import static_tcp_rendezvous as rendezvous

    # Left alone, the store would listen on every address.
    listener = socket.create_server(("127.0.0.1", 0))
    port = listener.getsockname()[1]
    rendezvous.TCPStore = partial(rendezvous.TCPStore, master_listen_fd=listener.detach())
    os.environ |= {"OMP_NUM_THREADS": "1"}
    run.main(["--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}", *sys.argv])


def refuse(*_, **__):
    raise AssertionError("a rank has loaded a pickle")


def serve(rank, twist, arguments):
    # Before PyTorch is imported, which keeps its own names for them.
    pickle.load = pickle.loads = refuse
    pickle.Unpickler = type("Unpickler", (pickle.Unpickler,), {"load": refuse})

    import numpy as np
    import torch

    from lissom.__main__ import main
    from lissom.learn.jobs import Pool
    from lissom.learn.trainer import Trainer
    from lissom.learn.weights import save_weights

    answer, epochs, calls = Pool.answer, Trainer.epochs, iter(range(10**6))

    def twisted(*given):
        slopes = answer(*given)
        if rank == 1 and next(calls) == 3:
            print("twisted", flush=True)
            match twist:
                case "overflow":
                    slopes[0, 0] = np.nan
                case "raise":
                    raise MemoryError("no room")
                case "hang":
                    time.sleep(300)
                case "freeze":
                    os.kill(os.getpid(), signal.SIGSTOP)
        return slopes

    def saving(trainer):
        yield from epochs(trainer)
        save_weights(trainer.network, f"rank{rank}.safetensors", {})

    if rank > 0:  # the first reads its folder's state with it
        torch.load = refuse
    Pool.answer, Trainer.epochs = twisted, saving
    # Only rank 1 has contact tokens, and its scenes are far slower.
    mix = "beams: 0, blocks: 0, shapes: 0" if rank == 1 else "blocks: 0, voxel: 0, planes: 0, coupled: 0"
    return main(["train", *arguments, "--device", "cpu", "--set", f"scenes.mix={{{mix}}}"])


if __name__ == "__main__":
    sys.exit(serve(int(os.environ["RANK"]), sys.argv[1], sys.argv[2:]) if "RANK" in os.environ else launch())
