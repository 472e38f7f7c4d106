"""Full-width characters, which East Asian keyboards type in place of ASCII.

Unicode's own folding (NFKC) goes too far for a quantity: it would read 10² as 102.
"""

import pyarrow as pa
import pyarrow.compute as pc

_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_NARROW |= str.maketrans("\u3000￥￡￦", " ¥£₩")
_ANY_WIDE = r"[\x{3000}\x{ff01}-\x{ffe6}]"


def narrow(word: str) -> str:
    return word if word.isascii() else word.translate(_NARROW)


def narrowed(words: pa.Array) -> pa.Array:
    if not pc.any(pc.match_substring_regex(words, _ANY_WIDE)).as_py():
        return words
    return pa.array([word and narrow(word) for word in words.to_pylist()], words.type)
