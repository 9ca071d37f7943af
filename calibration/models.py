"""What a model's name tells: its family, and roughly its size."""

import re

_FAMILIES = {
    "Claude": r"claude|anthropic|sonnet|opus|haiku",
    "GPT": r"chatgpt|(?<![a-z])(?<!cerebras-)gpt(?!-?(?:j|neo|4all))|openai|(?<![a-z0-9])o[134](?![a-z0-9])",
    "Gemini": r"gemini|gemma|palm|(?<![a-z])bard",
    "Llama": r"llama",
    "Mistral": r"mistral|mixtral",
    "Qwen": r"qwen",
    "DeepSeek": r"deepseek",
    "Grok": r"grok",
    "Falcon": r"falcon",
}
_SIZES = ("haiku|mini|nano|lite|flash|small", "sonnet|medium", "opus|pro|large|ultra", "fable|mythos")


def family_of(name: str) -> str | None:
    return next((family for family, pattern in _FAMILIES.items() if re.search(pattern, name, re.IGNORECASE)), None)


def size_of(name: str) -> int | None:
    """The maker's tier, from 0 for its smallest. None where the name does not say."""
    sizes = (n for n, words in enumerate(_SIZES) if re.search(f"(?<![a-z])({words})(?![a-z])", name, re.IGNORECASE))
    return next(sizes, None) if family_of(name) else None
