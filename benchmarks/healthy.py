"""Six healthy programs on real models, which `devcheck run --check` must find no fault in.

python benchmarks/healthy.py MODEL DEVICE DTYPE...

It needs transformers and diffusers, and prints the seconds that each dtype took, less the loading.
With RANDOM_WEIGHTS=1 it needs only each model's configuration and tokenizer.
"""

import json
import os
import sys
import time

import torch
import transformers

TEXT = ["A GPU computes", "The kernel that a program calls may give a wrong result on its values"]


def tokens(name, device, side="right"):
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, padding_side=side)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    return tokenizer(TEXT, padding=True, return_tensors="pt").to(device)


def load(kind, name, device, dtype):
    loader = getattr(transformers, kind)
    if os.environ.get("RANDOM_WEIGHTS"):
        model = loader.from_config(transformers.AutoConfig.from_pretrained(name)).eval()
        if model.can_generate():
            model.generation_config = transformers.GenerationConfig.from_pretrained(name)
        return model.to(device, dtype)
    return loader.from_pretrained(name, dtype=dtype).to(device)


def language(device, dtype):
    name = "google-t5/t5-small"
    model, batch = load("AutoModelForSeq2SeqLM", name, device, dtype), tokens(name, device)
    return torch.no_grad()(lambda: model(**batch, labels=batch.input_ids).loss)


def vision(device, dtype):
    model = load("AutoModelForImageClassification", "microsoft/resnet-50", device, dtype)
    side = 64 if device == "cpu" else 224
    images = torch.randn(2, 3, side, side).to(device, dtype)
    return torch.inference_mode()(lambda: model(images).logits.softmax(-1).topk(5).values)


def speech(device, dtype):
    model = load("AutoModelForSpeechSeq2Seq", "openai/whisper-tiny", device, dtype)
    features = torch.randn(1, 80, 3000).to(device, dtype)
    return lambda: model.generate(features, language="en", min_new_tokens=4, max_new_tokens=4)


def training(device, dtype):
    """The scale starts so high that float16 gradients overflow, as they are meant to."""
    name = "sentence-transformers/all-MiniLM-L6-v2"
    model = load("AutoModelForSequenceClassification", name, device, torch.float32).train()
    batch, labels = tokens(name, device), torch.tensor([0, 1], device=device)
    optimiser = torch.optim.AdamW(model.parameters(), lr=1e-4)
    scaler = torch.amp.GradScaler(device, init_scale=2.0**20, backoff_factor=1 / 16)

    def train():
        for step in range(4):
            # Attention with dropout inside cannot be judged.
            model.train(step % 2 == 0)
            optimiser.zero_grad()
            with torch.autocast(device, dtype, enabled=dtype != torch.float32):
                loss = model(**batch, labels=labels).loss
            scaler.scale(loss).backward()
            scaler.unscale_(optimiser)
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0).item()
            scaler.step(optimiser)
            scaler.update()
        return loss.detach()

    return train


def generation(device, dtype):
    name = "distilbert/distilgpt2"
    model, batch = load("AutoModelForCausalLM", name, device, dtype), tokens(name, device, "left")
    options = {"do_sample": True, "top_p": 0.9, "pad_token_id": model.config.eos_token_id}
    return lambda: model.generate(**batch, min_new_tokens=32, max_new_tokens=32, **options)


def diffusion(device, dtype):
    """Stable Diffusion's architecture, small and with untrained weights."""
    import diffusers

    unet = diffusers.UNet2DConditionModel(
        block_out_channels=(32, 64),
        down_block_types=("CrossAttnDownBlock2D", "DownBlock2D"),
        up_block_types=("UpBlock2D", "CrossAttnUpBlock2D"),
        cross_attention_dim=32,
    ).to(device, dtype)
    decoder = diffusers.AutoencoderKL().to(device, dtype)
    scheduler = diffusers.DPMSolverMultistepScheduler()

    @torch.no_grad()
    def sample():
        scheduler.set_timesteps(4, device)
        latents, text = (torch.randn(n).to(device, dtype) for n in ((1, 4, 32, 32), (1, 7, 32)))
        for step in scheduler.timesteps:
            latents = scheduler.step(unet(latents, step, text).sample, step, latents).prev_sample
        return decoder.decode(latents).sample

    return sample


MODELS = (language, vision, speech, training, generation, diffusion)

if __name__ == "__main__":
    name, device, *dtypes = sys.argv[1:]
    transformers.logging.set_verbosity_error()
    seconds, digests = [], []
    for dtype in dtypes:
        torch.manual_seed(0)
        work = next(each for each in MODELS if each.__name__ == name)(device, getattr(torch, dtype))
        started = time.perf_counter()
        digests.append(work().cpu().double().sum().item())
        seconds.append(time.perf_counter() - started)
    print(json.dumps({"seconds": seconds, "digests": digests}))
