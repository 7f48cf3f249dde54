"""flash-attn's backward pass: the gradients of one block of keys and values, under a causal mask."""

from __future__ import annotations

import math

from ...corpus.today.flash_attn import LONG_BLOCK
from . import triton
from .attention import KEY_HEAD, KEY_HEADS, QUERY_HEADS, TOLERANCE
from .host import BFLOAT, Host, dot

LENGTH, FIRST, WIDTH = 1024, 512, 128
SCALE = WIDTH ** -0.5
# Each row is that of a random word, so the host needs only one product for each pair of words.
WORDS = 150


def keys_and_values(host: Host) -> None:
    """With P = softmax(S) and S = SCALE Q K^T: dV = P^T dO, dS = P * (dO V^T - delta), and dK = SCALE dS^T Q."""
    queries, keys, values, gradients = ([host.vector(WIDTH, size) for _ in range(WORDS)] for size in (2, 2, 1, 1))
    exponentials = [[math.exp(SCALE * dot(query, key)) for key in keys] for query in queries]
    products = [[dot(gradient, value) for value in values] for gradient in gradients]
    q, k, v, do, dk, dv, log_sums, deltas = (host.buffer() for _ in range(8))

    text = host.random.choices(range(WORDS), k=LENGTH)
    rows = [2 * WIDTH * (token * KEY_HEADS + KEY_HEAD) for token in range(LENGTH)]
    for row, word in zip(rows, text):
        host.put(k + row, BFLOAT, keys[word])
        host.put(v + row, BFLOAT, values[word])

    # For each key of the block, the sums of P and of SCALE dS over the queries of each word.
    block, group = range(FIRST, FIRST + LONG_BLOCK), QUERY_HEADS // KEY_HEADS
    p_sums, ds_sums = ({key: [0.0] * WORDS for key in block} for _ in range(2))
    for head in range(group * KEY_HEAD, group * KEY_HEAD + group):
        for token in range(FIRST, LENGTH):
            word, seen = host.random.randrange(WORDS), text[:token + 1]
            weights, dp = [exponentials[word][other] for other in seen], [products[word][other] for other in seen]
            total = sum(weights)
            delta = dot(weights, dp) / total
            for buffer, vectors in ((q, queries), (do, gradients)):
                host.put(buffer + 2 * WIDTH * (token * QUERY_HEADS + head), BFLOAT, vectors[word])
            for buffer, value in ((log_sums, math.log(total)), (deltas, delta)):
                host.put(buffer + 4 * (head * LENGTH + token), "f", [value])
            for key in block[:token + 1 - FIRST]:
                p_sums[key][word] += weights[key] / total
                ds_sums[key][word] += SCALE * weights[key] / total * (dp[key] - delta)

    for buffer, sums, vectors in ((dv, p_sums, gradients), (dk, ds_sums, queries)):
        columns = list(zip(*vectors))
        for key in block:
            host.put(buffer + rows[key], BFLOAT, [0] * WIDTH)
            host.expect(buffer + rows[key], BFLOAT, [dot(sums[key], column) for column in columns], TOLERANCE[BFLOAT])
    triton.launch(
        host, (FIRST // LONG_BLOCK, 0, KEY_HEAD), Q=q, K=k, V=v, DO=do, DK=dk, DV=dv, M=log_sums, Delta=deltas,
        sm_scale=SCALE, HQ=QUERY_HEADS, HK=KEY_HEADS, max_seqlen_q=LENGTH, max_seqlen_k=LENGTH, stride_deltah=LENGTH,
        stride_qm=QUERY_HEADS * WIDTH, stride_dom=QUERY_HEADS * WIDTH,
        **{f"stride_{tensor}n": KEY_HEADS * WIDTH for tensor in ("k", "v", "dk")},
        **{f"stride_{tensor}h": WIDTH for tensor in ("q", "k", "v", "do", "dk")})
