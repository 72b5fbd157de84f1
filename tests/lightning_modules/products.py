"""A check of int8 products that is light enough to import in a process of its own."""

import torch

from lightning_modules.kernels.int8_matmul import Int8Product


def check_products():
    torch.manual_seed(0)
    for rows, inputs, outputs in [(1, 8, 1), (5, 64, 40), (13, 20, 7), (203, 136, 100)]:
        weight, bias, x = torch.randn(outputs, inputs), torch.randn(outputs), torch.randn(rows, inputs)
        weight[0], x[0] = 1, 1  # the largest sums
        x[1:2], x[2:3] = 0, 1000 * x[2:3]
        product, exact = Int8Product(weight, bias), x @ weight.T + bias
        assert ((product(x) - exact).norm(dim=1) / exact.norm(dim=1)).max() < 0.03
        assert torch.equal(product(x[-1:]), product(x)[-1:])
    signs = torch.randn(300, 64).sign()  # every byte at one end of its range or the other
    torch.testing.assert_close(Int8Product(signs)(signs), signs @ signs.T, rtol=0.02, atol=0.01)
