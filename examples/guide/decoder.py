"""The model that docs/guide.md takes from not fitting to fitting. It is compiled for an H100 and never run.

    python decoder.py DUMP_FOLDER TARGET_FILE [saved] [logits] [scores] [donation]

Each word applies that piece of advice. It needs the CUDA build of JAX, and optax, but no GPU.
"""

import sys
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import optax
from jax import Array, lax
from jax.experimental import topologies

BATCH, TOKENS, WIDTH, HEADS, LAYERS, VOCABULARY = 8, 2048, 1536, 12, 12, 128_000
FIXES = sys.argv[3:]
optimizer = optax.adamw(3e-4)


def in_pieces(x: Array) -> Array:
    return x.reshape(BATCH, 32, -1, *x.shape[2:]).swapaxes(0, 1)


def attend(q: Array, k: Array, v: Array, rows: Array) -> Array:
    scores = jnp.einsum("bqhd,bkhd->bhqk", q, k) / q.shape[-1] ** 0.5
    scores = jnp.where(rows[:, None] >= jnp.arange(TOKENS), scores.astype(jnp.float32), -1e30)
    return jnp.einsum("bhqk,bkhd->bqhd", jax.nn.softmax(scores).astype(v.dtype), v)


def norm(x: Array) -> Array:
    return x * lax.rsqrt((x * x).mean(-1, keepdims=True) + 1e-6)


def layer(x: Array, weights: dict[str, Array]) -> Array:
    w = {name: weight.astype(x.dtype) for name, weight in weights.items()}
    q, k, v = jnp.split((norm(x) @ w["qkv"]).reshape(BATCH, TOKENS, HEADS, -1), 3, -1)
    rows = jnp.arange(TOKENS)
    if "scores" in FIXES:
        piece = jax.checkpoint(lambda part: attend(part[0], k, v, part[1]))
        mixed = lax.map(piece, (in_pieces(q), rows.reshape(32, -1))).swapaxes(0, 1)
    else:
        mixed = attend(q, k, v, rows)
    x = x + mixed.reshape(x.shape) @ w["out"]
    return x + jax.nn.gelu(norm(x) @ w["up"]) @ w["down"]


def surprise(x: Array, embedding: Array, labels: Array) -> Array:
    logits = (x @ embedding.T.astype(x.dtype)).astype(jnp.float32)
    return optax.softmax_cross_entropy_with_integer_labels(logits, labels)


def loss(params: Any, tokens: Array, labels: Array) -> Array:
    x = params["embedding"][tokens].astype(jnp.bfloat16)
    for weights in params["layers"]:
        x = (jax.checkpoint(layer) if "saved" in FIXES else layer)(x, weights)
    if "logits" in FIXES:
        piece = jax.checkpoint(lambda part: surprise(part[0], params["embedding"], part[1]))
        return lax.map(piece, (in_pieces(norm(x)), in_pieces(labels))).mean()
    return surprise(norm(x), params["embedding"], labels).mean()


def train_step(params: Any, opt_state: Any, tokens: Array, labels: Array) -> tuple[Any, Any]:
    updates, opt_state = optimizer.update(jax.grad(loss)(params, tokens, labels), opt_state, params)
    return optax.apply_updates(params, updates), opt_state


def main() -> None:
    target = Path(sys.argv[2]).read_text()
    gpu = topologies.get_topology_desc("gpu", "cuda", target_config=target, topology="1x1x1").devices[0]

    def array(*shape: int, dtype: Any = jnp.float32) -> jax.ShapeDtypeStruct:
        return jax.ShapeDtypeStruct(shape, dtype, sharding=jax.sharding.SingleDeviceSharding(gpu))

    sizes = {"qkv": (1, 3), "out": (1, 1), "up": (1, 4), "down": (4, 1)}
    weights = {name: array(rows * WIDTH, columns * WIDTH) for name, (rows, columns) in sizes.items()}
    params = {"embedding": array(VOCABULARY, WIDTH), "layers": [weights] * LAYERS}
    opt_state = jax.tree.map(lambda x: array(*x.shape, dtype=x.dtype), jax.eval_shape(optimizer.init, params))
    tokens = array(BATCH, TOKENS, dtype=jnp.int32)
    step = jax.jit(train_step, donate_argnames=("params", "opt_state") if "donation" in FIXES else ())
    options = {"xla_dump_to": sys.argv[1], "xla_gpu_autotune_level": 0}
    step.lower(params, opt_state, tokens, tokens).compile(compiler_options=options)


if __name__ == "__main__":
    main()
