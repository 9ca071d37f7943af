"""Invented traces and images."""

import base64
import io
import json

import PIL.Image
from PIL.PngImagePlugin import PngInfo


def call(name, arguments, result, call_id="call_1"):
    asked = {"id": call_id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return [{"role": "assistant", "tool_calls": [asked]}, {"role": "tool", "tool_call_id": call_id, "content": result}]


def trace(number=0, order=88, reply="It is stopped.", system="Help the customer. " * 40):
    return [
        {"role": "system", "content": system},
        {"role": "user", "content": f"Please stop my order, ticket {number}."},
        *call("cancel", {"order": order}, '{"stopped": true, "refund": 1.10}'),
        {"role": "assistant", "content": reply},
    ]


def picture(kind="png", size=(8, 6), maker="secret-maker"):
    """As a data: URL, with its maker's name in its metadata."""
    metadata = PngInfo()
    metadata.add_text("Software", maker)
    exif = PIL.Image.Exif()
    exif[0x0131] = maker
    written = io.BytesIO()
    PIL.Image.new("RGB", size, "teal").save(written, kind, pnginfo=metadata, exif=exif, comment=maker)
    return f"data:image/{kind};base64,{base64.b64encode(written.getvalue()).decode()}"


def showing(address, role="user", words="What is this?"):
    content = [{"type": "text", "text": words}, {"type": "image_url", "image_url": {"url": address}}]
    return [{"role": role, "content": content}]
