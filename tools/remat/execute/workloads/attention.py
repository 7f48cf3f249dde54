"""vLLM's attention kernels, each on a block of queries from the middle of a prompt."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from ...corpus.today import vllm
from . import triton
from .host import BFLOAT, Host, Vector, dot

QUERY_HEADS, KEY_HEADS = 32, 8
# The workgroup's head, and the one that has its keys and values.
HEAD, KEY_HEAD = 5, 1
# The kernels round the weights and the result to 16 bits.
TOLERANCE = {"e": 2 ** -8, BFLOAT: 2 ** -6}
# It changes a score, given how far the key lies before the query.
Bias = Callable[[float, int], float]


def attend(query: Vector, keys: Sequence[Vector], columns: Sequence[Sequence[float]], bias: Bias | None) -> Vector:
    """The query belongs to the last key. `columns` are those of the values."""
    scores = [dot(query, key) / math.sqrt(len(query)) for key in keys]
    if bias:
        scores = [bias(score, len(keys) - 1 - n) for n, score in enumerate(scores)]
    largest = max(scores)
    weights = [math.exp(score - largest) for score in scores]
    total = sum(weights)
    return [dot(weights, column) / total for column in columns]


class Prompt:
    """The keys and values of one head."""

    def __init__(self, host: Host, kind: str, length: int, width: int) -> None:
        self.host, self.kind, self.width = host, kind, width
        self.keys = [host.vector(width, 4) for _ in range(length)]
        self.values = [host.vector(width) for _ in range(length)]
        self.columns = list(zip(*self.values))
        self.query_buffer, self.output = host.buffer(), host.buffer()

    def store(self, rows: Sequence[Vector]) -> int:
        """Lays rows out by token, head and element."""
        buffer = self.host.buffer()
        for token, row in enumerate(rows):
            self.host.put(buffer + 2 * self.width * (token * KEY_HEADS + KEY_HEAD), self.kind, row)
        return buffer

    def ask(self, row: int, position: int, bias: Bias | None = None) -> None:
        """Adds a query, in that row of its buffer."""
        query, offset = self.host.vector(self.width, 2), 2 * self.width * row
        self.host.put(self.query_buffer + offset, self.kind, query)
        self.host.expect(self.output + offset, self.kind, attend(query, self.keys[:position + 1], self.columns, bias),
                         TOLERANCE[self.kind])

    def shuffled_pages(self, tokens: int, size: int) -> list[int]:
        count = -(-tokens // size)
        return self.host.random.sample(range(4 * count), count)


def flash(host: Host, width: int) -> None:
    length, first, rows = 1000, 512, vllm.flash_tile(host.cpu, width)[0]
    prompt = Prompt(host, "e", length, width)
    for token in range(first, first + rows):
        prompt.ask(token * QUERY_HEADS + HEAD, token)
    bounds, queries, keys = host.buffer("i", [0, length]), QUERY_HEADS * width, KEY_HEADS * width
    triton.launch(host, (first // rows, HEAD, 0), Q=prompt.query_buffer, K=prompt.store(prompt.keys),
                  V=prompt.store(prompt.values), Out=prompt.output, sm_scale=width ** -0.5,
                  cu_seqlens_q=bounds, cu_seqlens_k=bounds, stride_qm=queries, stride_om=queries, stride_kn=keys,
                  stride_vk=keys, stride_qh=width, stride_kh=width, stride_vh=width, stride_oh=width)


def prefill(host: Host, alibi: bool) -> None:
    """Part of the prompt is in a paged cache, and the rest is new."""
    cached, new, width, page, packed, slope = 500, 400, 128, 16, 8, 2 ** -6
    first, rows = 128, 64 if alibi else 128
    prompt = Prompt(host, BFLOAT, cached + new, width)
    for token in range(first, first + rows):
        prompt.ask(token * QUERY_HEADS + HEAD, cached + token,
                   (lambda score, distance: score - slope * distance) if alibi else None)

    pages, key_cache, value_cache = prompt.shuffled_pages(cached, page), host.buffer(), host.buffer()
    for index, number in enumerate(pages):
        tokens, offset = range(page * index, page * index + page), 2 * page * width * (number * KEY_HEADS + KEY_HEAD)
        host.put(key_cache + offset, BFLOAT, [element for start in range(0, width, packed) for token in tokens
                                              for element in prompt.keys[token][start:start + packed]])
        host.put(value_cache + offset, BFLOAT, [column[token] for column in prompt.columns for token in tokens])
    queries, keys = QUERY_HEADS * width, KEY_HEADS * width
    triton.launch(
        host, (0, HEAD, first // rows), Q=prompt.query_buffer, K=prompt.store(prompt.keys[cached:]),
        V=prompt.store(prompt.values[cached:]), Out=prompt.output, K_cache=key_cache, V_cache=value_cache,
        B_Loc=host.buffer("i", pages), B_Start_Loc=host.buffer("i", [0, new]),
        B_Seqlen=host.buffer("i", [cached + new]), Alibi_slopes=host.buffer("f", [slope] * QUERY_HEADS),
        sm_scale=width ** -0.5, block_size=page, x=packed, num_queries_per_kv=QUERY_HEADS // KEY_HEADS,
        stride_qbs=queries, stride_obs=queries, stride_kbs=keys, stride_vbs=keys,
        stride_qh=width, stride_kh=width, stride_vh=width, stride_oh=width,
        stride_k_cache_bs=keys * page, stride_k_cache_h=width * page, stride_k_cache_d=page * packed,
        stride_k_cache_bl=packed, stride_v_cache_bs=keys * page, stride_v_cache_h=width * page, stride_v_cache_d=page)


def unified(host: Host) -> None:
    """All of the prompt is in a paged cache. A workgroup takes 8 tokens, in the 2 heads that share their keys."""
    cached, new, width, page, heads, block, cap = 700, 200, 256, 64, 16, 9, 30.0
    prompt = Prompt(host, BFLOAT, cached + new, width)
    for token in range(8 * block, 8 * block + 8):
        for head in (2 * KEY_HEAD, 2 * KEY_HEAD + 1):
            prompt.ask(token * heads + head, cached + token, lambda score, _: cap * math.tanh(score / cap))

    pages, key_cache, value_cache = prompt.shuffled_pages(cached + new, page), host.buffer(), host.buffer()
    for cache, rows in ((key_cache, prompt.keys), (value_cache, prompt.values)):
        for token, row in enumerate(rows):
            slot = pages[token // page] * page + token % page
            host.put(cache + 2 * width * (slot * KEY_HEADS + KEY_HEAD), BFLOAT, row)
    strides = (page * KEY_HEADS * width, KEY_HEADS * width, width)
    triton.launch(
        host, (block, KEY_HEAD, 0), output_ptr=prompt.output, query_ptr=prompt.query_buffer, key_cache_ptr=key_cache,
        value_cache_ptr=value_cache, block_tables_ptr=host.buffer("i", pages), scale=width ** -0.5, softcap=cap,
        seq_lens_ptr=host.buffer("i", [cached + new]), query_start_len_ptr=host.buffer("i", [0, new]), num_seqs=1,
        query_stride_0=heads * width, output_stride_0=heads * width, query_stride_1=width, output_stride_1=width,
        **{f"stride_{cache}_cache_{n}": stride for cache in "kv" for n, stride in enumerate(strides)})
