"""The graph transformer that proposes a change of shape for each cell of a carrier.

src/lissom/learned/network.cpp computes the same from the same weights, under the same names.
"""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from lissom.learn.settings import Configuration

MODES = 21
NODE_VALUES, EDGE_VALUES, CONDITIONS = 143, 69, 17
CONTACT_VALUES, SURFACE_VALUES = 19, 13
MOST_CONTACTS, MOST_TRIANGLES = 24, 16  # tokens of a cell
SUMMARY = 16
SIZE_INPUT = 140  # among a node's values: the logarithm of the gradient's size


class Perceptron(nn.Module):
    def __init__(self, inputs: int, hidden: int, outputs: int) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(inputs, hidden), nn.Linear(hidden, outputs)

    def forward(self, values: Tensor) -> Tensor:
        return self.second(nn.functional.silu(self.first(values)))


def zeroed(layer: nn.Linear) -> nn.Linear:
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


def normed(values: Tensor) -> Tensor:
    return nn.functional.layer_norm(values, values.shape[-1:])


class TokenEncoder(nn.Module):
    """Sums up the tokens of each cell. A cell without any gets zeros."""

    HEADS = 2

    def __init__(self, inputs: int, width: int, most: int, mixes: bool) -> None:
        super().__init__()
        self.most, self.mixes = most, mixes
        self.embed = Perceptron(inputs, width, width)
        if mixes:
            self.attend, self.merge = nn.Linear(width, 3 * width), nn.Linear(width, width)
            self.feed = Perceptron(width, 4 * width, width)
        self.summary = zeroed(nn.Linear(2 * width, SUMMARY))

    def forward(self, tokens: Tensor, cell: Tensor, cells: int) -> Tensor:
        """`cell` is ascending."""
        result = tokens.new_zeros(cells, SUMMARY + 1)
        if len(tokens) == 0:
            return result
        owners, row, counts = torch.unique_consecutive(cell.long(), return_inverse=True, return_counts=True)
        places = torch.arange(int(counts.max()), device=cell.device)
        column = torch.arange(len(cell), device=cell.device) - (counts.cumsum(0) - counts)[row]

        def padded(values: Tensor, filler: float = 0.0) -> Tensor:
            empty = values.new_full((len(owners), len(places), values.shape[1]), filler)
            return empty.index_put((row, column), values)

        values = self.embed(tokens)
        if self.mixes:
            parts = (
                padded(self.attend(normed(values))).unflatten(2, (3, self.HEADS, -1)).permute(2, 0, 3, 1, 4)
            )
            mask = (places < counts[:, None])[:, None, None]
            mixed = nn.functional.scaled_dot_product_attention(*parts, attn_mask=mask)
            values = values + self.merge(mixed.transpose(1, 2)[row, column].flatten(1))
            values = values + self.feed(normed(values))
        pooled = torch.cat([padded(values).sum(1) / counts[:, None], padded(values, -torch.inf).amax(1)], 1)
        return result.index_copy(0, owners, torch.cat([self.summary(pooled), counts[:, None] / self.most], 1))


class Network(nn.Module):
    """From the features of one query, or of several that were joined, to the 21 outputs of each cell.

    Untrained, the published head proposes nothing and the corrector proposes the analytic step.
    """

    def __init__(self, configuration: Configuration) -> None:
        super().__init__()
        self.configuration = configuration
        self.cap = configuration.cap  # training raises it to this
        width, heads, edge_width = configuration.width, configuration.heads, configuration.edge_width
        token_width, surface = configuration.token_width, configuration.surface
        self.contact = TokenEncoder(CONTACT_VALUES, token_width, MOST_CONTACTS, mixes=True)
        if surface != "off":
            self.surface = TokenEncoder(SURFACE_VALUES, token_width, MOST_TRIANGLES, surface == "attention")
        self.nodes = Perceptron(NODE_VALUES + (SUMMARY + 1) * (1 if surface == "off" else 2), width, width)
        if configuration.head != "corrector":
            # Its step must follow the gradient's size over decades, and this one input tells of that.
            self.nodes.first.weight.data[:, SIZE_INPUT] *= 20
        self.edges = Perceptron(EDGE_VALUES, edge_width, edge_width)
        self.conditions = Perceptron(CONDITIONS, width, width)
        self.modulate = zeroed(nn.Linear(width, 4 * width))
        self.attend, self.edge_score = nn.Linear(width, 3 * width), nn.Linear(edge_width, heads)
        # It reads each head's weighted sum of the senders' values, and then its sum of the edges.
        self.merge = nn.Linear(width + heads * edge_width, width)
        self.feed = Perceptron(width, 4 * width, width)
        self.output = zeroed(nn.Linear(width, MODES + (3 if configuration.head == "corrector" else 1)))

    def forward(self, features: Mapping[str, Tensor]) -> Tensor:
        cells = len(features["nodes"])
        inputs = [
            features["nodes"],
            self.contact(features["contact_tokens"], features["contact_cell"], cells),
        ]
        if self.configuration.surface != "off":
            inputs.append(self.surface(features["surface_tokens"], features["surface_cell"], cells))
        state = self.nodes(torch.cat(inputs, 1))
        modulation = self.modulate(self.conditions(features["conditions"])).index_select(0, features["body"])
        first_scale, first_shift, second_scale, second_shift = modulation.chunk(4, 1)
        state = state + self.merge(self._messages(normed(state) * (1 + first_scale) + first_shift, features))
        state = state + self.feed(normed(state) * (1 + second_scale) + second_shift)
        output = self.output(normed(state))
        free, gains = output[:, :MODES], output[:, MODES:]
        if self.configuration.head != "corrector":
            return self.cap * gains.sigmoid() * free * (1 + free.square().sum(1, keepdim=True)).rsqrt()
        gains = gains.tanh()
        gains = torch.cat([(2 * gains[:, :1]).exp(), gains[:, 1:]], 1)
        return free + (gains[:, :, None] * features["bases"].unflatten(1, (3, MODES))).sum(1)

    def _messages(self, state: Tensor, features: Mapping[str, Tensor]) -> Tensor:
        heads = self.configuration.heads
        source, target = features["edge_source"], features["edge_target"].long()
        edges = self.edges(features["edges"])
        queries, keys, values = self.attend(state).unflatten(1, (3, heads, -1)).unbind(1)

        def summed(of_edges: Tensor) -> Tensor:
            return of_edges.new_zeros(len(state), *of_edges.shape[1:]).index_add(0, target, of_edges)

        scores = (queries.index_select(0, target) * keys.index_select(0, source)).sum(2)
        scores = scores * keys.shape[2] ** -0.5 + self.edge_score(edges)
        highest = scores.new_full((len(state), heads), -torch.inf).scatter_reduce(
            0, target[:, None].expand(-1, heads), scores.detach(), "amax"
        )
        weights = (scores - highest.index_select(0, target)).exp()
        weights = (weights / summed(weights).index_select(0, target))[:, :, None]
        parts = [weights * values.index_select(0, source), weights * edges[:, None]]
        return torch.cat([summed(part.flatten(1)) for part in parts], 1)
