"""WGSL sources."""

from importlib.resources import files


def load_shader(name: str) -> str:
    return files(__name__).joinpath(f"{name}.wgsl").read_text("utf-8")
