"""Recognising attention and normalisation, as exporters spell them out."""

import numpy as np

from opcore import Graph, Node, Value
from opcore_onnx.passes._matching import (
    floats,
    is_cast_to_float32,
    kind_of,
    maker,
    number,
    only_reader,
    other_operand,
)
from opcore_torch.inference import put_attention, put_norm

# Beyond this, moving a factor across a product could make it overflow or vanish.
_GREATEST_SCALE = 1e4


def fuse_layers(graph: Graph) -> None:
    for node in graph.nodes:
        kind = kind_of(node)
        if kind == "Softmax":
            _attention(graph, node)
        elif kind == "Sqrt":
            _expanded_norm(graph, node)
        elif kind in ("LayerNormalization", "RMSNormalization"):
            _whole_norm(graph, node)


def _past_casts(value: Value, nodes: list[Node]) -> Value:
    """A shortcut serves only float32, on which a cast to that does nothing."""
    while (cast := only_reader(value, "Cast")) and is_cast_to_float32(cast):
        nodes.append(cast)
        value = cast.writes[0]
    return value


def _unscaled(value: Value, nodes: list[Node]) -> tuple[Value, float]:
    """What a value is a constant multiple of, and the factor."""
    if (node := maker(value, "Mul", "Div")) and len(value.readers) == 1 and not value.is_pinned:
        a, b = node.reads
        if kind_of(node) == "Mul" and a.is_constant:
            a, b = b, a
        if (factor := number(b)) and 1 / _GREATEST_SCALE < factor < _GREATEST_SCALE:
            nodes.append(node)
            return a, factor if kind_of(node) == "Mul" else 1 / factor
    return value, 1.0


def _attention(graph: Graph, softmax: Node) -> None:
    """softmax(q @ k * scale + mask) @ v, where NaNs among the weights may be set to 0."""
    nodes, scores, masks = [softmax], softmax.reads[0], []
    while (cast := scores.producer) and is_cast_to_float32(cast):
        nodes.append(cast)
        scores = cast.reads[0]
    if masking := maker(scores, "Add"):
        nodes.append(masking)
        scores = min(masking.reads, key=lambda x: not maker(_unscaled(x, [])[0], "MatMul"))
        masks.append(other_operand(masking, scores))
    scores, scale = _unscaled(scores, nodes)
    if not (product := maker(scores, "MatMul")):
        return
    (q, q_scale), (k, k_scale) = (_unscaled(value, nodes) for value in product.reads)
    weights = _past_casts(softmax.writes[0], nodes)
    if clears_nans := sorted(map(kind_of, weights.readers)) == ["IsNaN", "Where"]:
        test, choice = sorted(weights.readers, key=kind_of)
        if choice.reads[::2] != [test.writes[0], weights] or number(choice.reads[1]) != 0:
            return
        nodes += [test, choice]
        weights = _past_casts(choice.writes[0], nodes)
    if (mixing := only_reader(weights, "MatMul")) and mixing.reads[0] is weights:
        axis = softmax.arguments.get("axis", -1 if softmax.definition.op_version >= 13 else 1)
        inputs, scale = [q, k, mixing.reads[1], *masks], scale * q_scale * k_scale
        put_attention(graph, [*nodes, product, mixing], inputs, scale, axis, clears_nans)


def _is_mean_of_rows(node: Node | None) -> bool:
    if not node or not node.arguments.get("keepdims", 1):
        return False
    axes = node.reads[1].constant if len(node.reads) > 1 else node.arguments.get("axes", ())
    return np.array_equal(axes, [-1])


def _expanded_norm(graph: Graph, root: Node) -> None:
    """x / sqrt(mean(x * x) + epsilon) * scale + bias, where x may be a deviation from the mean."""
    if not (shift := maker(root.reads[0], "Add")):
        return
    variance, epsilon = shift.reads[0], number(shift.reads[1])
    mean = maker(variance, "ReduceMean")
    square = maker(mean.reads[0], "Pow", "Mul") if mean and _is_mean_of_rows(mean) else None
    if not (mean and square) or epsilon is None:
        return
    x, second = square.reads
    if not (second is x if kind_of(square) == "Mul" else np.array_equal(second.constant, 2)):
        return
    nodes, deviation = [square, mean, shift, root], root.writes[0]
    # T5 casts only what it squares.
    if x.producer and is_cast_to_float32(x.producer) and set(x.readers) == {square}:
        nodes.append(x.producer)
        x = x.producer.reads[0]
    last = only_reader(deviation, "Div", "Reciprocal")
    if last and (kind_of(last) == "Reciprocal" or number(last.reads[0]) == 1):
        nodes.append(last)
        inverse, last = last.writes[0], only_reader(last.writes[0], "Mul")
        if not last or other_operand(last, inverse) is not x:
            return
    elif not last or last.reads != [x, deviation]:
        return
    nodes.append(last)
    centring = maker(x, "Sub")
    centre = maker(centring.reads[1], "ReduceMean") if centring else None
    is_centred = False
    if centring and centre and _is_mean_of_rows(centre) and centre.reads[0] is centring.reads[0]:
        nodes += [centre, centring]
        x, is_centred = centring.reads[0], True
    y, vectors = _past_casts(last.writes[0], nodes), []
    for kind in ("Mul", "Add"):
        step = only_reader(y, kind)
        vector = floats(other_operand(step, y)) if step else None
        if not step or vector is None or vector.ndim != 1:
            break
        nodes.append(step)
        vectors.append(vector)
        y = step.writes[0]
    put_norm(graph, nodes, x, is_centred, epsilon, *vectors)


def _whole_norm(graph: Graph, node: Node) -> None:
    given, vectors = node.arguments, [floats(value) for value in node.reads[1:]]
    is_usual = given.get("axis", -1) == -1 and given.get("stash_type", 1) == 1
    if is_usual and len(node.outputs) == 1 and all(v is not None and v.ndim == 1 for v in vectors):
        is_centred = kind_of(node) == "LayerNormalization"
        put_norm(graph, [node], node.reads[0], is_centred, given.get("epsilon", 1e-5), *vectors)
