import torch

from glassformer import Transformer
from glassformer.common.compute import seeded
from glassformer.methods.namformer.interpolation import interpolate
from glassformer.methods.namformer.narrow import Reader


def test_the_sparse_product_gives_the_plain_rows_and_their_gradient():
    with seeded(0):
        table = torch.randn(5, 3, dtype=torch.float64, requires_grad=True)
    index, fraction = torch.tensor([0, 4, 2, 2]), torch.tensor([0.25, 0, 1, 0.5]).double()
    plain = interpolate(table.detach(), index, fraction)
    torch.testing.assert_close(interpolate(table, index, fraction), plain)
    torch.testing.assert_close(plain[0], 0.75 * table[0] + 0.25 * table[1])
    assert torch.autograd.gradcheck(lambda each: interpolate(each, index, fraction), table)


def test_attention_is_the_same_in_training_as_in_scoring():
    with seeded(0):
        reader, inputs = Reader(Transformer()), (torch.randn(4, 7, 32), torch.randn(4, 7, 5, 8))
    torch.testing.assert_close(reader.train()(*inputs), reader.eval()(*inputs))
