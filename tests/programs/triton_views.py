"""A Triton kernel that takes slices, and two ways in which such kernels do not."""

import functools

import kerngate
import torch
import triton
import triton.language as tl

BLOCK = 1024


@kerngate.problem(rows=[3, 8], columns=[512, 768])
def negate(rows, columns):
    return kerngate.view(torch.randn(rows, columns))


negate.reference(lambda x: -x)


@triton.jit
def negate_rows(x, out, stride, columns, BLOCK: tl.constexpr, ALIGNED: tl.constexpr):
    column = tl.arange(0, BLOCK)
    row = x + tl.program_id(0) * stride
    if ALIGNED:
        row = tl.multiple_of(row, 16)
    values = tl.load(row + column, mask=column < columns)
    tl.store(out + tl.program_id(0) * columns + column, -values, mask=column < columns)


def by_rows(x, dense=False, aligned=False):
    rows, columns = x.shape
    out = x.new_empty(rows, columns)
    negate_rows[(rows,)](x, out, columns if dense else x.stride(0), columns, BLOCK, aligned)
    return out


negate.variant("right", by_rows)
negate.variant("dense", functools.partial(by_rows, dense=True))
negate.variant("aligned", functools.partial(by_rows, aligned=True))
