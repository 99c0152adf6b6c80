"""What `lzma` is built on: the xz and lzma formats, with their presets."""

from playbox.machine import compression as _compression
from playbox.machine.system import impossible as _impossible

FORMAT_AUTO, FORMAT_XZ, FORMAT_ALONE, FORMAT_RAW = range(4)
CHECK_NONE, CHECK_CRC32, CHECK_CRC64, CHECK_SHA256, CHECK_ID_MAX, CHECK_UNKNOWN = 0, 1, 4, 10, 15, 16
FILTER_DELTA, FILTER_X86, FILTER_POWERPC, FILTER_IA64, FILTER_ARM, FILTER_ARMTHUMB, FILTER_SPARC = range(3, 10)
FILTER_LZMA1, FILTER_LZMA2 = 0x4000000000000001, 0x21
MF_HC3, MF_HC4, MF_BT2, MF_BT3, MF_BT4 = 3, 4, 18, 19, 20
MODE_FAST, MODE_NORMAL = 1, 2
PRESET_DEFAULT, PRESET_EXTREME = 6, 1 << 31

_FORMATS = {FORMAT_AUTO: None, FORMAT_XZ: "xz", FORMAT_ALONE: "lzma"}

_encode_filter_properties = _decode_filter_properties = _with_filters = _impossible("lzma with filters of its own")


class LZMAError(Exception):
    pass


def is_check_supported(check_id: int, /) -> bool:
    return check_id in (CHECK_NONE, CHECK_CRC32, CHECK_CRC64, CHECK_SHA256)


class LZMACompressor(_compression.Compressor):
    def __init__(
        self, format: int = FORMAT_XZ, check: int = -1, preset: int | None = None, filters: object = None
    ) -> None:
        if filters is not None or not _FORMATS.get(format):
            _with_filters()
        level = PRESET_DEFAULT if preset is None else preset & ~PRESET_EXTREME
        super().__init__(_FORMATS[format], level, None if check < 0 else check)


class LZMADecompressor(_compression.Decompressor):
    check = CHECK_UNKNOWN

    def __init__(self, format: int = FORMAT_AUTO, memlimit: int | None = None, filters: object = None) -> None:
        if filters is not None or format not in _FORMATS:
            _with_filters()
        super().__init__(_FORMATS[format])

    def _invalid(self, reason: str) -> Exception:
        return LZMAError(reason)

    def _advance(self) -> None:
        self._start["format"] = self._start["format"] or ("xz" if self._input.startswith(b"\xfd") else "lzma")
        super()._advance()
