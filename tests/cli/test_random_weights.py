"""Whatever a network proposes, nothing crosses. ipctk is the judge."""

import pytest
import torch
from contact_scenes import block, crossed_frames, has_pressed, scene_of

from lissom.learn.network import Network
from lissom.learn.settings import Configuration
from lissom.learn.weights import save_weights
from validation_cases import run


@pytest.mark.parametrize("law", ["barrier", "planes", "coupled"])
@pytest.mark.parametrize(("head", "size"), [("corrector", 0.02), ("corrector", 30), ("published", 1)])
def test_random_weights_cause_no_intersection(program, tmp_path, law, head, size):
    torch.manual_seed(0)
    network = Network(Configuration(head=head, cap=0.002))
    with torch.no_grad():
        for values in network.parameters():
            values += size * torch.randn_like(values)
    save_weights(network, file := tmp_path / "random.safetensors", {})
    tilted = {"rotate": {"axis": [1, 2, 0], "degrees": 25}, "velocity": [0, 0, -4]}
    bodies = [
        block("low", (0, 0, 0.005), cells=(2, 2, 2), carrier=8),
        block("high", (0, 0.02, 0.16), cells=(3, 3, 3), carrier=8, **tilted),
    ]
    scene = scene_of(bodies, steps=15, law=law, friction_mu=0.3)
    scene["solver"] |= {"method": "learned", "weights": str(file), "num_iterations": 4}
    result = run(program, scene, converged=False)
    assert has_pressed(result) and crossed_frames(result) == []
    if size < 30:  # some proposals lower the potential, so that the guard alone stands in their way
        assert result.arrays["rejected_queries"].sum() < 4 * 15
