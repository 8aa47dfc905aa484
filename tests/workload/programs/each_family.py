"""A plain call or two from each family of ops."""

import torch
import torch.nn.functional as F

x, image = torch.rand(6, 10), torch.rand(2, 4, 6, 6)
F.mish(x)
F.elu(x)
F.softmax(x, 1)
torch.clamp(x, 0.25, 0.5)
F.conv2d(image, torch.rand(3, 4, 3, 3), torch.rand(3))
torch.lerp(x, x, x)
x.gather(1, torch.zeros(6, 2, dtype=torch.int64))
F.nll_loss(x, torch.zeros(6, dtype=torch.int64), reduction="none")
x.roll(3, 1)
F.group_norm(image, 2, torch.rand(4), torch.rand(4))
torch.mm(x, torch.rand(10, 4))
x.cumsum(1)
F.avg_pool2d(image, 2)
x.topk(3)
