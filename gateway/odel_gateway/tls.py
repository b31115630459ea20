from functools import cache

import httpx

# Reading the system's certificates is slow, and one context serves every client.
tls_context = cache(httpx.create_ssl_context)
