// Draws a raster as hexagonal cells. It follows screen.wgsl.
// Cells are counted from the one at the pane's corner, and the unit of length is a cell's width.
// Zoomed out, where many cells share a pixel, the unit is as many cells as a texel spans.

// The distance between rows: sqrt(3) / 2 to within a thousandth, as in viewer/view/lattice.py.
const ROW_HEIGHT = 13.0 / 15.0;

// Return how much further right a row sits than row 0.
fn indent(row: f32) -> f32 {
    return u_material.shear * row + u_material.stagger * 2.0 * fract(0.5 * row);
}

// Return the blended colour at a point. Hexagons of a pixel or so show no shape, so they are
// treated as the squares of a sheared grid.
fn blended_colour_near(point: vec2<f32>) -> vec3<f32> {
    let row = point.y / ROW_HEIGHT;
    let cell = vec2<f32>(point.x - u_material.shear * row - 0.5 * u_material.stagger, row);
    return blended_colour_at(u_material.raster_origin + (cell + 0.5) * u_material.texels_per_unit);
}

@fragment
fn fs_main(varyings: Varyings) -> FragmentOutput {
    let pixel = floor(varyings.position.xy) - u_material.corner + 0.5;
    let seen = u_material.grid_origin + pixel * u_material.cells_per_pixel;
    let point = select(seen, seen.yx, u_material.transposed != 0.0);

    // The nearest cell's middle is in one of the two rows that the point lies between.
    let upper = floor(point.y / ROW_HEIGHT);
    let rows = vec2<f32>(upper, upper + 1.0);
    let along = point.x - vec2<f32>(indent(rows.x), indent(rows.y));
    // A point on the side between two cells belongs to the right one, as it does for the pointer.
    let columns = floor(along + 0.5001);
    let dx = abs(along - columns);
    let dy = abs(point.y - rows * ROW_HEIGHT);
    // The distance from each candidate's middle, measured so that a hexagon's sides are at 0.5.
    let reach = max(dx, 0.5 * dx + ROW_HEIGHT * dy);
    let is_upper = reach.x < reach.y;
    let cell = select(vec2<f32>(columns.y, rows.y), vec2<f32>(columns.x, rows.x), is_upper);

    $$ if has_icons
    // Icons are drawn for square cells, so they are sheared with the rows, and their lines join.
    let down = point.y / ROW_HEIGHT - cell.y;
    let within = vec2<f32>(point.x - indent(cell.y) - cell.x - u_material.shear * down, down);
    var colour = icon_colour_at(u_material.raster_origin + cell + 0.5, within + 0.5);
    $$ elif blends
    // Rows are closer than columns, so one sample could miss a row.
    let apart = vec2<f32>(0.0, 0.125 * u_material.cells_per_pixel);
    var colour = 0.5 * (blended_colour_near(point - apart) + blended_colour_near(point + apart));
    $$ else
    var colour = colour_at(u_material.raster_origin + (cell + 0.5) * u_material.texels_per_unit);
    $$ endif

    let pixels_inside = (0.5 - min(reach.x, reach.y)) / u_material.cells_per_pixel;
    let line = saturate(0.5 * u_material.line_width + 0.5 - pixels_inside);
    colour = mix(colour, u_material.grid_colour.rgb, line * u_material.grid_colour.a);
    let on_board = all(cell >= u_material.board.xy) && all(cell < u_material.board.zw);
    return shaded(select(u_material.outside_colour.rgb, colour, on_board));
}
