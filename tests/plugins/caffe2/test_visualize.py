"""What `visualize` puts on matplotlib's axes."""

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib import pyplot

from caffe2.python import visualize


@pytest.fixture
def drawn():
    mpl.use("agg")
    yield lambda: pyplot.gca().images[-1]
    pyplot.close("all")


def test_patches_fill_a_square_grid_whose_gaps_are_their_mean(drawn):
    visualize.NCHW.ShowMultiple(np.array([1.0, 2, 6]).reshape(3, 1, 1, 1))
    assert drawn().get_array().tolist() == [[1, 3, 2], [3, 3, 3], [6, 3, 3]]
    assert drawn().get_cmap().name == "gray"
    assert not pyplot.gca().axison


def test_the_gap_the_columns_and_the_colours_can_be_chosen(drawn):
    picture = visualize.PatchVisualizer(gap=2).ShowMultiple([[1], [2], [5]], 3, "jet", np.max)
    assert picture.tolist() == drawn().get_array().tolist() == [[1, 5, 5, 2, 5, 5, 5]]
    assert drawn().get_cmap().name == "jet"


def test_images_are_stretched_to_the_range_of_colours(drawn):
    visualize.NHWC.ShowImages(np.int8([-100, 0, 100]).reshape(1, 1, 1, 3))
    assert drawn().get_array().tolist() == [[[0, 0.5, 1]]]


def test_both_orders_draw_the_same_channels(drawn):
    maps = np.arange(4.0).reshape(2, 1, 2)
    for order, patch in [(visualize.NCHW, maps), (visualize.NHWC, visualize.ChannelLast(maps))]:
        order.ShowChannels(patch)
        assert drawn().get_array().tolist() == [[0, 1, 1.5, 2, 3]]


@pytest.mark.parametrize(("size", "shape"), [(9, (3, 3)), (12, (2, 2, 3))])
def test_a_flat_patch_is_a_square(drawn, size, shape):
    visualize.NHWC.ShowSingle(np.linspace(0, 1, size))
    assert drawn().get_array().shape == shape


@pytest.mark.parametrize("shape", [(2, 5), (2, 3, 3, 2), (0, 2, 2)])
def test_other_shapes_are_refused(shape):
    with pytest.raises(ValueError, match=r"square|patch"):
        visualize.NHWC.ShowMultiple(np.ones(shape))
