"""The parts of the system that an isolated program may read."""

import mimetypes
import os
from pathlib import Path

# Not all of /usr: containers often keep the user's own project in /usr/src.
_PROGRAMS = (
    *(
        f"{prefix}/{name}"
        for prefix in ("", "/usr", "/usr/local")
        for name in ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "include", "share")
    ),
    "/nix/store",
)
_SETTINGS = (
    "/etc/alternatives",
    "/etc/fonts",
    "/etc/group",
    "/etc/hosts",
    "/etc/ld.so.cache",
    "/etc/locale.alias",
    "/etc/localtime",
    "/etc/nsswitch.conf",
    "/etc/os-release",
    "/etc/passwd",
    "/etc/protocols",
    "/etc/services",
    "/etc/timezone",
    "/var/cache/fontconfig",
    "/sys/devices/system/cpu",
    # joblib opens each of these that exists, and mimetypes each of its own; both fail if they may not.
    "/sys/fs/cgroup/cpu.max",
    "/sys/fs/cgroup/cpu/cpu.cfs_period_us",
    "/sys/fs/cgroup/cpu/cpu.cfs_quota_us",
    *mimetypes.knownfiles,
)
_NAME_LOOKUP = ("/etc/gai.conf", "/etc/host.conf", "/etc/resolv.conf")
# Some HTTP clients cannot even be made without one. The folders around them may hold an administrator's keys.
_AUTHORITIES = (
    "/etc/pki/tls/cert.pem",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
    "/etc/ssl/certs/ca-certificates.crt",
)
# Named one by one, because private keys live beside them.
_CERTIFICATES = (
    "/etc/ca-certificates",
    "/etc/crypto-policies",
    "/etc/pki/ca-trust",
    "/etc/pki/tls/cert.pem",
    "/etc/pki/tls/certs",
    "/etc/pki/tls/openssl.cnf",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
    "/etc/ssl/certs",
    "/etc/ssl/openssl.cnf",
    "/var/lib/ca-certificates",
)


def system_paths(network: bool) -> list[Path]:
    """What Python, fonts, time zones and TLS need; with a network, name lookup too."""
    # Debian's Python links its sitecustomize.py into /etc.
    paths = [*_PROGRAMS, *_SETTINGS, *Path("/etc").glob("python3*")]
    paths += [*_NAME_LOOKUP, *_CERTIFICATES] if network else _AUTHORITIES
    return [Path(path) for path in paths if os.access(path, os.F_OK)]
