"""Networks for tests, and the labels that they should give, worked out with NumPy and `Board`."""

import zlib

import numpy as np


def linear_model(shape, policy_size, seed=0):
    """Its weights are whole numbers, so its logits are exact for any size of batch. Some tie."""
    dice = np.random.default_rng(seed)
    squares = int(np.prod(shape))
    hidden = dice.integers(-2, 3, (squares, 8)).astype(np.float32)
    policy = dice.integers(-2, 3, (8, policy_size)).astype(np.float32) / 16

    def linear(planes):
        assert planes.shape[1:] == tuple(shape)
        features = planes.reshape(len(planes), -1).astype(np.float32) @ hidden
        return features @ policy, np.tanh(features[:, 0] / 16)

    return linear


def labels_by_hand(data, model, top_k=8, scale=600):
    """`data` has the planes that the model reads. Returns a dict for each row."""
    logits, values = model(data[:]["planes"].astype(np.float32))
    rows = []
    for row, value in enumerate(np.asarray(values, np.float64).reshape(-1)):
        board = data.board(row)
        legal = np.flatnonzero(board.legal_mask())
        best = legal[np.argsort(-logits[row][legal], kind="stable")][:top_k]
        shares = np.exp(logits[row][best].astype(np.float64) - logits[row][best[:1]])
        win_rate = (np.clip(value, -1 + 1e-7, 1 - 1e-7) + 1) / 2
        rows.append(
            {
                "labels": best.tolist(),
                "weights": shares / shares.sum() if len(best) else shares,
                "value": value,
                "eval": scale * np.log(win_rate / (1 - win_rate)),
            }
        )
    return rows


def assert_labels(arrays, expected, prefix="", tolerance=1e-5):
    def close(name, values, atol=tolerance):
        np.testing.assert_allclose(arrays[prefix + name], values, rtol=tolerance, atol=atol)

    assert arrays[prefix + "policy"].tolist() == [[*row["labels"], -1][0] for row in expected]
    assert arrays[prefix + "soft_labels"].tolist() == [x for row in expected for x in row["labels"]]
    lengths = np.diff(arrays[prefix + "soft_offsets"])
    assert lengths.tolist() == [len(row["labels"]) for row in expected]
    close("soft_weights", np.concatenate([row["weights"] for row in expected]))
    close("value", [row["value"] for row in expected])
    close("eval", [row["eval"] for row in expected], atol=2000 * tolerance)


def write_onnx(path, inputs, policy_size, rows="rows", win_rate=False):
    """A linear network with inputs of these shapes. Returns the same network for NumPy."""
    import onnx
    from onnx import TensorProto, helper, numpy_helper

    dice = np.random.default_rng(1)
    squares = sum(int(np.prod(shape)) for shape in inputs)
    hidden = dice.integers(-2, 3, (squares, 8)).astype(np.float32)
    policy = dice.integers(-2, 3, (8, policy_size)).astype(np.float32) / 64
    value = np.eye(8, 1, dtype=np.float32) / 64
    names = [f"input{number + 1}" for number in range(len(inputs))]
    nodes = [
        helper.make_node("Concat", names, ["planes"], axis=1),
        helper.make_node("Flatten", ["planes"], ["flat"]),
        helper.make_node("MatMul", ["flat", "hidden"], ["features"]),
        helper.make_node("MatMul", ["features", "policy"], ["output_policy"]),
        helper.make_node("MatMul", ["features", "value"], ["logit"]),
        helper.make_node("Sigmoid" if win_rate else "Tanh", ["logit"], ["output_value"]),
    ]

    def floats(name, shape):
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, [rows, *shape])

    weights = {"hidden": hidden, "policy": policy, "value": value}
    graph = helper.make_graph(
        nodes,
        "net",
        list(map(floats, names, inputs)),
        [floats("output_policy", [policy_size]), floats("output_value", [1])],
        [numpy_helper.from_array(array, name) for name, array in weights.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    onnx.save(model, path)

    def by_hand(planes):
        features = planes.reshape(len(planes), -1) @ hidden
        return features @ policy, np.tanh(features @ value / (2 if win_rate else 1))

    return by_hand


def hashed_model(policy_size):
    """Its answer looks random, and depends only on the position. So no two logits tie."""

    def hashed(planes):
        dice = [np.random.default_rng(zlib.crc32(row.tobytes())) for row in planes]
        logits = [row.standard_normal(policy_size, np.float32) for row in dice]
        return np.array(logits), np.array([row.uniform(-0.3, 0.3) for row in dice], np.float32)

    return hashed


def blank_model(policy_size):
    """It knows nothing."""

    def blank(planes):
        return np.zeros((len(planes), policy_size)), np.zeros(len(planes))

    return blank
