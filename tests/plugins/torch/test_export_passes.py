"""Exported programs reach the fused operators, and keep the results of their modules."""

import numpy as np
import pytest
import torch
from torch import nn

import opcore
from harness import operator_types

pytestmark = pytest.mark.usefixtures("each_engine")


class Mixed(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.norm = nn.Conv2d(3, 8, 3, padding=1), nn.BatchNorm2d(8)
        self.second = nn.Conv2d(8, 8, (1, 3), padding=(0, 2), dilation=2, groups=2, bias=False)
        self.linear, self.table = nn.Linear(128, 128), nn.Parameter(torch.randn(128, 128) / 10)
        self.norm.running_mean.normal_()

    def forward(self, x):
        image = self.norm(self.first(x)).relu()
        image = nn.functional.max_pool2d((self.second(image) + image).relu(), 2)
        h = torch.addmm(self.linear.bias, image.view(-1, 128), self.table.t() * 2)
        h = 0.5 * h * (1 + torch.tanh(0.7978845608028654 * (h + 0.044715 * h**3)))
        return nn.functional.silu(self.linear(nn.functional.dropout(h, training=False)))


class Overwriting(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv, self.linear = nn.Conv2d(3, 8, 1), nn.Linear(128, 128)

    def forward(self, x):
        image = self.conv(x)
        image.view(-1)[::2] = 1
        return self.linear(image.view(-1, 128) + 1)


def optimised_types(module, x):
    model = opcore.load(torch.export.export(module.eval(), (x,)))
    special = x.clone()
    special.view(-1)[0] = np.nan
    for each in (x, special):
        (y,) = model({model.inputs[0]: each.numpy()}).values()
        np.testing.assert_allclose(y, module(each).detach().numpy(), 1e-4, 1e-5)
    return operator_types(model).split()


@pytest.fixture(autouse=True)
def seeded():
    with torch.random.fork_rng():
        torch.manual_seed(0)
        yield


def test_convolutions_and_products_are_fused():
    types = optimised_types(Mixed(), torch.randn(2, 3, 8, 8))
    assert types[1:-1] == [
        *["FusedConv"] * 2,
        *["aten.permute.default", "aten.max_pool2d.default", "aten.reshape.default"],
        *["FusedLinear"] * 2,
    ]


def test_an_image_with_no_batch_is_convolved():
    assert "FusedConv" in optimised_types(nn.Conv2d(3, 4, 3), torch.randn(3, 5, 5))


def test_a_program_that_writes_through_views_keeps_its_layouts():
    types = optimised_types(Overwriting(), torch.randn(1, 3, 4, 4))
    assert "FusedLinear" in types
    assert "FusedConv" not in types
