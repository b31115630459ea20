import asyncio
import socket
from importlib.metadata import version
from ipaddress import ip_address

import httpx

from odel.errors import InvalidInput, TooLarge, first_line
from odel_gateway.fetching.addresses import may_fetch
from odel_gateway.settings import GatewaySettings
from odel_gateway.tls import tls_context

MOST_REDIRECTS = 5
_CONNECT_S = 5
# The body is counted as it travels, so it must not be compressed.
_HEADERS = {"User-Agent": f"Odel/{version('odel')}", "Accept": "*/*", "Accept-Encoding": "identity"}


class Fetcher:
    def __init__(self, settings: GatewaySettings) -> None:
        self._settings = settings

    async def fetch(self, link: str) -> tuple[str, bytes]:
        """A name for the file, and its bytes."""
        try:
            url = httpx.URL(link)
            # A bare transport follows no redirect, and uses no proxy, which would look the name up again.
            transport = httpx.AsyncHTTPTransport(verify=tls_context(), limits=httpx.Limits(max_keepalive_connections=0))
            async with asyncio.timeout(self._settings.fetch_timeout_s), transport:
                return url.path.rpartition("/")[2][-200:] or url.host, await self._follow(transport, url)
        except TimeoutError:
            raise _failed(link, f"it took over {self._settings.fetch_timeout_s:g} s") from None
        except socket.gaierror:
            raise _failed(link, "there is no such host") from None
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise _failed(link, first_line(error)) from None

    async def _follow(self, transport: httpx.AsyncHTTPTransport, url: httpx.URL) -> bytes:
        for _ in range(1 + MOST_REDIRECTS):
            response = await self._get(transport, url)
            try:
                if response.is_success:
                    return await self._read(response, url)
                if not response.has_redirect_location:
                    raise _failed(url, f"the server answered HTTP {response.status_code}")
                url = url.join(response.headers["location"])
            finally:
                await response.aclose()
        raise _failed(url, f"it redirects more than {MOST_REDIRECTS} times")

    async def _get(self, transport: httpx.AsyncHTTPTransport, url: httpx.URL) -> httpx.Response:
        """Connects to an address that was checked, since a second lookup could give another."""
        host = url.raw_host.decode()
        headers = _HEADERS | {"Host": url.netloc.decode()}
        extensions = {"sni_hostname": host, "timeout": {"connect": _CONNECT_S}}
        failure: httpx.HTTPError = httpx.ConnectError("it has no address")
        for address in await self._checked_addresses(url):
            request = httpx.Request("GET", url.copy_with(host=address), headers=headers, extensions=extensions)
            try:
                return await transport.handle_async_request(request)
            except (httpx.ConnectError, httpx.ConnectTimeout) as error:
                failure = error
        raise failure

    async def _checked_addresses(self, url: httpx.URL) -> list[str]:
        if url.scheme not in ("http", "https") or not url.host or url.userinfo or not 0 <= (url.port or 0) < 2**16:
            raise _failed(url, "it is no http(s) address, or it holds a password")
        found = await asyncio.get_running_loop().getaddrinfo(url.raw_host.decode(), None, type=socket.SOCK_STREAM)
        addresses = dict.fromkeys(str(place[0]) for *_, place in found)
        allowed = [address for address in addresses if may_fetch(ip_address(address), self._settings.fetch_networks)]
        if not allowed:
            raise InvalidInput(
                f"{url.host} is not a public address. Upload the file, or add its network to ODEL_FETCH_NETWORKS.",
                code="url_not_public",
                param="attachments",
            )
        return allowed

    async def _read(self, response: httpx.Response, url: httpx.URL) -> bytes:
        megabytes = self._settings.fetch_max_mb
        too_large = TooLarge(f"The file at {url.host} is over {megabytes} MB. Upload it instead.", param="attachments")
        if int(response.headers.get("content-length", 0)) > megabytes * 2**20:
            raise too_large
        body = bytearray()
        async for piece in response.aiter_raw():
            body += piece
            if len(body) > megabytes * 2**20:
                raise too_large
        return bytes(body)


def _failed(url: httpx.URL | str, cause: str) -> InvalidInput:
    message = f"{str(url)[:200]} could not be fetched: {cause}. Check the link, or upload the file."
    return InvalidInput(message, code="fetch_failed", param="attachments")
