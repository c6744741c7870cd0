"""Which addresses a connector may be pointed at.

Private and loopback addresses are allowed, since that is where monitoring systems live. Link-local ones are
not, since that is where a cloud hands out the credentials of the machine itself.
"""

import ipaddress
import socket
from urllib.parse import urlsplit

from investigations.connectors.tools.failures import SourceError

# The IPv6 metadata services of AWS and Google Cloud lie outside the link-local range.
_METADATA = {ipaddress.ip_address("fd00:ec2::254"), ipaddress.ip_address("fd20:ce::254")}


class BadAddress(SourceError):
    pass


def is_link_local(host: str) -> bool:
    """Whether `host` is a link-local IP address, in any spelling. A name is not."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        try:
            # Also reads the decimal, octal and hexadecimal forms that resolvers accept.
            address = ipaddress.ip_address(socket.inet_aton(host))
        except (OSError, ValueError):
            return False
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_link_local or address in _METADATA


def refuse_link_local(host: str, ip: str) -> None:
    if is_link_local(ip):
        raise BadAddress(f"{host} is a link-local address, which connectors may not use.")


def check_address(address: str) -> None:
    """What can be told from the text alone."""
    try:
        parts = urlsplit(address)
        host, _port = parts.hostname, parts.port
    except ValueError:
        raise BadAddress("The address is not a valid URL.") from None
    if parts.scheme not in ("http", "https") or not host or not address.isprintable() or " " in address:
        raise BadAddress("The address must be a URL that starts with http:// or https://.")
    if "@" in parts.netloc:
        raise BadAddress("Put the user name and password in their own fields, not in the address.")
    refuse_link_local(host, host)


def check_host(host: str) -> None:
    """Resolve a name and refuse it if any answer is link-local."""
    refuse_link_local(host, host)
    try:
        answers = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return  # A proxy may know the name. If not, connecting says so.
    for *_, socket_address in answers:
        refuse_link_local(host, str(socket_address[0]))
