// Draws a raster as square cells, with grid lines and the board's edge. It follows screen.wgsl.
// On a map whose cells are not square, `squeeze` is below 1 along their longer side.

fn cell_colour(pixel: vec2<f32>) -> vec3<f32> {
    let texels_per_pixel = u_material.texels_per_pixel * u_material.squeeze;
    let position = u_material.raster_origin + (pixel + 0.5) * texels_per_pixel;
    $$ if has_icons
    return icon_colour_at(position, fract(position));
    $$ elif blends
    return blended_colour_at(position);
    $$ else
    return colour_at(position);
    $$ endif
}

// Return the opacity of the grid at a pixel. A line takes the first pixels of each cell, and every
// tenth line may be stronger.
fn grid_strength(pixel: vec2<f32>) -> f32 {
    let cells_per_pixel = u_material.cells_per_pixel * u_material.squeeze;
    let cells = u_material.grid_origin + (pixel + 0.5) * cells_per_pixel;
    let line = u_material.line_width * cells_per_pixel;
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

    // `distance` is how many pixels this one lies outside the board, and at most 0 inside it.
    let board = u_material.board;
    let beyond = max(board.xy - pixel, pixel + 1.0 - board.zw);
    let distance = max(beyond.x, beyond.y);
    let on_edge = distance <= u_material.line_width;
    let surround = select(u_material.outside_colour.rgb, u_material.edge_colour.rgb, on_edge);
    return shaded(select(colour, surround, distance > 0.0));
}
