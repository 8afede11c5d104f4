"""A headless path server. Each client is an agent, so none can take the others' share of a tick.

Send it lines such as `1 1 23 14`, a start and a goal. It answers each with a line of JSON.
"""

import argparse
import asyncio
import contextlib
import functools
import json
from pathlib import Path

from pathplugin import Agent, PathScheduler, load_map

MAP = Path(__file__).parent / "maps" / "river.tmx"


async def answer(agent: Agent, line: bytes) -> dict[str, object]:
    try:
        start_x, start_y, goal_x, goal_y = map(int, line.split())
    except ValueError:
        return {"error": "send four whole numbers: the start's x and y, then the goal's"}
    try:
        path = await agent.request_path((start_x, start_y), (goal_x, goal_y))
    except (TypeError, ValueError) as error:  # a cell outside the map
        return {"error": str(error)}
    return {"status": path.status, "cost": path.cost, "nodes": path.nodes.tolist()}


async def serve_client(
    scheduler: PathScheduler, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    gone = contextlib.suppress(ConnectionError, ValueError)  # it hung up, or its line is endless
    with scheduler.register() as agent, contextlib.closing(writer), gone:
        async for line in reader:
            writer.write(json.dumps(await answer(agent, line)).encode() + b"\n")
            await writer.drain()


async def serve(port: int) -> None:
    scheduler = PathScheduler(load_map(MAP, blocked_layers=["Walls"]))
    handler = functools.partial(serve_client, scheduler)
    async with (
        scheduler.ticking(fps=60),
        await asyncio.start_server(handler, "127.0.0.1", port) as server,
    ):
        print(f"listening on port {server.sockets[0].getsockname()[1]}", flush=True)
        await server.serve_forever()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=0, help="default: any free one")
    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(serve(parser.parse_args().port))
