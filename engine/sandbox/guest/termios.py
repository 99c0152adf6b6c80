"""A module has no terminal."""

from typing import NoReturn

TCSANOW, TCSADRAIN, TCSAFLUSH = range(3)
TCIFLUSH, TCOFLUSH, TCIOFLUSH = range(3)
ISIG, ICANON, ECHO = 1, 2, 8
VINTR, VEOF, VTIME, VMIN = 0, 4, 5, 6
TIOCSCTTY, TIOCGWINSZ, TIOCSWINSZ = 0x540E, 0x5413, 0x5414


class error(Exception):
    pass


def tcgetattr(*_: object) -> NoReturn:
    raise error(25, "Inappropriate ioctl for device")


tcsetattr = tcdrain = tcflush = tcflow = tcgetwinsize = tcsetwinsize = tcgetattr
