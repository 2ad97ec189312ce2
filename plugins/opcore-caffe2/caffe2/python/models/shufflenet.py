"""ShuffleNet V2 (Ma et al., 2018), with Caffe2's names for its blobs."""

from typing import Any

from opcore import NetError
from opcore.training import ModelHelper, brew

# For each width, the channels of the second stage, which the next two stages double.
_SECOND_STAGE = {"0.5x": 48, "1.0x": 116, "1.5x": 176, "2.0x": 244}
OUTPUT_CHANNELS = {
    width: [24, second, 2 * second, 4 * second, 2048 if width == "2.0x" else 1024]
    for width, second in _SECOND_STAGE.items()
}


class ShuffleNetV2Builder:
    """`create` builds the net, and leaves the scores in `last_out`.

    With `detection`, each branch begins with one more depthwise convolution, for a wider view.
    """

    def __init__(
        self,
        model: ModelHelper,
        data: Any,
        num_input_channels: int,
        num_labels: int,
        num_groups: int = 2,
        width: str = "1.0x",
        is_test: bool = False,
        detection: bool = False,
        bn_epsilon: float = 1e-5,
    ) -> None:
        if width not in OUTPUT_CHANNELS:
            raise NetError(f"width is one of {list(OUTPUT_CHANNELS)}, not {width!r}")
        self.model, self.prev_blob = model, data
        self.num_input_channels, self.num_labels = num_input_channels, num_labels
        self.num_groups, self.output_channels = num_groups, OUTPUT_CHANNELS[width]
        self.stage_repeats = [3, 7, 3]
        self.is_test, self.detection, self.bn_epsilon = is_test, detection, bn_epsilon

    def create(self) -> None:
        model, (channels, *stages, last) = self.model, self.output_channels
        x = self._conv(
            self.prev_blob, "stage1_conv", self.num_input_channels, channels, 3, stride=2
        )
        self.prev_blob = brew.max_pool(model, x, "stage1_pool", kernel=3, stride=2)
        for stage, (width, repeats) in enumerate(zip(stages, self.stage_repeats, strict=True), 2):
            self.add_spatial_ds_unit(f"stage{stage}_stride2", channels, width)
            for repeat in range(1, repeats + 1):
                self.add_basic_unit(f"stage{stage}_stride1_repeat{repeat}", width)
            channels = width
        self.last_conv = brew.conv(model, self.prev_blob, "conv5", channels, last, kernel=1)
        self.avg_pool = model.net.AveragePool(self.last_conv, "avg_pool", kernel=7)
        name = f"last_out_L{self.num_labels}"
        self.last_out = brew.fc(model, self.avg_pool, name, last, self.num_labels)

    def add_spatial_ds_unit(
        self, prefix: str, in_channels: int, out_channels: int, stride: int = 2
    ) -> None:
        """Both branches read all channels, and shrink the image."""
        left, half = self._widened(self.prev_blob, f"{prefix}_left", in_channels), out_channels // 2
        # This one name has no underscore before "left" in Caffe2's weights.
        left = self.add_dwconv3x3_bn(left, f"{prefix}left_dwconv", in_channels, stride)
        left = self.add_conv1x1_bn(left, f"{prefix}_left_conv1", in_channels, half)
        self._finish_unit(prefix, left, self.prev_blob, in_channels, half, stride)

    def add_basic_unit(self, prefix: str, in_channels: int, stride: int = 1) -> None:
        """Half of the channels pass unchanged."""
        left, right = self.model.net.Split(self.prev_blob, [f"{prefix}_left", f"{prefix}_right"])
        self._finish_unit(prefix, left, right, in_channels // 2, in_channels // 2, stride)

    def add_detection_unit(
        self,
        prev_blob: Any,
        prefix: str,
        in_channels: int,
        out_channels: int,
        kernel: int = 3,
        pad: int = 1,
    ) -> Any:
        shape = in_channels, out_channels, kernel
        x = self._conv(prev_blob, f"{prefix}_conv", *shape, group=in_channels, pad=pad)
        return self._norm(x, prefix, out_channels)

    def add_conv1x1_bn(self, prev_blob: Any, blob: str, in_channels: int, out_channels: int) -> Any:
        x = self._conv(prev_blob, blob, in_channels, out_channels, 1)
        x = self._norm(x, blob, out_channels)
        return brew.relu(self.model, x, x)

    def add_dwconv3x3_bn(self, prev_blob: Any, blob: str, channels: int, stride: int) -> Any:
        x = self._conv(prev_blob, blob, channels, channels, 3, group=channels, stride=stride, pad=1)
        return self._norm(x, blob, channels)

    def _finish_unit(
        self, prefix: str, left: Any, x: Any, channels: int, half: int, stride: int
    ) -> None:
        """The right branch, on `x`, and its shuffle with the left one."""
        x = self._widened(x, f"{prefix}_right", channels)
        x = self.add_conv1x1_bn(x, f"{prefix}_right_conv1", channels, half)
        x = self.add_dwconv3x3_bn(x, f"{prefix}_right_dwconv", half, stride)
        x = self.add_conv1x1_bn(x, f"{prefix}_right_conv2", half, half)
        x = brew.concat(self.model, [x, left], f"{prefix}_concat")
        self.prev_blob = self.model.net.ChannelShuffle(
            x, f"{prefix}_ch_shuffle", group=self.num_groups, kernel=1
        )

    def _widened(self, x: Any, branch: str, channels: int) -> Any:
        if not self.detection:
            return x
        return self.add_detection_unit(x, f"{branch}_detection", channels, channels)

    def _conv(self, x: Any, name: str, *shape: int, **window: int) -> Any:
        return brew.conv(self.model, x, name, *shape, weight_init=("MSRAFill", {}), **window)

    def _norm(self, x: Any, stem: str, channels: int) -> Any:
        return brew.spatial_bn(
            self.model, x, f"{stem}_bn", channels, epsilon=self.bn_epsilon, is_test=self.is_test
        )


def create_shufflenet(
    model: ModelHelper,
    data: Any,
    num_input_channels: int,
    num_labels: int,
    label: Any = None,
    is_test: bool = False,
    no_loss: bool = False,
) -> Any:
    """With a `label`, returns the softmax and the loss; with `no_loss`, the scores; else None."""
    builder = ShuffleNetV2Builder(model, data, num_input_channels, num_labels, is_test=is_test)
    builder.create()
    if no_loss:
        return builder.last_out
    if label is None:
        return None
    return model.net.SoftmaxWithLoss([builder.last_out, label], ["softmax", "loss"])
