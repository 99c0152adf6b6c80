"""The cipher suites that the agent has, and OpenSSL's lists of them."""

import re

TLS_1_3 = {0x1302: "TLS_AES_256_GCM_SHA384", 0x1303: "TLS_CHACHA20_POLY1305_SHA256", 0x1301: "TLS_AES_128_GCM_SHA256"}
TLS_1_2 = {
    0xC02C: "ECDHE-ECDSA-AES256-GCM-SHA384",
    0xC030: "ECDHE-RSA-AES256-GCM-SHA384",
    0xC02B: "ECDHE-ECDSA-AES128-GCM-SHA256",
    0xC02F: "ECDHE-RSA-AES128-GCM-SHA256",
    0xCCA9: "ECDHE-ECDSA-CHACHA20-POLY1305",
    0xCCA8: "ECDHE-RSA-CHACHA20-POLY1305",
}

# The part of a suite's name that each of OpenSSL's words stands for. Its `RSA` and `SHA256` mean suites that we lack.
_WORDS = dict.fromkeys(("ALL", "DEFAULT", "HIGH", "TLSv1.2", "ECDH", "ECDHE", "EECDH", "kECDHE", "kEECDH"), "ECDHE")
_WORDS |= {"aRSA": "-RSA", "aECDSA": "ECDSA", "ECDSA": "ECDSA", "AESGCM": "GCM"}
_WORDS |= {word: word for word in ("AES", "AES128", "AES256", "CHACHA20")}


def chosen(rules: str) -> list[int]:
    """The suites of TLS 1.2 that a list such as `HIGH:!aRSA` leaves."""
    kept: set[int] = set()
    banned: set[int] = set()
    for rule in re.split("[:, ]+", rules):
        words = rule.lstrip("!-+").partition("@")[0].split("+")
        meant = {
            number
            for number, name in TLS_1_2.items()
            if all(word == name or _WORDS.get(word, "?") in name for word in words)
        }
        if rule.startswith("!"):
            banned |= meant
        elif rule.startswith("-"):
            kept -= meant
        elif not rule.startswith("+"):
            kept |= meant
    return [number for number in TLS_1_2 if number in kept - banned]


def describe(number: int) -> tuple[str, str, int]:
    name = (TLS_1_3 | TLS_1_2)[number]
    return name, "TLSv1.3" if number in TLS_1_3 else "TLSv1.2", 128 if "128" in name else 256
