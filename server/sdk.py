"""Importing the MCP SDK sooner.

It has a pydantic model for every message of every protocol revision, and a connection uses a few of one
revision. It puts off building the validators of its public models, but not of those for the wire.
"""

from importlib import import_module

from pydantic import BaseModel


def load() -> None:
    """Import it so that each of its models is built at its first use. Later models are made as usual."""
    usual = BaseModel.model_config
    BaseModel.model_config = {**usual, "defer_build": True}
    try:
        import_module("mcp.server.stdio")
    finally:
        BaseModel.model_config = usual
