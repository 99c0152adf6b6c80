"""The libraries that are known to be compiled, by the names that they are imported by.

Any other counts as compiled when an import comes to its `.so` file. These count whether or not they are installed, and
their Python parts are hidden, since those alone would make them seem to work.
"""

STANDARD = """
    _ctypes _curses _curses_panel _dbm _gdbm _tkinter _zstd curses readline tkinter
"""

OF_DISTRIBUTIONS = """
    apt apt_inst apt_pkg aptsources augeas cups dbus dnf firewall gi gpg gpgme guestfs hawkey ldap ldapurl libcomps
    libdnf libdnf5 libmount librepo libvirt libvirt_qemu lxc nftables parted rados rbd rpm samba selinux semanage
    seobject sepolicy setools solv systemd yum
"""

FROM_AN_INDEX = """
    Crypto Cryptodome M2Crypto MySQLdb OpenSSL PIL _cffi_backend _mysql aerospike argon2 awscrt bcrypt brotli
    brotlicffi cffi confluent_kafka cryptography cx_Oracle gevent greenlet grpc gssapi ibm_db jq kerberos krb5
    legacycrypt lmdb lxml lz4 nacl netifaces numpy oracledb orjson pandas psutil pycurl pydantic_core pylibsshext
    pymssql pyodbc pyrfc rpds scipy snappy ujson zmq zstandard
"""

COMPILED = frozenset((STANDARD + OF_DISTRIBUTIONS + FROM_AN_INDEX).split())

# These are pure, and cannot be imported without a compiled one. So installing them would not help.
BUILT_ON = {"ncclient": "lxml", "paramiko": "cryptography"}

# Whoever asks for one of these gets the same results without it.
SPEED_UPS = frozenset({"_yaml", "cjson", "markupsafe._speedups", "simplejson._speedups", "yaml._yaml"})

# Windows has these, or Python 2 had them. No host would find them either.
ELSEWHERE = """
    ConfigParser Cookie HTMLParser Queue StringIO __builtin__ _winreg cPickle cStringIO commands cookielib httplib imp
    ordereddict pywintypes urllib2 urlparse win32api win32event win32file win32pipe xmlrpclib
"""

OF_OTHER_SYSTEMS = frozenset(ELSEWHERE.split())
