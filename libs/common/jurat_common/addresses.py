"""Network addresses."""

from ipaddress import ip_address


def is_loopback(host: str) -> bool:
    """Whether the host is this machine, which no proxy could reach for us."""
    try:
        address = ip_address(host)
    except ValueError:
        return host.lower().removesuffix(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified
