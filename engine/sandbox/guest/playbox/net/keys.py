"""`hashlib.pbkdf2_hmac`, which CPython has only with OpenSSL. Modules use it to tell whether a password has changed."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def pbkdf2_hmac(hash_name: str, password: bytes, salt: bytes, iterations: int, dklen: int | None = None) -> bytes:
    """RFC 8018, section 5.2."""
    import hashlib

    inner, outer = hashlib.new(hash_name), hashlib.new(hash_name)
    length = inner.digest_size if dklen is None else dklen
    if iterations < 1 or length < 1:
        raise ValueError(f"{'iteration value' if iterations < 1 else 'key length'} must be greater than 0.")
    key = memoryview(password).tobytes()
    if len(key) > inner.block_size:
        key = hashlib.new(hash_name, key).digest()
    for state, pad in (inner, 0x36), (outer, 0x5C):
        state.update(bytes(byte ^ pad for byte in key.ljust(inner.block_size, b"\0")))
    blocks = []
    for number in range(1, -(-length // inner.digest_size) + 1):
        link, block = memoryview(salt).tobytes() + number.to_bytes(4), 0
        for _ in range(iterations):
            first, second = inner.copy(), outer.copy()
            first.update(link)
            second.update(first.digest())
            link = second.digest()
            block ^= int.from_bytes(link)
        blocks.append(block.to_bytes(inner.digest_size))
    return b"".join(blocks)[:length]


def patch_hashlib(hashlib: Any) -> None:
    hashlib.pbkdf2_hmac = pbkdf2_hmac
    hashlib.__all__ += ("pbkdf2_hmac",)
