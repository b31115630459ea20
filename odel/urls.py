import ipaddress
from urllib.parse import quote


def path_segment(name: str) -> str:
    """Dots are escaped too: a name of ".." would otherwise climb the path."""
    return quote(name, safe="").replace(".", "%2E")


def is_loopback(host: str) -> bool:
    """By its spelling alone: whoever owns any other name decides where it points."""
    try:
        return ipaddress.ip_address(host.removeprefix("::ffff:")).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
