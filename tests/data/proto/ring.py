"""The program in ring/, compiled for four GPUs. Each collective becomes an asynchronous pair."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P


def ring(devices):
    mesh = Mesh(np.array(devices[:4]), ("x",))

    def f(a, b):
        def body(_, carry):
            a, b, total = carry
            return lax.ppermute(a, "x", [(j, (j + 1) % 4) for j in range(4)]), b, total + a @ b

        a, b, total = lax.fori_loop(0, 4, body, (a, b, a @ b))
        swapped = lax.all_to_all(total, "x", 1, 0, tiled=True)
        gathered = lax.all_gather(a, "x", tiled=True)
        u, v = lax.psum((swapped * 2, gathered[:8]), "x")
        return lax.psum_scatter(gathered @ b, "x", tiled=True) + u.sum() + v.sum()

    def array(rows, spec):
        return jax.ShapeDtypeStruct((rows, 256), jnp.float32, sharding=NamedSharding(mesh, spec))

    sharded = jax.shard_map(f, mesh=mesh, in_specs=(P("x"), P()), out_specs=P("x"), check_vma=False)
    return jax.jit(sharded).lower(array(512, P("x")), array(256, P()))
