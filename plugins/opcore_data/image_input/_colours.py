"""Random changes to the colours of an image whose channels are blue, green and red."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_LUMINANCE = np.array([0.114, 0.587, 0.299], np.float32)
# The principal components of ImageNet's colours, one a column, and their weights, for values to 1.
_COMPONENTS = np.array(
    [[-0.5836, -0.6948, 0.4203], [-0.5808, -0.0045, -0.8140], [-0.5675, 0.7192, 0.4009]]
)
_EIGENVALUES = np.array([0.2175, 0.0188, 0.0045])


def jittered(
    image: NDArray[Any], strengths: Sequence[float], rng: np.random.Generator
) -> NDArray[Any]:
    """Change the saturation, brightness and contrast in a random order, each up to its strength."""
    for which in rng.permutation(3):
        # Each of them moves the image toward or away from its greys, black or its mean grey.
        grey = (image @ _LUMINANCE)[..., None]
        neutral = (grey, 0, grey.mean())[which]
        image = neutral + (image - neutral) * (1 + rng.uniform(-1, 1) * strengths[which])
    return image


def relit(image: NDArray[Any], deviation: float, rng: np.random.Generator) -> NDArray[Any]:
    """Add one random colour to every pixel, as AlexNet was trained."""
    shift = 255 * _COMPONENTS @ (_EIGENVALUES * rng.normal(0, deviation, 3))
    return np.asarray(image + shift, np.float32)
