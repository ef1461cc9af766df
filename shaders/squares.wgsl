// Draws a raster as square cells, with grid lines and the board's edge.

fn cell_colour(pixel: vec2<f32>) -> vec3<f32> {
    let start = u_material.raster_origin + pixel * u_material.texels_per_pixel;
    let first = floor(start);
    // A pixel covers parts of four texels at most. Weigh them by area, or take the largest part.
    let area = saturate(1.0 - (first + 1.0 - start) * u_material.pixels_per_texel);
    let share = select(step(vec2<f32>(0.5), area), area, u_material.blend != 0.0);

    // One gather, as each texture access is dear on a software adapter.
    let corner = clamp(first + 2.0, vec2<f32>(1.0), u_material.raster_size + 1.0);
    let four = textureGather(0, t_raster, s_raster, corner * u_material.texel_size);
    let value = mix(mix(four.w, four.z, share.x), mix(four.x, four.y, share.x), share.y);
    let inside = all(corner == first + 2.0);
    return u_material.palette[select(0u, u32(255.0 * value + 0.5), inside)].rgb;
}

// A line takes the first pixels of each cell, and every tenth one is stronger.
fn grid_strength(pixel: vec2<f32>) -> f32 {
    let cells = u_material.grid_origin + (pixel + 0.5) * u_material.cells_per_pixel;
    let line = vec2<f32>(u_material.line_width * u_material.cells_per_pixel);
    let strength = select(0.55, u_material.tenth_strength, any(fract(0.1 * cells) < 0.1 * line));
    return select(0.0, strength * u_material.grid_colour.a, any(fract(cells) < line));
}

@fragment
fn fs_main(varyings: Varyings) -> FragmentOutput {
    let pixel = floor(varyings.position.xy) - u_material.corner;
    var colour = cell_colour(pixel);
    $$ if has_grid
    colour = mix(colour, u_material.grid_colour.rgb, grid_strength(pixel));
    $$ endif

    let board = u_material.board;
    let beyond = max(board.xy - pixel, pixel + 1.0 - board.zw);
    let distance = max(beyond.x, beyond.y);
    let on_edge = distance <= u_material.line_width;
    let surround = select(u_material.outside_colour.rgb, u_material.edge_colour.rgb, on_edge);
    return shaded(select(colour, surround, distance > 0.0));
}
