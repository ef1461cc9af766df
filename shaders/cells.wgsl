// Draws a raster over the whole canvas, with grid lines and the board's edge.
// Positions are physical pixels from the top-left corner, so every number here is small.

{$ include 'pygfx.std.wgsl' $}

struct VertexInput {
    @builtin(vertex_index) index: u32,
};

// One triangle that covers the screen.
@vertex
fn vs_main(in: VertexInput) -> Varyings {
    let corner = vec2<f32>(f32(in.index & 1u), f32(in.index >> 1u));
    var varyings: Varyings;
    varyings.position = vec4<f32>(4.0 * corner - 1.0, 0.5, 1.0);
    return varyings;
}

// The texture holds the raster inside a border of empty texels.
fn cell_colour(pixel: vec2<f32>) -> vec3<f32> {
    let texels_per_pixel = u_material.texels_per_pixel;
    let start = u_material.raster_origin + pixel * texels_per_pixel;
    let first = floor(start);
    // A pixel covers parts of four texels at most. Weigh them by area, or take the largest part.
    let area = saturate((start + texels_per_pixel - first - 1.0) / texels_per_pixel);
    let share = select(step(vec2<f32>(0.5), area), area, u_material.blend != 0.0);

    // One gather, as each texture access is dear on a software adapter.
    let corner = clamp(first + 2.0, vec2<f32>(1.0), u_material.raster_size + 1.0);
    let four = textureGather(0, t_raster, s_raster, corner / u_material.texture_size);
    let value = mix(mix(four.w, four.z, share.x), mix(four.x, four.y, share.x), share.y);
    let inside = all(corner == first + 2.0);
    return u_material.palette[select(0u, u32(255.0 * value + 0.5), inside)].rgb;
}

// A line takes the first pixels of each cell, and every tenth one is stronger.
fn grid_strength(pixel: vec2<f32>) -> f32 {
    let cells = u_material.grid_origin + (pixel + 0.5) / u_material.pixels_per_cell;
    let on_line = fract(cells) * u_material.pixels_per_cell < vec2<f32>(u_material.line_width);
    let tenth = fract((floor(cells) + 0.5) / 10.0) < vec2<f32>(0.1);
    let strength = select(vec2<f32>(0.0), select(vec2<f32>(0.55), vec2<f32>(1.0), tenth), on_line);
    return max(strength.x, strength.y) * u_material.grid_colour.a;
}

@fragment
fn fs_main(varyings: Varyings) -> FragmentOutput {
    let pixel = floor(varyings.position.xy);
    var colour = mix(cell_colour(pixel), u_material.grid_colour.rgb, grid_strength(pixel));

    let board = u_material.board;
    let beyond = max(board.xy - pixel, pixel + 1.0 - board.zw);
    let distance = max(beyond.x, beyond.y);
    let on_edge = distance <= u_material.line_width;
    let surround = select(u_material.outside_colour.rgb, u_material.edge_colour.rgb, on_edge);
    colour = select(colour, surround, distance > 0.0);

    var out: FragmentOutput;
    out.color = vec4<f32>(srgb2physical(colour), 1.0);
    return out;
}
