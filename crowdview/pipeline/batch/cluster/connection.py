"""Reaching a scheduler."""

import asyncio

from distributed import Client, Security
from distributed.comm import core

from crowdview.core.errors import CrowdviewError

CONNECT_SECONDS = 10


def connect(address: str) -> Client:
    """Certificates come from Dask's own configuration."""
    try:
        # A client that fails on a bad address is left half open, and holds up the program's exit.
        asyncio.run(_knock(address))
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError, TypeError) as error:
        raise CrowdviewError(
            f"Cannot reach a Dask scheduler at {address} ({error}). Check that 'dask scheduler' "
            "is running there, and give the address that it prints, such as tcp://HOST:8786."
        ) from error


async def _knock(address: str) -> None:
    security = Security().get_connection_args("client")
    await (await core.connect(address, CONNECT_SECONDS, **security)).close()
