"""The programs of the dumps that have no programs.py or script of their own beside them.

    python make_dump.py programs.py NAME NEW_FOLDER [--cpu]

    Dump                                              NAME                               JAX     Device
    scan_mlp, proto/scan_mlp, lost_allocation         scan_mlp                           0.10.2  H100
    executables/gpu.bin, gpu.pickle and cache         scan_mlp                           0.10.2  H100
    executables/cpu.bin                               scan_mlp                           0.4.38  --cpu
    proto/control_flow                                control_flow                       0.4.38  --cpu
    proto/attributes                                  attributes                         0.10.2  --cpu
    odd_names                                         odd_names                          0.4.31  --cpu
    eager                                             eager_subtract, eager_integer_pow  0.10.2  --cpu
    small_sort                                        small_sort                         0.10.2  H100
    ../../examples/data/transformer                   transformer                        0.10.2  H100

This file was written after the dumps. With that version of JAX, each program needs the same `device_bytes` as its dump,
but the source files, lines and functions that a dump names (in workloads.py, extra.py or eager.py) are not this file's.

make_dump.py does not write every container. gpu.bin and cpu.bin are its executable.bin without any header that JAX puts
in front, gpu.pickle is from `jax.experimental.serialize_executable`, and cache is a `jax_compilation_cache_dir`.
lost_allocation is damaged on purpose: it is proto/scan_mlp with the last allocation, the temporary one, cut out.

remedies/cpu_perceiver_fixed is `perceiver_fixed` of remedies/programs.py, with --cpu.
"""

import jax
import jax.numpy as jnp
from jax import lax
from jax.sharding import SingleDeviceSharding


def on(devices, dtype=jnp.float32):
    return lambda *shape: jax.ShapeDtypeStruct(shape, dtype, sharding=SingleDeviceSharding(devices[0]))


def scan_mlp(devices):
    a = on(devices)

    @jax.named_scope("mlp")
    def layer(x, w):
        return jnp.tanh(x @ w), None

    def loss(weights, x):
        y, _ = lax.scan(layer, x, weights)
        return jnp.mean(y**2)

    def step(weights, x):
        error, slope = jax.value_and_grad(loss)(weights, x)
        return weights - 0.1 * slope, error

    return jax.jit(step, donate_argnums=0).lower(a(4, 64, 64), a(32, 64))


def attributes(devices):
    a = on(devices)

    def each(image, kernel, table, rows):
        return (
            lax.conv_general_dilated(image, kernel, (2,), "SAME", dimension_numbers=("NCW", "WIO", "NWC")),
            lax.reduce_window(table, -jnp.inf, lax.max, (2, 1), (2, 1), "VALID"),
            lax.pad(table, 0.5, ((0, 2, 0), (1, 0, 1))),
            table.at[rows].add(table[rows]),
            jnp.fft.rfft(table[1:5, :4]),
            jnp.einsum("bcw,bcv->cwv", image, image),
        )

    return jax.jit(each).lower(a(2, 3, 8), a(3, 3, 5), a(8, 6), on(devices, jnp.int32)(4))


def control_flow(devices):
    a = on(devices)

    def solve(matrix, x, mode):
        def unfinished(carry):
            turn, y = carry
            return (turn < 10) & (jnp.sum(y) < 1e6)

        def relax(i, y):
            return jnp.sin(matrix @ y) + i

        def one_turn(carry):
            turn, y = carry
            y = lax.fori_loop(0, 3, relax, y)
            choices = (lambda z: jnp.sort(z, axis=0), lambda z: jnp.cumsum(z, axis=1), lambda z: z @ z.T @ z)
            return turn + 1, lax.switch((mode + turn) % 3, choices, y)

        turns, y = lax.while_loop(unfinished, one_turn, (0, x))
        return y, turns, jnp.argmax(y, axis=0), matrix

    return jax.jit(solve).lower(a(256, 256), a(256, 128), on(devices, jnp.int32)())


def odd_names(devices):
    a = on(devices)
    square, narrow = 'a "quoted" key', "b,c"
    scopes = 'say "hi", {x}', "größe/注意", "</script><img src=x onerror=alert(1)>", "=1+2", "back\\slash; tab\t"

    def named(inputs):
        y = inputs[square]
        for scope in scopes:
            y = jax.named_scope(scope)(lambda z: jnp.tanh(z @ z) + z)(y)
        return y @ inputs[narrow]

    return jax.jit(named).lower({square: a(128, 128), narrow: a(128, 8)})


def eager_subtract(devices):
    """Without `jit`, `(guess - y) ** 2` is two programs: this one and the next. Neither fits, so neither is run."""
    a = on(devices)
    return jax.jit(jnp.subtract).lower(a(400000, 1), a(400000))


def eager_integer_pow(devices):
    def integer_pow(*args):
        return args[0] ** 2

    return jax.jit(integer_pow).lower(on(devices)(400000, 400000))


def small_sort(devices):
    with jax.enable_x64():
        return jax.jit(jnp.sort).lower(on(devices, jnp.float64)(960))


def transformer(devices):
    a = on(devices)

    def normed(x):
        return x * lax.rsqrt(jnp.mean(x * x, axis=-1, keepdims=True) + 1e-6)

    @jax.named_scope("attention")
    def attention(x, w):
        q, k, v = jnp.split(jnp.reshape(normed(x) @ w["qkv"], (8, 512, 8, 192)), 3, axis=-1)
        scores = jnp.einsum("bqhd,bkhd->bhqk", q, k)
        shares = jax.nn.softmax(jnp.where(jnp.tril(jnp.ones((512, 512), bool)), scores, -1e9))
        mixed = jnp.einsum("bhqk,bkhd->bqhd", shares, v)
        return x + mixed.reshape(8, 512, 512) @ w["out"]

    @jax.named_scope("mlp")
    def mlp(x, w):
        hidden = jax.nn.gelu(normed(x) @ w["up"])
        return x + hidden @ w["down"]

    @jax.named_scope("head")
    def head(x, table, tokens):
        log_p = jax.nn.log_softmax(normed(x) @ table.T)
        return -jnp.mean(jnp.take_along_axis(log_p, tokens[:, :, None], axis=2))

    def loss(params, tokens):
        h = params["embed"][tokens]
        for i, w in enumerate(params["layers"]):
            with jax.named_scope(f"layer_{i}"):
                h = mlp(attention(h, w), w)
        return head(h, params["embed"], tokens)

    @jax.named_scope("optimizer")
    def updated(state, slopes):
        moment = jax.tree.map(lambda old, g: 0.9 * old + g, state["moment"], slopes)
        return dict(moment=moment, params=jax.tree.map(lambda p, m: p - 0.001 * m, state["params"], moment))

    def train_step(state, batch):
        error, slopes = jax.value_and_grad(loss)(state["params"], batch)
        return updated(state, slopes), error

    layer = dict(qkv=a(512, 1536), out=a(512, 512), up=a(512, 2048), down=a(2048, 512))
    params = dict(embed=a(4096, 512), layers=[layer, layer])
    return jax.jit(train_step).lower(dict(moment=params, params=params), on(devices, jnp.int32)(8, 512))
