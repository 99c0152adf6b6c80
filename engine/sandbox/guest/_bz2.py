"""What `bz2` is built on."""

from playbox.machine.compression import Compressor, Decompressor


class BZ2Compressor(Compressor):
    def __init__(self, compresslevel: int = 9, /) -> None:
        if not 1 <= compresslevel <= 9:
            raise ValueError("compresslevel must be between 1 and 9")
        super().__init__("bzip2", compresslevel)


class BZ2Decompressor(Decompressor):
    def __init__(self) -> None:
        super().__init__("bzip2")
