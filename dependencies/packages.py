"""Which distribution provides a module, and which names are not packages at all."""

import sys
from functools import cache
from importlib.resources import files

from packaging.utils import canonicalize_name

from ..state.requirements import name_of

# The project's Python may be older or newer than SAGE's.
_STANDARD_ELSEWHERE = """aifc annotationlib asynchat asyncore audioop cgi cgitb chunk compression crypt distutils imghdr
imp lib2to3 mailcap nis nntplib ossaudiodev pipes smtpd sndhdr spwd sunau telnetlib uu xdrlib Tkinter ConfigParser
Queue StringIO cPickle cStringIO urllib2 urlparse __main__ __builtin__ BaseHTTPServer CGIHTTPServer Cookie HTMLParser
ScrolledText SimpleHTTPServer SimpleXMLRPCServer SocketServer UserDict UserList UserString _winreg anydbm commands
cookielib copy_reg dummy_thread dummy_threading htmlentitydefs httplib md5 robotparser sets sgmllib sha thread
tkFileDialog tkFont tkMessageBox ttk xmlrpclib"""
# Importing one of these means that a file of the project is missing. The index has a stranger's package for most.
_USUALLY_LOCAL = """api app analysis calculator common config configuration constants core data database db helper
helpers lib logic main model models module modules my_module mymodule processing report routes service services
settings src storage test tests tools util utilities utils views"""
# Modules that have left the standard library, the published copies that stand in for them, and from which Python.
BACKPORTS = {"distutils": "setuptools", "cgi": "legacy-cgi", "cgitb": "legacy-cgi", "audioop": "audioop-lts"}
_REPUBLISHED = "aifc asynchat asyncore chunk imghdr nntplib pipes sndhdr telnetlib xdrlib"
BACKPORTS |= {module: f"standard-{module}" for module in _REPUBLISHED.split()}
BACKPORTS["imp"] = "zombie-imp"
_LEFT_IN_3_12 = ("asynchat", "asyncore", "distutils", "imp")
WITH_PKG_RESOURCES = "setuptools<81"
"""The bound that pkg_resources itself asked for, in the last releases that had it."""


@cache
def _providers() -> dict[str, str]:
    providers: dict[str, str] = {}
    for line in files(__package__).joinpath("packages.txt").read_text("utf-8").splitlines():
        if not line.startswith("#"):
            distribution, *modules = line.split()
            providers |= dict.fromkeys(modules or [distribution.replace("-", "_")], distribution)
    return providers


@cache
def _well_known() -> set[str]:
    return {canonicalize_name(name) for name in (*_providers().values(), *BACKPORTS.values())}


def is_standard(module: str) -> bool:
    top = module.partition(".")[0]
    return top in sys.stdlib_module_names or top in _STANDARD_ELSEWHERE.split()


def backport_of(module: str) -> str | None:
    """A requirement that applies only on the Pythons that lack the module."""
    if module not in BACKPORTS:
        return None
    since = "3.12" if module in _LEFT_IN_3_12 else "3.13"
    return f'{BACKPORTS[module]}; python_version >= "{since}"'


def is_usually_local(module: str) -> bool:
    return module.partition(".")[0] in _USUALLY_LOCAL.split()


def known_provider(module: str) -> str | None:
    parts = module.split(".")
    return _providers().get(".".join(parts[:2])) or _providers().get(parts[0])


def shadows_a_library(path: str) -> bool:
    """Whether a source file beside the entry point would be imported in place of a library."""
    module = path.rpartition("/")[2].removesuffix(".py")
    is_library = (is_standard(module) or known_provider(module) is not None) and not module.startswith("__")
    return path.endswith(".py") and is_library and not is_usually_local(module)


def provider(module: str) -> str:
    return known_provider(module) or module.partition(".")[0].strip("_").replace("_", "-")


def is_well_known(requirement: str) -> bool:
    return name_of(requirement) in _well_known()


def real_name(name: str) -> str | None:
    """The distribution that someone meant by a module's name, such as PyYAML for `yaml`."""
    meant = next((dist for module, dist in _providers().items() if module.lower() == name.lower()), None)
    return meant if meant and not is_well_known(name) else None
