// What squares.wgsl and hexagons.wgsl both start with.
// Positions are physical pixels from the top-left corner, so every number here is small.
// Colours are the square roots of linear light: they mix much as sRGB does, with no pow() to pay.
// The texture holds the raster inside a border of empty texels.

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

fn shaded(colour: vec3<f32>) -> FragmentOutput {
    var out: FragmentOutput;
    out.color = vec4<f32>(colour * colour, 1.0);
    return out;
}
