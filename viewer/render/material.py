"""Joins the drawing shaders to pygfx: their options, uniforms and bindings."""

# mypy: allow-subclassing-any, allow-untyped-decorators
from typing import Any, ClassVar, NamedTuple

import pygfx as gfx
import wgpu
from pygfx.renderers.wgpu import (
    BaseShader,
    Binding,
    GfxSampler,
    GfxTextureView,
    register_wgpu_render_function,
)

from lifescope.shaders import load_shader


class ShaderVariant(NamedTuple):
    """The options that a shader's template is filled in with.

    Each combination is compiled separately, since every branch slows a shader that runs on the CPU.
    """

    lattice: str
    """The shape of the cells, which names the shader to use: "squares" or "hexagons"."""
    texels: str
    """What each texel holds: a shade of one colour, a cell's state, or an RGBA colour.

    The values are "tones", "states" and "colours", which screen.wgsl explains.
    """
    blends: bool
    """Whether a pixel mixes all the texels that it covers, instead of taking the middle one."""
    has_grid: bool
    has_icons: bool


class CellsMaterial(gfx.Material):
    """The pygfx material, with uniforms and textures, that draws one world's or model's cells.

    There is a material for each `ShaderVariant` (a set of shader options) in use. `placement.py`
    explains the uniforms that say where things are, and `Scene` sets the others.
    """

    uniform_type: ClassVar = dict(
        gfx.Material.uniform_type,
        palette="256*4xf4",
        background="4xf4",
        grid_colour="4xf4",
        outside_colour="4xf4",
        edge_colour="4xf4",
        board="4xf4",
        corner="2xf4",
        raster_origin="2xf4",
        raster_size="2xf4",
        texel_size="2xf4",
        grid_origin="2xf4",
        squeeze="2xf4",
        texels_per_pixel="f4",
        sharpness="f4",
        cells_per_pixel="f4",
        line_width="f4",
        tenth_strength="f4",
        texels_per_unit="f4",
        shear="f4",
        stagger="f4",
        transposed="f4",
        icon_tile="f4",
        icon_count="f4",
    )

    def __init__(self, variant: ShaderVariant, icons: Any) -> None:
        """Make a material for drawing cells. `icons` is a texture of the rule's icons, or None."""
        super().__init__(alpha_mode="solid", depth_test=False, depth_write=False)
        self.variant = variant
        self.icons = icons
        self.texture = None

    @property
    def texture(self) -> Any:
        # pygfx rebuilds the bindings when something in the store is replaced.
        return self._store.texture

    @texture.setter
    def texture(self, texture: Any) -> None:
        self._store.texture = texture

    def set_uniforms(self, **values: Any) -> None:
        for name, value in values.items():
            self.uniform_buffer.data[name] = value
        self.uniform_buffer.update_full()


@register_wgpu_render_function(gfx.WorldObject, CellsMaterial)
class _CellsShader(BaseShader):
    """The pygfx shader for a `CellsMaterial`: its WGSL code, bindings and pipeline settings."""

    type = "render"

    def get_bindings(self, wobject: Any, shared: Any, scene: Any) -> dict[int, dict[int, Any]]:
        material = wobject.material
        for name, value in material.variant._asdict().items():
            self[name] = value
        bindings = {
            0: Binding("u_stdinfo", "buffer/uniform", shared.uniform_buffer),
            1: Binding("u_wobject", "buffer/uniform", wobject.uniform_buffer),
            2: Binding("u_material", "buffer/uniform", material.uniform_buffer),
            3: Binding("t_raster", "texture/auto", GfxTextureView(material.texture), "FRAGMENT"),
            4: Binding("s_raster", "sampler/filtering", GfxSampler("linear", "clamp"), "FRAGMENT"),
        }
        if material.variant.has_icons:
            bindings[5] = Binding(
                "t_icons", "texture/auto", GfxTextureView(material.icons), "FRAGMENT"
            )
        self.define_bindings(0, bindings)
        return {0: bindings}

    def get_pipeline_info(self, wobject: Any, shared: Any) -> dict[str, Any]:
        return {
            "primitive_topology": wgpu.PrimitiveTopology.triangle_list,
            "cull_mode": wgpu.CullMode.none,
        }

    def get_render_info(self, wobject: Any, shared: Any) -> dict[str, Any]:
        return {"indices": (3, 1)}

    def get_code(self) -> str:
        return load_shader("screen") + load_shader(self["lattice"])
