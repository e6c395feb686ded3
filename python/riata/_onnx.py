"""A model as an ONNX graph."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from riata._types import Floats
from riata.model import Model

# Old enough for every maintained runtime, and new enough to have all that is used in float64.
_OPSETS = {"": 17, "ai.onnx.ml": 3}
_IR_VERSION = 8


class _Graph:
    def __init__(self, reserved: set[str]) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self.inputs: list[ValueInfoProto] = []
        self.outputs: list[ValueInfoProto] = []
        self.names = reserved  # Columns are the user's text, so other names give way to them.

    def fresh(self, name: str) -> str:
        while name in self.names:
            name += "_"
        self.names.add(name)
        return name

    def constant(self, values: NDArray[Any]) -> str:
        name = self.fresh(f"constant{len(self.constants)}")
        self.constants.append(numpy_helper.from_array(values, name))
        return name

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = self.fresh(f"value{len(self.nodes)}")
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def input(self, name: str, element: int, *shape: int) -> str:
        self.inputs.append(helper.make_tensor_value_info(name, element, ["rows", *shape]))
        return name

    def output(self, name: str, value: str, element: int, *shape: int) -> None:
        name = self.fresh(name)
        self.nodes.append(helper.make_node("Identity", [value], [name]))
        self.outputs.append(helper.make_tensor_value_info(name, element, ["rows", *shape]))


def _linear(graph: _Graph, model: Model, weights: Floats) -> str:
    """The linear predictor, rows x outputs."""
    terms, start = [], 0
    for name, levels in (model.columns or {}).items():
        if not name:
            raise ValueError("ONNX cannot take an input whose name is empty: rename that column")
        if levels is None:
            column = graph.node(
                "Unsqueeze", graph.input(name, TensorProto.DOUBLE), graph.constant(np.array([1]))
            )
            terms.append(graph.node("Mul", column, graph.constant(weights[start])))
        else:
            if None in levels and "" in levels:
                raise ValueError(
                    f"Column {name!r} has both a missing level and an empty one, and ONNX has only "
                    "the empty string for either"
                )
            codes = graph.node(
                "LabelEncoder",
                graph.input(name, TensorProto.STRING),
                domain="ai.onnx.ml",
                keys_strings=[level or "" for level in levels],
                values_int64s=list(range(len(levels))),
                default_int64=len(levels),
            )
            # The last row is for levels that were not seen in training.
            table = np.vstack([weights[start : start + len(levels)], np.zeros(weights.shape[1])])
            terms.append(graph.node("Gather", graph.constant(table), codes))
        start += 1 if levels is None else len(levels)
    if model.columns is None:
        x = graph.input(graph.fresh("X"), TensorProto.DOUBLE, model.n_features)
        terms.append(graph.node("MatMul", x, graph.constant(weights)))
    return graph.node("Sum", *terms, graph.constant(np.atleast_1d(model.intercept)))


def to_onnx(model: Model) -> ModelProto:
    graph = _Graph(set(model.columns or ()))
    weights = np.atleast_2d(model.coef).T
    outputs = weights.shape[1]
    linear = _linear(graph, model, weights)
    if model.classes is None:
        mean = graph.node("Exp", linear) if model.link == "log" else linear
        if outputs == 1:
            mean = graph.node("Squeeze", mean, graph.constant(np.array([1])))
        graph.output("prediction", mean, TensorProto.DOUBLE, *[outputs] * (outputs > 1))
    else:
        if outputs == 1:
            linear = graph.node("Mul", linear, graph.constant(np.array([0.0, 1.0])))
        classes = np.array(model.classes.tolist())
        labels = graph.constant(classes.astype(object) if classes.dtype.kind == "U" else classes)
        element = graph.constants[-1].data_type
        chosen = graph.node("ArgMax", linear, axis=1, keepdims=0)
        graph.output("prediction", graph.node("Gather", labels, chosen), element)
        if model.link != "identity":
            graph.output(
                "probabilities",
                graph.node("Softmax", linear, axis=1),
                TensorProto.DOUBLE,
                len(classes),
            )
    return helper.make_model(
        helper.make_graph(graph.nodes, "riata", graph.inputs, graph.outputs, graph.constants),
        opset_imports=[helper.make_opsetid(*opset) for opset in _OPSETS.items()],
        ir_version=_IR_VERSION,
        producer_name="riata",
    )
