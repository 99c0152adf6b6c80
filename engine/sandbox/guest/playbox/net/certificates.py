"""Certificates as Python's `ssl` shows them. It is the agent that judges them."""

import binascii
import re
from collections.abc import Iterator
from typing import Any

from playbox.net import names

_ATTRIBUTES = {
    "2.5.4.3": "commonName",
    "2.5.4.4": "surname",
    "2.5.4.5": "serialNumber",
    "2.5.4.6": "countryName",
    "2.5.4.7": "localityName",
    "2.5.4.8": "stateOrProvinceName",
    "2.5.4.9": "streetAddress",
    "2.5.4.10": "organizationName",
    "2.5.4.11": "organizationalUnitName",
    "2.5.4.12": "title",
    "2.5.4.15": "businessCategory",
    "2.5.4.17": "postalCode",
    "2.5.4.42": "givenName",
    "2.5.4.97": "organizationIdentifier",
    "1.2.840.113549.1.9.1": "emailAddress",
    "0.9.2342.19200300.100.1.1": "userId",
    "0.9.2342.19200300.100.1.25": "domainComponent",
    "1.3.6.1.4.1.311.60.2.1.2": "jurisdictionStateOrProvinceName",
    "1.3.6.1.4.1.311.60.2.1.3": "jurisdictionCountryName",
}
_HASHES = {
    "1.2.840.113549.1.1.12": "sha384",
    "1.2.840.113549.1.1.13": "sha512",
    "1.2.840.113549.1.1.14": "sha224",
    "1.2.840.10045.4.3.1": "sha224",
    "1.2.840.10045.4.3.3": "sha384",
    "1.2.840.10045.4.3.4": "sha512",
}
_MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
_PEM = re.compile(r"-----BEGIN CERTIFICATE-----([^-]*)-----END CERTIFICATE-----")


def _values(der: bytes) -> Iterator[tuple[int, bytes, bytes]]:
    """The tag and the content of each value, and the value as a whole."""
    at = 0
    while at < len(der):
        start, length = at + 2, der[at + 1]
        if length & 0x80:
            start += length & 0x7F
            length = int.from_bytes(der[at + 2 : start])
        yield der[at], der[start : start + length], der[at : start + length]
        at = start + length


def _parts(der: bytes) -> list[bytes]:
    return [content for _, content, _ in _values(der)]


def from_pem(text: str) -> list[bytes]:
    return [binascii.a2b_base64(body) for body in _PEM.findall(text)]


def to_pem(der: bytes) -> str:
    """It may be several certificates, one after another."""
    bodies = [binascii.b2a_base64(whole).decode() for tag, _, whole in _values(der) if tag == 0x30]
    return "".join(f"-----BEGIN CERTIFICATE-----\n{body}-----END CERTIFICATE-----\n" for body in bodies)


def _identifier(der: bytes) -> str:
    numbers, number = [], 0
    for byte in der:
        number = number << 7 | byte & 0x7F
        if byte < 0x80:
            numbers.append(number)
            number = 0
    first = min(numbers[0] // 40, 2)
    return ".".join(map(str, [first, numbers[0] - 40 * first, *numbers[1:]]))


def _name(der: bytes) -> tuple[Any, ...]:
    def attribute(pair: bytes) -> tuple[str, str]:
        (_, kind, _), (tag, text, _) = _values(pair)
        codec = {0x14: "latin-1", 0x1C: "utf-32-be", 0x1E: "utf-16-be"}.get(tag, "utf-8")
        return _ATTRIBUTES.get(_identifier(kind), _identifier(kind)), text.decode(codec, "replace")

    return tuple(tuple(map(attribute, _parts(group))) for group in _parts(der))


def _time(der: bytes) -> str:
    text = der.decode()
    if len(text) == 13:
        text = ("20" if text < "50" else "19") + text
    return f"{_MONTHS[int(text[4:6]) - 1]} {int(text[6:8]):2} {text[8:10]}:{text[10:12]}:{text[12:14]} {text[:4]} GMT"


def _other_name(tag: int, content: bytes) -> tuple[str, Any]:
    if tag == 0x87 and len(content) == 4:
        return "IP Address", names.inet_ntoa(content)
    if tag == 0x87:
        return "IP Address", ":".join(group.lstrip("0") or "0" for group in content.hex(":", 2).upper().split(":"))
    if tag == 0xA4:
        return "DirName", _name(_parts(content)[0])
    kind = {0x81: "email", 0x82: "DNS", 0x86: "URI"}.get(tag)
    return (kind, content.decode("latin-1")) if kind else ("othername", "<unsupported>")


def _addresses(der: bytes) -> Iterator[str]:
    for tag, content, _ in _values(der):
        if tag == 0x86:
            yield content.decode("latin-1")
        elif tag & 0x20:
            yield from _addresses(content)


def _fields(der: bytes) -> tuple[int, list[bytes], dict[str, bytes]]:
    """The version, the fields that follow it, and the extensions."""
    fields = list(_values(_parts(_parts(der)[0])[0]))
    version = _parts(fields.pop(0)[1])[0][0] + 1 if fields[0][0] == 0xA0 else 1
    listed = [_parts(each) for tag, content, _ in fields if tag == 0xA3 for each in _parts(_parts(content)[0])]
    return version, [content for _, content, _ in fields], {_identifier(each[0]): each[-1] for each in listed}


def is_authority(der: bytes) -> bool:
    version, fields, extensions = _fields(der)
    return extensions.get("2.5.29.19", b"")[2:5] == b"\x01\x01\xff" or (version == 1 and fields[2] == fields[4])


def signature_hash(der: bytes) -> str | None:
    """Unless that is SHA-256, or weaker."""
    return _HASHES.get(_identifier(_parts(_fields(der)[1][1])[0]))


def describe(der: bytes) -> dict[str, Any]:
    version, (serial, _, issuer, validity, subject, *_), extensions = _fields(der)
    start, end = map(_time, _parts(validity))
    shown: dict[str, Any] = {"subject": _name(subject), "issuer": _name(issuer), "version": version}
    shown.update(serialNumber=(serial.lstrip(b"\0") or b"\0").hex().upper(), notBefore=start, notAfter=end)
    if others := extensions.get("2.5.29.17"):
        shown["subjectAltName"] = tuple(_other_name(tag, content) for tag, content, _ in _values(_parts(others)[0]))
    for access in _parts(_parts(extensions.get("1.3.6.1.5.5.7.1.1", b"\x30\0"))[0]):
        if key := {"1.3.6.1.5.5.7.48.1": "OCSP", "1.3.6.1.5.5.7.48.2": "caIssuers"}.get(_identifier(_parts(access)[0])):
            shown[key] = (*shown.get(key, ()), *_addresses(access))
    if points := tuple(_addresses(extensions.get("2.5.29.31", b""))):
        shown["crlDistributionPoints"] = points
    return shown
