"""Jobs into messages, and messages into replies."""

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

from devcheck.catalogue.inputs import strided_view
from devcheck.catalogue.job import Job, Output, Reply
from devcheck.ops.dtypes import numpy_dtype, pack, unpack
from devcheck.runner.worker import Answer
from devcheck.worker.channel import Message


def encode_jobs(jobs: Sequence[Job]) -> tuple[Message, list[Any]]:
    blobs = [
        pack(buffer, operand.dtype).view(np.uint8).data
        for job in jobs
        for operand, buffer in zip(job.operands, job.buffers, strict=True)
    ]
    return {"jobs": [describe_job(job) for job in jobs]}, blobs


def decode_reply(job: Job, answer: Answer) -> Reply:
    message, blobs = answer.value, iter(answer.blobs)
    outputs = [_output(layout, next(blobs)) for layout in message["outputs"]]
    changed = {
        position: unpack(next(blobs), job.operands[position].dtype)
        for position in message["changed"]
    }
    return Reply(outputs, changed, message["seconds"], message["warnings"])


def describe_job(job: Job) -> Message:
    operands = [
        {
            "name": operand.name,
            "dtype": operand.dtype,
            "shape": operand.shape,
            "strides": operand.strides,
            "offset": operand.offset,
            "written": operand.written,
            "on_host": operand.on_host,
        }
        for operand in job.operands
    ]
    return {
        "source": job.program.source,
        "features": job.program.features,
        "launch": msgspec.to_builtins(job.program.launch),
        "operands": operands,
        "timed": job.timed,
    }


def _output(layout: Message, data: bytearray) -> Output:
    try:
        dtype = numpy_dtype(layout["dtype"])
    except TypeError:
        # One of torch's rarer dtypes, which no reference gives: the judge says so by its name.
        return Output(layout["dtype"], np.zeros(layout["shape"]))
    if not data:
        return Output(layout["dtype"], np.zeros(layout["shape"], dtype))
    values = strided_view(unpack(data, layout["dtype"]), layout["shape"], layout["strides"])
    return Output(layout["dtype"], values)
