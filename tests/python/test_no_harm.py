"""Random programs, cut as a finding says. Unless it says that the results change, they must not.

HIGHWATER_PROGRAMS sets how many of each sort are tried.
"""

import os
import random

import highwater as hw
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

COUNT = int(os.environ.get("HIGHWATER_PROGRAMS", "20"))
ROWS, COLUMNS = 512, 384
NUMBERS = np.random.default_rng(0)


def normal(*shape):
    return NUMBERS.standard_normal(shape, np.float32) / 3


def pool(k, axis):
    return lax.reduce_window(k, -jnp.inf, lax.max, (3, 1) if axis == 0 else (1, 3), (1, 1), "SAME")


def refine(k, axis):
    scale = (k * k).mean(axis, keepdims=True)
    for step in range(12):
        scale = 0.5 * (scale + (2.0 + step) / (1 + scale))
    return k * scale


def carry(k, axis):
    k = k.swapaxes(0, axis)
    return lax.scan(lambda state, row: (jnp.tanh(state + row),) * 2, jnp.zeros(k.shape[1]), k)[1].swapaxes(0, axis)


# Each mixes the axis that it is given, and keeps the other apart.
ALONG = [
    pool,
    refine,
    carry,
    lambda k, axis: jnp.cumsum(k, axis) / 16,
    lambda k, axis: jnp.sort(k, axis),
    lambda k, axis: k + jnp.flip(k, axis),
    lambda k, axis: k - jnp.roll(k, 1, axis),
    lambda k, axis: 64 * jax.nn.softmax(k, axis),
    lambda k, axis: jnp.fft.fft(k, axis=axis).real / 16,
    lambda k, axis: k * jnp.take(k, jnp.arange(k.shape[axis]) * 7 % k.shape[axis], axis),
    lambda k, axis: k - lax.index_in_dim(k, 0, axis),
    lambda k, axis: k * jnp.cumsum(jnp.abs(k).mean(1 - axis, keepdims=True), axis) / 16,
    lambda k, axis: lax.cond(k.sum() > 0, jnp.sin, jnp.cos, k),
]
PLAIN = [
    lambda k, _: jnp.tanh(k),
    lambda k, _: k * jnp.exp(-k * k),
    lambda k, index: jnp.where(index[0][:, None] >= index[1], k, 0.1),
]


def random_program(chooser):
    steps = []
    for _ in range(chooser.randint(1, 3)):
        step, axis = chooser.choice(ALONG), chooser.choice([0, 1, 1])
        steps.append(chooser.choice([*PLAIN, *[lambda k, _, step=step, axis=axis: step(k, axis)] * 3]))

    def program(x, y, index=None):
        k = x @ y.T
        for step in steps:
            k = step(k, index or (jnp.arange(len(x)), jnp.arange(len(y))))
        return jnp.tanh(k) @ y

    return jax.jit(program)


def close(first, second):
    pairs = zip(jax.tree.leaves(first), jax.tree.leaves(second), strict=True)
    return all(np.abs(a - b).max() <= 2e-3 * np.abs(b).max() for a, b in pairs)


def finding_of(kinds, function, *arguments):
    findings = hw.analyze(function, *arguments).advise().findings
    return next((item for item in findings if item.kind in kinds and not item.changes_results), None)


def test_pieces_give_the_same_results():
    x, y = normal(ROWS, 8), normal(COLUMNS, 8)
    cuts = []
    for seed in range(COUNT):
        program = random_program(random.Random(seed))
        finding = finding_of(("intermediate", "scores", "logits"), program, x, y)
        cuts.append(finding and finding.extent)
        if finding is None:
            continue
        assert finding.extent in (ROWS, COLUMNS), seed
        assert ("combine" in finding.suggestion) == (finding.extent == COLUMNS), seed
        pieces = []
        for part in np.split(np.arange(finding.extent), 4):
            index = (part, np.arange(COLUMNS)) if finding.extent == ROWS else (np.arange(ROWS), part)
            pieces.append(program(x[index[0]], y[index[1]], index if "its index" in finding.suggestion else None))
        assert close(np.concatenate(pieces) if finding.extent == ROWS else sum(pieces), program(x, y)), seed
    assert {ROWS, COLUMNS} <= set(cuts)


def random_loss(chooser):
    step, axis = chooser.choice(ALONG), chooser.choice([0, 1, 1])
    finish = chooser.choice(
        [jnp.mean, jnp.mean, jnp.sum, lambda e: jnp.log(e.mean()), lambda e: (e * (e > 0.1)).sum() / (e > 0.1).sum()]
    )

    def loss(params, x):
        return finish((step(jnp.tanh(x @ params[0]), axis) @ params[1] - x) ** 2)

    return loss


def test_micro_batches_give_the_same_gradient():
    params, batch = (normal(8, 96), normal(96, 8)), normal(1000, 8)
    offers = 0
    for seed in range(COUNT):
        loss = random_loss(random.Random(seed))

        def step(params, batch, loss=loss):
            return jax.tree.map(lambda p, g: p - 0.1 * g, params, jax.grad(loss)(params, batch))

        finding = finding_of(("accumulate",), jax.jit(step, donate_argnums=0), params, batch)
        if finding is not None:
            offers += 1
            code = finding.suggestion.split("`")[1]
            in_parts = eval(code, {"jax": jax, "gradient": jax.grad(loss), "params": params, "batch": batch})
            assert close(in_parts, jax.jit(jax.grad(loss))(params, batch)), seed
    assert 0 < offers < COUNT
