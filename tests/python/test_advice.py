"""Each piece of JAX code that a finding gives is taken from its text and run.

Each test has an interpreter of its own, in which nothing but `jax` was imported before it. The code sees only that
name, and those that the finding itself imports.
"""

import functools
import inspect
import multiprocessing
import re
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import highwater as hw
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

DATA = Path(__file__).parent.parent / "data"
X = np.random.default_rng(0).standard_normal((2048, 32), np.float32)
SHOWN = {"jax": jax}


def call(name, arguments):
    globals()[name].__wrapped__(**arguments)


def fresh(test):
    @functools.wraps(test)
    def in_new_process(**arguments):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(["jax", "pytest"])
        with ProcessPoolExecutor(1, context) as pool:
            pool.submit(call, test.__name__, arguments).result()

    return in_new_process


def code_for(report, kind):
    report = hw.load(DATA / report) if isinstance(report, str) else report
    finding = next(item for item in report.advise().findings if item.kind == kind)
    quoted = re.findall(r"`([^`]+)`", finding.suggestion)
    for code in quoted:
        if "import " in code:
            exec(code, SHOWN)
    return [code for code in quoted if "(" in code]


def run(code, **names):
    return eval(code, {**SHOWN, **names})


def assert_same(first, second):
    leaves = jax.tree.leaves(first)
    assert leaves
    for a, b in zip(leaves, jax.tree.leaves(second), strict=True):
        np.testing.assert_allclose(a, b, rtol=1e-3, atol=1e-4)


def assert_checkpointed(gradient, weights):
    """`gradient(code)` is a function of the weights, with the layer called through that code, or plainly for None."""
    (code,) = code_for(hw.analyze(jax.jit(gradient(None)), weights), "saved")
    assert "remat" in str(jax.make_jaxpr(gradient(code))(weights))
    assert_same(gradient(code)(weights), gradient(None)(weights))
    return code


def block(x, w):
    return x + jnp.tanh(x @ w[0]) @ w[1]


@fresh
def test_a_checkpoint_in_plain_jax():
    def gradient(code):
        def loss(weights):
            x = X
            for w in weights:
                x = (run(code, block=block) if code else block)(x, w)
            return (x * x).mean()

        return jax.grad(loss)

    assert assert_checkpointed(gradient, [(X[:96].T / 8, X[:96] / 8)] * 6) == "jax.checkpoint(block)"


@fresh
def test_a_checkpoint_in_linen():
    from flax import linen as nn

    class Residual(nn.Module):
        @nn.compact
        def __call__(self, x):
            return x + nn.Dense(32)(jnp.tanh(nn.Dense(96)(x)))

    class Tower(nn.Module):
        layer: type

        @nn.compact
        def __call__(self, x):
            for number in range(6):
                x = self.layer(name=f"layer_{number}")(x)
            return (x * x).mean()

    def gradient(code):
        return jax.grad(lambda params: Tower(run(code, Residual=Residual) if code else Residual).apply(params, X))

    assert assert_checkpointed(gradient, Tower(Residual).init(jax.random.key(0), X)) == "nn.remat(Residual)"


@fresh
def test_a_checkpoint_on_a_plain_class_that_calls_linen():
    from flax import linen as nn

    network = nn.Sequential([nn.Dense(96), jnp.tanh, nn.Dense(32)])

    class Solver:
        def field(self, params, x):
            return x + network.apply(params, x)

    def gradient(code):
        def loss(params):
            x, solver = X, Solver()
            for _ in range(6):
                x = (run(code, self=solver) if code else solver.field)(params, x)
            return (x * x).mean()

        return jax.grad(loss)

    code = assert_checkpointed(gradient, network.init(jax.random.key(0), X))
    assert code == "jax.checkpoint(lambda *args: self.field(*args))"


@fresh
def test_pieces_of_a_mapped_loss_need_less_under_grad():
    def one(centre, row):
        return jax.lax.scan(lambda state, _: (jnp.sin(state * centre + row), None), row, length=24)[0].sum()

    def whole(centre, x):
        return jax.vmap(one, (None, 0))(centre, x).sum()

    rows = jnp.tile(X, (4, 1))
    before = hw.analyze(jax.jit(jax.grad(whole)), X[0], rows)
    code = next(item for item in before.advise().findings if item.kind == "intermediate").suggestion.split("`")[1]

    def in_pieces(centre, x):
        return run(code, f=lambda total, part: (total + whole(centre, part), None), start=0.0, x=x)[0]

    assert hw.analyze(jax.jit(jax.grad(in_pieces)), X[0], rows).device_bytes < before.device_bytes / 3
    assert_same(jax.grad(in_pieces)(X[0], rows), jax.grad(whole)(X[0], rows))


@fresh
def test_a_checkpoint_in_nnx():
    from flax import nnx

    class Layer(nnx.Module):
        def __init__(self, rngs):
            self.up, self.down = nnx.Linear(32, 96, rngs=rngs), nnx.Linear(96, 32, rngs=rngs)

        def __call__(self, x):
            return x + self.down(jnp.tanh(self.up(x)))

    graph, params = nnx.split(nnx.List([Layer(nnx.Rngs(number)) for number in range(6)]))

    def gradient(code):
        def loss(params):
            x = X
            for layer in nnx.merge(graph, params):
                x = run(code, Layer=Layer, layer=layer, x=x) if code else layer(x)
            return (x * x).mean()

        return jax.grad(loss)

    assert assert_checkpointed(gradient, params) == "nnx.remat(lambda m, x: m(x))(layer, x)"


@fresh
def test_a_checkpoint_in_equinox():
    import equinox as eqx

    class Stage(eqx.Module):
        up: eqx.nn.Linear
        down: eqx.nn.Linear

        def __call__(self, x):
            return x + jax.vmap(self.down)(jnp.tanh(jax.vmap(self.up)(x)))

    stages = [Stage(eqx.nn.Linear(32, 96, key=jax.random.key(0)), eqx.nn.Linear(96, 32, key=jax.random.key(0)))] * 6

    def gradient(code):
        def loss(layers):
            x = X
            for layer in layers:
                x = run(code, layer=layer, x=x) if code else layer(x)
            return (x * x).mean()

        return jax.grad(loss)

    assert assert_checkpointed(gradient, stages) == "eqx.filter_checkpoint(layer)(x)"


def advance(*args):
    return args[0] + 1, 0.5 * args[1]


def decay(state, rate):
    return {"u": state["u"] * rate}


@pytest.mark.parametrize(("step", "given"), [(advance, (X, X)), (decay, ({"u": X}, 0.5))])
@fresh
def test_donation_takes_names_or_numbers_that_jax_accepts(step, given):
    before = hw.analyze(jax.jit(step), *given)
    (code,) = code_for(before, "donation")
    assert (
        before.device_bytes - hw.analyze(run(code, step=step), *given).device_bytes
        == before.advise().findings[0].expected_bytes
    )


@fresh
def test_donation_in_equinox():
    import equinox as eqx

    before = hw.analyze(eqx.filter_jit(decay), {"u": X}, 0.5)
    (code,) = code_for(before, "donation")
    assert before.device_bytes - hw.analyze(run(code, step=decay), {"u": X}, 0.5).device_bytes == X.nbytes


@fresh
def test_pieces_take_a_remainder():
    pieces, fused = code_for("causes/prime_attention", "scores")
    assert_same(run(pieces, f=jnp.tanh, x=X[:1031]), jnp.tanh(X[:1031]))
    (checkpointed,) = code_for("remedies/recommender", "logits")
    assert_same(jax.grad(lambda x: run(checkpointed, f=jnp.tanh, x=x).sum())(X[:1031]), 1 - jnp.tanh(X[:1031]) ** 2)
    # cuDNN needs a GPU, so this is run with the other implementation.
    assert "cudnn" in str(inspect.signature(jax.nn.dot_product_attention))
    q = X.reshape(2, 64, 16, 32).astype(jnp.bfloat16)
    assert run(fused.replace('"cudnn"', '"xla"'), q=q, k=q, v=q).shape == q.shape


@fresh
def test_two_loops_give_what_one_does():
    (code,) = code_for("causes/long_rollout", "nested")

    def step(v, _):
        return v + 1e-4 * jnp.sin(v), None

    nested = jax.grad(lambda start: run(code, step=step, start=start, xs=None)[0].sum())
    assert_same(nested(X[0]), jax.grad(lambda start: lax.scan(step, start, length=10000)[0].sum())(X[0]))


@fresh
def test_micro_batches_give_the_same_gradient():
    (code,) = code_for("causes/offload", "accumulate")

    def loss(params, x):
        return (jnp.tanh(x @ params) ** 2).mean()

    assert_same(run(code, gradient=jax.grad(loss), params=X[:32] / 8, batch=X), jax.grad(loss)(X[:32] / 8, X))


@fresh
def test_micro_batches_of_a_sum_and_of_a_sharded_batch():
    for case, reduce in (("summed_loss", jnp.sum), ("sharded_micro_batches", jnp.mean)):
        (code,) = code_for(f"harm/{case}", "accumulate")

        def loss(params, x, reduce=reduce):
            return reduce(jnp.tanh(x @ params) ** 2)

        gradient, params, batch = jax.grad(loss), X[:32] / 8, X[:64]
        assert_same(run(code, gradient=gradient, params=params, batch=batch), gradient(params, batch))


@fresh
def test_offloading_sends_the_input_to_the_host():
    naming, policy = (code.split("=", 1)[1] for code in code_for("causes/offload", "offload"))
    body = jax.checkpoint(lambda x, w: (jnp.tanh(run(naming, x=x) @ w), None), policy=run(policy))
    gradient = jax.grad(lambda weights: lax.scan(body, X, weights)[0].sum())
    assert "f32<host>[4,2048,32]" in str(jax.make_jaxpr(gradient)(X[:128].reshape(4, 32, 32)))


@fresh
def test_the_other_mode_gives_the_same_jacobian():
    (code,) = code_for("causes/tall_jacobian", "jacobian")
    assert_same(run(code, f=jnp.sin)(X[0]), jax.jacrev(jnp.sin)(X[0]))


@fresh
def test_the_code_for_sharding():
    names = {"mesh": jax.sharding.Mesh(np.array(jax.devices()[:1]), ("rows",)), "axis": "rows"}
    (mapped,) = code_for("causes/sharded_fft", "gathered")
    assert_same(run(mapped, f=jnp.fft.fft, **names)(X), jnp.fft.fft(X))
    (pinned,) = code_for("remedies/spectra", "gathered")
    assert_same(jax.jit(lambda x: run(pinned, x=x, **names))(X), X)
    (sharding,) = code_for("remedies/wide_mlp", "replicated")
    assert run(sharding, **names).spec == jax.sharding.PartitionSpec("rows")
