"""ResNet (He et al., 2016) and ResNeXt (Xie et al., 2017), with Caffe2's names for their blobs."""

from typing import Any

from opcore import NetError
from opcore.training import ModelHelper, brew

# For each depth, the number of blocks in each of the four stages.
RESNEXT_BLOCK_CONFIG = {
    18: (2, 2, 2, 2),
    34: (3, 4, 6, 3),
    50: (3, 4, 6, 3),
    101: (3, 4, 23, 3),
    152: (3, 8, 36, 3),
    200: (3, 24, 36, 3),
}
RESNEXT_STRIDES = [1, 2, 2, 2]


class ResNetBuilder:
    """Each method adds to the model after `prev_blob`, and moves that on.

    A layer is named by `comp_count`, the number of its block, and `comp_idx`, its place there.
    """

    def __init__(
        self,
        model: ModelHelper,
        prev_blob: Any,
        no_bias: int,
        is_test: bool,
        bn_epsilon: float = 1e-5,
        bn_momentum: float = 0.9,
    ) -> None:
        self.model, self.prev_blob = model, prev_blob
        self.no_bias, self.is_test = int(bool(no_bias)), is_test
        self.bn_epsilon, self.bn_momentum = bn_epsilon, bn_momentum
        self.comp_count = self.comp_idx = 0

    def add_conv(
        self,
        in_filters: int,
        out_filters: int,
        kernel: int,
        stride: int = 1,
        group: int = 1,
        pad: int = 0,
    ) -> Any:
        self.comp_idx += 1
        window = {"kernel": kernel, "stride": stride, "group": group, "pad": pad}
        self.prev_blob = self._conv(
            self.prev_blob, self._name("conv"), in_filters, out_filters, **window
        )
        return self.prev_blob

    def add_relu(self) -> Any:
        self.prev_blob = brew.relu(self.model, self.prev_blob, self.prev_blob)
        return self.prev_blob

    def add_spatial_bn(self, num_filters: int) -> Any:
        self.prev_blob = self._norm(self.prev_blob, self._name("spatbn"), num_filters)
        return self.prev_blob

    def add_bottleneck(
        self,
        input_filters: int,
        base_filters: int,
        output_filters: int,
        stride: int = 1,
        group: int = 1,
        spatial_batch_norm: bool = True,
    ) -> int:
        """A block of a 1x1, a 3x3 and a 1x1 convolution. Returns `output_filters`."""
        layers = [
            (input_filters, base_filters, 1),
            (base_filters, base_filters, 3, stride, group, 1),
            (base_filters, output_filters, 1),
        ]
        self._block(layers, stride, spatial_batch_norm)
        return output_filters

    def add_simple_block(
        self,
        input_filters: int,
        num_filters: int,
        down_sampling: bool = False,
        spatial_batch_norm: bool = True,
    ) -> None:
        """A block of two 3x3 convolutions."""
        stride = 2 if down_sampling else 1
        layers = [
            (input_filters, num_filters, 3, stride, 1, 1),
            (num_filters, num_filters, 3, 1, 1, 1),
        ]
        # Weights that Caffe2 has trained expect these settings on this block's shortcut.
        self._block(layers, stride, spatial_batch_norm, epsilon=1e-3, momentum=None)

    def _block(
        self, layers: list[Any], stride: int, has_norms: bool, **shortcut_norm: float | None
    ) -> None:
        """Each layer is the arguments of `add_conv`."""
        shortcut, self.comp_idx = self.prev_blob, 0
        for position, layer in enumerate(layers):
            if position:
                self.add_relu()
            self.add_conv(*layer)
            if has_norms:
                self.add_spatial_bn(layer[1])
        before, after = layers[0][0], layers[-1][1]
        if before != after:
            name = f"shortcut_projection_{self.comp_count}"
            shortcut = self._conv(shortcut, name, before, after, kernel=1, stride=stride)
            if has_norms:
                shortcut = self._norm(shortcut, f"{name}_spatbn", after, **shortcut_norm)
        self.prev_blob = brew.sum(self.model, [shortcut, self.prev_blob], self._name("sum"))
        self.add_relu()
        self.comp_count += 1
        self.comp_idx += 1

    def _name(self, kind: str) -> str:
        return f"comp_{self.comp_count}_{kind}_{self.comp_idx}"

    def _conv(self, x: Any, name: str, *channels: int, **window: int) -> Any:
        fill: Any = ("MSRAFill", {})
        return brew.conv(
            self.model, x, name, *channels, weight_init=fill, no_bias=self.no_bias, **window
        )

    def _norm(self, x: Any, name: str, channels: int, **changed: float | None) -> Any:
        settings = {"epsilon": self.bn_epsilon, "momentum": self.bn_momentum} | changed
        return brew.spatial_bn(self.model, x, name, channels, is_test=self.is_test, **settings)


def create_resnet_32x32(
    model: ModelHelper,
    data: Any,
    num_input_channels: int,
    num_groups: int,
    num_labels: int,
    is_test: bool = False,
) -> Any:
    """The net for CIFAR: three stages of `2 * num_groups` blocks. Returns the softmax."""
    x = brew.conv(model, data, "conv1", num_input_channels, 16, kernel=3, stride=1)
    x = brew.spatial_bn(model, x, "conv1_spatbn", 16, epsilon=1e-3, is_test=is_test)
    builder, channels = ResNetBuilder(model, brew.relu(model, x, "relu1"), 0, is_test), 16
    for width in 16, 32, 64:
        for _ in range(2 * num_groups):
            builder.add_simple_block(channels, width, down_sampling=channels != width)
            channels = width
    x = brew.average_pool(model, builder.prev_blob, "final_avg", kernel=8, stride=1)
    return brew.softmax(model, brew.fc(model, x, "last_out", 64, num_labels), "softmax")


def create_resnext(
    model: ModelHelper,
    data: Any,
    num_input_channels: int,
    num_labels: int,
    num_layers: int,
    num_groups: int,
    num_width_per_group: int,
    label: Any = None,
    is_test: bool = False,
    no_loss: bool = False,
    no_bias: int = 1,
    conv1_kernel: int = 7,
    conv1_stride: int = 2,
    final_avg_kernel: int = 7,
    log: object = None,
    bn_epsilon: float = 1e-5,
    bn_momentum: float = 0.9,
) -> Any:
    """Returns the softmax; with a `label`, that and the loss; with `no_loss`, the scores."""
    if num_layers not in RESNEXT_BLOCK_CONFIG:
        raise NetError(f"num_layers is one of {list(RESNEXT_BLOCK_CONFIG)}, not {num_layers!r}")
    channels, fill = 64, ("MSRAFill", dict[str, Any]())
    stem = {"kernel": conv1_kernel, "stride": conv1_stride, "pad": 3, "no_bias": no_bias}
    norm = {"epsilon": bn_epsilon, "momentum": bn_momentum, "is_test": is_test}
    x = brew.conv(model, data, "conv1", num_input_channels, channels, weight_init=fill, **stem)
    x = brew.spatial_bn(model, x, "conv1_spatbn_relu", channels, **norm)
    x = brew.max_pool(model, brew.relu(model, x, x), "pool1", kernel=3, stride=2, pad=1)

    # As Caffe2's weights expect, `bn_epsilon` and `bn_momentum` reach only the first norm.
    builder = ResNetBuilder(model, x, no_bias, is_test)
    inner, outer = num_groups * num_width_per_group, 64 if num_layers < 50 else 256
    for blocks, stride in zip(RESNEXT_BLOCK_CONFIG[num_layers], RESNEXT_STRIDES, strict=True):
        for step in [stride] + [1] * (blocks - 1):
            channels = builder.add_bottleneck(channels, inner, outer, step, num_groups)
        inner, outer = 2 * inner, 2 * outer

    window = {"kernel": final_avg_kernel, "stride": 1, "global_pooling": True}
    x = brew.average_pool(model, builder.prev_blob, "final_avg", **window)
    scores = brew.fc(model, x, f"last_out_L{num_labels}", channels, num_labels)
    if no_loss:
        return scores
    if label is None:
        return brew.softmax(model, scores, "softmax")
    return model.net.SoftmaxWithLoss([scores, label], ["softmax", "loss"])


def create_resnet50(
    model: ModelHelper,
    data: Any,
    num_input_channels: int,
    num_labels: int,
    label: Any = None,
    is_test: bool = False,
    no_loss: bool = False,
    no_bias: int = 0,
    conv1_kernel: int = 7,
    conv1_stride: int = 2,
    final_avg_kernel: int = 7,
) -> Any:
    """`create_resnext` with 50 layers, and one group of width 64."""
    rest = label, is_test, no_loss, no_bias, conv1_kernel, conv1_stride, final_avg_kernel
    return create_resnext(model, data, num_input_channels, num_labels, 50, 1, 64, *rest)
