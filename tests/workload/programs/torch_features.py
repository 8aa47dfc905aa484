"""Parts of torch that a dispatch mode can upset. Each prints what it computed, or its error."""

import copy
import io
import sys
import tempfile
import warnings

import torch
from torch import nn

warnings.simplefilter("ignore")
FEATURES = {}


def feature(function):
    FEATURES[function.__name__] = function
    return function


def model():
    return nn.Sequential(nn.Linear(4, 8), nn.GELU(), nn.Linear(8, 2))


def rows():
    return torch.randn(3, 4, requires_grad=True)


def with_gradients(output, *inputs):
    return output, *torch.autograd.grad(output.sum(), inputs)


@feature
def flex():
    from torch.nn.attention.flex_attention import create_block_mask, flex_attention

    q, bias = torch.randn(1, 2, 128, 16), torch.randn(2)
    mask = create_block_mask(lambda b, h, i, j: i >= j, None, None, 128, 128, device="cpu")
    return flex_attention(q, q, q, lambda s, b, h, i, j: s * bias[h], mask)  # flex_attention


@feature
def compiled_flex():
    from torch.nn.attention.flex_attention import flex_attention

    q = torch.randn(1, 1, 128, 16)
    return torch.compile(flex_attention, backend="eager")(q, q, q)


@feature
def cond():
    x, layer = rows(), nn.Linear(4, 4)
    y = torch.cond(x.sum() < 99, lambda x: layer(x), lambda x: x.cos(), (x,))  # cond
    return with_gradients(y, x, layer.weight)


@feature
def while_loop():
    from torch._higher_order_ops.while_loop import while_loop

    start = torch.tensor(0), torch.randn(3)
    return while_loop(lambda i, x: i < 3, lambda i, x: (i + 1, x.sin()), start)


@feature
def scan():
    from torch._higher_order_ops.scan import scan

    x = rows()
    return with_gradients(scan(lambda c, x: (c + x, c * x), torch.ones(4), x)[1], x)


@feature
def associative_scan():
    from torch._higher_order_ops.associative_scan import associative_scan

    return associative_scan(lambda a, b: a + b, torch.randn(4, 3), 0, combine_mode="generic")


@feature
def mapped():
    from functorch.experimental.control_flow import map as map_rows

    x = rows()
    return with_gradients(map_rows(lambda row: row.sin(), x), x)


@feature
def export():
    x = rows()
    return [torch.export.export(model(), (x,), strict=s).module()(x) for s in (False, True)]


@feature
def compiled():
    def broken(x):
        y = x.sin()
        print(end="")
        return y.cos()

    x = rows()
    return with_gradients(torch.compile(broken, backend="aot_eager")(x), x)


@feature
def compiled_whole():
    return torch.compile(model(), backend="eager", fullgraph=True)(rows())


@feature
def make_fx():
    from torch.fx.experimental.proxy_tensor import make_fx

    graphs = [make_fx(lambda x: x.sin() + 1, tracing_mode=m)(rows()) for m in ("real", "symbolic")]
    return [len(graph.graph.nodes) for graph in graphs], torch.fx.symbolic_trace(model())(rows())


@feature
def fake_tensors():
    from torch._subclasses import FakeTensorMode
    from torch.fx.experimental.symbolic_shapes import ShapeEnv

    x = FakeTensorMode(shape_env=ShapeEnv()).from_tensor(torch.randn(3, 4))
    return x.sin().view(1, x.shape[0], -1).dim()


@feature
def transforms():
    func, layers, x = torch.func, model(), torch.randn(3, 4)

    def loss(parameters, row):
        return func.functional_call(layers, parameters, row).sum()

    return (
        list(func.vmap(func.grad(loss), (None, 0))(dict(layers.named_parameters()), x).values()),
        func.jacrev(layers)(x),
        func.jacfwd(layers)(x),
        func.hessian(lambda x: x.sin().sum())(x),
        func.functionalize(lambda x: x.clone().view(-1).add_(1))(x),
        torch.autograd.functional.jacobian(layers, x, vectorize=True),
    )


@feature
def torchscript():
    x, file = rows(), io.BytesIO()
    scripted, traced = torch.jit.script(model()), torch.jit.trace(model(), x)
    torch.jit.save(traced, file)
    file.seek(0)
    frozen = torch.jit.optimize_for_inference(torch.jit.script(model().eval()))
    return [with_gradients(m(x), x) for m in (scripted, torch.jit.load(file)) * 3], frozen(x.data)


@feature
def traced_sizes():
    def halved(x):
        return x.view(x.size(0) * 2, -1) + torch.ones(x.size(1) // 2) * x.size(0)

    return torch.jit.trace(halved, torch.ones(4, 6))(torch.ones(2, 8))


@feature
def checkpoints():
    from torch.utils.checkpoint import checkpoint

    x, layers = rows(), model()
    for reentrant in (True, False):
        checkpoint(layers, x, use_reentrant=reentrant).sum().backward()
    return x.grad


@feature
def selective_checkpoint():
    from torch.utils.checkpoint import checkpoint, create_selective_checkpoint_contexts

    def contexts():
        return create_selective_checkpoint_contexts([torch.ops.aten.addmm.default])

    x = rows()
    return with_gradients(checkpoint(model(), x, use_reentrant=False, context_fn=contexts), x)


@feature
def nested():
    encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(4, 2, 8, batch_first=True), 1)
    padding = torch.arange(3) >= torch.tensor([[3], [2]])
    with torch.inference_mode():
        ragged = torch.nested.nested_tensor([torch.randn(2, 4), torch.randn(3, 4)])
        padded = encoder.eval()(torch.randn(2, 3, 4), src_key_padding_mask=padding)
        return model()(ragged).unbind(), padded, torch.nested.nested_tensor([]).numel()


@feature
def jagged():
    parts = [torch.randn(2, 4), torch.randn(3, 4)]
    ragged = torch.nested.nested_tensor(parts, layout=torch.jagged, requires_grad=True)
    output = model()(ragged).values()
    output.sum().backward()
    return output, ragged.grad.values()


@feature
def sparse():
    x, table = rows(), nn.Embedding(5, 4, sparse=True)
    eye = torch.eye(3)
    products = [torch.sparse.mm(a, x) for a in (eye.to_sparse(), eye.to_sparse_csr())]  # sparse
    table(torch.tensor([1, 1, 3])).sum().backward()
    torch.optim.SparseAdam(table.parameters()).step()
    with torch.inference_mode():
        dense = (eye.to_sparse_csr() @ eye).to_sparse_bsr((1, 1)).to_dense()
    return with_gradients(sum(products), x), table.weight, dense, eye.to_mkldnn().relu().to_dense()


@feature
def quantised():
    x = torch.randn(3, 4)
    small = torch.quantize_per_tensor(x, 0.1, 3, torch.quint8)
    dynamic = torch.ao.quantization.quantize_dynamic(model())
    with torch.inference_mode():
        return dynamic(x), copy.deepcopy(small).relu().t().dequantize(), small.q_scale()


@feature
def subclasses():
    class Plain(torch.Tensor):
        @classmethod
        def __torch_function__(cls, func, types, args=(), kwargs=None):
            seen.append(func.__name__)
            return super().__torch_function__(func, types, args, kwargs)

    seen, x = [], rows()
    lazy = nn.LazyLinear(2)
    masked = torch.masked.masked_tensor(x.detach(), x > 0)
    return x.as_subclass(Plain).sin().tolist(), seen, lazy(x), masked.sum().get_data()


@feature
def constructors():
    class Tagged(torch.Tensor):
        def __init__(self, *args):
            self.tag = len(args)

    x = rows()
    made = [Tagged(), Tagged(2, 3).zero_(), Tagged([1.0, 2.0]), Tagged(x), Tagged(x.data)]
    kinds = [(type(each).__name__, each.tag, each.is_leaf, each._is_view()) for each in made]
    return kinds, made, with_gradients(made[3] * made[2][1], x)


@feature
def custom_op():
    @torch.library.custom_op("features::twice", mutates_args=())
    def twice(x: torch.Tensor, name: str) -> torch.Tensor:
        return torch.from_numpy(x.numpy(force=True) * 2)

    twice.register_autograd(lambda context, gradient: (gradient * 2, None))
    x = rows()
    return with_gradients(twice(x, "a name"), x)


@feature
def other_modes():
    from torch.utils.flop_counter import FlopCounterMode

    with FlopCounterMode(display=False) as counter, torch.profiler.profile() as profile:
        model()(rows()).sum().backward()
    with torch.device("meta"):
        empty = model()
    names = {event.key for event in profile.key_averages()}
    return (
        counter.get_total_flops(),
        "aten::addmm" in names,
        empty.to_empty(device="cpu")[0].bias.shape,
    )


@feature
def autograd():
    x = torch.randn(3, dtype=torch.complex128, requires_grad=True)
    with torch.autograd.graph.save_on_cpu(), torch.autograd.detect_anomaly():
        (x.conj() * x).imag.sum().backward()
    return x.grad, torch.autograd.gradcheck(torch.sin, x, check_forward_ad=True)


@feature
def conjugates():
    x = torch.randn(3, 3, dtype=torch.complex64)
    return (torch.linalg.pinv(x) @ x).real


@feature
def storages():
    layers, file = model(), io.BytesIO()
    torch.save(layers.state_dict(), file)
    file.seek(0)
    layers(rows())
    copy.deepcopy(layers).share_memory().load_state_dict(torch.load(file))
    a, b = rows().sin(), torch.zeros(2)
    a.untyped_storage().resize_(0)
    c = b + 1
    torch.utils.swap_tensors(b, c)
    return b, torch.from_dlpack(c), torch.empty(0).set_(b.untyped_storage())


@feature
def own_variables():
    class Layer(nn.Module):
        def forward(self, x):
            given = locals()
            y = x.sin()
            return y.cos(), sorted(given)

    return nn.Sequential(Layer())(rows())


@feature
def ctc():
    scores = torch.randn(5, 1, 3, requires_grad=True)
    lengths = torch.tensor([5]), torch.tensor([2])
    return with_gradients(nn.CTCLoss()(scores, torch.tensor([[1, 2]]), *lengths), scores)


@feature
def distributed():
    with tempfile.TemporaryDirectory() as folder:
        store = torch.distributed.FileStore(f"{folder}/store", 1)
        torch.distributed.init_process_group("gloo", store=store, rank=0, world_size=1)
        parallel = nn.parallel.DistributedDataParallel(model(), find_unused_parameters=True)
        for _ in range(2):
            parallel(rows()).sum().backward()  # parallel
        gathered = [None]
        torch.distributed.all_gather_object(gathered, "text")
        torch.distributed.barrier()
        torch.distributed.destroy_process_group()
    return parallel.module[0].weight.grad, gathered


@feature
def loader():
    return list(torch.utils.data.DataLoader(torch.randn(4, 2), 2, shuffle=True, num_workers=1))


def summed(value):
    if isinstance(value, torch.Tensor):
        return f"{value.detach().abs().sum().item():.4g}"
    return [summed(item) for item in value] if isinstance(value, (list, tuple)) else value


if __name__ == "__main__":
    for name in sys.argv[1:] or FEATURES:
        torch.manual_seed(0)
        try:
            print(name, summed(FEATURES[name]()), flush=True)
        except Exception as error:
            print(name, "raised", type(error).__name__, str(error)[:150].partition("\n")[0])
