"""Invented documents for the tests."""

import json
import random
from typing import Any


def made_up(seed: int, count: int) -> list[dict[str, Any]]:
    """Documents of made-up words, many of which take a passage from an earlier one or end in a footer."""
    chance = random.Random(seed)
    texts = [[f"w{number}" for number in range(100)]]
    for _ in range(count - 1):
        words = [f"w{int(400 ** chance.random())}" for _ in range(chance.choice([0, 1, 4, 10, 30, 120]))]
        source = chance.choice(texts)
        start = chance.choice([0, chance.randint(0, len(source))])
        texts.append(words + source[start : start + chance.choice([0, 7, 40, 400])])
    footer = " The Ünïcode Times: all rights reserved, worldwide, forever"
    return [
        {"id": f"d{at}", "site": {"name": at % 3}, "big": 2**53 + 1, "text": " ".join(words) + footer * (at % 5 == 0)}
        for at, words in enumerate(texts)
    ]


def as_lines(records: list[dict[str, Any]]) -> str:
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
